"""Bulk ingest: the whole stream is read before the table changes."""

from typing import Literal

import pyarrow as pa

from .._catalog import TEMPORARY, MemoryTable, TableName, TableOrView
from .._engine.handover import unsliced
from .._errors import AlreadyExists, DriverError, InvalidData
from .._execution import Environment
from .._monitor import Monitor
from .._schemas import plain_type, widens
from .._types import make_batch, without_views
from .command import Call, check_writable
from .insert import with_defaults
from .memory_tables import append_rows, as_memory_table, distinct_names

Mode = Literal["create", "append", "replace", "create_append"]


def ingest(
    environment: Environment,
    name: TableName,
    reader: pa.RecordBatchReader,
    mode: Mode,
    temporary: bool,
    monitor: Monitor,
) -> int:
    check_writable(environment)
    catalog = environment.catalog
    namespace = TEMPORARY if temporary else catalog.namespace(name.catalog, name.schema)
    _, existing = catalog.find(TableName(*namespace, name.table)) or (None, None)
    target = _target(existing, name, mode)
    rows = _read(reader, monitor)
    if target is not None:
        rows = with_defaults(Call(environment, None, monitor), target, _fit(rows, target, name))

    def add(defined: TableOrView | None) -> MemoryTable:
        if (current := _target(defined, name, mode)) is None:
            return append_rows(MemoryTable(rows.slice(0, 0)), rows, str(name))
        return append_rows(current, _fit(rows, current, name), str(name))

    catalog.change(name, add, temporary)
    return int(rows.num_rows)


def _target(defined: TableOrView | None, name: TableName, mode: Mode) -> MemoryTable | None:
    """The table to append to, or None when a new one is to be made."""
    if mode == "create" and defined is not None:
        raise AlreadyExists(f"table '{name}' already exists")
    if mode == "append" or (mode == "create_append" and defined is not None):
        return as_memory_table(defined, name)
    return None


def _read(reader: pa.RecordBatchReader, monitor: Monitor) -> pa.Table:
    distinct_names(reader.schema)
    schema = pa.schema(field.with_type(without_views(field.type)) for field in reader.schema)
    batches = []
    try:
        for batch in reader:
            monitor.check()
            batch.validate(full=True)
            batches.append(make_batch(list(map(unsliced, batch.columns)), batch.schema, len(batch)))
        rows = pa.Table.from_batches(batches, reader.schema)
        columns = [
            values.cast(kind) for values, kind in zip(rows.columns, schema.types, strict=True)
        ]
    except DriverError:
        raise
    except Exception as error:
        raise InvalidData(f"the stream to ingest failed: {error}") from None
    return pa.Table.from_arrays(columns, schema=schema)


def _fit(rows: pa.Table, target: MemoryTable, name: TableName) -> pa.Table:
    """`rows` by name in the table's order and types. ADBC asks ALREADY_EXISTS of a mismatch."""
    schema = target.rows.schema
    for column in (column for column in rows.column_names if column not in schema.names):
        raise AlreadyExists(f"table '{name}' has no column {column!r}", column=column)
    columns = {}
    for field in (field for field in schema if field.name in rows.column_names):
        values = rows[field.name]
        try:
            columns[field.name] = _cast_exactly(values, field.type)
        except pa.ArrowException:
            raise AlreadyExists(
                f"column {field.name!r} of '{name}' is {field.type}, "
                f"which cannot hold the {values.type} values given",
                column=field.name,
            ) from None
    return pa.table(columns)


def _cast_exactly(values: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if values.type == kind or pa.types.is_null(values.type):
        return values.cast(kind)
    if widens(plain_type(values.type), plain_type(kind)):
        return values.cast(kind)
    is_text = [pa.types.is_string(plain_type(each)) for each in (values.type, kind)]
    cast = values.cast(kind)
    if is_text[0] != is_text[1] or not cast.cast(values.type).equals(values):
        raise pa.ArrowInvalid
    return cast
