"""The read relation: named tables, files and virtual tables."""

from dataclasses import dataclass, replace

import pyarrow as pa

from ..._catalog import TableName
from ..._engine.session import Frame, quoted
from ..._engine.substrait import select_sql
from ..._errors import NotFound
from ..._proto import substrait_pb2 as pb
from ..declared import as_declared, find_field
from ..query import Relation, Scope
from . import types
from .context import Context, chosen, invalid, item, unsupported
from .expressions import Expressions
from .files import Files, file_tables
from .literals import literal
from .rows import Rows, Value, listed, union_all

_Mask = pb.Expression.MaskExpression


@dataclass(frozen=True)
class Read:
    """A table in the SQL text, which each planning pass binds to rows."""

    alias: str
    table: TableName | Files
    fields: list[pa.Field]
    columns: list[Value]
    keeps_time_zones: bool
    """A type in a plan has no time zone, but DataFusion's producer means the column's own."""

    def relation(self, scope: Scope) -> Relation:
        table = self.table
        if isinstance(table, Files):
            return scope.defined(self.alias, lambda: table.checked(scope.storage))
        found = scope.named(table, any_case=True)
        if found is None:
            raise NotFound(f"the plan reads the table {str(table)!r}, which does not exist")
        return found

    def frame(self, scope: Scope) -> Frame:
        relation = self.relation(scope)
        items = []
        for declared, column in zip(self.fields, self.columns, strict=True):
            field, kind = find_field(relation.schema, declared.name, str(self.table)), declared.type
            if (
                self.keeps_time_zones
                and getattr(field.type, "tz", None)
                and getattr(kind, "tz", None)
            ):
                kind = pa.timestamp(kind.unit, field.type.tz)
            sql = as_declared(scope.session, field, kind)
            items.append(f"{sql} AS {column}")
            if column.uncast:
                uncast = quoted(field.name) if pa.types.is_integer(field.type) else sql
                items.append(f"{uncast} AS {column.uncast}")
        return select_sql(scope.session, relation.frame(), items or ["1"])


def read(context: Context, rel: pb.ReadRel) -> Rows:
    kind, detail = chosen(rel, "read_type")
    fields = types.named_fields(context, rel.base_schema)
    if kind == "virtual_table":
        rows = _virtual_table(context, detail, fields)
    elif not rel.HasField("base_schema"):
        raise invalid("a read has no base_schema")
    elif kind == "named_table":
        if not 1 <= len(detail.names) <= 3:
            raise invalid(f"a table's name has {len(detail.names)} parts")
        rows = _table(context, TableName._make([None, None, *detail.names][-3:]), fields)
    elif kind == "extension_table":
        raise unsupported(f"the extension table {detail.detail.type_url!r}")
    else:
        parts = [_table(context, table, fields) for table in file_tables(detail, fields)]
        rows = parts[0] if len(parts) == 1 else union_all(context, parts)

    over = Expressions(context, [rows], rel.common.rel_anchor)
    for name in ("filter", "best_effort_filter"):
        if rel.HasField(name):
            rows = rows.filtered(*over.conditions(getattr(rel, name)))
    if rel.projection.HasField("select"):
        rows = replace(rows, columns=_selected(context, rows.columns, rel.projection.select))
    return rows


def _table(context: Context, table: TableName | Files, fields: list[pa.Field]) -> Rows:
    context.count_relation()
    columns = []
    for field in fields:
        context.count_expression()
        is_narrow = pa.types.is_integer(field.type) and field.type != pa.int64()
        uncast = context.fresh_name() if is_narrow else None
        columns.append(Value(context.fresh_name(), field.type, is_column=True, uncast=uncast))
    alias = f"read_{len(context.reads)}"
    context.reads.append(Read(alias, table, fields, columns, context.from_datafusion))
    return Rows(alias, columns)


def _virtual_table(
    context: Context, table: pb.ReadRel.VirtualTable, fields: list[pa.Field]
) -> Rows:
    over = Expressions(context, [])
    records = []
    for record in table.expressions or table.values:
        if fields and len(record.fields) != len(fields):
            raise invalid(
                f"a virtual table has a row of {len(record.fields)} for {len(fields)} columns"
            )
        values = []
        for index, part in enumerate(record.fields):
            like = fields[index].type if fields else pa.null()
            if isinstance(part, pb.Expression):
                values.append(over.value(part, like))
            elif isinstance(part, pb.Expression.Literal):
                context.count_expression()
                values.append(literal(context, part, like))
        records.append(values)
    # DuckDB gives no schema for these.
    kinds = [field.type for field in fields] or [v.type for v in (records or [[]])[0]]
    if not records:
        return Rows("(SELECT 1)", list(map(types.null, kinds)), ["FALSE"]).nest(context)
    tuples = []
    for values in records:
        if len(values) != len(kinds):
            raise invalid("a virtual table has rows of different lengths")
        pairs = zip(values, kinds, strict=True)
        typed = [value if value.type == kind else types.cast(value, kind) for value, kind in pairs]
        tuples.append(f"({listed(typed) or 1})")
    columns = [Value(f"column{index}", kind) for index, kind in enumerate(kinds, 1)]
    return Rows(f"(VALUES {listed(tuples)})", columns).nest(context)


def _selected(context: Context, values: list[Value], select: _Mask.StructSelect) -> list[Value]:
    selected = []
    for member in select.struct_items:
        value = item(values, member.field, "field")
        if member.HasField("child"):
            if not member.child.HasField("struct") or not pa.types.is_struct(value.type):
                raise unsupported("a read projection into a list or a map")
            fields = [types.struct_field(value, index) for index in range(value.type.num_fields)]
            with context.nested():
                kept = types.make_struct(_selected(context, fields, member.child.struct))
            value = Value(f"(CASE WHEN {value} IS NOT NULL THEN {kept} END)", kept.type)
        selected.append(value)
    return selected
