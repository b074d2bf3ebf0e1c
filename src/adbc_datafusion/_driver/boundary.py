"""Where the C entry point arrives: tokens become objects, and exceptions become ADBC errors."""

import atexit
import itertools
import logging
import os
import sys
import threading
import time
from typing import Any, TypeVar

from .._errors import Cancelled, DriverError, Internal, InvalidArgument, InvalidState
from .._native import _entry
from .connection import Connection
from .database import Database
from .handle import Handle
from .results import cancel_all
from .statement import Statement

EXIT_WAIT_SECONDS = 10.0
"""How long an exiting interpreter waits for other threads to return from the driver."""

_log = logging.getLogger("adbc_datafusion")
_H = TypeVar("_H", bound=Handle)
_KINDS = {kind.kind: kind for kind in (Database, Connection, Statement)}
_handles: dict[int, Handle] = {}
_tokens = itertools.count(1)


def attach() -> int:
    """The address of the entry point's `AdbcDriverInitFunc`. The loader calls this."""
    return _entry.attach(sys.modules[__name__])


def call(kind: str, token: int, method: str, arguments: tuple[Any, ...]) -> Any:
    if kind == "driver":
        return _DRIVER_FUNCTIONS[method](*arguments)
    handle = _find(_KINDS[kind], token)
    result = getattr(handle, method)(*arguments)
    if method == "release":
        _handles.pop(token, None)
    return result


def describe_error(exception: BaseException) -> tuple[int, bytes, bytes, int, bytes]:
    """Status, SQLSTATE, message, the number of details, and their NUL-ended keys and values."""
    error = _as_driver_error(exception)
    if isinstance(error, Internal):
        _log.debug("an unexpected exception reached the ADBC boundary", exc_info=exception)
    details = b"".join(_c_text(text) + b"\0" for pair in error.details.items() for text in pair)
    return error.status, error.sqlstate.encode(), _c_text(str(error)), len(error.details), details


def _as_driver_error(exception: BaseException) -> DriverError:
    if isinstance(exception, DriverError):
        return exception
    if isinstance(exception, KeyboardInterrupt):
        return Cancelled("the call was interrupted")
    if isinstance(exception, UnicodeDecodeError) and exception.__traceback__ is None:
        # No Python frame ran: C was decoding an argument.
        return InvalidArgument(f"text given to the driver must be UTF-8: {exception}")
    return Internal(f"{type(exception).__name__}: {exception}")


def _c_text(text: str) -> bytes:
    return text.replace("\0", "\\0").encode(errors="backslashreplace")


def _find(kind: type[_H], token: int) -> _H:
    handle = _handles.get(token)
    if not isinstance(handle, kind):
        raise InvalidState(f"the {kind.kind} was never created, or has been released")
    return handle


def _keep(handle: Handle) -> int:
    token = next(_tokens)
    _handles[token] = handle
    return token


_DRIVER_FUNCTIONS: dict[str, Any] = {
    "new_database": lambda: _keep(Database()),
    "new_connection": lambda: _keep(Connection()),
    "init_connection": lambda connection, database: _find(Connection, connection).init(
        _find(Database, database)
    ),
    "new_statement": lambda connection: _keep(Statement(_find(Connection, connection))),
}


@atexit.register
def _clear_out_other_threads() -> None:
    """A daemon thread that is inside the driver when the interpreter goes would abort it."""
    # What a daemon thread raises from here on only says that the process is ending.
    report = threading.excepthook
    threading.excepthook = lambda fault: None if _is_daemon(fault.thread) else report(fault)
    _entry.close_gate()
    deadline = time.monotonic() + EXIT_WAIT_SECONDS
    while _entry.count_visitors() > 0 and time.monotonic() < deadline:
        cancel_all()
        time.sleep(0.005)


def _is_daemon(thread: threading.Thread | None) -> bool:
    return thread is not None and thread.daemon


os.register_at_fork(after_in_child=_entry.reopen_after_fork)
