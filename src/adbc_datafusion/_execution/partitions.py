"""ExecutePartitions: stops after the splits are known, and packs them into descriptors."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import pyarrow as pa

from .._engine.large_stack import on_large_stack
from .._errors import NotSupported
from .._monitor import Monitor
from .._partitions.descriptor import DescriptorWriter
from .._partitions.packing import Packing, pack, split_size
from .._partitions.split_rule import NotSplittable, tables_to_split
from .._planning.survey import Survey
from .._sources.base import Split
from ..options import TuningOptions, core_count, option_value
from .environment import Environment, Request
from .job import Job

Splits: TypeAlias = Mapping[str, Sequence[Split]]


def plan_partitions(
    environment: Environment, request: Request, monitor: Monitor
) -> tuple[pa.Schema, list[bytes]]:
    job = Job(environment, request, monitor)
    job.check_bound()
    return on_large_stack(lambda: _descriptors(job), monitor)


def _descriptors(job: Job) -> tuple[pa.Schema, list[bytes]]:
    survey = job.survey()
    partitions = deal(job, survey)
    writer = DescriptorWriter(job.statement, survey.schema)
    return survey.schema, [writer.write(splits) for splits in partitions]


def list_splits(job: Job, survey: Survey) -> Splits:
    return {key: job.splits(key, survey.scans.get(key)) for key in job.statement.tables.sources}


def deal(job: Job, survey: Survey) -> list[Splits]:
    """The splits of each partition, by table. There is at least one partition."""
    splits = list_splits(job, survey)
    key = TuningOptions.PARTITION_MODE
    mode = option_value(job.settings, key)
    try:
        if mode == "single":
            raise NotSplittable(f"{key} is 'single'")
        partitions = split_by_rows(job, survey, splits)
    except NotSplittable as reason:
        job.monitor.note_not_split(str(reason))
        if mode == "multi":
            raise NotSupported(
                f"{key} is 'multi', but the query cannot be split because {reason}", option=key
            ) from None
        job.monitor.count("splits", sum(map(len, splits.values())))
        partitions = [splits]
    job.monitor.count("partitions", len(partitions))
    return partitions


def split_by_rows(job: Job, survey: Survey, splits: Splits) -> list[Splits]:
    """Partitions whose rows together are the query's, or else `NotSplittable`."""
    if job.given_splits is not None:
        raise NotSplittable("it is one partition already")
    drivers = tables_to_split(survey, splits, job.statement.tables.labels)
    partitions = pack_tables(job, survey, splits, drivers, packing_of(job.settings))
    job.monitor.count("splits", sum(len(own.get(key, ())) for own in partitions for key in drivers))
    return partitions


def pack_tables(
    job: Job, survey: Survey, splits: Splits, drivers: list[str], packing: Packing
) -> list[Splits]:
    """Each partition has a share of the drivers' splits, and all those of the other tables."""
    size = split_size([split.weight for key in drivers for split in splits[key]], packing)
    cuts = {key: _cut(job, survey, key, splits[key], size) for key in drivers}
    groups = [list(cuts.items())]
    if packing.max_partitions is None:
        groups = [[item] for item in cuts.items()]
    # Under a cap, a partition may hold several branches: each row still stems from one split.
    whole = {key: table for key, table in splits.items() if key not in cuts}
    partitions: list[Splits] = []
    for group in groups:
        keyed = [(key, cut) for key, table in group for cut in table]
        for indices in pack([cut.weight for _, cut in keyed], packing, size):
            own: dict[str, list[Split]] = {}
            for index in indices:
                own.setdefault(keyed[index][0], []).append(keyed[index][1])
            partitions.append({**whole, **own})
    return partitions or [{}]


def _cut(job: Job, survey: Survey, key: str, splits: Sequence[Split], size: int) -> list[Split]:
    source, scan = job.statement.tables.sources[key], survey.scans[key]
    cuts = []
    for split in splits:
        job.monitor.check()
        cuts += source.cut(split, size, scan) if split.weight > size else [split]
    return cuts


def packing_of(settings: Mapping[str, str]) -> Packing:
    return Packing(
        max_partition_bytes=option_value(settings, TuningOptions.MAX_PARTITION_BYTES),
        open_cost_bytes=option_value(settings, TuningOptions.OPEN_COST_BYTES),
        min_partitions=option_value(settings, TuningOptions.MIN_PARTITIONS) or core_count(),
        max_partitions=option_value(settings, TuningOptions.MAX_PARTITIONS),
        strategy=option_value(settings, TuningOptions.PARTITION_STRATEGY),
        small_file_threshold=option_value(settings, TuningOptions.SMALL_FILE_THRESHOLD),
    )
