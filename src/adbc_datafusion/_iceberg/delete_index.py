"""Which delete files apply to a data file, by the spec's rules of scope."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pyiceberg.manifest import DataFileContent
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.transforms import VoidTransform

from .._errors import InvalidData
from .facts import FILE_PATH_ID
from .manifests import ManifestEntry
from .pruning import Column


class DeleteIndex:
    def __init__(
        self,
        deletes: Iterable[ManifestEntry],
        specs: Mapping[int, PartitionSpec],
        column_by_id: Callable[[int], Column | None],
    ) -> None:
        self._column_by_id = column_by_id
        self._by_path: dict[str, list[ManifestEntry]] = defaultdict(list)
        self._by_partition: dict[tuple[Any, ...], list[ManifestEntry]] = defaultdict(list)
        self._global: list[ManifestEntry] = []
        for delete in deletes:
            if delete.content == DataFileContent.EQUALITY_DELETES:
                fields = specs[delete.spec_id].fields
                if all(isinstance(field.transform, VoidTransform) for field in fields):
                    self._global.append(delete)
                    continue
            elif path := delete.referenced_path or _only_path(delete):
                self._by_path[path].append(delete)
                continue
            self._by_partition[delete.partition_key].append(delete)

    def deletes_of(self, data: ManifestEntry) -> list[ManifestEntry]:
        candidates = [*self._by_path.get(data.path, ()), *self._global]
        if self._by_partition:
            candidates += self._by_partition.get(data.partition_key, ())
        deletes = [delete for delete in candidates if self._applies(delete, data)]
        vectors = [delete for delete in deletes if delete.format == "PUFFIN"]
        if len(vectors) > 1:
            raise InvalidData(
                f"the Iceberg data file {data.path} has more than one deletion vector: "
                f"in {vectors[0].path} and in {vectors[1].path}",
                file=data.path,
            )
        if not vectors:
            return deletes
        # A vector holds all that the position delete files before it did.
        return vectors + [d for d in deletes if d.content == DataFileContent.EQUALITY_DELETES]

    def _applies(self, delete: ManifestEntry, data: ManifestEntry) -> bool:
        if delete.content == DataFileContent.EQUALITY_DELETES:
            return data.sequence_number < delete.sequence_number and all(
                self._may_share_value(delete, data, number) for number in delete.equality_ids
            )
        path = data.path.encode()
        lower = delete.lower_bounds.get(FILE_PATH_ID, path)
        upper = delete.upper_bounds.get(FILE_PATH_ID, path)
        return data.sequence_number <= delete.sequence_number and lower <= path <= upper

    def _may_share_value(self, delete: ManifestEntry, data: ManifestEntry, number: int) -> bool:
        column = self._column_by_id(number)
        if column is None or (delete.null_counts.get(number) != 0 != data.null_counts.get(number)):
            return True
        ends = [
            end
            for entry in (delete, data)
            for end in column.between(
                entry.lower_bounds.get(number), entry.upper_bounds.get(number)
            )
        ]
        # Bounds leave out NaN, and writers disagree on the order of UUIDs.
        if any(end is None or isinstance(end, float | bytes) for end in ends):
            return True
        return bool(ends[0] <= ends[3] and ends[2] <= ends[1])


def _only_path(delete: ManifestEntry) -> str | None:
    lower = delete.lower_bounds.get(FILE_PATH_ID)
    if lower is None or lower != delete.upper_bounds.get(FILE_PATH_ID):
        return None
    return lower.decode(errors="replace")
