"""The graph that a host runs: every task's descriptor, and where each stage's rows go."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ..._engine.physical.cutter import Cutter, Exchange, Fragment
from ..._engine.physical.nodes import Kind
from ..._engine.physical.transit import transit_schema
from ..._proto import stages_pb2 as proto
from ..._sources.base import Split
from ..._types import schema_to_bytes
from ..descriptor import split_message
from .descriptor import write_work
from .parcels import PARCELS

_VERSION = 1
_UNSHOWN = (Kind.PORT, Kind.PROJECTION, Kind.FILTER, Kind.COOPERATIVE, Kind.EMPTY)


@dataclass(frozen=True)
class Stage:
    tasks: Sequence[bytes]
    inputs: Sequence[int] = ()
    buckets: int = 0
    """Zero when its rows are the query's."""
    one_task_because: str | None = None
    work: str = "runs the whole query"


@dataclass(frozen=True)
class Graph:
    schema: pa.Schema
    stages: Sequence[Stage]
    merge: bytes | None = None
    """None when the first tasks give the query's rows."""

    def partitions(self) -> tuple[list[bytes], pa.Schema]:
        """The first tasks, and the schema of their rows."""
        if self.merge is None:
            return [task for stage in self.stages for task in stage.tasks], self.schema
        return [task for stage in self.stages if _is_first(stage) for task in stage.tasks], PARCELS

    @functools.cached_property
    def as_json(self) -> str:
        """A driver manager asks again and again, until its buffer is large enough."""
        stages = [
            {
                "tasks": [task.hex() for task in stage.tasks],
                "inputs": stage.inputs,
                "buckets": stage.buckets,
                "one_task_because": stage.one_task_because,
            }
            for stage in self.stages
        ]
        schema, merge = schema_to_bytes(self.schema).hex(), self.merge and self.merge.hex()
        return json.dumps({"version": _VERSION, "schema": schema, "stages": stages, "merge": merge})

    def describe(self) -> str:
        lines = []
        for number, stage in enumerate(self.stages):
            tasks = _counted(len(stage.tasks), "task")
            if stage.one_task_because:
                tasks += f", because {stage.one_task_because}"
            goal = _counted(stage.buckets, "bucket") if stage.buckets else "the result"
            lines += [f"Stage {number}: {tasks}", f"  It {stage.work}, and fills {goal}."]
        return "\n".join(lines)


def graph_of(
    cutter: Cutter,
    common: proto.StagedWork,
    schema: pa.Schema,
    shares: Mapping[str, Sequence[Sequence[Split]]],
    wholes: Mapping[str, Sequence[Split]],
    labels: Mapping[str, str],
) -> Graph:
    """For each table, `shares` has the splits of each task, and `wholes` has them all, uncut."""
    stages, later = [], []
    for number, fragment in enumerate(cutter.fragments):
        message = _stage_message(cutter, number, schema)
        tasks, descriptors = [], []
        for index in range(fragment.tasks):
            tasks.append(task := proto.StageTask(number=index))
            for port, stored in message.ports.items():
                if stored.HasField("table_key"):
                    key = stored.table_key
                    splits = wholes[key] if port in cutter.read_whole else shares[key][index]
                    task.splits[port].splits.extend(map(split_message, splits))
            message.tasks.append(task)
            descriptors.append(write_work(common, [message]))
            message.ClearField("tasks")
        ports = message.ports.values()
        inputs = sorted({each.stage for stored in ports for each in stored.inputs})
        tables = sorted(
            {labels[stored.table_key] for stored in ports if stored.HasField("table_key")}
        )
        work = _summary(fragment, tables, inputs)
        stages.append(Stage(descriptors, inputs, fragment.buckets, fragment.one_task_because, work))
        if not _is_first(stages[-1]):
            message.tasks.extend(tasks)
            later.append(message)
    needs_merge = len(later) < len(stages)
    return Graph(schema, stages, write_work(common, later) if needs_merge else None)


def _is_first(stage: Stage) -> bool:
    return bool(stage.buckets) and not stage.inputs


def _stage_message(cutter: Cutter, number: int, result: pa.Schema) -> proto.Stage:
    def output(number: int) -> proto.StageOutput:
        sender = cutter.fragments[number]
        return proto.StageOutput(
            stage=number, tasks=sender.tasks, buckets=sender.buckets, run=sender.run
        )

    fragment = cutter.fragments[number]
    exchanges = (port for port in cutter.ports if isinstance(port, Exchange))
    sent = next((transit_schema(e.schema) for e in exchanges if number in e.fragments), result)
    message = proto.Stage(
        output=output(number),
        plan=fragment.plan.to_bytes(),
        calls_python=fragment.calls_python,
        schema=schema_to_bytes(sent),
    )
    for index in set(fragment.plan.ports()):
        port, stored = cutter.ports[index], message.ports[index]
        stored.schema = schema_to_bytes(port.schema)
        if isinstance(port, Exchange):
            stored.inputs.extend(map(output, port.fragments))
        else:
            stored.table_key = port.key
    return message


def _summary(fragment: Fragment, tables: list[str], inputs: list[int]) -> str:
    sources = ", ".join([*tables, *(f"stage {number}" for number in inputs)]) or "no table"
    kinds = [node.kind for node in fragment.plan.walk() if node.kind not in _UNSHOWN]
    steps = ", ".join(kind.name.lower().replace("_", " ") for kind in reversed(kinds))
    return f"reads {sources}" + (f" ({steps})" if steps else "")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)
