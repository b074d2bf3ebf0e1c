"""Cuts entries into segments that can be lexed alone."""

import contextlib
import sys
from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from .._archive import Entry
from .._errors import InvalidArgument
from .._native import _json
from .._variant import parse_path

MAX_ROW_BYTES = 256 << 20
MAX_RECORDS_DEPTH = 100

_BLOCK_BYTES = 2 << 20
_NO_COLUMNS = pa.struct([])


class Layout(NamedTuple):
    """Which values of a text are its rows. The lexer takes it as a tuple."""

    records: tuple[bytes, ...]
    """The keys that lead to the array of rows in each document."""
    keeps_arrays: bool
    """An array on one line is a row, and not an array of rows."""
    takes_any_value: bool
    skips: bool
    longest: int

    @staticmethod
    def of(records: str | None, as_variant: bool, skips: bool) -> "Layout":
        keys = () if records is None else _keys_in(records)
        return Layout(keys, as_variant and records is None, as_variant, skips, MAX_ROW_BYTES)


def _keys_in(records: str) -> tuple[bytes, ...]:
    """Every array on the way is entered, so `[*]` says nothing."""
    with contextlib.suppress(InvalidArgument, UnicodeError):
        steps = parse_path((records if records[:1] == "$" else f"$.{records}").replace("[*]", ""))
        keys = tuple(step.encode() for step in steps if isinstance(step, str))
        if len(keys) == len(steps) <= MAX_RECORDS_DEPTH:
            return keys
    raise InvalidArgument(
        f"option 'records' must be a path of at most {MAX_RECORDS_DEPTH} keys, such as $.Records "
        f"or $.pages[*].items, not {records!r:.200}",
        option="records",
    )


class Segment(NamedTuple):
    """Some of an entry's text. The lexer reads the first three fields."""

    text: bytes | memoryview
    levels: bytes
    """The containers that are open at its start, as the lexer gave them."""
    is_open: bool
    """It may end inside a row, which is then left to the next segment."""
    entry: Entry
    start: int
    """Its offset in the entry."""
    length: int
    """How far it is from the next segment's start."""


Block: TypeAlias = tuple[Segment, ...]


def segments_of(
    entries: Generator[Entry, None, None], layout: Layout
) -> Generator[tuple[Segment, int], None, None]:
    """Each with its length."""
    with contextlib.closing(entries):
        for entry in entries:
            for segment in _cut(entry, layout):
                yield segment, segment.length


def _cut(entry: Entry, layout: Layout) -> Iterator[Segment]:
    """Of a large entry, only rows between chunks are copied."""
    if entry.whole is not None and len(entry.whole) <= _BLOCK_BYTES // 4:
        # As a view, it would keep the whole chunk of the archive, with the entries that we skip.
        text, entry.whole, entry.chunks = bytes(entry.whole), None, ()
        yield Segment(text, b"", False, entry, entry.start, len(text))
        return
    held: list[bytes | memoryview] = []
    start, levels, held_bytes, lex_at = entry.start, b"", 0, 0
    for chunk in entry.chunks:
        first, last = _json.breaks(chunk)
        if first:
            head = b"".join([*held, chunk[:first]])
            yield Segment(head, levels, False, entry, start, len(head))
            yield Segment(chunk[first:last], b"", False, entry, start + len(head), last - first)
            start += len(head) + last - first
            held, levels, held_bytes, lex_at = [chunk[last:]], b"", len(chunk) - last, 0
            continue
        held.append(chunk)
        if (held_bytes := held_bytes + len(chunk)) <= max(lex_at, _BLOCK_BYTES // 2):
            continue
        # No line end says where a row ends, so the lexer has to.
        segment = Segment(b"".join(held), levels, True, entry, start, held_bytes)
        lexing = (segment,), layout, (0, 0, levels), sys.maxsize
        try:
            *_, (_, end, levels) = _json.read(lexing, _NO_COLUMNS.__arrow_c_schema__(), (), ())[1]
        except ValueError:
            yield segment  # Its reader meets the same fault, and knows the line.
            return
        if end:
            yield segment._replace(length=end)
        start, held, held_bytes = start + end, [segment.text[end:]], held_bytes - end
        lex_at = min(2 * held_bytes, layout.longest)
    yield Segment(b"".join(held), levels, entry.is_cut_short, entry, start, held_bytes)
