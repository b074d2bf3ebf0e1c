"""The calls that Java makes. Each takes its request's fields, and gives JSON."""

import base64
import json
from collections.abc import Mapping
from typing import Any, get_args

from .. import filters
from .._client.workers import Worker
from .._engine.settings import TIME_ZONE
from .._execution import check_setting
from .._monitor import Count
from .._partitions.descriptor import open_descriptor
from ..options import StatementOptions, TuningOptions
from .client import Client
from .expressions import MeansSomethingElse
from .pushdown import Pushdown
from .scan_work import ScanWork
from .table import Table
from .types import SparkType

_METRICS = [name for name in get_args(Count) if name.endswith(("_read", "_skipped"))]


def load(
    options: Mapping[str, str], schema: SparkType | None, zone: str, parallelism: int
) -> dict[str, Any]:
    warnings = []
    try:
        check_setting(TIME_ZONE, zone)
    except ValueError:
        warnings.append(f"times that name no zone are read as UTC, since {zone} is an unknown zone")
        zone = "UTC"
    table = Table.load(options, schema, zone, parallelism)
    return {
        "table": table.to_json(),
        "name": table.name(),
        "schema": table.schema,
        "distinct_names": table.has_distinct_names(),
        "metrics": _METRICS,
        "warnings": warnings,
    }


def offer(table: Mapping[str, Any], pushdown: Mapping[str, Any]) -> Any:
    """Whether the scan can do this work. For an aggregate, yes is the scan's new schema."""
    loaded = Table.from_json(table)
    try:
        accepted = Pushdown(loaded, pushdown)
    except MeansSomethingElse:
        return False
    if accepted.must_not_occur and not _is_ruled_out(loaded, accepted.must_not_occur):
        return False
    return accepted.schema if "PushedAggregates" in pushdown else True


def plan(table: Mapping[str, Any], pushdown: Mapping[str, Any]) -> dict[str, Any]:
    loaded = Table.from_json(table)
    pushed, read, found = Pushdown(loaded, pushdown), loaded.read(), loaded.columns.found
    # In a descriptor a filter prunes files, but it would go below the option `limit`.
    limited = read.request.HasField("limit")
    pruning = (
        [filters.from_sql(pushed.condition, found)] if pushed.condition and not limited else []
    )
    descriptors, schema, metrics = read.partitions(pruning, pushed.selects_all)
    if schema.names != found.names or schema.types != found.types:
        raise ValueError("the files' columns have changed since load(); load them again")
    work = ScanWork(
        dict(Worker.like(read.database, read.paths).db_kwargs),
        max(1, int(loaded.defaults[TuningOptions.MIN_PARTITIONS]) // len(descriptors)),
        *pushed.queries(where=pushed.condition if limited else ""),
        pushed.schema,
        pushed.origins,
        loaded.columns.zone,
    )
    return {
        "descriptors": [base64.b64encode(descriptor).decode() for descriptor in descriptors],
        "work": vars(work),
        # A query's result can be much larger than its tables.
        "bytes": sum(_weights(descriptors)) if read.paths else None,
        **_report(metrics, [name for name in _METRICS if name.endswith("_skipped")]),
    }


def read(client: Client, work: Mapping[str, Any], descriptor: str) -> dict[str, Any]:
    scan = ScanWork(**work)
    with scan.open(base64.b64decode(descriptor)) as statement, client.cancels(statement):
        for batch in scan.batches(statement):
            client.send_batch(batch)
        return _report(statement.get_option(StatementOptions.METRICS), _METRICS)


def _is_ruled_out(table: Table, condition: str) -> bool:
    """Whether planning alone shows that no row meets the condition."""
    read = table.read()
    if not read.paths:
        return False
    descriptors, _, _ = read.partitions([filters.from_sql(condition, table.columns.found)])
    return not _weights(descriptors)


def _weights(descriptors: list[bytes]) -> list[int]:
    """Of each split."""
    tables = (table for each in descriptors for table in open_descriptor(each).tables)
    return [split.weight for table in tables for split in table.splits]


def _report(metrics: str, names: list[str]) -> dict[str, Any]:
    found = json.loads(metrics)
    return {"metrics": {name: found[name] for name in names}, "warnings": found["warnings"]}
