"""Tells the lexer which columns to build, and finishes them. A value must fit its column."""

import bisect
import collections
import enum
import functools
import itertools
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from .._errors import NotSupported
from .._native import _json
from .._schemas import child_fields, describe, put_together
from .._types import as_views, is_variant, variant_field
from .._variant import Extracted, Path, get
from .kinds import INTEGERS, Kind
from .lexing import Fault, Lexing, excerpt

# Bounds a batch when rows have few of very many columns.
_MAX_CELLS = 4 << 20
_WIDER_SAMPLE = (
    'set the option `infer` to "all", or name the column in `types` or in `variant_columns`'
)
_LOCATED_TYPE = pa.struct([("text", pa.binary()), ("place", pa.int64())])
# The types that the lexer builds, and the kinds that it takes for each without loss.
_BUILT = {
    pa.bool_(): Kind.BOOLEAN,
    pa.int64(): Kind.INTEGER | Kind.LONG,
    pa.float64(): Kind.INTEGER | Kind.FLOAT,
}
# The same for a variant's casts. Its fractions are decimals, which round otherwise.
_CAST_ALIKE = {**_BUILT, pa.float64(): Kind.INTEGER, pa.string(): Kind.STRING}

FieldPaths: TypeAlias = Collection[tuple[str, ...]]
"""The parts of a struct that are used. The empty path is all of it."""
WHOLE: FieldPaths = ((),)
_Finish: TypeAlias = Callable[[pa.Array], pa.Array]


class Rule(enum.IntFlag):
    """How the lexer treats a column, beside the kinds that it holds. See columns.h."""

    REFUSES_NEW_KEYS = 1 << 16
    REFUSES_OTHER_CASE = 1 << 17
    """SQL folds the names of a schema, and `userid` must not read `userId` as all nulls."""
    LOCATED = 1 << 18
    """It is left as text for Arrow to parse, with the segment and offset of each value."""
    OR_VARIANT = 1 << 19
    """A struct whose first field takes the values that it holds, and whose second all others."""
    PRESENCE = 1 << 20
    """It is true wherever there is a value."""


class Member(NamedTuple):
    """A key of the rows or of a struct, to be read as a column."""

    field: pa.Field
    is_declared: bool
    """A type that the user gave also reads quoted numbers, and picks among keys."""
    used: FieldPaths = WHOLE
    """With none, the key is only looked for, so that another letter case is refused."""


class _Node(NamedTuple):
    rule: int
    name: str
    type: pa.DataType | None = None
    is_declared: bool = False


def check_readable(field: pa.Field) -> None:
    """Refuse a declared type that no JSON value has."""
    if is_variant(field):
        return
    if not _kinds_held(field.type, is_declared=True):
        raise NotSupported(
            f"column {field.name}: JSON cannot be read as {describe(field.type)}", column=field.name
        )
    for child in child_fields(field.type):
        check_readable(child)


def used_part(field: pa.Field, used: FieldPaths) -> pa.Field:
    """A struct with only the fields that are used."""
    if () in used or is_variant(field) or not pa.types.is_struct(field.type):
        return field
    return field.with_type(pa.struct(itertools.starmap(used_part, _used_in(field.type, used))))


def _used_in(struct: pa.StructType, used: FieldPaths) -> list[tuple[pa.Field, FieldPaths]]:
    return [
        (child, inside)
        for child in struct
        if (inside := [path[1:] for path in used if path[:1] in ((), (child.name,))])
    ]


class Columns:
    """Say what is wanted with the `add` methods. Then `read` may run on many threads at once."""

    def __init__(self) -> None:
        self._nodes: list[_Node] = []
        self._paths: list[tuple[bytes | int, ...]] = []
        self._fields: list[pa.Field] = []
        self._finishes: list[Callable[[pa.Array], Mapping[str, pa.Array]]] = []

    @property
    def most_rows(self) -> int:
        return max(_MAX_CELLS // max(len(self._nodes), 1), 1)

    def add_members(
        self, members: Sequence[Member], refuses_new_keys: bool, declared_keys: Collection[str]
    ) -> None:
        """Keys of the rows. `declared_keys` must be found in their own letter case."""
        self._nodes.append(_Node(Kind.OBJECT | Rule.REFUSES_NEW_KEYS * refuses_new_keys, ""))
        stored, finishes = self._add_fields(members, "", declared_keys)
        self._add(
            (),
            pa.field("", stored),
            lambda rows: dict(zip(stored.names, _finished(finishes, rows), strict=True)),
        )

    def add_rows(self, name: str) -> None:
        """Each whole row, as a variant."""
        self._nodes.append(_Node(0, name))
        self._add((), variant_field(""), lambda variants: {name: variants})

    def add_presence(self, name: str, path: Path) -> None:
        """True where a row has any value at the path, and null elsewhere."""
        self._nodes.append(_Node(Rule.PRESENCE, name))
        self._add(path, pa.field("", pa.bool_()), lambda found: {name: found})

    def add_cast(
        self,
        target: pa.Field,
        column: str,
        path: Path,
        time_zone: str,
        error_name: str | None,
        raises: bool = False,
    ) -> None:
        """What `try_variant_get` gives, and under `error_name` what `variant_get` raises.

        With `raises`, the read itself fails for a value that cannot be cast.
        """

        def cast(variants: pa.Array) -> Extracted:
            metadata, value = variants.flatten()
            is_strict = raises or bool(error_name)
            found = get(metadata, value, (), target, time_zone=time_zone, with_errors=is_strict)
            if raises:
                found.raise_first()
            return found

        def cast_others(either: pa.Array) -> Extracted:
            fitting, others = either.field(0), either.field(1)
            if others.null_count == len(others):
                return Extracted(fitting)
            values, errors = cast(others)
            return Extracted(pc.coalesce(fitting, values), errors)

        def finish(found: pa.Array) -> dict[str, pa.Array]:
            values, errors = cast(found) if kinds is None else cast_others(found)
            if values.type == pa.string():
                values = as_views(values)
            if not error_name:
                return {target.name: values}
            return {target.name: values, error_name: errors or pa.nulls(len(found), pa.string())}

        stored = variant_field("other")
        if (kinds := _CAST_ALIKE.get(target.type)) is not None:
            self._nodes += _Node(Rule.OR_VARIANT, column), _Node(kinds | Kind.NULL, column)
            stored = pa.field("", pa.struct([("fitting", target.type), stored]))
        self._nodes.append(_Node(0, column))
        self._add(path, stored, finish)

    def read(self, lexing: Lexing) -> dict[str, pa.Array]:
        stored, paths, rules = self._request
        try:
            built = lexing.lex(_json.read, stored.__arrow_c_schema__(), paths, rules)
        except ValueError as failure:
            raise self._fault(lexing, *failure.args) from None
        array = pa.Array._import_from_c_capsule(stored.__arrow_c_schema__(), built)
        columns: dict[str, pa.Array] = {}
        for number, finish in enumerate(self._finishes):
            columns |= finish(array.field(number))
        return columns

    @functools.cached_property
    def _request(self) -> tuple[pa.DataType, tuple[tuple[bytes | int, ...], ...], tuple[int, ...]]:
        return pa.struct(self._fields), tuple(self._paths), tuple(int(n.rule) for n in self._nodes)

    def _add(
        self, path: Path, stored: pa.Field, finish: Callable[[pa.Array], Mapping[str, pa.Array]]
    ) -> None:
        self._paths.append(tuple(s.encode() if isinstance(s, str) else s for s in path))
        self._fields.append(stored)
        self._finishes.append(finish)

    def _add_fields(
        self, members: Sequence[Member], prefix: str, declared_keys: Collection[str]
    ) -> tuple[pa.DataType, list[_Finish | None]]:
        spellings = collections.Counter(key.lower() for key in declared_keys)
        added = [
            self._add_node(
                member,
                prefix + member.field.name,
                Rule.REFUSES_OTHER_CASE * (spellings[member.field.name.lower()] == 1),
            )
            for member in members
        ]
        return pa.struct(stored for stored, _ in added), [finish for _, finish in added]

    def _add_node(self, member: Member, name: str, rule: int) -> tuple[pa.Field, _Finish | None]:
        """The field that the lexer builds, and what makes the member of that, if it differs."""
        field, is_declared, used = member
        kind = field.type
        if not used:
            self._nodes.append(_Node(rule | Rule.PRESENCE, name))
            return pa.field(field.name, pa.bool_()), None
        if is_variant(field):
            self._nodes.append(_Node(rule, name))
            return variant_field(field.name), None
        rule |= _kinds_held(kind, is_declared)
        finish: _Finish | None = None
        if pa.types.is_struct(kind):
            rule |= Rule.REFUSES_NEW_KEYS * (() in used and not is_declared)
            self._nodes.append(_Node(rule, name, kind, is_declared))
            members = [Member(child, is_declared, inside) for child, inside in _used_in(kind, used)]
            stored, finishes = self._add_fields(members, name + ".", kind.names * is_declared)
            if stored != (wanted := used_part(field, used).type):
                finish = functools.partial(_finish_struct, wanted, finishes)
        elif pa.types.is_list(kind):
            self._nodes.append(_Node(rule, name, kind, is_declared))
            item, finish_item = self._add_node(
                Member(kind.value_field, is_declared), name + "[]", 0
            )
            stored = pa.list_(item)
            if stored != kind:
                finish = functools.partial(_finish_list, kind, finish_item)
        elif kind == pa.string() or (kind in _BUILT and not is_declared):
            self._nodes.append(_Node(rule, name, stored := kind, is_declared))
        else:
            self._nodes.append(node := _Node(rule | Rule.LOCATED, name, kind, is_declared))
            stored, finish = _LOCATED_TYPE, functools.partial(_parse_texts, node)
        return pa.field(field.name, stored), finish

    def _fault(
        self, lexing: Lexing, reason: str, segment: int, start: int, end: int, number: int
    ) -> Fault:
        node, text = self._nodes[number], bytes(lexing.block[segment].text[start:end])
        column = node.name or None
        if reason == "new key":
            key = json.loads(text.decode(errors="replace")).encode(errors="replace").decode()
            column = f"{node.name}.{key}" if node.name else key
            problem = f"this key is not in the sampled rows; {_WIDER_SAMPLE}"
        elif reason == "other case":
            problem = f"the key is spelled {excerpt(text)}, and so must the declared column be"
        elif reason == "misfit":
            problem = f"{excerpt(text)} {_misfit(node)}"
        elif reason == "not UTF-8":
            problem = f"{excerpt(text)} is not UTF-8"
        else:
            problem = f"bad JSON: {reason}, at {excerpt(text)!r}"
        return Fault(problem, segment, start, column)


def _finish_struct(kind: pa.DataType, finishes: list[_Finish | None], array: pa.Array) -> pa.Array:
    return put_together(array, kind, _finished(finishes, array))


def _finished(finishes: list[_Finish | None], struct: pa.Array) -> list[pa.Array]:
    fields = map(struct.field, range(len(finishes)))
    return [finish(f) if finish else f for f, finish in zip(fields, finishes, strict=True)]


def _finish_list(kind: pa.DataType, finish_item: _Finish | None, array: pa.Array) -> pa.Array:
    return put_together(array, kind, [finish_item(array.values) if finish_item else array.values])


def _parse_texts(node: _Node, located: pa.Array) -> pa.Array:
    texts = located.field(0)

    def parse(count: int) -> pa.Array | None:
        try:
            return _cast(texts[:count], node.type)
        except pa.ArrowInvalid:
            return None

    if (parsed := parse(len(texts))) is not None:
        return parsed
    row = bisect.bisect_left(range(len(texts)), True, key=lambda row: parse(row + 1) is None)
    segment, offset = divmod(located.field(1)[row].as_py(), 1 << 32)
    raise Fault(f'"{excerpt(texts[row].as_py())}" {_misfit(node)}', segment, offset, node.name)


def _cast(texts: pa.BinaryArray, kind: pa.DataType) -> pa.Array:
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), kind)
    # Parsing refuses what is not ASCII, so there is no need to check for UTF-8 first.
    texts = texts.view(pa.string())
    if pa.types.is_time(kind):
        moments = pc.binary_join_element_wise("1970-01-01", texts, " ")
        return moments.cast(pa.timestamp(kind.unit)).cast(kind)
    return texts.cast(kind)


def _kinds_held(kind: pa.DataType, is_declared: bool) -> Kind:
    types, quoted = pa.types, Kind.STRING if is_declared else Kind(0)
    if kind in _BUILT and not is_declared:
        return _BUILT[kind]
    if types.is_string(kind):
        return ~Kind(0)
    if types.is_boolean(kind):
        return Kind.BOOLEAN | quoted
    if types.is_integer(kind):
        return INTEGERS | quoted
    if types.is_floating(kind) or types.is_decimal(kind):
        return INTEGERS | Kind.FLOAT | quoted
    if types.is_date(kind) or types.is_time(kind) or types.is_timestamp(kind):
        return Kind.STRING
    if types.is_struct(kind):
        return Kind.OBJECT
    if types.is_list(kind):
        return Kind.ARRAY
    return Kind.NULL if types.is_null(kind) else Kind(0)


def _misfit(node: _Node) -> str:
    name = describe(node.type)
    if pa.types.is_nested(node.type):
        name = "object" if pa.types.is_struct(node.type) else "array"
    return f"is no {name}" + f", as the sampled values are; {_WIDER_SAMPLE}" * (
        not node.is_declared
    )
