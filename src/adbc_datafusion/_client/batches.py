"""Reads the driver's Arrow stream so that a failure in mid-stream is an ADBC error."""

import sys
import threading
from collections.abc import Callable, Iterator

import pyarrow as pa
from adbc_driver_manager import ArrowArrayStreamHandle
from adbc_driver_manager._reader import AdbcRecordBatchReader

from .errors import invalid_state
from .interrupts import Interrupt

_CLOSE_WAIT_SECONDS = 10


class Batches:
    def __init__(self, handle: ArrowArrayStreamHandle, cancel: Callable[[], None]) -> None:
        self._reader: AdbcRecordBatchReader | None = AdbcRecordBatchReader._import_from_c(
            handle.address
        )
        self._cancel = cancel
        self._interrupt = Interrupt(cancel)
        self._reading = threading.Lock()
        self.schema: pa.Schema = self._reader.schema

    def read(self) -> pa.RecordBatch | None:
        """The next batch, or None at the end."""
        return self._interrupt.run(self._read)

    def _read(self) -> pa.RecordBatch | None:
        with self._reading:
            if self._reader is None:
                raise invalid_state("the result has been closed")
            try:
                return self._reader.read_next_batch()
            except StopIteration:
                return None

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        while (batch := self.read()) is not None:
            yield batch

    def close(self) -> None:
        # A stream must not be released under a thread that is reading it.
        if not self._reading.acquire(blocking=False):
            if sys.is_finalizing():
                return
            self._cancel()
            if not self._reading.acquire(timeout=_CLOSE_WAIT_SECONDS):
                return
        try:
            reader, self._reader = self._reader, None
            if reader is not None:
                reader.close()
        finally:
            self._reading.release()
