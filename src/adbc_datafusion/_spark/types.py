"""Arrow columns as the types that Spark has. Spark's types are in the form of their JSON."""

import re
from typing import Any, TypeAlias

import pyarrow as pa
from pyarrow import types

from .._schemas import (
    child_fields,
    describe,
    is_any_list,
    plain_type,
    put_together,
    same_nesting,
    take_apart,
)
from .._types import SPARK_PRIMITIVES, is_variant

SparkType: TypeAlias = Any
"""A name such as `long`, or a dict for a nested type."""

_VARIANT = pa.struct(
    [
        pa.field("value", pa.binary(), nullable=False),
        pa.field("metadata", pa.binary(), nullable=False, metadata={"variant": "true"}),
    ]
)
_ARROW_TYPES = SPARK_PRIMITIVES | {"interval day to second": pa.duration("us")}
_SPARK_TYPES = {kind: name for name, kind in _ARROW_TYPES.items()} | {
    pa.uint8(): "short",
    pa.uint16(): "integer",
    pa.uint32(): "long",
    pa.uint64(): "decimal(20,0)",
    pa.float16(): "float",
    pa.date64(): "date",
}
_ARROW_TYPES_BY_PATTERN = {
    "variant": _VARIANT,
    r"string collate .*|(var)?char\(.*": pa.string(),
    r"interval (day|hour|minute|second).*": pa.duration("us"),
    r"time\(.*": pa.time64("ns"),
}


class Unreadable(ValueError):
    """A column holds a value that the type which Spark expects cannot hold."""


def spark_schema(schema: pa.Schema) -> SparkType:
    return spark_struct([(field.name, spark_type(field, field.name)) for field in schema])


def spark_struct(fields: list[tuple[str, SparkType]]) -> SparkType:
    members = [{"name": n, "type": kind, "nullable": True, "metadata": {}} for n, kind in fields]
    return {"type": "struct", "fields": members}


def spark_type(field: pa.Field, column: str) -> SparkType:
    if is_variant(field):
        return "variant"
    kind = plain_type(field.type)
    children = [spark_type(child, f"{column}.{child.name}") for child in child_fields(kind)]
    if types.is_struct(kind):
        return spark_struct(list(zip(kind.names, children, strict=True)))
    if types.is_map(kind):
        key, value = children
        return {"type": "map", "keyType": key, "valueType": value, "valueContainsNull": True}
    if is_any_list(kind):
        return {"type": "array", "elementType": children[0], "containsNull": True}
    if types.is_time(kind):
        return "string"  # Spark's own TIME is new, and off unless the session turns it on.
    if types.is_timestamp(kind):
        return "timestamp" if kind.tz else "timestamp_ntz"
    if types.is_duration(kind):
        return "interval day to second"
    if types.is_fixed_size_binary(kind):
        return "binary"
    if types.is_decimal128(kind) and kind.scale <= kind.precision <= 38 + min(kind.scale, 0):
        return f"decimal({kind.precision - min(kind.scale, 0)},{max(kind.scale, 0)})"
    if kind not in _SPARK_TYPES:
        raise TypeError(
            f"column {column!r} is {describe(kind)}, which Spark has no type for; "
            "cast it in a query, or leave it out with the option 'columns'"
        )
    return _SPARK_TYPES[kind]


def arrow_schema(schema: SparkType) -> pa.Schema:
    """The columns in which Spark takes rows of this schema."""
    return pa.schema(arrow_type(schema))


def arrow_type(kind: SparkType) -> pa.DataType:
    match kind:
        case {"type": "struct", "fields": fields}:
            return pa.struct(
                [pa.field(f["name"], arrow_type(f["type"]), f["nullable"]) for f in fields]
            )
        case {"type": "array", "elementType": element, "containsNull": nullable}:
            return pa.list_(pa.field("element", arrow_type(element), nullable))
        case {"type": "map", "keyType": key, "valueType": value, "valueContainsNull": nullable}:
            return pa.map_(arrow_type(key), pa.field("value", arrow_type(value), nullable))
        case {"type": "udt", "sqlType": stored}:
            return arrow_type(stored)
    if kind in _ARROW_TYPES:
        return _ARROW_TYPES[kind]
    if digits := re.fullmatch(r"decimal\((\d+),(-?\d+)\)", kind):
        return pa.decimal128(int(digits[1]), int(digits[2]))
    for pattern, found in _ARROW_TYPES_BY_PATTERN.items():
        if re.fullmatch(pattern, kind):
            return found
    raise TypeError(f"the format 'datafusion' cannot give Spark a column of the type {kind}")


def is_spark_variant(kind: pa.DataType) -> bool:
    return bool(kind.equals(_VARIANT, check_metadata=True))


def convert(array: pa.Array, source: pa.Field, target: pa.DataType, column: str) -> pa.Array:
    """The array in the Arrow type that Spark expects. No value may change."""
    if types.is_null(array.type):
        return pa.nulls(len(array), target)
    if is_spark_variant(target):
        if not is_variant(source):
            raise _unreadable(column, source.type, "variant; see the option 'variant_columns'")
        return _variant(array, target)
    if array.type.equals(target, check_metadata=True):
        return array
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if types.is_dictionary(array.type):
        return convert(array.dictionary_decode(), source, target, column)
    if same_nesting(array.type, target) and not is_variant(source):
        return _convert_nested(array, target, column)
    try:
        if types.is_float16(array.type):
            array = array.cast(pa.float32())
        return array.cast(target)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        raise _unreadable(column, array.type, f"{describe(target)}: {error}") from None


def position_of(name: str, names: list[str]) -> int | None:
    """Where `name` is, as Spark resolves names: in any case, though the exact one comes first."""
    if name in names:
        return names.index(name)
    found = [at for at, other in enumerate(names) if other.lower() == name.lower()]
    if len(found) > 1:
        raise ValueError(f"{name!r} could be {names[found[0]]!r} or {names[found[1]]!r}")
    return found[0] if found else None


def _convert_nested(array: pa.Array, target: pa.DataType, column: str) -> pa.Array:
    origins = child_fields(array.type)
    shell, children = take_apart(array)
    converted = []
    for index, wanted in enumerate(child_fields(target)):
        at = position_of(wanted.name, shell.type.names) if types.is_struct(target) else index
        converted.append(
            pa.nulls(len(array), wanted.type)
            if at is None
            else convert(children[at], origins[at], wanted.type, f"{column}.{wanted.name}")
        )
    return put_together(shell, target, converted)


def _variant(array: pa.Array, target: pa.DataType) -> pa.Array:
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    parts = [array.field(part.name).cast(pa.binary()).fill_null(b"") for part in target]
    return put_together(array, target, parts)


def _unreadable(column: str, kind: pa.DataType, wanted: str) -> Unreadable:
    return Unreadable(
        f"column {column!r} holds {describe(kind)}, which Spark cannot be given as {wanted}"
    )
