"""Reads a leaf of bytes that has no dictionary.

The values of unshredded variants are such a leaf, and nearly all of their file. pyarrow copies them
several times, and is slow to check the pages' checksums.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from .._archive.rooms import Rooms
from .._native._parquet import decode_runs, split_values
from .chunks import RowGroup
from .layout import Node
from .pages import DATA_PAGE, DATA_PAGE_V2, has_simple_pages, levels_and_values, pages_of

_PLAIN = 0
# Bits of Parquet's Encoding numbers: PLAIN, and for levels RLE and BIT_PACKED.
_ENCODINGS = 1 << _PLAIN | 1 << 3 | 1 << 4
_MAX_BYTES = 2**31 - 1
_USUAL_PAGE_BYTES = 2**20


def is_plain(group: RowGroup, leaf: Node) -> bool:
    """Whether `read_plain` reads the leaf."""
    return bool(
        leaf.type == pa.binary()
        and group.chunk(leaf.leaves.start).encodings | _ENCODINGS == _ENCODINGS
        and has_simple_pages(group, leaf, _MAX_BYTES)
    )


def read_plain(
    source: pa.NativeFile, group: RowGroup, leaf: int, batch_rows: int
) -> Iterator[pa.Array]:
    """Null wherever the leaf or a group around it is. Damage raises ValueError."""
    chunk, level = group.chunk(leaf), group.layout.leaf_levels[leaf] or 0
    pages = pages_of(source, chunk)
    usual_size = min(batch_rows * chunk.row_bytes + 2 * _USUAL_PAGE_BYTES, chunk.uncompressed_size)
    rooms = Rooms(usual_size, most_spare=2)
    # What is left of the page at hand.
    levels, body = np.empty(0, np.uint32), memoryview(b"")
    for first in range(0, chunk.rows, batch_rows):
        rows, done = min(batch_rows, chunk.rows - first), 0
        offsets, valid = np.zeros(rows + 1, np.uint32), np.empty(rows, bool)
        values = rooms.take(usual_size)
        while done < rows:
            if not len(levels):
                page, body = next(pages)
                is_data = page.type in (DATA_PAGE, DATA_PAGE_V2) and page.encoding == _PLAIN
                if not is_data or not 0 <= page.values <= chunk.rows - first - done:
                    raise ValueError("a page is not what the footer says")
                stored_levels, body = levels_and_values(page, body, chunk, level)
                levels = np.zeros(page.values, np.uint32)
                if level:
                    decode_runs(stored_levels, level.bit_length(), levels)
            taken, levels = levels[: rows - done], levels[rows - done :]
            if (needed := int(offsets[done]) + len(body)) > len(values):
                values = np.resize(values, needed + len(values) // 2).data
            body = body[split_values(body, taken, level, offsets[done:], values) :]
            np.equal(taken, level, out=valid[done : (done := done + len(taken))])
        bits = None if valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))
        buffers = [bits, pa.py_buffer(offsets), pa.py_buffer(values[: offsets[-1]])]
        yield pa.Array.from_buffers(pa.binary(), rows, buffers)
