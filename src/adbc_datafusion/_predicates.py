"""What a query's filters say about a scan, in a form that sources can prune with.

A predicate only ever rules data out. DataFusion still evaluates the real filter, so whatever
cannot be stated here exactly is `ANYTHING`. There is no NOT: it is pushed into the leaves.
"""

import math
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pyarrow as pa

Operator = Literal["=", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Compare:
    column: str
    operator: Operator
    value: pa.Scalar


@dataclass(frozen=True)
class IsNull:
    column: str
    negated: bool = False


@dataclass(frozen=True)
class Like:
    column: str
    pattern: str
    negated: bool = False


@dataclass(frozen=True)
class AllOf:
    terms: tuple["Predicate", ...]


@dataclass(frozen=True)
class AnyOf:
    terms: tuple["Predicate", ...]


Predicate: TypeAlias = Compare | IsNull | Like | AllOf | AnyOf

ANYTHING = AllOf(())
NOTHING = AnyOf(())


@dataclass(frozen=True)
class Bounds:
    """What is known of one column in some rows. The defaults know nothing.

    `lower` and `upper` enclose the values that are neither null nor NaN, and need not be tight.
    """

    lower: pa.Scalar | None = None
    upper: pa.Scalar | None = None
    may_hold_null: bool = True
    may_hold_value: bool = True
    may_hold_nan: bool = True

    @staticmethod
    def exactly(value: pa.Scalar) -> "Bounds":
        """Every row holds `value`, as with a partition key or `_entry`."""
        if not value.is_valid:
            return Bounds(may_hold_value=False)
        if pa.types.is_floating(value.type) and math.isnan(value.as_py()):
            return Bounds(may_hold_null=False)
        return Bounds(value, value, may_hold_null=False, may_hold_nan=False)


def all_of(terms: Iterable[Predicate]) -> Predicate:
    kept = tuple(term for term in terms if not is_anything(term))
    return kept[0] if len(kept) == 1 else AllOf(kept)


def any_of(terms: Iterable[Predicate]) -> Predicate:
    kept = tuple(term for term in terms if not (isinstance(term, AnyOf) and not term.terms))
    if any(map(is_anything, kept)):
        return ANYTHING
    return kept[0] if len(kept) == 1 else AnyOf(kept)


def is_anything(predicate: Predicate) -> bool:
    return isinstance(predicate, AllOf) and not predicate.terms


def columns_of(predicate: Predicate) -> set[str]:
    if isinstance(predicate, AllOf | AnyOf):
        return {column for term in predicate.terms for column in columns_of(term)}
    return {predicate.column}


def may_match(predicate: Predicate, bounds_of: Callable[[str], Bounds | None]) -> bool:
    """False only when no row within the bounds can pass. None stands for an unknown column."""
    if isinstance(predicate, AllOf):
        return all(may_match(term, bounds_of) for term in predicate.terms)
    if isinstance(predicate, AnyOf):
        return any(may_match(term, bounds_of) for term in predicate.terms)
    bounds = bounds_of(predicate.column)
    if bounds is None:
        return True
    if isinstance(predicate, IsNull):
        return bounds.may_hold_value if predicate.negated else bounds.may_hold_null
    if not bounds.may_hold_value:
        return False
    if isinstance(predicate, Like):
        return _may_be_like(predicate, bounds)
    return _may_compare(predicate, bounds)


_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _may_compare(comparison: Compare, bounds: Bounds) -> bool:
    if not comparison.value.is_valid:
        return False
    family, value = _sortable(comparison.value)
    if family is None:
        return True
    # DataFusion orders floats by their bits: a NaN lies past either end, and -0.0 is below 0.0.
    if family == "float" and (value == 0 or (bounds.may_hold_nan and comparison.operator != "=")):
        return True
    lower, upper = (_bound(bound, family) for bound in (bounds.lower, bounds.upper))
    if comparison.operator == "=":
        return (lower is None or lower <= value) and (upper is None or value <= upper)
    if comparison.operator == "!=":
        return not (lower == value == upper)
    nearest = lower if comparison.operator.startswith("<") else upper
    return nearest is None or _ORDERINGS[comparison.operator](nearest, value)


def _may_be_like(like: Like, bounds: Bounds) -> bool:
    lower, upper = _bound(bounds.lower, "text"), _bound(bounds.upper, "text")
    if lower is None or upper is None or "\\" in like.pattern:
        return True
    if lower == upper:
        return _is_like(lower, like.pattern) != like.negated
    prefix = re.split("[%_]", like.pattern, maxsplit=1)[0]
    return like.negated or bool(lower[: len(prefix)] <= prefix <= upper)


def _is_like(text: str, pattern: str) -> bool:
    # Part by part, because one regular expression with many `%` can backtrack for ever.
    parts = [".".join(map(re.escape, part.split("_"))) for part in pattern.split("%")]
    parts[0] = r"\A" + parts[0]
    parts[-1] += r"\Z"
    position = 0
    for part in parts:
        match = re.compile(part, re.DOTALL).search(text, position)
        if match is None:
            return False
        position = match.end()
    return True


def _bound(bound: pa.Scalar | None, family: str) -> Any:
    if bound is None or not bound.is_valid:
        return None
    bound_family, value = _sortable(bound)
    return value if bound_family == family else None


_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def _sortable(scalar: pa.Scalar) -> tuple[str | None, Any]:
    """A Python value that sorts as DataFusion sorts the scalar, and what it compares with."""
    kind, types = scalar.type, pa.types
    if types.is_integer(kind) or types.is_decimal(kind):
        return "exact", scalar.as_py()
    if types.is_floating(kind):
        return (None, None) if math.isnan(scalar.as_py()) else ("float", scalar.as_py())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        try:
            return "text", scalar.as_py()
        except UnicodeDecodeError:  # a bound that its writer cut inside a character
            return None, None
    if types.is_boolean(kind):
        return "boolean", scalar.as_py()
    if types.is_date32(kind):
        return "date", scalar.value
    if types.is_timestamp(kind):
        return "instant" if kind.tz else "timestamp", scalar.value * _NANOSECONDS[kind.unit]
    if types.is_time(kind):
        return "time", scalar.value * _NANOSECONDS[kind.unit]
    return None, None
