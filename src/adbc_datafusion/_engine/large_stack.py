"""Plans on threads of our own: the engine recurses deeply, and a host's stack may be small."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeAlias, TypeVar

from .._monitor import Monitor
from . import lifetime

_STACK_BYTES = 32 * 2**20  # address space: only the pages that are touched take memory
_IDLE_SECONDS = 0.1
"""A thread waits so long for more, since on a new one the engine spends 2 ms filling its heap."""

_T = TypeVar("_T")
_Inbox: TypeAlias = queue.SimpleQueue[Callable[[], Callable[[], None]]]
_lock = threading.Lock()
_idle: list[_Inbox] = []


def on_large_stack(work: Callable[[], _T], monitor: Monitor) -> _T:
    """A cancellation ends the wait at once, though planning itself cannot be interrupted."""
    lifetime.check_usable()
    outcome: Future[_T] = Future()
    woken = threading.Event()

    def run() -> Callable[[], None]:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        return woken.set

    waiter = monitor.child()
    waiter.on_cancel(woken.set)
    _idle_inbox().put(run)
    woken.wait()
    if not outcome.done() or outcome.exception():  # the engine may reword a cancelled callback
        waiter.check()
    return outcome.result()


def _idle_inbox() -> _Inbox:
    with _lock:
        if _idle:
            return _idle.pop()
        inbox: _Inbox = queue.SimpleQueue()
        thread = threading.Thread(None, _serve, "adbc-datafusion-planner", [inbox], daemon=True)
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    lifetime.await_at_exit(thread)
    return inbox


def _serve(inbox: _Inbox) -> None:
    while True:
        try:
            wake_caller = inbox.get(timeout=_IDLE_SECONDS)()
        except queue.Empty:
            with _lock:
                if inbox in _idle:
                    return _idle.remove(inbox)
        else:
            with _lock:
                _idle.append(inbox)
            wake_caller()  # only now, so that its next statement finds this thread
