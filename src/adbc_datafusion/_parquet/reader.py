"""Reads one file as rows of a table."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .._errors import InvalidData
from .._monitor import Monitor
from .._predicates import ANYTHING, Bounds, Predicate, columns_of, is_anything, may_match
from .._schemas import (
    child_fields,
    conform_batch,
    plain_type,
    storage_type,
    widens,
    with_child_fields,
)
from .._storage import Storage, is_url
from .._types import make_batch
from .chunks import LONG_ROW_BYTES, RowGroup
from .coded import read_coded
from .columns import ColumnMatcher, Fill, Find, constant, fill_with_null, find_by_name
from .decoder import Decoder
from .dictionaries import expanded_size, may_be_among, required_strings
from .fetched import with_chunks
from .footer import Footer, blaming, open_reader
from .layout import Node
from .plain import read_plain
from .statistics import excluding_nan, leaf_bounds, without_nan
from .variants import PathReader, PresenceReader, StoredVariant, VariantPath, with_value

_BATCH_BYTES = 2 * 2**20
# Paths keep little of what is read, and each batch costs the same time under the GIL.
_PATH_BATCH_BYTES = 6 * 2**20
_EXPANDED_BYTES = 16 * 2**20
_MAX_BATCH_ROWS = 2**17
_LOCAL_BUFFER_BYTES = 64 * 2**10  # larger pages then bypass it, which saves a copy

Thin: TypeAlias = Callable[[int, pa.RecordBatch], pa.RecordBatch]
"""From the position of a stored batch's first row, and that batch, to the rows to keep."""


@dataclass(frozen=True)
class _Output:
    """How a column, or a path with its errors, is made from what is read of a row group."""

    fields: Sequence[pa.Field]
    stored_name: str
    decoder: Decoder[Any]

    @property
    def coded_name(self) -> str:
        """That of its leaf in a stored batch, beside the file's columns, if it is read as codes."""
        return f"\0{min(self.decoder.leaves)}"

    def make(self, batch: pa.RecordBatch) -> dict[str, pa.Array]:
        decoder = self.decoder
        if decoder.from_leaf:
            found = decoder.from_leaf(batch.column(self.coded_name))
        else:
            stored = batch.column(self.stored_name) if decoder.leaves else pa.nulls(len(batch))
            found = decoder.decode(stored)
        arrays = found if isinstance(found, tuple) else (found,)
        return {
            field.name: pa.nulls(len(batch), field.type) if array is None else array
            for field, array in zip(self.fields, arrays, strict=False)
        }


class FileReader:
    """One file, seen through a table's schema. It holds no open file, and threads may share it.

    A field that `schema` tags as a variant is read as one, whatever the file's annotations say.
    `fill` stands in for the columns that the file lacks, and `fill_nested` for struct fields.
    The columns of `paths` can be read and pruned by like those of `schema`.
    """

    def __init__(
        self,
        footer: Footer,
        schema: pa.Schema,
        *,
        find: Find = find_by_name,
        fill: Fill = fill_with_null,
        fill_nested: Fill = fill_with_null,
        paths: Sequence[VariantPath] = (),
    ) -> None:
        self.footer = footer
        self._schema = schema
        self._fill = fill
        self._matcher = ColumnMatcher(footer.file.path, find, fill_nested)
        self._paths = {field.name: path for path in paths for field in path.fields}
        self._path_readers: dict[str, PathReader | PresenceReader] = {}

    def row_groups(self, predicate: Predicate, start: int = 0, end: int | None = None) -> list[int]:
        """Those from `start` up to `end` that may hold a row that passes."""
        rows = self.footer.group_rows
        groups = [group for group in range(len(rows))[start:end] if rows[group]]
        if is_anything(predicate) or not groups:
            return groups
        with blaming(self.footer.file):
            stored = [self.footer.groups[group] for group in groups]
            known = {column: self._bounds(column, stored) for column in columns_of(predicate)}
        for column in {term.column for term in excluding_nan(predicate)}:
            known[column] = [bounds and without_nan(bounds) for bounds in known[column]]
        return [
            group
            for index, group in enumerate(groups)
            if may_match(predicate, {column: own[index] for column, own in known.items()}.get)
        ]

    def read(
        self,
        storage: Storage,
        monitor: Monitor,
        columns: Sequence[str],
        groups: Sequence[int],
        predicate: Predicate = ANYTHING,
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Batches, each with the position in the file of the first row that was read for it.

        Some of the rows that fail `predicate` may be left out.
        """
        file = self.footer.file
        schema = pa.schema(map(self._field, columns))
        starts = [0, *itertools.accumulate(self.footer.group_rows)]
        weights = self.footer.group_weights()
        thin = self._thinning(storage, monitor, groups)
        required = required_strings(predicate)
        with contextlib.ExitStack() as stack, blaming(file):
            # A scan that needs no leaf fetches nothing.
            source = functools.cache(lambda: stack.enter_context(storage.open(file)))
            metadata = functools.cache(self.footer.metadata)
            for group in groups:
                position = starts[group]
                outputs = self._outputs(columns, self.footer.groups[group])
                leaves = {leaf for output in outputs for leaf in output.decoder.leaves}
                _count_read(monitor, self.footer.groups[group], sorted(leaves), weights[group])
                coded = {o.fields[0].name: o.coded_name for o in outputs if o.decoder.from_leaf}
                tests = [(coded[name], strings) for name, strings in required if name in coded]
                for stored in self._stored(source, metadata, group, outputs):
                    monitor.check()
                    kept = self._passing(thin(position, stored) if thin else stored, tests)
                    made = {n: array for o in outputs for n, array in o.make(kept).items()}
                    arrays = [self._checked(made[field.name], field) for field in schema]
                    yield position, make_batch(arrays, schema, kept.num_rows)
                    position += stored.num_rows
                if position != starts[group + 1]:
                    raise ValueError(f"row group {group} does not hold the rows its footer lists")

    def filling(self, field: pa.Field) -> pa.Scalar | None:
        """The value of a column in every row, if the file lacks it and it is not just null."""
        return None if self.node(field.name) else self._fill(self._field(field.name))

    def _thinning(self, storage: Storage, monitor: Monitor, groups: Sequence[int]) -> Thin | None:
        """A subclass can drop rows here, before the work of decoding them."""
        return None

    def _passing(
        self, batch: pa.RecordBatch, tests: Sequence[tuple[str, pa.Array]]
    ) -> pa.RecordBatch:
        """Without the rows that lack a required string, where that saves most of the decoding."""
        if not tests:
            return batch
        mask = np.logical_and.reduce([may_be_among(batch.column(n), among) for n, among in tests])
        if np.count_nonzero(mask) > len(batch) // 2:
            return batch
        rows = np.flatnonzero(mask)
        return self._selected(batch, lambda whole: whole.take(rows))

    def _selected(
        self, batch: pa.RecordBatch, select: Callable[[pa.RecordBatch], pa.RecordBatch]
    ) -> pa.RecordBatch:
        try:
            return select(batch)
        except pa.ArrowNotImplementedError:  # pyarrow cannot select from string and binary views
            schema = pa.schema(map(_without_views, batch.schema))
            return select(conform_batch(batch, schema, self.footer.file.path))

    def _field(self, column: str) -> pa.Field:
        if path := self._paths.get(column):
            return next(field for field in path.fields if field.name == column)
        return self._schema.field(column)

    def node(self, column: str) -> Node | None:
        """The file's own column for one of the table's."""
        return self._matcher.find(self._schema.field(column), self.footer.layout.columns)

    def _path_reader(self, path: VariantPath) -> tuple[str, PathReader | PresenceReader] | None:
        """With the name of the file's column. None when the file has no such values."""
        node = self.node(path.column)
        if node is None or pa.types.is_null(node.type):
            return None
        if (reader := self._path_readers.get(path.target.name)) is None:
            variant = StoredVariant(node, self.footer.file.path, path.column)
            reader = PresenceReader(variant) if path.is_presence else PathReader(variant, path)
            self._path_readers[path.target.name] = reader
        return node.name, reader

    def _bounds(self, column: str, groups: Sequence[RowGroup]) -> Sequence[Bounds | None]:
        count = len(groups)
        if (path := self._paths.get(column)) and column == path.target.name:
            if (found := self._path_reader(path)) is None:
                return [Bounds(may_hold_value=False)] * count
            return [found[1].bounds(group) for group in groups]
        if self._schema.get_field_index(column) >= 0:
            field, node = self._schema.field(column), self.node(column)
            if node is None:
                value = self._fill(field)
                return [Bounds.exactly(pa.scalar(None) if value is None else value)] * count
            if not node.children and widens(node.plain, field.type):
                return [leaf_bounds(group, node) for group in groups]
        return [None] * count

    def _outputs(self, columns: Sequence[str], group: RowGroup) -> list[_Output]:
        paths = {self._paths[name].target.name for name in columns if name in self._paths}
        outputs = [
            *(self._column_output(name, group) for name in columns if name not in self._paths),
            *(self._path_output(self._paths[name], group) for name in paths),
        ]
        if self.footer.is_regular:
            return outputs
        # Only pyarrow knows the faults of old writers.
        return [
            replace(o, decoder=replace(o.decoder, from_leaf=None, plain_value=None))
            for o in outputs
        ]

    def _column_output(self, column: str, group: RowGroup) -> _Output:
        field, node = self._schema.field(column), self.node(column)
        if node is not None:
            return _Output([field], node.name, self._matcher.decoder(field, node, column, group))
        value = self._fill(field)
        decoder = Decoder(frozenset(), lambda rows: constant(value, field.type, len(rows)))
        return _Output([field], "", decoder)

    def _path_output(self, path: VariantPath, group: RowGroup) -> _Output:
        found = self._path_reader(path)
        if found and (decoder := found[1].decoder(group)):
            return _Output(path.fields, found[0], decoder)
        return _Output(path.fields, "", Decoder(frozenset(), lambda rows: (None, None)))

    def _stored(
        self,
        opened: Callable[[], pa.NativeFile],
        metadata: Callable[[], pq.FileMetaData],
        number: int,
        outputs: Sequence[_Output],
    ) -> Iterator[pa.RecordBatch]:
        group, rows = self.footer.groups[number], self.footer.group_rows[number]
        wanted = {leaf for output in outputs for leaf in output.decoder.leaves}
        if not wanted:
            yield from batches_without_columns(rows)
            return
        source = opened()
        if is_remote := isinstance(source, pa.PythonFile) and is_url(self.footer.file.path):
            source = with_chunks(source, map(group.chunk, wanted))
        batch_rows = _batch_rows(group, wanted, _PATH_BATCH_BYTES if self._paths else _BATCH_BYTES)
        own = {o.coded_name: min(o.decoder.leaves) for o in outputs if o.decoder.from_leaf}
        coded = {name: read_coded(source, group, leaf) for name, leaf in own.items()}
        others = [output.decoder for output in outputs if not output.decoder.from_leaf]
        leaves = sorted({leaf for d in others for leaf in d.leaves if leaf != d.plain_value})
        plain = {
            output.stored_name: read_plain(source, group, leaf, batch_rows)
            for output in outputs
            if (leaf := output.decoder.plain_value) is not None and leaf not in leaves
        }
        if leaves:
            reader = open_reader(
                source,
                metadata=metadata(),
                read_dictionary=[leaf for decoder in others for leaf in decoder.dictionaries],
                page_checksum_verification=True,
                pre_buffer=False,
                buffer_size=0 if is_remote else _LOCAL_BUFFER_BYTES,
            )
            batches = reader.iter_batches(batch_rows, [number], leaves, use_threads=False)
        else:
            batches = batches_without_columns(rows, batch_rows)
        is_long = any(group.chunk(leaf).row_bytes >= LONG_ROW_BYTES for leaf in leaves)
        start = 0
        for batch in batches:
            for name, codes in coded.items():
                batch = batch.append_column(name, codes.slice(start, len(batch)))
            for name, values in plain.items():
                at = batch.schema.get_field_index(name)
                batch = batch.set_column(at, name, with_value(batch.column(at), next(values)))
            start += len(batch)
            yield from _cut_to_size(batch) if is_long else (batch,)

    def _checked(self, array: pa.Array, field: pa.Field) -> pa.Array:
        if not field.nullable and array.null_count:
            path = self.footer.file.path
            raise InvalidData(
                f"{path}: the required column {field.name!r} holds a null",
                file=path,
                column=field.name,
            )
        return array


def _without_views(field: pa.Field) -> pa.Field:
    kind = storage_type(field.type)
    if children := child_fields(kind):
        return field.with_type(with_child_fields(kind, [*map(_without_views, children)]))
    return field.with_type(kind if pa.types.is_dictionary(kind) else plain_type(kind))


def batches_without_columns(rows: int, step: int = _MAX_BATCH_ROWS) -> Iterator[pa.RecordBatch]:
    for start in range(0, rows, step):
        yield make_batch([], pa.schema([]), min(step, rows - start))


def _batch_rows(group: RowGroup, leaves: Collection[int], batch_bytes: int) -> int:
    rows = group.chunk(0).rows
    stored = sum(group.chunk(leaf).uncompressed_size for leaf in leaves)
    row_bytes = sum(group.chunk(leaf).row_bytes for leaf in leaves)
    fitting = batch_bytes * rows // max(stored, 1), _EXPANDED_BYTES // max(row_bytes, 1)
    return max(1, min(_MAX_BATCH_ROWS, *fitting))


def _cut_to_size(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """A footer gives only a guess at the mean size of a row."""
    size = sum(map(expanded_size, batch.columns))
    if size <= 2 * _EXPANDED_BYTES or len(batch) == 1:
        yield batch
        return
    step = max(1, len(batch) * _EXPANDED_BYTES // size)
    for start in range(0, len(batch), step):
        # A copy, since a slice of a list still holds all of its elements.
        yield from _cut_to_size(pa.concat_batches([batch.slice(start, step)]))


def _count_read(monitor: Monitor, group: RowGroup, leaves: Sequence[int], weight: int) -> None:
    size = sum(group.chunk(leaf).compressed_size for leaf in leaves)
    monitor.count("row_groups_read")
    monitor.count("bytes_read", size)
    monitor.count("bytes_planned", size - weight)  # the plan counted all of its columns
    for leaf in leaves:
        monitor.mention("leaves_read", group.layout.leaf_paths[leaf])
