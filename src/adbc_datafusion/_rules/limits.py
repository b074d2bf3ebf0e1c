"""Filters, sorts and limits that the engine moves past a node that they must stay above."""

from dataclasses import replace

import pyarrow as pa

from .._engine.plan.base import Plan
from .._engine.plan.forms import fence, opaque_truth
from .._engine.plan.nodes import (
    NO_LIMIT,
    Aggregate,
    Column,
    Filter,
    Join,
    Limit,
    Projection,
    Sort,
    SortKey,
    Window,
    WindowCall,
)
from .base import Site, rule
from .windows import whole_partition


@rule(Aggregate)
def filtered_totals(node: Aggregate, site: Site) -> Plan | None:
    """It moves a condition that names no column below a total, which then still gives its row.

    `kind = 'a'` is such a condition over `SELECT 'b' AS kind, count(*)`.
    """
    if node.keys and not node.grouping_id:
        return None
    for above in site.ancestors():
        if isinstance(above, Filter | Join):
            return fence(node)
        if not isinstance(above, Plan):
            break  # no filter enters a subquery
    return None


@rule(Limit, issue=23534)
def inner_offsets(node: Limit, site: Site) -> Plan | None:
    """It moves a sort from above an OFFSET to below it, and drops the sort below one that has no
    LIMIT. No sort passes a filter, and one with a LIMIT is never dropped.
    """
    is_outermost = all(isinstance(each, Projection | Filter | Limit) for each in site.ancestors())
    if not node.skip or is_outermost:
        return None
    return Filter(node if node.fetch >= 0 else replace(node, fetch=NO_LIMIT), opaque_truth())


@rule(Sort)
def nested_sort_keys(node: Sort, site: Site) -> Plan | None:
    """Under a LIMIT, it drops rows by a comparison that puts the nulls inside a value elsewhere."""
    if not any(isinstance(above, Limit) for above in site.ancestors()):
        return None
    if not any(pa.types.is_nested(site.type(key.value)) for key in node.keys):
        return None
    number = WindowCall([], order=node.keys, frame=whole_partition(), function="row_number")
    place = site.columns.define(number)
    return Sort(Window(node.input, [place]), [SortKey(Column(place.name))])
