"""Works on several threads: ahead of a reader, on the blocks of one stream, or on many streams."""

import collections
import contextlib
import itertools
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from typing import Generic, TypeVar

from .._native import _semaphore
from .entry import Chunks

_CHUNKS_AHEAD = 2
# A small file, or a look at the start of a large one, is not worth a thread.
_CHUNKS_BEFORE_THREAD = 2

_Block = TypeVar("_Block")
_Item = TypeVar("_Item")
_this_thread = threading.local()


class _Queue(Generic[_Item]):
    """Python's own queues wake a thread while they hold the GIL. On busy cores the woken thread
    then takes the holder's place, and every thread waits until the holder runs again.
    """

    def __init__(self) -> None:
        self.items: collections.deque[_Item] = collections.deque()
        self._count = _semaphore.create()

    def put(self, item: _Item) -> None:
        self.items.append(item)
        _semaphore.release(self._count)

    def get(self) -> _Item:
        _semaphore.acquire(self._count)
        return self.items.popleft()


def _started(name: str, run: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(None, run, f"adbc-datafusion-{name}", arguments, daemon=True)
    thread.start()
    return thread


def _join(thread: threading.Thread) -> None:
    # The garbage collector may close an abandoned reader on any thread.
    if thread is not threading.current_thread():
        thread.join()


def ordered_map(
    work: Callable[[_Block], _Item], blocks: Generator[_Block, None, None], threads: int
) -> Generator[_Item, None, None]:
    """Results and errors come in the order of the blocks, of which only a few are held.

    Closing it closes `blocks` and waits for the threads. The first block needs none.
    """
    tasks: _Queue[tuple[_Block, _Queue[_Item | BaseException]] | None] = _Queue()
    pending: collections.deque[_Queue[_Item | BaseException]] = collections.deque()
    workers: list[threading.Thread] = []

    def serve() -> None:
        while task := tasks.get():
            try:
                if pending:  # or else the reader has gone
                    task[1].put(work(task[0]))
            except BaseException as error:
                task[1].put(error)
            del task

    def oldest() -> _Item:
        outcome = pending[0].get()
        pending.popleft()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    with contextlib.closing(blocks):
        for block in itertools.islice(blocks, 1 if threads > 1 else None):
            yield work(block)
            del block
        try:
            while True:
                try:
                    block = next(blocks)
                except Exception as stop:
                    while pending:
                        yield oldest()
                    if isinstance(stop, StopIteration):
                        return
                    raise
                pending.append(_Queue())
                tasks.put((block, pending[-1]))
                del block
                if len(workers) < min(threads, len(pending)):
                    workers.append(_started("parse", serve))
                while pending and (len(pending) > threads or pending[0].items):
                    yield oldest()
        finally:
            pending.clear()
            for _ in workers:
                tasks.put(None)
            for worker in workers:
                _join(worker)


def side_by_side(
    streams: Iterable[Generator[_Item, None, None]],
    count: int,
    size_of: Callable[[_Item], int],
    room: int,
    in_order: bool,
) -> Generator[_Item, None, None]:
    """The items of all the streams, of which `count` run at once, each `room` ahead of its reader.

    Only one runs until the second item is asked for. Closing it waits for the threads.
    """
    ready: _Queue[_Lane[_Item]] = _Queue()
    waiting = iter(streams)
    lanes: list[_Lane[_Item]] = []
    most = 1
    try:
        while True:
            while len(lanes) < most and (stream := next(waiting, None)) is not None:
                lanes.append(_Lane(stream, _Queue() if in_order else ready, size_of, room))
            if not lanes:
                return
            lane = lanes[0].ready.get()
            if lane.items:
                yield lane.take()
            elif lane.error is not None:
                raise lane.error
            else:
                lanes.remove(lane)
                lane.stop()
            most = count
    finally:
        for lane in lanes:
            lane.stop()


class _Lane(Generic[_Item]):
    """Runs one stream on a thread. It puts itself in `ready` for each item, and once at the end."""

    def __init__(
        self,
        stream: Generator[_Item, None, None],
        ready: "_Queue[_Lane[_Item]]",
        size_of: Callable[[_Item], int],
        room: int,
    ) -> None:
        self.ready = ready
        self.items: collections.deque[tuple[_Item, int]] = collections.deque()
        self.error: BaseException | None = None
        self._freed: _Queue[int] = _Queue()
        self._is_stopped = False
        self._thread = _started("unpack", self._run, stream, size_of, room)

    def take(self) -> _Item:
        item, size = self.items.popleft()
        self._freed.put(size)
        return item

    def stop(self) -> None:
        self._is_stopped = True
        self._freed.put(sys.maxsize)
        _join(self._thread)

    def _run(
        self, stream: Generator[_Item, None, None], size_of: Callable[[_Item], int], room: int
    ) -> None:
        try:
            with contextlib.closing(stream):
                for item in stream:
                    self.items.append((item, size := size_of(item)))
                    del item
                    self.ready.put(self)
                    room -= size
                    while room <= 0 or self._freed.items:
                        room += self._freed.get()
                    if self._is_stopped:
                        return
        except BaseException as error:
            self.error = error
        finally:
            self.ready.put(self)


def read_ahead(chunks: Chunks) -> Chunks:
    """The same chunks and errors in the same order. Closing it waits for the thread to end."""
    with contextlib.closing(chunks):
        is_alone = getattr(_this_thread, "works_alone", False)
        yield from itertools.islice(chunks, None if is_alone else _CHUNKS_BEFORE_THREAD)
        if first := list(itertools.islice(chunks, 1)):
            yield from side_by_side([_after(first, chunks)], 1, lambda _: 1, _CHUNKS_AHEAD, True)


def _after(first: list[memoryview], chunks: Chunks) -> Chunks:
    yield first.pop()
    yield from chunks


def without_reading_ahead(items: Generator[_Item, None, None]) -> Generator[_Item, None, None]:
    """For a thread of its own, when the other cores have work already."""
    _this_thread.works_alone = True
    yield from items
