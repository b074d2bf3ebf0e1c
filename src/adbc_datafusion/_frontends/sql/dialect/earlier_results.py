"""Lets WHERE and later results use a result's alias, where no table has a column of that name."""

from ..brackets import Group, Item, nest
from ..context import Context
from ..operands import may_be_column
from ..selects import Select, selects_of, split_alias


def substitute_aliases(statement: Group, context: Context) -> None:
    """Only in the outermost SELECT over plain tables: any other may see columns that we do not."""
    columns = {column.name.lower() for column in context.columns()}
    has_own_tables = statement.items[0].keyword == "WITH"
    for select in [] if has_own_tables else reversed(selects_of(statement)):
        if all(context.table(table.source) and not table.columns for table in select.tables()):
            _substitute(select, columns)


def _substitute(select: Select, columns: set[str]) -> None:
    values: dict[str, list[Item]] = {}
    for part in select.parts("SELECT"):
        value, alias = split_alias(select.items[part])
        _replace_names(select.items, range(part.start, part.start + len(value)), values)
        value = select.items[part.start : part.start + len(value)]
        if alias and alias.value.lower() not in columns and _may_be_repeated(value):
            values[alias.value] = value
    _replace_names(select.items, select.clauses.get("WHERE", range(0)), values)


def _may_be_repeated(value: list[Item]) -> bool:
    tokens = [token.keyword for token in Group(items=value).tokens()]
    return len(tokens) < 1000 and {"RANDOM", "RAND", "UUID", "UNNEST"}.isdisjoint(tokens)


def _replace_names(
    items: list[Item], places: range, values: dict[str, list[Item]], call: str = ""
) -> None:
    for place in places if values else ():
        item, before = items[place], items[place - 1].keyword if place else ""
        after = items[place + 1].keyword if place + 1 < len(items) else ""
        if isinstance(item, Group):
            if not item.is_query:
                _replace_names(item.items, range(len(item.items)), values, before)
        elif item.kind in ("word", "quoted") and item.value in values:
            is_bare = before not in (".", ":", "AS") and after != "."
            if is_bare and may_be_column(items, place, call):
                items[place] = nest(list(Group.around(values[item.value]).tokens())).items[0]
