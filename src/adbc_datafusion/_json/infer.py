"""Finds types that hold every value of a sample exactly."""

import contextlib
import sys
from collections.abc import Generator
from dataclasses import dataclass, field

import pyarrow as pa

from .._archive import Entry
from .._native import _json
from .._types import variant_field
from .kinds import INTEGERS, Kind
from .lexing import Fault, Lexing, lex_blocks
from .segments import Layout

MAX_COLUMNS = 10_000
MAX_STRUCT_FIELDS = 200
"""An object with more keys than this is most likely a map, and becomes a variant."""
MAX_STRUCT_DEPTH = 16

_TIMES = Kind.DATE | Kind.TIME | Kind.TIMESTAMP | Kind.ZONED | Kind.NANOS | Kind.FAR
# The first whose kinds cover those seen.
_FLAT_TYPES = (
    (Kind.STRING, pa.string()),
    (Kind.BOOLEAN, pa.bool_()),
    (Kind.INTEGER | Kind.LONG, pa.int64()),
    (Kind.INTEGER | Kind.FLOAT, pa.float64()),
    (INTEGERS, pa.decimal128(38, 0)),
    (Kind.DATE | Kind.FAR, pa.date32()),
    (Kind.TIME, pa.time64("us")),
    (Kind.TIME | Kind.NANOS, pa.time64("ns")),
    (Kind.DATE | Kind.TIMESTAMP | Kind.FAR, pa.timestamp("us")),
    (Kind.DATE | Kind.TIMESTAMP | Kind.NANOS, pa.timestamp("ns")),
    (Kind.ZONED | Kind.FAR, pa.timestamp("us", "UTC")),
    (Kind.ZONED | Kind.NANOS, pa.timestamp("ns", "UTC")),
    (Kind.STRING | _TIMES, pa.string()),
)
_Seen = list[tuple[int, bytes | None, int, int, int]]


@dataclass
class _Shape:
    """What was seen at one path."""

    kinds: int = 0
    children: dict[bytes | None, "_Shape"] = field(default_factory=dict)
    """By key, and under None the items of arrays."""

    def to_field(self, name: str) -> pa.Field:
        kinds = Kind(self.kinds) & ~Kind.NULL
        has_names = 0 < len(self.children) <= MAX_STRUCT_FIELDS and all(
            map(_is_name, self.children)
        )
        if kinds == Kind.OBJECT and has_names:
            return pa.field(name, pa.struct(self.fields()))
        if kinds == Kind.ARRAY and self.children:
            return pa.field(name, pa.list_(self.children[None].to_field("item")))
        if Kind.VAST in kinds:
            return pa.field(name, pa.string())
        for held, data_type in _FLAT_TYPES:
            if kinds in held:
                return pa.field(name, data_type)
        return variant_field(name)

    def fields(self) -> list[pa.Field]:
        return [shape.to_field((key or b"").decode()) for key, shape in self.children.items()]


def _is_name(key: bytes | None) -> bool:
    return key is not None and b"\0" not in key and key.decode(errors="ignore").encode() == key


@dataclass
class Inference:
    layout: Layout
    finds_times: bool
    rows: int = 0
    widest_row: int = 0
    _root: _Shape = field(default_factory=_Shape)

    def observe(
        self, entries: Generator[Entry, None, None], threads: int, most_rows: int | None
    ) -> None:
        def rows_left() -> int:
            return most_rows - self.rows if most_rows else sys.maxsize

        seen = lex_blocks(entries, self.layout, self._lex, 1 if most_rows else threads, rows_left)
        with contextlib.closing(seen):
            for done, paths in seen:
                self.rows += done.rows
                self.widest_row = max(self.widest_row, done.widest_row)
                try:
                    self._merge(paths)
                except Fault as fault:
                    seen.throw(fault)

    def fields(self) -> list[pa.Field]:
        return self._root.fields()

    def _lex(self, lexing: Lexing) -> _Seen:
        limits = MAX_COLUMNS, MAX_STRUCT_FIELDS, MAX_STRUCT_DEPTH
        return lexing.lex(_json.observe, self.finds_times, *limits)

    def _merge(self, paths: _Seen) -> None:
        shapes = [self._root]
        for parent, key, kinds, segment, offset in paths:
            siblings = shapes[parent].children
            if (shape := siblings.get(key)) is None:
                shape = _Shape()
                if not parent:
                    _check_column(key, len(siblings), segment, offset)
                if not parent or len(siblings) <= MAX_STRUCT_FIELDS:
                    siblings[key] = shape
            shape.kinds |= kinds
            shapes.append(shape)


def _check_column(key: bytes | None, earlier_columns: int, segment: int, offset: int) -> None:
    if not _is_name(key):
        raise Fault("a key is not UTF-8, or holds a NUL", segment, offset)
    if earlier_columns == MAX_COLUMNS:
        problem = f"the rows have more keys than the limit of {MAX_COLUMNS} columns"
        raise Fault(f"{problem}; read them with the option `as_variant`", segment, offset)
