"""The `information_schema` tables, made from our catalog when a query names one."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import pyarrow as pa

from .._catalog import TEMPORARY, MemoryTable, TableName, TableOrView, View
from .._engine.settings import engine_settings
from .._frontends.sql.dialect.functions.expand import function_rows
from .._types import sql_name
from ..options import DECLARATIONS
from .environment import TUNING_KEYS, Environment

_ColumnsOf: TypeAlias = Callable[[TableName], pa.Schema]
_Rows: TypeAlias = Iterator[tuple[object, ...]]
_NAME = ("table_catalog", "table_schema", "table_name")


def _tables_and_views(environment: Environment) -> Iterator[tuple[TableName, TableOrView]]:
    for catalog, schemas in environment.catalog.contents().items():
        for schema, tables in schemas.items():
            for table, defined in tables.items():
                yield TableName(catalog, schema, table), defined


def _schemata(environment: Environment, columns_of: _ColumnsOf) -> _Rows:
    for catalog, schemas in environment.catalog.contents().items():
        yield from ((catalog, schema) for schema in schemas)


def _tables(environment: Environment, columns_of: _ColumnsOf) -> _Rows:
    for name, defined in _tables_and_views(environment):
        stored = "LOCAL TEMPORARY" if name.catalog == TEMPORARY.catalog else "BASE TABLE"
        yield *name, "VIEW" if isinstance(defined, View) else stored


def _views(environment: Environment, columns_of: _ColumnsOf) -> _Rows:
    return (
        (*name, defined.sql)
        for name, defined in _tables_and_views(environment)
        if isinstance(defined, View)
    )


def _columns(environment: Environment, columns_of: _ColumnsOf) -> _Rows:
    for name, defined in _tables_and_views(environment):
        # Describing a view of this very table would never end.
        if isinstance(defined, View) and "information_schema" in defined.sql.lower():
            continue
        for position, field in enumerate(columns_of(name), 1):
            yield *name, field.name, position, "YES" if field.nullable else "NO", sql_name(field)


def _settings(environment: Environment, columns_of: _ColumnsOf) -> _Rows:
    ours = {str(key): DECLARATIONS[key].default for key in sorted(TUNING_KEYS)}
    yield from {**ours, **engine_settings(), **environment.settings}.items()


_TABLES: dict[str, tuple[tuple[str, ...], Callable[[Environment, _ColumnsOf], _Rows]]] = {
    "schemata": (("catalog_name", "schema_name"), _schemata),
    "tables": ((*_NAME, "table_type"), _tables),
    "views": ((*_NAME, "definition"), _views),
    "columns": ((*_NAME, "column_name", "ordinal_position", "is_nullable", "data_type"), _columns),
    "functions": (("name", "call", "meaning"), lambda *_: iter(function_rows())),
    "df_settings": (("name", "value"), _settings),
}


def information_table(
    table: str, environment: Environment, columns_of: _ColumnsOf
) -> MemoryTable | None:
    if table not in _TABLES:
        return None
    names, make_rows = _TABLES[table]
    schema = pa.schema((n, pa.int64() if n == "ordinal_position" else pa.string()) for n in names)
    rows = [dict(zip(names, row, strict=True)) for row in make_rows(environment, columns_of)]
    return MemoryTable(pa.Table.from_pylist(rows, schema))
