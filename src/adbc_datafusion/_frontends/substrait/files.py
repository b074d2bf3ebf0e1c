"""The files that a read names, as table definitions."""

import json
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from ..._definitions.base import TableDefinition
from ..._definitions.codecs import SCHEMA
from ..._definitions.kinds import definition_from_strings
from ..._proto import substrait_pb2 as pb
from ..._storage import Storage, redact
from .context import chosen, invalid, unsupported

_Item = pb.ReadRel.LocalFiles.FileOrFiles


@dataclass(frozen=True)
class Files:
    definition: TableDefinition
    lengths: tuple[tuple[str, int], ...] = ()
    """The files of which the plan reads this many bytes."""

    def __str__(self) -> str:
        return ", ".join(map(redact, self.definition.paths[:3]))

    def checked(self, storage: Storage) -> TableDefinition:
        for path, length in self.lengths:
            if length < storage.stat(path).size:
                raise unsupported(f"reading only the first {length} bytes of {redact(path)}")
        return self.definition


def file_tables(
    source: pb.ReadRel.LocalFiles | pb.ReadRel.IcebergTable, fields: list[pa.Field]
) -> list[Files]:
    """One table for all the items that are read in the same way."""
    if isinstance(source, pb.ReadRel.IcebergTable):
        return [_iceberg(chosen(source, "table_type")[1])]
    groups: dict[tuple[object, ...], list[tuple[str, int]]] = {}
    seen: Counter[str] = Counter()
    for member in source.items:
        kind, path = chosen(member, "path_type")
        if member.start:
            raise unsupported(f"reading {redact(path)} from byte {member.start} on")
        # A table holds a file once, so items that may overlap go into different ones.
        seen[path] += 1
        table = path if kind in ("uri_folder", "uri_path_glob") else None
        way = ((table, seen[path]), *_options(member, fields).items())
        groups.setdefault(way, []).append((path, member.length))
    if not groups:
        raise invalid("local_files has no items")
    return [
        Files(
            definition_from_strings([path for path, _ in paths], dict(options)),  # type: ignore[arg-type]
            tuple((path, length) for path, length in paths if length),
        )
        for (_, *options), paths in groups.items()
    ]


def _options(member: _Item, fields: list[pa.Field]) -> dict[str, str]:
    kind = member.WhichOneof("file_format")
    if kind is None:
        return {}
    if kind in ("parquet", "arrow"):
        return {"format": kind}
    if kind != "text":
        raise unsupported(f"the file format {member.extension.type_url or kind}")
    text = member.text
    characters = {"delimiter": text.field_delimiter, "quote": text.quote, "escape": text.escape}
    for name, character in characters.items():
        if len(character.encode()) > 1:
            raise unsupported(f"the {name} {character!r}, which is longer than one byte,")
    nulls = [text.value_treated_as_null] if text.HasField("value_treated_as_null") else []
    return {
        "format": "csv",
        "schema": SCHEMA.format(pa.schema(fields)),
        "header": "false",
        "skip_rows": str(text.header_lines_to_skip),
        "null_values": json.dumps(nulls),
        **{name: character for name, character in characters.items() if character},
    }


def _iceberg(table: pb.ReadRel.IcebergTable.MetadataFileRead) -> Files:
    if table.HasField("snapshot_timestamp"):
        raise unsupported("an Iceberg snapshot chosen by its time")
    snapshot = {"snapshot_id": table.snapshot_id} if table.snapshot_id else {}
    return Files(definition_from_strings(table.metadata_uri, {"format": "iceberg", **snapshot}))
