"""Brackets `a IS DISTINCT FROM b`. DataFusion's parser takes a following AND or OR into `b`."""

from ..brackets import Group, Item, fill
from ..long_lists import operator_keywords
from ..operands import BEFORE_OPERAND, with_names_marked

_CONNECTIVES = ("AND", "OR", "XOR")


def bracket_distinct_from(group: Group) -> None:
    keywords = operator_keywords(with_names_marked(group.items))
    written = [item.keyword for item in group.items]
    items: list[Item] = []
    start, is_open = 0, False
    for index, (item, keyword) in enumerate(zip(group.items, keywords, strict=True)):
        if is_open and keyword in _CONNECTIVES:
            items[start:] = fill("({test})", test=items[start:])
        items.append(item)
        is_open |= written[max(index - 1, 0) : index + 1] == ["DISTINCT", "FROM"]
        is_infix = keyword == "NOT" and len(items) > start + 1
        if (keyword in BEFORE_OPERAND and not is_infix) or _ends_prefix(group, written, index):
            start, is_open = len(items), False
    group.items = items


def _ends_prefix(group: Group, written: list[str], index: int) -> bool:
    """Whether an expression starts after it, though it is no boundary elsewhere."""
    words = tuple(written[max(index - 2, 0) : index + 1])
    is_key = words[-1] == ":" and group.opener is not None and group.opener.text == "{"
    is_quantifier = words[-2:] == ("SELECT", "ALL") or words == ("DISTINCT", "ON", "()")
    return is_key or is_quantifier or words[:-1] == ("|", ">")
