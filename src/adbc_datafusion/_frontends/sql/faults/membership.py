"""Gives `IN (subquery)` SQL's meaning for nulls.

DataFusion answers false where SQL answers null, which NOT and IS NULL turn into wrong rows.
Only two forms are right: IN that just decides whether a row stays, and a plain
`column NOT IN (…)` of that kind, under no OR and with an uncorrelated subquery.
"""

from dataclasses import dataclass

from ...._engine.correlation import has_correlated_in
from ..brackets import Group, Item, fill
from ..complexity import check_complexity
from ..context import Context
from ..long_lists import BOUNDARIES, operator_keywords
from ..operands import BEFORE_OPERAND, is_column

_FILTERS = ("WHERE", "HAVING", "QUALIFY", "ON", "WHEN")
_BETWEEN_TERMS = BOUNDARIES | {"AND", "OR"}
_JOIN_WORDS = {"INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL"}
_THREE_VALUED = """(CASE WHEN {x} IN {rows} THEN true
    WHEN EXISTS (SELECT 1 FROM {rows} AS __in(__value) WHERE __value IS NULL)
      OR ({x} IS NULL AND EXISTS {rows}) THEN NULL ELSE false END)"""
# DataFusion gets ANY right, but it needs a correlated condition to be quicker than a nested loop.
_CORRELATED = "({x} = ANY {rows})"


@dataclass(frozen=True)
class _Place:
    filters: bool = False
    """Here, null has the effect of false."""
    under_or: bool = False
    """Or in a CASE: the condition is not one that every row must meet."""


def mend_membership(statement: Group, context: Context) -> None:
    if "IN (<subquery>)" in context.printed:
        _mend(statement, _Place(), has_correlated_in(context.printed))
        check_complexity(statement)


def _mend(group: Group, place: _Place, correlated: bool, is_position: bool = False) -> None:
    keywords = operator_keywords(group.items)
    places = _places(keywords, place)
    items: list[Item] = []
    start = length_at_start = 0
    for index, item in enumerate(group.items):
        before = keywords[index - 1] if index else ""
        if isinstance(item, Group):
            is_term = _is_term(keywords, index, index + 1) and item.is_parentheses
            inner = _Place(places[index].filters and is_term, places[index].under_or)
            _mend(item, inner, correlated, is_position=before == "POSITION")
        if isinstance(item, Group) and item.is_query and before == "IN" and not is_position:
            negated = keywords[max(index - 2, 0) : index] == ["NOT", "IN"]
            subject = items[length_at_start : -1 - negated]
            filters = places[index].filters and _is_term(keywords, start, index + 1)
            is_plain = not (places[index].under_or or correlated) and is_column(subject)
            if not filters or (negated and not is_plain):
                template = _CORRELATED if correlated else _THREE_VALUED
                test = fill(template, x=[Group.around(subject)], rows=[item])
                items[length_at_start:] = fill("(NOT {test})", test=test) if negated else test
                continue
        items.append(item)
        if keywords[index] in BEFORE_OPERAND and keywords[index : index + 2] != ["NOT", "IN"]:
            start, length_at_start = index + 1, len(items)
    group.items = items


def _places(keywords: list[str], outer: _Place) -> list[_Place]:
    """That of each item's clause."""
    places: list[_Place] = []
    cuts = [index for index, keyword in enumerate(keywords) if keyword in BOUNDARIES]
    for start, end in zip([0, *cuts], [*cuts, len(keywords)], strict=True):
        clause = keywords[start:end]
        opens = bool(clause) and clause[0] in BOUNDARIES
        filters = clause[0] in _FILTERS if opens else outer.filters
        under_or = "OR" in clause or clause[:1] == ["WHEN"] or (outer.under_or and not opens)
        places += [_Place(filters, under_or)] * len(clause)
    return places


def _is_term(keywords: list[str], start: int, end: int) -> bool:
    """Whether these items are a whole operand of AND or OR, or the whole condition."""
    return (start == 0 or keywords[start - 1] in _BETWEEN_TERMS) and (
        end == len(keywords) or keywords[end] in _BETWEEN_TERMS or keywords[end] in _JOIN_WORDS
    )
