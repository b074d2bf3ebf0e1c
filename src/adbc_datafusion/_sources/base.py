"""The interface between the planner and every kind of table."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import pyarrow as pa

from .._engine.bindings import Binding
from .._engine.settings import DEFAULTS, TIME_ZONE
from .._monitor import Monitor
from .._predicates import ANYTHING, Predicate
from .._storage import FileInfo, Listing, Storage


@dataclass(frozen=True)
class SourceContext:
    """What one execution gives its sources."""

    storage: Storage
    monitor: Monitor = field(default_factory=Monitor)
    threads: int = 1
    """How many threads a scan may keep busy."""
    batch_size: int = 8192
    """DataFusion's batch size. A source may yield larger batches, of a few megabytes."""
    time_zone: str = DEFAULTS[TIME_ZONE]
    memory_limit: int | None = None
    preview_rows: int | None = None
    """The limit of a statement that only shows the first rows of one table."""


@dataclass(frozen=True)
class PushedPath:
    """A `variant_get` that the source computes as a flat column.

    Where the cast does not work the value is null, and with `error_column` set, that string column
    holds the message that a strict `variant_get` raises for the row.
    """

    name: str
    column: str
    path: str
    type_name: str
    error_column: str | None = None
    raises: bool = False
    """Every row reaches a strict cast, so the source raises that message itself."""


@dataclass(frozen=True)
class Scan:
    """What a statement needs of one table, over all its scans of that table."""

    predicate: Predicate = ANYTHING
    """Over the table's columns and the names of `pushed_paths`."""
    pushed_paths: tuple[PushedPath, ...] = ()
    ordered: bool = False
    """The statement only scans, filters and projects, so users expect rows in file order."""
    any_order: bool = False
    """Nothing in the statement takes the first rows, so those of several files may be mixed."""
    columns: frozenset[str] | None = None
    """The columns that can be asked for. None when that is not known."""
    wildcard: bool = True
    """The statement has a `*`, so it may also mean columns that the schema lacks. For `bind`."""
    fields: Mapping[str, frozenset[tuple[str, ...]]] = field(default_factory=dict)
    """For struct columns that are only read by field, the paths of those fields.

    A source may leave out their other fields.
    """


@dataclass(frozen=True, slots=True)
class Split:
    """A part of a table that can be read alone. It travels in descriptors."""

    file: FileInfo | None
    weight: int
    """The work of reading it, in bytes of uncompressed or columnar file."""
    start: int = 0
    end: int | None = None
    """With `start`, a range in the source's own unit. None means to the end."""
    detail: bytes = b""
    """Whatever else the source needs. On a worker, these bytes are untrusted."""


class Source(ABC):
    """One table, resolved for one execution."""

    kind: ClassVar[str]
    """Its name in the registry and in descriptors."""

    schema: pa.Schema
    """The columns as users see them: plain strings and binaries, and tagged variants."""

    computes_variant_paths: bool = False
    """Whether `bind` offers `Scan.pushed_paths` as further columns, after those of `schema`."""

    needs_survey: bool = True
    """False when `bind` does as well with `Scan()` as with the real one, which saves planning."""

    widest_row: int = 0
    """A cheap estimate of the longest row's bytes, by which batches are bounded. 0 if unknown."""

    respelled: frozenset[str] = frozenset()
    """The columns that hold dates or numbers in a local spelling, such as 12/25/2023 or 12,5."""

    text_reasons: Mapping[str, str] = {}
    """Why each inferred column of text is text, as a clause: `it holds 'x' (a.csv, line 7)`."""

    @classmethod
    @abstractmethod
    def open(cls, definition: Any, listings: Sequence[Listing], context: SourceContext) -> Self:
        """Find the schema, reading only footers or a sample. There is one listing per path."""

    @abstractmethod
    def freeze(self) -> bytes:
        """What a worker needs besides schema and splits: no secret, nothing that grows per file."""

    @classmethod
    @abstractmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        """Rebuild a source that can `bind`, from untrusted bytes, with no listing or inference."""

    @abstractmethod
    def splits(self, scan: Scan) -> list[Split]:
        """In file order, about one a file, without those that the predicate rules out."""

    def cut(self, split: Split, max_weight: int, scan: Scan) -> list[Split]:
        """`split` in parts of about `max_weight`, for fan-out. They too may be pruned."""
        return [split]

    @abstractmethod
    def bind(self, splits: Sequence[Split], scan: Scan) -> Binding:
        """The rows of these splits. Rows that fail the predicate may be left out, or not.

        Nothing is read until the engine asks, and it may ask more than once.
        """

    def with_text(self, columns: Collection[str]) -> Self:
        """The same table, with these `respelled` columns as the text that its files hold."""
        return self

    def row_count(self) -> int | None:
        """The exact number of rows, when it is known without a scan."""
        return None
