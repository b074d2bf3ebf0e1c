"""Reads one data file as the table's rows, without the deleted ones."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .._monitor import Monitor
from .._parquet import FileReader, Footer, VariantPath
from .._parquet.lake_reader import LakeReader, Positions
from .._storage import Storage
from .deletes import DeleteReader, KeySet, key_table
from .facts import FileFacts
from .matching import Matcher

# Arrow builds a hash table of the deleted keys for every look-up, so rows are looked up in bulk.
_MIN_LOOKUP_ROWS = 1 << 20


class IcebergReader(LakeReader):
    """`fields` is the table's schema with field ids."""

    def __init__(
        self,
        footer: Footer,
        facts: FileFacts,
        fields: pa.Schema,
        paths: Sequence[VariantPath],
        deletes: DeleteReader,
    ) -> None:
        self.facts = facts
        self.matcher = matcher = Matcher(footer.file.path, facts.constants)
        self._matching: dict[str, Any] = {
            "find": matcher.find,
            "fill": matcher.fill,
            "fill_nested": matcher.fill,
        }
        self._deletes = deletes
        super().__init__(footer, fields, facts.rows, paths=paths, **self._matching)

    def deleted(self, storage: Storage, monitor: Monitor, groups: Sequence[int]) -> Positions:
        deleted = self._deletes.positions(self.facts)
        if not (key_sets := self._deletes.key_sets(self.facts)):
            return deleted
        keys = FileReader(self.footer, self.facts.keys, **self._matching)
        found = [deleted]
        for names, key_set in key_sets.items():
            batches = keys.read(storage, monitor, names, groups)
            found.extend(_matching(batches, key_set))
        return np.unique(np.concatenate(found))


def _matching(
    batches: Iterator[tuple[int, pa.RecordBatch]], key_set: KeySet
) -> Iterator[Positions]:
    for bulk in _in_bulk(batches, max(_MIN_LOOKUP_ROWS, len(key_set))):
        keys = key_table([batch for _, batch in bulk], bulk[0][1].schema)
        positions = np.concatenate([np.arange(start, start + len(batch)) for start, batch in bulk])
        yield positions[key_set.positions_in(keys.columns)]


def _in_bulk(
    batches: Iterator[tuple[int, pa.RecordBatch]], rows: int
) -> Iterator[list[tuple[int, pa.RecordBatch]]]:
    bulk, held = [], 0
    for position, batch in batches:
        bulk.append((position, batch))
        if (held := held + len(batch)) >= rows:
            yield bulk
            bulk, held = [], 0
    if bulk:
        yield bulk
