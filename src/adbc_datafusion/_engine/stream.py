"""A query's result: lazy, cancellable, of the declared schema, and with driver errors."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from .._errors import Cancelled, DriverError, InvalidData
from .._types import make_batch, without_views
from . import lifetime
from .native_run import NativeRun
from .session import Frame, Session
from .window_memory import window_check

_CHECK_SECONDS = 0.01


def output_schema(schema: pa.Schema) -> pa.Schema:
    """The schema that users get: no view types, and no field metadata but extension tags."""
    fields = [pa.field(f.name, without_views(f.type), metadata=_extension_tag(f)) for f in schema]
    return pa.schema(fields, schema.metadata or None)


def _extension_tag(field: pa.Field) -> dict[bytes, bytes] | None:
    metadata = (field.metadata or {}).items()
    return {key: value for key, value in metadata if key.startswith(b"ARROW:extension:")} or None


class BatchStream:
    """An iterator of non-empty batches. One thread reads; any thread may close it.

    Once it has failed or been closed early, every further read raises: it never looks complete.
    """

    def __init__(self, session: Session, frame: Frame, schema: pa.Schema) -> None:
        self.schema = schema
        self._monitor, self._errors, self._feeds = session.monitor, session.errors, session.feeds
        self._failure: DriverError | None = None
        self._waiting = _Waiting()
        self._batches: Any = None
        self._native = NativeRun(session.scanned_files, session.monitor)
        self._monitor.on_cancel(self._waiting.cancel)
        try:
            with self._errors:
                self._batches = self._native.start(session.context, frame)
                if session.memory_limit is not None:
                    self._waiting.check = window_check(frame.execution_plan(), session.memory_limit)
        except DriverError as error:
            raise self._native.blame(error) from None
        lifetime.close_at_exit(self)

    def __iter__(self) -> "BatchStream":
        return self

    def __next__(self) -> pa.RecordBatch:
        while (batches := self._batches) is not None:
            try:
                lifetime.check_usable()
                with self._errors:
                    batch = self._waiting.pull(batches)
                self._native.sample()
                if batch is None:
                    self._native.verify()
                    self._finish(None)
                elif batch.num_rows:
                    return conform(batch, self.schema)
            except DriverError as error:
                self._finish(self._native.blame(error))
            except BaseException:
                self.close()
                raise
            finally:
                del batches  # a traceback that holds this frame must not keep the query running
        if self._failure is not None:
            raise self._failure
        raise StopIteration

    def close(self) -> None:
        self._finish(Cancelled("the result was closed"))

    def __del__(self) -> None:
        self.close()

    def _finish(self, failure: DriverError | None) -> None:
        if self._batches is None or lifetime.is_forked_child():
            self._failure = self._failure or (failure if self._batches else None)
            self._batches = None
            return
        self._failure = failure
        self._batches = None  # dropping the engine's stream stops its tasks
        self._waiting.check = None  # it holds the plan
        self._native.finish(complete=failure is None)
        self._monitor.cancel()
        for feed in list(self._feeds):
            feed.stop()


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    if batch.schema.equals(schema, check_metadata=True):
        return batch
    columns = []
    for column, field in zip(batch.columns, schema, strict=True):
        try:
            columns.append(column if column.type == field.type else column.cast(field.type))
        except pa.ArrowException as error:
            raise InvalidData(f"column {field.name!r}: {error}", column=field.name) from None
    return make_batch(columns, schema, batch.num_rows)


class _Waiting:
    """Waits for a batch in a way that can be cancelled.

    The wrapper's blocking `next` cannot be interrupted, but its `__anext__` can. This poses as
    the event loop for that one call, so it works with or without a real loop on the thread.
    """

    def __init__(self) -> None:
        self._cancelled = False
        self._future: _Future | None = None
        self.check: Callable[[], None] | None = None
        """Called now and then during a wait, which it ends by raising."""

    def pull(self, batches: Any) -> pa.RecordBatch | None:
        running = asyncio._get_running_loop()
        asyncio._set_running_loop(_LOOP)  # type: ignore[arg-type]
        try:
            future = self._future = batches.__anext__()
        finally:
            asyncio._set_running_loop(running)
            del batches
        try:
            patience = -1 if self.check is None else _CHECK_SECONDS
            while not self._cancelled and not future.settled.acquire(timeout=patience):
                if check := self.check:
                    check()
        finally:
            self._future = None
            future.abandon()
            outcome, future.outcome = future.outcome, None
            del future  # exit waits for it, so no traceback may hold it
        if self._cancelled:
            raise Cancelled("the statement was cancelled")
        if isinstance(outcome, StopAsyncIteration):
            return None
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome.to_pyarrow()

    def cancel(self) -> None:
        self._cancelled = True
        if (future := self._future) is not None:
            future.wake()


class _Future:
    """The part of `asyncio.Future` that the wrapper calls."""

    def __init__(self) -> None:
        self.outcome: Any = None
        self.settled = threading.Lock()
        self.settled.acquire()
        self._abandoned = False
        self._stop_task: Callable[[_Future], None] | None = None
        lifetime.await_at_exit(self)

    def add_done_callback(self, stop_task: Callable[["_Future"], None]) -> None:
        self._stop_task = stop_task

    def cancelled(self) -> bool:
        return self._abandoned

    def set_result(self, outcome: object) -> None:
        self.outcome = outcome
        self.wake()

    set_exception = set_result

    def wake(self) -> None:
        with contextlib.suppress(RuntimeError):  # woken twice
            self.settled.release()

    def abandon(self) -> None:
        """Stop the engine's task, unless it has finished."""
        if self.outcome is None and self._stop_task is not None:
            self._abandoned = True
            self._stop_task(self)


class _Loop:
    create_future = _Future

    def call_soon_threadsafe(self, call: Callable[..., None], *args: Any, context: Any) -> None:
        call(*args)


_LOOP = _Loop()
