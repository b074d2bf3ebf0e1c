"""Finds where an operand starts, among the items of one level of brackets."""

from .brackets import Group, Item
from .lexer import Token
from .long_lists import BOUNDARIES

COMPARISONS = frozenset(("=", "<>", "!=", "<", "<=", ">", ">="))
BEFORE_OPERAND = BOUNDARIES | {"AND", "OR", "NOT", "XOR", "BY", "DISTINCT"}
"""Each binds less tightly than a comparison."""
BEFORE_SETS = frozenset(("IN", "ANY", "SOME", "ALL"))
UNRESERVED = frozenset(("ZONE", "OFFSET", "LIMIT", "VALUES", "GROUP", "ORDER", "WINDOW"))
"""Keywords that columns are named by."""

_AFTER_NAMES = COMPARISONS | {"::", "/", "*", "%", ".", ",", "IS", "AS"}
_NO_NAMES = BEFORE_OPERAND | {
    *("ALL", "BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP", "ZONE", "FOR", "DIV", "PLACING"),
    *("BOTH", "LEADING", "TRAILING", "NULL", "TRUE", "FALSE", "UNKNOWN"),
}
_EDGE = Token("symbol", "")
_BEFORE_OTHER_NAMES = ("::", "FROM", "JOIN", "INTERVAL", "NULLS", "CURRENT", "OVER")
_TAKE_FROM = ("EXTRACT", "SUBSTRING", "TRIM", "OVERLAY")
_LAST_OF_TYPES = ("PRECISION", "VARYING", "UNSIGNED")
# The words that tie a part of an operand to the part before it.
_LINKS = (("WITHIN", "GROUP"), ("OVER",), ("FILTER",), (".",), ("::",))


def is_name(item: Item) -> bool:
    is_word = isinstance(item, Token) and item.kind in ("word", "quoted")
    return is_word and item.keyword not in _NO_NAMES


def has_name(items: list[Item]) -> bool:
    tokens = Group(None, items).tokens()
    return any(is_name(token) or token.keyword in UNRESERVED for token in tokens)


def with_names_marked(items: list[Item]) -> list[Item]:
    """The same text, but a keyword that is a name counts as quoted, and a pipe's as a symbol."""
    marked = list(items)
    keywords = ["", "", *[item.keyword for item in items], ""]
    for index, item in enumerate(items):
        is_usual = item.keyword not in UNRESERVED and keywords[index + 1] not in (".", ">")
        if is_usual or not isinstance(item, Token) or item.kind != "word":
            continue
        earlier, before, word, after = keywords[index : index + 4]
        if (earlier, before) == ("|", ">"):
            marked[index] = item._replace(kind="symbol")
        elif word in _NO_NAMES and before == ".":
            marked[index] = item._replace(kind="quoted")
        elif word in UNRESERVED and before != "TIME":
            is_subscripted = after == "()" and is_subscript(items[index + 1])
            if before == "/" or after in _AFTER_NAMES or is_subscripted:
                marked[index] = item._replace(kind="quoted")
    return marked


def is_subscript(item: Item) -> bool:
    return isinstance(item, Group) and item.opener is not None and item.opener.text == "["


def column_name(items: list[Item]) -> str | None:
    """Of `a` or `t.a`."""
    last = items[-1] if len(items) % 2 else None
    is_dotted = all(map(is_name, items[::2])) and all(item.keyword == "." for item in items[1::2])
    return last.value if is_dotted and isinstance(last, Token) else None


def may_be_column(items: list[Item], place: int, call: str) -> bool:
    """Or a table, a field or an alias. `call` is the word before the brackets around `items`."""
    earlier, before, word = [_EDGE, _EDGE, *items[max(place - 2, 0) : place + 1]][-3:]
    after = items[place + 1] if place + 1 < len(items) else _EDGE
    takes_value = before.keyword == "FROM" and (call in _TAKE_FROM or earlier.keyword == "DISTINCT")
    return not (
        (isinstance(after, Group) and after.is_parentheses)
        or "string" in (getattr(after, "kind", ""), getattr(before, "kind", ""))  # DATE '…' DAY
        or (before.keyword in _BEFORE_OTHER_NAMES and not takes_value)
        or (call == "EXTRACT" and place == 0)
        or (call in ("CAST", "TRY_CAST") and before.keyword == "AS")
        or earlier.keyword == "INTERVAL"
        or after.keyword in ("BY", ":", "=>")
        or (word.keyword, after.keyword) == ("TIME", "ZONE")
        or (before.keyword, word.keyword) == ("TIME", "ZONE")
    )


def ends_operand(item: Item) -> bool:
    return isinstance(item, Group) or is_name(item) or _is_literal(item)


def operand_start(items: list[Item], end: int) -> int | None:
    """Of the column, call, literal or bracket that ends there. None when in doubt."""
    index = end - 1
    while index > 0:
        item, before = items[index], items[index - 1]
        words = tuple(other.keyword for other in items[max(index - 2, 0) : index])
        if link := next((link for link in _LINKS if words[-len(link) :] == link), None):
            index -= 1 + len(link)
        elif item.keyword == "NULLS" and before.keyword in ("IGNORE", "RESPECT"):
            index -= 2
        elif words == ("ON", "()") and index > 2 and items[index - 3].keyword == "DISTINCT":
            break
        elif _is_applied(item, before):
            index -= 1
        elif isinstance(item, Group):
            is_set = before.keyword in BEFORE_SETS and words != ("SELECT", "ALL")
            return None if is_set else index
        elif _is_literal(before) or (item.keyword in _LAST_OF_TYPES and is_name(before)):
            return None  # the end of `INTERVAL '1' DAY` or of a type
        else:
            break
    return index if index >= 0 and ends_operand(items[index]) else None


def _is_applied(item: Item, before: Item) -> bool:
    """As arguments, a subscript or the text of `DATE '…'` are."""
    if isinstance(item, Token):
        return item.kind == "string" and is_name(before)
    if item.is_parentheses:
        return is_name(before) and before.keyword not in BEFORE_SETS
    return ends_operand(before) if is_subscript(item) else before.keyword == "MAP"


def _is_literal(item: Item) -> bool:
    return isinstance(item, Token) and item.kind in ("string", "number", "parameter")


def is_column(operand: list[Item]) -> bool:
    return all(
        not isinstance(item, Group)
        and (item.kind in ("word", "quoted") or item.text == ".")
        and item.keyword not in ("NULL", "TRUE", "FALSE")
        for item in operand
    )
