"""From a table definition to its source."""

import functools
import importlib

import pyarrow as pa

from .._definitions.base import TableDefinition
from .._definitions.detected import Detected
from .._definitions.example import example_call
from .._definitions.kinds import FORMATS
from .._errors import DriverError, InvalidArgument
from .._storage import Listing, redact
from .base import Source, SourceContext
from .detect import detect_kind

# Imported on first use: some need optional packages, and a worker needs only one.
_SOURCE_CLASSES = {
    "csv": ("text.csv", "CsvSource"),
    "json": ("text.json", "JsonSource"),
    "parquet": ("parquet", "ParquetSource"),
    "avro": ("avro", "AvroSource"),
    "arrow": ("arrow", "ArrowSource"),
    "iceberg": ("iceberg", "IcebergSource"),
    "lines": ("lines", "LinesSource"),
    "entries": ("archive_entries", "ArchiveEntriesSource"),
    "delta": ("delta", "DeltaSource"),
    "provider": ("provider", "ProviderSource"),
    "memory": ("memory", "MemorySource"),
    "series": ("series", "SeriesSource"),
}


def open_source(definition: TableDefinition, context: SourceContext) -> Source:
    """List the table's files as they are now, and find its schema."""
    if definition.kind in ("iceberg", "delta", "provider"):
        return _source_class(definition.kind).open(definition, (), context)
    if not definition.paths:
        raise InvalidArgument("a table needs at least one path")
    listings = [context.storage.list(path) for path in definition.paths]
    if definition.kind in (Detected.kind, "parquet"):
        kind = detect_kind(definition, listings, context.storage, context.monitor)
        if kind != definition.kind:
            definition = FORMATS[kind].from_strings(definition.paths, definition.to_strings())
    context.monitor.advisers.append(functools.partial(_example, definition, listings))
    return _source_class(definition.kind).open(definition, listings, context)


def _example(table: TableDefinition, listings: list[Listing], error: DriverError) -> str | None:
    paths = [*table.paths, *(file.path for listing in listings for file in listing.files)]
    if not any(redact(path) == error.details.get("file") for path in paths):
        return None
    call = example_call(table, str(error), error.details.get("column", "a"))
    return call and f"{error}. For example: {redact(call)}"


def thaw_source(kind: str, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Source:
    return _source_class(kind).thaw(schema, frozen, context)


def _source_class(kind: str) -> type[Source]:
    if kind not in _SOURCE_CLASSES:
        raise InvalidArgument(f"unknown kind of table {kind!r}")
    module, name = _SOURCE_CLASSES[kind]
    source_class: type[Source] = getattr(importlib.import_module(f".{module}", __package__), name)
    return source_class
