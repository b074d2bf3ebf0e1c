"""Writes the value of `LIMIT ?` or `OFFSET 2 * 10`. A plan can be lowered only with a number."""

import contextlib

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
            ends = (
                end for end in range(index + 1, len(items)) if items[end].keyword in _AFTER_VALUE
            )
            part = slice(index + 1, next(ends, len(items)))
            if type(value := _value(items[part], context)) is int:
                items[part] = fill(str(value))


def _ends_clause(item: Item) -> bool:
    """Otherwise the next word is a column's name."""
    return ends_operand(item) or item.keyword in ("NULL", "TRUE", "FALSE", "ALL")


def _value(items: list[Item], context: Context) -> object:
    match items:
        case [] | [Token(kind="number" | "word")]:
            return None
        case [Token(kind="parameter", text=text)]:
            bound = context.scope.parameters.get(text[1:])
            return None if bound is None else bound.as_py()
    tokens = list(Group(items=items).tokens())
    if any(token.keyword in ("SELECT", "FROM") for token in tokens):
        return None
    if all(t.text[1:] in context.scope.parameters for t in tokens if t.kind == "parameter"):
        # Planning the whole text reports what is wrong with it.
        with contextlib.suppress(InvalidArgument), context.scope.session.errors:
            return context.plan(fill("SELECT {value}", value=items)).collect()[0][0][0].as_py()
    return None
