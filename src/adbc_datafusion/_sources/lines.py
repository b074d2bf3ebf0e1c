"""The lines of text files, loose or inside archives."""

import codecs
import contextlib
import functools
import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from .._archive import Entry
from .._archive.blocks import in_blocks
from .._archive.parallel import ordered_map
from .._definitions.lines import Lines
from .._engine.bindings import BatchBinding, Binding
from .._errors import InvalidArgument, InvalidData
from .._storage import Listing
from .._types import make_batch
from .base import Scan, Source, SourceContext, Split
from .text.entries import Entries, EntryTable
from .text.entries_files import TextFormat

MAX_LINE_BYTES = 256 << 20

_ANY_TEXT = TextFormat("text", ("",), ())
_LINE = pa.field("line", pa.string())

_Block: TypeAlias = tuple[tuple[Entry, bytes], ...]
"""Runs of whole lines, each with the line end of its last."""


@dataclass
class LinesSource(Source):
    kind: ClassVar[str] = "lines"

    schema: pa.Schema
    _table: EntryTable

    @classmethod
    def open(cls, definition: Lines, listings: Sequence[Listing], context: SourceContext) -> Self:
        table = EntryTable.open(definition, listings, context, _ANY_TEXT)
        table = table.with_data_columns([_LINE.name])
        return cls(_schema_of(table), table)

    def freeze(self) -> bytes:
        return self._table.freeze()

    @classmethod
    def thaw(cls, schema: pa.Schema, frozen: bytes, context: SourceContext) -> Self:
        table = EntryTable.thaw(frozen, context)
        if schema != _schema_of(table):
            raise InvalidArgument("a table of lines of a descriptor is damaged")
        return cls(schema, table)

    def splits(self, scan: Scan) -> list[Split]:
        return self._table.splits(scan)

    def cut(self, split: Split, max_weight: int, scan: Scan) -> list[Split]:
        return self._table.cut(split, max_weight, scan, by_lines=True)

    def bind(self, splits: Sequence[Split], scan: Scan) -> Binding:
        self._table.announce(splits)
        return BatchBinding(self.schema, [functools.partial(self._read, splits, scan)])

    def _read(
        self, splits: Sequence[Split], scan: Scan, names: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        batch_of = functools.partial(self._batch, pa.schema(map(self.schema.field, names)))

        def read(some: Sequence[Split], threads: int) -> Generator[pa.RecordBatch, None, None]:
            blocks = in_blocks(_runs_of(self._table.read(some, scan)), scan.ordered)
            return ordered_map(batch_of, blocks, threads)

        return self._table.batches(splits, scan, read)

    def _batch(self, schema: pa.Schema, block: _Block) -> pa.RecordBatch:
        texts = [
            (text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text)[:-1]
            for _, text in block
        ]
        try:
            runs = pa.array(texts, pa.binary()).cast(pa.string())
        except pa.ArrowInvalid:
            runs = pa.array(map(self._mended, (entry for entry, _ in block), texts), pa.string())
        split = pc.split_pattern(runs, "\n")
        entries, counts = [entry for entry, _ in block], split.value_lengths().to_pylist()
        arrays = [
            split.values if name == _LINE.name else self._table.label_column(name, entries, counts)
            for name in schema.names
        ]
        return make_batch(arrays, schema, len(split.values))

    def _mended(self, entry: Entry, text: bytes) -> str:
        """People read lines to find out what is wrong with a file, so that must not fail."""
        mended = text.decode(errors="replace")
        if mended.encode() != text:
            warning = f"{entry.place} holds bytes that are not UTF-8, which were read as U+FFFD"
            self._table.context.monitor.mention("warnings", warning)
        return mended


def _schema_of(table: EntryTable) -> pa.Schema:
    return pa.schema([_LINE, *table.label_fields.values()])


def _runs_of(entries: Entries) -> Generator[tuple[tuple[Entry, bytes], int], None, None]:
    with contextlib.closing(entries):
        for entry in entries:
            for text in _whole_lines(entry):
                yield (entry, text), len(text)


def _whole_lines(entry: Entry) -> Iterator[bytes]:
    held = bytearray()
    for chunk in _without_mark(entry):
        searched = max(len(held) - 1, 0)
        held += chunk
        # A last CR waits for the LF that may follow it.
        if end := max(held.rfind(b"\n", searched), held.rfind(b"\r", searched, -1)) + 1:
            yield bytes(memoryview(held)[:end])
            del held[:end]
        if len(held) > MAX_LINE_BYTES:
            raise InvalidData(
                f"{entry.place}: a line is longer than the limit of {MAX_LINE_BYTES} bytes",
                file=entry.file,
                entry=entry.name,
            )
    if held:
        yield bytes(held + b"\n")
    entry.whole, entry.chunks = None, ()  # Blocks keep the entry, but must not keep its archive.


def _without_mark(entry: Entry) -> Iterable[bytes | memoryview]:
    """The entry as UTF-8."""
    chunks = iter(entry.chunks)
    first = next(chunks, memoryview(b""))
    head = b"" if entry.start else bytes(first[:3])
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        texts = codecs.iterdecode(map(bytes, itertools.chain([first], chunks)), "utf-16", "replace")
        return map(str.encode, texts)
    return itertools.chain([first[3:] if head == codecs.BOM_UTF8 else first], chunks)
