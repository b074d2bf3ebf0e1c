"""Finds the correlated subqueries that DataFusion 55 turns into joins with other rows.

It lifts the correlated condition out of the subquery, also past operators for which that changes
the result. The wrapper cannot serialize or walk such plans, so this reads their printed form.
"""

import re
from collections.abc import Iterator

from .._errors import NotSupported
from .printed import OPTIONAL_INPUTS, OUTER_COLUMN, Line, parse_printed

_USE = re.compile(r"(EXISTS|NOT IN|IN|ANY|ALL|) ?\(<subquery>\)")
_SETS = re.compile(r"ROLLUP \(|CUBE \(|GROUPING SETS \(")


def check_correlation(printed: str) -> None:
    """`printed` is the `display_indent` of an unoptimized plan."""
    for use, root in _correlated(printed):
        if fault := _fault(root, use, frozenset()):
            raise NotSupported(
                f"DataFusion gives wrong rows for a correlated subquery {fault}; write it as a join"
            )


def has_correlated_in(printed: str) -> bool:
    return any(use.endswith("IN") for use, _ in _correlated(printed))


def _correlated(printed: str) -> Iterator[tuple[str, Line]]:
    for use, subquery in _subqueries(parse_printed(printed)) if OUTER_COLUMN in printed else ():
        yield from ((use, root) for root in subquery.children if _is_correlated(root))


def _is_correlated(node: Line) -> bool:
    """Subqueries inside it refer to its own rows, and do not count."""
    return OUTER_COLUMN in node.text or any(
        _is_correlated(child) for child in node.children if child.kind != "Subquery"
    )


def _subqueries(root: Line) -> Iterator[tuple[str, Line]]:
    """Each with its use: an operator, `LATERAL`, or empty for a scalar."""
    for node in root.walk():
        found = [child for child in node.children if child.kind == "Subquery"]
        uses = _USE.findall(node.text)
        if len(uses) != len(found):
            uses = ["EXISTS" if uses else "LATERAL"] * len(found)
        yield from zip(uses, found, strict=True)


def _fault(node: Line, use: str, above: frozenset[str]) -> str | None:
    """`above` has the kinds of node between the subquery and this one, but for projections."""
    if node.kind == "Subquery" or not _is_correlated(node):
        return None
    kind = node.kind
    correlated = [index for index, child in enumerate(node.inputs) if _is_correlated(child)]
    if kind == "WindowAggr":
        return "with a window function"
    if kind == "Limit" and not node.text.startswith("Limit: skip=0,"):
        return "with OFFSET"
    if kind == "Limit" and (use != "EXISTS" or above):
        return "with LIMIT"
    if kind in OPTIONAL_INPUTS and (
        OUTER_COLUMN in node.text or set(correlated) & set(OPTIONAL_INPUTS[kind])
    ):
        return "whose outer join depends on the outer row"
    if node.text.startswith("Aggregate: groupBy=[[]]") and correlated:
        if use not in ("", "LATERAL"):
            return f"that has an aggregate with no GROUP BY under {use}"
        if above - {"Filter"} or (use and above):
            return "that filters, joins or aggregates an aggregate with no GROUP BY"
    if kind == "Aggregate" and _SETS.search(node.text):
        return "with grouping sets"
    above |= {kind} - {"Projection", "SubqueryAlias"}
    return next(filter(None, (_fault(child, use, above) for child in node.inputs)), None)
