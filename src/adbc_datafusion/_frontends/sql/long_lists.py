"""Puts long lists of ANDs and ORs in groups, so that no tree the engine builds is deep."""

import functools
import itertools
from collections.abc import Hashable, Sequence

from ..._engine.plan.forms import BARRIER
from ..long_lists import LONG_LIST_TERMS, shorten
from .brackets import Group, Item, joined
from .lexer import Token

# Whatever can stand between two conditions. Words that are missing here would be put inside a
# call, where they are a syntax error: a list can fail for it, but never change its meaning.
BOUNDARIES = frozenset(
    (
        *(",", "->", "=>", "AS", "WHEN", "THEN", "ELSE", "UNION", "INTERSECT", "EXCEPT", "VALUES"),
        *("SELECT", "FROM", "WHERE", "ON", "USING", "JOIN", "GROUP", "HAVING", "QUALIFY"),
        *("WINDOW", "ORDER", "LIMIT", "OFFSET"),
    )
)
_TWO_WORD_OPERATORS = (("IS", "NOT"), ("IS", "DISTINCT"), ("NOT", "DISTINCT"), ("DISTINCT", "FROM"))
_CHANGE_THE_NEXT = frozenset((".", "IS", "NOT", "DISTINCT"))
_MEMBERSHIP = {"OR": ("=",), "AND": ("<>", "!=")}


def group_long_lists(group: Group) -> None:
    if len(group.items) > LONG_LIST_TERMS:
        group.items = _regroup(group.items, "AND", BOUNDARIES | {"OR", "XOR"})
        group.items = _regroup(group.items, "OR", BOUNDARIES | {"XOR"})


def operator_keywords(items: list[Item]) -> list[str]:
    """Each item's keyword, but none for a word that is only part of a name or of an operator."""
    written = [item.keyword for item in items]
    keywords, open_betweens = list(written), 0
    for place, keyword in enumerate(written):
        if keyword in _CHANGE_THE_NEXT and place + 1 < len(written):
            is_part = keyword == "." or (keyword, written[place + 1]) in _TWO_WORD_OPERATORS
            keywords[place + 1] = "" if is_part else written[place + 1]
        elif keyword == "BETWEEN":
            open_betweens += 1
        elif keyword == "AND" and open_betweens:
            keywords[place], open_betweens = "", open_betweens - 1
    return keywords


def _regroup(items: list[Item], connective: str, boundaries: frozenset[str]) -> list[Item]:
    regrouped: list[Item] = []
    terms: list[list[Item]] = [[]]
    for item, keyword in zip(items, operator_keywords(items), strict=True):
        if keyword == connective:
            terms.append([])
            continue
        terms[-1].append(item)
        if keyword in boundaries:
            regrouped += _shorten(terms, connective)
            terms = [[]]
    return regrouped + _shorten(terms, connective)


def _shorten(terms: list[list[Item]], connective: str) -> list[Item]:
    if len(terms) > 2:
        # The first and last terms run on into the text around the list, so they stay outside.
        # So do subqueries, which become better joins there.
        is_long = len(terms) > LONG_LIST_TERMS
        stays = [is_long and "SELECT" in Group(items=term).keywords() for term in terms[1:-1]]
        middle = shorten(
            [term for term, outside in zip(terms[1:-1], stays, strict=True) if not outside],
            functools.partial(_subject, connective),
            functools.partial(_in_list, connective),
            lambda group: [Token("word", BARRIER), Group.around(joined(group, connective))],
        )
        terms = [terms[0], *middle, *itertools.compress(terms[1:-1], stays), terms[-1]]
    return joined(terms, connective)


def _subject(connective: str, term: list[Item]) -> Hashable | None:
    """The column and the literal's kind in `column = literal`, or with AND, in `<>`."""
    tokens = [item for item in term if isinstance(item, Token)]
    if len(tokens) < max(len(term), 3):
        return None
    *name, operator, value = tokens
    is_column = all(token.kind in ("word", "quoted") for token in name[::2]) and all(
        token.text == "." for token in name[1::2]
    )
    is_literal = value.text.startswith("'") or value.text.isdecimal()
    if is_column and is_literal and operator.text in _MEMBERSHIP[connective]:
        return tuple(token.text for token in name), value.kind
    return None


def _in_list(connective: str, terms: Sequence[list[Item]]) -> list[Item]:
    keywords = ["IN"] if connective == "OR" else ["NOT", "IN"]
    values = Group.around(joined([term[-1:] for term in terms], ","))
    return [*terms[0][:-2], *(Token("word", keyword) for keyword in keywords), values]
