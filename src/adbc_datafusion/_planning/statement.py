"""A query with all that planning it depends on, and the tables that it is planned with."""

import copy
import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pyarrow as pa

from .._catalog import Namespace, TableName, View
from .._definitions.base import TableDefinition
from .._engine.bindings import StandIn
from .._engine.clock import may_read_clock, pin_clock
from .._engine.plan.lowering import Lowered, lower
from .._engine.session import Frame, Session
from .._engine.stream import output_schema
from .._errors import InvalidArgument
from .._frontends.limits import MAX_PLAN_DEPTH, MAX_VIEW_DEPTH, check_limit
from .._frontends.query import Paths, Query, Relation
from .._frontends.sql import SqlQuery
from .._frontends.sql.dialect.same_names import unmarked
from .._frontends.variant import VariantFunctions
from .._sources.series import Series
from .narrowing import PARTITION_TABLE, Narrowing
from .tables import Tables


@dataclass(frozen=True)
class Statement:
    query: Query
    narrowings: tuple[Narrowing, ...]
    parameters: Mapping[str, pa.Scalar]
    settings: Mapping[str, str]
    """Those that its rows depend on: DataFusion's own, and `datafusion.integer_overflow`."""
    start_time_ns: int
    tables: Tables

    def selects_all(self) -> bool:
        """Call once the tables are open."""
        if any(narrowing.projection for narrowing in self.narrowings):
            return False
        if not all(query.selects_all for query in self._outer_queries()):
            return False
        return self.query.selects_all or any(SqlQuery(sql).selects_all for sql in self._views())

    def _outer_queries(self) -> list[Query]:
        return [narrowing.query for narrowing in self.narrowings if narrowing.query]

    def _views(self) -> list[str]:
        return [found.sql for found in self.tables.resolutions.values() if isinstance(found, View)]


class StandIns:
    """A `Scope` in which each table has only its schema."""

    def __init__(self, statement: Statement, session: Session) -> None:
        self.session = session
        self.variants = VariantFunctions(session, statement.tables.context.time_zone)
        self.settings = statement.settings
        self.parameters = statement.parameters
        self.storage = statement.tables.context.storage
        self._statement = statement
        self._table_at: dict[str, tuple[str, pa.Schema]] = {}
        self._relations: dict[str | View, Relation] = {}
        self._relative_to: Namespace | None = None
        self._partition: Relation | None = None
        self._view_depth = 0
        self._local_numbers = itertools.count()
        self._depths: list[int] = []

    def frame(self) -> Frame:
        """The query, then each narrowing."""
        with self.session.errors:
            frame = self._plan(self._statement.query)
            for narrowing in self._statement.narrowings:
                if narrowing.query:
                    frame = self._over_partition(narrowing.query, frame)
                if may_read_clock(narrowing.filter):
                    self.pin_clock()
                frame = narrowing.apply(frame, self)
            return frame

    def lowered(self) -> Lowered:
        with self.session.errors:
            return lower(self.session, self.frame(), self._table_at.__getitem__)

    def pin_clock(self) -> None:
        pin_clock(
            self.session, self._statement.start_time_ns, self._statement.tables.context.time_zone
        )

    def result_schema(self, lowered: pa.Schema) -> pa.Schema:
        fields = (self.variants.tagged(f).with_name(unmarked(f.name)) for f in lowered)
        return output_schema(pa.schema(fields, lowered.metadata))

    def named(
        self, name: TableName, any_case: bool = False, paths: Paths = "evident"
    ) -> Relation | None:
        if self._partition:
            return self._partition if str(name).lower() == PARTITION_TABLE else None
        found = self._statement.tables.resolve(name, self._relative_to, any_case, paths)
        if isinstance(found, View):
            return self._view(name, found)
        return None if found is None else self._table(found)

    def defined(self, key: str, make_definition: Callable[[], TableDefinition]) -> Relation:
        return self._table(self._statement.tables.define(key, make_definition))

    def local(self, label: str, rows: pa.Table | Series) -> Relation:
        key = f"local {next(self._local_numbers)}"
        return self._table(self._statement.tables.add(key, label, rows))

    def _plan(self, query: Query) -> Frame:
        self._depths.append(query.depth)
        check_limit("subqueries and joins in views", sum(self._depths), MAX_PLAN_DEPTH)
        return query.plan(self)

    def _over_partition(self, query: Query, rows: Frame) -> Frame:
        outer = copy.copy(self)
        outer._partition, outer.parameters = Relation(rows.schema(), lambda: rows), {}
        return outer._plan(query)

    def _table(self, key: str) -> Relation:
        if key not in self._relations:
            source = self._statement.tables.sources[key]
            stand_in, session = StandIn(source.schema, len(self._table_at)), self.session
            self._table_at[stand_in.url] = key, source.schema
            self.variants.meet(source.schema)
            frame = functools.cache(lambda: stand_in.frame(session))
            self._relations[key] = Relation(source.schema, frame, source.text_reasons)
        return self._relations[key]

    def _view(self, name: TableName, view: View) -> Relation:
        if view not in self._relations:
            if self._view_depth == MAX_VIEW_DEPTH:
                raise InvalidArgument(
                    f"view {name} refers to itself, or views nest more than {MAX_VIEW_DEPTH} deep"
                )
            inner = copy.copy(self)
            inner._relative_to, inner._view_depth = view.namespace, self._view_depth + 1
            inner.parameters = {}
            frame = inner._plan(SqlQuery(view.sql))
            self._relations[view] = Relation(frame.schema(), lambda: frame)
        return self._relations[view]
