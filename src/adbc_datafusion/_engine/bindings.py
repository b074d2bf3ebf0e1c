"""The forms in which a table's rows are handed to DataFusion."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import pyarrow as pa

from .._types import empty_batch
from .bridge import bridge_frame
from .handover import for_engine
from .session import Frame, Session

BatchReader: TypeAlias = Callable[[Sequence[str]], Iterator[pa.RecordBatch]]
"""Takes column names, perhaps none, and yields batches of exactly those columns and types.

It runs on an engine thread, so it must never call DataFusion. A generator is closed when the
statement ends early, and frees its files and threads then.
"""


class Binding(ABC):
    """Rows that a session can scan."""

    @abstractmethod
    def frame(self, session: Session) -> Frame:
        """A scan of all the rows, with unqualified column names."""

    def with_only(self, columns: Collection[str]) -> "Binding":
        """Only these columns will be read, and planning a very wide scan is slow."""
        return self


@dataclass(frozen=True)
class BatchBinding(Binding):
    """Rows that Python code yields. All readers run at once, so give at most a few."""

    schema: pa.Schema
    readers: Sequence[BatchReader]

    def frame(self, session: Session) -> Frame:
        return bridge_frame(session, self.schema, self.readers)

    def with_only(self, columns: Collection[str]) -> "BatchBinding":
        return replace(self, schema=pa.schema(f for f in self.schema if f.name in columns))


@dataclass(frozen=True)
class MemoryBinding(Binding):
    table: pa.Table

    def frame(self, session: Session) -> Frame:
        # The wrapper panics on a table with no batches.
        batches = self.table.to_batches() or [empty_batch(self.table.schema)]
        return session.context.read_batches(list(map(for_engine, batches)))

    def as_batches(self) -> BatchBinding:
        return BatchBinding(self.table.schema, [self._read])

    def _read(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return (batch.select(columns) for batch in self.table.to_batches())


@dataclass(frozen=True)
class StandIn(Binding):
    """A schema to plan against, found again in the serialized plan by its `url`.

    It must never be executed: it would read as an empty table.
    """

    schema: pa.Schema
    number: int

    @property
    def url(self) -> str:
        return f"file:///dev/null/{self.number}/"

    def frame(self, session: Session) -> Frame:
        return session.context.read_parquet(self.url, schema=self.schema)
