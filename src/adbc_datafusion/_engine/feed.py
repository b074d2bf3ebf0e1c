"""A Python reader as the engine pulls from it: checked, stoppable, and with its errors kept."""

import threading
from collections.abc import Callable, Generator, Iterator

import pyarrow as pa

from .._errors import Internal
from .._monitor import Monitor
from .._types import make_batch
from .errors import ErrorSorter
from .handover import for_engine

_STOP_WAIT_SECONDS = 2.0


class Feed:
    """Thread-safe. The reader starts at the first pull."""

    def __init__(
        self,
        read: Callable[[], Iterator[pa.RecordBatch]],
        schema: pa.Schema,
        monitor: Monitor,
        errors: ErrorSorter,
        max_bytes: int,
    ) -> None:
        self._batches = _checked(read, schema, max_bytes)
        self._monitor = monitor
        self._errors = errors
        self._lock = threading.Lock()

    def __iter__(self) -> "Feed":
        return self

    def __next__(self) -> pa.RecordBatch:
        with self._lock:
            try:
                self._monitor.check()
                batch = next(self._batches, None)
                # A reader that was stopped must not pass for one that reached its end.
                self._monitor.check()
            except BaseException as error:
                self._batches.close()
                ticket = self._errors.hold(error)
                del self  # the held error's traceback keeps this frame, and exit waits for the feed
                raise ticket from None
        if batch is None:
            raise StopIteration
        return batch

    def stop(self) -> None:
        """Call after cancelling the monitor. A reader stuck in a pull is closed when it returns."""
        if self._lock.acquire(timeout=_STOP_WAIT_SECONDS):
            try:
                self._batches.close()
            finally:
                self._lock.release()


def _checked(
    read: Callable[[], Iterator[pa.RecordBatch]], schema: pa.Schema, max_bytes: int
) -> Generator[pa.RecordBatch, None, None]:
    # The wrapper passes a batch of the wrong type on unchecked, or panics.
    batches, is_nested = read(), any(kind.num_fields for kind in schema.types)
    try:
        for batch in batches:
            if not (given := batch.schema).equals(schema, check_metadata=True):
                if given.types != schema.types or given.names != schema.names:
                    raise Internal(f"a source gave the columns {given} in place of {schema}")
                batch = make_batch(batch.columns, schema, batch.num_rows)
            for part in _parts(batch, max_bytes):
                yield for_engine(part) if is_nested else part
    finally:
        if close := getattr(batches, "close", None):
            close()


def _parts(batch: pa.RecordBatch, max_bytes: int) -> Iterator[pa.RecordBatch]:
    """An operator must find room for a whole batch, and would count a slice as all of it."""
    is_large = batch.get_total_buffer_size() > max_bytes
    count = -(-batch.nbytes // max_bytes) if is_large else 1
    rows = max(-(-len(batch) // max(count, 1)), 1)
    for start in range(0, len(batch), rows):
        yield batch if rows == len(batch) else pa.concat_batches([batch.slice(start, rows)])
