"""Takes the equality out of `WHERE (k = t.k AND a) OR (k = t.k AND b)`.

Only then can the subquery become a join. The engine's simplifier would do it too, but it would
bring its faults into the whole plan before any rule has seen it.
"""

from ...._engine.printed import OUTER_COLUMN
from ..brackets import Group, Item, fill, joined
from ..context import Context
from ..long_lists import operator_keywords
from ..operands import is_column
from ..selects import selects_of

_Term = list[Item]


def factor_correlations(group: Group, context: Context) -> None:
    if OUTER_COLUMN in context.printed and group.opener:
        for select in reversed(selects_of(group)):
            if places := select.clauses.get("WHERE"):
                clause = slice(places.start, places.stop)
                terms = _terms(group.items[clause], "AND")
                if (factored := list(map(_factored, terms))) != terms:
                    group.items[clause] = _all_of(factored)


def _factored(condition: _Term) -> _Term:
    branches = [_terms(branch, "AND") for branch in _terms(condition, "OR")]
    shared = set.intersection(*(set(map(_sides, terms)) for terms in branches)) - {None}
    if len(branches) == 1 or not shared:
        return condition
    rests = [_all_of([t for t in terms if _sides(t) not in shared]) for terms in branches]
    return _all_of([*(t for t in branches[0] if _sides(t) in shared), joined(rests, "OR")])


def _terms(condition: _Term, connective: str) -> list[_Term]:
    """Its operands, through any brackets."""
    match condition:
        case [Group(is_parentheses=True, is_query=False) as brackets]:
            return _terms(brackets.items, connective)
    keywords = operator_keywords(condition)
    binds_looser = ("XOR", "OR") if connective == "AND" else ("XOR",)
    if connective not in keywords or any(word in keywords for word in binds_looser):
        return [condition]
    cuts = [place for place, keyword in enumerate(keywords) if keyword == connective]
    parts = (condition[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, None], strict=True))
    return [term for part in parts for term in _terms(part, connective)]


def _sides(term: _Term) -> frozenset[tuple[str, ...]] | None:
    """Of an equality of two columns."""
    keywords = [item.keyword for item in term]
    if keywords.count("=") != 1:
        return None
    sides = term[: keywords.index("=")], term[keywords.index("=") + 1 :]
    if not all(map(is_column, sides)):
        return None
    return frozenset(tuple(token.value for token in Group(items=side).tokens()) for side in sides)


def _all_of(terms: list[_Term]) -> _Term:
    return joined(([Group.around(term)] for term in terms), "AND") or fill("true")
