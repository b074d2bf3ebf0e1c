"""The tables of one execution: each name is resolved once, and each table is listed once."""

import json
import re
from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa

from .._catalog import Catalog, MemoryTable, Namespace, TableName, View
from .._definitions.base import TableDefinition
from .._definitions.detected import Detected
from .._errors import InvalidArgument, InvalidData, NotFound
from .._frontends.query import Paths
from .._sources.base import Source, SourceContext
from .._sources.memory import MemorySource
from .._sources.registry import open_source
from .._sources.series import Series, SeriesSource
from .._storage import redact
from .._types import unsound_name

Resolution: TypeAlias = str | View | None
"""The key of a source, a view, or nothing of that name."""

_PATH_LIKE = re.compile(r"[/.*]")


class Tables:
    """A worker has no catalog: it gets `resolutions` and `sources` from its descriptor."""

    def __init__(
        self,
        catalog: Catalog | None,
        context: SourceContext,
        information: Callable[[str], MemoryTable | None] = lambda table: None,
    ) -> None:
        self._catalog = catalog
        self._information = information
        self.context = context
        self.resolutions: dict[str, Resolution] = {}
        self.sources: dict[str, Source] = {}
        self.labels: dict[str, str] = {}
        """How messages name each source."""
        self.secret_paths: set[str] = set()
        """URLs with a password or a signature."""

    def resolve(
        self, name: TableName, relative_to: Namespace | None, any_case: bool, paths: Paths
    ) -> Resolution:
        question = json.dumps([name, relative_to, any_case])
        if question not in self.resolutions and self._catalog is not None:
            self.resolutions[question] = self._look_up(
                self._catalog, name, relative_to, any_case, paths
            )
        return self.resolutions.get(question)

    def define(self, key: str, make_definition: Callable[[], TableDefinition]) -> str:
        key = f"plan {key}"
        if key not in self.sources:
            if self._catalog is None:
                raise InvalidArgument("the partition descriptor lacks a table that its plan reads")
            definition = make_definition()
            self.add(key, ", ".join(definition.paths[:3]) or definition.kind, definition)
        return key

    def _look_up(
        self,
        catalog: Catalog,
        name: TableName,
        relative_to: Namespace | None,
        any_case: bool,
        paths: Paths,
    ) -> Resolution:
        if name.schema == "information_schema":
            rows = self._information(name.table)
            return None if rows is None else self.add(f"table {name}", str(name), rows.rows)
        if found := catalog.find(name, relative_to, any_case):
            full_name, defined = found
            if isinstance(defined, View):
                return defined
            table = defined.rows if isinstance(defined, MemoryTable) else defined
            return self.add(f"table {json.dumps(full_name)}", name.table, table)
        looks_like_path = _PATH_LIKE.search(name.table) is not None
        may_be_path = paths == "any" or (paths == "evident" and looks_like_path)
        if may_be_path and name.schema is None and name.table:
            try:
                return self.add(f"path {name.table}", name.table, Detected(name.table))
            except NotFound:
                if looks_like_path:
                    raise
        return None

    def add(self, key: str, label: str, defined: TableDefinition | pa.Table | Series) -> str:
        if key not in self.sources:
            if isinstance(defined, pa.Table):
                self.sources[key] = MemorySource(defined)
            elif isinstance(defined, Series):
                self.sources[key] = SeriesSource.open(defined, (), self.context)
            else:
                source = open_source(defined, self.context)
                if name := unsound_name(source.schema):
                    raise InvalidData(
                        f"{redact(label)}: the name {name} is not UTF-8, or holds a NUL"
                    )
                self.sources[key] = source
                self.secret_paths.update(path for path in defined.paths if redact(path) != path)
            self.labels[key] = redact(label)
        return key
