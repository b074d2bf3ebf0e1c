"""Expressions that the engine simplifies into others with another meaning."""

from dataclasses import replace

from pyarrow import types

from .._engine.plan.base import Expr
from .._engine.plan.forms import (
    COMPARISONS,
    MIRRORED,
    VOLATILE,
    barrier,
    chain,
    for_each_row,
    hidden,
    names_in,
    opaque,
    when,
)
from .._engine.plan.nodes import (
    Aggregate,
    Alias,
    Binary,
    Cast,
    Filter,
    Function,
    IsNotNull,
    Lambda,
    Projection,
    Sort,
    Subquery,
)
from .._engine.plan.values import value_of
from .._errors import NotSupported
from .base import Site, rule

_YEARS_OF_NANOSECONDS = range(1678, 2262)


@rule(Function, issue=25457)
def single_draws(node: Function, site: Site) -> Expr | None:
    """It copies an operand of BETWEEN or `coalesce`, or a group key, even when that is random."""
    if node.name not in VOLATILE or not isinstance(
        site.plan, Projection | Filter | Sort | Aggregate
    ):
        return None
    is_column = isinstance(site.parent, Alias) and isinstance(site.plan, Projection)
    if is_column or any(isinstance(each, Lambda) for each in site.ancestors()):
        return None
    return site.computed_below(node)


@rule(Binary)
def constants_on_the_left(node: Binary, site: Site) -> Expr | None:
    """Of `d >= x AND x < d` it drops the wrong one."""
    match node.operands:
        case [left, right] if node.operator in MIRRORED and not names_in(left) and names_in(right):
            return Binary(MIRRORED[node.operator], [right, left])
    return None


@rule(Binary)
def decimal_remainders(node: Binary, site: Site) -> Expr | None:
    """It takes `x % 1` for 0 when `x` cannot be null."""
    if node.operator != "Modulo" or not types.is_decimal(site.type(node.operands[0])):
        return None
    *dividend, divisor = node.operands
    return Binary("Modulo", [barrier(chain("Modulo", dividend)), divisor])


@rule(Function, issue=24246)
def logarithms(node: Function, site: Site) -> Expr | None:
    """It takes `log(0.5, x)` to rise with `x`, and `power(b, log(b, x))` for `x` at any `x`."""
    return barrier(node) if node.name == "log" else None


@rule(Binary, Function, issue=24246)
def lost_nulls(node: Binary | Function, site: Site) -> Expr | None:
    """It answers these without asking whether their operands are null."""
    match node:
        case Binary(
            "RegexMatch" | "RegexNotMatch" | "RegexIMatch" | "RegexNotIMatch", [text, pattern]
        ):
            if value_of(pattern) == ".*":
                return when(IsNotNull(text), node)
        case Binary("BitwiseXor", [first, *others]):
            for operand in others:
                first = Binary("BitwiseXor", [hidden(first), operand])
            return first
        case Function("array_has", [Function("make_array") as items, value]):
            return replace(node, arguments=[hidden(items), value])
        case Function("array_has_any" | "array_has_all", [one, other]):
            return when(Binary("And", [IsNotNull(one), IsNotNull(other)]), node)
    return None


@rule(Binary, issue=25135)
def far_years(node: Binary, site: Site) -> Expr | None:
    """It turns a test of the year into one of nanoseconds, which overflow."""
    if node.operator not in COMPARISONS:
        return None
    years = [year for year in map(value_of, node.operands) if isinstance(year, int | float)]
    is_part = [
        isinstance(each, Function) and each.name == "date_part"
        for each in map(_uncast, node.operands)
    ]
    if not any(is_part) or all(year < 100 or year in _YEARS_OF_NANOSECONDS for year in years):
        return None
    return replace(node, operands=[barrier(each) for each in node.operands])


@rule(Function)
def constant_subjects(node: Function, site: Site) -> Expr | None:
    """`to_char` of a constant uses the first row's pattern for all rows."""
    if node.name != "to_char" or names_in(node.arguments[0]) or not names_in(node.arguments[1]):
        return None
    subject, pattern = node.arguments
    return replace(node, arguments=[for_each_row(subject), pattern])


@rule(Function, issue=24991)
def later_groups(node: Function, site: Site) -> None:
    """`regexp_instr` looks for a group in the first match, whichever match is asked for."""
    match node:
        case Function("regexp_instr", [_, _, _, match, _, group]):
            if value_of(match) != 1 and value_of(group) != 0:
                raise NotSupported(
                    "DataFusion gives wrong places for a group of a later match; give "
                    "regexp_instr a start after the earlier matches, and ask for the first"
                )


@rule(Subquery, issue=24513)
def empty_subqueries(node: Subquery, site: Site) -> Expr:
    """It takes a scalar subquery for never null when its column is, even when it has no row."""
    return opaque(node, site.type(node))


def _uncast(value: Expr) -> Expr:
    while isinstance(value, Cast):
        value = value.operand
    return value
