"""A Substrait plan, run as the SQL that it translates to."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

import pyarrow as pa

from ..._catalog import TableName
from ..._definitions.base import TableDefinition
from ..._engine.session import Frame, Session, quoted
from ..._engine.substrait import select_sql
from ..._errors import InvalidArgument
from ..._proto import substrait_pb2 as pb
from ..._schemas import child_fields, with_child_fields
from ..._types import is_variant
from ..declared import converted_sql, register_failure, renamed
from ..query import Paths, Query, Relation, Scope
from ..sql import SqlQuery
from .context import Context, invalid, unsupported
from .decode import decode_plan, messages_of
from .reads import Read
from .relations import relation
from .rows import Rows
from .types import nested_name_count


class SubstraitQuery(Query):
    format: ClassVar[str] = "substrait"

    def __init__(self, payload: bytes) -> None:
        self.payload = payload
        plan = decode_plan(payload)
        index = _root_index(plan)
        self._names = list(plan.relations[index].root.names)
        try:
            context, rows = _translate(plan, index)
        except RecursionError:
            raise InvalidArgument("the Substrait plan nests too deep") from None
        self._reads = {TableName(None, None, read.alias): read for read in context.reads}
        self._width = len(rows.columns)
        rows = rows.plain(context) if rows.order else rows
        items = [f"{column} AS {context.fresh_name()}" for column in rows.columns]
        self._sql = SqlQuery(rows.select(items, rows.order_by()))

    def plan(self, scope: Scope) -> Frame:
        register_failure(scope.session)
        frame = self._sql.plan(_ReadScope(scope, self._reads))
        fields = list(frame.schema())[: self._width]
        return select_sql(scope.session, frame, _named_columns(scope.session, fields, self._names))


class _ReadScope:
    """A scope whose only tables are the plan's reads."""

    def __init__(self, scope: Scope, reads: Mapping[TableName, Read]) -> None:
        self._scope, self._reads = scope, reads
        self.session, self.settings = scope.session, scope.settings
        self.parameters, self.storage = scope.parameters, scope.storage
        self.pin_clock, self.variants, self.local = scope.pin_clock, scope.variants, scope.local

    def named(
        self, name: TableName, any_case: bool = False, paths: Paths = "evident"
    ) -> Relation | None:
        frame = self._reads[name].frame(self._scope)
        return Relation(frame.schema(), lambda: frame)

    def defined(self, key: str, make_definition: Callable[[], TableDefinition]) -> Relation:
        return self._scope.defined(key, make_definition)


def _root_index(plan: pb.Plan) -> int:
    """The other relations are subtrees that it may refer to."""
    roots = [index for index, member in enumerate(plan.relations) if member.HasField("root")]
    if len(roots) > 1 or (not roots and len(plan.relations) > 1):
        raise unsupported("a plan with several results")
    if not roots and not plan.relations[0].HasField("rel"):
        raise InvalidArgument("the bytes are not a Substrait plan: they hold no relation")
    return roots[0] if roots else 0


def _translate(plan: pb.Plan, index: int) -> tuple[Context, Rows]:
    member = plan.relations[index]
    top, names = member.root.input if member.HasField("root") else member.rel, member.root.names
    for replaces in _project_readings(plan):
        context = Context(plan, relation, replaces, subtree=index)
        rows = context.relation(top)
        nested = sum(nested_name_count(column.type) for column in rows.columns)
        # Some producers give no name to the index that several groupings add.
        named = [column for column in rows.columns if not column.is_grouping_index]
        for columns in (rows.columns, named):
            if len(names) in (0, len(columns), len(columns) + nested):
                return context, replace(rows, columns=columns)
    return context, rows


def _project_readings(plan: pb.Plan) -> list[bool]:
    """Whether a project replaces its input's columns, in the order in which to try it.

    By the specification it adds to them. DuckDB's older plans mean the other, and have no emit.
    The number of the root's names tells which is meant, unless an aggregate hides the difference.
    Then the sign is a project that only picks columns, which would be of no use otherwise.
    """
    if plan.version.producer.lower() != "duckdb":
        return [False]
    projects = [message for message in messages_of(plan) if isinstance(message, pb.ProjectRel)]
    if any(project.common.HasField("emit") for project in projects):
        return [False]
    picks = any(all(e.HasField("selection") for e in project.expressions) for project in projects)
    return [picks, not picks]


def _named_columns(session: Session, fields: list[pa.Field], names: list[str]) -> list[str]:
    """The root's names go depth first, through struct fields too."""
    names = names or [f"column{number}" for number in range(1, len(fields) + 1)]
    names_nested = len(names) != len(fields)
    remaining = iter(names)
    taken: set[str] = set()
    items = []
    for field in fields:
        name, sql = _unused(_next(remaining, names), taken), quoted(field.name)
        if names_nested:
            kind = _renamed_type(field, remaining, names)
            if _spelling(kind) != _spelling(field.type):
                sql = converted_sql(session, field, kind, functools.partial(renamed, kind=kind))
        items.append(f"{sql} AS {quoted(name)}")
    if next(remaining, None) is not None:
        raise invalid(f"its root has {len(names)} names, which is more than it has fields")
    return items


def _renamed_type(field: pa.Field, remaining: Iterator[str], names: list[str]) -> pa.DataType:
    children = []
    for child in child_fields(field.type):
        name = _next(remaining, names) if pa.types.is_struct(field.type) else child.name
        children.append(child.with_name(name).with_type(_renamed_type(child, remaining, names)))
    return field.type if is_variant(field) else with_child_fields(field.type, children)


def _spelling(kind: pa.DataType) -> list[object]:
    is_struct = pa.types.is_struct(kind)
    return [(is_struct and child.name, _spelling(child.type)) for child in child_fields(kind)]


def _next(remaining: Iterator[str], names: list[str]) -> str:
    name = next(remaining, None)
    if name is None:
        raise invalid(f"its root has {len(names)} names, which is fewer than it has fields")
    return name


def _unused(name: str, taken: set[str]) -> str:
    """The engine cannot give two columns one name, so the second `a` is `a:1`."""
    spelling, number = name, 0
    while spelling in taken:
        number += 1
        spelling = f"{name}:{number}"
    taken.add(spelling)
    return spelling
