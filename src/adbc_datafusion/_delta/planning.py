"""From a snapshot and a predicate to the data files to read."""

import functools
import re
import uuid
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from .._definitions.delta import Delta
from .._errors import InvalidData
from .._monitor import Monitor
from .._parquet.lake_paths import hadoop_path
from .._predicates import Bounds, Predicate, columns_of, may_match
from .._storage import FileInfo, Storage
from .facts import FileFacts, Vector
from .log import read_snapshot
from .reader import decode_z85
from .schema import physical_name

_ABSOLUTE = re.compile(r"/|[A-Za-z][A-Za-z0-9+.-]*:/")
_UUID_CHARACTERS = 20
# Writers cut longer strings short, and pass decimals through a double.
_WHOLE_STRING_BYTES = 32
_EXACT_DIGITS = 15


class Planner:
    """A table at one version, for one execution."""

    def __init__(self, definition: Delta, storage: Storage, monitor: Monitor) -> None:
        self._storage, self._monitor = storage, monitor
        self._root = storage.absolute(definition.paths[0]).rstrip("/")
        snapshot = read_snapshot(storage, self._root, definition.version)
        self.fields = snapshot.fields
        self._files = snapshot.files.sort_by("modification_time")
        self._partition = {
            field.name: values
            for field in self.fields
            if field.name in snapshot.partition_columns
            and (values := self._part("partition", field.name, physical_name(field))) is not None
        }
        if len(self._files) and len(self._partition) < len(snapshot.partition_columns):
            raise InvalidData(f"{self._root}: the log lacks partition values", file=self._root)

    def plan(self, predicate: Predicate) -> list[tuple[FileInfo, FileFacts]]:
        """The oldest files come first."""
        bounds = {name: self._bounds(name) for name in columns_of(predicate) & {*self.fields.names}}
        kept = [
            row
            for row in range(len(self._files))
            if may_match(predicate, {name: own[row] for name, own in bounds.items()}.get)
        ]
        self._monitor.count("files_skipped", len(self._files) - len(kept))
        wanted = {"path", "size_bytes", "modification_time", "num_records", "deletion_vector"}
        actions = self._files.select([n for n in self._files.schema.names if n in wanted])
        actions = actions.to_pylist()
        texts = {n: values.cast(pa.string()).to_pylist() for n, values in self._partition.items()}
        stat = functools.cache(self._storage.stat)

        def planned(row: int) -> tuple[FileInfo, FileFacts]:
            self._monitor.check()
            add = actions[row]
            path, mark = self._path(add["path"]), str(add["modification_time"])
            vector = None
            if stored := add.get("deletion_vector"):
                place = stored["pathOrInlineDv"]
                if stored["storageType"] != "i":
                    place = stat(self._vector_path(stored)), stored["offset"] or 0
                vector = Vector(stored["cardinality"], stored["sizeInBytes"], place)
            facts = FileFacts(add["num_records"], {n: own[row] for n, own in texts.items()}, vector)
            return self._storage.recorded(path, add["size_bytes"], mark), facts

        return list(self._storage.each(planned, kept, near=self._root))

    def _path(self, uri: str) -> str:
        return hadoop_path(unquote(uri)) if _ABSOLUTE.match(uri) else f"{self._root}/{unquote(uri)}"

    def _vector_path(self, stored: dict[str, Any]) -> str:
        text = stored["pathOrInlineDv"]
        if stored["storageType"] == "p":
            return self._path(text)
        try:
            name = uuid.UUID(bytes=decode_z85(text[-_UUID_CHARACTERS:]))
        except ValueError:
            raise InvalidData(
                f"{self._root}: {text!r} is not the name of a deletion vector", file=self._root
            ) from None
        folders = filter(None, (self._root, text[:-_UUID_CHARACTERS]))
        return "/".join([*folders, f"deletion_vector_{name}.bin"])

    def _part(self, group: str, *names: str) -> pa.ChunkedArray | None:
        """The field of a struct in the add actions that has the first of these names."""
        if group not in self._files.schema.names:
            return None
        fields = self._files[group].type.names
        found = (pc.struct_field(self._files[group], fields.index(n)) for n in names if n in fields)
        return next(found, None)

    def _bounds(self, column: str) -> list[Bounds]:
        if column in self._partition:
            return [Bounds.exactly(value) for value in self._partition[column]]
        field, unknown = self.fields.field(column), pa.nulls(len(self._files))
        lows, highs, nulls = (
            unknown if (part := self._part(group, physical_name(field))) is None else part
            for group in ("min", "max", "null_count")
        )
        if pa.types.is_nested(field.type):
            return [Bounds()] * len(self._files)
        if not _has_sound_bounds(field.type):
            lows = highs = unknown
        elif pa.types.is_timestamp(highs.type):
            highs = pc.add(highs, pa.scalar(1, pa.duration("ms")))  # they are cut to milliseconds
        elif pa.types.is_string(highs.type):
            highs = pc.if_else(pc.less(pc.binary_length(highs), _WHOLE_STRING_BYTES), highs, None)
        counts = zip(nulls.to_pylist(), self._files["num_records"].to_pylist(), strict=True)
        return [
            Bounds(low, high, missing != 0, missing is None or missing != rows)
            for low, high, (missing, rows) in zip(lows, highs, counts, strict=True)
        ]


def _has_sound_bounds(kind: pa.DataType) -> bool:
    """A float's bounds are its shortest text, which is another number once the column widens."""
    if pa.types.is_decimal(kind):
        return bool(kind.precision <= _EXACT_DIGITS)
    return not pa.types.is_floating(kind)
