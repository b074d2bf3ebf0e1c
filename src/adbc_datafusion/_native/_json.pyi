"""The JSON lexer. Arrays and types pass as capsules of the Arrow C data interface.

A call goes over the rows of some segments. Bad input raises `ValueError(reason, segment, start,
end, node)`, where `node` is the number of the column's rule. For a fault of the text itself it
is -1, or -2 inside a document of many rows.
"""

from typing import Any, TypeAlias

from typing_extensions import Buffer

_Place: TypeAlias = tuple[int, int, bytes]
"""A segment's number, an offset in it, and the containers that are open there."""
_Call: TypeAlias = tuple[tuple[Any, ...], tuple[Any, ...], _Place, int]
"""The segments, the layout, where to start, and the most rows to read."""
_Progress: TypeAlias = tuple[bytes, int, int, _Place]
"""The rows of each segment as int64, the rows skipped, the longest row, and where it stopped."""

def read(
    over: _Call,
    schema: object,
    paths: tuple[tuple[bytes | int, ...], ...],
    rules: tuple[int, ...],
    /,
) -> tuple[object, _Progress]:
    """A struct, each field of which holds what the rows have at its path."""

def observe(
    over: _Call, finds_times: bool, most_columns: int, most_fields: int, most_depth: int, /
) -> tuple[list[tuple[int, bytes | None, int, int, int]], _Progress]:
    """For each path: its parent's number, its key or None for items, its kinds, segment and offset.

    The row itself has the number 0, and is not listed.
    """

def parse(texts: tuple[object, object], schema: object, is_lenient: bool, /) -> object:
    """A variant for each text. It fails as the variant kernels do, or if lenient gives null."""

def breaks(text: Buffer, /) -> tuple[int, int]:
    """The first and the last start of a line that must lie between top-level values, or 0."""

def count_lines(text: Buffer, /) -> int:
    """The number of LF, CRLF and CR."""

def use_vectors(wanted: bool, /) -> bool:
    """Chooses the lexer for the whole process, and says whether it is the vector one."""
