"""From entries to segments. Inference and scans share it, and differ in the columns they take."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from .._archive import Bundle, Entry
from .._definitions.csv import Csv
from .._native import _csv
from .dialect import ABSENT
from .empty_rows import ends_with_value, may_have_empty_end, refusing_empty_end
from .layout import Layout, LayoutDetector, with_trailing_delimiter
from .matching import column_names
from .segments import BLOCK_BYTES, Block, Plan, Segment, cut_rows
from .text import EntryOpener, skip_bytes

_MAX_REMEMBERED = 1024
# A padded row of two bytes may fill every column.
_PADDED_COLUMNS_PER_BYTE = 4


class Prepared(NamedTuple):
    """What all entries of one layout share."""

    layout: Layout
    names: tuple[str, ...]
    plan: Plan
    cost: int


class Segmenter:
    def __init__(
        self, options: Csv, by_position: Sequence[str] | None, known: Collection[str]
    ) -> None:
        self.options = options
        self._by_position = by_position
        self._opener = EntryOpener(LayoutDetector(options, by_position, known))
        self._prepared: dict[Layout, Prepared] = {}
        self._last: tuple[Layout, Prepared] | None = None
        self.first_line: Callable[[Entry], int] = lambda entry: 1
        """The number of the line at `entry.start`. Only an error asks."""

    def fields(self, names: Sequence[str], layout: Layout, entry: Entry) -> Sequence[int]:
        """The field of each column to convert, or ABSENT. Called once for a layout."""
        raise NotImplementedError

    def on_entry(self, prepared: Prepared, entry: Entry) -> None:
        """Called for each entry that has a header or rows."""

    @property
    def last_layout(self) -> Layout:
        """That of the segment which was yielded last."""
        assert self._last is not None
        return self._last[0]

    def layout_of(self, entry: Entry) -> Layout:
        """Uses up the start of the entry."""
        return self._opener.open(entry)[0]

    def segments(self, entry: Entry) -> Iterable[Segment]:
        """All the rows of an entry."""
        if isinstance(entry, Bundle):
            return self._of_bundle(entry)
        segments: Iterable[Segment]
        text = entry.whole
        layout = self._opener.recognise(text) if text is not None else None
        if (
            text is None
            or layout is None
            or len(text) * self._prepare(layout, entry).cost > BLOCK_BYTES
        ):
            layout, chunks = self._opener.open(entry)
            segments = self._cut(entry, layout, chunks, layout.size, layout.lines)
        elif ends_with_value(text, layout.dialect):
            return (self._whole(entry, text, layout),)
        else:
            layout = with_trailing_delimiter(layout, text[layout.size :], is_all=True)
            segments = (self._whole(entry, text, layout),)
        if self.options.skip_empty_rows is None and may_have_empty_end(layout):
            return refusing_empty_end(segments, entry)
        return segments

    def segments_within(self, entry: Entry, layout: Layout) -> Iterator[Segment]:
        """Every row in a range of an entry that needs no decoding. It starts on a line."""
        skipped = max(layout.size - entry.start, 0)
        chunks = skip_bytes(entry.chunks, skipped)
        lines = layout.lines - self.first_line(entry) + 1 if skipped else 0
        return self._cut(entry, layout, chunks, entry.start + skipped, lines)

    def unbundled(self, block: Block) -> Block:
        """The same rows with a segment for each entry, for when an entry must be named."""
        segments: list[Segment] = []
        for segment in block:
            if isinstance(segment.entry, Bundle):
                segments += (s for entry in segment.entry.entries() for s in self.segments(entry))
            else:
                segments.append(segment)
        return tuple(segments)

    def _of_bundle(self, bundle: Bundle) -> Iterator[Segment]:
        """One segment for all the entries, if they have one header. The first may introduce it."""
        first = next(bundle.entries())
        assert first.whole is not None
        if (layout := self._opener.recognise(first.whole)) is None:
            yield from self.segments(first)
            layout, bundle = self._opener.recognise(first.whole), bundle.without_first()
        if layout and self.options.has_header is not False and layout.dialect.terminator == ABSENT:
            prepared, start = self._prepare(layout, first), first.whole[: layout.size].tobytes()
            parts = _csv.rows_below(prepared.plan[0], start, bundle.buffer, bundle.ranges)
            if parts and prepared.cost == 1 and not layout.guess:
                self.on_entry(prepared, bundle)
                plan = (*prepared.plan[:4], parts)
                yield Segment(bundle.buffer, plan, layout.dialect, bundle, 0, 0, bundle.size or 0)
                return
        for entry in bundle.entries():
            yield from self.segments(entry)

    def _whole(self, entry: Entry, text: memoryview, layout: Layout) -> Segment:
        prepared, size = self._prepare(layout, entry), layout.size
        self.on_entry(prepared, entry)
        cost = len(text) * prepared.cost
        # This runs for each of many small entries, and a named tuple's own constructor is slow.
        fields = text[size:], prepared.plan, layout.dialect, entry, size, layout.lines, cost
        return tuple.__new__(Segment, fields)

    def _cut(
        self, entry: Entry, layout: Layout, chunks: Iterator[memoryview], offset: int, lines: int
    ) -> Iterator[Segment]:
        if not layout.header:
            return iter(())
        prepared = self._prepare(layout, entry)
        self.on_entry(prepared, entry)
        first = Segment(b"", prepared.plan, layout.dialect, entry, offset, lines, prepared.cost)
        return cut_rows(chunks, first, self.first_line)

    def _prepare(self, layout: Layout, entry: Entry) -> Prepared:
        if self._last is not None and self._last[0] is layout:
            return self._last[1]
        if (prepared := self._prepared.get(layout)) is None:
            names = tuple(column_names(layout.header, self._by_position, self.options, entry))
            fields = self.fields(names, layout, entry)
            packed_fields = array("i", fields).tobytes()
            plan = layout.dialect.packed, len(names), packed_fields, layout.header_line, b""
            cost = 1 + fields.count(ABSENT) // len(names)
            cost += layout.dialect.pad_short_rows * len(fields) // _PADDED_COLUMNS_PER_BYTE
            prepared = Prepared(layout, names, plan, cost)
            if len(self._prepared) == _MAX_REMEMBERED:
                self._prepared.clear()
            self._prepared[layout] = prepared
        self._last = layout, prepared
        return prepared
