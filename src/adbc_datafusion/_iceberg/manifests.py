"""Manifest lists and manifests. Their records are read by the spec's field ids."""

import decimal
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyiceberg.manifest import DataFileContent, ManifestContent, ManifestEntryStatus

from .._errors import NotSupported
from .._storage import FileInfo, Storage
from . import files
from .workarounds import read_avro

_BYTES_PER_RECORD = 1000
_BYTES_PER_COLUMN = 300


@dataclass(frozen=True, slots=True)
class Summary:
    """The values of one partition field in a manifest."""

    has_null: bool
    has_nan: bool | None
    lower: bytes | None
    upper: bytes | None


@dataclass(frozen=True, slots=True)
class Manifest:
    """The defaults stand for a version 1 snapshot, which may give no more than the path."""

    path: str
    snapshot_id: int | None = None
    spec_id: int | None = None
    holds_deletes: bool = False
    sequence_number: int = 0
    live_files: int | None = None
    summaries: tuple[Summary, ...] = ()
    encrypted: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class ManifestEntry:
    """A data or delete file that is live in its manifest. Maps are by field id."""

    path: str
    content: DataFileContent
    format: str
    rows: int
    size: int
    spec_id: int
    partition: Mapping[int, Any]
    sequence_number: int
    added_by: int | None
    """The snapshot that wrote both the file and this manifest, if one did."""
    value_counts: Mapping[int, int]
    null_counts: Mapping[int, int]
    nan_counts: Mapping[int, int]
    lower_bounds: Mapping[int, bytes]
    upper_bounds: Mapping[int, bytes]
    equality_ids: tuple[int, ...]
    referenced_path: str | None
    blob: tuple[int, int] | None
    encrypted: bool

    @property
    def partition_key(self) -> tuple[Any, ...]:
        """Equal for files of one partition. A NaN equals itself, and -0.0 is not 0.0."""
        values = (repr(v) if isinstance(v, float) else v for _, v in sorted(self.partition.items()))
        return (self.spec_id, *values)

    def partition_json(self, partition_field_id: int) -> Any:
        value = self.partition[partition_field_id]
        if isinstance(value, bytes):
            return value.hex()
        return str(value) if isinstance(value, decimal.Decimal | uuid.UUID) else value


def read_manifest_list(storage: Storage, file: FileInfo) -> list[Manifest]:
    return files.load(storage, file, "manifest list", _parse_list)


def read_manifest(storage: Storage, file: FileInfo, manifest: Manifest) -> list[ManifestEntry]:
    if manifest.encrypted:
        raise NotSupported(f"{file.path}: Iceberg encryption is not supported", file=file.path)
    return files.load(storage, file, "manifest", _parse_manifest, manifest)


def _parse_list(content: bytes) -> tuple[list[Manifest], int]:
    manifests = [_manifest(record) for record in read_avro(content)[1]]
    return manifests, _BYTES_PER_RECORD * (len(manifests) + 1)


def _manifest(record: dict[str, Any]) -> Manifest:
    added, existing = record.get("504"), record.get("505")
    return Manifest(
        path=_path(record["500"]),
        snapshot_id=record.get("503"),
        spec_id=record["502"],
        holds_deletes=ManifestContent(record.get("517") or 0) == ManifestContent.DELETES,
        sequence_number=record.get("515") or 0,
        live_files=None if added is None or existing is None else added + existing,
        summaries=tuple(
            Summary(field["509"], field.get("518"), field.get("510"), field.get("511"))
            for field in record.get("507") or ()
        ),
        encrypted=bool(record.get("519")),
    )


def _parse_manifest(content: bytes, manifest: Manifest) -> tuple[list[ManifestEntry], int]:
    header, records = read_avro(content)
    spec_id = manifest.spec_id
    if spec_id is None:
        spec_id = int(header.get("partition-spec-id", 0))
    entries = [
        _entry(record, manifest, spec_id)
        for record in records
        if ManifestEntryStatus(record["0"]) != ManifestEntryStatus.DELETED
    ]
    if len(entries) < (manifest.live_files or 0):
        raise ValueError(f"it lists {len(entries)} of its {manifest.live_files} files")
    columns = sum(max(len(entry.value_counts), len(entry.lower_bounds)) for entry in entries)
    return entries, _BYTES_PER_RECORD * (len(entries) + 1) + _BYTES_PER_COLUMN * columns


def _entry(record: dict[str, Any], manifest: Manifest, spec_id: int) -> ManifestEntry:
    file, added = record["2"], record["0"] == ManifestEntryStatus.ADDED
    snapshot_id, sequence_number = record.get("1"), record.get("3")
    if sequence_number is None:
        if not added and manifest.sequence_number:
            raise ValueError(f"the entry of {file['100']} has no sequence number")
        sequence_number = manifest.sequence_number
    if snapshot_id is None:
        snapshot_id = manifest.snapshot_id
    offset, length = file.get("144"), file.get("145")
    entry = ManifestEntry(
        path=_path(file["100"]),
        content=DataFileContent(file.get("134") or 0),
        format=file["101"].upper(),
        rows=file["103"],
        size=file["104"],
        spec_id=spec_id,
        partition={int(number): value for number, value in file["102"].items()},
        sequence_number=sequence_number,
        added_by=snapshot_id if added else None,
        value_counts=_map(file.get("109"), "119", "120"),
        null_counts=_map(file.get("110"), "121", "122"),
        nan_counts=_map(file.get("137"), "138", "139"),
        lower_bounds=_map(file.get("125"), "126", "127"),
        upper_bounds=_map(file.get("128"), "129", "130"),
        equality_ids=tuple(file.get("135") or ()),
        referenced_path=file.get("143") and _path(file["143"]),
        blob=None if offset is None or length is None else (offset, length),
        encrypted=bool(file.get("131")),
    )
    if fault := _fault_of(entry, manifest):
        raise ValueError(f"the entry of {entry.path} {fault}")
    return entry


def _fault_of(entry: ManifestEntry, manifest: Manifest) -> str | None:
    if (entry.content != DataFileContent.DATA) != manifest.holds_deletes:
        return "is in the wrong kind of manifest"
    if entry.content == DataFileContent.EQUALITY_DELETES and not entry.equality_ids:
        return "names no equality columns"
    if entry.format == "PUFFIN" and not (entry.blob and entry.referenced_path):
        return "does not say where its deletion vector is, or for which file"
    if min(entry.rows, entry.size, *entry.blob or (0,)) < 0:
        return "has a negative count or offset"
    return None


def _path(text: str) -> str:
    if not text or "\0" in text:
        raise ValueError(f"{text!r} is not a path")
    return text


def _map(pairs: list[dict[str, Any]] | None, key: str, value: str) -> dict[int, Any]:
    return {pair[key]: pair[value] for pair in pairs or ()}
