"""From a snapshot and a predicate to the data files to read, each with its deletes."""

import functools
from collections.abc import Iterable, Sequence

import pyarrow as pa
from pyiceberg.manifest import DataFileContent
from pyiceberg.table.snapshots import Operation, Snapshot
from pyiceberg.transforms import IdentityTransform

from .._definitions.iceberg import Iceberg
from .._errors import InvalidData, NotFound, NotSupported
from .._monitor import Monitor
from .._predicates import Predicate
from .._storage import FileInfo, Storage
from . import files
from .delete_index import DeleteIndex
from .facts import DeleteFile, FileFacts, key_field
from .locate import Relocation
from .manifests import Manifest, ManifestEntry, read_manifest, read_manifest_list
from .pruning import Column, Pruner
from .schema import type_of
from .table import open_table


class Planner:
    """A table at one snapshot, for one execution."""

    def __init__(self, definition: Iceberg, storage: Storage, monitor: Monitor) -> None:
        self._storage = storage
        self._monitor = monitor
        catalogued = _catalog_location(definition, storage)
        self._table = table = open_table(storage, catalogued or definition.paths[0])
        self._relocate = Relocation(storage, None if catalogued else table.moved_folders)
        snapshot = table.snapshot(definition.snapshot_id)
        self.fields = table.schema(table.schema_id(definition.snapshot_id))
        self._incremental = definition.from_snapshot_id is not None
        if definition.from_snapshot_id is None:
            self._snapshots = [snapshot] if snapshot else []
        else:
            self._snapshots = self._appends(
                table.commits_after(definition.from_snapshot_id, snapshot)
            )
        self._field_path = functools.cache(table.field_path)

    def plan(self, predicate: Predicate) -> list[tuple[FileInfo, FileFacts]]:
        """The oldest files come first."""
        pruner = Pruner(predicate, self.fields, self._table.specs)
        data: list[ManifestEntry] = []
        deletes: list[ManifestEntry] = []
        for entry in self._entries(pruner):
            if entry.content != DataFileContent.DATA:
                deletes.append(entry)
            elif pruner.keeps_file(entry):
                data.append(entry)
            else:
                self._monitor.count("files_skipped")
        data.sort(key=lambda entry: entry.sequence_number)

        index = DeleteIndex(deletes, self._table.specs, functools.cache(self._column_by_id))
        applying = [index.deletes_of(entry) if deletes else [] for entry in data]
        found = self._find(data, "data file")
        found |= self._find({delete for some in applying for delete in some}, "delete file")
        return [
            (found[entry.path], self._facts(entry, some, found))
            for entry, some in zip(data, applying, strict=True)
        ]

    def _appends(self, commits: Sequence[Snapshot]) -> list[Snapshot]:
        operations = [self._table.operation(commit) for commit in commits]
        for commit, operation in zip(commits, operations, strict=True):
            if operation in (Operation.OVERWRITE, Operation.DELETE):
                self._monitor.mention(
                    "warnings",
                    f"from_snapshot_id reads appends only, so it passed over the "
                    f"{operation.value} in snapshot {commit.snapshot_id}",
                )
        return [c for c, op in zip(commits, operations, strict=True) if op == Operation.APPEND]

    def _entries(self, pruner: Pruner) -> Iterable[ManifestEntry]:
        wanted: list[tuple[Snapshot, Manifest]] = []
        for snapshot in self._snapshots:
            # Writers list the newest manifest first.
            for manifest in reversed(self._manifests(snapshot)):
                if self._incremental and (
                    manifest.holds_deletes
                    or manifest.snapshot_id not in (None, snapshot.snapshot_id)
                ):
                    continue
                if pruner.keeps_manifest(manifest):
                    wanted.append((snapshot, manifest))
                elif not manifest.holds_deletes:
                    self._monitor.count("files_skipped", manifest.live_files or 0)
        manifests = [manifest for _, manifest in wanted]
        contents = self._storage.each(self._read, manifests, near=self._table.path)
        for (snapshot, _), entries in zip(wanted, contents, strict=True):
            for entry in entries:
                if not self._incremental or entry.added_by == snapshot.snapshot_id:
                    yield entry

    def _manifests(self, snapshot: Snapshot) -> list[Manifest]:
        if (paths := self._table.inline_manifests.get(snapshot.snapshot_id)) is not None:
            return [Manifest(path) for path in paths]
        path = self._relocate(snapshot.manifest_list, "manifest list")
        file = files.find(self._storage, path, "manifest list")
        manifests = read_manifest_list(self._storage, file)
        # An Avro file that was cut after its header is still an Avro file.
        if (
            not manifests
            and snapshot.summary
            and snapshot.summary["total-data-files"] not in (None, "0")
        ):
            raise InvalidData(
                f"the Iceberg manifest list {file.path} is damaged: it is empty, "
                "though its snapshot has data files",
                file=file.path,
            )
        return manifests

    def _read(self, manifest: Manifest) -> list[ManifestEntry]:
        self._monitor.check()
        file = files.find(self._storage, self._relocate(manifest.path, "manifest"), "manifest")
        entries = read_manifest(self._storage, file, manifest)
        if entries and entries[0].spec_id not in self._table.specs:
            raise InvalidData(
                f"the Iceberg manifest {file.path} has partition spec {entries[0].spec_id}, "
                f"which {self._table.path} lacks",
                file=file.path,
            )
        return entries

    def _find(self, entries: Iterable[ManifestEntry], role: str) -> dict[str, FileInfo]:
        """By recorded path."""

        def find(placed: tuple[ManifestEntry, str]) -> FileInfo:
            entry, path = placed
            if entry.content != DataFileContent.DATA:
                return self._storage.stat(path)
            mark = f"{self._table.uuid[:8]}:{entry.sequence_number}"
            return self._storage.recorded(path, entry.size, mark)

        placed = {}
        for entry in entries:
            placed[entry.path] = entry, (path := self._relocate(entry.path, role))
            is_vector = (
                entry.format == "PUFFIN" and entry.content == DataFileContent.POSITION_DELETES
            )
            if entry.encrypted:
                raise NotSupported(f"{path}: Iceberg encryption is not supported", file=path)
            if entry.format != "PARQUET" and not is_vector:
                raise NotSupported(
                    f"{path}: an Iceberg {role} in the format {entry.format} is not supported",
                    file=path,
                )
        try:
            found = self._storage.each(find, [*placed.values()], near=self._table.path)
            return dict(zip(placed, found, strict=True))
        except NotFound as error:
            raise files.missing(error.details["file"], role) from None

    def _facts(
        self, entry: ManifestEntry, deletes: Sequence[ManifestEntry], found: dict[str, FileInfo]
    ) -> FileFacts:
        constants = {
            field.source_id: entry.partition_json(field.field_id)
            for field in self._table.specs[entry.spec_id].fields
            if isinstance(field.transform, IdentityTransform) and field.field_id in entry.partition
        }
        if not deletes:
            return FileFacts(entry.rows, constants)
        named = {number: found[d.path] for d in deletes for number in _equality_ids(d)}
        keys = [key_field(self._key_path(number, file), number) for number, file in named.items()]
        delete_files = tuple(
            DeleteFile(
                found[d.path], d.rows, _equality_ids(d), d.blob if d.format == "PUFFIN" else None
            )
            for d in deletes
        )
        return FileFacts(entry.rows, constants, delete_files, entry.path, pa.schema(keys) or None)

    def _key_path(self, field_id: int, file: FileInfo) -> tuple[pa.Field, ...]:
        path = self._field_path(field_id)
        if path is None:
            raise InvalidData(
                f"the Iceberg delete file {file.path} compares field {field_id}, "
                "which none of the table's schemas has outside a list or map",
                file=file.path,
            )
        if type_of(path[-1]) in (None, "variant"):
            raise NotSupported(
                f"{file.path}: an equality delete on the nested or variant column "
                f"{path[-1].name} is not supported",
                file=file.path,
            )
        return path

    def _column_by_id(self, field_id: int) -> Column | None:
        path = self._field_path(field_id)
        # Under a null struct, writers do not agree on whether a field counts as null.
        return Column.of(path[0]) if path and len(path) == 1 else None


def _equality_ids(delete: ManifestEntry) -> tuple[int, ...]:
    is_equality = delete.content == DataFileContent.EQUALITY_DELETES
    return tuple(sorted(set(delete.equality_ids))) if is_equality else ()


def _catalog_location(definition: Iceberg, storage: Storage) -> str | None:
    if definition.catalog is None and definition.catalog_properties is None:
        return None
    from .catalog import locate_table  # pyiceberg's catalogs are slow to import

    name, properties = definition.catalog or "default", definition.catalog_properties or {}
    return locate_table(storage, name, properties, definition.paths[0])
