"""The work that Spark pushes to a scan, as `Pushdown.java` writes it, made into a task's SQL."""

import contextlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import pyarrow as pa

from .._engine.session import quoted
from .._planning.narrowing import PARTITION_TABLE
from .aggregates import partial, unsafe_to_average
from .casts import NoSpelling, cast, only_fields
from .expressions import Expression, MeansSomethingElse, Translator
from .scan_work import Origin
from .table import Table
from .types import SparkType, arrow_type, spark_struct

_Names: TypeAlias = tuple[str, ...]
"""A column's name, and then those of fields within it."""

_MAX_CONDITION_LENGTH = 2**20
_MAX_CONNECTIVES = 200
"""Well within the driver's limits on the depth and the length of a condition."""


class Pushdown:
    """Making one raises `MeansSomethingElse` for work that has to stay in Spark."""

    def __init__(self, table: Table, pushed: Mapping[str, Any]) -> None:
        self._table = table
        self._translator = translator = Translator(table)
        self._selected: list[str] = []
        self._one_row_each: list[str] = []
        self._clauses: list[str] = []
        self.schema: SparkType = pushed["schema"]
        self.origins: list[Origin] = []
        unsafe = (unsafe_to_average(node, translator) for node in pushed.get("PushedAverages", ()))
        self.must_not_occur = " OR ".join(filter(None, unsafe))
        """A condition that the files' statistics have to rule out, or empty."""
        self._variant_paths: dict[_Names, list[Expression]] = {}
        for call in pushed.get("PushedVariantPaths", ()):
            self._variant_paths.setdefault(tuple(call["args"][0]["path"]), []).append(call)

        self._conditions: list[str] = []
        for node in pushed.get("PushedFilters", ()):
            self._add_condition(translator.condition(node))
        for node in pushed.get("RuntimeFilters", ()):  # The join applies these again.
            with contextlib.suppress(MeansSomethingElse):
                self._add_condition(translator.join_keys(node))

        if "PushedAggregates" in pushed:
            self._aggregate(pushed)
        elif table.has_distinct_names():
            self.origins = [self._origin((f["name"],), f["type"]) for f in self.schema["fields"]]
        else:
            self.origins = list(table.columns.positions)
        if keys := [self._sort_key(order) for order in pushed.get("PushedOrder", ())]:
            self._clauses.append(f"ORDER BY {', '.join(keys)}")
        if "PushedLimit" in pushed:
            self._clauses.append(f"LIMIT {pushed['PushedLimit']:d}")

    @property
    def condition(self) -> str:
        return " AND ".join(self._conditions)

    @property
    def selects_all(self) -> bool:
        names = self._table.columns.found.names
        return not self._table.has_distinct_names() or self._selected == list(map(quoted, names))

    def queries(self, where: str) -> tuple[str, str | None]:
        """The `sql` of a `ScanWork` and its `unaggregated_sql`."""
        source = f"FROM {PARTITION_TABLE}" + (f" WHERE {where}" if where else "")
        columns = "*" if self.selects_all else _select_list(self._selected)
        sql = " ".join([f"SELECT {columns} {source}", *self._clauses])
        unaggregated = f"SELECT {_select_list(self._one_row_each)} {source}"
        is_plain = sql == f"SELECT * FROM {PARTITION_TABLE}"
        return "" if is_plain else sql, unaggregated if self._one_row_each else None

    def _add_condition(self, sql: str) -> None:
        whole = f"{self.condition} AND {sql}"
        connectives = sum(map(whole.count, (" AND ", " OR ", "NOT ")))
        if len(whole) > _MAX_CONDITION_LENGTH or connectives > _MAX_CONNECTIVES:
            raise MeansSomethingElse
        self._conditions.append(sql)

    def _select(self, sql: str) -> int:
        self._selected.append(sql)
        return len(self._selected) - 1

    def _origin(self, names: _Names, wanted: SparkType) -> Origin:
        """Of a column, or of a field of a struct that holds a variant whose paths are pushed."""
        if any(variant[: len(names)] == names for variant in self._variant_paths):
            is_null = self._select(f"{self._translator.column(*names).sql} IS NULL")
            if calls := self._variant_paths.get(names):
                return [is_null, *map(self._select, self._extractions(calls))]
            fields = wanted["fields"]
            return [is_null, *(self._origin((*names, f["name"]), f["type"]) for f in fields)]
        if len(names) > 1:
            return self._select(self._translator.column(*names).sql)
        whole, field = self._table.column(*names)
        if field is None:
            return None
        is_whole = wanted == whole["type"]
        return self._select(quoted(field.name) if is_whole else _pruned(field, wanted))

    def _extractions(self, calls: list[Expression]) -> list[str]:
        """Spark can ask for the values that a strict cast fails on, and raise the error itself."""
        deferred = {call.get("errors_of") for call in calls}
        calls = [c | {"strict": False} if at in deferred else c for at, c in enumerate(calls)]
        return [
            self._translator.cast_failures(calls[call["errors_of"]])
            if "errors_of" in call
            else self._translator.value(call).sql
            for call in calls
        ]

    def _aggregate(self, pushed: Mapping[str, Any]) -> None:
        translator = self._translator
        # Floats need no `sort_key` here, because Spark merges the groups of equal keys.
        keys = [translator.value(node).comparable() for node in pushed["PushedGroupBy"]]
        partials = [partial(node, translator) for node in pushed["PushedAggregates"]]
        if not keys and not partials:
            raise MeansSomethingElse
        columns = [(each.sql, each.spark_type) for each in keys]
        columns += [(each.sql, each.spark_type) for each in partials]
        self.origins = [self._select(sql) for sql, _ in columns]
        self.schema = spark_struct([(f"c{at}", kind) for at, (_, kind) in enumerate(columns)])
        if keys:
            self._clauses.append(f"GROUP BY {', '.join(dict.fromkeys(key.sql for key in keys))}")
        if any(each.may_not_fit for each in partials):
            self._one_row_each = [key.sql for key in keys] + [p.of_one_row for p in partials]

    def _sort_key(self, order: Mapping[str, Any]) -> str:
        return f"{self._translator.value(order['args'][0]).sort_key()} {order['how']}"


def _pruned(field: pa.Field, wanted: SparkType) -> str:
    """The engine reads only the Parquet leaves that a cast keeps. `convert` prunes in any case."""
    try:
        return cast(quoted(field.name), only_fields(field, arrow_type(wanted)))
    except NoSpelling:
        return quoted(field.name)


def _select_list(items: list[str]) -> str:
    """No column of a table has such a name, so ORDER BY and GROUP BY cannot mean one of these."""
    return ", ".join(f'{sql} AS "\t{at}"' for at, sql in enumerate(items or ["true"]))
