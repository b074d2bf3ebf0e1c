"""Aggregate functions that give wrong values in some company."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from .._engine.plan import nodes
from .._engine.plan.base import Expr, walk_own
from .._engine.plan.codec import encode
from .._engine.plan.forms import barrier, call, cast, chain, terms_of
from .._engine.plan.nodes import Aggregate, AggregateCall, Binary, IsNotNull, Not
from .._engine.plan.values import literal
from .base import Site, rule

_TRUTH_TESTS = {
    nodes.IsTrue: ("IsNotDistinctFrom", True),
    nodes.IsFalse: ("IsNotDistinctFrom", False),
    nodes.IsUnknown: ("IsNotDistinctFrom", None),
    nodes.IsNotTrue: ("IsDistinctFrom", True),
    nodes.IsNotFalse: ("IsDistinctFrom", False),
    nodes.IsNotUnknown: ("IsDistinctFrom", None),
}


@rule(AggregateCall, issue=24432)
def float_extremes(node: AggregateCall, site: Site) -> Expr | None:
    """By groups, a NaN makes `min` and `max` forget the values before it, and they start from the
    largest finite number. Each becomes the first of three that has a value. NaN is the greatest.
    """
    if node.name not in ("min", "max") or not _has_groups(site):
        return None
    (x,) = node.arguments
    if not pa.types.is_floating(kind := site.type(x)):
        return None
    is_nan = call("isnan", x)
    parts: list[tuple[str, list[Expr]]]
    if node.name == "max":
        is_finite = Binary("Gt", [x, cast(literal(float("-inf")), kind)])
        parts = [("max", [is_nan]), ("max", [is_finite]), ("min", [IsNotNull(x)])]
    else:
        is_finite = Binary("Lt", [x, cast(literal(float("inf")), kind)])
        parts = [("min", [is_finite, Not(is_nan)]), ("max", [Not(is_nan)]), ("max", [is_nan])]
    return call("coalesce", *(_filtered(node, name, [x], tests) for name, tests in parts))


@rule(AggregateCall, issue=24953)
def grouped_correlations(node: AggregateCall, site: Site) -> Expr | None:
    """By groups, `corr` subtracts sums of squares, and has no digits left for values near 10⁹."""
    if node.name != "corr" or node.distinct or not _has_groups(site):
        return None
    paired = [IsNotNull(value) for value in node.arguments]
    spreads = [_filtered(node, "stddev_pop", [value], paired) for value in node.arguments]
    divisor = call("nullif", Binary("Multiply", spreads), literal(0.0))
    return Binary("Divide", [replace(node, name="covar_pop"), divisor])


@rule(AggregateCall)
def repeated_sort_keys(node: AggregateCall, site: Site) -> Expr | None:
    """After `ORDER BY a, a`, it ignores the next key."""
    first = {encode(key.value): key for key in reversed(node.order)}
    keys = [key for key in node.order if key in first.values()]
    return replace(node, order=keys) if len(keys) < len(node.order) else None


@rule(AggregateCall)
def distinct_constants(node: AggregateCall, site: Site) -> Expr | None:
    """By the statistics of a constant column, it counts one value of a null, or of no rows."""
    if not node.distinct or node.name != "count" or getattr(site.plan, "keys", None):
        return None
    if any(pa.types.is_nested(site.type(value)) for value in node.arguments):
        return None
    return replace(node, arguments=list(map(barrier, node.arguments)))


@rule(AggregateCall)
def distinct_arrays(node: AggregateCall, site: Site) -> Expr | None:
    """Beside one that is sorted the other way, `array_agg(DISTINCT …)` takes that one's order."""
    if node.name != "array_agg" or not node.distinct or len(node.order) != 1:
        return None
    (key,) = node.order
    if encode(key.value) != encode(node.arguments[0]) or pa.types.is_nested(site.type(key.value)):
        return None
    order = "ASC" if key.ascending else "DESC", "NULLS FIRST" if key.nulls_first else "NULLS LAST"
    return call("array_sort", replace(node, order=()), *map(literal, order))


def _has_groups(site: Site) -> bool:
    """The optimizer makes groups of a total with a DISTINCT."""
    plan = site.plan
    assert isinstance(plan, Aggregate)
    return bool(plan.keys) or any(getattr(node, "distinct", False) for node in walk_own(plan))


def _filtered(node: AggregateCall, name: str, arguments: list[Expr], tests: Sequence[Expr]) -> Expr:
    return AggregateCall(name, arguments, chain("And", [*tests, *terms_of(node.condition)]))


@rule(*_TRUTH_TESTS)
def truth_tests(node: nodes.Unary, site: Site) -> Expr | None:
    """Its two planners disagree on whether `x IS TRUE` can be null, and an aggregate then fails."""
    if isinstance(site.plan, nodes.Filter | nodes.Join):
        return None
    operator, value = _TRUTH_TESTS[type(node)]
    return Binary(operator, [node.operand, literal(pa.scalar(value, pa.bool_()))])
