"""Runs the C kernel on a block."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import pyarrow as pa

from .._native import _csv
from .columns import Column
from .segments import Block


class FaultKind(IntEnum):
    """`FaultKind` of _native/csv/csv.h."""

    NONE = 0
    RAGGED = 1
    AFTER_QUOTE = 2
    UNCLOSED = 3
    VALUE = 4
    ENCODING = 5


class Fault(NamedTuple):
    kind: int
    segment: int
    start: int
    end: int
    detail: int
    """The column, or the number of fields in a ragged row."""


class Remark(NamedTuple):
    """What is unusual in a segment. An offset is -1 where there is no such thing."""

    segment: int
    has_utf8: bool
    windows_1252_at: int
    joined_lines_at: int
    """A row that would be several, each of the full width, if its quotes were text."""
    repeated_headers: int


class Tally(NamedTuple):
    """`Tally` of _native/csv/csv.h."""

    bits: int
    typed: int
    odd_with_digits: int
    odd_words: int
    has_code: bool
    example: tuple[int, int, int]
    """A segment, and a range in it that may be empty."""


class Converted(NamedTuple):
    """With a fault, only `fault` holds."""

    block: Block
    capsule: object
    rows: list[int]
    """For each segment."""
    bad_rows: int
    bad_values: int
    widest_row: int
    remarks: list[Remark]
    tallies: list[Tally]
    """For each column to infer."""
    fault: Fault | None

    @property
    def evidence(self) -> list[int]:
        return [tally.bits for tally in self.tallies]

    @property
    def is_uneventful(self) -> bool:
        """Whether there is nothing to say of any one entry."""
        return not (self.fault or self.bad_rows) and all(r[2:] == (-1, -1, 0) for r in self.remarks)

    def batch(self, stored_schema: pa.Schema) -> pa.RecordBatch:
        """Takes the buffers, so it works once."""
        return pa.RecordBatch._import_from_c_capsule(
            stored_schema.__arrow_c_schema__(), self.capsule
        )


def convert(columns: Sequence[Column], block: Block) -> Converted:
    specs = tuple(column.spec for column in columns)
    capsule, rows, bad_rows, bad_values, widest, remarks, tallies, fault = _csv.convert(
        specs, block
    )
    return Converted(
        block,
        capsule,
        rows,
        bad_rows,
        bad_values,
        widest,
        list(map(Remark._make, remarks)),
        list(map(Tally._make, tallies)),
        Fault(*fault) if fault[0] else None,
    )


def stored_schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, column.stored_type) for column in columns])
