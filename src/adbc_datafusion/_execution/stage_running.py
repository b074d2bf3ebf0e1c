"""Runs a stage descriptor: one task, or all those that the merge descriptor holds."""

import contextlib
import dataclasses
import functools
from collections.abc import Generator, Iterable, Iterator

import pyarrow as pa

from .._engine.large_stack import on_large_stack
from .._engine.physical import task as engine
from .._engine.physical.nodes import Node
from .._engine.physical.spilling import rows_in_any_memory
from .._engine.physical.transit import BUCKET, transit_schema
from .._engine.session import Session
from .._engine.settings import TARGET_PARTITIONS
from .._errors import InvalidArgument
from .._monitor import Monitor
from .._partitions.descriptor import open_descriptor, split_from
from .._partitions.stages.descriptor import open_work
from .._partitions.stages.parcels import PARCELS, Inbox, is_hashed, pack_parcels, unpack_parcels
from .._planning.narrowing import Narrowing
from .._proto import stages_pb2 as proto
from .._sources.base import Scan
from .._types import schema_from_bytes
from .environment import Environment, Request
from .job import Job

# One thread gives the same rows in the same order on every attempt.
_ONE_THREAD = Narrowing(settings={TARGET_PARTITIONS: "1"})


class StageRun:
    """The rows of a stage descriptor. Its tasks run one after another, as they are read."""

    def __init__(
        self,
        environment: Environment,
        descriptor: bytes,
        monitor: Monitor,
        parcels: Iterable[pa.RecordBatch] = (),
    ) -> None:
        self._environment, self._monitor = environment, monitor.child()
        self._work = work = open_work(descriptor)
        self._settings = {**open_descriptor(work.statement).settings, **_ONE_THREAD.settings}
        last = work.stages[-1]
        self.schema = PARCELS if last.output.buckets else schema_from_bytes(last.schema)
        limit = environment.memory_limit
        self._inbox = Inbox(work.job, limit and limit // 4)
        self._inbox.receive(parcels, monitor)
        self._batches = self._run()

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return self._batches

    def close(self) -> None:
        self._monitor.cancel()
        with contextlib.suppress(ValueError):  # another thread is reading, and will now stop
            self._batches.close()

    def _run(self) -> Generator[pa.RecordBatch, None, None]:
        stages = self._work.stages
        last_readers = {
            each.stage: stage.output.stage
            for stage in stages
            for port in stage.ports.values()
            for each in port.inputs
        }
        with contextlib.closing(self._inbox):
            for stage in stages:
                number = stage.output.stage
                for task in stage.tasks:
                    if number in last_readers:
                        self._inbox.receive(self._run_task(stage, task), self._monitor)
                    else:
                        yield from self._run_task(stage, task)
                for earlier in (each for each, reader in last_readers.items() if reader == number):
                    self._inbox.forget(earlier)

    def _run_task(self, stage: proto.Stage, task: proto.StageTask) -> Iterator[pa.RecordBatch]:
        check = functools.partial(engine.checked_fragment, stage.plan, stage.ports)
        plan, schema = on_large_stack(check, self._monitor), schema_from_bytes(stage.schema)
        schema = schema.append(BUCKET) if is_hashed(stage.output) else schema
        bound, limit = self._bound(stage, task), self._environment.memory_limit
        with contextlib.closing(rows_in_any_memory(bound, plan, schema, limit)) as rows:
            if stage.output.buckets:
                yield from pack_parcels(rows, self._work.job, stage.output, task.number)
            else:
                yield from rows
        bound.monitor.cancel()  # as sources expect when their result ends

    def _bound(self, stage: proto.Stage, task: proto.StageTask) -> engine.Task:
        work, monitor = self._work, self._monitor.child()
        # Most stages read no table and call no function of ours, and so need no statement.
        request = Request(work.statement, _ONE_THREAD)
        job = functools.cache(lambda: Job(self._environment, request, monitor))

        def new_session(limit: int | None) -> Session:
            defaults = engine.task_defaults(limit, work.widest_row)
            session = Session(defaults | self._settings, monitor.child(), limit, work.widest_row)
            if stage.calls_python:
                session.take_over(job().plan.session)
            return session

        def table_rows(number: int, schema: pa.Schema, session: Session) -> Node:
            key = stage.ports[number].table_key
            scan = _scan(job(), key)
            splits = list(map(split_from, task.splits[number].splits))
            monitor.count("splits", len(splits))
            binding = job().statement.tables.sources[key].bind(splits, scan)
            return engine.table_rows(session, binding, schema)

        ports = {}
        for number, port in stage.ports.items():
            schema = schema_from_bytes(port.schema)
            if port.HasField("table_key"):
                ports[number] = engine.Port(schema, functools.partial(table_rows, number, schema))
            else:
                found = [s for each in port.inputs for s in self._inbox.collect(each, task.number)]
                read = functools.partial(unpack_parcels, found, transit_schema(schema))
                ports[number] = engine.sent_port(schema, read, sum(map(len, found)))
        seed = [*work.job, stage.output.stage, task.number]
        return engine.Task(monitor, new_session, ports, seed)


def _scan(job: Job, key: str) -> Scan:
    """What to ask of a table, so that its rows come in one order."""
    scans = {**job.plan.scans, **job.survey().scans}
    if key not in scans:
        raise InvalidArgument("the stage descriptor reads a table that its query does not")
    return dataclasses.replace(scans[key], ordered=True, any_order=False)
