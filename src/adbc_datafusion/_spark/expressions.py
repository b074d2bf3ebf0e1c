"""Spark's expressions, as `ExpressionJson.java` writes them, in SQL that has Spark's meaning."""

import base64
import contextlib
import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

import pyarrow as pa
from pyarrow import types

from .._engine.session import quoted
from .._engine.settings import TIME_ZONE
from .._errors import InvalidArgument
from .._frontends.sql.lexer import string_literal
from .._schemas import child_fields, plain_type
from .._types import is_variant
from .._variant.paths import parse_path
from .._variant.targets import target_field, target_name
from .casts import cast
from .table import Table
from .types import SparkType, position_of, spark_type

Expression: TypeAlias = dict[str, Any]

_MIRRORED = {"=": "=", "<>": "<>", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_ORDERED_AS_NUMBERS = ("short", "integer", "long", "decimal", "date", "timestamp")
_MAX_LIST = 256
"""Each item costs every task a quarter of a millisecond, and longer lists prune only by range."""


class MeansSomethingElse(Exception):
    """The driver cannot be trusted to give Spark's result, so the work stays in Spark."""


@dataclass(frozen=True)
class Value:
    sql: str
    field: pa.Field
    spark_type: SparkType

    @property
    def kind(self) -> pa.DataType:
        return plain_type(self.field.type)

    def comparable(self) -> "Value":
        """This value, if the engine orders and equates it as Spark does, but for floats."""
        odd = (types.is_nested, types.is_null, types.is_time, types.is_float16, types.is_date64)
        if any(test(self.kind) for test in odd):
            raise MeansSomethingElse
        return self

    def sort_key(self) -> str:
        """To Spark, the two zeros are equal, and every NaN is one value above all numbers."""
        if not types.is_floating(self.comparable().kind):
            return self.sql
        nan, zero = _float("NaN", self.kind), _float(0.0, self.kind)
        x = self.sql
        return f"CASE WHEN isnan({x}) THEN {nan} WHEN iszero({x}) THEN {zero} ELSE {x} END"


class Translator:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._zone = table.read().database[TIME_ZONE]

    def value(self, node: Expression) -> Value:
        match node:
            case {"op": "column", "path": names}:
                return self.column(*names)
            case {"op": "variant_get"}:
                return self._variant_get(node)
            case {"op": "cast", "args": [{"op": "variant_get", "type": "variant"} as call]}:
                return self._variant_get(call | {"type": node["type"], "strict": True})  # v:a::int
            case {"op": "cast", "type": "double", "args": [argument]}:
                if types.is_signed_integer((value := self.value(argument)).kind):
                    return Value(cast(value.sql, pa.float64()), pa.field("", "double"), "double")
        raise MeansSomethingElse

    def cast_failures(self, lenient: Expression) -> str:
        """As text, the values for which a `try_variant_get` gives null in place of an error."""
        value = self.value(lenient).comparable()  # In a list or struct, only the part is null.
        text = self.value(lenient | {"type": "string"})
        return f"CASE WHEN {value.sql} IS NULL THEN {text.sql} END"

    def condition(self, node: Expression) -> str:
        """SQL that is true, false and null where Spark's predicate is."""
        match node["op"], node.get("args"):
            case ("AND" | "OR") as op, [left, right]:
                return f"({self.condition(left)} {op} {self.condition(right)})"
            case "NOT", [inner]:
                return f"(NOT {self.condition(inner)})"
            case ("IS_NULL" | "IS_NOT_NULL") as op, [value]:
                return f"({self.value(value).sql} {op.replace('_', ' ')})"
            case "IN", [value, *items] if len(items) <= _MAX_LIST:
                return _among(self.value(value), items)
            case ("STARTS_WITH" | "ENDS_WITH" | "CONTAINS") as op, [whole, part]:
                value = self.value(whole)
                if value.spark_type == "string":
                    return f"{op.lower()}({value.sql}, {_literal(part, value)})"
            case op, [{"op": "literal"} as left, right] if op in _MIRRORED:
                return _compare(self.value(right), _MIRRORED[op], left)
            case op, [left, {"op": "literal"} as right] if op in _MIRRORED:
                return _compare(self.value(left), op, right)
            case op, [left, right] if op in _MIRRORED and op != "<=>":
                one, other = self.value(left), self.value(right)
                if one.kind == other.kind:
                    return f"({one.sort_key()} {op} {other.sort_key()})"
        raise MeansSomethingElse

    def join_keys(self, node: Expression) -> str:
        """As `condition`, but it may keep more rows: those in the range of a long list."""
        if node["op"] != "IN" or len(node["args"]) - 1 <= _MAX_LIST:
            return self.condition(node)
        value, keys = self.value(node["args"][0]), node["args"][1:]
        if not value.comparable().spark_type.startswith(_ORDERED_AS_NUMBERS):
            raise MeansSomethingElse
        keys = sorted((k for k in keys if k["value"]), key=lambda k: Decimal(k["value"]))
        return f"{_compare(value, '>=', keys[0])} AND {_compare(value, '<=', keys[-1])}"

    def column(self, name: str, *nested: str) -> Value:
        wanted, field = self._table.column(name)
        if field is None:
            raise MeansSomethingElse
        sql = quoted(field.name)
        for step in nested:
            kind = plain_type(field.type)
            if is_variant(field) or not types.is_struct(kind):
                raise MeansSomethingElse
            if (at := position_of(step, kind.names)) is None:
                raise MeansSomethingElse
            wanted = next(each for each in wanted["type"]["fields"] if each["name"] == step)
            field = child_fields(kind)[at]
            sql = f"get_field({sql}, {string_literal(field.name)})"
        # A schema of the user's can cast the column, or give it a collation.
        try:
            same = spark_type(field, name) == wanted["type"]
        except TypeError:
            same = False
        if not same or "__COLLATIONS" in wanted["metadata"]:
            raise MeansSomethingElse
        return Value(sql, field, wanted["type"])

    def _variant_get(self, node: Expression) -> Value:
        variant, wanted = self.value(node["args"][0]), node["type"]
        if wanted == "variant" and node["path"] == "$":
            return variant
        try:
            parse_path(node["path"])
            field = target_field("", _cast_name(wanted))
        except InvalidArgument:
            raise MeansSomethingElse from None
        ignores_zone = wanted in ("variant", "boolean") or _is_number(field.type)
        if node["zone"] != self._zone and not ignores_zone:
            raise MeansSomethingElse
        function = "variant_get" if node["strict"] else "try_variant_get"
        path, kind = string_literal(node["path"]), string_literal(target_name(field))
        return Value(f"{function}({variant.sql}, {path}, {kind})", field, wanted)


def _cast_name(kind: SparkType) -> str:
    """Of a type that the driver casts variants to as Spark does."""
    match kind:
        case {"type": "array", "elementType": element}:
            return f"array<{_cast_name(element)}>"
        case {"type": "map", "keyType": key, "valueType": value}:
            return f"map<{_cast_name(key)},{_cast_name(value)}>"
        case {"type": "struct", "fields": fields}:
            members = (f"`{f['name'].replace('`', '``')}`:{_cast_name(f['type'])}" for f in fields)
            return f"struct<{','.join(members)}>"
        case str() if not kind.startswith(("time(", "char", "varchar")):
            return kind
    raise MeansSomethingElse


def _is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def _compare(value: Value, op: str, literal: Expression) -> str:
    if op == "=":
        return _among(value, [literal])
    if op == "<>":
        return f"(NOT {_among(value, [literal])})"
    if op == "<=>":
        _literal(literal, value)  # which refuses a null
        return f"({value.sql} IS NOT NULL AND {_among(value, [literal])})"
    bound = _literal(literal, value)
    if not types.is_floating(value.kind):
        return f"({value.sql} {op} {bound})"
    # Not `sort_key`, which would hide the column from pruning.
    if float(literal["value"]) == 0:
        bound = _float(-0.0 if op in ("<", ">=") else 0.0, value.kind)
    for_nan = "OR" if ">" in op else "AND NOT"
    return f"({value.sql} {op} {bound} {for_nan} isnan({value.sql}))"


def _among(value: Value, items: list[Expression]) -> str:
    known = [item for item in items if item.get("value", "") is not None]
    literals = [_literal(item, value) for item in known]
    if types.is_floating(value.kind) and any(float(item["value"]) == 0 for item in known):
        literals += [_float(0.0, value.kind), _float(-0.0, value.kind)]
    test = f"{value.sql} IN ({', '.join(literals)})" if literals else "false"
    if len(literals) == 1:
        test = f"{value.sql} = {literals[0]}"
    return f"({test})" if len(known) == len(items) else f"({test} OR CAST(NULL AS boolean))"


def _literal(node: Expression, beside: Value) -> str:
    """In exactly the other operand's type, so that no comparison is coerced."""
    if node["op"] != "literal" or node["value"] is None or node["type"] != beside.spark_type:
        raise MeansSomethingElse
    given, kind = node["value"], beside.comparable().kind
    # These are text that is not UTF-8, a number out of range, and a type that has no spelling.
    with contextlib.suppress(OverflowError, ValueError):
        if types.is_string(kind):
            return string_literal(base64.b64decode(given).decode())
        if types.is_binary(kind):
            return f"X'{base64.b64decode(given).hex()}'"
        if types.is_boolean(kind) or types.is_int64(kind):
            return str(given)
        if types.is_floating(kind) and not math.isnan(float(given)):
            return _float(float(given), kind)
        if types.is_integer(kind):
            return cast(string_literal(str(pa.scalar(int(given), kind))), kind)
        if types.is_decimal(kind):
            return cast(string_literal(given), kind)
        if types.is_date32(kind):
            return cast(cast(given, pa.int32()), kind)
        if types.is_timestamp(kind):
            ticks, rest = divmod(int(given) * 1000, _NANOSECONDS[kind.unit])
            if not rest and abs(ticks) < 2**63:
                return cast(str(ticks), kind)
    raise MeansSomethingElse


def _float(number: float | str, kind: pa.DataType) -> str:
    return cast(f"'{number}'", kind)
