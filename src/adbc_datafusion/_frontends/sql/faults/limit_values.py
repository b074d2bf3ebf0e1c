"""Writes the value of `LIMIT ?` or `OFFSET 2 * 10`. A plan can be lowered only with a number."""

import contextlib

import pyarrow as pa

from ...._engine.plan.nodes import NO_LIMIT
from ...._errors import InvalidArgument
from ..brackets import Group, Item, fill
from ..context import Context
from ..lexer import Token
from ..operands import ends_operand

_AFTER_VALUE = ("LIMIT", "OFFSET", "FETCH", "ROW", "ROWS", ",", "|")


def compute_limits(group: Group, context: Context) -> None:
    items = group.items
    for index in reversed(range(len(items))):
        if items[index].keyword in ("LIMIT", "OFFSET") and index and _ends_clause(items[index - 1]):
            first = _operand(items, index + 1)
            if is_pair := [item.keyword for item in items[first.stop : first.stop + 1]] == [","]:
                _compute(items, _operand(items, first.stop + 1), str(NO_LIMIT), context)
            is_offset = is_pair or items[index].keyword == "OFFSET"
            _compute(items, first, "0" if is_offset else "ALL", context)


def _operand(items: list[Item], start: int) -> slice:
    ends = (end for end in range(start, len(items)) if items[end].keyword in _AFTER_VALUE)
    return slice(start, next(ends, len(items)))


def _compute(items: list[Item], part: slice, for_null: str, context: Context) -> None:
    value = _value(items[part], context)
    if value is not None and (not value.is_valid or pa.types.is_integer(value.type)):
        items[part] = fill(str(value) if value.is_valid else for_null)


def _ends_clause(item: Item) -> bool:
    """Otherwise the next word is a column's name."""
    return ends_operand(item) or item.keyword in ("NULL", "TRUE", "FALSE", "ALL")


def _value(items: list[Item], context: Context) -> pa.Scalar | None:
    match items:
        case [Token(keyword="NULL")]:
            return pa.scalar(None)
        case [] | [Token(kind="number" | "word")]:
            return None
        case [Token(kind="parameter", text=text)]:
            return context.scope.parameters.get(text[1:])
    tokens = list(Group(items=items).tokens())
    if any(token.keyword in ("SELECT", "FROM") for token in tokens):
        return None
    if all(t.text[1:] in context.scope.parameters for t in tokens if t.kind == "parameter"):
        # Planning the whole text reports what is wrong with it.
        with contextlib.suppress(InvalidArgument), context.scope.session.errors:
            return context.plan(fill("SELECT {value}", value=items)).collect()[0][0][0]
    return None
