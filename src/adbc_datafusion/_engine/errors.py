"""Sorts the wrapper's errors, which are all text, into ADBC statuses."""

import itertools
import re
from types import TracebackType

import pyarrow as pa

from .._errors import (
    DriverError,
    Internal,
    InvalidArgument,
    InvalidData,
    IoFailure,
    NotFound,
    NotSupported,
)
from .._storage import redact
from ..options import DatabaseOptions
from .wording import reworded

_BINDING_ERRORS = (Exception, ValueError, RuntimeError, pa.ArrowException)
_TICKET = re.compile(r"adbc-datafusion failure (\d+)")
_EXHAUSTED = re.compile(r"(?s)Resources exhausted: (?:.*?(Join|Sort|TopK|Aggregate|Recursive))?")
_NARROWER = "Select fewer or shorter columns"
_HOLDERS = {
    "Join": ("a join", "Set datafusion.optimizer.prefer_hash_join to false, so that it can spill"),
    "Sort": ("a sort", _NARROWER),
    "TopK": ("ORDER BY with a LIMIT", "Lower the LIMIT, or leave it out so that the sort spills"),
    "Aggregate": ("an aggregate", "Keep fewer values for each group"),
    "Recursive": ("a recursive query", _NARROWER),
}
_MISSING_COLUMN = re.compile(r"No field named (.+?)\.(?:\s|$)")
_KINDS: tuple[tuple[re.Pattern[str], type[DriverError]], ...] = tuple(
    (re.compile(pattern), kind)
    for pattern, kind in (
        (r"(?m)^(DataFusion error: )?(SQL|Schema) error", InvalidArgument),
        (r"Error during planning: table (function )?'.*' not found", NotFound),
        (r"(?m)^(DataFusion error: )?Error during planning", InvalidArgument),
        (
            r"This feature is not implemented|Not yet implemented|evaluated before the sub",
            NotSupported,
        ),
        (r"Object Store error|IO error|Io error", IoFailure),
        (r"Arrow error|Parquet error|Execution error", InvalidData),
        (
            r"Substrait error|[Dd]ecod(e|ing)|[Pp]roto|serializ|Received a \w+ message",
            InvalidArgument,
        ),
        (r"Cannot run range queries", InvalidArgument),
        (r"Internal error|panicked", Internal),
    )
)


class UnknownColumn(InvalidArgument):
    """A statement names a column that is not there. `details` has its name as the engine saw it."""

    sqlstate = "42S22"


class ErrorSorter:
    """A context manager around calls into DataFusion, which lets only driver errors out."""

    def __init__(self) -> None:
        self._held: dict[int, DriverError] = {}
        self._tickets = itertools.count()

    def hold(self, error: BaseException) -> RuntimeError:
        """For callbacks: the engine passes on only text, so it gets a ticket for the real error."""
        if isinstance(error, RuntimeError) and _TICKET.fullmatch(str(error)):
            return error
        ticket = next(self._tickets)
        self._held[ticket] = as_driver_error(error)
        return RuntimeError(f"adbc-datafusion failure {ticket}")

    def sort(self, error: BaseException) -> DriverError:
        if isinstance(error, DriverError):
            return error
        if isinstance(error, Exception) and type(error) not in _BINDING_ERRORS:
            return as_driver_error(error)
        text = redact(str(error))
        if (ticket := _TICKET.search(text)) and int(ticket[1]) in self._held:
            return self._held.pop(int(ticket[1]))
        if exhausted := _EXHAUSTED.search(text):
            return out_of_memory(*_HOLDERS.get(exhausted[1], ("an operator", _NARROWER)))
        message = reworded(text)
        if not isinstance(error, Exception):
            return Internal(f"DataFusion panicked: {message}")
        if missing := _MISSING_COLUMN.search(text):
            return UnknownColumn(message, column=missing[1])
        kind = next((kind for pattern, kind in _KINDS if pattern.search(text)), InvalidArgument)
        return kind(message)

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None and not isinstance(error, KeyboardInterrupt | SystemExit):
            raise self.sort(error) from None


def out_of_memory(holder: str, advice: str) -> DriverError:
    key = DatabaseOptions.MEMORY_LIMIT
    return IoFailure(
        f"{holder} needs more memory than {key}, or else the container, allows. "
        f"{advice}, or raise the limit",
        option=key,
    )


def as_driver_error(error: BaseException) -> DriverError:
    """What our own Python code raised, with a status."""
    if isinstance(error, DriverError):
        return error
    if isinstance(error, pa.ArrowInvalid) and "Recursion level" in str(error):
        return NotSupported("a column is nested past the limit of 62 levels that Arrow hands over")
    kind = IoFailure if isinstance(error, OSError | MemoryError) else Internal
    converted = kind(f"{type(error).__name__}: {error}")
    converted.__cause__ = error
    return converted
