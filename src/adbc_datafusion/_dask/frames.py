"""Each stage is a Dask DataFrame with a partition for each task, and Dask shuffles its parcels."""

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

from .._client.stages import Plan
from .._client.workers import Worker
from .._partitions.stages.descriptor import is_stage_descriptor
from .._partitions.stages.parcels import PARCELS
from .._proto.scan_pb2 import ScanRequest
from .._types import empty_table
from .nested_columns import prepare_workers

Finish: TypeAlias = Callable[[pa.RecordBatchReader], pd.DataFrame]

# Up to this many pairs of tasks, plain tasks shuffle sooner than Dask's default method starts.
_FEW_PAIRS = 256


def cluster_threads() -> int | None:
    """The threads of the current cluster, which matter more than this machine's cores."""
    try:
        client = sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        client = None
    prepare_workers(client)
    return client and sum(client.nthreads().values())


def rows_of(plan: Plan) -> dd.DataFrame:
    names = plan.schema.names
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two of the query's columns are named {repeated[0]!r}; give one an alias")
    meta = to_pandas(empty_table(plan.schema))
    if is_stage_descriptor(plan.first_tasks[0]):
        return run_stages(plan, _read_all, meta)
    # Dask lines columns up by position, also across reads, and only one thread keeps one order.
    # A query that is not split, such as an aggregate, has no order to keep and needs the cores.
    arguments = [plan.worker, plan.schema, int(plan.is_split)]
    return _from_map(_read_columns, plan.first_tasks, meta, arguments)


def run_stages(plan: Plan, finish: Finish, meta: pd.DataFrame) -> dd.DataFrame:
    """`finish` turns the rows of each task that gives the query's rows into a partition."""
    outputs: list[dd.DataFrame] = []
    results = []
    for stage in plan.stages:
        ending = (_read_all, to_pandas(PARCELS.empty_table())) if stage.buckets else (finish, meta)
        tasks = _from_map(_task_frame, stage.tasks, cells(), [])
        frame = dd.map_partitions(  # type: ignore[no-untyped-call]
            functools.partial(_run_task, plan.worker, ending[0]),
            tasks,
            *(outputs[number] for number in stage.inputs),
            meta=ending[1],
            token="stage",
            enforce_metadata=False,
            align_dataframes=False,
            transform_divisions=False,
        )
        outputs.append(_by_bucket(frame, stage.buckets) if stage.buckets else frame)
        results += [frame] * (not stage.buckets)
    return results[0] if len(results) == 1 else dd.concat(results)  # type: ignore[no-untyped-call, no-any-return]


def to_pandas(table: pa.Table) -> pd.DataFrame:
    # A Parquet file's pandas metadata would turn some columns into the index.
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def cells(*values: bytes) -> pd.DataFrame:
    """Bytes that Dask passes on as they are."""
    return to_pandas(pa.table({"cell": pa.array(values, pa.large_binary())}))


def _by_bucket(parcels: Any, buckets: int) -> Any:
    """Partition i has the parcels of bucket i. Dask gives a lone partition to every task."""
    if buckets == 1:
        return parcels.repartition(npartitions=1)
    method = "tasks" if parcels.npartitions * buckets <= _FEW_PAIRS else None
    numbered = parcels.assign(number=parcels["bucket"].astype("int64"))
    bounds = list(range(buckets + 1))
    return numbered.set_index("number", divisions=bounds, shuffle_method=method).clear_divisions()


@dataclass(frozen=True)
class _Task:
    """Keeps megabytes of descriptor out of the scheduler's logs."""

    descriptor: bytes = field(repr=False)


def _from_map(
    function: Callable[..., pd.DataFrame],
    descriptors: Sequence[bytes],
    meta: pd.DataFrame,
    arguments: list[Any],
) -> dd.DataFrame:
    tasks = list(map(_Task, descriptors))
    frame: dd.DataFrame = dd.from_map(  # type: ignore[no-untyped-call]
        function, tasks, args=arguments, meta=meta, label="read-sql", enforce_metadata=False
    )
    return frame


def _task_frame(task: _Task) -> pd.DataFrame:
    return cells(task.descriptor)


def _run_task(
    worker: Worker, finish: Finish, task: pd.DataFrame, *inputs: pd.DataFrame
) -> pd.DataFrame:
    tables = [pa.table({name: frame[name] for name in PARCELS.names}) for frame in inputs]
    parcels = [batch for table in tables for batch in table.to_batches()]
    return finish(worker.read(task["cell"].iloc[0], parcels=parcels or None))


def _read_all(rows: pa.RecordBatchReader) -> pd.DataFrame:
    return to_pandas(rows.read_all())


def _read_columns(
    task: _Task, worker: Worker, schema: pa.Schema, threads: int, *, columns: Sequence[str]
) -> pd.DataFrame:
    # Dask finds `columns` by its name. It asks for none to count rows, which takes one column.
    names = list(columns) or [
        min(schema, key=lambda field: not pa.types.is_primitive(field.type)).name
    ]
    request = ScanRequest(projection=names, target_partitions=threads)
    return _read_all(worker.read(task.descriptor, request))[list(columns)]
