"""Cuts entries into runs of whole rows, without copying them, and joins those into blocks."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from .._archive import Bundle, Entry
from .._archive.blocks import in_blocks
from .._archive.stream import CHUNK
from .._native import _csv
from .dialect import Dialect
from .faults import row_too_long
from .limits import MAX_ROW_BYTES

BLOCK_BYTES = CHUNK
_CHUNKS_HELD = 4

Plan: TypeAlias = tuple[bytes, int, bytes, bytes, bytes]
"""For the kernel: the packed dialect, the fields in a row, the field of each column, the header as
written, and for a bundle the ranges that hold rows."""


class Segment(NamedTuple):
    """Whole rows of one entry, or all of a bundle."""

    text: bytes | memoryview
    plan: Plan
    dialect: Dialect
    entry: Entry
    offset: int
    """Of `text` in the entry, once that is UTF-8."""
    lines_before: int
    """Counted from `entry.start`."""
    cost: int
    """The size of `text`, raised when the table has many columns that the entry lacks."""

    def up_to(self, end: int | None) -> "Segment":
        return self._replace(text=self.text[:end])


Block: TypeAlias = tuple[Segment, ...]


def has_bundles(block: Block) -> bool:
    return any(isinstance(segment.entry, Bundle) for segment in block)


def cut_rows(
    chunks: Iterable[memoryview], first: Segment, first_line: Callable[[Entry], int]
) -> Iterator[Segment]:
    """`first` is empty. It says where the chunks start, and its `cost` is that of one byte."""
    _, plan, dialect, entry, offset, lines, cost = first
    step = max(BLOCK_BYTES // cost, 1)
    open_row: list[memoryview] = []
    open_size = state = 0
    for chunk in chunks:
        for part in (chunk[at : at + step] for at in range(0, len(chunk), step)):
            start, end, lines_between, state = _csv.find_row_ends(plan[0], part, state)
            if open_size + (start or len(part)) > MAX_ROW_BYTES:
                raise row_too_long(entry, first_line(entry) + lines)
            if end:
                row = b"".join([*open_row, part[:start]])
                yield Segment(row, plan, dialect, entry, offset, lines, len(row) * cost)
                offset += len(row)
                lines += dialect.count_lines(row)
                if rows := part[start:end]:
                    yield Segment(rows, plan, dialect, entry, offset, lines, len(rows) * cost)
                offset += len(rows)
                lines += lines_between
                open_row, open_size = [], 0
            open_row.append(part[end:])
            open_size += len(part) - end
    if open_size and not entry.is_cut_short:
        yield Segment(b"".join(open_row), plan, dialect, entry, offset, lines, open_size * cost)


def join_blocks(
    segments: Iterable[Segment], start_small: bool = False
) -> Generator[Block, None, None]:
    return in_blocks(_with_sizes(segments), start_small)


def _with_sizes(segments: Iterable[Segment]) -> Generator[tuple[Segment, int], None, None]:
    """A view holds all of its chunk, which may be mostly entries that were passed over."""
    held = None
    for segment in segments:
        size = segment.cost
        if (chunk := getattr(segment.text, "obj", held)) is not held:
            held, size = chunk, max(size, memoryview(chunk).nbytes // _CHUNKS_HELD)  # type: ignore[arg-type]
        yield segment, size
