"""A Delta Lake table at one version."""

from collections.abc import Sequence
from typing import Self, cast

from .._definitions.delta import Delta
from .._delta.facts import FileFacts
from .._delta.schema import is_mapped
from .._parquet import FileReader, Footer, VariantPath
from .._storage import Listing
from .base import SourceContext, Split
from .lake_table import LakeTable
from .lakes import needing_extra

with needing_extra("delta"):
    from .._delta.reader import DeltaReader


class DeltaSource(LakeTable):
    kind = "delta"

    @classmethod
    def open(cls, definition: Delta, listings: Sequence[Listing], context: SourceContext) -> Self:
        with needing_extra("delta"):
            from .._delta.planning import Planner

        return cls._planned_by(Planner(definition, context.storage, context.monitor), context)

    def _reader(self, split: Split, footer: Footer, paths: Sequence[VariantPath]) -> FileReader:
        return DeltaReader(footer, FileFacts.from_bytes(split.detail), self._fields, paths)

    def _file_rows(self, split: Split) -> int | None:
        return FileFacts.from_bytes(split.detail).live_rows

    def _is_plain(self, reader: FileReader, columns: frozenset[str]) -> bool:
        stored = reader.footer.layout.by_name
        return cast(DeltaReader, reader).facts.vector is None and all(
            not is_mapped(field) and reader.node(field.name) is stored.get(field.name)
            for field in self._fields
            if field.name in columns
        )
