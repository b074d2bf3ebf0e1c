"""What every format of statement comes down to."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol, TypeAlias

import pyarrow as pa

from .._catalog import TableName
from .._definitions.base import TableDefinition
from .._engine.session import Frame, Session
from .._sources.series import Series
from .._storage import Storage
from .variant import VariantFunctions

Paths: TypeAlias = Literal["never", "evident", "any"]
"""Which bare names may be paths. An evident one holds a `/`, a `.` or a `*`."""


@dataclass(frozen=True)
class Relation:
    """A table or a view, by a frame over stand-ins."""

    schema: pa.Schema
    frame: Callable[[], Frame]
    text_reasons: Mapping[str, str] = field(default_factory=dict)
    """As for `Source`."""


class Scope(Protocol):
    """The tables and values that a query is planned with."""

    @property
    def session(self) -> Session: ...

    @property
    def settings(self) -> Mapping[str, str]: ...

    @property
    def parameters(self) -> Mapping[str, pa.Scalar]: ...

    @property
    def variants(self) -> VariantFunctions: ...

    @property
    def storage(self) -> Storage: ...

    def pin_clock(self) -> None:
        """Call before planning anything that may hold `now()` or its kin."""

    def named(
        self, name: TableName, any_case: bool = False, paths: Paths = "evident"
    ) -> Relation | None:
        """A registered table or view, or failing that, the files at that path."""

    def defined(self, key: str, make_definition: Callable[[], TableDefinition]) -> Relation:
        """A table that the plan describes itself. A worker finds it by `key` alone."""

    def local(self, label: str, rows: pa.Table | Series) -> Relation:
        """A table that the statement's own text or command makes."""


class Query(ABC):
    """A checked statement that only reads. Each worker plans it again."""

    format: ClassVar[str]

    payload: bytes
    """What a descriptor carries, from which a worker makes this query again."""

    parameter_names: tuple[str, ...] = ()
    """`1`, `2` and so on for positional parameters."""

    selects_all: bool = False
    """It asks for all columns of something, whatever they are."""

    preview_rows: int | None = None
    """Its limit, when it only shows the first rows of a table."""

    depth: int = 0
    """Its share of `MAX_PLAN_DEPTH`, when it is a view."""

    explain: str = ""
    """EXPLAIN and its options, when the query is to be described."""

    @abstractmethod
    def plan(self, scope: Scope) -> Frame:
        """May raise the wrapper's own errors."""
