"""One execution of a request: its statement, its sessions, and the splits of its tables."""

import dataclasses
import functools
import time
from collections.abc import Mapping, Sequence

import pyarrow as pa

from .._archive.memo import read_once
from .._catalog import MemoryTable, TableName
from .._engine.memory import container_limit, fitting_settings
from .._engine.plan.nodes import Filter, Join, Limit
from .._engine.session import Session
from .._engine.settings import BATCH_SIZE, TARGET_PARTITIONS, TIME_ZONE
from .._errors import InvalidArgument
from .._frontends.table_query import TableQuery
from .._monitor import Monitor
from .._partitions.descriptor import open_descriptor, thaw_partition
from .._planning.narrowing import Narrowing
from .._planning.planned import Planned, plan_statement
from .._planning.statement import Statement
from .._planning.survey import Survey, survey
from .._planning.tables import Tables
from .._sources.base import Scan, SourceContext, Split
from ..options import TuningOptions, core_count
from .environment import TUNING_KEYS, Environment, Request, check_setting
from .information_schema import information_table
from .known_plans import Known, known_of

# These change no rows, so they are all that a worker may add to a descriptor's settings.
_WORKER_SETTINGS = (TARGET_PARTITIONS, BATCH_SIZE)
_PLANNER_ONLY = TUNING_KEYS - {TuningOptions.INTEGER_OVERFLOW}


class Job:
    def __init__(self, environment: Environment, request: Request, monitor: Monitor) -> None:
        for key, value in request.narrowing.settings.items():
            check_setting(key, value)
        self.environment = environment
        self.monitor = monitor
        self.settings = {**environment.settings, **request.narrowing.settings}
        self.given_splits: Mapping[str, Sequence[Split]] | None = None
        """Those of the descriptor, when the request is for a partition."""
        self._known: Known | None = None
        narrowing = dataclasses.replace(request.narrowing, settings={})
        narrowings = () if narrowing == Narrowing() else (narrowing,)
        if isinstance(request.query, bytes):
            self.statement = self._thaw(request.query, narrowings)
            return
        engine = {key: value for key, value in self.settings.items() if key not in _PLANNER_ONLY}
        information = functools.partial(_information, environment, monitor)
        context = dataclasses.replace(
            self._source_context(engine), preview_rows=request.query.preview_rows
        )
        tables = Tables(environment.catalog, context, information)
        now = time.time_ns() // 1000 * 1000  # Python's datetime holds no nanoseconds
        self.statement = Statement(
            request.query, narrowings, request.parameters, engine, now, tables
        )

    def check_bound(self) -> None:
        names = self.statement.query.parameter_names
        if unbound := [name for name in names if name not in self.statement.parameters]:
            raise InvalidArgument(f"no value is bound to the parameter ${unbound[0]}")

    @read_once
    def plan(self) -> Planned:
        """This opens the statement's tables."""
        session = self.planning_session()
        known, sources = self._known, dict(self.statement.tables.sources)
        if known and known.plan:
            return known.plan.moved_to(session)
        plan = plan_statement(self.statement, session)
        if known and sources == self.statement.tables.sources:  # planning may retype a source
            known.plan = plan.moved_to(Session(self.statement.settings, Monitor()))
        return plan

    def planning_session(self) -> Session:
        return Session(self.statement.settings, self.monitor)

    def session(self, batch_rows: int | None = None, **fixed: str) -> Session:
        """One that can run the plan. Its batches have at most `batch_rows`, unless a user says."""
        planning, limit = self.plan.session, self.environment.memory_limit
        settings = {**self.statement.settings, **fixed}
        sources = self.statement.tables.sources.values()
        widest = max((source.widest_row for source in sources), default=0)
        if batch_rows is not None:
            fitting = fitting_settings(limit, widest, settings).get(BATCH_SIZE, batch_rows)
            settings.setdefault(BATCH_SIZE, str(min(batch_rows, int(fitting))))
        session = Session(settings, self.monitor, limit, widest)
        session.take_over(planning)
        return session

    def survey(self) -> Survey:
        known = self._known or Known()
        known.survey = known.survey or survey(self.plan)
        return known.survey

    def survey_for_binding(self) -> Survey:
        """It may lack its plan, and is not made where it could learn nothing."""
        plan, sources = self.plan, self.statement.tables.sources
        if plan.holds(Filter, Join, Limit) and any(sources[k].needs_survey for k in plan.scans):
            return self.survey()
        return Survey(plan.schema, plan.scans)

    def splits(self, key: str, scan: Scan | None) -> Sequence[Split]:
        """`scan` is None for a table that the result does not depend on."""
        if scan is None:
            return ()
        # The first descriptors do not carry the tables that a statement makes itself.
        if self.given_splits is not None and key in self.given_splits:
            return self.given_splits[key]
        return self.statement.tables.sources[key].splits(scan)

    def _thaw(self, descriptor: bytes, narrowings: tuple[Narrowing, ...]) -> Statement:
        message = open_descriptor(descriptor)
        own = {key: self.settings[key] for key in _WORKER_SETTINGS if key in self.settings}
        settings = {**message.settings, **own}
        partition = thaw_partition(message, self._source_context(settings))
        self.given_splits = partition.splits
        self._known = known_of(message, narrowings, own)
        narrowings = partition.statement.narrowings + narrowings
        return dataclasses.replace(partition.statement, narrowings=narrowings, settings=settings)

    def _source_context(self, settings: Mapping[str, str]) -> SourceContext:
        return SourceContext(
            self.environment.storage.during(self.monitor),
            self.monitor,
            int(settings.get(TARGET_PARTITIONS, 0)) or core_count(),
            int(settings.get(BATCH_SIZE, SourceContext.batch_size)),
            settings.get(TIME_ZONE, SourceContext.time_zone),
            self.environment.memory_limit or container_limit(),
        )


def _information(environment: Environment, monitor: Monitor, table: str) -> MemoryTable | None:
    def columns_of(name: TableName) -> pa.Schema:
        return Job(environment, Request(TableQuery(name)), monitor).plan.schema

    return information_table(table, environment, columns_of)
