"""Checks a fragment from a descriptor, gives its ports their rows, and starts it."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import datafusion
import pyarrow as pa
from datafusion import ExecutionPlan

from ..._errors import InvalidArgument
from ..._monitor import Monitor
from ..._schemas import storage_type
from ..bindings import BatchBinding, BatchReader, Binding
from ..large_stack import on_large_stack
from ..memory import fitting_settings
from ..native_run import _with_ranges
from ..session import Frame, Session, column
from ..settings import BATCH_SIZE
from ..stream import BatchStream
from ..wire import Message
from . import build
from .nodes import Kind, Node, Unfit
from .python_rows import python_rows
from .seeded import with_seeded_calls
from .transit import transit_schema

ENGINE = f"DataFusion {datafusion.__version__}"

# A scan would read files that no one has checked, and the others would need more partitions.
_NEVER_IN_A_FRAGMENT = (Kind.PARQUET_SCAN, Kind.REPARTITION, Kind.COALESCE, Kind.MERGE, Kind.UNION)
_BATCH_SIZE = {Kind.FILTER: 10, Kind.SERIES: 2}
_MAX_BATCH_SIZE = 2**24  # the engine allocates by it, and aborts the process when it cannot


def task_defaults(memory_limit: int | None, widest_row: int) -> dict[str, str]:
    """Each batch crosses into Python, so they are four times the usual size where that fits."""
    is_tight = memory_limit or BATCH_SIZE in fitting_settings(None, 4 * widest_row)
    return {} if is_tight else {BATCH_SIZE: "32768"}


def checked_fragment(plan: bytes, ports: Iterable[int]) -> Node:
    try:
        root = Node.parse(Message.parse(plan))
        for node in root.walk():
            batch_size = node.body.integer(_BATCH_SIZE.get(node.kind, 0))
            if node.kind in _NEVER_IN_A_FRAGMENT or not 0 <= batch_size <= _MAX_BATCH_SIZE:
                raise Unfit(f"its plan holds a node that no stage has: {node.kind.name.lower()}")
            list(node.expressions())
        if set(root.ports()) - set(ports):
            raise Unfit("its plan has a port that gets no rows")
    except (Unfit, RecursionError) as error:
        raise InvalidArgument(f"the stage descriptor is refused, because {error}") from None
    return root


def table_rows(session: Session, binding: Binding, wanted: pa.Schema) -> Node:
    """These columns of a table, with its rows in the same order on every run."""
    if isinstance(binding, BatchBinding):
        schema = pa.schema(map(binding.schema.field, wanted.names))
        read = functools.partial(_in_turn, binding.readers, wanted.names)
        return python_rows(session, read, schema, wanted)
    earlier, session.scanned_files = session.scanned_files, {}
    frame = binding.frame(session).select(*map(column, wanted.names))
    plan, files = frame.execution_plan(), session.scanned_files
    if any(file.ranges is not None for file in files.values()):
        plan = _with_ranges(session.context, plan, files)
    applied = {key: dataclasses.replace(file, ranges=None) for key, file in files.items()}
    session.scanned_files = earlier | applied
    rows = Node.parse(Message.parse(plan.to_bytes(session.context)))
    if plan.partition_count > 1:  # merged by a constant, since a coalesce depends on timing
        rows = build.sort(rows, [build.sort_key(build.literal(True))], Kind.MERGE)
    results = []
    for index, (own, want) in enumerate(zip(frame.schema(), wanted, strict=True)):
        kinds = map(storage_type, (own.type, want.type))
        results.append((want.name, build.cast(build.column(own.name, index), *kinds)))
    return build.projection(rows, results)


@dataclass(frozen=True)
class Port:
    schema: pa.Schema
    rows: Callable[[Session], Node]


def sent_port(
    schema: pa.Schema, read: Callable[[], Iterator[pa.RecordBatch]], batches: int | None = None
) -> Port:
    """`read` gives the rows in their transit schema."""
    sent = transit_schema(schema)
    return Port(schema, lambda session: python_rows(session, read, sent, schema, batches))


@dataclass(frozen=True)
class Task:
    monitor: Monitor
    new_session: Callable[[int | None], Session]
    """It takes the memory limit."""
    ports: Mapping[int, Port]
    seed: Sequence[int]

    def rows(
        self, plan: Node, schema: pa.Schema, memory_limit: int | None
    ) -> Generator[pa.RecordBatch, None, None]:
        start = functools.partial(self._start, plan, schema, memory_limit)
        with contextlib.closing(on_large_stack(start, self.monitor)) as rows:
            yield from rows

    def _start(self, plan: Node, schema: pa.Schema, memory_limit: int | None) -> BatchStream:
        session = self.new_session(memory_limit)
        for node in plan.walk():  # a filter has the planner's batch size, which may not fit here
            if node.kind == Kind.FILTER and BATCH_SIZE in session.settings:
                node.body.set(_BATCH_SIZE[Kind.FILTER], int(session.settings[BATCH_SIZE]))
        with session.errors:
            plan = with_seeded_calls(session, plan, self.seed)
            plan = plan.with_ports(lambda number: self.ports[number].rows(session))
        with session.decoding():
            decoded = ExecutionPlan.from_bytes(session.context, plan.to_bytes())
        if decoded.partition_count != 1:
            raise InvalidArgument("the stage descriptor is refused: its plan has partitions")
        return BatchStream(session, cast(Frame, _PlannedFrame(session.context, decoded)), schema)


@dataclass(frozen=True)
class _PlannedFrame:
    """The part of a frame that a stream uses."""

    context: datafusion.SessionContext
    plan: ExecutionPlan

    def execution_plan(self) -> ExecutionPlan:
        return self.plan

    def execute_stream(self) -> Any:
        return self.context.execute(self.plan, 0)


def _in_turn(readers: Sequence[BatchReader], columns: list[str]) -> Iterator[pa.RecordBatch]:
    for read in readers:
        yield from read(columns)
