"""JSON, loose or inside archives."""

import contextlib
import functools
import itertools
import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import pyarrow as pa

from ..._definitions.json import Json
from ..._engine.bindings import BatchBinding, Binding
from ..._errors import InvalidArgument
from ..._json.columns import WHOLE, Columns, Member, used_part
from ..._json.lexing import Lexing, lex_blocks
from ..._json.segments import Layout
from ..._native import _json
from ..._storage import Listing
from ..._types import make_batch
from ..._variant import PRESENCE, parse_path, target_field
from ..base import PushedPath, Scan, Source, SourceContext, Split
from .entries import EntryTable
from .entries_files import JSON
from .json_schema import json_schema

_BYTES_SEARCHED_FOR_A_CUT = 256 << 10


@dataclass
class JsonSource(Source):
    kind: ClassVar[str] = "json"
    computes_variant_paths = True

    schema: pa.Schema
    _table: EntryTable
    _inferred_columns: frozenset[str]
    _has_all_keys: bool
    """The columns are meant to be all the keys there are, so `SELECT *` must not drop one."""
    _as_variant: str | None
    _records: str | None
    _skips: bool
    widest_row: int = 0

    @classmethod
    def open(cls, definition: Json, listings: Sequence[Listing], context: SourceContext) -> Self:
        as_variant, records = definition.as_variant, definition.records
        skips = definition.on_bad_rows == "skip"
        layout = Layout.of(records, as_variant is not None, skips)
        table = EntryTable.open(
            definition, listings, context, JSON, definition.types, definition.infer == "all"
        )
        schema, table, inferred_columns, widest_row = json_schema(definition, table, layout)
        has_all_keys = as_variant is None and definition.schema is None
        return cls(
            schema, table, inferred_columns, has_all_keys, as_variant, records, skips, widest_row
        )

    def freeze(self) -> bytes:
        reading = self._records, self._skips, self.widest_row
        columns = sorted(self._inferred_columns), self._has_all_keys, self._as_variant
        return json.dumps([self._table.freeze().decode(), *reading, *columns]).encode()

    @classmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            entries, *reading, inferred, has_all_keys, whole = json.loads(frozen)
            reading = reading or [None, False, 0]  # The first release stored none.
            match entries, inferred, has_all_keys, whole, reading:
                case str(), list(), bool(), str() | None, [str() | None, bool(), int()]:
                    table = EntryTable.thaw(entries.encode(), context)
                    if whole is None or set(schema.names) <= {whole, *table.label_fields}:
                        inferred = frozenset(inferred)
                        return cls(schema, table, inferred, has_all_keys, whole, *reading)
        raise InvalidArgument("a JSON table of a descriptor is damaged")

    def splits(self, scan: Scan) -> list[Split]:
        return self._table.splits(scan)

    def cut(self, split: Split, max_weight: int, scan: Scan) -> list[Split]:
        """A plain file is cut only where a line is seen to start a row."""
        ranges = self._table.cut(split, max_weight, scan, by_lines=True)
        if split.file is None or ranges[0].detail == split.detail:  # They are not ranges of lines.
            return ranges
        storage = self._table.context.storage
        found = storage.each(self._last_row_start, ranges[:-1], near=split.file.path)
        edges = [0, *filter(None, found), ranges[-1].end or 0]
        return [
            replace(ranges[0], weight=end - start, start=start, end=end)
            for start, end in itertools.pairwise(edges)
        ]

    def bind(self, splits: Sequence[Split], scan: Scan) -> Binding:
        self._table.announce(splits)
        pushed = [field for path in scan.pushed_paths for field in _fields_of(path)]
        own = [used_part(field, scan.fields.get(field.name, WHOLE)) for field in self.schema]
        schema = pa.schema(own + pushed)
        return BatchBinding(schema, [functools.partial(self._read, schema, splits, scan)])

    def _last_row_start(self, split: Split) -> int | None:
        assert split.file is not None and split.end is not None
        start = max(split.start, split.end - _BYTES_SEARCHED_FOR_A_CUT)
        with self._table.context.storage.open(split.file) as file:
            text = file.read_at(split.end - start, start)
        offset = _json.breaks(text)[1]
        # A range is read from the first LF before its start.
        return start + offset if offset and text[offset - 1] == ord("\n") else None

    def _read(
        self, schema: pa.Schema, splits: Sequence[Split], scan: Scan, names: Sequence[str]
    ) -> Generator[pa.RecordBatch, None, None]:
        table = self._table
        schema = pa.schema(map(schema.field, names))
        layout = Layout.of(self._records, self._as_variant is not None, self._skips)
        columns = self._columns(scan, names)

        def batch_of(lexing: Lexing) -> pa.RecordBatch:
            arrays = columns.read(lexing)
            for name in table.label_fields.keys() & names:
                entries = [segment.entry for segment in lexing.block]
                arrays[name] = table.label_column(name, entries, lexing.row_counts)
            return make_batch([arrays[name] for name in names], schema, lexing.rows)

        def read(some: Sequence[Split], threads: int) -> Generator[pa.RecordBatch, None, None]:
            entries = table.read(some, scan)
            parsed = lex_blocks(
                entries, layout, batch_of, threads, lambda: columns.most_rows, scan.ordered
            )
            with contextlib.closing(parsed):
                for done, batch in parsed:
                    if done.skipped:
                        table.context.monitor.count("bad_rows_skipped", done.skipped)
                    yield batch

        if not scan.any_order and table.data_columns.issubset(names):
            # A later file would fill its room with whole rows at once, and then only hold memory.
            return read(splits, table.context.threads)
        return table.batches(splits, scan, read)

    def _columns(self, scan: Scan, names: Sequence[str]) -> Columns:
        columns, keys = Columns(), self._table.data_columns
        pushed = [p for p in scan.pushed_paths if p.name in names or p.error_column in names]
        used = {name: scan.fields.get(name, WHOLE) for name in names if name in keys}
        uses_all = scan.wildcard and self._has_all_keys and len(used) == len(keys)
        if self._as_variant is None and not self._has_all_keys:
            used = {path.column: () for path in pushed} | used
        if used and self._as_variant is not None:
            columns.add_rows(self._as_variant)
        elif used:
            members = [
                Member(self.schema.field(key), key not in self._inferred_columns, parts)
                for key, parts in used.items()
            ]
            columns.add_members(members, uses_all, () if self._has_all_keys else keys)
        for path in pushed:
            steps = (path.column,) * (self._as_variant is None) + parse_path(path.path)
            if path.type_name == PRESENCE:
                columns.add_presence(path.name, steps)
            else:
                target = target_field(path.name, path.type_name)
                zone = self._table.context.time_zone
                columns.add_cast(target, path.column, steps, zone, path.error_column, path.raises)
        return columns


def _fields_of(path: PushedPath) -> list[pa.Field]:
    values = target_field(path.name, path.type_name)
    if values.type == pa.string():
        values = values.with_type(pa.string_view())
    return [values, pa.field(path.error_column, pa.string())] if path.error_column else [values]
