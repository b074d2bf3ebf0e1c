"""Runs a fragment whose joins do not fit in memory.

A hash table cannot spill, so each hash join becomes a merge join of two sorts. A merge join takes
all of its pool before it spills the rows of one key, and starves its neighbours. So the fragment is
cut into sections that stream into each other, and each section has a pool of its own.
"""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import types

from ..._errors import IoFailure
from ..._schemas import storage_type
from ...options import DatabaseOptions
from ..large_stack import on_large_stack
from ..memory import container_limit
from ..plan.nodes import DIVISIBLE_SIDES, RIGHT_SIDE
from ..session import Session
from ..wire import Message
from . import build, probe
from .nodes import JOINS, Expr, Kind, Node
from .task import Port, Task, sent_port
from .transit import outgoing, transit_schema

_Batches: TypeAlias = Generator[pa.RecordBatch, None, None]

_ROW_NUMBER = "__row_number"
_LEAST_SHARE = 4 * 2**20  # in which a sort can still merge its runs
_BLOCKS_IN_A_SHARE, _HASHED_ROW_BYTES = 4, 64
_MERGED_AS_TEXT = (
    types.is_time,
    types.is_duration,
    types.is_interval,
    types.is_dictionary,
    types.is_decimal256,
)
# Field numbers of HashJoinExecNode. A merge join has the same for its keys, type and nulls.
_KEYS, _TYPE, _NULLS, _FILTER, _PROJECTION, _NULL_AWARE = 3, 4, 7, 8, 9, 10
_MERGE_FILTER, _MERGE_ORDER = 5, 6


def rows_in_any_memory(task: Task, plan: Node, schema: pa.Schema, limit: int | None) -> _Batches:
    """Joins fill their hash tables before the first row comes, so the task can still start anew."""
    with contextlib.closing(task.rows(plan, schema, limit)) as rows:
        try:
            first = list(itertools.islice(rows, 1))
        except IoFailure as error:
            is_full = error.details.get("option") == DatabaseOptions.MEMORY_LIMIT
            limit = limit or container_limit()
            if not (is_full and limit and any(node.kind in JOINS for node in plan.walk())):
                raise
        else:
            yield from itertools.chain(first, rows)
            return
    yield from spilled_rows(task, plan, schema, limit)


def spilled_rows(task: Task, plan: Node, schema: pa.Schema, memory_limit: int) -> _Batches:
    rows, *subqueries = plan.inputs if plan.kind == Kind.SUBQUERIES else (plan,)
    sections = _Sections(task, subqueries, memory_limit)
    return sections.run(on_large_stack(lambda: sections.cut(rows), task.monitor), schema)


class _Sections:
    def __init__(self, task: Task, subqueries: Sequence[Node], memory_limit: int) -> None:
        self._task, self._subqueries, self._limit = task, subqueries, memory_limit
        self._ports = dict(task.ports)
        self._count = 1

    def cut(self, node: Node) -> Node:
        """The same rows, in the same order wherever the engine's plan may rely on it."""
        is_sorted = any(each.kind == Kind.SORT for side in node.inputs[1:] for each in side.walk())
        node = node.over(*map(self.cut, node.inputs))
        match node.kind:
            case Kind.WINDOW:
                return self._apart(node.over(_said_to_be_sorted(node)))
            case Kind.MERGE_JOIN:
                return self._apart(node.over(*map(self._apart, node.inputs)))
            case Kind.HASH_JOIN if not node.body.integer(_NULL_AWARE):
                keeps_order = RIGHT_SIDE in DIVISIBLE_SIDES.get(node.body.integer(_TYPE), ())
                rows = (
                    self._merged_in_order(node) if is_sorted and keeps_order else self._merged(node)
                )
                if node.body.has(_PROJECTION):
                    rows = self._projected(rows, node)
            case Kind.HASH_JOIN | Kind.CROSS_JOIN:
                rows = self._in_blocks(node)
            case _:
                return node
        return rows if node.fetch is None else build.limit(rows, node.fetch)

    def run(self, plan: Node, schema: pa.Schema, block: dict[int, Port] | None = None) -> _Batches:
        """Each section draws random numbers of its own, and the same ones whenever it runs."""
        ports, seed = self._ports | (block or {}), [*self._task.seed, *plan.ports()]
        task = dataclasses.replace(self._task, new_session=self._session, ports=ports, seed=seed)
        return task.rows(build.with_subqueries(plan, self._subqueries), schema, self._share)

    @property
    def _share(self) -> int:
        return max(self._limit // self._count, _LEAST_SHARE)

    def _merged(self, join: Node) -> Node:
        sides, keys = [], [Message() for _ in join.body.children(_KEYS)]
        for side, rows in enumerate(map(self._compacted, join.inputs), 1):
            for key, hashed in zip(keys, join.body.children(_KEYS), strict=True):
                key.set(side, self._comparable(rows, hashed.child(side)))
            order = [build.sort_key(key.child(side)) for key in keys]
            sides.append(self._apart(build.sort(rows, order)))
        body = Message(*(field for field in join.body.fields if field[0] in (_TYPE, _NULLS)))
        body.set(_KEYS, *keys)
        body.set(_MERGE_FILTER, *map(_left_columns_first, join.body.children(_FILTER)))
        body.set(_MERGE_ORDER, *(Message() for _ in keys))
        return self._apart(Node(Kind.MERGE_JOIN, body, tuple(sides)))

    def _comparable(self, rows: Node, key: Message) -> Message:
        """A merge semi join panics on a NaN, and refuses many types."""
        (kind,) = self._schema(build.projection(rows, [("key", key)])).types
        if types.is_timestamp(kind):
            return build.cast(key, kind, pa.int64())
        if types.is_floating(kind):  # so that -0.0 is 0.0
            key = build.binary(key, "Plus", build.cast(build.literal(0), pa.uint64(), kind))
        elif not any(is_kind(kind) for is_kind in _MERGED_AS_TEXT):
            return key
        return build.cast(key, kind, pa.string())

    def _compacted(self, rows: Node) -> Node:
        """For each batch of string views, a sort would count all the buffers that they point to."""
        schema = self._schema(rows)
        pairs = enumerate(zip(transit_schema(schema), schema, strict=True))
        columns = (
            (own.name, build.cast(build.column(sent.name, n), sent.type, storage_type(own.type)))
            for n, (sent, own) in pairs
        )
        return build.projection(outgoing(rows, schema), columns)

    def _merged_in_order(self, join: Node) -> Node:
        """A hash join keeps the order of its right side."""
        left, right = join.inputs
        number = build.call(_ROW_NUMBER, pa.int64(), build.literal(True))
        numbered = build.projection(right, [*self._columns(right), (_ROW_NUMBER, number)])
        rows = self._merged(join.over(left, numbered))
        columns = self._columns(rows)
        _, key = columns.pop([name for name, _ in columns].index(_ROW_NUMBER))
        return build.projection(build.sort(rows, [build.sort_key(key)]), columns)

    def _projected(self, rows: Node, join: Node) -> Node:
        """A filter writes its projection as a hash join does, unless that has no column."""
        if not self._schema(join):
            return build.projection(rows, [])
        body = Message((2, build.literal(True)), (9, join.body.blob(_PROJECTION)), (10, 8192))
        return Node(Kind.FILTER, body, (rows,))

    def _in_blocks(self, join: Node) -> Node:
        """`NOT IN` and a cross join have no keys to merge by. Each block of the left side that fits
        is joined with all of the right side, which is computed again."""
        (number,) = (left := self._apart(join.inputs[0])).ports()
        schema, block_schema = self._schema(join), self._schema(left)
        read_left = self._reader(join.inputs[0], block_schema)
        plan = outgoing(join.over(left, join.inputs[1]), schema)

        def read() -> _Batches:
            with contextlib.closing(read_left()) as rows:
                for block in _blocks(rows, self._share // _BLOCKS_IN_A_SHARE):
                    port = sent_port(block_schema, functools.partial(iter, block))
                    yield from self.run(plan, transit_schema(schema), {number: port})

        return self._port(schema, read)

    def _apart(self, plan: Node) -> Node:
        schema = self._schema(plan)
        return self._port(schema, self._reader(plan, schema))

    def _reader(self, plan: Node, schema: pa.Schema) -> Callable[[], _Batches]:
        return functools.partial(self.run, outgoing(plan, schema), transit_schema(schema))

    def _port(self, schema: pa.Schema, read: Callable[[], _Batches]) -> Node:
        number = max(self._ports, default=0) + 1
        self._ports[number] = sent_port(schema, lambda: _from_another_thread(read()))
        self._count += 1
        return build.port(number)

    def _columns(self, plan: Node) -> list[tuple[str, Message]]:
        return [(name, build.column(name, n)) for n, name in enumerate(self._schema(plan).names)]

    def _schema(self, plan: Node) -> pa.Schema:
        plan = build.with_subqueries(plan, self._subqueries)
        return probe.schema_of(self._session(None), plan, lambda n: self._ports[n].schema)

    def _session(self, memory_limit: int | None) -> Session:
        session, counted = self._task.new_session(memory_limit), 0

        def number(rows: pa.Array) -> pa.Array:
            nonlocal counted
            counted += len(rows)
            return pa.array(np.arange(counted - len(rows), counted))

        given, result = pa.field("rows", pa.bool_()), pa.field(_ROW_NUMBER, pa.int64())
        session.register_function(_ROW_NUMBER, number, [given], result, "volatile")
        return session


def _left_columns_first(condition: Message) -> Message:
    """A merge join gives a `JoinFilter` its columns in that order, whatever order it lists."""
    condition = condition.copy()
    origins, fields = condition.children(2), condition.child(3).children(1)
    order = sorted(range(len(origins)), key=lambda index: origins[index].integer(2))
    condition.set(2, *(origins[index] for index in order))
    condition.child(3).set(1, *(fields[index] for index in order))
    for kind, body, _ in Node(Kind.MERGE_JOIN, Message((_MERGE_FILTER, condition))).expressions():
        if kind == Expr.COLUMN:
            body.set(2, order.index(body.integer(2)))
    return condition


def _said_to_be_sorted(window: Node) -> Node:
    """A window refuses rows that are not known to be in order. A merge of one run only says so."""
    function = window.body.children(2)[0]
    order = (Message((Expr.SORT_KEY, key)) for key in function.children(6))
    keys = [*map(build.sort_key, function.children(5)), *order]
    return build.sort(window.inputs[0], keys, Kind.MERGE) if keys else window.inputs[0]


def _blocks(batches: Iterable[pa.RecordBatch], most: int) -> Iterator[list[pa.RecordBatch]]:
    block, size = [], 0
    for batch in batches:
        block.append(batch)
        size += batch.nbytes + batch.num_rows * _HASHED_ROW_BYTES
        if size >= most:
            yield block
            block, size = [], 0
    if block:
        yield block


def _from_another_thread(batches: _Batches) -> _Batches:
    """One of the engine's threads must not wait for the engine."""
    with contextlib.closing(batches), ThreadPoolExecutor(1, "adbc-datafusion-section") as thread:
        while (batch := thread.submit(next, batches, None).result()) is not None:
            yield batch
