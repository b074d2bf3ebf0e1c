"""Rows as a table for people to read."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

import pyarrow as pa

from .._writers.json_text import text_or_json
from .terminal import escape, width

MEASURED_ROWS = 1000
"""The first rows set the widths, so that a table streams. A later, wider value is never cut."""
MAX_PADDED_WIDTH = 120

_Row = Sequence[str]
_PLAN = pa.schema([("plan_type", pa.string()), ("plan", pa.string())])


def write_table(schema: pa.Schema, batches: Iterable[pa.RecordBatch], sink: BinaryIO) -> None:
    if is_plan(schema):
        sink.write(f"{plan_text(pa.Table.from_batches(batches, schema))}\n".encode())
        return
    parts = (
        text_rows(batch.slice(start, MEASURED_ROWS))
        for batch in batches
        for start in range(0, batch.num_rows, MEASURED_ROWS)
    )
    for text in text_table(schema, parts):
        sink.write(text.encode())


def is_plan(schema: pa.Schema) -> bool:
    """Whether the rows come from EXPLAIN, whose cells of many lines no table could show."""
    return bool(schema == _PLAN)


def plan_text(rows: pa.Table) -> str:
    lines = []
    for kind, plan in zip(*rows.to_pydict().values(), strict=True):
        lines += [f"{kind}:", *(f"  {line}" for line in str(plan).splitlines())]
    return "\n".join(map(escape, lines))


def text_table(schema: pa.Schema, parts: Iterable[Sequence[_Row]]) -> Iterator[str]:
    header = [escape(name) for name in schema.names]
    parts = iter(parts)
    first: list[_Row] = []
    for part in parts:
        first += part
        if len(first) >= MEASURED_ROWS:
            break
    widths = [
        min(max(map(width, column)), MAX_PADDED_WIDTH)
        for column in zip(header, *first, strict=True)
    ]
    to_the_right = list(map(_is_number, schema.types))

    def line(row: _Row) -> str:
        gaps = (" " * (wide - width(cell)) for cell, wide in zip(row, widths, strict=True))
        cells = zip(row, gaps, to_the_right, strict=True)
        return "".join(f"| {g}{c} " if right else f"| {c}{g} " for c, g, right in cells) + "|\n"

    rule = "".join(f"+{'-' * (wide + 2)}" for wide in widths) + "+\n"
    yield rule + line(header) + rule
    for part in itertools.chain([first], parts):
        yield "".join(map(line, part))
    if first:
        yield rule


def text_rows(batch: pa.RecordBatch) -> list[_Row]:
    return list(zip(*map(_cells, batch.columns, batch.schema), strict=True))


def _cells(array: pa.Array, field: pa.Field) -> list[str]:
    values = text_or_json(array, field)
    with contextlib.suppress(pa.ArrowNotImplementedError):  # then Python's own text will do
        values = values.cast(pa.large_string())
    return ["NULL" if value is None else escape(str(value)) for value in values.to_pylist()]


def _is_number(kind: pa.DataType) -> bool:
    return any(
        is_a(kind) for is_a in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    )
