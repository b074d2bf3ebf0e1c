"""A table as a sequence of entries: what the CSV and JSON-lines sources share."""

import contextlib
import itertools
import json
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..._archive import Choice, Entry, Walk
from ..._archive.memo import read_once
from ..._archive.ranges import entry_ranges, is_plain_lines
from ..._definitions.entries import EntryDefinition
from ..._errors import InvalidArgument, InvalidData
from ..._predicates import Bounds, Predicate, columns_of, may_match
from ..._storage import Listing
from ..._types import parse_type, type_name
from .. import hive
from ..base import Scan, SourceContext, Split
from .entries_census import Census, KnownEntries, take_census
from .entries_doubts import is_usual, mention_passed_over
from .entries_files import DataFile, TextFormat
from .entries_shares import Batches, ShareReader, read_shares

Entries = Generator[Entry, None, None]

_FILE, _ENTRY = "_file", "_entry"
# What a split's range counts: the offsets of entries, or bytes of lines.
_ENTRIES, _LINES = "entries", "lines"


@dataclass(frozen=True)
class EntryTable:
    """The files and entries of a table, and the columns that their names give.

    A source opens one, infers from `sample`, settles the columns with `with_data_columns`, and
    hands `splits`, `cut`, `freeze` and `thaw` over to it. It scans with `batches`, `read`
    and `label_column`.
    """

    context: SourceContext
    census: Census
    """A thawed table has only its choice."""
    source_columns: bool
    compression: str
    key_types: Mapping[str, pa.DataType]
    """Those that were declared. Once `data_columns` are known, all the keys."""
    data_columns: frozenset[str] = frozenset()
    has_all_keys: bool = False

    @staticmethod
    def open(
        definition: EntryDefinition,
        listings: Sequence[Listing],
        context: SourceContext,
        text_format: TextFormat,
        types: Mapping[str, pa.DataType] | None = None,
        thorough: bool = False,
        known_entries: KnownEntries | None = None,
    ) -> "EntryTable":
        """`types` and the definition's schema type the keys. `thorough` reads every entry name."""
        census = take_census(definition, listings, context, text_format, thorough, known_entries)
        declared = {field.name: field.type for field in definition.schema or ()}
        declared |= types or {}
        return EntryTable(
            context, census, definition.source_columns, definition.compression, declared
        )

    @property
    def choice(self) -> Choice:
        return self.census.choice

    @property
    def files(self) -> Sequence[DataFile]:
        """In file order."""
        return self.census.files

    @property
    def is_preview(self) -> bool:
        return self.census.is_preview(self.context)

    @property
    def fingerprint(self) -> Hashable:
        """Equal for as long as the same entries of unchanged files are chosen and sampled."""
        return self.choice, tuple(self.files), self.is_preview and self.context.preview_rows

    @read_once
    def key_fields(self) -> list[pa.Field]:
        """Best asked for after sampling, which finds them on its way."""
        if self.has_all_keys:
            return list(itertools.starmap(pa.field, self.key_types.items()))
        return hive.key_fields(self.census.keys(self.context), self.key_types)

    @read_once
    def label_fields(self) -> dict[str, pa.Field]:
        """The columns that come from names: Hive keys, then `_file` and `_entry`."""
        sources = [pa.field(name, pa.string()) for name in (_FILE, _ENTRY) if self.source_columns]
        return {field.name: field for field in (*self.key_fields, *sources)}

    def with_data_columns(self, names: Iterable[str]) -> "EntryTable":
        """Say which columns the text itself holds. A key of the same name gives way to them."""
        columns = frozenset(names)
        for name in (_FILE, _ENTRY) if self.source_columns else ():
            if name in columns:
                raise InvalidArgument(
                    f"the files have a column {name}, which the option `source_columns` adds too",
                    option="source_columns",
                )
        keys = {field.name: field.type for field in self.key_fields if field.name not in columns}
        return replace(self, key_types=keys, data_columns=columns, has_all_keys=True)

    def sample(self, file: DataFile | Split, bundles: bool = False) -> Entries:
        """All the chosen entries of one file, from its start, outside of the metrics."""
        if isinstance(file, Split):
            file, _ = DataFile.from_detail(file.file, file.detail)
        return replace(self._walk(file), bundles=bundles).entries()

    def files_for(self, scan: Scan) -> list[DataFile]:
        """The files whose paths the predicate leaves."""
        monitor = self.context.monitor
        mention_passed_over(self.census, self.context)
        prunes = not columns_of(scan.predicate).isdisjoint(self.label_fields)
        kept = [file for file in self.files if not prunes or self._may_hold(file, scan.predicate)]
        monitor.count("files_skipped", len(self.files) - len(kept))
        return kept

    def splits(self, scan: Scan) -> list[Split]:
        return list(map(whole_file, self.files_for(scan)))

    def cut(self, split: Split, max_weight: int, scan: Scan, by_lines: bool) -> list[Split]:
        """`by_lines` says that no value holds a newline, so plain files can be cut anywhere."""
        if split.weight <= max_weight or split.start or split.end is not None:
            return [split]
        file, _ = DataFile.from_detail(split.file, split.detail)
        walk = self._walk(file)
        if by_lines and not file.only_archive and is_plain_lines(walk):
            size = file.file.size
            count = share_count(size, max_weight)
            edges = [size * number // count for number in range(count + 1)]
            return [
                Split(file.file, end - start, start, end, file.to_detail(_LINES))
                for start, end in itertools.pairwise(edges)
            ]
        return [
            replace(split, weight=weight, start=start, end=end)
            for start, end, weight in entry_ranges(walk, max_weight)
        ] or [split]

    def announce(self, splits: Iterable[Split]) -> None:
        """Tell the monitor how many stored bytes the bound splits hold, for its progress."""
        planned = sum((s.end or s.file.size) - s.start for s in splits if s.file is not None)
        self.context.monitor.count("bytes_planned", planned)

    def batches(self, splits: Sequence[Split], scan: Scan, read: ShareReader) -> Batches:
        return read_shares(splits, read, self.context.threads, in_order=not scan.any_order)

    def read(self, splits: Iterable[Split], scan: Scan, bundles: bool = False) -> Entries:
        """The entries of these splits that the predicate leaves, one file open at a time."""
        with contextlib.closing(self.context.storage.ahead(splits, lambda s: s.file)) as fetched:
            for split in fetched:
                file, unit = DataFile.from_detail(split.file, split.detail)
                walk = self.scan_walk(file, scan)
                walk.bundles = bundles and not self.label_fields
                read = walk.lines if unit == _LINES else walk.entries
                with contextlib.closing(read(split.start, split.end)) as entries:
                    for entry in entries:
                        yield self.labelled(file, entry)

    def scan_walk(self, file: DataFile, scan: Scan) -> Walk:
        """A walk that counts in the metrics, and skips the entries that the predicate rules out."""
        walk = self._walk(file)
        walk.counted, walk.doubts_passed_over = True, is_usual(self.choice) and file.inner is None
        if not columns_of(scan.predicate).isdisjoint(self.label_fields):
            walk.wanted = lambda entry: self.entry_may_match(file, entry, scan.predicate)
        return walk

    def labelled(self, file: DataFile, entry: Entry) -> Entry:
        if self.label_fields or "=" in (entry.name or ""):
            entry.labels = self._labels(file, entry.name)
        return entry

    def entry_may_match(
        self,
        file: DataFile,
        entry: str | None,
        predicate: Predicate,
        data_bounds: Callable[[str], Bounds | None] = lambda column: None,
    ) -> bool:
        labels = self._labels(file, entry)
        return may_match(
            predicate,
            lambda column: (
                self._bounds(file, labels, column)
                if column in self.label_fields
                else data_bounds(column)
            ),
        )

    def label_column(self, name: str, entries: Sequence[Entry], rows: Sequence[int]) -> pa.Array:
        """A column of `label_fields`, for so many rows of each of these entries from `read`."""
        field = self.label_fields[name]
        texts = [(entry.labels or {}).get(name) for entry in entries]
        try:
            values = pa.array(texts, pa.string()).cast(field.type)
        except pa.ArrowException:
            for entry, text in zip(entries, texts, strict=True):
                hive.key_value({name: text}, field, entry.place)
            raise
        if len(values) == 1:
            return pa.repeat(values[0], rows[0])
        return values.take(np.repeat(np.arange(len(values), dtype=np.int32), rows))

    def freeze(self) -> bytes:
        choice = self.choice
        return json.dumps(
            {
                "suffixes": choice.suffixes,
                "entries": [*choice.include, *("!" + glob for glob in choice.exclude)],
                "keys": {field.name: type_name(field.type) for field in self.key_fields},
                "source_columns": self.source_columns,
                "compression": self.compression,
                "data_columns": sorted(self.data_columns),
            }
        ).encode()

    @staticmethod
    def thaw(frozen: bytes, context: SourceContext) -> "EntryTable":
        try:
            state = json.loads(frozen)
            return EntryTable(
                context,
                Census(Choice.of(state["suffixes"], state["entries"])),
                bool(state["source_columns"]),
                str(state["compression"]),
                {name: parse_type(kind) for name, kind in state["keys"].items()},
                frozenset(state["data_columns"]),
                has_all_keys=True,
            )
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise InvalidArgument("a table of a descriptor is damaged") from None

    def _walk(self, file: DataFile) -> Walk:
        return Walk(
            self.context.storage,
            file.file,
            file.choice_inside(self.choice),
            self.context.monitor,
            only_archive=file.only_archive,
            compression=self.compression,
            memory_limit=self.context.memory_limit,
        )

    def _labels(self, file: DataFile, entry: str | None) -> hive.Keys:
        labels = file.keys
        for key, value in hive.keys_of(entry).items() if entry and "=" in entry else ():
            if key in self.data_columns:
                continue
            if key not in self.label_fields:
                problem = (
                    f"the key {key} is in no entry that the table's columns were taken from; "
                    'set the option `infer` to "all"'
                )
            elif labels.setdefault(key, value) != value:
                problem = f"the archive's folder gives the key {key} another value"
            else:
                continue
            path = file.file.path
            raise InvalidData(f"{path}, entry {entry}: {problem}", file=path, entry=entry)
        if self.source_columns:
            labels.update({_FILE: file.file.path, _ENTRY: entry})
        return labels

    def _may_hold(self, file: DataFile, predicate: Predicate) -> bool:
        if file.looks_loose(self.choice):
            return self.entry_may_match(file, None, predicate)
        labels = self._labels(file, None)
        known = (labels.keys() & self.label_fields.keys()) - {_ENTRY}
        return may_match(
            predicate,
            lambda column: self._bounds(file, labels, column) if column in known else None,
        )

    def _bounds(self, file: DataFile, labels: hive.Keys, column: str) -> Bounds:
        field = self.label_fields[column]
        if field.type == pa.string():
            return Bounds.exactly(pa.scalar(labels.get(column), field.type))
        return Bounds.exactly(hive.key_value(labels, field, file.file.path))


def share_count(weight: int, max_weight: int) -> int:
    """`max_weight` is a total over the parallelism, rounded down, which must not add a share."""
    return max(-(-weight // (max_weight + 1)), 1)


def whole_file(file: DataFile) -> Split:
    return Split(file.file, file.weight, detail=file.to_detail(_ENTRIES))
