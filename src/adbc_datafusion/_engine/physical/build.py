"""Makes nodes and expressions of physical plans."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from ..plan.values import encode_type
from ..wire import Message
from .nodes import SUBQUERY_INDEX, Expr, Kind, Node

# Field numbers of ScalarValue and ArrowType.
_BOOLEAN, _TEXT, _UINT64 = 1, 2, 11
_STRUCT = 28


def arrow_schema(fields: Iterable[pa.Field]) -> Message:
    return Message.parse(encode_type(pa.struct(fields))).child(_STRUCT)


def column(name: str, index: int) -> Message:
    return Message((Expr.COLUMN, Message((1, name), (2, index))))


def literal(value: bool | str | int) -> Message:
    number = {bool: _BOOLEAN, str: _TEXT, int: _UINT64}[type(value)]
    return Message((Expr.LITERAL, Message((number, value))))


def call(name: str, result: pa.DataType, *arguments: Message) -> Message:
    body = Message((1, name), (4, encode_type(result)), (5, True), (6, name))
    body.set(2, *arguments)
    return Message((Expr.FUNCTION, body))


def cast(expression: Message, source: pa.DataType, target: pa.DataType) -> Message:
    if source == target:
        return expression
    return Message((Expr.CAST, Message((1, expression), (2, encode_type(target)))))


def binary(left: Message, operator: str, right: Message) -> Message:
    return Message((Expr.BINARY, Message((1, left), (2, right), (3, operator))))


def sort_key(expression: Message) -> Message:
    return Message((Expr.SORT_KEY, Message((1, expression))))


def bucket_of(keys: Sequence[Message], buckets: int) -> Message:
    """The seed is not that of the engine's hash tables, whose keys would else crowd together."""
    digest = Message((Expr.HASH, Message(*((1, key) for key in keys), (2, 0x5EED))))
    return binary(digest, "Modulo", literal(buckets))


def port(number: int) -> Node:
    return Node(Kind.PORT, Message((1, number)))


def empty(schema: pa.Schema) -> Node:
    return Node(Kind.EMPTY, Message((1, arrow_schema(schema))))


def one_row() -> Node:
    return Node(Kind.ONE_ROW, Message((1, Message())))


def projection(rows: Node, results: Iterable[tuple[str, Message]]) -> Node:
    fields = [field for name, value in results for field in ((2, value), (3, name))]
    return Node(Kind.PROJECTION, Message(*fields), (rows,), rows.partitions)


def sort(rows: Node, keys: Iterable[Message], kind: Kind = Kind.SORT) -> Node:
    return Node(kind, Message(*((2, key) for key in keys), (3, -1)), (rows,), rows.partitions)


def with_subqueries(plan: Node, subqueries: Sequence[Node]) -> Node:
    """The plan under those of the numbered scalar subqueries that it uses."""
    used = {
        body.integer(SUBQUERY_INDEX)
        for node in plan.walk()
        for kind, body, _ in node.expressions()
        if kind == Expr.SUBQUERY
    }
    if not used:
        return plan
    unused = empty(pa.schema([("", pa.null())]))
    kept = (each if number in used else unused for number, each in enumerate(subqueries))
    return Node(Kind.SUBQUERIES, Message(), (plan, *kept))


def limit(rows: Node, fetch: int) -> Node:
    return Node(Kind.LIMIT, Message((3, fetch)), (rows,))
