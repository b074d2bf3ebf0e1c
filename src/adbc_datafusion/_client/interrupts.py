"""Ctrl-C during a blocking call: stop the query, then let the program's own handler see it."""

import contextlib
import signal
import threading
from collections.abc import Callable
from typing import TypeVar

from adbc_driver_manager import Error
from adbc_driver_manager._lib import _blocking_call

_T = TypeVar("_T")


class Interrupt:
    """The `cancel` to give the driver manager, which takes SIGINT over while it blocks.

    The manager calls it and then forgets the signal, so a loop that catches database errors could
    never be stopped. Leaving the `with` block raises the signal again.
    """

    def __init__(self, cancel: Callable[[], None]) -> None:
        self._cancel = cancel
        self._received = False

    def __call__(self) -> None:
        self._received = True
        with contextlib.suppress(Error):  # the work had not begun
            self._cancel()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._received and threading.current_thread() is threading.main_thread():
            self._received = False
            signal.raise_signal(signal.SIGINT)

    def run(self, blocking: Callable[[], _T]) -> _T:
        with self:
            return _blocking_call(blocking, (), {}, self)
