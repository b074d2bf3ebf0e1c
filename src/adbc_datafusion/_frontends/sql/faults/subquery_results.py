"""Hides the name of a subquery's result, by which DataFusion is misled."""

import re

from ...._engine.lifted_columns import clashing_name
from ...._engine.printed import OUTER_COLUMN
from ..brackets import Group, Item, fill
from ..context import Context
from ..lexer import Token
from ..operands import BEFORE_SETS, COMPARISONS

# Over a letter for each item: `n` is a name, and `a` is AS.
_LONE_COLUMN = re.compile(r"SD?((?:n\.)*n)(a?n)?F")
_LETTERS = {"SELECT": "S", "DISTINCT": "D", "AS": "a", "FROM": "F", ".": "."}


def hide_result_names(statement: Group, context: Context) -> None:
    """So that none clashes with a lifted column's."""
    if clashing_name(context.printed):
        for group in statement.groups():
            _hide_names(group)


def _hide_names(group: Group) -> None:
    keywords = ["", "", *(item.keyword for item in group.items)]
    for item, earlier, before in zip(group.items, keywords, keywords[1:], strict=False):
        if isinstance(item, Group):
            if item.is_query and before == "EXISTS":
                item.items = fill("SELECT 1 FROM {rows}", rows=[Group.around(item.items)])
            elif _opens_set(earlier, before):
                _rename_lone_column(item)


def _opens_set(earlier: str, before: str) -> bool:
    """By the two words before a subquery. The ALL of SELECT or UNION opens none."""
    return before in BEFORE_SETS and (before != "ALL" or earlier in COMPARISONS)


def _rename_lone_column(select: Group) -> None:
    letters = "".join(
        _LETTERS.get(item.keyword, "n" if _is_name(item) else "?") for item in select.items
    )
    if match := _LONE_COLUMN.match(letters):
        select.items[match.end(1) : match.end() - 1] = fill("AS __value")


def _is_name(item: Token | Group) -> bool:
    return isinstance(item, Token) and item.kind in ("word", "quoted")


def rename_compared_sets(group: Group, context: Context) -> None:
    """DataFusion looks for the `v` of `v > ALL (SELECT v …)` in the subquery first.

    It cannot plan a correlated one that is nested in another.
    """
    keywords = ["", "", *(item.keyword for item in group.items)]
    for item, earlier, before in zip(group.items, keywords, keywords[1:], strict=False):
        if isinstance(item, Group):
            is_compared = item.is_query and before in BEFORE_SETS and earlier in COMPARISONS
            if is_compared and OUTER_COLUMN not in context.printed:
                rows: list[Item] = [Group.around(item.items)]
                item.items = fill("SELECT __value FROM {rows} AS __set(__value)", rows=rows)
            elif is_compared and not _has_own_key(item, group):
                _rename_lone_column(item)


def _has_own_key(select: Group, around: Group) -> bool:
    """Whether it groups or sorts by an alias that is no name around it, and so cannot clash."""
    keywords = [item.keyword for item in select.items]
    if "BY" not in keywords or "FROM" not in keywords:
        return False
    end = keywords.index("FROM")
    alias = select.items[end - 1]
    if not isinstance(alias, Token) or alias.value not in _words(select.items[end:]):
        return False
    return alias.value not in _words([item for item in around.items if item is not select])


def _words(items: list[Item]) -> set[str]:
    return {token.value for token in Group(None, items).tokens()}
