"""The engine's integers wrap, and so do its sums of decimals. Here they fail instead.

Each result is computed in a type whose arithmetic is checked or cannot overflow, and is cast back.
The barrier around it matters: the engine takes exponential time to type casts within operators.
"""

import functools
import itertools
from dataclasses import replace

import pyarrow as pa
from pyarrow import types

from .._engine.plan.base import Expr, Node, Plan, walk_own
from .._engine.plan.forms import barrier, call, cast, is_barrier, opaque_truth, when
from .._engine.plan.nodes import (
    AggregateCall,
    Binary,
    Cast,
    Column,
    Filter,
    Function,
    IsNotNull,
    Literal,
    Negative,
    Projection,
    WindowCall,
)
from .._engine.plan.values import encode_type, is_null, literal, value_of
from ..options import TuningOptions, option_value
from .base import Site, rule

_ANY_INTEGER = pa.decimal128(20, 0)
_CHECKED_INT64 = pa.duration("ns")  # the same bits, but Arrow checks its sums and differences
_SURELY_FITS = 9e18
_MAX_NODES_REPEATED = 8
_MAX_STACKED_REPEATS = 3
_MAX_MERGED = 24
_DIGITS_OF_A_COUNT = 10
_MAX_DIGITS = {32: 9, 64: 18, 128: 38, 256: 76}


@rule(Binary, Negative, issue=17539)
def checked_arithmetic(node: Binary | Negative, site: Site) -> Expr | None:
    if isinstance(node, Negative):
        if not types.is_signed_integer(kind := site.type(node)):
            return None
        node = Binary("Minus", [literal(pa.scalar(0, kind)), node.operand])
    if node.operator not in ("Plus", "Minus", "Multiply") or _wraps(site, site.parent):
        return None
    kind = site.type(node.operands[-1])
    if not types.is_integer(kind) or site.type(node.operands[0]) != kind:
        return None
    if types.is_signed_integer(kind) and _bits(node, site) < kind.bit_width:
        return None
    # The engine writes a stack of projections as one expression, and plans that in cubic time.
    # It stops at a column that is read twice, but each such stop doubles a filter from above.
    height = _projections_below(site.plan)
    if height and not height % _MAX_MERGED:
        twice = [when(opaque_truth(), v, v) if isinstance(v, Column) else v for v in node.operands]
        node = replace(node, operands=twice)
    if node.operator == "Multiply":
        product = functools.partial(_product, kind, may_repeat=height < _MAX_STACKED_REPEATS)
        return functools.reduce(lambda a, b: barrier(product(a, b)), node.operands)
    wide = pa.int64() if kind.bit_width < 64 else _CHECKED_INT64
    wide = _ANY_INTEGER if kind == pa.uint64() else wide

    def widened(value: Expr) -> Expr:
        match value:
            case Function(_, [Cast(Binary(_, [Cast(_, to), *_]) as checked)]) if is_barrier(
                value
            ) and to == encode_type(wide):
                if wide == _CHECKED_INT64:
                    return checked
        return cast(value, wide)

    return barrier(cast(Binary(node.operator, list(map(widened, node.operands))), kind))


@rule(AggregateCall, WindowCall, issue=3520)
def checked_sums(node: AggregateCall | WindowCall, site: Site) -> Expr | None:
    if node.name not in ("sum", "avg"):
        return None
    (value,), (written,) = node.arguments, site.node.arguments
    if _wraps(site, written.operand if isinstance(written, Cast) else written):
        return None
    kind = site.type(value)
    if types.is_integer(kind) and not (isinstance(node, WindowCall) and node.distinct):
        return cast(replace(node, arguments=[cast(value, _ANY_INTEGER)]), kind)
    if (
        types.is_decimal(kind)
        and kind.precision + _DIGITS_OF_A_COUNT <= _MAX_DIGITS[kind.bit_width]
    ):
        return None
    if types.is_decimal(kind) and kind.bit_width < 256:
        wide = cast(value, pa.decimal256(kind.precision, kind.scale))
        return cast(replace(node, arguments=[wide]), site.type(node))
    if not (types.is_decimal(kind) or types.is_integer(kind)):
        return None
    # No wider type will do. This sum is no smaller, and its cast fails where one might not fit.
    bound = replace(node, arguments=[call("abs", cast(value, pa.float64()))], distinct=False)
    bound = (
        replace(bound, aggregate="sum")
        if isinstance(bound, WindowCall)
        else replace(bound, name="sum")
    )
    widest = kind if types.is_integer(kind) else pa.decimal256(_MAX_DIGITS[256], kind.scale)
    return when(IsNotNull(barrier(cast(bound, widest))), node)


def _projections_below(plan: Plan) -> int:
    count = 0
    while isinstance(plan, Projection | Filter):
        count += isinstance(plan := plan.input, Projection)
    return count


def _bits(value: Expr, site: Site) -> int:
    """No integer that it gives needs more, besides its sign. `a * 2` of an int cannot overflow."""
    match value:
        case Binary("Multiply", operands):
            return sum(_bits(operand, site) for operand in operands)
        case Binary("Plus" | "Minus", operands):
            return max(_bits(operand, site) for operand in operands) + len(operands).bit_length()
        case Cast(operand) if types.is_integer(site.type(operand)):
            value = operand
    number = value_of(value) if isinstance(value, Literal) else None
    return (
        (number.bit_length() or 1) if isinstance(number, int) else int(site.type(value).bit_width)
    )


def _product(kind: pa.DataType, left: Expr, right: Expr, may_repeat: bool) -> Expr:
    def product_as(wide: pa.DataType) -> Expr:
        return Binary("Multiply", [cast(left, wide), cast(right, wide)])

    if kind.bit_width < 64:
        return cast(product_as(pa.int64() if types.is_signed_integer(kind) else pa.uint64()), kind)
    exact = cast(product_as(_ANY_INTEGER), kind)
    if not may_repeat or any(
        next(itertools.islice(walk_own(each), _MAX_NODES_REPEATED, None), None)
        for each in (left, right)
    ):
        return exact
    # Decimals take five times as long as this test.
    is_near = Binary("Gt", [call("abs", product_as(pa.float64())), literal(_SURELY_FITS)])
    return when(is_near, exact, Binary("Multiply", [left, right]))


def _wraps(site: Site, marked: Node | None) -> bool:
    """A Substrait plan that asks for it puts `least(…, NULL, NULL)`, an identity, around it."""
    match marked:
        case Function("least", [_, Cast(Literal() as one), Cast(Literal() as other)]):
            if is_null(one) and is_null(other):
                return True
    return bool(option_value(site.scope.settings, TuningOptions.INTEGER_OVERFLOW) == "wrap")
