"""Brings together the rows of each key, from batches in any order and in bounded memory."""

import itertools
import struct
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._errors import IoFailure

Groups = dict[str, pa.RecordBatch]

_SPAN = struct.Struct("<qq")
_NO_SPAN = (0, 0)
_JOINED_BYTES = 1 << 20


def gathered(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Batches of about `size` bytes, so that each holds many rows of a key."""
    held: list[pa.RecordBatch] = []
    held_bytes = 0
    for batch in batches:
        if batch.num_rows:
            held.append(batch)
            held_bytes += batch.nbytes
        if held_bytes >= size:
            joined, held, held_bytes = pa.concat_batches(held), [], 0
            yield joined
    if held:
        yield pa.concat_batches(held)


def grouped(
    rows: pa.RecordBatch, keys: Sequence[pa.Array], names_at: Callable[[pa.Array], Sequence[str]]
) -> Groups:
    """The rows of each distinct key, in their order. `names_at` names the keys of some rows."""
    codes = np.zeros(rows.num_rows, np.int64)
    for key in keys:
        encoded = pc.dictionary_encode(key, null_encoding="encode")
        both = codes * len(encoded.dictionary) + encoded.indices.to_numpy()
        codes = pc.dictionary_encode(both).indices.to_numpy().astype(np.int64)
    order, counts = pc.sort_indices(pa.array(codes)), np.bincount(codes)
    starts = counts.cumsum() - counts
    if len(counts) > 1:
        rows = rows.take(order)
    spans = zip(names_at(order.take(starts)), starts.tolist(), counts.tolist(), strict=True)
    return {name: rows.slice(start, count) for name, start, count in spans}


class Spill:
    """Groups that wait for their turn: in memory at first, and then in a temporary file.

    Each part starts with the span of its group's part before it, so that the index that stays in
    memory does not grow with the rows.
    """

    def __init__(self, schema: pa.Schema, memory_bytes: int) -> None:
        self._schema = schema
        self._file: IO[bytes] = tempfile.SpooledTemporaryFile(memory_bytes)  # noqa: SIM115
        self._lock = threading.Lock()
        self._last: dict[str, tuple[int, int]] = {}
        self.sizes: Counter[str] = Counter()

    def close(self) -> None:
        self._file.close()

    def all_but(self, name: str, groups: Iterable[Groups]) -> Iterator[pa.RecordBatch]:
        """Passes on the rows of one group, and takes in those of the others."""
        for other, rows in itertools.chain.from_iterable(map(dict.items, groups)):
            if other == name:
                yield pa.concat_batches([rows])  # a copy, which keeps no other group in memory
            else:
                self._add(other, rows.serialize())

    def read(self, name: str) -> Iterator[pa.RecordBatch]:
        spans = [self._last[name]]
        while (before := _SPAN.unpack(self._read(spans[-1][0], _SPAN.size))) != _NO_SPAN:
            spans.append(before)
        # Joined, since a writer spends more on each small batch than on its rows.
        held, held_bytes = [], 0
        while spans:
            start, size = spans.pop()
            data = pa.py_buffer(self._read(start + _SPAN.size, size))
            held.append(pa.ipc.read_record_batch(data, self._schema))
            if (held_bytes := held_bytes + size) >= _JOINED_BYTES or not spans:
                yield pa.concat_batches(held)
                held, held_bytes = [], 0

    def _add(self, name: str, data: pa.Buffer) -> None:
        start = self._file.tell()
        try:
            self._file.write(_SPAN.pack(*self._last.get(name, _NO_SPAN)))
            self._file.write(data)
        except OSError as error:
            folder = tempfile.gettempdir()
            raise IoFailure(f"cannot spill rows to {folder}: {error}", file=folder) from None
        self._last[name] = start, data.size
        self.sizes[name] += data.size

    def _read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)
