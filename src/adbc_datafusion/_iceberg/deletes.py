"""Reads delete files, and finds the rows of a data file that they remove."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache

from .._errors import InvalidData
from .._monitor import Monitor
from .._parquet import FileReader, read_footer
from .._parquet.lake_reader import Positions
from .._parquet.vectors import decode_vector
from .._predicates import ANYTHING
from .._storage import Storage
from . import files
from .facts import POSITION_FIELDS, DeleteFile, FileFacts, key_name
from .matching import Matcher
from .schema import children_of, to_fields

MAX_KEPT_DELETE_BYTES = 256 << 20
"""Delete files that one scan keeps in memory for the next data file. Others are read again."""

_T = TypeVar("_T")
_ROLE = "delete file"
_NO_POSITIONS: Positions = np.empty(0, np.int64)
_POSITION_SCHEMA = pa.schema(
    to_fields({"fields": POSITION_FIELDS}, {f["id"]: [f["name"]] for f in POSITION_FIELDS})
)


class KeySet:
    """Rows of one or more columns, in which a null equals a null.

    Each column in turn refines a dense code for the columns so far, so no row is ever built.
    """

    def __init__(self, columns: Sequence[pa.ChunkedArray]) -> None:
        self._values = [pc.unique(column) for column in columns]
        self._pairs: list[pa.Array] = []
        codes = pc.index_in(columns[0], self._values[0]) if columns[1:] else None
        for column, values in zip(columns[1:], self._values[1:], strict=True):
            pairs = _paired(codes, column, values)
            self._pairs.append(pc.unique(pairs))
            codes = pc.index_in(pairs, self._pairs[-1])

    def __len__(self) -> int:
        return len((self._pairs or self._values)[-1])

    def positions_in(self, columns: Sequence[pa.ChunkedArray]) -> Positions:
        codes = pc.index_in(columns[0], self._values[0])
        for column, values, pairs in zip(columns[1:], self._values[1:], self._pairs, strict=True):
            codes = pc.index_in(_paired(codes, column, values), pairs)
        return np.flatnonzero(codes.is_valid().to_numpy())


def _paired(codes: pa.ChunkedArray, column: pa.ChunkedArray, values: pa.Array) -> pa.ChunkedArray:
    return pc.add(pc.multiply(codes.cast(pa.int64()), len(values)), pc.index_in(column, values))


class DeleteReader:
    """The delete files of one scan. Many data files may share one, and threads share this."""

    def __init__(self, storage: Storage, monitor: Monitor) -> None:
        self._storage = storage
        self._monitor = monitor
        self._lock = threading.Lock()
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(
            MAX_KEPT_DELETE_BYTES, lambda item: item[1]
        )

    def positions(self, facts: FileFacts) -> Positions:
        """What vectors and position delete files remove, in order, each once."""
        parts = [
            self._vector(delete, *delete.blob, facts.rows)
            if delete.blob
            else self._keep(delete, self._position_file).get(facts.recorded_path, _NO_POSITIONS)
            for delete in facts.deletes
            if not delete.equality_ids
        ]
        return parts[0] if len(parts) == 1 else np.unique(np.concatenate([_NO_POSITIONS, *parts]))

    def key_sets(self, facts: FileFacts) -> dict[tuple[str, ...], KeySet]:
        """What equality deletes remove, by the names in `facts.keys` that they compare."""
        alike = defaultdict(list)
        for delete in facts.deletes:
            if delete.equality_ids:
                alike[tuple(map(key_name, delete.equality_ids))].append(delete)
        return {
            names: self._keep(tuple(deletes), self._key_set, facts.keys)
            for names, deletes in alike.items()
        }

    def _keep(self, key: Hashable, make: Callable[..., tuple[_T, int]], *more: Any) -> _T:
        """The first result of `make(key, *more)`, whose second is its size."""
        with self._lock:
            item = self._kept.get(key)
        if item is None:
            item = make(key, *more)
            if item[1] <= MAX_KEPT_DELETE_BYTES:
                with self._lock:
                    self._kept[key] = item
        content: _T = item[0]
        return content

    def _key_set(self, deletes: Sequence[DeleteFile], keys: pa.Schema) -> tuple[KeySet, int]:
        table = pa.concat_tables(self._keep(d, self._equality_file, keys) for d in deletes)
        return KeySet(table.columns), table.nbytes

    def _vector(self, delete: DeleteFile, offset: int, length: int, rows: int) -> Positions:
        with files.blaming(delete.file.path, _ROLE):
            if offset + length > delete.file.size:
                raise ValueError("it ends before its deletion vector does")
            with self._storage.open(delete.file) as source:
                blob = source.read_at(length, offset)
            self._monitor.count("bytes_read", length)
            return decode_vector(blob, delete.rows, rows)

    def _position_file(self, delete: DeleteFile) -> tuple[dict[str, Positions], int]:
        parts = defaultdict(list)
        for batch in self._batches(delete, _POSITION_SCHEMA):
            paths, positions = batch.columns
            if paths.null_count or positions.null_count or pc.min(positions).as_py() < 0:
                raise _damaged(delete, "it holds a null or a negative position")
            runs, values = pc.run_end_encode(paths), positions.to_numpy()
            shares = np.split(values, runs.run_ends.to_numpy()[:-1])
            for path, share in zip(runs.values.to_pylist(), shares, strict=True):
                parts[path].append(share)
        by_path = {path: np.unique(np.concatenate(shares)) for path, shares in parts.items()}
        return by_path, sum(len(path) + some.nbytes for path, some in by_path.items())

    def _equality_file(self, delete: DeleteFile, keys: pa.Schema) -> tuple[pa.Table, int]:
        schema = pa.schema([keys.field(key_name(number)) for number in delete.equality_ids])
        table = key_table(list(self._batches(delete, schema)), schema)
        return table, table.nbytes

    def _batches(self, delete: DeleteFile, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        footer = read_footer(self._storage, delete.file)
        if (rows := sum(footer.group_rows)) != delete.rows:
            raise _damaged(delete, f"it has {rows} rows, and its manifest says {delete.rows}")
        matcher = Matcher(delete.file.path, {})
        for field in schema:
            fields, nodes = [field], footer.layout.columns
            while fields and not pa.types.is_null(fields[0].type):
                if (node := matcher.find(fields[0], nodes)) is None:
                    raise _damaged(delete, "it lacks a column that it must have")
                fields, nodes = children_of(fields[0]), node.children
        reader = FileReader(footer, schema, find=matcher.find)
        groups = reader.row_groups(ANYTHING)
        for _, batch in reader.read(self._storage, self._monitor, schema.names, groups):
            yield batch


def key_table(batches: Sequence[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """Key columns with the structs around them taken off. Below a null struct, a key is null."""
    table = pa.Table.from_batches(batches, schema)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def _damaged(delete: DeleteFile, why: str) -> InvalidData:
    path = delete.file.path
    return InvalidData(f"the Iceberg {_ROLE} {path} is damaged: {why}", file=path)
