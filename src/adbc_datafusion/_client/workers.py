"""The part of a read that travels to workers, on Dask, on Spark or in a pool."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pyarrow as pa
from adbc_driver_manager import AdbcConnection, AdbcStatement

from .._partitions.stages.parcels import PARCELS
from .._proto.scan_pb2 import ScanRequest
from .._storage import redact
from ..options import DatabaseOptions, StatementOptions
from .batches import Batches
from .bound_rows import bound_rows
from .database import plain_options
from .frames import database_with_tables
from .interrupts import Interrupt
from .notices import Notices

_SIGNED_URLS = DatabaseOptions.STORAGE_PREFIX + "signed_urls"


@dataclass(frozen=True)
class Worker:
    db_kwargs: Mapping[str, Any] = field(repr=False)
    """Schedulers log a failed task's arguments, and these can hold credentials."""

    @classmethod
    def like(cls, db_kwargs: Mapping[str, Any] | None, paths: Iterable[str] = ()) -> Self:
        """With the planner's options but not its tables, which descriptors replace."""
        options = {}
        paths = list(paths)
        for key, value in plain_options(db_kwargs).items():
            if not key.startswith(DatabaseOptions.TABLE_PREFIX):
                options[key] = value
            elif isinstance(value, str):
                paths.append(value)
        web = [path for path in paths if path.lower().startswith(("http://", "https://"))]
        if signed := [url.replace(" ", "%20") for url in web if redact(url) != url]:
            options.setdefault(_SIGNED_URLS, " ".join(signed))
        return cls(options)

    def read(
        self,
        descriptor: bytes,
        request: ScanRequest | None = None,
        parcels: Iterable[pa.RecordBatch] | None = None,
    ) -> pa.RecordBatchReader:
        """The rows of a partition, narrowed by `request`, or of a task that takes `parcels`."""
        batches = self._read(descriptor, parcels, request or ScanRequest())
        return pa.RecordBatchReader.from_batches(next(batches), batches)

    def _read(
        self, descriptor: bytes, parcels: Iterable[pa.RecordBatch] | None, request: ScanRequest
    ) -> Iterator[Any]:
        """The schema, then the batches."""
        options = {
            StatementOptions.PARTITION.value: descriptor,
            StatementOptions.SCAN_REQUEST.value: request.SerializeToString(),
        }
        with open_statement(self.db_kwargs, options, "") as statement:
            sent = (batch.select(PARCELS.names).cast(PARCELS) for batch in parcels or ())
            with bound_rows(PARCELS, sent) as bound:
                if parcels is not None:
                    statement.bind_stream(bound)
                handle, _ = Interrupt(statement.cancel).run(statement.execute_query)
            with contextlib.closing(Batches(handle, statement.cancel)) as batches:
                yield batches.schema
                yield from batches
            Notices(statement).give()


@contextlib.contextmanager
def open_statement(
    db_kwargs: Mapping[str, Any],
    options: Mapping[str, Any],
    query: str | bytes,
    tables: Mapping[str, Any] | None = None,
) -> Iterator[AdbcStatement]:
    """On a connection of its own, without DB-API, which takes a new process long to import."""
    with (
        database_with_tables(None, db_kwargs, tables or {}) as database,
        AdbcConnection(database) as connection,
        AdbcStatement(connection) as statement,
    ):
        statement.set_options(**plain_options(options))
        if isinstance(query, bytes):
            statement.set_substrait_plan(query)
        else:
            statement.set_sql_query(query)
        yield statement
