"""Finds the clauses of the SELECTs at one level of brackets."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .brackets import Group, Item, query_start, set_operators
from .lexer import Token
from .long_lists import operator_keywords
from .operands import ends_operand, is_name, with_names_marked

SEE_ALIASES = ("GROUP", "HAVING", "QUALIFY", "ORDER")
"""The clauses in which a result's alias can be used."""
AFTER_SORT_KEY = ("ASC", "DESC", "NULLS")
_CLAUSES = ("SELECT", "FROM", "WHERE", "HAVING", "WINDOW", "QUALIFY", "LIMIT", "OFFSET", "FETCH")
_STARTS = frozenset((*_CLAUSES, "GROUP", "ORDER"))
_AFTER_TABLE = frozenset(
    ("ON", "USING", "NATURAL", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "SEMI", "ANTI", "WITH")
)
_NO_ALIASES = frozenset(("PRECISION", "VARYING", "UNSIGNED", "NULLS"))
_TAKE_NAMES = frozenset(("OVER", "COLLATE", "IS", "TO"))


class TableItem(NamedTuple):
    """One item of FROM."""

    source: list[Item]
    """A name with its dots, a call, or one pair of brackets."""
    alias: Token | None
    columns: Group | None
    """The names that follow the alias."""


@dataclass
class Select:
    """Its places are those in `items`, and hold until items are added or taken away before them."""

    items: list[Item]
    keywords: list[str]
    clauses: dict[str, range]
    """What follows each keyword. GROUP BY is `GROUP`, and ORDER BY is `ORDER`."""

    def parts(self, clause: str) -> list[slice]:
        """What the commas of a clause separate, such as the results of `SELECT`."""
        if not (places := self.clauses.get(clause)):
            return []
        start, words = places.start, self.keywords
        if clause == "SELECT" and words[start : start + 2] == ["DISTINCT", "ON"]:
            start += 3
        elif clause == "SELECT" and words[start] in ("DISTINCT", "ALL"):
            start += 1
        commas = [place for place in range(start, places.stop) if words[place] == ","]
        cuts = itertools.pairwise([start - 1, *commas, places.stop])
        return [slice(before + 1, end) for before, end in cuts if end > before + 1]

    def tables(self) -> list[TableItem]:
        places = self.clauses.get("FROM", range(0))
        return tables_of(self.items[places.start : places.stop])


def selects_of(group: Group) -> list[Select]:
    """One for each operand of a set operation that is not in brackets."""
    items = group.items
    if "SELECT" not in [item.keyword for item in items]:
        return []
    keywords = operator_keywords(with_names_marked(items))
    cuts = [query_start(keywords), *set_operators(keywords), len(items)]
    if "FROM" in keywords[: cuts[0]]:  # FROM t SELECT a
        cuts[0] = keywords.index("FROM")
    found = (_clauses(keywords, start, end) for start, end in itertools.pairwise(cuts))
    return [Select(items, keywords, clauses) for clauses in found if "SELECT" in clauses]


def _clauses(keywords: list[str], start: int, end: int) -> dict[str, range]:
    marks: dict[str, tuple[int, int]] = {}
    for place in range(start, end):
        if (word := keywords[place]) not in _STARTS:
            continue
        has_by = keywords[place + 1 : place + 2] == ["BY"]
        is_name = word not in ("SELECT", "FROM") and keywords[place - 1] in (
            ",",
            "AS",
            "SELECT",
            "BY",
        )
        if (word in _CLAUSES and not is_name) or (word in ("GROUP", "ORDER") and has_by):
            marks.setdefault(word, (place, place + 1 + has_by))
    ends = [*(place for place, _ in marks.values()), end][1:]
    return {
        word: range(first, last)
        for (word, (_, first)), last in zip(marks.items(), ends, strict=False)
    }


def tables_of(joined: list[Item]) -> list[TableItem]:
    """With those of joins in brackets."""
    tables = []
    for start in table_starts([item.keyword for item in joined]):
        first, end = joined[start], source_end(joined, start)
        if isinstance(first, Group) and not first.is_query:
            tables += tables_of(first.items)
            continue
        after = [item for item in joined[end : end + 3] if item.keyword != "AS"]
        alias = (
            after[0]
            if after and is_name(after[0]) and after[0].keyword not in _AFTER_TABLE
            else None
        )
        columns = after[1] if alias and _is_group(after[1:2]) else None
        tables.append(TableItem(joined[start:end], alias, columns))  # type: ignore[arg-type]
    return tables


def source_end(items: list[Item], start: int) -> int:
    """Of the dotted name, the call or the brackets that start there."""
    end = start + 1
    while end + 1 < len(items) and items[end].keyword == ".":
        end += 2
    return end + (isinstance(items[start], Token) and _is_group(items[end : end + 1]))


def table_starts(keywords: list[str]) -> Iterator[int]:
    """Of the items of a FROM clause."""
    for place, (before, word) in enumerate(zip([",", *keywords], keywords, strict=False)):
        if before in (",", "JOIN", "LATERAL") and word != "LATERAL":
            yield place


def _is_group(items: list[Item]) -> bool:
    return bool(items) and isinstance(items[0], Group)


def is_wildcard(result: list[Item]) -> bool:
    return (".", "*") in itertools.pairwise([".", *(item.keyword for item in result)])


def split_alias(result: list[Item]) -> tuple[list[Item], Token | None]:
    """An item of a SELECT list, as its value and its alias."""
    last, words = result[-1], [item.keyword for item in result]
    if len(result) < 2 or not isinstance(last, Token):
        return result, None
    if words[-2] == "AS":
        return result[:-2], last
    is_unit = words[-3:-2] == ["INTERVAL"] and words[-1].rstrip("S") in _UNITS
    follows_value = ends_operand(result[-2]) or words[-2] in ("NULL", "TRUE", "FALSE")
    if not (is_name(last) and follows_value) or is_unit:
        return result, None
    return (
        (result, None)
        if words[-1] in _NO_ALIASES or words[-2] in _TAKE_NAMES
        else (result[:-1], last)
    )


_UNITS = frozenset(("YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND"))
