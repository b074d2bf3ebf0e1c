"""Lets two results have one name or expression, as in `SELECT id, id::varchar`.

The engine needs a name for each. So the later one gets an alias, and then its own name back, with a
mark at the end that the result's schema leaves out.
"""

import itertools
import re
from collections.abc import Hashable, Iterator

from ...._engine.session import Frame, quoted
from ...._engine.sql import name_without_alias
from ..brackets import Group, Item, fill
from ..context import Context
from ..lexer import Token
from ..selects import SEE_ALIASES, Select, is_wildcard, selects_of, split_alias

_MARK = re.compile("\x1f#\\d+$")


def mark_same_names(group: Group, context: Context) -> None:
    """It may mark a name that would not have clashed, which `own_names` undoes."""
    keywords = [item.keyword for item in group.items]
    if keywords[:1] in (["DESCRIBE"], ["DESC"]) or ("BY", "NAME") in itertools.pairwise(keywords):
        return
    selects = selects_of(group)
    for select in reversed(selects):
        for part, name in reversed(list(_repeated(select, is_alone=len(selects) == 1))):
            value, _ = split_alias(group.items[part])
            group.items[part] = [*value, *fill("AS " + quoted(f"{name}\x1f#{part.start}"))]
    for before, item in zip(["", *keywords], group.items, strict=False):
        if isinstance(item, Group) and before in ("", "UNION", "INTERSECT", "EXCEPT", "ALL"):
            mark_same_names(item, context)


def _repeated(select: Select, is_alone: bool) -> Iterator[tuple[slice, str]]:
    """Each such result, with its alias if it has one."""
    results = [(part, select.items[part]) for part in select.parts("SELECT")]
    has_wildcard = any(is_wildcard(result) for _, result in results)
    seen: set[Hashable] = set()
    for part, result in results:
        if is_wildcard(result):
            continue
        value, alias = split_alias(result)
        key = _likeness_of(result)
        may_be_starred = has_wildcard and len(key) == 1 and is_alone
        is_new_name = alias or isinstance(value[0], Group)
        if key in seen or (may_be_starred and not (is_new_name and _is_read_later(select, key[0]))):
            yield part, alias.value if alias else ""
        seen.add(key)


def _likeness_of(result: list[Item]) -> tuple[str, ...]:
    value, alias = split_alias(result)
    return (alias.value,) if alias else tuple(_likeness(value))


def _likeness(items: list[Item]) -> Iterator[str]:
    """The same for any two expressions that the engine calls alike.

    It prints no cast, and of a subquery only the name of its result.
    """
    in_type = False
    for index, item in enumerate(items):
        after = items[index + 1].keyword if index + 1 < len(items) else ""
        is_word = isinstance(item, Group) or item.kind == "word"
        in_type = item.keyword in ("::", "AS") or (in_type and is_word)
        if in_type or "." in (item.keyword, after) or item.keyword in ("CAST", "TRY_CAST"):
            continue
        if isinstance(item, Token):
            yield item.value
        elif parts := [part for select in selects_of(item) for part in select.parts("SELECT")]:
            yield from _likeness_of(item.items[parts[0]])
        else:
            yield from _likeness(item.items)


def _is_read_later(select: Select, name: str) -> bool:
    places = (place for clause in SEE_ALIASES for place in select.clauses.get(clause, ()))
    later = Group(items=[select.items[place] for place in places])
    return any(token.value == name for token in later.tokens())


def own_names(frame: Frame) -> list[str]:
    """Of its columns. Only a name that another column has too keeps its mark."""
    names: list[str] = frame.schema().names
    taken = set(names)
    for place, name in enumerate(names):
        if mark := _MARK.search(name):
            own = unmarked(name) or name_without_alias(frame, name)
            # To the engine, a cast that is called `t.id` clashes with the column `id` of `t`.
            is_taken = own in taken or own.rpartition(".")[2] in taken
            names[place] = own + mark[0] if is_taken else own
            taken.add(own)
    return names


def unmarked(name: str) -> str:
    return _MARK.sub("", name)
