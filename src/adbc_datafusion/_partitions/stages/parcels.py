"""Parcels: the rows that one task sends to another, by way of a host that only routes them."""

import functools
import os
import struct
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from ..._engine.physical.probe import sample_hash
from ..._engine.physical.transit import BUCKET
from ..._errors import InvalidArgument, InvalidData, NotSupported
from ..._monitor import Monitor
from ..._proto.stages_pb2 import StageOutput

PARCELS = pa.schema(
    {"stage": pa.int32(), "task": pa.int32(), "bucket": pa.int32(), "rows": pa.large_binary()}
)
JOB_BYTES = 16

_HEADER = struct.Struct(f"<{JOB_BYTES}sQQI?11x")
_PARCEL_BYTES = 2**21
_HELD_BYTES = 2**24


class _Header(NamedTuple):
    job: bytes
    sample_hash: int
    """Zero unless the rows were dealt by their hash."""
    rows: int
    """Of this parcel and the earlier ones from its task to its bucket."""
    number: int
    is_last: bool


def is_hashed(output: StageOutput) -> bool:
    return output.buckets > 1 and not output.run


def pack_parcels(
    batches: Iterable[pa.RecordBatch], job: bytes, output: StageOutput, task: int
) -> Iterator[pa.RecordBatch]:
    """Every bucket that the task fills gets a last parcel, even with no rows."""
    hashed = is_hashed(output)
    buckets = range(output.buckets) if hashed else [task // output.run if output.run else 0]
    sample = sample_hash() if hashed else 0
    rows_sent: Counter[int] = Counter()
    parcels_sent: Counter[int] = Counter()

    def packed(held: list[pa.RecordBatch], is_last: bool) -> pa.RecordBatch:
        contents = {}
        if held:
            rows = pa.concat_batches(held) if len(held) > 1 else held[0]
            contents = _by_bucket(rows, output.buckets) if hashed else {buckets[0]: rows}
        filled = buckets if is_last else list(contents)
        parts: list[bytes | pa.Buffer] = []
        for bucket in filled:
            rows_sent[bucket] += len(contents.get(bucket, ()))
            header = _HEADER.pack(job, sample, rows_sent[bucket], parcels_sent[bucket], is_last)
            parcels_sent[bucket] += 1
            parts += header, contents[bucket].serialize() if bucket in contents else b""
        ends = np.cumsum([0, *map(len, parts)], dtype=np.int64)
        # A buffer that grew would be copied and paged in several times.
        sink = pa.FixedSizeBufferWriter(data := pa.allocate_buffer(ends[-1]))
        sink.writelines(parts)
        buffers = [None, pa.py_buffer(ends[::2].copy()), data]
        values = pa.Array.from_buffers(pa.large_binary(), len(filled), buffers)
        labels = [[output.stage] * len(filled), [task] * len(filled), list(filled)]
        return pa.record_batch([*labels, values], PARCELS)

    held: list[pa.RecordBatch] = []
    size, most = 0, min(_PARCEL_BYTES * len(buckets), _HELD_BYTES)
    for batch in batches:
        held.append(batch)
        size += max(batch.get_total_buffer_size(), batch.num_rows)
        if size >= most:
            yield packed(held, is_last=False)
            held, size = [], 0
    yield packed(held, is_last=True)


def _by_bucket(rows: pa.RecordBatch, buckets: int) -> dict[int, pa.RecordBatch]:
    numbers = rows.column(BUCKET.name).to_numpy().astype(np.min_scalar_type(buckets))
    rows = rows.drop_columns([BUCKET.name])
    if rows.num_columns:
        rows = rows.take(np.argsort(numbers, kind="stable"))
    ends = np.bincount(numbers).cumsum().tolist()
    spans = enumerate(zip([0, *ends], ends, strict=False))
    return {bucket: rows[start:end] for bucket, (start, end) in spans if start < end}


@dataclass(frozen=True)
class Parcel:
    header: _Header
    load: Callable[[], pa.Buffer | bytes]


class Inbox:
    """Holds parcels until a task reads them in a fixed order, whatever order they came in.

    Those past `memory_limit` wait in a temporary file.
    """

    def __init__(self, job: bytes, memory_limit: int | None) -> None:
        self._job = job
        self._room = memory_limit
        self._spool: IO[bytes] | None = None
        self._sample_hash = 0
        self._parcels: dict[int, dict[tuple[int, int], list[Parcel]]] = defaultdict(dict)

    def receive(self, batches: Iterable[pa.RecordBatch], monitor: Monitor) -> None:
        try:
            for batch in batches:
                monitor.check()
                batch.validate(full=True)
                columns = batch.select(PARCELS.names).cast(PARCELS).columns
                if any(column.null_count for column in columns):
                    raise pa.ArrowInvalid("a value is null")
                *labels, contents = columns
                for *label, content in zip(*(c.to_pylist() for c in labels), contents, strict=True):
                    self._add(*label, content=content.as_buffer())
        except (pa.ArrowException, KeyError, struct.error) as error:
            raise InvalidData(f"the data bound to a task is not its parcels: {error}") from None

    def _add(self, stage: int, task: int, bucket: int, *, content: pa.Buffer) -> None:
        header, rows = _Header(*_HEADER.unpack_from(content)), content[_HEADER.size :]
        if header.job != self._job:
            raise InvalidArgument(f"a parcel of stage {stage} comes from another plan of the query")
        self._sample_hash = self._sample_hash or header.sample_hash
        if header.sample_hash not in (0, self._sample_hash):
            raise NotSupported(
                "two workers hash keys differently; give them all one build of the package "
                "datafusion, and one kind of processor"
            )
        self._parcels[stage].setdefault((task, bucket), []).append(Parcel(header, self._keep(rows)))

    def _keep(self, rows: pa.Buffer) -> Callable[[], pa.Buffer | bytes]:
        if self._room is None:
            return lambda: rows
        self._room -= len(rows)
        if self._room >= 0:
            return functools.partial(bytes, rows.to_pybytes())  # a slice would hold all its batch
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
        start = self._spool.tell()
        self._spool.write(rows)
        self._spool.flush()
        return functools.partial(os.pread, self._spool.fileno(), len(rows), start)

    def collect(self, output: StageOutput, task: int) -> list[list[Parcel]]:
        """What `task` takes from each sender of an earlier stage. All of it must be here, once."""
        bucket = task if output.buckets > 1 else 0
        senders = range(output.tasks)
        if output.run:
            senders = senders[bucket * output.run : (bucket + 1) * output.run]
        found = []
        for sender in senders:
            parcels = self._parcels[output.stage].get((sender, bucket), [])
            parcels.sort(key=lambda parcel: parcel.header.number)
            numbers = [parcel.header.number for parcel in parcels]
            origin = f"task {sender} of stage {output.stage} for bucket {bucket}"
            if len(set(numbers)) < len(numbers):
                raise InvalidData(f"a parcel from {origin} is bound twice")
            if not parcels or not parcels[-1].header.is_last or numbers[-1] >= len(numbers):
                raise InvalidData(f"a parcel from {origin} is missing")
            found.append(parcels)
        return found

    def forget(self, stage: int) -> None:
        self._parcels.pop(stage, None)

    def close(self) -> None:
        self._parcels.clear()
        if self._spool is not None:
            self._spool.close()


def unpack_parcels(
    senders: Iterable[Sequence[Parcel]], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    for parcels in senders:
        count = 0
        for parcel in parcels:
            if content := parcel.load():
                try:
                    batch = pa.ipc.read_record_batch(pa.py_buffer(content), schema)
                    batch.validate(full=True)
                except (pa.ArrowException, OSError, EOFError) as error:
                    raise InvalidData(f"a parcel is damaged: {error}") from None
                count += batch.num_rows
                yield batch
            if count != parcel.header.rows:
                raise InvalidData("a parcel is damaged, or comes from another attempt of its task")
