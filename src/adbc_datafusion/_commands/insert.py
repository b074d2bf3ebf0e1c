"""INSERT."""

import dataclasses
from collections.abc import Sequence

import pyarrow as pa

from .._catalog import MemoryTable, TableOrView
from .._engine.session import quoted
from .._engine.settings import TARGET_PARTITIONS
from .._errors import InvalidArgument
from .._execution import Environment
from .._frontends.query import Query
from .._frontends.sql import SqlQuery
from .._frontends.sql.lexer import Token, render, string_literal, tokenize
from .._types import empty_table, find_field
from .command import Call, Command, Outcome
from .cursor import Cursor
from .memory_tables import append_rows, as_memory_table, find_memory_table

_TARGET, _PARAMETERS = "__target", "__parameters"


class Insert(Command):
    def __init__(self, cursor: Cursor) -> None:
        self._overwrite = cursor.accept("OVERWRITE")
        if not cursor.accept("INTO") and not self._overwrite:
            raise cursor.unexpected("INTO")
        cursor.accept("TABLE")
        self._name = cursor.table_name()
        has_names = cursor.peek().keyword == "(" and cursor.peek(2).keyword in (",", ")")
        self._column_names = cursor.names() if has_names else None
        self._source = cursor.until()

    def _query(self, environment: Environment) -> Query:
        _, table = find_memory_table(environment.catalog, self._name)
        return insert_query(self._given_columns(table), self._source)

    def _run(self, call: Call) -> Outcome:
        environment = call.environment
        full_name, table = find_memory_table(environment.catalog, self._name)
        rows = with_defaults(call, table, self._rows(call, self._given_columns(table)))

        def add(defined: TableOrView | None) -> MemoryTable:
            current = as_memory_table(defined, self._name)
            if self._overwrite:
                current = dataclasses.replace(current, rows=empty_table(current.rows.schema))
            return append_rows(current, rows, str(self._name))

        environment.catalog.change(full_name, add)
        return Outcome(rows.num_rows)

    def _given_columns(self, table: MemoryTable) -> pa.Schema:
        schema = table.rows.schema
        if self._column_names is None:
            return schema
        fields = [find_column(schema, name, str(self._name)) for name in self._column_names]
        if len({field.name for field in fields}) < len(fields):
            raise InvalidArgument("INSERT names a column twice")
        return pa.schema(fields)

    def _rows(self, call: Call, columns: pa.Schema) -> pa.Table:
        values = _values(self._source, columns)
        if call.parameters is not None and values is not None and len(values) == 1:
            # One thread keeps the rows in the order in which they were bound.
            settings = {**call.environment.settings, TARGET_PARTITIONS: "1"}
            serial = dataclasses.replace(call.environment, settings=settings)
            query = _all_parameter_rows(columns, values[0], call.parameters)
            return dataclasses.replace(call, environment=serial).collect(query)
        query = insert_query(columns, self._source)
        parts = [call.collect(query, parameters) for parameters in call.parameter_rows()]
        return pa.concat_tables(parts) if parts else empty_table(columns)


def find_column(schema: pa.Schema, name: str, label: str) -> pa.Field:
    if (field := find_field(schema, name)) is None:
        raise InvalidArgument(f"{label} has no column {name!r}", column=name)
    return field


def insert_query(columns: pa.Schema, source: list[Token]) -> Query:
    """The rows of `source`, a query or VALUES, cast to `columns` by position."""
    if (values := _values(source, columns)) is None:
        return _cast_query(columns, render(source), {})
    rows = ", ".join(f"({', '.join(map(render, row))})" for row in values)
    return _cast_query(columns, f"VALUES {rows}", {})


def with_defaults(call: Call, table: MemoryTable, rows: pa.Table) -> pa.Table:
    """`rows` with all the table's columns, in its order."""
    defaults, columns = dict(table.defaults), []
    for field in table.rows.schema:
        if field.name in rows.column_names:
            columns.append(rows[field.name])
        elif field.name in defaults:
            source = tokenize(f"SELECT {defaults[field.name]} FROM range({rows.num_rows})")
            columns.append(call.collect(insert_query(pa.schema([field]), source)).column(0))
        else:
            columns.append(pa.nulls(rows.num_rows, field.type))
    return pa.Table.from_arrays(columns, names=table.rows.column_names)


def _cast_query(columns: pa.Schema, source: str, given: dict[str, pa.Table]) -> Query:
    target = empty_table(pa.schema(field.with_nullable(True) for field in columns))
    return SqlQuery(f"INSERT INTO {_TARGET} {source}", {**given, _TARGET: target}, is_insert=True)


def _values(source: list[Token], columns: pa.Schema) -> list[list[list[Token]]] | None:
    """The cells of a plain VALUES list, or None for any other source."""
    cursor = Cursor(source)
    rows: list[list[list[Token]]] = []
    if not cursor.accept("VALUES") or any(token.keyword == "SELECT" for token in source):
        return None
    while cursor.peek().keyword == "(":
        cells = [item.until() for item in cursor.items()]
        if len(cells) != len(columns):
            raise InvalidArgument(
                f"row {len(rows) + 1} has {len(cells)} values for {len(columns)} columns"
            )
        rows.append([_exact(cell, field) for cell, field in zip(cells, columns, strict=True)])
        if not cursor.accept(","):
            break
    return rows if rows and cursor.at_end() else None


def _exact(cell: list[Token], field: pa.Field) -> list[Token]:
    """The engine reads `0.1` as a double, which would lose the digits of a wide decimal."""
    *sign, last = cell or [Token("symbol", "")]
    digits = "".join(token.text for token in cell)
    is_number = last.kind == "number" and [token.text for token in sign] in ([], ["-"])
    if pa.types.is_decimal(field.type) and is_number and "e" not in digits.lower():
        return [Token("string", string_literal(digits))]
    return cell


def _all_parameter_rows(
    columns: pa.Schema, cells: Sequence[list[Token]], parameters: pa.Table
) -> Query:
    """One query for all the rows bound to `VALUES (?, ?)`, in place of a plan for each."""

    def as_column(token: Token) -> Token:
        if token.kind != "parameter":
            return token
        if token.text[1:] not in parameters.column_names:
            raise InvalidArgument(f"no value is bound to the parameter {token.text}")
        return token._replace(kind="quoted", text=quoted(token.text[1:]))

    selected = ", ".join(
        f"{render(map(as_column, cell))} AS c{position}" for position, cell in enumerate(cells)
    )
    return _cast_query(columns, f"SELECT {selected} FROM {_PARAMETERS}", {_PARAMETERS: parameters})
