"""Lets an unquoted name find its column or field in any letter case, when only one fits."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import pyarrow as pa

from ...._engine.session import quoted
from ...._schemas import child_fields
from ...._types import is_variant
from ..brackets import Group, Item, defined_name
from ..context import Context
from ..lexer import Token
from ..operands import may_be_column
from ..selects import SEE_ALIASES, Select, TableItem, is_wildcard, selects_of, split_alias

_Spellings: TypeAlias = Mapping[str, frozenset[str]]
"""Of columns, by their names in lower case."""
_Tables: TypeAlias = list[tuple[str, _Spellings]]
"""Those of one FROM, each with its name."""


def respell_columns(statement: Group, context: Context) -> None:
    """A name that every table spells one way is respelled throughout, in aliases too."""
    words = {token.value.lower() for token in statement.tokens() if token.kind == "word"}
    fields = context.columns()
    columns = _spellings([field.name for field in fields], words)
    nested = _spellings(list(_nested_names(fields)), words)
    doubtful = {name for name, found in (*columns.items(), *nested.items()) if found != {name}}
    if not doubtful:
        return
    finder = _Finder(context, doubtful, nested)
    finder.visit(statement, [], {})
    everywhere = {name for name in finder.respelled if len(columns.get(name, ())) == 1}
    for items, place, word in _names(statement, ""):
        if word.value.lower() in everywhere:
            items[place] = _spelled(word, *columns[word.value.lower()])


class _Finder:
    """Respells each name by the tables of the innermost SELECT that has such a column."""

    def __init__(self, context: Context, doubtful: set[str], nested: _Spellings) -> None:
        self.respelled: set[str] = set()
        self._context, self._doubtful, self._nested = context, doubtful, nested

    def visit(
        self, group: Group, outer: list[_Tables], common: dict[str, _Spellings]
    ) -> _Spellings:
        """Gives the names that the group's result may have, if it is a query."""
        common, items, selects = dict(common), group.items, selects_of(group)
        in_selects = {place for each in selects for part in each.clauses.values() for place in part}
        others = [place for place in range(len(items)) if place not in in_selects]
        results: dict[int, _Spellings] = {}
        for place in others:
            if isinstance(item := items[place], Group):
                found = self.visit(item, outer, common)
                if defined := defined_name(items, place):
                    common[defined[0]] = _listed(defined[1]) if defined[1] else found
                elif found or item.is_query:
                    results[place] = found
        results |= {s.clauses["SELECT"].start: self._select(s, outer, common) for s in selects}
        names = results[min(results)] if results else {}
        # The ORDER BY of a set operation, after its last operand's brackets.
        keys = [place for place in others if place > max(results, default=len(items))]
        self._respell(items, keys, [[("", names)]], common)
        return names

    def _select(
        self, select: Select, outer: list[_Tables], common: dict[str, _Spellings]
    ) -> _Spellings:
        tables: _Tables = []
        for table in select.tables():
            names = [t.value for t in (*table.source, table.alias) if isinstance(t, Token)]
            found = self._columns_of(table, [*outer, tables], common)
            tables.append(("".join(names[-1:]), _listed(table.columns) if table.columns else found))
        results = [select.items[part] for part in select.parts("SELECT")]
        aliases = [alias.value for _, alias in map(split_alias, results) if alias]
        own = _spellings(aliases, self._doubtful)
        derived = {id(table.source[0]) for table in select.tables()}
        for clause, places in select.clauses.items():
            seen = [*outer, tables, *([[("", own)]] if clause in SEE_ALIASES else [])]
            kept = [place for place in places if id(select.items[place]) not in derived]
            self._respell(select.items, kept, seen, common)
        values = (select.items[part] for part in select.parts("SELECT"))
        picked = [value[-1].value for value in values if isinstance(value[-1], Token)]
        starred = [found for _, found in tables] if any(map(is_wildcard, results)) else []
        return {**_merged(starred), **_spellings(picked, self._doubtful)}

    def _columns_of(
        self, table: TableItem, outer: list[_Tables], common: dict[str, _Spellings]
    ) -> _Spellings:
        first = table.source[0]
        if isinstance(first, Group):
            return self.visit(first, outer, common)
        if len(table.source) == 1 and first.value in common:
            return common[first.value]
        relation = self._context.table(table.source)
        return _spellings(relation.schema.names if relation else [], self._doubtful)

    def _respell(
        self,
        items: list[Item],
        places: Sequence[int],
        seen: list[_Tables],
        common: dict[str, _Spellings],
        call: str = "",
    ) -> None:
        for place in places:
            item = items[place]
            if isinstance(item, Group):
                if item.is_query:
                    self.visit(item, seen, common)
                else:
                    name = items[place - 1].keyword if place else ""
                    self._respell(item.items, range(len(item.items)), seen, common, name)
            elif item.kind == "word" and (name := item.value.lower()) in self._doubtful:
                if not may_be_column(items, place, call) or _is_alias(items, place):
                    continue
                is_table = any(table == item.value for tables in seen for table, _ in tables)
                if is_table and _is_dotted(items, place):
                    continue
                found = self._fitting(name, items[max(place - 2, 0) : place], seen)
                if len(found) == 1 and item.value not in found:
                    items[place] = _spelled(item, *found)
                    self.respelled.add(name)

    def _fitting(self, name: str, before: list[Item], seen: list[_Tables]) -> frozenset[str]:
        is_qualified = len(before) == 2 and before[1].keyword == "."
        qualifier = before[0].value if is_qualified and isinstance(before[0], Token) else None
        for tables in reversed(seen):
            named = [found for table, found in tables if not is_qualified or table == qualifier]
            if found := _merged(named).get(name):
                return found
        return self._nested.get(name, frozenset()) if is_qualified else frozenset()


def _spellings(names: Sequence[str], wanted: set[str]) -> _Spellings:
    return _merged([{name.lower(): frozenset([name])} for name in names if name.lower() in wanted])


def _merged(parts: Sequence[_Spellings]) -> _Spellings:
    merged: dict[str, frozenset[str]] = {}
    for name, found in itertools.chain(*(part.items() for part in parts)):
        merged[name] = merged.get(name, frozenset()) | found
    return merged


def _listed(columns: Item) -> _Spellings:
    names = [token.value for token in Group(items=[columns]).tokens()]
    return _spellings(names, {name.lower() for name in names})


def _nested_names(fields: Sequence[pa.Field]) -> Iterator[str]:
    for field in fields:
        if field.type.num_fields and not is_variant(field):
            yield from field.type.names if pa.types.is_struct(field.type) else ()
            yield from _nested_names(child_fields(field.type))


def _spelled(word: Token, name: str) -> Token:
    return word._replace(kind="quoted", text=quoted(name))


def _is_alias(items: list[Item], place: int) -> bool:
    return place > 0 and split_alias(items[place - 1 : place + 1])[1] is not None


def _names(group: Group, call: str) -> Iterator[tuple[list[Item], int, Token]]:
    """The words that may name a column or an alias."""
    for place, item in enumerate(group.items):
        if isinstance(item, Group):
            yield from _names(item, group.items[place - 1].keyword if place else "")
        elif (
            item.kind == "word"
            and may_be_column(group.items, place, call)
            and not _is_dotted(group.items, place)
        ):
            yield group.items, place, item


def _is_dotted(items: list[Item], place: int) -> bool:
    return place + 1 < len(items) and items[place + 1].keyword == "."
