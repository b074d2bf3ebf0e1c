"""Parquet files as a table."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import pyarrow as pa

from .._definitions.parquet import Parquet
from .._errors import InvalidArgument, NotFound
from .._parquet import FileReader, Footer, VariantPath, read_footers
from .._parquet.layout import Layout
from .._parquet.variants import StoredVariant
from .._predicates import is_anything
from .._schemas import union_schemas
from .._storage import FileInfo, Listing, is_url
from . import hive
from .base import Scan, SourceContext, Split
from .parquet_files import ParquetFiles
from .parquet_native import is_read_alike, is_scannable

_SUFFIXES = (".parquet", ".parq", ".pq")
# The engine reads every footer again for each statement, while we have them cached.
_FEW_FILES = 16
_PREVIEW_FILES = 8


class ParquetSource(ParquetFiles):
    """A split's detail holds the file's Hive keys, and its source columns as two more."""

    kind = "parquet"

    _keys: Mapping[FileInfo, hive.Keys]
    """Of every file. Like `_footers`, it is absent on a worker."""
    _footers: Mapping[FileInfo, Footer]

    @classmethod
    def open(cls, definition: Parquet, listings: Sequence[Listing], context: SourceContext) -> Self:
        for option in ("variant_columns", "types") if definition.schema is not None else ():
            if getattr(definition, option):
                raise InvalidArgument(
                    f"`schema` and `{option}` cannot be combined; give those columns their types "
                    "in the schema",
                    option=option,
                )
        keys, optional = _choose_files(definition, listings)
        found = _needed_footers(definition, list(keys), optional, context)
        footers = {footer.file: footer for footer in found}
        keys = {file: own for file, own in keys.items() if file in footers or file not in optional}
        if not keys and definition.schema is None:
            paths = ", ".join(definition.paths)
            raise NotFound(f"there is no Parquet file at {paths}", file=paths)
        schema = definition.schema
        if schema is None:
            schema = _union_schema(definition, found, keys.values())
        if definition.source_columns:
            schema = _with_source_columns(schema)
            keys = {file: {**own, "_file": file.path} for file, own in keys.items()}
        source = cls(schema, context, definition.parquet_pruning, definition.metadata_size_hint)
        source._keys, source._footers = keys, footers
        source.needs_survey = not source._prunes_as_well_natively()
        return source

    def freeze(self) -> bytes:
        return json.dumps({"pruning": self._pruning, "size_hint": self._size_hint}).encode()

    @classmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        match _parse_object(frozen):
            case {"pruning": bool(pruning), "size_hint": int() | None as hint} if (hint or 0) >= 0:
                return cls(schema, context, pruning, hint)
        raise InvalidArgument("the settings of a Parquet table are damaged")

    def row_count(self) -> int | None:
        if len(self._footers) < len(self._keys):
            return None
        return sum(sum(footer.group_rows) for footer in self._footers.values())

    def splits(self, scan: Scan) -> list[Split]:
        splits = [
            Split(file, file.size, detail=json.dumps(keys).encode() if keys else b"")
            for file, keys in self._keys.items()
        ]
        footers = self._footers
        if len(footers) < len(splits) and not is_anything(scan.predicate):
            storage, monitor = self._context.storage, self._context.monitor
            found = read_footers(storage, list(self._keys), monitor, self._size_hint)
            footers = {footer.file: footer for footer in found}
        return self._pruned(splits, footers, scan)

    def _reader(self, split: Split, footer: Footer, paths: Sequence[VariantPath]) -> FileReader:
        keys = _parse_keys(split.detail)

        def fill(field: pa.Field) -> pa.Scalar | None:
            return hive.key_value(keys, field, footer.file.path) if field.name in keys else None

        return FileReader(footer, self.schema, fill=fill, paths=paths)

    def _prunes_as_well_natively(self) -> bool:
        """Whether the engine's scan would skip all that a survey lets us skip."""
        layouts = {footer.layout for footer in self._footers.values()}
        return (
            0 < len(self._keys) == len(self._footers) <= _FEW_FILES
            and all(map(is_scannable, self._footers.values()))
            and not any(self._keys.values())
            and not any(footer.long_columns for footer in self._footers.values())
            and not any(layout.floats for layout in layouts)
            and all(is_read_alike(layout, field) for layout in layouts for field in self.schema)
        )


def _choose_files(
    definition: Parquet, listings: Iterable[Listing]
) -> tuple[dict[FileInfo, hive.Keys], frozenset[FileInfo]]:
    """Each file once with its keys, and those that may well be something other than Parquet."""
    keys: dict[FileInfo, hive.Keys] = {}
    required = set()
    for listing in listings:
        if listing.inner is not None:
            path = f"{listing.files[0].path}/{listing.inner}"
            raise NotFound(f"{path}: Parquet cannot be read inside an archive", file=path)
        for file in listing.files:
            if listing.named or file.path.endswith(definition.file_extension or ""):
                keys.setdefault(file, hive.keys_of(file.path, listing.root))
                if listing.named or definition.file_extension or _has_suffix(file):
                    required.add(file)
    return keys, frozenset(keys.keys() - required)


def _needed_footers(
    definition: Parquet,
    files: list[FileInfo],
    optional: frozenset[FileInfo],
    context: SourceContext,
) -> list[Footer]:
    """Once the schema is known, a remote file can wait until the scan comes to it."""

    def read(some: list[FileInfo]) -> list[Footer]:
        hint = definition.metadata_size_hint
        return read_footers(context.storage, some, context.monitor, hint, optional)

    urgent = [file for file in files if file in optional or not is_url(file.path)]
    if definition.schema is not None:
        return read(urgent)
    names_columns = definition.types or definition.variant_columns
    if context.preview_rows and len(files) > 2 * _PREVIEW_FILES and not (urgent or names_columns):
        last = _PREVIEW_FILES - 1
        sample = read([files[(len(files) - 1) * n // last] for n in range(_PREVIEW_FILES)])
        if all(footer.layout.schema == sample[0].layout.schema for footer in sample):
            return sample
    return read(files)


def _has_suffix(file: FileInfo) -> bool:
    return file.path.lower().endswith(_SUFFIXES)


def _union_schema(
    definition: Parquet, footers: Iterable[Footer], keys: Iterable[hive.Keys]
) -> pa.Schema:
    first_with: dict[Layout, str] = {}
    for footer in footers:
        first_with.setdefault(footer.layout, footer.file.path)
    types, variants = definition.types or {}, definition.variant_columns
    key_fields = {field.name: field for field in hive.key_fields(keys, types)}
    for option, names in (("variant_columns", variants), ("types", types.keys() - key_fields)):
        for name in names:
            if not any(layout.named(name) for layout in first_with):
                raise InvalidArgument(
                    f"option {option!r}: no file of the table has a column {name!r}",
                    option=option,
                    column=name,
                )
    schemas = []
    for layout, path in first_with.items():
        for name in variants:
            for node in layout.named(name):
                if not pa.types.is_null(node.type):
                    StoredVariant(node, path, name)  # which refuses a group that is no variant
        schemas.append((path, layout.table_schema(variants, types, not definition.skip_metadata)))
    schema = union_schemas(schemas, "types")
    for key in key_fields.values():
        if key.name not in schema.names:
            schema = schema.append(key)
    return schema


def _with_source_columns(schema: pa.Schema) -> pa.Schema:
    for name in ("_file", "_entry"):
        if name in schema.names:
            raise InvalidArgument(
                f"the files have a column {name}, which the option `source_columns` adds too",
                option="source_columns",
            )
        schema = schema.append(pa.field(name, pa.string()))
    return schema


def _parse_object(text: bytes) -> dict[str, Any] | None:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _parse_keys(detail: bytes) -> hive.Keys:
    keys = _parse_object(detail) if detail else {}
    if keys is None or not all(isinstance(value, str | None) for value in keys.values()):
        raise InvalidArgument("the folder keys of a Parquet split are damaged")
    return keys
