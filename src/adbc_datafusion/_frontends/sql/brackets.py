"""Tokens as a tree of brackets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

from ..limits import MAX_NESTING, check_limit
from .lexer import Token, tokenize

SET_OPERATORS = ("UNION", "INTERSECT", "EXCEPT", "MINUS")
AFTER_FROM = ("SELECT", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "CASE": "END"}


@dataclass(eq=False)
class Group:
    """Brackets, or CASE and END, with what they enclose. The statement itself has neither."""

    opener: Token | None = None
    items: list["Item"] = field(default_factory=list)
    closer: Token | None = None
    keyword: ClassVar[str] = "()"

    @staticmethod
    def around(items: list["Item"]) -> "Group":
        return Group(Token("symbol", "("), items, Token("symbol", ")"))

    @property
    def is_parentheses(self) -> bool:
        return self.opener is not None and self.opener.text == "("

    @property
    def is_query(self) -> bool:
        first = self.items[0] if self.items else None
        if isinstance(first, Group):
            return first.is_query and bool(set_operators([item.keyword for item in self.items]))
        return first is not None and first.keyword in ("SELECT", "WITH", "VALUES")

    def split_at_commas(self) -> list[list["Item"]]:
        parts: list[list[Item]] = [[]]
        for item in self.items:
            if item.keyword == ",":
                parts.append([])
            else:
                parts[-1].append(item)
        return parts

    def groups(self) -> list["Group"]:
        """All those in it, each before the one around it, and then itself."""
        found = [self]
        for group in found:
            found += [item for item in group.items if isinstance(item, Group)]
        return list(dict.fromkeys(reversed(found)))

    def keywords(self) -> set[str]:
        """Of all its tokens, at any depth."""
        return {token.keyword for token in self.tokens()}

    def tokens(self) -> Iterator[Token]:
        pending: list[Item | None] = [self]
        while pending:
            if isinstance(item := pending.pop(), Group):
                pending += [item.closer, *reversed(item.items), item.opener]
            elif item is not None:
                yield item


Item: TypeAlias = Token | Group


def joined(parts: Iterable[list[Item]], separator: str) -> list[Item]:
    between = Token("word" if separator.isalpha() else "symbol", separator)
    return [item for part in parts for item in (between, *part)][1:]


def set_operators(keywords: list[str]) -> list[int]:
    """Where they stand. `SELECT * EXCEPT (a) FROM t` holds none."""
    return [
        index
        for index, keyword in enumerate(keywords)
        if keyword in SET_OPERATORS and keywords[index - 1] != "*"
    ]


def query_start(keywords: list[str]) -> int:
    """Past EXPLAIN, INSERT INTO and the common table expressions."""
    for index, keyword in enumerate(keywords):
        before, after = keywords[index - 1] if index else "", keywords[index + 1 : index + 2]
        defines_table = before in ("AS", "MATERIALIZED") or after == ["AS"]
        if keyword in ("SELECT", "VALUES") or (keyword == "()" and not defines_table):
            return index
    return 0


def defined_name(items: list[Item], index: int) -> tuple[str, Group | None] | None:
    """The name and columns in `name [(columns)] AS (…)`, when `index` is that of the last group."""
    match [item for item in items[max(index - 4, 0) : index] if item.keyword != "MATERIALIZED"]:
        case [*_, Token() as name, Group() as columns, Token(keyword="AS")]:
            return name.value, columns
        case [*_, Token() as name, Token(keyword="AS")]:
            return name.value, None
    return None


def fill(template: str, **parts: list[Item]) -> list[Item]:
    """The SQL text with each `{name}` replaced by those items."""

    def filled(item: Item) -> list[Item]:
        if isinstance(item, Token):
            return [item]
        if item.opener is not None and item.opener.text == "{":
            return _after_a_space(parts[item.items[0].keyword.lower()])
        return [Group(item.opener, [new for old in item.items for new in filled(old)], item.closer)]

    return [new for old in nest(tokenize(" " + template)).items for new in filled(old)]


def _after_a_space(items: list[Item]) -> list[Item]:
    """Otherwise `WHEN {x}` could become one word."""
    match items:
        case [Token(space="") as first, *others]:
            return [first._replace(space=" "), *others]
        case [Group(Token(kind="word", space="") as case, inner, closer), *others]:
            return [Group(case._replace(space=" "), inner, closer), *others]
    return items


def nest(tokens: list[Token]) -> Group:
    """A bracket that is never closed stays open, for DataFusion's parser to report."""
    open_groups = [Group()]
    awaited = [""]
    before = ""
    for token in tokens:
        is_key = before == ":" and awaited[-1] not in ("}", "]")  # as in the path v:end
        is_name = token.kind == "word" and (before in (".", "AS") or is_key)
        keyword = "" if is_name else token.keyword
        if keyword in _CLOSERS:
            group = Group(token)
            open_groups[-1].items.append(group)
            open_groups.append(group)
            awaited.append(_CLOSERS[keyword])
            check_limit("levels of nested brackets and CASE", len(open_groups) - 1, MAX_NESTING)
        elif keyword and keyword == awaited[-1]:
            open_groups.pop().closer = token
            awaited.pop()
        else:
            open_groups[-1].items.append(token)
        before = token.keyword
    return open_groups[0]
