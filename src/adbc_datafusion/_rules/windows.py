"""Window functions that give wrong values over some frames."""

from dataclasses import replace

import pyarrow as pa

from .._engine.plan.base import Expr, Plan, walk_own
from .._engine.plan.forms import opaque, when
from .._engine.plan.nodes import (
    Binary,
    Bound,
    Column,
    Filter,
    FrameUnit,
    Side,
    Window,
    WindowCall,
    WindowFrame,
)
from .._engine.plan.values import literal
from .base import Site, rule


@rule(WindowCall)
def sliding_xors(node: WindowCall, site: Site) -> Expr | None:
    """Once a value has left the frame, `bit_xor` of only nulls is 0."""
    if node.name != "bit_xor":
        return None
    return when(Binary("Gt", [replace(node, aggregate="count"), literal(0)]), node)


@rule(WindowCall)
def running_values(node: WindowCall, site: Site) -> Expr | None:
    """It takes these for sorted, and drops a sort by them, whatever nulls their frames hold."""
    return opaque(node, site.type(node)) if node.name in ("min", "max", "sum", "count") else None


@rule(Window)
def trailing_ranges(window: Window, site: Site) -> Plan | None:
    """A RANGE that ends before its row is ended early for a null key, when a batch ends.

    A count over the whole partition makes the engine wait for all of its rows.
    """
    for node in walk_own(window):
        match node:
            case WindowCall(frame=WindowFrame(FrameUnit.RANGE, _, Bound(Side.PRECEDING))):
                frame = whole_partition()
                count = WindowCall([literal(1)], node.partition, node.order, frame, "count")
                size = site.columns.define(count)
                # A column that nothing reads would be optimized away.
                is_read = Binary("Gt", [Column(size.name), literal(0)])
                return Filter(replace(window, calls=[*window.calls, size]), is_read)
    return None


def whole_partition() -> WindowFrame:
    unbounded = literal(pa.scalar(None, pa.uint64())).rest
    ends = Bound(Side.PRECEDING, unbounded), Bound(Side.FOLLOWING, unbounded)
    return WindowFrame(FrameUnit.ROWS, *ends)
