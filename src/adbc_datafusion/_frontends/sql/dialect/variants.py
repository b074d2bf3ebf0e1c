"""The shorthand `v:a.b[0]::int`, casts to and from variants, and calls of variant functions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias, TypeGuard

from .... import _variant
from ...._engine.session import quoted
from ...._errors import InvalidArgument
from ...._types import is_variant
from ...variant.functions import (
    FUNCTION_NAMES,
    LENIENT,
    PARSE,
    PLACEHOLDERS,
    STRICT,
    TO_VARIANT,
    TRY_PARSE,
    Getter,
)
from ..brackets import Group, Item, fill, nest
from ..context import Context
from ..lexer import Token, string_literal
from ..operands import column_name, ends_operand, is_subscript, operand_start, with_names_marked
from ..selects import AFTER_SORT_KEY, Select, is_wildcard, selects_of, split_alias

_Read: TypeAlias = tuple[list[Item], list[Item]]
"""A variant and a path."""

_CASTS = {"CAST": STRICT, "TRY_CAST": LENIENT}
# The engine lacks these types, so a cast to one goes by way of a variant, whatever is cast.
_OUR_TYPES = frozenset(
    ("VARIANT", "MAP", "BINARY", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_NS", "TIMESTAMPTZ_NS")
)
_SIGNS = frozenset((":", *_OUR_TYPES, *map(str.upper, FUNCTION_NAMES)))
_MAKERS = (PARSE, TRY_PARSE, TO_VARIANT)
_TYPE_ENDINGS = (
    ("PRECISION",),
    ("VARYING",),
    ("UNSIGNED",),
    ("WITH", "TIME", "ZONE"),
    ("WITHOUT", "TIME", "ZONE"),
)


@dataclass(eq=False)
class _Rewritten(Group):
    """Items without brackets that stand for `original`, and count as one operand."""

    original: list[Token] = field(default_factory=list)
    read: _Read | None = None
    """If it is sure to give a variant: a variant and a path that give the same."""


def rewrite_variants(tree: Group, context: Context) -> None:
    if not _SIGNS.isdisjoint(tree.keywords()):
        _Rewriter(context).run(tree)


def cast_variant_columns(tree: Group, context: Context) -> None:
    """Gives the cast of a name that is seen to be a variant's the types and the name of a path's.

    A rule finds the casts of other variants.
    """
    if context.scope.variants.are_used:
        fields = context.columns()
        names = {field.name.lower(): True for field in fields}
        names |= {field.name.lower(): False for field in fields if not is_variant(field)}
        _Rewriter(context, names).run(tree)


class _Rewriter:
    def __init__(self, context: Context, names: dict[str, bool] | None = None) -> None:
        self._functions, self._parameters = context.scope.variants, context.scope.parameters
        self._knows_tables, self._names = names is not None, names or {}
        """Whether every column and alias so far that has this name is a variant."""

    def run(self, tree: Group) -> None:
        self._rewrite(tree)
        tree.items = nest(list(tree.tokens())).items

    def _rewrite(self, group: Group, is_slice: bool = False) -> None:
        """From left to right. A colon is no path in `list[a:b]`, nor after the key in `{a: b}`."""
        items, index = group.items, 0
        for query in filter(_is_query, items):  # first, for the aliases that they define
            self._rewrite(query)
        done: list[Item] = []
        is_entries = awaits_key = group.opener is not None and group.opener.text == "{"
        while index < len(items):
            item, end = items[index], index + 1
            if isinstance(item, Group):
                self._brackets(done, item)
            elif item.text == "::" and end < len(items):
                end = _type_end(items, end)
                self._cast(done, items[index:end])
            elif item.text == ":" and not (is_slice or awaits_key):
                steps, end = _steps(items, end)
                self._shorthand(done, steps, items[index:end])
            else:
                end = _type_end(items, index) if _opens_type(items, index) else end
                done += items[index:end]
                awaits_key = is_entries if item.text == "," else awaits_key and item.text != ":"
            index = end
        group.items = done
        for select in reversed(selects_of(group)):
            for value, alias in (split_alias(done[part]) for part in select.parts("SELECT")):
                if alias and self._names.get(name := alias.value.lower(), self._knows_tables):
                    self._names[name] = self._is_variant(value)
            _name_as_written(select)

    def _brackets(self, done: list[Item], group: Group) -> None:
        name = done[-1] if done and group.is_parentheses else None
        if not _is_query(group):
            is_applied = bool(done) and ends_operand(done[-1]) and done[-1].keyword != "ARRAY"
            self._rewrite(group, is_subscript(group) and is_applied)
        keywords = _keywords(group.items)
        before = done[-2].keyword if len(done) > 1 else ""
        if not isinstance(name, Token) or before in (".", "WITH", "RECURSIVE", "AS"):
            done.append(group)
        elif name.kind != "string" and name.value in FUNCTION_NAMES:
            done[-1] = self._call(name.value, group, _original([name, group]))
        elif name.keyword in _CASTS and "AS" in keywords[1:-1]:
            operand, kind = group.items[: (at := keywords.index("AS"))], group.items[at + 1 :]
            cast = self._casting(_CASTS[name.keyword], operand, kind, [name, group])
            done[-1:] = [cast] if cast else [name, group]
        else:
            done.append(group)

    def _shorthand(self, done: list[Item], steps: _variant.Path, suffix: list[Item]) -> None:
        if not steps or (start := _operand_start(done)) == len(done):
            done += suffix
            return
        read = done[start:], fill(string_literal(_variant.format_path(steps)))
        done[start:] = [self._get(Getter(LENIENT, "variant"), read, _original(read[0] + suffix))]

    def _cast(self, done: list[Item], suffix: list[Item]) -> None:
        operand = done[(start := _operand_start(done)) :]
        if operand and (cast := self._casting(STRICT, operand, suffix[1:], operand + suffix)):
            done[start:] = [cast]
        else:
            done += suffix

    def _casting(
        self, function: str, operand: list[Item], kind: list[Item], written: list[Item]
    ) -> _Rewritten | None:
        """None leaves it to the engine, and to a rule if the operand turns out to be a variant."""
        if (read := _read(operand)) is None:
            if _OUR_TYPES.isdisjoint(_keywords(kind)) and not self._is_variant(operand):
                return None
            read = self._plain(TO_VARIANT, [operand]), fill("'$'")
        text = _text(_original(kind))
        while text.endswith("[]"):
            text = f"array<{text[:-2]}>"
        return self._get(Getter.of(function, text), read, _original(written))

    def _call(self, name: str, group: Group, original: list[Token]) -> _Rewritten:
        arguments = group.split_at_commas() if group.items else []
        if not all(arguments):
            raise InvalidArgument(f"SQL error: an argument is missing in a call of {name}")
        if name in (STRICT, LENIENT):
            texts = [self._constant(argument) for argument in arguments]
            getter = Getter.called(name, texts)
            return self._get(getter, (arguments[0], arguments[1]), original)
        call = self._plain(name, arguments)
        return _Rewritten(
            None, call, None, original, (call, fill("'$'")) if name in _MAKERS else None
        )

    def _plain(self, function: str, arguments: list[list[Item]]) -> list[Item]:
        name = self._functions.plain(function, len(arguments))
        is_placeholder = name in PLACEHOLDERS
        template = quoted(name) + "(arrow_typeof({x}))" if is_placeholder else name + "({x})"
        return fill(template, x=arguments[0])

    def _get(self, getter: Getter, read: _Read, original: list[Token]) -> _Rewritten:
        name = Token("quoted", quoted(self._functions.getter(getter)))
        call = [name, *fill("({variant}, {path})", variant=read[0], path=read[1])]
        return _Rewritten(
            None, call, None, original, read if getter.type_name == "variant" else None
        )

    def _constant(self, argument: list[Item]) -> str | None:
        if len(argument) > 1 or not isinstance(token := argument[0], Token):
            return None
        if token.kind == "parameter" and token.text[1:] in self._parameters:
            value = self._parameters[token.text[1:]].as_py()
            return value if isinstance(value, str) else None
        return token.value if token.text[0] == "'" else None

    def _is_variant(self, value: list[Item]) -> bool:
        match value:
            case [Token(value="unnest"), Group(items=[_Rewritten(original=[name, *_])])]:
                return name.value in ("variant_elements", "variant_values")
            case [Token(value="coalesce"), Group() as arguments]:
                return any(map(self._is_variant, arguments.split_at_commas()))
            case [Token(value=name), Group()] if getter := self._functions.getters.get(name):
                return getter.type_name == "variant"
        return bool(_read(value)) or self._names.get((column_name(value) or "").lower(), False)


def _read(operand: list[Item]) -> _Read | None:
    match operand:
        case [_Rewritten(read=read)]:
            return read
        case [Group(is_parentheses=True, items=items)]:
            return _read(items)
    return None


def _is_query(item: Item) -> TypeGuard[Group]:
    return isinstance(item, Group) and item.is_query


def _keywords(items: list[Item]) -> list[str]:
    return [item.keyword for item in items]


def _operand_start(done: list[Item]) -> int:
    """Of the operand at the end, or the end itself. It looks no further back than it must."""
    if _keywords(done[-1:]) in (["NULL"], ["TRUE"], ["FALSE"]) and _keywords(done[-2:-1]) != ["."]:
        return len(done) - 1
    places = range(len(done) - 1, 0, -1)
    first = next((place for place in places if done[place].keyword in (",", "AND", "OR")), 1) - 1
    marked = with_names_marked([*done[first:], Token("symbol", "::")])
    start = operand_start(marked, len(marked) - 1)
    return len(done) if start is None else first + start


def _steps(items: list[Item], start: int) -> tuple[_variant.Path, int]:
    """The path that follows a colon, and where it ends. Keys keep their letter case."""
    steps: list[str | int] = []
    while True:
        is_dotted = start < len(items) and items[start].keyword == "."
        match items[start + is_dotted : start + is_dotted + 1]:
            case [Token(kind="word" | "quoted") as name] if is_dotted == bool(steps):
                steps.append(name.value if name.text[0] in '"`' else name.text)
            case [Group(opener=Token(text="["), closer=Token(), items=[Token() as key])] if (
                not is_dotted and (key.text.isdecimal() or key.text[0] in "'\"")
            ):
                steps.append(int(key.text[:20]) if key.text.isdecimal() else key.value)
            case _:
                return tuple(steps), start
        start += 1 + is_dotted


def _opens_type(items: list[Item], index: int) -> bool:
    """Whether `STRUCT<` or its like is there. Such a type's colons are no paths."""
    is_nested = items[index].keyword in ("ARRAY", "MAP", "STRUCT")
    return is_nested and _keywords(items[index + 1 : index + 2]) == ["<"]


def _type_end(items: list[Item], start: int) -> int:
    end, depth = start + 1, 0
    while end < len(items) and (depth or _opens_type(items, end - 1)):
        depth += (items[end].keyword == "<") - (items[end].keyword == ">")
        end += 1
    while True:
        words = tuple(_keywords(items[end : end + 3]))
        match items[end : end + 1]:
            case [Group(is_parentheses=True) | Group(opener=Token(text="["), items=[])]:
                end += 1
            case _ if ending := next((e for e in _TYPE_ENDINGS if words[: len(e)] == e), None):
                end += len(ending)
            case _:
                return end


def _name_as_written(select: Select) -> None:
    """A result that was rewritten, and has no alias, gets its own text for one."""
    items = select.items
    names = {
        part.stop: _text(_original(items[part]))
        for part in select.parts("SELECT")
        if any(map(_is_rewritten, items[part]))
        and not (split_alias(items[part])[1] or is_wildcard(items[part]))
    }
    # With DISTINCT, the engine does not find an aliased result by its expression.
    for part in reversed(select.parts("ORDER")):
        ends = (at for at in range(part.start, part.stop) if items[at].keyword in AFTER_SORT_KEY)
        key = slice(part.start, next(ends, part.stop))
        if (name := _text(original := _original(items[key]))) in names.values():
            items[key] = [_Rewritten(None, fill(quoted(name)), None, original)]
    for end, name in reversed(names.items()):
        items.insert(end, _Rewritten(None, fill("AS " + quoted(name))))


def _is_rewritten(item: Item) -> bool:
    return isinstance(item, Group) and (
        isinstance(item, _Rewritten) or any(map(_is_rewritten, item.items))
    )


def _original(items: list[Item]) -> list[Token]:
    def written(item: Item | None) -> Iterator[Token]:
        if isinstance(item, _Rewritten):
            yield from item.original
        elif isinstance(item, Group):
            for part in (item.opener, *item.items, item.closer):
                yield from written(part)
        elif item is not None:
            yield item

    return [token for item in items for token in written(item)]


def _text(tokens: list[Token]) -> str:
    """On one line."""
    return "".join(" " * bool(token.space) + token.text for token in tokens).lstrip()
