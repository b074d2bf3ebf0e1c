"""The engine takes a cast, and an integer division, to keep each value apart and in order.

So it removes a cast from a comparison, prunes and answers `min` by the bounds of its operand, and
takes `ts` for constant where `ts::date` is.
"""

import pyarrow as pa
from pyarrow import types

from .._engine.plan.base import Expr
from .._engine.plan.forms import MIRRORED, barrier, columns_of, is_barrier
from .._engine.plan.nodes import (
    AnyCast,
    Between,
    Binary,
    Cast,
    Column,
    Filter,
    Function,
    Join,
    Literal,
    TryCast,
)
from .._errors import NotSupported
from .._schemas import plain_type
from .base import Site, rule

_STRICT_FUNCTIONS = ("arrow_cast", "cast_to_type")
_FUNCTIONS = (*_STRICT_FUNCTIONS, "arrow_try_cast", "try_cast_to_type")
_UNITS = ("s", "ms", "us", "ns")
_EXACT_BITS = {16: 8, 32: 16, 64: 32}
"""Of the integers that each width of float holds."""


@rule(AnyCast, Function, issue=23095)
def lossy_casts(node: AnyCast | Function, site: Site) -> Expr | None:
    if isinstance(node, Function) and node.name not in _FUNCTIONS:
        return None
    operand = node.arguments[0] if isinstance(node, Function) else node.operand
    if isinstance(operand, Literal) or (site.parent and is_barrier(site.parent)):
        return None
    source, target = plain_type(site.type(operand)), plain_type(site.type(node))
    is_strict = isinstance(node, Cast) or getattr(node, "name", "") in _STRICT_FUNCTIONS
    if types.is_nested(target) or (is_strict and _keeps_values(source, target)):
        return None
    if _is_ordered_alike(source, target, site):
        return None
    is_day = types.is_timestamp(source) and target == pa.date32()
    if is_day and isinstance(node, AnyCast) and isinstance(site.plan, Filter):
        return TryCast(operand, node.to)  # the engine prunes row groups right by this
    return barrier(node)


@rule(Cast)
def correlated_casts(cast: Cast, site: Site) -> None:
    """The engine groups a correlated aggregate by the cast's operand, and so gives it many rows."""
    join = site.plan
    if not (
        isinstance(join, Join) and join.is_scalar_subquery and isinstance(cast.operand, Column)
    ):
        return
    source, target = plain_type(site.type(cast.operand)), plain_type(site.type(cast))
    keeps_apart = types.is_integer(source) and target in (pa.string(), pa.float64())
    if cast.operand.name in columns_of(join.right) and not (
        keeps_apart or _keeps_values(source, target)
    ):
        raise NotSupported(
            "DataFusion gives wrong rows for a subquery that is correlated by a cast of its own "
            "column; write it as a join"
        )


@rule(Binary, issue=25232)
def integer_divisions(node: Binary, site: Site) -> Expr | None:
    if node.operator != "Divide" or types.is_floating(site.type(node.operands[-1])):
        return None
    return barrier(node)


def _keeps_values(source: pa.DataType, target: pa.DataType) -> bool:
    """Whether a cast gives each value as it is, or fails."""
    if types.is_integer(source):
        is_exact = types.is_floating(target) and source.bit_width <= _EXACT_BITS[target.bit_width]
        return bool(is_exact or types.is_integer(target) or _has_scale(target, 0))
    if types.is_decimal(source):
        return _has_scale(target, source.scale)
    if types.is_floating(source):
        return bool(types.is_floating(target) and target.bit_width >= source.bit_width)
    if types.is_timestamp(target) and (types.is_timestamp(source) or types.is_date(source)):
        same_zone = _zone(source) == _zone(target)
        return same_zone and _UNITS.index(target.unit) >= _UNITS.index(getattr(source, "unit", "s"))
    return bool(source == target or types.is_null(source))


def _has_scale(kind: pa.DataType, scale: int) -> bool:
    return bool(types.is_decimal(kind) and kind.scale >= scale)


def _zone(kind: pa.DataType) -> str:
    return "UTC" if (zone := getattr(kind, "tz", None)) in (None, "+00:00") else str(zone)


def _is_ordered_alike(source: pa.DataType, target: pa.DataType, site: Site) -> bool:
    """`price < 1.5` casts a number to a double, which never reverses the order, and so prunes."""
    is_number = types.is_integer(source) or types.is_decimal(source)
    parent = site.parent
    is_bound = isinstance(parent, Between) or getattr(parent, "operator", "") in MIRRORED
    return bool(is_number and target == pa.float64() and is_bound)
