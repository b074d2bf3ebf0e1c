"""The driver's library, a database on it, and a partition read on its own."""

import contextlib
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

import pyarrow as pa
from adbc_driver_manager import AdbcConnection, AdbcDatabase

from .._definitions.base import TableDefinition
from .._definitions.detected import Detected
from .._errors import InvalidArgument
from ..options import table_key
from .batches import Batches
from .errors import invalid_argument
from .interrupts import Interrupt


def driver_path() -> str:
    """The shared library to give to an ADBC driver manager, in any language."""
    return str(Path(__file__).resolve().parents[1] / "_native" / "libadbc_datafusion.so")


def connect(uri: str | None = None, db_kwargs: Mapping[str, Any] | None = None) -> AdbcDatabase:
    """Open a low-level ADBC database. Most programs want `adbc_datafusion.dbapi.connect`.

    Parameters
    ----------
    uri
        Absent, or ``datafusion://``.
    db_kwargs
        Database options.
    """
    options = plain_options(db_kwargs)
    if uri is not None:
        options["uri"] = uri
    return AdbcDatabase(driver=driver_path(), entrypoint="AdbcDriverInit", **options)


def read_partition(
    descriptor: bytes, db_kwargs: Mapping[str, Any] | None = None
) -> pa.RecordBatchReader:
    """Stream the rows of one partition, on a connection of its own.

    Parameters
    ----------
    descriptor
        One of the descriptors that ``adbc_execute_partitions`` returned, in any process.
    db_kwargs
        Database options, such as storage credentials, which a descriptor never holds.

    Returns
    -------
    pyarrow.RecordBatchReader
        It raises ADBC errors, which pickle. The scan stops when the reader is dropped.
    """
    batches = _read_on_new_connection(bytes(memoryview(descriptor)), db_kwargs)
    return pa.RecordBatchReader.from_batches(next(batches), batches)


def _read_on_new_connection(
    descriptor: bytes, db_kwargs: Mapping[str, Any] | None
) -> Iterator[Any]:
    """The schema, then the batches."""
    with connect(db_kwargs=db_kwargs) as database, AdbcConnection(database) as connection:
        handle = Interrupt(connection.cancel).run(lambda: connection.read_partition(descriptor))
        with contextlib.closing(Batches(handle, connection.cancel)) as batches:
            yield batches.schema
            yield from batches


def table_options(tables: Mapping[str, Any]) -> dict[str, str | bytes]:
    """The database options that define these tables."""
    options: dict[str, str | bytes] = {}
    for name, table in tables.items():
        try:
            if not isinstance(table, bytes | TableDefinition):
                table = Detected(table)
            options[table_key(name)] = table if isinstance(table, bytes) else table.to_bytes()
        except InvalidArgument as error:
            raise invalid_argument(f"table {name!r}: {error}") from None
    return options


def plain_options(options: Mapping[Any, Any] | None) -> dict[str, Any]:
    """Options in the few types that the driver manager takes for every kind of handle."""
    return {_plain(key): _plain(value) for key, value in (options or {}).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Path):
        return str(value)
    return bytes(value) if isinstance(value, bytearray | memoryview) else value
