"""From the engine's frame to a lowered plan.

A lowered plan has its types coerced and joins in place of its subqueries, but the optimizer, whose
faults the rules keep it from, has not yet seen it.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pyarrow as pa
from datafusion import LogicalPlan, SessionConfig, SessionContext

from ..._errors import NotSupported
from ..session import Frame, Session
from .base import Plan
from .codec import decode
from .columns import Columns
from .naming import Naming
from .nodes import Projection
from .pruning import prune

DECORRELATION = (
    "rewrite_set_comparison",
    "decorrelate_predicate_subquery",
    "scalar_subquery_to_join",
    "decorrelate_lateral_join",
)
# No rule can yet guard these from the simplifier: a cast, a function, a list or a rare operator.
_MAY_BE_MISREAD = re.compile(
    r"CAST\((?![A-Z]\w*\()|\b(?!(outer_ref|count|sum|min|max|avg)\()[a-z]\w*\("
    r"| IN \(\[| (%|BIT_XOR|!?~\*?) "
)


@dataclass(frozen=True)
class Lowered:
    root: Projection
    columns: Columns
    schema: pa.Schema
    """Of the result, by position. Only now are the types of a UNION settled."""


def lower(
    session: Session, frame: Frame, table_at: Callable[[str], tuple[str, pa.Schema]]
) -> Lowered:
    """`frame` scans only stand-ins. `table_at` gives the key and the schema for the URL of one."""
    lowered, encoded = without_subqueries(session, frame)
    columns = Columns(session)
    root = Naming(columns, table_at).name(decode(Plan, encoded, is_engines=True))
    prune(root)
    return Lowered(root, columns, lowered.schema())


def without_subqueries(session: Session, frame: Frame) -> tuple[Frame, bytes]:
    """With its protobuf, which can hold no subquery but a scalar one that is not correlated."""

    def lowered_by(*rules: str) -> tuple[Frame, bytes]:
        lowered = session.frame(optimized_by(rules, session.settings, frame))
        return lowered, session.to_proto(lowered) or b""

    with contextlib.suppress(Exception):  # if it is the statement's fault, it comes again
        if (found := lowered_by(*DECORRELATION))[1]:
            return found
    # A few become joins only once they are simplified, as `1 = 0 OR k = t.k`.
    found = lowered_by(*DECORRELATION, "simplify_expressions")
    if found[1] and not _MAY_BE_MISREAD.search(frame.logical_plan().display_indent()):
        return found
    raise NotSupported(
        "DataFusion cannot run this subquery; write it as a join. It runs EXISTS and IN as "
        "conditions of WHERE or HAVING, and a scalar subquery that is correlated only by = with "
        "a bare column of its own"
    )


def optimized_by(rules: tuple[str, ...], settings: Mapping[str, str], frame: Frame) -> LogicalPlan:
    """The plan with its types coerced, after only these of the optimizer's rules."""
    context = _context_with(rules, tuple(settings.items()))
    return context.create_dataframe_from_logical_plan(frame.logical_plan()).optimized_logical_plan()


@functools.lru_cache(maxsize=32)
def _context_with(rules: tuple[str, ...], settings: tuple[tuple[str, str], ...]) -> SessionContext:
    context = SessionContext(SessionConfig(dict(settings)))
    for rule in OPTIMIZER_RULES.difference(rules):
        context.remove_optimizer_rule(rule)
    return context


# The wrapper cannot list them. A test compares this with what EXPLAIN VERBOSE shows.
OPTIMIZER_RULES = frozenset(
    (
        *DECORRELATION,
        *("optimize_unions", "unions_to_filter", "simplify_expressions", "eliminate_join"),
        *("replace_distinct_aggregate", "extract_equijoin_predicate", "eliminate_duplicated_expr"),
        *("eliminate_filter", "eliminate_cross_join", "eliminate_limit", "eliminate_outer_join"),
        *("propagate_empty_relation", "filter_null_join_keys", "push_down_limit"),
        *("push_down_filter", "single_distinct_aggregation_to_group_by", "optimize_projections"),
        *("eliminate_group_by_constant", "common_sub_expression_eliminate"),
        *("extract_leaf_expressions", "push_down_leaf_projections"),
    )
)
