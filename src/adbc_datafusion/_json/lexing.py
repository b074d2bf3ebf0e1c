"""Runs the lexer over blocks on several threads, and says where a fault lies."""

import codecs
import contextlib
import itertools
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from .._archive import Entry
from .._archive.blocks import in_blocks
from .._archive.parallel import ordered_map
from .._errors import InvalidData
from .._native import _json
from .._variant import format_path
from .segments import Block, Layout, Segment, segments_of

_Result = TypeVar("_Result")
_Place: TypeAlias = tuple[int, int, bytes]
_EXCERPT_BYTES = 60
_INSIDE_DOCUMENT = -2


class Fault(Exception):
    """Something is wrong at an offset of a segment of the block."""

    def __init__(self, problem: str, segment: int, offset: int, column: str | None = None) -> None:
        super().__init__(problem)
        self.segment, self.offset, self.column = segment, offset, column


@dataclass
class Lexing:
    """One call of the lexer, over a block or over what an earlier call left of it."""

    block: Block
    layout: Layout
    place: _Place
    """Where it starts, and after `lex` where it stopped."""
    most_rows: int
    row_counts: Sequence[int] = ()
    """For each segment. This and what follows are set by `lex`."""
    rows: int = 0
    skipped: int = 0
    widest_row: int = 0

    def lex(self, kernel: Callable[..., tuple[_Result, Any]], *arguments: object) -> _Result:
        """A fault of a column stays the kernel's ValueError."""
        try:
            result, progress = kernel(
                (self.block, self.layout, self.place, self.most_rows), *arguments
            )
        except (ValueError, OverflowError) as failure:
            reason, segment, start, _, node = failure.args
            if node >= 0 and isinstance(failure, ValueError):
                raise
            problem = self._problem(reason, self.block[segment], start, node == _INSIDE_DOCUMENT)
            raise Fault(problem, segment, start) from None
        counts, self.skipped, self.widest_row, self.place = progress
        self.row_counts = memoryview(counts).cast("q").tolist()
        self.rows = sum(self.row_counts)
        return result

    def _problem(self, reason: str, segment: Segment, offset: int, is_inside: bool) -> str:
        if not segment.start and bytes(segment.text[:2]) in (
            codecs.BOM_UTF16_LE,
            codecs.BOM_UTF16_BE,
        ):
            return "the file is UTF-16, and JSON must be UTF-8"
        if reason == "no records":
            path = format_path(tuple(key.decode() for key in self.layout.records))
            return f"a document has no {path}, which the option `records` names"
        if reason == "too long":
            return (
                f"a row is longer than the limit of {self.layout.longest} bytes; if it holds an "
                "array of rows, name that with the option `records`, as in $.items or just $"
            )
        found = excerpt(bytes(segment.text[offset : offset + 2 * _EXCERPT_BYTES]))
        problem = f"bad JSON: {reason}" + f", at {found!r}" * bool(found)
        if not is_inside:
            return f'{problem}; set the option `on_bad_rows` to "skip" to leave out bad rows'
        return problem + "; it cannot be skipped inside a document of many rows" * self.layout.skips


def excerpt(text: bytes) -> str:
    """The start of its first line."""
    shown = (text[:_EXCERPT_BYTES].splitlines() or [b""])[0]
    return shown.decode(errors="replace") + "…" * (len(shown) == _EXCERPT_BYTES < len(text))


@dataclass
class _Outcome(Generic[_Result]):
    done: Lexing
    result: _Result | Fault
    lines: int
    """The line ends that the block holds of its last entry."""


def lex_blocks(
    entries: Generator[Entry, None, None],
    layout: Layout,
    work: Callable[[Lexing], _Result],
    threads: int,
    most_rows: Callable[[], int],
    start_small: bool = True,
) -> Generator[tuple[Lexing, _Result], None, None]:
    """`work` calls `lex` once. A call has at most `most_rows`, and none starts once that is 0.

    A `Fault` that `work` raises, or that the caller throws in, becomes an error with its place.
    """

    def attempt(block: Block, place: _Place | None = None) -> _Outcome[_Result]:
        done = Lexing(block, layout, place or (0, 0, block[0].levels), most_rows())
        try:
            result: _Result | Fault = work(done)
        except Fault as fault:
            result = fault
        return _Outcome(done, result, 0 if place else _lines_of_last_entry(block))

    lines, blocks = 0, in_blocks(segments_of(entries, layout), start_small)
    with contextlib.closing(ordered_map(attempt, blocks, threads)) as outcomes:
        for outcome in outcomes:
            block, block_lines = outcome.done.block, outcome.lines
            while True:
                try:
                    if isinstance(outcome.result, Fault):
                        raise outcome.result
                    yield outcome.done, outcome.result
                except Fault as fault:
                    raise _error(fault, block, lines) from None
                if not most_rows():
                    return
                if outcome.done.rows < outcome.done.most_rows:
                    break
                outcome = attempt(block, outcome.done.place)
            lines = block_lines + lines * _began_before(block, block[-1].entry)


def _began_before(block: Block, entry: Entry) -> bool:
    return block[0].entry is entry and block[0].start > entry.start


def _lines_of_last_entry(block: Block) -> int:
    segments = itertools.takewhile(
        lambda segment: segment.entry is block[-1].entry, reversed(block)
    )
    return sum(
        _json.count_lines(memoryview(segment.text)[: segment.length]) for segment in segments
    )


def _error(fault: Fault, block: Block, earlier_lines: int) -> InvalidData:
    segment = block[fault.segment]
    entry, line = segment.entry, None
    if entry.start:  # The lines before a range were never counted.
        place = f"{entry.place}, byte {segment.start + fault.offset}"
    else:
        before = (*block[: fault.segment], segment._replace(length=fault.offset))
        line = 1 + _lines_of_last_entry(before) + earlier_lines * _began_before(block, entry)
        place = f"{entry.place}, line {line}"
    if fault.column is not None:
        place += f", column {fault.column}"
    return InvalidData(
        f"{place}: {fault}", file=entry.file, entry=entry.name, line=line, column=fault.column
    )
