"""Plans a query's graph of stages through ADBC, and runs one on a `concurrent.futures.Executor`."""

import json
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from .._definitions.base import TableDefinition, is_frame
from .._types import schema_from_bytes
from ..options import StatementOptions, TuningOptions, core_count
from .database import plain_options
from .interrupts import Interrupt
from .notices import Notices
from .workers import Worker, open_statement


@dataclass(frozen=True)
class Stage:
    tasks: Sequence[bytes] = field(repr=False)
    inputs: Sequence[int] = ()
    buckets: int = 0
    """Zero when its rows are the query's."""


@dataclass(frozen=True)
class Plan:
    schema: pa.Schema
    stages: Sequence[Stage]
    first_tasks: Sequence[bytes] = field(repr=False)
    merge: bytes | None = field(repr=False)
    worker: Worker
    is_split: bool


def plan_query(
    query: str | bytes,
    tables: Mapping[str, Any] | None,
    db_kwargs: Mapping[str, Any] | None,
    stmt_kwargs: Mapping[str, Any] | None,
    parallelism: int | None,
) -> Plan:
    """In the staged mode and for that many workers' threads, unless the options say otherwise."""
    options = {TuningOptions.PARTITION_MODE.value: "staged"}
    if parallelism:
        options[TuningOptions.MIN_PARTITIONS.value] = str(parallelism)
    options |= plain_options(db_kwargs)
    with open_statement(options, stmt_kwargs or {}, query, tables) as statement:
        descriptors, handle, _ = Interrupt(statement.cancel).run(statement.execute_partitions)
        assert handle is not None
        schema = pa.Schema._import_from_c(handle.address)
        Notices(statement).give()
        metrics = json.loads(statement.get_option(StatementOptions.METRICS.value))
        stages, merge = [Stage(descriptors)], None
        if metrics["stages"]:
            graph = json.loads(statement.get_option(StatementOptions.STAGES.value))
            schema = schema_from_bytes(bytes.fromhex(graph["schema"]))
            merge = graph["merge"] and bytes.fromhex(graph["merge"])
            stages = [
                Stage(list(map(bytes.fromhex, each["tasks"])), each["inputs"], each["buckets"])
                for each in graph["stages"]
            ]
    worker = Worker.like(db_kwargs, _paths(tables or {}))
    return Plan(schema, stages, descriptors, merge, worker, not metrics["not_split_because"])


def execute_on(
    executor: Executor,
    query: str | bytes,
    *,
    tables: Mapping[str, Any] | None = None,
    db_kwargs: Mapping[str, Any] | None = None,
    stmt_kwargs: Mapping[str, Any] | None = None,
) -> pa.RecordBatchReader:
    """Run the first stages of a query on an executor, and merge their rows in this process.

    Parameters
    ----------
    executor
        Threads, or processes that see the same files. Start processes with ``spawn``.
    query
        SQL, or a plan in the format that ``datafusion.query_format`` names.
    tables
        Tables by name, as for `adbc_datafusion.dbapi.connect`.
    db_kwargs
        Database options. They go to the workers too, storage credentials included.
    stmt_kwargs
        Statement options, such as filters and ``datafusion.files.min_partitions``.

    Returns
    -------
    pyarrow.RecordBatchReader
        The tasks start at its first read, and those not yet begun are cancelled when it is dropped.
    """
    workers = getattr(executor, "_max_workers", None)
    plan = plan_query(query, tables, db_kwargs, stmt_kwargs, workers)
    if plan.merge is None:
        ahead = 2 * (workers or core_count())
        return pa.RecordBatchReader.from_batches(plan.schema, _in_order(executor, plan, ahead))
    return pa.RecordBatchReader.from_batches(plan.schema, _merged(executor, plan, plan.merge))


def _in_order(executor: Executor, plan: Plan, ahead: int) -> Iterator[pa.RecordBatch]:
    futures: deque[Future[pa.Table]] = deque()
    try:
        for task in plan.first_tasks:
            futures.append(executor.submit(_read_all, plan.worker, task))
            if len(futures) > ahead:
                yield from futures.popleft().result().to_batches()
        while futures:
            yield from futures.popleft().result().to_batches()
    finally:
        for future in futures:
            future.cancel()


def _merged(executor: Executor, plan: Plan, merge: bytes) -> Iterator[pa.RecordBatch]:
    futures = {executor.submit(_read_all, plan.worker, task) for task in plan.first_tasks}

    def parcels() -> Iterator[pa.RecordBatch]:
        for future in as_completed(futures):
            futures.remove(future)  # which frees its rows, once the driver has spooled them
            yield from future.result().to_batches()

    try:
        yield from plan.worker.read(merge, parcels=parcels())
    finally:
        for future in futures:
            future.cancel()


def _read_all(worker: Worker, descriptor: bytes) -> pa.Table:
    return worker.read(descriptor).read_all()


def _paths(tables: Mapping[str, Any]) -> Iterator[str]:
    for table in tables.values():
        if isinstance(table, TableDefinition):
            yield from table.paths
        elif isinstance(table, str | os.PathLike):
            yield os.fspath(table)
        elif not isinstance(table, bytes) and not is_frame(table):
            yield from map(os.fspath, table)
