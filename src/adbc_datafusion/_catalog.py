"""Names and what they stand for. It holds definitions, never open files or engine objects."""

import copy
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from ._definitions.base import TableDefinition
from ._engine.sql import TableName
from ._errors import AlreadyExists, InvalidArgument, InvalidState, NotFound

__all__ = ["TEMPORARY", "Catalog", "MemoryTable", "Namespace", "TableName", "TableOrView", "View"]


class Namespace(NamedTuple):
    catalog: str
    schema: str


DEFAULT = Namespace("datafusion", "public")
TEMPORARY = Namespace("temp", "public")
"""Where a connection's temporary tables live. A bare name is looked up there first."""


@dataclass(frozen=True)
class View:
    sql: str
    namespace: Namespace
    """What its unqualified names were relative to when it was created."""


@dataclass(frozen=True)
class MemoryTable:
    """Immutable: a successful write swaps in a new one."""

    rows: pa.Table
    defaults: tuple[tuple[str, str], ...] = ()
    """Column names, each with the SQL text of its DEFAULT."""
    unique_keys: tuple[tuple[str, ...], ...] = ()


TableOrView: TypeAlias = TableDefinition | MemoryTable | View
_Schemas: TypeAlias = dict[str, dict[str, TableOrView]]


class Catalog:
    """A database's catalogs, schemas and tables. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._shared: dict[str, _Schemas] = {DEFAULT.catalog: {DEFAULT.schema: {}}}
        self._temporary: _Schemas = {}
        self.current = DEFAULT

    def for_connection(self) -> "Catalog":
        """The same catalog, with temporary tables and a current schema of its own."""
        connection = copy.copy(self)
        connection._temporary = {}
        return connection

    def use(self, catalog: str | None = None, schema: str | None = None) -> None:
        """Set the current catalog or schema. NOT_FOUND when there is none of that name."""
        chosen = self.namespace(catalog, schema)
        if schema is None:
            self._schemas(chosen.catalog)
        else:
            self._tables(chosen)
        self.current = chosen

    def namespace(self, catalog: str | None, schema: str | None) -> Namespace:
        return _qualify(catalog, schema, self.current)

    def contents(self) -> dict[str, dict[str, dict[str, TableOrView]]]:
        """A snapshot, by catalog, schema and table."""
        with self._lock:
            return {
                catalog: {schema: dict(tables) for schema, tables in schemas.items()}
                for catalog, schemas in self._catalogs().items()
            }

    def find(
        self, name: TableName, relative_to: Namespace | None = None, any_case: bool = False
    ) -> tuple[TableName, TableOrView] | None:
        """The full name and its object. With `any_case`, an exact match still comes first."""
        namespaces = [_qualify(name.catalog, name.schema, relative_to or self.current)]
        if name.catalog is None and name.schema is None:
            namespaces.insert(0, TEMPORARY)
        with self._lock:
            catalogs = self._catalogs()
            for catalog, schema in namespaces:
                catalog = _spelling(catalog, catalogs, any_case)
                schema = _spelling(schema, catalogs.get(catalog, {}), any_case)
                tables = catalogs.get(catalog, {}).get(schema, {})
                if (table := _spelling(name.table, tables, any_case)) in tables:
                    return TableName(catalog, schema, table), tables[table]
        return None

    def change(
        self,
        name: TableName,
        change: Callable[[TableOrView | None], TableOrView | None],
        temporary: bool = False,
    ) -> None:
        """Atomically replace a table or view by what `change` makes of it. None is neither."""
        with self._lock:
            if temporary:
                if _qualify(name.catalog, name.schema, TEMPORARY) != TEMPORARY:
                    raise InvalidState(f"a temporary table cannot be put in a schema: {name}")
                self._temporary.setdefault(TEMPORARY.schema, {})
            namespace = TEMPORARY if temporary else self.namespace(name.catalog, name.schema)
            tables = self._tables(namespace)
            if (defined := change(tables.get(name.table))) is None:
                tables.pop(name.table, None)
            else:
                tables[name.table] = defined

    def define(self, name: TableName, defined: TableOrView) -> None:
        """Create or replace."""
        self.change(name, lambda _: defined)

    def create_catalog(self, catalog: str) -> None:
        with self._lock:
            if catalog in self._shared or catalog == TEMPORARY.catalog:
                raise AlreadyExists(f"catalog {catalog!r} already exists")
            self._shared[catalog] = {}

    def create_schema(self, namespace: Namespace) -> None:
        with self._lock:
            schemas = self._schemas(namespace.catalog)
            if namespace.schema in schemas or namespace.schema == "information_schema":
                raise AlreadyExists(f"schema {namespace.schema!r} already exists")
            schemas[namespace.schema] = {}

    def drop_catalog(self, catalog: str, cascade: bool) -> None:
        with self._lock:
            if self._schemas(catalog) and not cascade:
                raise InvalidArgument(f"catalog {catalog!r} is not empty; add CASCADE")
            self._schemas(catalog).clear()
            self._shared.pop(catalog, None)

    def drop_schema(self, namespace: Namespace, cascade: bool) -> None:
        with self._lock:
            if self._tables(namespace) and not cascade:
                raise InvalidArgument(f"schema {namespace.schema!r} is not empty; add CASCADE")
            del self._schemas(namespace.catalog)[namespace.schema]

    def _catalogs(self) -> dict[str, _Schemas]:
        if self._temporary:
            return {**self._shared, TEMPORARY.catalog: self._temporary}
        return self._shared

    def _schemas(self, catalog: str) -> _Schemas:
        if (schemas := self._catalogs().get(catalog)) is None:
            raise NotFound(f"catalog {catalog!r} not found")
        return schemas

    def _tables(self, namespace: Namespace) -> dict[str, TableOrView]:
        if (tables := self._schemas(namespace.catalog).get(namespace.schema)) is None:
            raise NotFound(f"schema {namespace.schema!r} not found in {namespace.catalog!r}")
        return tables


def _qualify(catalog: str | None, schema: str | None, default: Namespace) -> Namespace:
    return Namespace(
        default.catalog if catalog is None else catalog,
        default.schema if schema is None else schema,
    )


def _spelling(name: str, known: Iterable[str], any_case: bool) -> str:
    if not any_case or name in known:
        return name
    fitting = [candidate for candidate in known if candidate.lower() == name.lower()]
    return fitting[0] if len(fitting) == 1 else name
