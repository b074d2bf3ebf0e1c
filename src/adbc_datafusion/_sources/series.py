"""`range` and `generate_series`, whose rows the engine makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import pyarrow as pa

from .._engine.bindings import Binding, MemoryBinding
from .._engine.session import Frame, Session
from .._engine.sql import plan_sql
from .._errors import InvalidArgument
from .._storage import Listing
from .._types import empty_table, table_from_bytes, table_to_bytes
from .base import Scan, Source, SourceContext, Split

FUNCTIONS = ("range", "generate_series")


@dataclass(frozen=True)
class Series(Binding):
    call: pa.Table
    """One row: the function's name, and then its arguments."""

    def frame(self, session: Session) -> Frame:
        arguments = []
        for value in self.call.columns[1:]:
            name = session.fresh_name("bound")
            session.register_constant(name, value.combine_chunks())
            arguments.append(f"{name}()")
        sql = f"SELECT * FROM {self.call[0][0]}({', '.join(arguments)})"
        return plan_sql(session, sql, {}, {})


class SeriesSource(Source):
    kind: ClassVar[str] = "series"
    needs_survey = False

    def __init__(self, schema: pa.Schema, series: Series) -> None:
        self.schema, self._series = schema, series

    @classmethod
    def open(cls, definition: Series, listings: Sequence[Listing], context: SourceContext) -> Self:
        session = Session({}, context.monitor)
        with session.errors:
            return cls(definition.frame(session).schema(), definition)

    def freeze(self) -> bytes:
        return table_to_bytes(self._series.call)

    @classmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        call = table_from_bytes(frozen)
        if call.num_rows != 1 or not call.num_columns or str(call[0][0]) not in FUNCTIONS:
            raise InvalidArgument("a series in the descriptor is damaged")
        return cls(schema, Series(call))

    def splits(self, scan: Scan) -> list[Split]:
        return [Split(None, 1)]

    def bind(self, splits: Sequence[Split], scan: Scan) -> Binding:
        return self._series if splits else MemoryBinding(empty_table(self.schema))
