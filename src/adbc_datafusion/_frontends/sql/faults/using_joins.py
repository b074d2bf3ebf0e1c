"""Writes USING and NATURAL joins with ON, and spells out what their shared columns stand for.

DataFusion never merges the two keys. A bare name is the left one, and `*` keeps that of the table
whose name sorts first, so in an outer join either may be the null of the missing side.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from ...._engine.session import quoted
from ...._errors import InvalidArgument, NotFound, NotSupported
from ..brackets import Group, Item, defined_name, fill, joined, query_start, set_operators
from ..complexity import check_complexity
from ..context import Context
from ..lexer import Token
from ..operands import column_name
from ..selects import Select, selects_of, source_end, split_alias

_WORDS = frozenset(("USING", "NATURAL"))
_JOIN_WORDS = {"NATURAL", "INNER", "LEFT", "RIGHT", "FULL", "OUTER", "CROSS", "SEMI", "ANTI"}
_BEFORE_OPERAND = {
    *("SELECT", "DISTINCT", "ALL", "WHERE", "ON", "BY", "HAVING", "QUALIFY", "AND", "OR", "NOT"),
    *("WHEN", "THEN", "ELSE", "LIKE", "ILIKE", "BETWEEN", "FROM", "FOR", "IN", "TO"),
}

_Withs: TypeAlias = tuple[list[Item], ...]
"""The WITH clauses in force, outermost first."""


class _Unusual(Exception):
    """A form that is left to DataFusion."""


@dataclass
class _Column:
    name: str
    sources: list[str]
    """Qualified names, of which the first that is not null is the value."""
    is_key: bool = False

    @property
    def value(self) -> str:
        return f"coalesce({', '.join(self.sources)})" if self.sources[1:] else self.sources[0]

    @property
    def selected(self) -> str:
        is_named = len(self.sources) == 1 and self.value.endswith(f".{quoted(self.name)}")
        return self.value if is_named else f"{self.value} AS {quoted(self.name)}"


def spell_out_using(statement: Group, context: Context) -> None:
    joins = _Joins(context)
    joins.mend(statement)
    check_complexity(statement)
    if joins.is_unsafe:
        context.refusal = NotSupported(
            "DataFusion may give wrong keys for this outer join with USING or NATURAL; "
            "write it with ON"
        )


class _Joins:
    """A bare key that the rewriting misses is ambiguous under ON: an error, not a wrong row."""

    def __init__(self, context: Context) -> None:
        self.is_unsafe = False
        self._context = context
        self._aliases = itertools.count(1)

    def mend(self, group: Group, withs: _Withs = ()) -> None:
        items = group.items
        keywords = _keywords(items)
        start = query_start(keywords)
        first = keywords.index("WITH") if "WITH" in keywords[:start] else start
        for index, item in enumerate(items):
            if isinstance(item, Group):
                commas = (at for at in range(first, index) if keywords[at] == ",")
                defined = items[first : start if index >= start else max(commas, default=first)]
                self.mend(item, (*withs, defined) if defined else withs)
        if _WORDS.isdisjoint(keywords) or "JOIN" not in keywords:
            return
        selects = selects_of(group)
        self.is_unsafe |= not selects and _may_lose_keys(keywords)
        withs = (*withs, items[first:start]) if first < start else withs
        for select in reversed(selects):
            spans = select.clauses.values()
            words = keywords[min(s.start for s in spans) - 1 : max(s.stop for s in spans)]
            try:
                if not _WORDS.isdisjoint(words):
                    self._select(select, withs, bool(set_operators(keywords)))
            except _Unusual:
                self.is_unsafe |= _may_lose_keys(words)

    def _select(self, select: Select, withs: _Withs, in_set: bool) -> None:
        items, results = select.items, select.parts("SELECT")
        chains = [self._chain(items[part], withs) for part in select.parts("FROM")]
        if not (chains and results):
            raise _Unusual
        columns = [column for _, found in chains for column in found]
        selected = [new for part in results for new in _selected(items[part], columns)]
        # In ORDER BY, a name is first that of a result column.
        shown = {name.lower(): [quoted(name)] for name in map(_result_name, selected) if name}
        sortable = [replace(c, sources=shown.get(c.name.lower(), c.sources)) for c in columns]
        for clause, span in reversed(select.clauses.items()):
            if clause == "FROM":
                new = joined((chain for chain, _ in chains), ",")
            elif clause == "SELECT":
                new = _with_keys(items[span.start : results[0].start], columns)
                new += joined(selected, ",")
            else:
                seen = columns if clause != "ORDER" else [] if in_set else sortable
                new = _with_keys(items[span.start : span.stop], seen)
            items[span.start : span.stop] = new

    def _chain(self, items: list[Item], withs: _Withs) -> tuple[list[Item], list[_Column]]:
        """Tables joined from left to right, and the columns that `*` gives of them."""
        mended: list[Item] = []
        columns: list[_Column] = []
        for join, table, condition in _steps(items):
            kind = set(_keywords(join))
            is_filter = not kind.isdisjoint(("SEMI", "ANTI"))
            if is_filter and "RIGHT" in kind:
                raise _Unusual
            table, right = self._table(table, withs)
            names = _key_names(kind, condition, columns, right)
            if names is None:
                condition = _with_keys(condition, columns + right)
            else:
                terms = [_merge(name, columns, right, kind) for name in names]
                condition = fill(f"ON {' AND '.join(terms) or 'true'}")
            mended += [*(word for word in join if word.keyword != "NATURAL"), *table, *condition]
            columns += [] if is_filter else right
        return mended, columns

    def _table(self, items: list[Item], withs: _Withs) -> tuple[list[Item], list[_Column]]:
        """The table, given an alias if it needs one, and its columns."""
        if not items or items[0].keyword == "LATERAL":
            raise _Unusual
        inner = _keywords(items[0].items) if isinstance(items[0], Group) else []
        if "JOIN" in inner and "SELECT" not in inner:
            raise _Unusual
        end = source_end(items, 0)
        if end >= len(items) and items[-1].keyword == "()":
            items = [*items, *fill(f"AS __joined_{next(self._aliases)}")]
        alias = [item for item in items[end:] if item.keyword != "AS"][:1]
        parts = [t for t in alias or items[:end] if isinstance(t, Token) and t.keyword != "."]
        qualifier = ".".join(t.text if t.kind == "word" else quoted(t.value) for t in parts)
        is_plain = "()" not in _keywords(items[1:])
        names = self._evident_names(items[:end], withs) if is_plain else []
        names = names or self._planned_names(items, withs)
        return items, [_Column(name, [f"{qualifier}.{quoted(name)}"]) for name in names]

    def _evident_names(self, source: list[Item], withs: _Withs) -> list[str]:
        """Those of a stored table, or of a subquery or common table that spells them all out."""
        query = source[0]
        name = query.value if isinstance(query, Token) and len(source) == 1 else None
        for clause in withs:
            for place, item in enumerate(clause):
                if (defined := defined_name(clause, place)) and defined[0] == name:
                    query = Group() if defined[1] else item
        if isinstance(query, Token):
            relation = self._context.table(source)
            return relation.schema.names if relation else []
        inner = _keywords(query.items)
        if inner[:1] != ["SELECT"] or {"NAME", "|"} & set(inner):
            return []
        select = selects_of(query)[0]
        names = [_result_name(select.items[part]) for part in select.parts("SELECT")]
        return [name for name in names if name] if all(names) else []

    def _planned_names(self, table: list[Item], withs: _Withs) -> list[str]:
        probe = fill("SELECT * FROM {table}", table=table)
        for clause in reversed(withs):
            probe = fill("{clause} SELECT * FROM ({probe})", clause=clause, probe=probe)
        try:
            return list(self._context.plan(probe).schema().names)
        except (InvalidArgument, NotFound) as error:
            # It uses an outer row or a recursive table, or has a fault that planning will report.
            raise _Unusual from error


def _keywords(items: list[Item]) -> list[str]:
    """A word after a dot or AS is a name, however it is spelled."""
    words = [item.keyword for item in items]
    return [
        "" if before in (".", "AS") and word.isalpha() and word != "MATERIALIZED" else word
        for before, word in zip(["", *words], words, strict=False)
    ]


def _may_lose_keys(keywords: list[str]) -> bool:
    """For a SELECT, or joins in brackets, as DataFusion plans it."""
    if "SEMI" in keywords or "ANTI" in keywords:
        keywords = [a for a, b in itertools.pairwise(keywords) if b not in ("SEMI", "ANTI")]
    has_star = "SELECT" not in keywords or any(
        word == "*" and before in ("SELECT", "DISTINCT", "ALL", ",", "()")
        for before, word in itertools.pairwise(keywords)
    )
    return "RIGHT" in keywords or "FULL" in keywords or ("LEFT" in keywords and has_star)


def _steps(items: list[Item]) -> Iterator[tuple[list[Item], list[Item], list[Item]]]:
    """The join's words, the table and the condition, for each table."""
    keywords = _keywords(items)
    starts, bodies = [0], [0]
    for index in (at for at, word in enumerate(keywords) if word == "JOIN"):
        bodies.append(index + 1)
        while index and keywords[index - 1] in _JOIN_WORDS:
            index -= 1
        starts.append(index)
    for start, body, end in zip(starts, bodies, [*starts[1:], len(items)], strict=True):
        conditions = [at for at in range(body, end) if keywords[at] in ("ON", "USING")]
        if len(conditions) > 1:
            raise _Unusual
        cut = conditions[0] if conditions else end
        yield items[start:body], items[body:cut], items[cut:end]


def _key_names(
    kind: set[str], condition: list[Item], left: list[_Column], right: list[_Column]
) -> list[Item] | None:
    if "NATURAL" in kind and not condition:
        shared = {column.name.lower() for column in right}
        return [Token("word", column.name) for column in left if column.name.lower() in shared]
    if _keywords(condition) == ["USING", "()"] and isinstance(condition[1], Group):
        return _names(condition[1])
    return None


def _names(item: Item) -> list[Item]:
    names = item.split_at_commas() if isinstance(item, Group) else [[item]]
    if any(len(name) != 1 for name in names):
        raise _Unusual
    return [name[0] for name in names]


def _find(name: Item, columns: list[_Column]) -> _Column | None:
    if not isinstance(name, Token) or name.kind not in ("word", "quoted"):
        return None
    found = [column for column in columns if column.name == name.value]
    if not found and name.kind == "word":
        found = [column for column in columns if column.name.lower() == name.value.lower()]
    return found[0] if len(found) == 1 else None


def _merge(name: Item, left: list[_Column], right: list[_Column], kind: set[str]) -> str:
    """Makes one column of a key's two, and gives the condition that they are equal."""
    kept, dropped = _find(name, left), _find(name, right)
    if kept is None or dropped is None:
        raise _Unusual
    condition = f"{kept.value} = {dropped.value}"
    right.remove(dropped)
    kept.is_key = True
    if "RIGHT" in kind:
        kept.sources = dropped.sources
    elif "FULL" in kind:
        kept.sources = kept.sources + dropped.sources
    return condition


def _selected(items: list[Item], columns: list[_Column]) -> list[list[Item]]:
    """What one item of a SELECT list becomes."""
    keywords = _keywords(items)
    if keywords[0] == "*":
        if keywords[1:] and (len(items) != 3 or keywords[1] not in ("EXCLUDE", "EXCEPT")):
            raise _Unusual
        left_out = [_find(name, columns) for name in _names(items[2])] if items[1:] else []
        if None in left_out:
            raise _Unusual
        return [fill(column.selected) for column in columns if column not in left_out]
    if len(items) == 1 and (column := _find(items[0], columns)) and column.is_key:
        return [fill(column.selected)]
    return [_with_keys(items, columns)]


def _result_name(result: list[Item]) -> str | None:
    value, alias = split_alias(result)
    return alias.value if alias else column_name(value)


def _with_keys(items: list[Item], columns: list[_Column], call: str = "") -> list[Item]:
    """With each bare key replaced by its value. A subquery has names of its own."""
    mended: list[Item] = []
    for index, item in enumerate(items):
        before = items[index - 1] if index else None
        if isinstance(item, Group):
            if not item.is_query:
                inner = _with_keys(item.items, columns, before.keyword if before else "")
                item = Group(item.opener, inner, item.closer)
        elif (
            (before is not None or call != "EXTRACT")
            and _is_operand(before, items[index + 1] if items[index + 1 :] else None)
            and (column := _find(item, columns))
            and column.is_key
        ):
            mended += fill(column.value)
            continue
        mended.append(item)
    return mended


def _is_operand(before: Item | None, after: Item | None) -> bool:
    """Whether a name between these is a column, and no alias, type, function or qualifier."""
    if isinstance(after, Group) and after.is_parentheses:
        return False
    if isinstance(after, Token) and (after.kind == "string" or after.text in (".", ":", "=>")):
        return False
    if isinstance(before, Token) and before.kind == "symbol":
        return before.text not in (".", "::", ":")
    return before is None or before.keyword in _BEFORE_OPERAND
