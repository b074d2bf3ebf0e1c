"""Spells IFNULL, NVL and NVL2 in standard SQL. DataFusion's turn dates into text, for one."""

import re
from collections.abc import Mapping

import pyarrow as pa
from pyarrow import types

from ...._schemas import child_fields, plain_type
from ..brackets import Group, Item, fill
from ..context import Context
from ..lexer import Token, render
from ..operands import column_name
from ..selects import selects_of, split_alias

_SPELLINGS = {
    ("IFNULL", 2): "coalesce({a}, {b})",
    ("NVL", 2): "coalesce({a}, {b})",
    ("NVL2", 3): "(CASE WHEN ({a}) IS NOT NULL THEN {b} ELSE {c} END)",
}
_NAMES = frozenset(name for name, _ in _SPELLINGS)


def spell_null_functions(statement: Group, context: Context) -> None:
    selects = (select for group in statement.groups() for select in selects_of(group))
    results = (select.items[part] for select in selects for part in select.parts("SELECT"))
    aliases = set()
    for value, alias in map(split_alias, results):
        if alias:
            aliases.add(alias.value.lower())
        elif not _NAMES.isdisjoint(Group(items=value).keywords()):
            context.text_for_names = context.text_for_names or render(statement.tokens())
    kinds: dict[str, str] = {}
    fields = context.columns()
    for field in fields:
        fields += child_fields(field.type)  # `a.b` may be a struct's field
        name, kind = field.name.lower(), _kind_of_type(plain_type(field.type))
        kinds[name] = kind if kinds.get(name, kind) == kind and name not in aliases else ""
    for group in statement.groups():
        _respell(group, kinds)


def _kind_of_type(kind: pa.DataType) -> str:
    if types.is_integer(kind) or types.is_floating(kind):
        return "number"
    return {pa.string(): "text", pa.bool_(): "boolean"}.get(kind, "")


def _respell(group: Group, known: Mapping[str, str]) -> None:
    keywords = ["", "", *(item.keyword for item in group.items), "", ""]
    items: list[Item] = []
    for index, item in enumerate(group.items):
        items.append(item)
        if not isinstance(item, Group):
            continue
        before, name, _, *after = keywords[index : index + 5]
        names_table = before in ("AS", ".") or after == ["AS", "()"]
        if name in _NAMES and item.is_parentheses and item.closer and not names_table:
            arguments = item.split_at_commas()
            spelling = _SPELLINGS.get((name, len(arguments)))
            if spelling and (name == "NVL2" or not _needs_own_coercion(arguments, known)):
                items[-2:] = fill(spelling, **dict(zip("abc", arguments, strict=False)))
    group.items = items


def _needs_own_coercion(arguments: list[list[Item]], known: Mapping[str, str]) -> bool:
    """`coalesce` would read text as a number, and refuses a boolean beside one."""
    kinds = {_kind(argument, known) for argument in arguments}
    return "text" in kinds or "boolean" in kinds or (len(kinds) > 1 and "" not in kinds)


def _kind(argument: list[Item], known: Mapping[str, str]) -> str:
    """Empty when the tokens do not tell."""
    match argument:
        case [Token(kind="string", text=text)] if text[0] == "'":
            return "maybe date" if re.match(r"'[-+ ]*[.\d]", text) else "text"
        case [Token(kind="number")] | [Token(keyword="-"), Token(kind="number")]:
            return "number"
        case [Token(keyword="TRUE" | "FALSE")]:
            return "boolean"
    return known.get((column_name(argument) or "").lower(), "")
