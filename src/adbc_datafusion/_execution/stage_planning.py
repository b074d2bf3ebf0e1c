"""ExecutePartitions in the staged mode: any query as a graph of stages."""

import copy
import dataclasses
import math
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from .._engine.foreign import ForeignBinding
from .._engine.large_stack import on_large_stack
from .._engine.physical import planned
from .._engine.physical.cutter import Cutter, TableSize
from .._engine.physical.nodes import Node, Unfit
from .._engine.plan.nodes import Filter
from .._engine.session import Session
from .._frontends.formats import make_query
from .._monitor import Monitor
from .._partitions.descriptor import DescriptorWriter
from .._partitions.packing import Packing
from .._partitions.split_rule import MAX_REPEATED_BYTES, MAX_REPEATED_SPLITS, NotSplittable
from .._partitions.stages.descriptor import new_work
from .._partitions.stages.graph import Graph, Stage, graph_of
from .._planning.survey import Survey
from .._predicates import ANYTHING
from .._sources.base import Scan, Split
from ..options import TuningOptions, option_value
from .environment import Environment, Request
from .job import Job
from .partitions import Splits, list_splits, pack_tables, packing_of, split_by_rows
from .run import bind

_FILTERED_SHARE = 0.2
# A task passes on less than it reads, and every pair of a task and a bucket costs the host.
_FULL_TASKS_FOR_A_BUCKET, _MAX_BUCKETS_FOR_SIZE = 4, 256
_TASKS_FOR_A_THREAD = 4


def is_staged(environment: Environment, request: Request) -> bool:
    settings = {**environment.settings, **request.narrowing.settings}
    return bool(option_value(settings, TuningOptions.PARTITION_MODE) == "staged")


def plan_stages(environment: Environment, request: Request, monitor: Monitor) -> Graph:
    job = Job(environment, request, monitor)
    job.check_bound()
    graph = on_large_stack(lambda: _graph(job), monitor)
    monitor.count("stages", len(graph.stages))
    monitor.count("partitions", len(graph.partitions()[0]))
    for number, stage in enumerate(graph.stages):
        if stage.one_task_because:
            monitor.mention("one_task", f"stage {number}, because {stage.one_task_because}")
    return graph


def explain_stages(environment: Environment, request: Request, monitor: Monitor) -> Request:
    """For a staged `EXPLAIN query`, a request whose row describes the stages. Else `request`."""
    query = request.query
    if isinstance(query, bytes) or not is_staged(environment, request):
        return request
    if query.explain.strip().upper() != "EXPLAIN":
        return request
    query = copy.copy(query)
    query.explain = ""
    explained = Request(query, parameters=request.parameters)
    text = pa.scalar(plan_stages(environment, explained, monitor).describe())
    row = make_query("sql", "SELECT 'stages' AS plan_type, $1 AS plan")
    return Request(row, request.narrowing, {"1": text})


def _graph(job: Job) -> Graph:
    survey = job.survey()
    splits = list_splits(job, survey)
    writer = DescriptorWriter(job.statement, survey.schema)
    try:
        tasks = [writer.write(each) for each in split_by_rows(job, survey, splits)]
        return Graph(survey.schema, [Stage(tasks, work="treats each row on its own")])
    except NotSplittable:
        pass
    try:
        return _cut(job, survey, splits, writer.write({}))
    except Unfit as reason:
        job.monitor.note_not_split(str(reason))
        job.monitor.count("splits", sum(map(len, splits.values())))
        return Graph(survey.schema, [Stage([writer.write(splits)], one_task_because=str(reason))])


def _cut(job: Job, survey: Survey, splits: Splits, statement: bytes) -> Graph:
    if job.given_splits is not None:
        raise Unfit("it is one partition already")
    if job.plan.explain:
        raise Unfit("it has EXPLAIN")
    if any(scan.ordered for scan in survey.scans.values()) and not job.plan.holds(Filter):
        raise Unfit("it only takes the first rows of a table")
    packing = packing_of(job.settings)
    weights = {key: sum(split.weight for split in own) for key, own in splits.items()}
    shares: dict[str, list[Sequence[Split]]] = {key: [()] for key in splits}
    for key in survey.scans:
        packed = pack_tables(job, survey, splits, [key], _with_few_tasks(packing, weights[key]))
        shares[key] = [each.get(key, ()) for each in packed]
    most_tasks = max(map(len, shares.values()), default=1)
    if most_tasks == 1:
        raise Unfit("each of its tables packs into one partition")
    sizes = {
        key: TableSize(
            len(shares[key]),
            weight,
            weight <= MAX_REPEATED_BYTES and len(splits[key]) <= MAX_REPEATED_SPLITS,
        )
        for key, weight in weights.items()
    }
    rows = _relative_rows(job, survey, weights)
    session, plan, reads = _physical_plan(job, survey, rows)
    for_size = max(weights.values()) // (packing.max_partition_bytes * _FULL_TASKS_FOR_A_BUCKET)
    buckets = min(most_tasks, max(min(for_size, _MAX_BUCKETS_FOR_SIZE), packing.min_partitions))
    cutter = Cutter(session, reads, sizes, buckets)
    cutter.cut(plan)
    job.monitor.count("splits", sum(len(own) for tasks in shares.values() for own in tasks))
    tables = job.statement.tables
    common = new_work(statement, max(source.widest_row for source in tables.sources.values()))
    return graph_of(cutter, common, survey.schema, shares, splits, tables.labels)


def _with_few_tasks(packing: Packing, weight: int) -> Packing:
    """Each task costs the host a part of a shuffle, so the cost of opening files adds few."""
    full = math.ceil(weight / packing.max_partition_bytes)
    most = max(full, packing.min_partitions * _TASKS_FOR_A_THREAD)
    return dataclasses.replace(packing, max_partitions=packing.max_partitions or most)


def _physical_plan(
    job: Job, survey: Survey, rows: Mapping[str, int]
) -> tuple[Session, Node, list[planned.TableRead]]:
    estimates: dict[str, planned.Estimate] = {}
    with tempfile.TemporaryDirectory() as folder:

        def estimate(key: str, scan: Scan) -> planned.Estimate:
            no_rows = job.statement.tables.sources[key].bind((), scan)
            if isinstance(no_rows, ForeignBinding):
                raise Unfit("it reads a table that a native provider scans")
            schema = no_rows.frame(job.planning_session()).schema()
            estimates[key] = planned.Estimate(schema, Path(folder, str(len(estimates))))
            estimates[key].write(rows[key])
            return estimates[key]

        session, frame = bind(job, survey, planned.SETTINGS, estimate)
        return session, *planned.read_plan(session, frame, estimates)


def _relative_rows(job: Job, survey: Survey, weights: Mapping[str, int]) -> dict[str, int]:
    rows = {}
    for key, source in job.statement.tables.sources.items():
        is_filtered = key in survey.scans and survey.scans[key].predicate != ANYTHING
        rows[key] = weights[key] / max(len(source.schema), 1) * _FILTERED_SHARE**is_filtered
    scale = planned.MAX_ESTIMATE / max(*rows.values(), 1)
    return {key: int(count * scale) + 1 for key, count in rows.items()}
