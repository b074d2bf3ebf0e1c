"""DROP."""

from .._catalog import Catalog, TableName, TableOrView, View
from .._errors import InvalidArgument, NotFound, NotSupported
from .command import Call, Command, Outcome
from .cursor import Cursor


class Drop(Command):
    """Dropping an external table leaves its files alone."""

    def __init__(self, cursor: Cursor) -> None:
        self._kind = cursor.take().keyword
        if self._kind not in ("TABLE", "VIEW", "SCHEMA", "DATABASE", "CATALOG"):
            raise NotSupported(f"DROP {self._kind} is not supported")
        self._if_exists = cursor.accept("IF EXISTS")
        self._name = cursor.table_name()
        self._cascade = cursor.accept("CASCADE")
        cursor.accept("RESTRICT")

    def _run(self, call: Call) -> Outcome:
        try:
            self._drop(call.environment.catalog, self._name)
        except NotFound:
            if not self._if_exists:
                raise
        return Outcome()

    def _drop(self, catalog: Catalog, name: TableName) -> None:
        if self._kind == "SCHEMA" and name.catalog is None:
            catalog.drop_schema(catalog.namespace(name.schema, name.table), self._cascade)
        elif self._kind in ("DATABASE", "CATALOG") and name.schema is None:
            catalog.drop_catalog(name.table, self._cascade)
        elif self._kind in ("TABLE", "VIEW") and (found := catalog.find(name, any_case=True)):
            catalog.change(found[0], self._remove)
        else:
            raise NotFound(f"{self._kind.lower()} '{name}' not found")

    def _remove(self, defined: TableOrView | None) -> None:
        if defined is not None and isinstance(defined, View) != (self._kind == "VIEW"):
            other = "TABLE" if self._kind == "VIEW" else "VIEW"
            raise InvalidArgument(f"{self._name} is a {other.lower()}; use DROP {other}")
