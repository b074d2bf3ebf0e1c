"""Spells out `ORDER BY 2`, which DataFusion 55 refuses for an unnamed `sum(a) / count(*)`."""

from ...._engine.functions import engine_functions
from ...._engine.plan.forms import VOLATILE
from ..brackets import Group, nest, set_operators
from ..lexer import Token
from ..selects import AFTER_SORT_KEY, Select, is_wildcard, selects_of, split_alias


def spell_out_positions(group: Group) -> None:
    for select in selects_of(group):
        results = _repeatable_results(select) if "ORDER" in select.clauses else {}
        for part in select.parts("ORDER") if results else ():
            key, *after = group.items[part]
            if isinstance(key, Token) and all(word.keyword in AFTER_SORT_KEY for word in after[:1]):
                group.items[part.start] = results.get(key.text, key)


def _repeatable_results(select: Select) -> dict[str, Group]:
    """The unnamed expressions of a SELECT that aggregates, by their positions."""
    called = {word.lower() for word in Group(items=select.items).keywords()}
    if "GROUP" not in select.clauses and called.isdisjoint(engine_functions().aggregate):
        return {}
    results = [select.items[part] for part in select.parts("SELECT")]
    if (
        set_operators(select.keywords)
        or "DISTINCT" in select.keywords
        or any(map(is_wildcard, results))
    ):
        return {}
    tokens = [list(Group(items=result).tokens()) for result in results]
    words = [{token.value for token in each} for each in tokens]
    aliases = [split_alias(result)[1] for result in results]
    # In ORDER BY, these would mean something else.
    unsafe = {*VOLATILE, "select", *(alias.value for alias in aliases if alias)}
    return {
        str(place + 1): Group.around(nest(tokens[place]).items)
        for place, result in enumerate(results)
        if len(result) > 1 and not aliases[place] and unsafe.isdisjoint(words[place])
    }
