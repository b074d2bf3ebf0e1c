"""Takes a call in FROM for a table like any other, which rules and surveys can stand in for."""

import pyarrow as pa

from ...._catalog import TableName
from ...._engine.session import quoted
from ...._errors import InvalidArgument
from ...._sources.series import FUNCTIONS, Series
from ...query import Relation
from ..brackets import AFTER_FROM, Group, fill
from ..context import Context
from ..lexer import Token
from ..long_lists import operator_keywords
from .readers import KINDS, read_files

TABLE_FUNCTIONS = frozenset((*FUNCTIONS, *KINDS))


def register_table_functions(group: Group, context: Context, in_from: bool = False) -> None:
    """`in_from` is for brackets that stand where a table does."""
    old, keywords = group.items, operator_keywords(group.items)
    group.items = []
    in_from |= keywords[:1] in (["DESCRIBE"], ["DESC"]) and keywords[2:] == ["()"]
    is_query, starts_table, is_call = "SELECT" in keywords, in_from, False
    for index, (item, keyword) in enumerate(zip(old, keywords, strict=True)):
        if is_call:
            is_call = False
            continue
        if isinstance(item, Group):
            register_table_functions(item, context, starts_table)
        elif starts_table and item.kind == "word" and item.value in TABLE_FUNCTIONS:
            match old[index + 1 : index + 2]:
                case [Group(is_parentheses=True, closer=Token()) as arguments]:
                    item, is_call = _bound(item, arguments, context), True
        group.items.append(item)
        in_from = (keyword == "FROM" and is_query) or (in_from and keyword not in AFTER_FROM)
        starts_table = in_from and keyword in ("FROM", "JOIN", ",", "LATERAL", "DESCRIBE", "DESC")


def _bound(function: Token, arguments: Group, context: Context) -> Token:
    """The table's name is the one that the engine would give it."""
    name = f"{function.value}()"
    if TableName(None, None, name) in context.tables:
        name += str(len(context.tables))
    if function.value in KINDS:
        relation, paths = read_files(function.value, arguments, context)
        context.paths[name] = paths[0]
    else:
        relation = _series(function.value, arguments, context)
    context.tables[TableName(None, None, name)] = relation
    return function._replace(kind="quoted", text=quoted(name))


def _series(function: str, arguments: Group, context: Context) -> Relation:
    """Its arguments are computed now, so that every worker has the same ones."""
    if not arguments.keywords().isdisjoint(("SELECT", "VALUES")):
        raise InvalidArgument(f"{function} takes constants and parameters, and no subquery")
    items = fill(f"SELECT '{function}'")
    for place, value in enumerate(filter(None, arguments.split_at_commas())):
        items += fill(f", {{value}} AS _{place}", value=value)
    with context.scope.session.errors:
        call = context.plan(items).to_arrow_table()
    # The engine takes no narrower integers.
    wide = (f.with_type(pa.int64()) if pa.types.is_integer(f.type) else f for f in call.schema)
    return context.scope.local(f"{function}()", Series(call.cast(pa.schema(wide))))
