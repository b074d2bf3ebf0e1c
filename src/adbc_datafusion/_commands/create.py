"""CREATE TABLE, VIEW, SCHEMA and DATABASE."""

import dataclasses
from abc import abstractmethod
from dataclasses import dataclass

import pyarrow as pa

from .._catalog import TEMPORARY, Catalog, MemoryTable, TableName, TableOrView, View
from .._definitions.codecs import SCHEMA
from .._definitions.kinds import definition_from_strings
from .._engine.session import quoted
from .._errors import AlreadyExists, InvalidArgument, NotSupported
from .._execution import Environment, Request, describe_table, result_schema
from .._frontends.query import Query
from .._frontends.sql import SqlQuery
from .._frontends.sql.lexer import Token, render
from .columns import Columns
from .command import Call, Command, Outcome
from .cursor import Cursor
from .index import CreateIndex
from .insert import insert_query
from .memory_tables import append_rows, distinct_names


@dataclass(frozen=True)
class _Target:
    name: TableName
    or_replace: bool
    if_not_exists: bool
    temporary: bool


def parse_create(cursor: Cursor) -> Command:
    or_replace = cursor.accept("OR REPLACE")
    temporary = cursor.accept("TEMPORARY", "TEMP")
    external = cursor.accept("EXTERNAL")
    temporary = cursor.accept("TEMPORARY", "TEMP") or temporary
    kind = cursor.take().keyword
    if kind == "INDEX" and not (temporary or external):
        return CreateIndex(cursor)
    if kind not in ("TABLE", "VIEW", "SCHEMA", "DATABASE", "CATALOG"):
        raise NotSupported(f"CREATE {kind} is not supported")
    if_not_exists = cursor.accept("IF NOT EXISTS")
    target = _Target(cursor.table_name(), or_replace, if_not_exists, temporary)
    if or_replace and if_not_exists:
        raise InvalidArgument("OR REPLACE and IF NOT EXISTS cannot be combined")
    if kind == "TABLE":
        return (_CreateExternalTable if external else _CreateTable)(target, cursor)
    return _CreateView(target, cursor) if kind == "VIEW" else _CreateNamespace(target, kind)


class _CreateNamespace(Command):
    def __init__(self, target: _Target, kind: str) -> None:
        self._target, self._is_schema = target, kind == "SCHEMA"
        if (target.name.catalog if self._is_schema else target.name.schema) is not None:
            raise InvalidArgument(f"the name {target.name} has too many parts")

    def _run(self, call: Call) -> Outcome:
        catalog, name = call.environment.catalog, self._target.name
        try:
            if self._is_schema:
                catalog.create_schema(catalog.namespace(name.schema, name.table))
            else:
                catalog.create_catalog(name.table)
        except AlreadyExists:
            if not self._target.if_not_exists:
                raise
        return Outcome()


class _CreateTableOrView(Command):
    def __init__(self, target: _Target) -> None:
        self._target = target

    @abstractmethod
    def _make(self, call: Call) -> tuple[TableOrView, int]:
        """The new table or view, known to work, and the row count to report."""

    def _run(self, call: Call) -> Outcome:
        target, catalog = self._target, call.environment.catalog
        namespace = catalog.namespace(target.name.catalog, target.name.schema)
        full_name = TableName(*(TEMPORARY if target.temporary else namespace), target.name.table)
        if (found := catalog.find(full_name)) and self._keeps(found[1]):
            return Outcome()
        defined, row_count = self._make(call)
        catalog.change(
            target.name, lambda old: old if self._keeps(old) else defined, target.temporary
        )
        return Outcome(row_count)

    def _keeps(self, old: TableOrView | None) -> bool:
        if old is None or self._target.or_replace:
            return False
        if not self._target.if_not_exists:
            raise AlreadyExists(f"table '{self._target.name}' already exists")
        return True


class _CreateView(_CreateTableOrView):
    def __init__(self, target: _Target, cursor: Cursor) -> None:
        super().__init__(target)
        names = cursor.names() if cursor.peek().keyword == "(" else ()
        cursor.expect("AS")
        self._sql = render(cursor.until()).strip()
        if names:
            columns = ", ".join(map(quoted, names))
            self._sql = f"SELECT * FROM ({self._sql}) AS {quoted(target.name.table)}({columns})"

    def _make(self, call: Call) -> tuple[TableOrView, int]:
        if self.parameter_names:
            raise InvalidArgument("a view cannot have parameters")
        request = Request(SqlQuery(self._sql))
        distinct_names(result_schema(call.environment, request, call.monitor))
        return View(self._sql, call.environment.catalog.current), -1


class _CreateTable(_CreateTableOrView):
    def __init__(self, target: _Target, cursor: Cursor) -> None:
        super().__init__(target)
        self._columns = _optional_columns(cursor)
        self._source: list[Token] = cursor.until() if cursor.accept("AS") else []
        if not self._source and not self._columns.types:
            raise cursor.unexpected("columns or AS")

    def _query(self, environment: Environment) -> Query:
        return SqlQuery(render(self._source))

    def _make(self, call: Call) -> tuple[TableOrView, int]:
        columns, label = self._columns, str(self._target.name)
        if not columns.types:
            rows = call.collect(self._query(call.environment), call.only_parameter_row())
            return append_rows(MemoryTable(rows.slice(0, 0)), rows, label), rows.num_rows
        schema = columns.schema(call)
        table = MemoryTable(
            schema.empty_table(), tuple(columns.defaults.items()), tuple(columns.unique_keys)
        )
        if not self._source:
            return table, 0
        rows = call.collect(insert_query(schema, self._source), call.only_parameter_row())
        return append_rows(table, rows, label), rows.num_rows


class _CreateExternalTable(_CreateTableOrView):
    def __init__(self, target: _Target, cursor: Cursor) -> None:
        super().__init__(target)
        self._columns = _optional_columns(cursor)
        self._keys = Columns()
        self._paths: list[str] = []
        self._options: dict[str, str] = {}
        while not cursor.at_end():
            if cursor.accept("STORED AS"):
                self._options["format"] = cursor.name().lower().replace("ndjson", "json")
            elif cursor.accept("LOCATION"):
                self._paths = [cursor.string()]
                while cursor.accept(","):
                    self._paths.append(cursor.string())
            elif cursor.accept("OPTIONS"):
                self._options.update(cursor.options())
            elif cursor.accept("PARTITIONED BY"):
                self._keys = _optional_columns(cursor)
            else:
                cursor.expect("WITH ORDER", "STORED AS", "LOCATION", "OPTIONS", "PARTITIONED BY")
                cursor.parenthesized()  # a promise of order, which right rows never need
        if not self._paths:
            raise cursor.unexpected("LOCATION")
        if self._columns.defaults or self._columns.unique_keys:
            raise NotSupported("an external table cannot have defaults or keys")

    def _make(self, call: Call) -> tuple[TableOrView, int]:
        definition = definition_from_strings(self._paths, self._options)
        typed_keys = {name: kind for name, kind in self._keys.types.items() if kind}
        if self._columns.types or typed_keys:
            declared = list(Columns({**self._columns.types, **typed_keys}).schema(call))
            if not self._columns.types:
                found = self._describe(call, definition)
                declared = [field for field in found if field.name not in typed_keys] + declared
            schema = SCHEMA.format(pa.schema(declared))
            definition = definition_from_strings(self._paths, {**self._options, "schema": schema})
        names = self._describe(call, definition).names
        for key in (key for key in self._keys.types if key not in names):
            raise InvalidArgument(f"no folder of the table is named {key}=…", column=key)
        return definition, -1

    def _describe(self, call: Call, definition: TableOrView) -> pa.Schema:
        scratch, name = Catalog(), TableName(None, None, self._target.name.table)
        scratch.define(name, definition)
        environment = dataclasses.replace(call.environment, catalog=scratch)
        return describe_table(environment, name, call.monitor)


def _optional_columns(cursor: Cursor) -> Columns:
    columns = Columns()
    for item in cursor.items() if cursor.peek().keyword == "(" else ():
        columns.add(item)
    return columns
