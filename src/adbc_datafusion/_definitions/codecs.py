"""How a table option's value is checked, and written as a string."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import pyarrow as pa

from .._types import is_variant, parse_type, type_name, variant_field


@dataclass(frozen=True)
class Codec:
    """`check` and `parse` raise ValueError, TypeError or InvalidArgument for a bad value."""

    description: str
    check: Callable[[Any], Any]
    """A Python value in its one immutable form."""
    parse: Callable[[str], Any]
    """The string form as a value that `check` takes."""
    format: Callable[[Any], str]


def _instance_of(kind: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
            raise TypeError
        return value

    return check


def parse_boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError
    return text.lower() == "true"


def _check_count(value: Any) -> int:
    if not 0 <= _instance_of(int)(value) < 2**63:
        raise ValueError
    return int(value)


def _check_strings(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping | bytes):
        raise TypeError
    return (value,) if isinstance(value, str) else tuple(map(_instance_of(str), value))


def _parse_strings(text: str) -> Any:
    # A glob may start with a bracket too, so only a list of JSON strings is taken as one.
    return json.loads(text) if text.replace(" ", "").startswith(('["', "[]")) else text


def _check_type(value: Any) -> pa.DataType:
    return parse_type(value) if isinstance(value, str) else _instance_of(pa.DataType)(value)


def _map_of(check_value: Callable[[Any], Any]) -> Callable[[Any], Mapping[str, Any]]:
    def check(value: Any) -> Mapping[str, Any]:
        items = _instance_of(Mapping)(value).items()
        return MappingProxyType({_instance_of(str)(key): check_value(item) for key, item in items})

    return check


def _check_field(name: str, kind: Any) -> pa.Field:
    if isinstance(kind, str) and kind.strip().lower() == "variant":
        return variant_field(name)
    return pa.field(name, _check_type(kind))


def _check_schema(value: Any) -> pa.Schema:
    if isinstance(value, pa.Schema):
        columns = [(field.name, "variant" if is_variant(field) else field.type) for field in value]
    else:
        columns = list(value.items() if isinstance(value, Mapping) else value)
    if len({name for name, _ in columns}) < len(columns):
        raise ValueError
    return pa.schema([_check_field(name, kind) for name, kind in columns])


def _format_schema(schema: pa.Schema) -> str:
    return json.dumps({f.name: "variant" if is_variant(f) else type_name(f.type) for f in schema})


def one_of(*choices: str) -> Codec:
    def check(value: Any) -> str:
        if value not in choices:
            raise ValueError
        return str(value)

    shown = (choice if choice.isalnum() else f'"{choice}"' for choice in choices)
    return Codec("one of " + ", ".join(shown), check, str, str)


TEXT = Codec("text", _instance_of(str), str, str)
BOOLEAN = Codec("true or false", _instance_of(bool), parse_boolean, json.dumps)
INTEGER = Codec("an integer", _instance_of(int), int, str)
COUNT = Codec("an integer of 0 or more", _check_count, int, str)
STRINGS = Codec("text or a list of texts", _check_strings, _parse_strings, json.dumps)
TEXT_MAP = Codec(
    "a map of texts", _map_of(_instance_of(str)), json.loads, lambda map: json.dumps(dict(map))
)
TYPES = Codec(
    "a map from column name to type",
    _map_of(_check_type),
    json.loads,
    lambda types: json.dumps({name: type_name(kind) for name, kind in types.items()}),
)
SCHEMA = Codec("a map from column name to type", _check_schema, json.loads, _format_schema)
