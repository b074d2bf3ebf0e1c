"""What an executor does with a descriptor: runs SQL over it, and gives the rows Spark's types."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa
from adbc_driver_manager import AdbcStatement

from .._client.batches import Batches
from .._client.workers import open_statement
from .._engine.settings import TARGET_PARTITIONS
from .._types import make_batch
from ..options import StatementOptions, core_count
from .times import INSTANT, instants
from .types import SparkType, Unreadable, arrow_schema, convert

Origin: TypeAlias = "int | list[Origin] | None"
"""The column of the SQL's result that fills one of Spark's, or None for nulls.

A list makes a struct, such as one of variant paths: whether it is null, and then each field.
"""


@dataclass(frozen=True)
class ScanWork:
    """The same for all partitions of a scan. It travels as JSON."""

    database: dict[str, Any] = field(repr=False)
    """Options, which can hold credentials."""
    threads: int
    sql: str
    """Over the descriptor's rows. Empty for all of them."""
    unaggregated_sql: str | None
    """Gives each row as a group of its own, for when a sum of `sql` does not fit Spark's type.

    Spark then adds the rows up itself, and fails, wraps round or gives null by its own rules.
    """
    schema: SparkType
    origins: list[Origin]
    zone: str | None
    """As in `Columns`."""

    def open(self, descriptor: bytes) -> contextlib.AbstractContextManager[AdbcStatement]:
        database = {TARGET_PARTITIONS: str(min(self.threads, core_count())), **self.database}
        return open_statement(database, {StatementOptions.PARTITION.value: descriptor}, self.sql)

    def batches(self, statement: AdbcStatement) -> Iterator[pa.RecordBatch]:
        if self.unaggregated_sql is None:
            return self._execute(statement)
        try:
            return iter(list(self._execute(statement)))
        except Unreadable:
            statement.set_sql_query(self.unaggregated_sql)
            return self._execute(statement)

    def _execute(self, statement: AdbcStatement) -> Iterator[pa.RecordBatch]:
        target = arrow_schema(self.schema)
        wanted = list(zip(self.origins, target, strict=True))
        handle, _ = statement.execute_query()
        with contextlib.closing(Batches(handle, statement.cancel)) as batches:
            for batch in batches:
                arrays = [self._column(batch, origin, field) for origin, field in wanted]
                yield make_batch(arrays, target, batch.num_rows)

    def _column(self, batch: pa.RecordBatch, origin: Origin, field: pa.Field) -> pa.Array:
        if origin is None:
            array = pa.nulls(batch.num_rows, field.type)
        elif isinstance(origin, list):
            is_null, *paths = origin
            parts = [self._column(batch, *each) for each in zip(paths, field.type, strict=True)]
            array = pa.StructArray.from_arrays(parts, fields=list(field.type), mask=batch[is_null])
        elif self.zone and field.type == INSTANT != batch[origin].type:
            array = instants(batch[origin], self.zone, field.name)
        else:
            array = convert(batch[origin], batch.schema.field(origin), field.type, field.name)
        if array.null_count and not field.nullable:
            raise ValueError(f"column {field.name!r} holds a null, but is NOT NULL")
        return array
