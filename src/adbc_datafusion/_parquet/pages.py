"""The pages of a leaf that is in no list, for the readers that pyarrow's is too slow for.

Damage raises ValueError.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cramjam
import pyarrow as pa
from isal.isal_zlib import crc32

from .._archive.rooms import Rooms
from .._native._parquet import read_page_header
from .chunks import LONG_ROW_BYTES, Chunk, RowGroup
from .layout import Node

LENGTH_BYTES = 4
DATA_PAGE, DICTIONARY_PAGE, DATA_PAGE_V2 = 0, 2, 3

# By their numbers in the format. The others are left to pyarrow.
_CODECS = {0: None, 1: "snappy", 2: "gzip", 4: "brotli", 6: "zstd", 7: "lz4_raw"}
_READ_BYTES = 2**21
_room_for = Rooms(_READ_BYTES, most_spare=4).take


class Page(NamedTuple):
    type: int
    start: int
    end: int
    """With `start`, where the body lies, counted from the header's first byte."""
    size: int
    """Of the body, once inflated."""
    checksum: int
    """Negative when there is none."""
    values: int
    encoding: int
    repetition_bytes: int
    definition_bytes: int
    is_compressed: int
    """This and the two before it are only for version 2, which never compresses the levels."""


def has_simple_pages(group: RowGroup, leaf: Node, most_bytes: int) -> bool:
    chunk = group.chunk(leaf.leaves.start)
    return (
        chunk.codec in _CODECS
        and chunk.row_bytes < LONG_ROW_BYTES
        and max(chunk.compressed_size, chunk.uncompressed_size) <= most_bytes
        and group.layout.leaf_levels[leaf.leaves.start] is not None
    )


def pages_of(source: pa.NativeFile, chunk: Chunk) -> Iterator[tuple[Page, memoryview]]:
    """Each with its stored body. It never ends: past the last page, it raises."""
    stored, at, end = memoryview(b""), chunk.first_page, chunk.first_page + chunk.compressed_size
    while True:
        try:
            page = Page._make(read_page_header(stored))
        except ValueError:
            room = _room_for(min(max(_READ_BYTES, 2 * len(stored)), end - at, source.size()))
            source.seek(at)
            if (count := source.readinto(room)) <= len(stored):
                raise
            stored = room[:count]
            continue
        body, stored, at = stored[page.start : page.end], stored[page.end :], at + page.end
        if 0 <= page.checksum != crc32(body):
            raise ValueError("the checksum of a page is wrong")
        if not 0 <= page.size <= max(chunk.uncompressed_size, _READ_BYTES):
            raise ValueError("a page is larger than the footer says")
        yield page, body


def inflated(body: memoryview, size: int, chunk: Chunk) -> memoryview:
    codec = _CODECS[chunk.codec]
    if codec is None or not body:
        return body
    if codec != "snappy":
        return memoryview(pa.decompress(body, size, codec)).cast("B")
    # pyarrow's Snappy takes 1.6 times as long.
    page = _room_for(size)
    try:
        return page[: cramjam.snappy.decompress_raw_into(body, page)]
    except cramjam.DecompressionError as error:
        raise ValueError(error) from None


def levels_and_values(
    page: Page, body: memoryview, chunk: Chunk, level: int
) -> tuple[memoryview, memoryview]:
    """Of a data page: its definition levels and its values, both still encoded."""
    if page.type == DATA_PAGE_V2:
        start, end = page.repetition_bytes, page.repetition_bytes + page.definition_bytes
        if not 0 <= start <= end <= page.size:
            raise ValueError("the levels of a page lie outside it")
        values = inflated(body[end:], page.size - end, chunk) if page.is_compressed else body[end:]
        return body[start:end], values
    body = inflated(body, page.size, chunk)
    end = LENGTH_BYTES + int.from_bytes(body[:LENGTH_BYTES], "little") if level else 0
    return body[LENGTH_BYTES:end], body[end:]
