"""Writes an archive's index in one pass over it."""

import contextlib
import itertools
import operator
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import BinaryIO, NamedTuple

import pyarrow as pa
from isal.isal_zlib import crc32

from .._archive import Entry, Walk
from .._archive.compression import checking_bgzip_end
from .._archive.entry import Chunks
from .._archive.parallel import ordered_map, read_ahead
from .._archive.stream import ByteStream
from .._archive.tar import BLOCK, packing_of, tar_members
from .._csv.columns import Column
from .._csv.explain import explain, joined_lines
from .._csv.inference import Inference
from .._csv.kernel import Converted, convert, stored_schema
from .._csv.segments import Block, join_blocks
from .._definitions.csv import Csv
from . import frames, ties
from .bounds import NO_VALUES, Extremes, bounds_to_bytes, extremes_of, merge, shortened
from .cutter import Cutter
from .records import Content, Piece, Summary
from .trail import Trail


class _Measured(NamedTuple):
    piece: Piece
    inferred: Converted
    extremes: dict[str, Extremes | None]


class Builder:
    """Writes one index. `options` name the columns as the table does; `tied` is what was given."""

    def __init__(self, walk: Walk, options: Csv, tied: dict[str, str], sink: BinaryIO) -> None:
        self._walk, self._options, self._tied, self._sink = walk, options, tied, sink
        self._inference = Inference(options, tolerates_bad_rows=False)
        self._trail = Trail()
        self._cutter = Cutter(self._inference, self._trail)
        self._extremes: dict[str, Extremes | None] = {}
        self._stored_pieces: list[tuple[int, dict[str, Extremes | None]]] = []
        self._columns: dict[tuple[str, pa.DataType], Column] = {}
        self._crc: int | None = 0
        self._bad_rows = 0

    def build(self, threads: int) -> None:
        frames.write_start(self._sink)
        with contextlib.closing(ordered_map(self._measure, self._blocks(), threads)) as results:
            for measured in results:
                self._store_pieces_before(measured.piece)
                self._take(measured)
        self._store_pieces_before(None)
        declared = self._options.types or {}
        fields = [f.with_type(declared.get(f.name, f.type)) for f in self._inference.fields_found()]
        fields = [f for f in fields if self._column(f.name, f.type).stored_type == f.type]
        frames.write_frame(self._sink, frames.BOUNDS, bounds_to_bytes(fields, self._stored_pieces))
        frames.write_frame(self._sink, frames.SUMMARY, self._summary().to_bytes())

    def _blocks(self) -> Generator[tuple[Piece, Block], None, None]:
        with self._walk.blaming(None), contextlib.closing(self._entries()) as entries:
            segments = self._cutter.segments(entries)
            for piece, own in itertools.groupby(segments, operator.itemgetter(0)):
                for block in join_blocks(segment for _, segment in own):
                    yield piece, block

    def _entries(self) -> Generator[Entry, None, None]:
        walk, trail = self._walk, self._trail
        with contextlib.closing(walk.stored()) as file:
            packing = walk.packing(file, None)
            if packing == "zip":
                self._cutter.can_cut = False
                self._crc = ties.stored_crc(replace(walk, counted=False))
                yield from walk.entries()
                return
            walk.count("files_read")
            stored = ByteStream(self._summing(file.rest()))
            if packing == "gzip":
                unpacked = ByteStream(read_ahead(trail.gzip_chunks(checking_bgzip_end(stored))))
            else:
                unpacked = ByteStream(trail.plain_chunks(stored))
            with contextlib.closing(unpacked):
                inner = packing_of(unpacked.peek(BLOCK))
                self._cutter.can_cut = inner in (None, "tar")
                if inner == "tar":
                    yield from walk.choose(tar_members(unpacked, None, self._cutter.on_member))
                else:
                    yield from walk.unwrap(unpacked)
                for _ in unpacked.rest():
                    pass

    def _summing(self, chunks: Iterator[memoryview]) -> Chunks:
        for chunk in chunks:
            self._crc = crc32(chunk, self._crc or 0)
            yield chunk

    def _measure(self, work: tuple[Piece, Block]) -> _Measured:
        """Converts with the types known so far. They only widen, and bounds widen with them."""
        piece, block = work
        to_infer = self._inference.columns[:]
        inferred = _converted(to_infer, block)
        columns = []
        for column, bits in zip(to_infer, inferred.evidence, strict=True):
            kind = self._inference.type_with(column.name, bits)
            columns.append(
                self._column(column.name, (self._options.types or {}).get(column.name, kind))
            )
        arrays = _converted(columns, block).batch(stored_schema(columns)).columns
        extremes = {
            column.name: extremes_of(array) if column.stored_type == column.type else None
            for column, array in zip(columns, arrays, strict=True)
        }
        return _Measured(piece, inferred, extremes)

    def _column(self, name: str, kind: pa.DataType) -> Column:
        if (name, kind) not in self._columns:
            is_inferred = name not in (self._options.types or ())
            self._columns[name, kind] = Column.typed(
                pa.field(name, kind), self._options, is_inferred
            )
        return self._columns[name, kind]

    def _take(self, measured: _Measured) -> None:
        piece, inferred, extremes = measured
        self._inference.weigh(inferred)
        self._bad_rows += inferred.bad_rows
        for segment, rows in zip(inferred.block, inferred.rows, strict=True):
            piece.rows[segment.entry.name] += rows
        for name, found in extremes.items():
            self._extremes[name] = merge(self._extremes.get(name, NO_VALUES), found)

    def _store_pieces_before(self, current: Piece | None) -> None:
        pieces = self._cutter.pieces
        while pieces and pieces[0] is not current:
            piece = pieces.popleft()
            frames.write_frame(self._sink, frames.PIECE, piece.to_bytes())
            extremes = {name: shortened(found) for name, found in self._extremes.items()}
            self._stored_pieces.append((sum(piece.rows.values()), extremes))
            self._extremes = {}

    def _summary(self) -> Summary:
        walk, file = self._walk, self._walk.file
        digest = ties.ends_digest(walk.storage, file)
        content = Content(file.size, file.version, digest, self._crc, self._trail.gzip_members == 1)
        findings, pieces = self._inference.findings, len(self._stored_pieces)
        return Summary(content, self._tied, walk.choice, findings, pieces, self._bad_rows)


def _converted(columns: list[Column], block: Block) -> Converted:
    converted = convert(columns, block)
    if (fault := converted.fault) is not None:
        raise explain(fault, block[fault.segment], columns, first_line=1)
    for remark in converted.remarks:
        segment = block[remark.segment]
        if remark.joined_lines_at >= 0 and segment.dialect.is_rarely_quoted:
            raise joined_lines(segment, remark.joined_lines_at, first_line=1)
    return converted
