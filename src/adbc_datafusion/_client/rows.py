"""A cursor's result, as DB-API rows or as Arrow."""

import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from adbc_driver_manager import AdbcStatusCode, ArrowArrayStreamHandle, DataError

from .._errors import InvalidData
from .._variant import holds_variant, to_python
from .batches import Batches
from .errors import invalid_state

if TYPE_CHECKING:
    import pandas
    import polars

ROWS_AT_ONCE = 1024
"""Python objects take many times the room of Arrow values, so a batch is converted in slices."""

Row = tuple[Any, ...]


class Rows:
    """Takes the place of the driver manager's row iterator. The kinds of fetch can be mixed."""

    def __init__(
        self, handle: ArrowArrayStreamHandle, cancel: Callable[[], None], on_end: Callable[[], None]
    ) -> None:
        self._on_end = on_end
        self._handle = handle
        self._cancel = cancel
        self._opened: Batches | None = None
        # `_unfetched` holds the rows of `_rest`'s first slice, the next one last.
        self._rest: pa.RecordBatch | None = None
        self._unfetched: list[Row] = []
        self._converted = 0
        self._description: list[Row] | None = None
        self.rownumber = 0

    @property
    def description(self) -> list[Row] | None:
        if self._description is None:
            schema = pa.schema(self._handle) if self._handle.is_valid else self._batches.schema
            self._description = [(f.name, f.type, None, None, None, None, None) for f in schema]
        return self._description or None

    def close(self) -> None:
        self._rest, self._unfetched = None, []
        self._handle.release()
        if self._opened is not None:
            self._opened.close()

    def fetchone(self) -> Row | None:
        if not self._unfetched and not self._convert_more():
            return None
        self.rownumber += 1
        return self._unfetched.pop()

    def fetchmany(self, size: int) -> list[Row]:
        return list(itertools.islice(iter(self.fetchone, None), max(size, 0)))

    def fetchall(self) -> list[Row]:
        return list(iter(self.fetchone, None))

    def fetch_record_batch(self, owner: object) -> pa.RecordBatchReader:
        """The reader keeps `owner` alive, since dropping a cursor closes its result."""

        def batches(_owner: object) -> Iterator[pa.RecordBatch]:
            yield from self._remaining_batches()

        return pa.RecordBatchReader.from_batches(self._batches.schema, batches(owner))

    def fetch_arrow_table(self) -> pa.Table:
        return pa.Table.from_batches(list(self._remaining_batches()), self._batches.schema)

    def fetch_df(self) -> "pandas.DataFrame":
        return self.fetch_arrow_table().to_pandas()

    def fetch_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.fetch_arrow_table().to_reader())

    def fetch_arrow(self) -> ArrowArrayStreamHandle:
        self._check_unread()
        handle, self._handle = self._handle, ArrowArrayStreamHandle()
        return handle

    @property
    def _batches(self) -> Batches:
        if self._opened is None:
            self._check_unread()
            self._opened = Batches(self._handle, self._cancel)
        return self._opened

    def _check_unread(self) -> None:
        if not self._handle.is_valid:
            raise invalid_state("the result has been closed or consumed")

    def _next_batch(self) -> pa.RecordBatch | None:
        """It starts with the first row that has not been fetched."""
        rest, fetched = self._rest, self._converted - len(self._unfetched)
        self._rest, self._unfetched, self._converted = None, [], 0
        if rest is not None and fetched < rest.num_rows:
            return rest.slice(fetched)
        del rest
        while (batch := self._batches.read()) is not None and batch.num_rows == 0:
            pass
        if batch is None:
            self._on_end()
        return batch

    def _remaining_batches(self) -> Iterator[pa.RecordBatch]:
        while (batch := self._next_batch()) is not None:
            self.rownumber += batch.num_rows
            yield batch

    def _convert_more(self) -> bool:
        self._rest = self._next_batch()
        if self._rest is None:
            return False
        part = self._rest
        if part.num_rows > ROWS_AT_ONCE:
            part = part.slice(0, ROWS_AT_ONCE)
        rows = rows_of(part, self._batches.schema)
        self._unfetched, self._converted = rows[::-1], len(rows)
        return True


def rows_of(batch: pa.RecordBatch, schema: pa.Schema) -> list[Row]:
    columns = list(map(python_values, batch.columns, schema))
    return list(zip(*columns, strict=True)) if columns else [()] * batch.num_rows


def python_values(array: pa.Array, field: pa.Field) -> list[Any]:
    try:
        return to_python(array, field) if holds_variant(field) else array.to_pylist()
    except (InvalidData, ValueError, OverflowError) as error:
        raise DataError(
            f"column {field.name!r} has a value that Python cannot hold: {error}",
            status_code=AdbcStatusCode.INVALID_DATA,
            details=[(b"column", field.name.encode())],  # type: ignore[list-item]
        ) from None
