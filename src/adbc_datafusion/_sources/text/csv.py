"""Tables of CSV, loose or inside archives."""

import contextlib
import functools
import itertools
import json
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import pyarrow as pa

from ..._archive import Entry
from ..._csv.columns import Column, Spelling
from ..._csv.encodings import needs_decoding
from ..._csv.reader import Reader
from ..._csv.segments import Segment
from ..._definitions.csv import Csv
from ..._engine.bindings import BatchBinding, Binding
from ..._errors import InvalidArgument
from ..._index.index import Index
from ..._storage import Listing
from ..._types import make_batch
from ..base import Scan, Source, SourceContext, Split
from .csv_index_lookup import IndexLookup
from .csv_index_scans import IndexedScans, Runs, has_counts, in_reading_groups
from .csv_schema import Inferred, data_fields, infer
from .entries import EntryTable
from .entries_files import CSV, DataFile
from .entries_shares import Batches

_TAIL_BYTES = 4096


class CsvSource(Source):
    kind: ClassVar[str] = "csv"

    def __init__(
        self,
        options: Csv,
        table: EntryTable,
        schema: pa.Schema,
        spellings: Mapping[str, Spelling],
        indexes: Mapping[DataFile, Index],
        inferred: Inferred,
    ) -> None:
        """`spellings` holds those that are not the usual one."""
        self.schema = schema
        self._options, self._table, self._spellings = options, table, spellings
        self._inferred = inferred
        self._warned: set[str] = set()
        self._indexed = IndexedScans(table, schema, indexes, spellings)
        self._data_schema = pa.schema([f for f in schema if f.name not in table.label_fields])
        declared = options.types or {}
        readings = {name: r for name, r in inferred.readings.items() if name not in declared}
        self._doubts = {name: reading for name, reading in readings.items() if reading.advice}
        self.text_reasons = {name: r.reason for name, r in readings.items() if r.reason}
        self.respelled = frozenset(spellings.keys() & readings.keys() - self._doubts.keys())
        self.widest_row = inferred.widest_row

    @classmethod
    def open(cls, definition: Any, listings: Sequence[Listing], context: SourceContext) -> Self:
        thorough = definition.infer == "all"
        lookup = IndexLookup(definition, listings, context)
        table = EntryTable.open(
            definition, listings, context, CSV, definition.types, thorough, lookup.entry_names
        )
        indexes = {f: index for f in table.files if (index := lookup.find(f, table.choice))}
        inferred = infer(definition, table, indexes)
        fields = data_fields(definition, table, inferred)
        for field in fields if definition.schema or definition.types else ():
            Column.typed(field, definition, inferred=False)  # refuses a type that CSV cannot hold
        table = table.with_data_columns(field.name for field in fields)
        schema = pa.schema([*fields, *table.label_fields.values()])
        spellings = {name: r.spelling for name, r in inferred.readings.items() if r.spelling}
        return cls(definition, table, schema, spellings, indexes, inferred)

    def with_text(self, columns: Collection[str]) -> Self:
        schema = pa.schema(
            f.with_type(pa.string()) if f.name in columns else f for f in self.schema
        )
        spellings = {name: s for name, s in self._spellings.items() if name not in columns}
        indexes = self._indexed.indexes
        return type(self)(self._options, self._table, schema, spellings, indexes, self._inferred)

    def freeze(self) -> bytes:
        # Splits name their index themselves, and the folder's URL could hold a secret.
        options = replace(self._options, index_folder=None)
        found = {"spellings": self._spellings, "widest_row": self.widest_row}
        return json.dumps([options.to_strings(), self._table.freeze().decode(), found]).encode()

    @classmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        try:
            strings, table, *rest = json.loads(frozen)
            found = rest[0] if rest else {}
            spellings = {name: Spelling(s) for name, s in found.get("spellings", {}).items()}
            inferred = Inferred(widest_row=int(found.get("widest_row", 0)))
            options = Csv.from_strings((), strings)
            return cls(
                options, EntryTable.thaw(table.encode(), context), schema, spellings, {}, inferred
            )
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            raise InvalidArgument("a CSV table of a descriptor is damaged") from None

    def splits(self, scan: Scan) -> list[Split]:
        for name, reading in self._doubts.items():
            if scan.columns is None or name in scan.columns:
                warning = f'the column "{name}" is read as text: {reading.reason}. {reading.advice}'
                self._table.context.monitor.mention("warnings", warning)
        return self._indexed.splits(scan)

    def cut(self, split: Split, max_weight: int, scan: Scan) -> list[Split]:
        if (pieces := self._indexed.cut(split, max_weight, scan)) is not None:
            return pieces
        by_lines = split.weight > max_weight and self._may_cut_by_lines(split)
        return self._table.cut(split, max_weight, scan, by_lines)

    def bind(self, splits: Sequence[Split], scan: Scan) -> Binding:
        self._indexed.announce(splits)
        return BatchBinding(self.schema, [functools.partial(self._read, splits, scan)])

    def row_count(self) -> int | None:
        return self._indexed.row_count()

    def _may_cut_by_lines(self, split: Split) -> bool:
        options, file = self._options, split.file
        if options.newlines_in_values or needs_decoding(options.encoding) or file is None:
            return False
        if options.terminator not in (None, "\n"):
            return False
        if options.skip_empty_rows is not None:
            return True
        # Only a reader of the whole file can tell the empty rows that end it from any others.
        with self._table.context.storage.stream(file, max(file.size - _TAIL_BYTES, 0)) as stream:
            last_line = stream.read().rstrip(b"\r\n").rpartition(b"\n")[2]
        return bool(last_line.strip((options.delimiter or ",;|\t").encode()))

    def _read(
        self, splits: Sequence[Split], scan: Scan, columns: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        schema = pa.schema([self.schema.field(name) for name in columns])
        needs_text = not self._table.label_fields.keys() >= set(columns)
        for is_counted, some in itertools.groupby(
            splits, lambda s: not needs_text and has_counts(s)
        ):
            if is_counted:
                yield from self._indexed.counted_batches(list(some), schema)
            else:
                parse = functools.partial(self._parse, scan, schema)
                yield from self._table.batches(list(some), scan, parse)

    def _parse(
        self, scan: Scan, schema: pa.Schema, splits: Sequence[Split], threads: int
    ) -> Batches:
        table, context, columns = self._table, self._table.context, schema.names
        wanted = [name for name in columns if name not in table.label_fields]
        wants_all = scan.wildcard and len(wanted) == len(self._data_schema)
        reader = Reader(
            self._options,
            self._data_schema,
            self._spellings,
            wanted,
            wants_all,
            context.monitor,
            self._warned,
        )
        reader.first_line = functools.partial(self._first_line, splits)
        with (
            contextlib.closing(self._segments(reader, splits, scan, threads)) as segments,
            contextlib.closing(reader.read(segments, threads, start_small=scan.ordered)) as results,
        ):
            for batch, block, counts in results:
                if len(wanted) < len(columns):
                    data, entries = iter(batch.columns), [segment.entry for segment in block]
                    arrays = [
                        table.label_column(name, entries, counts)
                        if name in table.label_fields
                        else next(data)
                        for name in columns
                    ]
                    batch = make_batch(arrays, schema, len(batch))
                yield batch

    def _segments(
        self, reader: Reader, splits: Sequence[Split], scan: Scan, threads: int
    ) -> Generator[Segment, None, None]:
        for group in in_reading_groups(splits):
            if isinstance(group, Runs):
                with contextlib.closing(self._indexed.entries(group, scan, threads)) as found:
                    for entry, known in found:
                        yield from (
                            reader.segments_within(entry, known)
                            if known
                            else reader.segments(entry)
                        )
                continue
            ranged = {
                split.file.path: split
                for split in group
                if split.file and split.end is not None and not self._options.newlines_in_values
            }
            with contextlib.closing(self._table.read(group, scan, bundles=True)) as entries:
                for entry in entries:
                    if entry.name is None and entry.file in ranged:
                        with contextlib.closing(self._table.sample(ranged[entry.file])) as whole:
                            layout = reader.layout_of(next(whole))
                        yield from reader.segments_within(entry, layout)
                    else:
                        yield from reader.segments(entry)

    def _first_line(self, splits: Sequence[Split], entry: Entry) -> int:
        if entry.first_line is not None:
            return entry.first_line
        line, left = 1, entry.start
        if left:
            file = next(s.file for s in splits if s.file and s.file.path == entry.file)
            with self._table.context.storage.stream(file) as stream:
                while left and (chunk := stream.read(min(left, 1 << 20))):
                    line, left = line + chunk.count(b"\n"), left - len(chunk)
        return line
