"""An Iceberg table at one snapshot."""

from collections.abc import Sequence
from typing import Self, cast

import pyarrow as pa

from .._definitions.iceberg import Iceberg
from .._iceberg.facts import FileFacts
from .._iceberg.schema import has_ids
from .._parquet import FileReader, Footer, VariantPath
from .._storage import Listing
from .base import SourceContext, Split
from .lake_table import LakeTable
from .lakes import needing_extra

with needing_extra("iceberg"):
    from .._iceberg.deletes import DeleteReader
    from .._iceberg.reader import IcebergReader


class IcebergSource(LakeTable):
    kind = "iceberg"

    def __init__(self, fields: pa.Schema, context: SourceContext) -> None:
        super().__init__(fields, context)
        self._agreeing: dict[object, bool] = {}
        self._deletes = DeleteReader(context.storage, context.monitor)

    @classmethod
    def open(cls, definition: Iceberg, listings: Sequence[Listing], context: SourceContext) -> Self:
        with needing_extra("iceberg"):
            from .._iceberg.planning import Planner

        return cls._planned_by(Planner(definition, context.storage, context.monitor), context)

    @staticmethod
    def _are_sound(fields: pa.Schema) -> bool:
        return has_ids(fields)

    def _reader(self, split: Split, footer: Footer, paths: Sequence[VariantPath]) -> FileReader:
        return IcebergReader(
            footer, FileFacts.from_bytes(split.detail), self._fields, paths, self._deletes
        )

    def _file_rows(self, split: Split) -> int | None:
        return FileFacts.from_bytes(split.detail).live_rows

    def _is_plain(self, reader: FileReader, columns: frozenset[str]) -> bool:
        reader = cast(IcebergReader, reader)
        layout = reader.footer.layout
        if (key := (layout, columns, *reader.facts.constants)) not in self._agreeing:
            fields = [field for field in self._fields if field.name in columns]
            self._agreeing[key] = reader.matcher.agrees_with_names(fields, layout.columns)
        return self._agreeing[key] and not reader.facts.deletes
