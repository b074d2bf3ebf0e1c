"""`sql`, which answers a query in one line, and its result."""

import html
import itertools
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ._client.rows import python_values, rows_of
from ._client.table import is_plan, plan_text, text_rows, text_table
from ._types import sql_name
from ._variant import holds_variant

if TYPE_CHECKING:
    import pandas
    import polars

__all__ = ["Result", "sql"]

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 60


def sql(
    query: str | bytes,
    parameters: Any = None,
    *,
    tables: Mapping[str, Any] | None = None,
    db_kwargs: Mapping[str, Any] | None = None,
) -> "Result":
    """Run one statement on a database of its own.

    Parameters
    ----------
    query
        SQL, or a Substrait plan.
    parameters
        A sequence for ``?`` and ``$1``, or a dict for ``$name``.
    tables
        Tables by name, as for `adbc_datafusion.dbapi.connect`.
    db_kwargs
        Database options.
    """
    from . import dbapi  # which is slow to import, and of no use to a worker

    connection = dbapi.connect(db_kwargs=db_kwargs, tables=tables)

    def execute() -> Iterator[Any]:
        with connection.cursor() as cursor:
            batches = cursor.execute(query, parameters).fetch_record_batch()
            yield batches.schema
            yield from batches

    weakref.finalize(execute, connection.close)
    return Result(execute)


class Result:
    """The rows of a query. They are read as far as they are needed, and then kept.

    Only `__arrow_c_stream__` keeps nothing, so the query runs again for any use after it.
    """

    def __init__(self, execute: Callable[[], Iterator[Any]]) -> None:
        """`execute` yields the schema, and then the batches."""
        self._execute = execute
        self._read: list[pa.RecordBatch] = []
        self._unread: Iterator[pa.RecordBatch] | None = self._start()
        self._is_complete = False

    def _start(self) -> Iterator[pa.RecordBatch]:
        batches = self._execute()
        self.schema: pa.Schema = next(batches)
        return batches

    def arrow(self) -> pa.Table:
        """All rows, as an Arrow table."""
        return self._at_least(None)

    def df(self) -> "pandas.DataFrame":
        """All rows, as a pandas frame in which variants are Python values."""
        import pandas

        table = self.arrow()
        variants = [index for index, field in enumerate(table.schema) if holds_variant(field)]
        frame = table.select(sorted(set(range(table.num_columns)) - set(variants))).to_pandas()
        for index in variants:
            field = table.schema.field(index)
            chunks = (python_values(chunk, field) for chunk in table.column(index).chunks)
            values = pandas.Series(list(itertools.chain.from_iterable(chunks)), dtype=object)
            frame.insert(index, field.name, values, allow_duplicates=True)
        return frame

    def pl(self) -> "polars.DataFrame":
        """All rows, as a Polars frame."""
        import polars

        return polars.DataFrame(self.arrow().to_reader())

    def fetchall(self) -> list[tuple[Any, ...]]:
        """All rows, as tuples of Python values."""
        return [row for batch in self.arrow().to_batches() for row in rows_of(batch, self.schema)]

    def fetchone(self) -> tuple[Any, ...] | None:
        """The first row, or None if there is none. Every call gives the same row."""
        first = self._at_least(1).slice(0, 1).to_batches()
        return next((row for batch in first for row in rows_of(batch, self.schema)), None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        def batches() -> Iterator[pa.RecordBatch]:
            if self._is_complete or not self.schema:
                yield from self._read
                return
            read, unread = self._read, self._unread
            self._read, self._unread = [], None
            yield from itertools.chain(read, unread or self._start())

        reader = pa.RecordBatchReader.from_batches(self.schema, batches())
        return reader.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        if is_plan(self.schema):
            return plan_text(self.arrow())
        rows, remark = self._shown()
        return "".join(text_table(self.schema, [rows])) + remark if self.schema else remark

    def _repr_html_(self) -> str:
        if is_plan(self.schema):
            return f"<pre>{html.escape(repr(self))}</pre>"
        rows, remark = self._shown()
        head = "".join(
            f"<th>{html.escape(field.name)}<br><small>{html.escape(sql_name(field))}</small></th>"
            for field in self.schema
        )
        body = "".join(
            "<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row) + "</tr>"
            for row in rows
        )
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table><p>{remark}</p>"

    def _shown(self) -> tuple[list[list[str]], str]:
        if not self.schema:
            return [], "Done"
        known = self._at_least(_SHOWN_ROWS + 1)
        rows = [
            [_shortened(cell) for cell in row]
            for batch in known.slice(0, _SHOWN_ROWS).to_batches()
            for row in text_rows(batch)
        ]
        if len(known) <= _SHOWN_ROWS:
            return rows, f"{len(known)} {'row' if len(known) == 1 else 'rows'}"
        total = f" of {len(known):,}" if self._is_complete else ""
        return rows, f"The first {_SHOWN_ROWS}{total} rows"

    def _at_least(self, rows: int | None) -> pa.Table:
        """That many rows, or all of them."""
        try:
            while not self._is_complete and (rows is None or sum(map(len, self._read)) < rows):
                self._unread = self._unread or self._start()
                if (batch := next(self._unread, None)) is None:
                    self._is_complete, self._unread = True, None
                else:
                    self._read.append(batch)
        except BaseException:
            self._read, self._unread = [], None  # a stream that has failed would now seem to end
            raise
        return pa.Table.from_batches(self._read, self.schema)


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _SHOWN_CHARACTERS else cell[: _SHOWN_CHARACTERS - 1] + "…"
