"""The shape of `datafusion.PhysicalPlanNode` and `PhysicalExprNode`, as far as stages use them."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

from ..._errors import NotSupported
from ..wire import Message, WireError


class Unfit(NotSupported):
    """A plan cannot run in stages. The text completes "the query was not split because …"."""


class Kind(IntEnum):
    PARQUET_SCAN = 1
    EMPTY = 3
    PROJECTION = 4
    LIMIT = 6
    LOCAL_LIMIT = 7
    AGGREGATE = 8
    HASH_JOIN = 9
    SORT = 10
    FILTER = 12
    COALESCE = 13
    REPARTITION = 14
    WINDOW = 15
    CROSS_JOIN = 16
    PORT = 18
    """The engine's extension node. Ours holds the number of a place where rows enter a fragment."""
    UNION = 19
    MERGE = 21
    LOOP_JOIN = 22
    ONE_ROW = 27
    UNNEST = 30
    COOPERATIVE = 32
    SERIES = 33
    MERGE_JOIN = 34
    VALUES = 35
    SUBQUERIES = 39


class Expr(IntEnum):
    COLUMN = 1
    LITERAL = 2
    BINARY = 3
    AGGREGATE = 4
    IS_NULL = 5
    IS_NOT_NULL = 6
    NOT = 7
    CASE = 8
    CAST = 9
    SORT_KEY = 10
    NEGATIVE = 11
    IN_LIST = 12
    TRY_CAST = 14
    FUNCTION = 16
    LIKE = 18
    HASH = 21
    SUBQUERY = 22
    HIGHER_ORDER_FUNCTION = 24
    LAMBDA = 25
    LAMBDA_VARIABLE = 26
    SIMILAR_TO_PATTERN = 28


JOINS = (Kind.HASH_JOIN, Kind.MERGE_JOIN, Kind.LOOP_JOIN, Kind.CROSS_JOIN)

# The field with the most rows that a node gives. Where it is not optional, -1 is no limit.
FETCH = {
    Kind.LOCAL_LIMIT: 2,
    Kind.HASH_JOIN: 12,
    Kind.FILTER: 11,
    Kind.COALESCE: 2,
    Kind.LIMIT: 3,
    Kind.SORT: 3,
    Kind.MERGE: 3,
}
ALWAYS_FETCH = (Kind.LOCAL_LIMIT, Kind.LIMIT, Kind.SORT, Kind.MERGE)

SUBQUERY_INDEX = 3

_EXPRESSION_ID = 30
_MAX_EXPRESSION_DEPTH = 1500  # the engine recurses over a chain of operands, on a small stack

# A path of field numbers from a message to its children.
_Path: TypeAlias = int | tuple[int, ...]

_LEAVES = (Kind.PARQUET_SCAN, Kind.EMPTY, Kind.PORT, Kind.ONE_ROW, Kind.SERIES, Kind.VALUES)
_INPUTS: dict[Kind, tuple[int, ...]] = {
    **dict.fromkeys(Kind, (1,)),
    **dict.fromkeys(_LEAVES, ()),
    **dict.fromkeys((*JOINS, Kind.SUBQUERIES), (1, 2)),
    Kind.AGGREGATE: (4,),
}
_EXPRESSIONS: dict[Kind, tuple[_Path, ...]] = {
    **dict.fromkeys((Kind.PROJECTION, Kind.FILTER, Kind.SORT, Kind.MERGE), (2,)),
    Kind.AGGREGATE: (1, 2, 8, (10, 1)),
    Kind.HASH_JOIN: ((3, 1), (3, 2), (8, 1)),
    Kind.MERGE_JOIN: ((3, 1), (3, 2), (5, 1)),
    Kind.LOOP_JOIN: ((4, 1),),
    Kind.REPARTITION: ((5, 2, 1),),
    Kind.WINDOW: ((2, 4), (2, 5), (2, 6, 1), 5),
}
_OPERANDS: dict[Expr, tuple[_Path, ...]] = {
    **dict.fromkeys(Expr, (1,)),
    **dict.fromkeys((Expr.COLUMN, Expr.LITERAL, Expr.SUBQUERY, Expr.LAMBDA_VARIABLE), ()),
    **dict.fromkeys((Expr.FUNCTION, Expr.HIGHER_ORDER_FUNCTION, Expr.LAMBDA), (2,)),
    Expr.BINARY: (1, 2, 4),
    Expr.AGGREGATE: (2, (5, 1)),
    Expr.CASE: (1, (2, 1), (2, 2), 3),
    Expr.IN_LIST: (1, 2),
    Expr.LIKE: (3, 4),
}


@dataclass(frozen=True)
class Node:
    kind: Kind
    body: Message
    """Without the inputs."""
    inputs: tuple["Node", ...] = ()
    partitions: int = 1
    """How many the engine planned it with."""

    @staticmethod
    def parse(message: Message) -> "Node":
        number, body = message.choice()
        if number not in _INPUTS:
            raise Unfit(f"its plan holds a node of the unknown kind {number}")
        kind = Kind(number)
        inputs = tuple(map(Node.parse, _follow(body, _INPUTS[kind])))
        if kind not in (Kind.UNION, Kind.SUBQUERIES) and len(inputs) != len(_INPUTS[kind]):
            raise WireError(f"a node of the kind {number} has {len(inputs)} inputs")
        rest = (field for field in body.fields if field[0] not in _INPUTS[kind])
        return Node(kind, Message(*rest), inputs)

    def to_message(self) -> Message:
        numbers = _INPUTS[self.kind]
        inputs = (
            (numbers[min(index, len(numbers) - 1)], node.to_message())
            for index, node in enumerate(self.inputs)
        )
        return Message((self.kind, Message(*inputs, *self.body.fields)))

    def to_bytes(self) -> bytes:
        return self.to_message().to_bytes()

    def over(self, *inputs: "Node") -> "Node":
        return dataclasses.replace(self, inputs=inputs)

    def walk(self) -> Iterator["Node"]:
        yield self
        for node in self.inputs:
            yield from node.walk()

    def ports(self) -> list[int]:
        return [node.body.integer(1) for node in self.walk() if node.kind == Kind.PORT]

    def with_ports(self, rows: Callable[[int], "Node"]) -> "Node":
        if self.kind == Kind.PORT:
            return rows(self.body.integer(1))
        return self.over(*(node.with_ports(rows) for node in self.inputs))

    @property
    def fetch(self) -> int | None:
        if self.kind not in ALWAYS_FETCH and not self.body.has(FETCH.get(self.kind, 0)):
            return None
        return rows if (rows := self.body.integer(FETCH[self.kind])) >= 0 else None

    def expressions(self) -> Iterator[tuple[Expr, Message, Message]]:
        """Every expression of this node, as its kind, its body, and itself. They may be edited."""
        pending = [(root, 0) for root in _follow(self.body, _EXPRESSIONS.get(self.kind, ()))]
        while pending:
            expression, depth = pending.pop()
            kind, body = expr_of(expression)
            operands = _follow(body, _OPERANDS[kind])
            depth += len(operands) - 1 if kind == Expr.BINARY else 1
            if depth > _MAX_EXPRESSION_DEPTH:
                raise Unfit(f"an expression is more than {_MAX_EXPRESSION_DEPTH} operators deep")
            pending += ((operand, depth) for operand in operands)
            yield kind, body, expression

    def calls(self, *names: str) -> list[Message]:
        """This node's calls of these scalar functions."""
        return [
            expression
            for kind, body, expression in self.expressions()
            if kind == Expr.FUNCTION and body.text(1) in names
        ]


def expr_of(expression: Message) -> tuple[Expr, Message]:
    numbers = [number for number, _ in expression.fields if number != _EXPRESSION_ID]
    if len(numbers) != 1 or numbers[0] not in _OPERANDS:
        raise Unfit(f"its plan holds an expression of the unknown kind {numbers}")
    return Expr(numbers[0]), expression.child(numbers[0])


def _follow(body: Message, paths: tuple[_Path, ...]) -> list[Message]:
    found = []
    for path in paths:
        level = [body]
        for number in (path,) if isinstance(path, int) else path:
            level = [child for message in level for child in message.children(number)]
        found += level
    return found
