"""Keeps the engine's threads from hanging a forked child or aborting the interpreter's exit."""

import atexit
import os
import threading
import time
import weakref
from typing import Protocol

from datafusion import SessionConfig

from .._errors import InvalidState
from .threads import start_engine

_EXIT_WAIT_SECONDS = 5.0
_EXIT_SETTLE_SECONDS = 0.02


class Closable(Protocol):
    def close(self) -> None: ...


_engine_pid: int | None = None
_starting = threading.Lock()
_exiting = False
_results: "weakref.WeakSet[Closable]" = weakref.WeakSet()
_held_by_engine: "weakref.WeakSet[object]" = weakref.WeakSet()


def check_usable() -> None:
    global _engine_pid
    if _exiting:
        raise InvalidState("the interpreter is exiting")
    if _engine_pid is None:
        with _starting:
            if _engine_pid is None:
                start_engine()
                _engine_pid = os.getpid()
    elif _engine_pid != os.getpid():
        raise InvalidState(
            "this process was forked after a query ran, so it lacks DataFusion's threads; "
            "start worker processes with the 'spawn' method"
        )


def is_forked_child() -> bool:
    return _engine_pid not in (None, os.getpid())


def close_at_exit(result: Closable) -> None:
    _results.add(result)


def await_at_exit(held: object) -> None:
    """Exit waits until the engine has let go of `held`, since until then it may call Python."""
    _held_by_engine.add(held)


@atexit.register
def _quiesce() -> None:
    # An engine thread that asks for the GIL during finalization aborts the process.
    global _exiting
    _exiting = True
    if _engine_pid != os.getpid():
        return
    for result in list(_results):
        result.close()
    deadline = time.monotonic() + _EXIT_WAIT_SECONDS
    while _held_by_engine and time.monotonic() < deadline:
        time.sleep(0.002)
        SessionConfig()  # any call into the wrapper drops the references that its threads released
    time.sleep(_EXIT_SETTLE_SECONDS)
