"""`ORDER BY ALL` sorts by each result in turn."""

import itertools

from ...._errors import DriverError, NotSupported
from ..brackets import Group, Item, fill
from ..context import Context
from ..lexer import render
from ..selects import is_wildcard, selects_of

_DIRECTIONS = ("ASC", "DESC", "NULLS", "FIRST", "LAST")


def spell_out_all(group: Group, context: Context) -> None:
    words = [*(item.keyword for item in group.items), ""]
    for start in range(len(words)):
        if words[start : start + 3] == ["ORDER", "BY", "ALL"]:
            end = next(i for i in range(start + 3, len(words)) if words[i] not in _DIRECTIONS)
            if words[end] in ("", "LIMIT", "OFFSET") and not _has_a_column_named_all(context):
                direction = render(Group(items=group.items[start + 3 : end]).tokens())
                nulls = "" if "NULLS" in words[start:end] else " NULLS LAST"
                count = _result_count(group.items[:start], context)
                keys = (f"{number}{direction}{nulls}" for number in range(1, count + 1))
                group.items[start + 2 : end] = fill(", ".join(keys))
            return


def _has_a_column_named_all(context: Context) -> bool:
    return any(column.name == "all" for column in context.columns())


def _result_count(query: list[Item], context: Context) -> int:
    selects = selects_of(Group(items=query))
    results = [query[part] for select in selects[:1] for part in select.parts("SELECT")]
    is_by_name = ("BY", "NAME") in itertools.pairwise(item.keyword for item in query)
    if results and not any(map(is_wildcard, results)) and not is_by_name:
        return len(results)
    try:
        return len(context.plan(query).schema())
    except DriverError as error:
        raise NotSupported(f"ORDER BY ALL cannot tell the columns, so name them: {error}") from None
