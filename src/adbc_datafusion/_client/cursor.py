"""The DB-API connection and cursor: the driver manager's, with our own fetching and Ctrl-C."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, TypeVar, cast

import pyarrow as pa
from adbc_driver_manager import AdbcConnection, AdbcStatement, StatementOptions, dbapi

from .. import options
from .database import plain_options
from .errors import invalid_argument, invalid_state
from .interrupts import Interrupt
from .notices import Notices
from .rows import Rows

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _passing_on_ctrl_c(method: _Method) -> _Method:
    @functools.wraps(method)
    def call(cursor: "Cursor", *args: Any, **kwargs: Any) -> Any:
        with cursor._interrupt:
            return method(cursor, *args, **kwargs)

    return cast(_Method, call)


@contextlib.contextmanager
def _converting_parameters() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError, KeyError, OverflowError) as error:
        raise invalid_argument(f"the parameters cannot be bound: {error}") from None


class _InterruptedBy:
    """A statement as the base class sees it. That calls `cancel` for Ctrl-C and nothing else."""

    def __init__(self, statement: AdbcStatement, interrupt: Interrupt) -> None:
        self._statement = statement
        self.cancel = interrupt

    def __getattr__(self, name: str) -> Any:
        return getattr(self._statement, name)


class Cursor(dbapi.Cursor):
    """A DB-API cursor whose results stream, and whose rows hold variants as Python values."""

    _results: Any

    def __init__(
        self, conn: dbapi.Connection, adbc_stmt_kwargs: Mapping[str, Any] | None = None
    ) -> None:
        self._partition_statement: AdbcStatement | None = None
        self._notices: Notices | None = None
        super().__init__(conn)
        self._statement = self._stmt
        self._interrupt = Interrupt(self._statement.cancel)
        self._stmt = cast(AdbcStatement, _InterruptedBy(self._statement, self._interrupt))
        try:
            self._statement.set_options(**plain_options(adbc_stmt_kwargs))
        except BaseException:
            self.close()
            raise

    @property
    def adbc_statement(self) -> AdbcStatement:
        """The low-level statement."""
        return self._statement

    def execute(self, operation: bytes | str, parameters: Any = None) -> Self:
        """Run SQL or a serialized plan.

        Parameters
        ----------
        operation
            SQL, or bytes in the format that ``datafusion.query_format`` names.
        parameters
            A sequence for ``?`` and ``$1``, a dict for ``$name``, or Arrow data of many rows.
        """
        self._clear()
        self._prepare_execute(operation, parameters)
        self._start(self._statement, self._interrupt)
        return self

    def executemany(self, operation: bytes | str, seq_of_parameters: Any) -> None:
        """Run a statement for each set of parameters, and return no rows."""
        self._clear()
        self._prepare_execute(operation)
        self._rowcount = 0
        with self._interrupt, _converting_parameters():
            super().executemany(operation, seq_of_parameters)
        Notices(self._statement).give()

    def executescript(self, operation: str) -> None:
        """Run statements that are separated by semicolons, and return no rows."""
        self._clear()
        self._prepare_execute(operation)
        self._interrupt.run(self._statement.execute_update)
        Notices(self._statement).give()

    def fetch_record_batch(self) -> pa.RecordBatchReader:
        """Stream the rest of the result. The reader raises ADBC errors."""
        if self._results is None:
            raise invalid_state("Cannot fetch_record_batch() before execute()")
        return self._results.fetch_record_batch(self)

    def adbc_cancel(self) -> None:
        """Stop what this cursor is running or reading. Any thread may call it."""
        (self._partition_statement or self._statement).cancel()

    @functools.wraps(dbapi.Cursor.adbc_ingest)
    def adbc_ingest(self, *args: Any, **kwargs: Any) -> int:
        # The base class would leave an earlier ingest's catalog and schema in force.
        stale = StatementOptions.INGEST_TARGET_CATALOG, StatementOptions.INGEST_TARGET_DB_SCHEMA
        self._statement.set_options(**{key.value: None for key in stale})
        with self._interrupt:
            self._rowcount = super().adbc_ingest(*args, **kwargs)
        return self._rowcount

    @functools.wraps(dbapi.Cursor.adbc_execute_partitions)
    def adbc_execute_partitions(self, *args: Any, **kwargs: Any) -> Any:
        with self._interrupt:
            planned = super().adbc_execute_partitions(*args, **kwargs)
        Notices(self._statement).give()
        return planned

    adbc_execute_schema = _passing_on_ctrl_c(dbapi.Cursor.adbc_execute_schema)
    adbc_prepare = _passing_on_ctrl_c(dbapi.Cursor.adbc_prepare)

    def adbc_read_partition(self, partition: bytes) -> None:
        """Start reading a partition; fetch its rows as those of a query."""
        self._clear()
        if not partition:
            raise invalid_argument("the partition descriptor is empty")
        # ReadPartition can only be cancelled together with all else on the connection. A statement
        # of its own reads the same rows, whatever options this cursor has, and stops alone.
        statement = self._partition_statement = AdbcStatement(self._conn.adbc_connection)
        statement.set_options(**{options.StatementOptions.PARTITION.value: bytes(partition)})
        self._start(statement, Interrupt(statement.cancel))

    def _start(self, statement: AdbcStatement, interrupt: Interrupt) -> None:
        handle, self._rowcount = interrupt.run(statement.execute_query)
        self._notices = Notices(statement)
        self._results = Rows(handle, statement.cancel, self._notices.give)
        self._notices.give()

    def __del__(self) -> None:
        self._notices = None  # there is no caller to warn, and at exit no driver to ask
        super().__del__()
        if getattr(self._conn, "_is_collected", False):
            self._conn.__del__()

    def _clear(self) -> None:
        super()._clear()
        statement, self._partition_statement = self._partition_statement, None
        notices, self._notices = self._notices, None
        with statement or contextlib.nullcontext():
            if notices is not None:  # those of a result that was not read to its end
                notices.give()

    def _prepare_execute(self, operation: Any, parameters: Any = None) -> None:
        if self._closed:
            raise invalid_state("the cursor is closed")
        self._rowcount = -1
        if isinstance(operation, bytes):
            self._statement.set_substrait_plan(operation)
        elif operation is not None and "\0" in operation:
            raise invalid_argument("SQL cannot hold a NUL character; bind such text instead")
        else:
            self._statement.set_sql_query("" if operation is None else operation)
        self._last_query = operation  # so the base class only binds
        if self._bind_by_name:  # which the base class would leave on for Arrow data
            self._statement.set_options(**{StatementOptions.BIND_BY_NAME.value: False})
            self._bind_by_name = False
        if parameters is not None:
            with _converting_parameters():
                by_name = isinstance(parameters, Mapping)
                super()._prepare_execute(operation, dict(parameters) if by_name else parameters)


class Connection(dbapi.Connection):
    """A DB-API connection. Give each thread its own, from `adbc_clone`."""

    _is_collected = False

    def cursor(self, *, adbc_stmt_kwargs: Mapping[str, Any] | None = None) -> Cursor:
        """Create a cursor with the given statement options."""
        if self._closed:
            raise invalid_state("the connection is closed")
        cursor = Cursor(self, adbc_stmt_kwargs)
        self._cursors.add(cursor)
        return cursor

    def adbc_clone(self) -> "Connection":
        """Open another connection to the same database."""
        connection = AdbcConnection(self.adbc_database, **(self._conn_kwargs or {}))
        return Connection(self._db, connection, self._conn_kwargs, autocommit=True)

    def __del__(self) -> None:
        # Cursors that are collected along with it, as at exit, are out of its reach and keep it
        # from closing. Each of them tries again.
        self._is_collected = True
        with contextlib.suppress(RuntimeError):
            super().__del__()
