"""The aggregate relation, with one grouping or several."""

from dataclasses import replace

import pyarrow as pa

from ..._proto import substrait_pb2 as pb
from .context import Context, invalid, item, unsupported
from .expressions import Outputs
from .measures import Invocation, measure
from .rows import BOOLEAN, Rows, SortKey, Value, joined, listed, union_all
from .windows import is_distinct


def aggregate(context: Context, rel: pb.AggregateRel) -> Rows:
    unequated = context.unequated_references
    over = Outputs(context, context.relation(rel.input).unordered(), rel.common.rel_anchor)
    expressions, groupings = _groupings(context, rel)
    if not groupings and not rel.measures:
        raise invalid("an aggregate has neither groupings nor measures")
    keys = over.values(expressions)
    calls = [over.call(member.measure) for member in rel.measures]
    orders = [over.sort_keys(member.measure.sorts) for member in rel.measures]
    filters = [over.value(m.filter) if m.HasField("filter") else None for m in rel.measures]

    if context.unequated_references > unequated:
        raise unsupported("an aggregate over an outer reference that is not equated with a column")

    # Everything that the aggregate reads gets a name, which the steps below may change.
    inputs = [argument for call in calls for argument in call.arguments]
    inputs += [key.value for order in orders for key in order] + [f for f in filters if f]
    inputs = list({value.sql: value for value in inputs if value.constant is None}.values())
    rows = replace(over.finished(), columns=[*keys, *inputs]).plain(context)
    several = len(groupings) > 1
    if several:
        rows = _once_per_grouping(context, rows, len(keys), groupings)
    names = {
        value.sql: name for value, name in zip(inputs, rows.columns[len(keys) :], strict=False)
    }
    keys = rows.columns[: len(keys)]
    index, is_real = rows.columns[-2:] if several else (None, None)

    values = []
    for member, call, order, condition in zip(rel.measures, calls, orders, filters, strict=True):
        call.arguments = [names.get(argument.sql, argument) for argument in call.arguments]
        conditions = [names.get(c.sql, c).sql for c in (condition, is_real) if c is not None]
        invoke = Invocation(
            is_distinct(member.measure, call.name),
            tuple(SortKey(names[k.value.sql], k.direction) for k in order if k.value.sql in names),
            joined("AND", conditions) if conditions else None,
        )
        values.append(measure(context, call, invoke))

    grouped = dict.fromkeys(key.sql for key in (*keys, index) if key is not None)
    columns = [*keys, *values]
    if index is not None and context.from_datafusion and not rel.common.HasField("emit"):
        columns.insert(len(keys), _grouping_id(index, len(keys), groupings))
    elif index is not None:
        columns.append(Value(f"CAST({index} AS INT)", pa.int32(), is_grouping_index=True))
    if not columns:
        columns = [Value("count(1)")]
    tail = f" GROUP BY {listed(grouped)}" if grouped else ""
    if not grouped and not rows.correlated:
        # DataFusion would move a filter on constants below the aggregate, which then gives a row.
        tail = " LIMIT 1"
    result = replace(rows, columns=columns).nest(context, tail)
    if not grouped:
        result = replace(result, aggregated=rows.correlated, one_row=True)
    return result if keys or values or several else replace(result, columns=[])


def _groupings(
    context: Context, rel: pb.AggregateRel
) -> tuple[list[pb.Expression], list[set[int]]]:
    """The key expressions in output order, and which of them each grouping has."""
    expressions = list(rel.grouping_expressions)
    if expressions and any(grouping.expression_references for grouping in rel.groupings):
        for grouping in rel.groupings:
            for reference in grouping.expression_references:
                item(expressions, reference, "grouping expression")
        if not context.from_datafusion:
            return expressions, [set(grouping.expression_references) for grouping in rel.groupings]
        # DataFusion lists an expression once for each use, but means one column.
        listings = [[expressions[i] for i in g.expression_references] for g in rel.groupings]
    else:
        listings = [list(grouping.grouping_expressions) for grouping in rel.groupings]
        if any(grouping.expression_references for grouping in rel.groupings):
            raise invalid("a grouping refers to an expression that is not there")
    if len(listings) == 1:
        return listings[0], [set(range(len(listings[0])))]
    distinct: list[pb.Expression] = []
    for listing in listings:
        distinct.extend(expression for expression in listing if expression not in distinct)
    return distinct, [set(map(distinct.index, listing)) for listing in listings]


def _once_per_grouping(context: Context, rows: Rows, width: int, groupings: list[set[int]]) -> Rows:
    """Each row for each grouping, with the other keys null, then the grouping's index and TRUE.

    GROUPING SETS cannot tell equal groupings apart. An empty grouping has a result even for no
    rows, so it also gets a row that no measure counts, which ends in FALSE.
    """
    rows.check_uncorrelated("an aggregate with several groupings")
    rows, index = rows.repeated(context, f"[{listed(range(len(groupings)))}]", pa.int64())
    keys = []
    for position, key in enumerate(rows.columns[:width]):
        holders = [number for number, grouping in enumerate(groupings) if position in grouping]
        keys.append(
            Value(f"(CASE WHEN {index} IN ({listed(holders or [-1])}) THEN {key} END)", key.type)
        )
    columns = [*keys, *rows.columns[width:]]
    branches = [replace(rows, columns=[*columns, index, Value("TRUE", BOOLEAN)])]
    if empty := [number for number, grouping in enumerate(groupings) if not grouping]:
        blanks = [Value("NULL")] * len(columns)
        filler = [*blanks, Value(f"unnest([{listed(empty)}])"), Value("FALSE")]
        branches.append(Rows("(SELECT 1)", filler).nest(context))
    return union_all(context, branches)


def _grouping_id(index: Value, width: int, groupings: list[set[int]]) -> Value:
    """DataFusion's producer expects this, before the measures: a bit for each absent key."""
    masks = [sum(1 << (width - 1 - key) for key in range(width) if key not in g) for g in groupings]
    clauses = " ".join(f"WHEN {number} THEN {mask}" for number, mask in enumerate(masks))
    return Value(f"(CASE {index} {clauses} END)", pa.int64())
