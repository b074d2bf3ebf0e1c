"""What Iceberg and Delta Lake tables share: metadata that lists the files, read only to plan."""

from collections.abc import Sequence
from typing import Protocol, Self

import pyarrow as pa

from .._errors import InvalidArgument
from .._parquet.lake_reader import without_metadata
from .._predicates import ANYTHING, Predicate
from .._storage import FileInfo
from .._types import schema_from_bytes, schema_to_bytes
from .base import Scan, SourceContext, Split
from .parquet_files import ParquetFiles


class _FileFacts(Protocol):
    @property
    def live_rows(self) -> int | None: ...

    def to_bytes(self) -> bytes: ...


class _Planner(Protocol):
    fields: pa.Schema

    def plan(self, predicate: Predicate) -> Sequence[tuple[FileInfo, _FileFacts]]: ...


class LakeTable(ParquetFiles):
    """A split's detail is its file's facts. The metadata of `fields` finds them in a file."""

    _planner: _Planner
    """Absent on a worker."""

    def __init__(self, fields: pa.Schema, context: SourceContext) -> None:
        super().__init__(pa.schema(map(without_metadata, fields)), context)
        self._fields = fields

    @classmethod
    def _planned_by(cls, planner: _Planner, context: SourceContext) -> Self:
        source = cls(planner.fields, context)
        source._planner = planner
        return source

    @staticmethod
    def _are_sound(fields: pa.Schema) -> bool:
        """For fields from a descriptor."""
        return True

    def freeze(self) -> bytes:
        return schema_to_bytes(self._fields)

    @classmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        fields = schema_from_bytes(frozen)
        if not cls._are_sound(fields) or fields.names != schema.names:
            raise InvalidArgument(f"the descriptor's {cls.kind.title()} schema is damaged")
        return cls(fields, context)

    def row_count(self) -> int | None:
        counts = [facts.live_rows for _, facts in self._planner.plan(ANYTHING)]
        return None if None in counts else sum(filter(None, counts))

    def splits(self, scan: Scan) -> list[Split]:
        planned = self._planner.plan(scan.predicate)
        return [Split(file, file.size, detail=facts.to_bytes()) for file, facts in planned]
