"""Cuts a physical plan into fragments where its rows move between partitions.

Within a fragment every node has one partition, so a task is one thread. What the engine planned as
many partitions becomes many tasks, or fewer; what it planned as one stays one task.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from ..plan.nodes import DIVISIBLE_SIDES, LEFT_SIDE, RIGHT_SIDE
from ..session import Session
from ..wire import Message
from . import build, probe
from .nodes import JOINS, SUBQUERY_INDEX, Expr, Kind, Node, Unfit, expr_of
from .planned import TableRead
from .seeded import VOLATILE
from .transit import outgoing

MAX_INPUTS = 256
"""Past this many tasks, rows that can be combined pass through a tree of tasks."""
TREE_WIDTH = 32

_JOIN_TYPE = {Kind.HASH_JOIN: 4, Kind.MERGE_JOIN: 4, Kind.LOOP_JOIN: 3}
_JOIN_MODE, _PARTITIONED = 6, 1
_MODE, _PARTIAL, _FINAL, _FINAL_PARTITIONED, _PARTIAL_REDUCE = 3, 0, 1, 2, 5
_ROW_BY_ROW = (Kind.PROJECTION, Kind.FILTER, Kind.UNNEST, Kind.COOPERATIVE)
_ALIKE_EVERYWHERE = (
    *_ROW_BY_ROW,
    *JOINS,
    *(Kind.PORT, Kind.EMPTY, Kind.ONE_ROW, Kind.VALUES),
    *(Kind.AGGREGATE, Kind.SORT, Kind.REPARTITION, Kind.COALESCE),
)
_NEEDS = {
    Kind.AGGREGATE: "it finishes an aggregate that has no GROUP BY",
    Kind.WINDOW: "a window function has no PARTITION BY",
    Kind.SORT: "it sorts all rows",
}
_LIMITS = "it applies a LIMIT or an OFFSET"


@dataclass(frozen=True)
class TableSize:
    tasks: int
    weight: int
    repeatable: bool
    """It is small enough for every task of a stage to read it whole."""


@dataclass(frozen=True)
class Exchange:
    """A port that gives the rows of earlier fragments."""

    schema: pa.Schema
    fragments: Sequence[int]


@dataclass(frozen=True)
class Fragment:
    plan: Node
    tasks: int
    one_task_because: str | None
    calls_python: bool
    buckets: int
    """Zero when its rows are the query's. With more than one, a row goes by its hash, or else:"""
    run: int
    """The number of neighbouring tasks that fill one bucket."""


@dataclass(frozen=True)
class _Part:
    """A fragment that is still growing. A UNION has one for each branch."""

    plan: Node
    tasks: int = 1
    one_task_because: str | None = None

    def under(self, node: Node) -> "_Part":
        return dataclasses.replace(self, plan=node.over(self.plan))


_Combine: TypeAlias = Callable[[Node], Node]


class Cutter:
    """Each method that takes a `need` is told why the node's parent relies on the distribution
    that the engine planned. With None, any distribution of the same rows will do."""

    def __init__(
        self,
        session: Session,
        reads: Sequence[TableRead],
        sizes: Mapping[str, TableSize],
        buckets: int,
    ) -> None:
        self._session, self._buckets = session, buckets
        self._sizes = [sizes[read.key] for read in reads]
        self._subqueries: list[Node] = []
        self._is_whole = False
        self.ports: list[TableRead | Exchange] = list(reads)
        self.read_whole: set[int] = set()
        """The ports of which each task reads all splits, and not its own share."""
        self.fragments: list[Fragment] = []
        """Each comes after those that it takes rows from."""

    def cut(self, plan: Node) -> None:
        for part in self._spread(self._number_subqueries(plan, []), None):
            self._schema(part.plan)
            self._close(part, part.plan, buckets=0)

    def _spread(self, node: Node, need: str | None, combine: _Combine | None = None) -> list[_Part]:
        match node.kind:
            case Kind.PORT:
                return [self._read(node)]
            case Kind.REPARTITION:
                return self._repartition(node, need, combine)
            case Kind.COALESCE if node.fetch is None:
                parts = self._spread(node.inputs[0], None)
                return parts if need is None else [self._gather(parts, need, combine)]
            case Kind.COALESCE | Kind.MERGE:
                return [self._first_rows(node)]
            case Kind.UNION:
                return self._union(node, need)
            case kind if kind in JOINS:
                return self._join(node, need)
        if not node.inputs:
            return [_Part(node)]
        parts = self._spread(node.inputs[0], _need_of(node, need), _combiner(node))
        return [part.under(node) for part in parts]

    def _read(self, port: Node) -> _Part:
        number = port.body.integer(1)
        if self._is_whole:
            self.read_whole.add(number)
        return _Part(port, 1 if self._is_whole else self._sizes[number].tasks)

    def _repartition(self, node: Node, need: str | None, combine: _Combine | None) -> list[_Part]:
        parts = self._spread(node.inputs[0], None)
        if node.body.integer(6) and sum(part.tasks for part in parts) > 1:  # one keeps its order
            raise Unfit("its plan repartitions rows in their order")
        keys = node.body.child(5).child(2).children(1)
        if need is None or not keys or self._is_whole:
            return parts
        port = self._exchange(self._tree(parts, combine), self._buckets, keys)
        return [_Part(port, self._buckets)]

    def _first_rows(self, node: Node) -> _Part:
        """A merge of sorted runs becomes a sort, which takes any number of inputs and can spill."""
        rows = node.inputs[0]
        if node.kind == Kind.COALESCE:
            finish, need = build.limit(rows, node.fetch or 0), _LIMITS
        else:
            finish = Node(Kind.SORT, node.body)
            need = _NEEDS[Kind.SORT] if node.fetch is None else "it picks the first rows in order"
            if rows.kind == Kind.SORT and rows.fetch in (None, node.fetch):
                rows = rows.inputs[0]
        parts = self._spread(rows, None)
        if node.fetch is None:
            return self._gather(parts, need).under(finish)
        parts = [part.under(finish) for part in parts]
        return self._gather(parts, need, finish.over).under(finish)

    def _union(self, node: Node, need: str | None) -> list[_Part]:
        branches = [self._spread(branch, need) for branch in node.inputs]
        names = self._schema(branches[0][0].plan).names
        parts = []
        for part in (part for branch in branches for part in branch):
            own = enumerate(zip(names, self._schema(part.plan).names, strict=True))
            renamed = [(name, build.column(old, index)) for index, (name, old) in own]
            parts.append(part.under(build.projection(part.plan, renamed)))
        return parts

    def _join(self, node: Node, need: str | None) -> list[_Part]:
        left, right = node.inputs
        if self._is_whole:
            return [_Part(node.over(self._whole(left), self._whole(right)))]
        sides = DIVISIBLE_SIDES.get(node.body.integer(_JOIN_TYPE.get(node.kind, 0)), ())
        if need is None and node.partitions > 1:
            for side in reversed(sides):
                if self._is_small(node.inputs[1 - side], beside=node.inputs[side]):
                    return self._beside(node, side, self._whole(node.inputs[1 - side]), None)
        if node.kind == Kind.MERGE_JOIN or (
            node.kind == Kind.HASH_JOIN and node.body.integer(_JOIN_MODE) == _PARTITIONED
        ):
            return [self._paired_join(node)]
        why = "a join without an equality, or a NOT IN, needs all rows of both sides"
        if RIGHT_SIDE in sides and node.partitions > 1:
            return self._beside(node, RIGHT_SIDE, self._for_every_task(left, right), need)
        first, second = (self._gather(self._spread(each, why), why) for each in node.inputs)
        return [_Part(node.over(first.plan, second.plan), 1, why)]

    def _paired_join(self, node: Node) -> _Part:
        """Each task joins one bucket of each side."""
        parts = [part for each in node.inputs for part in self._spread(each, "it joins all rows")]
        if len(parts) != 2 or parts[0].tasks != parts[1].tasks:
            raise Unfit("the sides of a join are not spread alike")
        left, right = parts
        why = left.one_task_because or right.one_task_because
        return _Part(node.over(left.plan, right.plan), left.tasks, why)

    def _beside(self, join: Node, side: int, other: Node, need: str | None) -> list[_Part]:
        """Each task joins its share of one side with all of `other`."""
        parts = []
        for part in self._spread(join.inputs[side], need):
            inputs = (part.plan, other) if side == LEFT_SIDE else (other, part.plan)
            parts.append(dataclasses.replace(part, plan=join.over(*inputs)))
        return parts

    def _for_every_task(self, node: Node, beside: Node) -> Node:
        if self._is_small(node, beside):
            return self._whole(node)
        return self._exchange(self._spread(node, None), buckets=1)

    def _is_small(self, node: Node, beside: Node) -> bool:
        """Whether it is cheap and safe for each task of `beside` to compute all of `node`."""
        own, others = ([self._sizes[port] for port in each.ports()] for each in (node, beside))
        tasks = max((size.tasks for size in others), default=1)
        return (
            all(size.repeatable for size in own)
            and sum(size.weight for size in own) * tasks <= sum(size.weight for size in others)
            and all(
                each.kind in _ALIKE_EVERYWHERE and each.fetch is None and not each.calls(*VOLATILE)
                for each in node.walk()
            )
        )

    def _whole(self, node: Node) -> Node:
        was_whole, self._is_whole = self._is_whole, True
        (part,) = self._spread(node, None)
        self._is_whole = was_whole
        return part.plan

    def _gather(self, parts: list[_Part], why: str, combine: _Combine | None = None) -> _Part:
        if len(parts) == 1 and parts[0].tasks == 1:
            return parts[0]
        return _Part(self._exchange(self._tree(parts, combine), buckets=1), 1, why)

    def _tree(self, parts: list[_Part], combine: _Combine | None) -> list[_Part]:
        narrowed = []
        for part in parts:
            while combine and part.tasks > MAX_INPUTS:
                tasks = math.ceil(part.tasks / TREE_WIDTH)
                part = _Part(combine(self._exchange([part], tasks, run=TREE_WIDTH)), tasks)
            narrowed.append(part)
        return narrowed

    def _exchange(
        self, parts: list[_Part], buckets: int, keys: Sequence[Message] = (), run: int = 0
    ) -> Node:
        """Ends the parts, and gives the port through which a later fragment takes their rows."""
        first = len(self.fragments)
        schemas = [self._schema(part.plan) for part in parts]
        for part, schema in zip(parts, schemas, strict=True):
            sent = outgoing(part.plan, schema, keys if buckets > 1 else (), buckets)
            self._close(part, sent, buckets, run)
        self.ports.append(Exchange(schemas[0], range(first, len(self.fragments))))
        return build.port(len(self.ports) - 1)

    def _close(self, part: _Part, plan: Node, buckets: int, run: int = 0) -> None:
        plan = build.with_subqueries(plan, self._subqueries)
        serialized = plan.to_bytes()
        python = any(name.encode() in serialized for name in self._session.functions)
        why = part.one_task_because if part.tasks == 1 else None
        self.fragments.append(Fragment(plan, part.tasks, why, python, buckets, run))

    def _schema(self, plan: Node) -> pa.Schema:
        plan = build.with_subqueries(plan, self._subqueries)
        return probe.schema_of(self._session, plan, lambda number: self.ports[number].schema)

    def _number_subqueries(self, node: Node, scope: Sequence[int]) -> Node:
        """Takes the scalar subqueries out, and numbers them across the whole plan."""
        if node.kind == Kind.SUBQUERIES:
            rows, *subqueries = node.inputs
            scope = []
            for subquery in subqueries:
                shared = self._for_every_task(self._number_subqueries(subquery, []), rows)
                scope.append(len(self._subqueries))
                self._subqueries.append(build.with_subqueries(shared, self._subqueries))
            return self._number_subqueries(rows, scope)
        for kind, body, _ in node.expressions():
            if kind == Expr.SUBQUERY:
                body.set(SUBQUERY_INDEX, scope[body.integer(SUBQUERY_INDEX)])
        return node.over(*(self._number_subqueries(each, scope) for each in node.inputs))


def _need_of(node: Node, need: str | None) -> str | None:
    """What a node with one input needs of it, given what its parent needs."""
    if node.kind == Kind.AGGREGATE and node.body.integer(_MODE) == _PARTIAL:
        return need
    if node.kind in (Kind.AGGREGATE, Kind.WINDOW):
        return _NEEDS[node.kind]
    if node.partitions > 1 or (node.kind in _ROW_BY_ROW and node.fetch is None):
        return need
    return _NEEDS.get(node.kind, _LIMITS)


def _combiner(node: Node) -> _Combine | None:
    """For a final aggregate, the node that merges some of its inputs' states into fewer."""
    if (
        node.kind != Kind.AGGREGATE
        or node.body.integer(_MODE) not in (_FINAL, _FINAL_PARTITIONED)
        or any(expr_of(function)[1].has(5) for function in node.body.children(2))  # ORDER BY
    ):
        return None
    body = Message(*node.body.fields)
    body.set(_MODE, _PARTIAL_REDUCE)
    body.set(14)  # the schema of the results, which are now states
    return Node(Kind.AGGREGATE, body).over
