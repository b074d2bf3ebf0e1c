"""What the Avro and Arrow sources share: a table of files that each carry their schema."""

import dataclasses
import functools
import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import pyarrow as pa

from .._definitions.files import FileDefinition
from .._engine.bindings import BatchBinding, Binding
from .._errors import InvalidArgument, InvalidData, NotFound
from .._predicates import Bounds, may_match
from .._schemas import conform, plain_type, union_schemas
from .._storage import FileInfo, Listing, redact
from .._types import is_variant, make_batch, variant_field
from . import hive
from .base import Scan, Source, SourceContext, Split

_MIN_THREAD_BYTES = 4 * 2**20


class FileSource(Source):
    """A split's detail holds the file's Hive keys, as JSON."""

    suffixes: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        schema: pa.Schema,
        context: SourceContext,
        files: Sequence[tuple[FileInfo, hive.Keys]] = (),
    ) -> None:
        self.schema = schema
        self._context = context
        self._files = files

    @classmethod
    @abstractmethod
    def file_schema(cls, file: FileInfo, context: SourceContext) -> pa.Schema | None:
        """None when the file does not start as this format does."""

    @abstractmethod
    def ranges(self, file: FileInfo, count: int) -> list[tuple[int, int]]:
        """The file in at most `count` ranges of about equal work. Empty when it cannot be cut."""

    @abstractmethod
    def batches(
        self, file: FileInfo, start: int, end: int | None, columns: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        """Those of `columns` that the file has, and perhaps others, in the file's own types."""

    @classmethod
    def open(
        cls, definition: FileDefinition, listings: Sequence[Listing], context: SourceContext
    ) -> Self:
        files: dict[FileInfo, hive.Keys] = {}
        schemas = []
        for listing in listings:
            if listing.inner is not None:
                path = f"{listing.files[0].path}/{listing.inner}"
                raise NotFound(f"{path}: {cls.kind} cannot be read inside an archive", file=path)
            suffix = "" if listing.named else definition.file_extension or ""
            chosen = [f for f in listing.files if f.path.endswith(suffix) and f not in files]
            for file in context.storage.ahead(chosen, lambda file: file):
                context.monitor.check()
                if (schema := cls.file_schema(file, context)) is not None:
                    files[file] = hive.keys_of(file.path, listing.root)
                    schemas.append((file.path, plain_schema(schema)))
                elif listing.named or definition.file_extension or file.path.endswith(cls.suffixes):
                    raise InvalidData(f"{file.path} is not an {cls.kind} file", file=file.path)
                else:
                    context.monitor.mention("passed_over", file.path)
        if definition.schema is not None:
            return cls(plain_schema(definition.schema), context, list(files.items()))
        if not files:
            paths = ", ".join(map(redact, definition.paths))
            raise NotFound(f"there is no {cls.kind} file at {paths}", file=paths)
        union = union_schemas(schemas)
        keys = [key for key in hive.key_fields(files.values(), {}) if key.name not in union.names]
        # A column in the files goes before a folder of that name.
        owned = [
            (f, {k: v for k, v in found.items() if k not in union.names})
            for f, found in files.items()
        ]
        return cls(pa.schema([*union, *keys]), context, owned)

    def freeze(self) -> bytes:
        return b""

    @classmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        return cls(schema, context)

    def splits(self, scan: Scan) -> list[Split]:
        splits = []
        for file, keys in self._files:
            if may_match(scan.predicate, functools.partial(self._bounds, file, keys)):
                splits.append(Split(file, file.size, detail=json.dumps(keys).encode()))
            else:
                self._context.monitor.count("files_skipped")
        return splits

    def cut(self, split: Split, max_weight: int, scan: Scan) -> list[Split]:
        if split.file is None or split.start or split.end is not None or split.weight <= max_weight:
            return [split]
        ranges = self.ranges(split.file, -(-split.weight // max(max_weight, 1)))
        return [
            dataclasses.replace(split, start=start, end=end, weight=split.weight // len(ranges))
            for start, end in ranges
        ] or [split]

    def bind(self, splits: Sequence[Split], scan: Scan) -> Binding:
        hands = 1 if scan.ordered else self._context.threads
        share = max(sum(split.weight for split in splits) // hands, _MIN_THREAD_BYTES)
        cuts = [cut for split in splits for cut in self.cut(split, share, scan)]
        runs = [cuts[hand::hands] for hand in range(min(hands, len(cuts)))]
        return BatchBinding(self.schema, [functools.partial(self._read, run) for run in runs])

    def _bounds(self, file: FileInfo, keys: hive.Keys, column: str) -> Bounds | None:
        if column not in keys or column not in self.schema.names:
            return None
        return Bounds.exactly(hive.key_value(keys, self.schema.field(column), file.path))

    def _read(self, splits: Sequence[Split], columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        schema = pa.schema([self.schema.field(name) for name in columns])
        for split in self._context.storage.ahead(splits, lambda split: split.file):
            if (file := split.file) is None or split.start < 0:
                raise InvalidArgument(f"a split of an {self.kind} table is damaged")
            keys = _parse_keys(split.detail)
            self._context.monitor.count("files_read", split.start == 0)
            for batch in self.batches(file, split.start, split.end, columns):
                arrays = [
                    conform(batch.column(field.name), field, file.path)
                    if field.name in batch.schema.names
                    else pa.repeat(hive.key_value(keys, field, file.path), batch.num_rows)
                    if field.name in keys
                    else pa.nulls(batch.num_rows, field.type)
                    for field in schema
                ]
                yield make_batch(arrays, schema, batch.num_rows)


def _parse_keys(detail: bytes) -> hive.Keys:
    try:
        return {
            key: None if text is None else str(text) for key, text in json.loads(detail).items()
        }
    except (ValueError, AttributeError, RecursionError):
        raise InvalidArgument("the folder keys of a split are damaged") from None


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """With the types that a table's columns have, and no metadata but the variant tag."""
    return pa.schema(
        variant_field(field.name)
        if is_variant(field) and len(field.type) == 2
        else pa.field(field.name, plain_type(field.type))
        for field in schema
    )
