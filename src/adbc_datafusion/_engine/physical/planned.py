"""Has the engine plan a query as if every table were spread over workers, and reads that plan."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from datafusion import ExecutionPlan, LogicalPlan

from ..._errors import DriverError
from ..bindings import Binding
from ..plan.nodes import NO_LIMIT
from ..session import Frame, Session
from ..settings import TARGET_PARTITIONS
from ..wire import Message
from . import build
from .nodes import ALWAYS_FETCH, FETCH, Expr, Kind, Node, Unfit

SETTINGS = {
    # Any number above one gives the same plan. The cutter chooses the real ones.
    TARGET_PARTITIONS: "2",
    "datafusion.execution.collect_statistics": "true",
    "datafusion.execution.parquet.pushdown_filters": "false",
    **{
        f"datafusion.optimizer.{name}": value
        for name, value in {
            "enable_round_robin_repartition": "true",
            "enable_join_dynamic_filter_pushdown": "false",
            "enable_topk_dynamic_filter_pushdown": "false",
            # The engine's estimates above a join are too low to send one side to every task.
            "hash_join_single_partition_threshold": "0",
            "hash_join_single_partition_threshold_rows": "0",
            "prefer_existing_sort": "false",
            "prefer_existing_union": "true",
        }.items()
    },
}
MAX_ESTIMATE = 2**17

_ESTIMATED = "__estimated"
_DYNAMIC_FILTER = {Kind.SORT: 5, Kind.HASH_JOIN: 11, Kind.AGGREGATE: 13}
_WIDE_FETCH = (Kind.LIMIT, Kind.SORT, Kind.MERGE, Kind.HASH_JOIN)
_PARTITION_COUNT, _SKIP = 2, 2
# Field numbers of LogicalExprNode, WindowExprNode and PhysicalWindowExprNode.
_ALIAS, _WINDOW_FUNCTION, _IGNORE_NULLS, _WINDOW_FILTER, _WINDOW_NAME = 2, 18, 11, 13, 8


@dataclass(frozen=True)
class Estimate(Binding):
    """A table to plan against, with two partitions and a number of rows. It is never executed."""

    schema: pa.Schema
    folder: Path

    def write(self, rows: int) -> None:
        """Only the ratios of the tables' rows matter: they choose the sides of joins."""
        self.folder.mkdir()
        for name in ("0.parquet", "1.parquet"):
            pq.write_table(
                pa.table({"": pa.nulls(rows)}), self.folder / name, write_statistics=False
            )

    @functools.cached_property
    def planned_schema(self) -> pa.Schema:
        """Strings are views, as from the native scan."""
        fields = (
            f.with_type(pa.string_view()) if f.type == pa.string() else f for f in self.schema
        )
        return pa.schema(fields, self.schema.metadata)

    def frame(self, session: Session) -> Frame:
        # Without a filter that it cannot see through, the engine answers count(*) from the footers.
        result = pa.field(_ESTIMATED, pa.bool_())
        opaque = session.register_function(_ESTIMATED, pa.array, [], result, "volatile")
        rows = session.context.read_parquet(f"{self.folder.as_uri()}/", schema=self.planned_schema)
        return rows.filter(opaque())


@dataclass(frozen=True)
class TableRead:
    """A port that gives these columns of a table."""

    key: str
    schema: pa.Schema


def read_plan(
    session: Session, frame: Frame, tables: Mapping[str, Estimate]
) -> tuple[Node, list[TableRead]]:
    """The physical plan, with a port in place of each scan, and those ports by their numbers."""
    try:
        with session.errors:
            plan = frame.execution_plan()
    except DriverError as error:  # which may be due to `SETTINGS`
        raise Unfit(f"the engine cannot plan it for a cluster: {error}") from None
    try:
        message = Message.parse(plan.to_bytes(session.context))
    except Exception:
        raise Unfit("its plan cannot be serialized, as with a recursive query") from None
    reader = _Reader(session, frame, tables)
    return reader.mended(Node.parse(message), plan), reader.reads


class _Reader:
    """Puts back what protobuf loses, or refuses the plan."""

    def __init__(self, session: Session, frame: Frame, tables: Mapping[str, Estimate]) -> None:
        self._session, self._frame, self._tables = session, frame, tables
        self.reads: list[TableRead] = []

    def mended(self, node: Node, plan: ExecutionPlan) -> Node:
        inputs = [self.mended(*pair) for pair in zip(node.inputs, plan.children(), strict=True)]
        node = Node(node.kind, node.body, tuple(inputs), plan.partition_count)
        if node.kind == Kind.PARQUET_SCAN:
            node = self._scan(node)
        elif node.kind == Kind.WINDOW:
            self._mend_windows(node)
            node = _sorted_by_all_keys(node)
        elif node.kind in (Kind.EMPTY, Kind.ONE_ROW):
            node.body.set(_PARTITION_COUNT)
        node.body.set(_DYNAMIC_FILTER.get(node.kind, 0))
        for call in node.calls(_ESTIMATED):
            call.fields = build.literal(True).fields
        if node.calls("input_file_name", "file_row_index"):
            raise Unfit("it asks the engine for a row's file")
        return _with_true_limits(node, plan)

    def _scan(self, scan: Node) -> Node:
        config = scan.body.child(1)
        folder = Path(config.children(1)[0].children(1)[0].text(1)).parent.name
        key, table = next(item for item in self._tables.items() if item[1].folder.name == folder)
        schema = table.planned_schema
        results = [(each.text(1), each.child(2)) for each in config.child(13).children(1)]
        port = dataclasses.replace(build.port(len(self.reads)), partitions=scan.partitions)
        projection = build.projection(port, results)
        used: dict[int, int] = {}
        for kind, body, _ in projection.expressions():
            if kind == Expr.COLUMN:
                body.set(2, used.setdefault(body.integer(2), len(used)))
            elif kind == Expr.LAMBDA:  # its variables are numbered after all the table's columns
                raise Unfit("it applies a lambda function within a scan")
        self.reads.append(TableRead(key, pa.schema(map(schema.field, used))))
        return projection

    def _mend_windows(self, node: Node) -> None:
        for function in node.body.children(2):
            written = self._windows.get(function.text(_WINDOW_NAME))
            if written is None:
                raise Unfit("it has a window function in a scalar subquery")
            if written.has(_WINDOW_FILTER):
                raise Unfit("it has a window function with a FILTER")
            function.set(_IGNORE_NULLS, written.integer(_IGNORE_NULLS))

    @functools.cached_property
    def _windows(self) -> dict[str, Message]:
        """The logical plan's window functions, by the names that the physical plan gives them."""
        found = {}
        for plan in _walk(self._frame.optimized_logical_plan()):
            if plan.display().startswith("WindowAggr"):
                for expression in plan.to_variant().get_window_expr():
                    message = Message.parse(expression.to_bytes(self._session.context.ctx))
                    while message.has(_ALIAS):
                        message = message.child(_ALIAS).child(1)
                    found[expression.schema_name()] = message.child(_WINDOW_FUNCTION)
        return found


def _walk(plan: LogicalPlan) -> Iterator[LogicalPlan]:
    yield plan
    for child in plan.inputs():
        yield from _walk(child)


def _sorted_by_all_keys(window: Node) -> Node:
    """The engine does not sort by a key that a filter has made constant. Once that filter is in
    another fragment, the window refuses its input. Sorting by such a key changes no order."""
    (rows,) = window.inputs
    if rows.kind not in (Kind.SORT, Kind.REPARTITION) or rows.fetch is not None:
        return window
    function = window.body.children(2)[0]
    missing = function.blobs(5)  # PARTITION BY
    keys = rows.body.children(2) if rows.kind == Kind.SORT else []
    values = [key.child(Expr.SORT_KEY).blob(1) for key in keys]
    leading = len(list(itertools.takewhile(missing.__contains__, values)))
    order = [key.blob(1) for key in function.children(6)]
    added = [build.sort_key(Message.parse(key)) for key in missing if key not in values[:leading]]
    if not added or (leading < len(values) and values[leading] not in order):
        return window
    unsorted = rows.inputs[0] if rows.kind == Kind.SORT else rows
    sort = build.sort(unsorted, [*keys[:leading], *added, *keys[leading:]])
    return window.over(sort)


def _with_true_limits(node: Node, plan: ExecutionPlan) -> Node:
    """Protobuf cuts most limits to 32 bits. Those that only stop the optimizer are now dropped."""
    if node.kind == Kind.LIMIT and _printed("skip", plan) >= 2**32:
        raise Unfit("it has an OFFSET of 2^32 or more")
    fetch = node.fetch
    if fetch is not None and node.kind not in _WIDE_FETCH:
        fetch = _printed("fetch", plan)
        if 2**32 <= fetch < NO_LIMIT:
            raise Unfit("it has a LIMIT of 2^32 or more")
    if fetch is None or fetch < NO_LIMIT:
        return node
    if node.kind == Kind.LOCAL_LIMIT or (node.kind == Kind.LIMIT and not node.body.integer(_SKIP)):
        return node.inputs[0]
    node.body.set(FETCH[node.kind], *[-1] * (node.kind in ALWAYS_FETCH))
    return node


def _printed(name: str, plan: ExecutionPlan) -> int:
    return int(re.findall(rf"\b{name}=(\d+)", plan.display())[-1])
