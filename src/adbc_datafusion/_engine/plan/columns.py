"""The names and types of the columns of one lowered plan."""

from collections import Counter
from collections.abc import Callable
from typing import cast

import pyarrow as pa
from pyarrow import types

from ..._types import empty_batch
from ..session import Session
from .base import Expr, Node, children, fold, with_children
from .codec import encode
from .forms import COMPARISONS, columns_of, is_barrier, names_in
from .nodes import (
    AggregateCall,
    Alias,
    AnyCast,
    Binary,
    Case,
    Column,
    Grouping,
    Lambda,
    Literal,
    Negative,
    Subquery,
    WindowCall,
)
from .values import decode_type, scalar_of

_MAX_STEM = 40
_MAX_DECODED_DEPTH = 36
"""The engine decodes 100 nested messages. A node is two, and its type or value a few more."""
_ARITHMETIC = ("Plus", "Minus", "Multiply", "Divide", "Modulo")
_STAY_IN_PLACE = (Alias, AggregateCall, WindowCall, Grouping, Lambda)


class Columns:
    """No two columns have one name, so a name alone says what a column holds."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.definitions: dict[str, Expr] = {}
        """Of computed columns, before any rule. Above a union, it is that of the first input."""
        self._fields: dict[str, pa.Field | None] = {}
        self._repeats: Counter[str] = Counter()
        self._types: dict[Expr, pa.DataType] = {}
        self._asked: dict[bytes, pa.Field] = {}

    def copy_for(self, session: Session) -> "Columns":
        other = Columns(session)
        other.definitions, other._fields = dict(self.definitions), dict(self._fields)
        return other

    def add(self, stem: str, field: pa.Field | None) -> str:
        """A name for a new column of that type."""
        name = stem
        while name in self._fields:
            self._repeats[stem] += 1
            name = f"{stem}#{self._repeats[stem] + 1}"
        self._fields[name] = field
        return name

    def define(self, value: Expr, stem: str = "") -> Alias:
        """A new column that holds `value`."""
        stem = stem or getattr(value, "name", "")
        # The engine makes up names that start with underscores.
        name = self.add(stem[:_MAX_STEM].lstrip("_") or "value", None)
        self.definitions[name] = value
        if isinstance(value, Alias):
            return Alias(value.operand, name, rest=value.rest)
        return Alias(value, name)

    def type(self, value: Expr) -> pa.DataType:
        if (kind := self._types.get(value)) is None:
            kind = self._types[value] = self.field(value).type
        return kind

    def field(self, value: Expr) -> pa.Field:
        """Only its type and metadata mean anything."""
        while is_barrier(value) or isinstance(value, Negative):
            (value,) = children(value)  # type: ignore[assignment]
        match value:
            case Column(name):
                if self._fields[name] is None:
                    self._fields[name] = self.field(self.definitions[name])
                return self._fields[name]
            case Literal():
                return pa.field("", scalar_of(value).type)
            case AnyCast():
                return pa.field("", decode_type(value.to))
            case Binary(operator) if operator in COMPARISONS or operator in ("And", "Or"):
                return pa.field("", pa.bool_())
            case Binary(operator, [first, *_, last]) if operator in _ARITHMETIC:
                kind = self.type(last)
                if types.is_floating(kind) or (types.is_integer(kind) and self.type(first) == kind):
                    return pa.field("", kind)
            case Case(branches=[first, *_]) if not types.is_nested(kind := self.type(first.then)):
                return pa.field("", kind)
            case Subquery():
                return self.field(Column(columns_of(value.inner.plan)[0]))
        return self._ask_engine(value)

    def _ask_engine(self, value: Expr) -> pa.Field:
        value = decodable(value, lambda part: Column(self.define(part).name))
        if (encoded := encode(value)) not in self._asked:
            schema = pa.schema(self.field(Column(n)).with_name(n) for n in names_in(value))
            frame = self.session.context.read_batches([empty_batch(schema)])
            computed = self.session.expression(encoded)
            if isinstance(value, AggregateCall):
                frame = frame.aggregate([], [computed])
            elif isinstance(value, WindowCall):
                frame = frame.window(computed)
            else:
                frame = frame.select(computed)
            self._asked[encoded] = frame.schema().field(-1)
        return self._asked[encoded]


def decodable(root: Expr, stand_in: Callable[[Expr], Column]) -> Expr:
    """`root` with a column in place of each subquery, and of each part that is too deep."""

    level: list[Node] = [root]
    for _ in range(_MAX_DECODED_DEPTH):
        if Subquery in map(type, level):
            break
        if not (
            level := [child for node in level if node.child_fields for child in children(node)]
        ):
            return root

    def combine(node: Node, old: list[Node], below: list[tuple[Node, int]]) -> tuple[Node, int]:
        if not below:
            return stand_in(node) if isinstance(node, Subquery) else node, 1
        depth = 1 + max(depth for _, depth in below)
        may_move = (
            isinstance(node, Expr) and not isinstance(node, _STAY_IN_PLACE) and node is not root
        )
        node = with_children(node, [child for child, _ in below])
        return (
            (stand_in(cast(Expr, node)), 1)
            if may_move and depth >= _MAX_DECODED_DEPTH
            else (node, depth)
        )

    return (
        stand_in(root)
        if isinstance(root, Subquery)
        else cast(Expr, fold(root, combine, Subquery)[0])
    )
