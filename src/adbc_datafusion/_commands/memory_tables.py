"""Makes the next version of an in-memory table, with its constraints checked."""

import dataclasses

import pyarrow as pa
import pyarrow.compute as pc

from .._catalog import Catalog, MemoryTable, TableName, TableOrView
from .._errors import IntegrityViolation, InvalidArgument, NotFound, NotSupported

_MAX_CHUNKS = 64
_SMALL_CHUNK_ROWS = 8192


def find_memory_table(catalog: Catalog, name: TableName) -> tuple[TableName, MemoryTable]:
    full_name, defined = catalog.find(name, any_case=True) or (name, None)
    return full_name, as_memory_table(defined, name)


def as_memory_table(defined: TableOrView | None, name: TableName) -> MemoryTable:
    if defined is None:
        raise NotFound(f"table '{name}' not found")
    if not isinstance(defined, MemoryTable):
        raise NotSupported(f"only in-memory tables can be changed, and {name} is not; use COPY")
    return defined


def distinct_names(schema: pa.Schema) -> None:
    for name in (name for name in schema.names if len(schema.get_all_field_indices(name)) > 1):
        raise InvalidArgument(f"two columns are named {name!r}; give one an alias", column=name)


def append_rows(table: MemoryTable, rows: pa.Table, label: str) -> MemoryTable:
    """`rows` has the table's columns, in order."""
    schema = table.rows.schema
    distinct_names(schema)
    if rows.schema.types != schema.types:
        raise InvalidArgument(f"the columns of {label} changed while the statement ran")
    for field, values in zip(schema, rows.columns, strict=True):
        if not field.nullable and values.null_count:
            raise IntegrityViolation(
                f"column {field.name!r} of {label} is NOT NULL", column=field.name
            )
    rows = pa.Table.from_arrays(rows.columns, schema=schema)
    for key in table.unique_keys:
        if _repeats_a_key(table.rows.select(key), rows.select(key).drop_null()):
            raise IntegrityViolation(f"{label} would hold a key twice in ({', '.join(key)})")
    batches = _merge_small_tail(table.rows.to_batches() + rows.to_batches(), schema)
    return dataclasses.replace(table, rows=pa.Table.from_batches(batches, schema))


def _repeats_a_key(old: pa.Table, new: pa.Table) -> bool:
    """Only the old keys that share each of their parts with a new one need grouping."""
    for name in new.column_names:
        old = old.filter(pc.is_in(old[name], new[name].combine_chunks()))
    keys = pa.concat_tables([old, new])
    return bool(keys.group_by(keys.column_names).aggregate([]).num_rows < keys.num_rows)


def _merge_small_tail(batches: list[pa.RecordBatch], schema: pa.Schema) -> list[pa.RecordBatch]:
    """Row-by-row inserts would otherwise leave a batch for each row."""
    start = len(batches)
    while start and batches[start - 1].num_rows < _SMALL_CHUNK_ROWS:
        start -= 1
    if len(batches) - start <= _MAX_CHUNKS:
        return batches
    merged = pa.Table.from_batches(batches[start:], schema).combine_chunks()
    return [*batches[:start], *merged.to_batches()]
