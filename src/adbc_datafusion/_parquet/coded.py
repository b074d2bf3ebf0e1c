"""Reads a leaf of strings that all come from its dictionary.

Such leaves are what queries on shredded variants filter and group by. pyarrow takes several times
as long for them, most of it on the null bitmaps of the groups around the leaf.
"""

import numpy as np
import pyarrow as pa

from .._native._parquet import decode_codes, split_values
from .chunks import RowGroup
from .dictionaries import as_dictionary
from .layout import Node
from .pages import (
    DATA_PAGE,
    DATA_PAGE_V2,
    DICTIONARY_PAGE,
    LENGTH_BYTES,
    Page,
    has_simple_pages,
    inflated,
    levels_and_values,
    pages_of,
)

# The whole chunk is decoded at once.
_MAX_ROWS = _MAX_BYTES = 2**22
_DICTIONARY_ENCODINGS = (2, 8)


def is_coded(group: RowGroup, leaf: Node) -> bool:
    """Whether `read_coded` reads the leaf."""
    chunk = group.chunk(leaf.leaves.start)
    return bool(
        leaf.plain == pa.string()
        and chunk.only_dictionary
        and as_dictionary(group, leaf)
        and chunk.nulls != chunk.values  # or else there may be no dictionary
        and chunk.rows <= _MAX_ROWS
        and has_simple_pages(group, leaf, _MAX_BYTES)
    )


def read_coded(source: pa.NativeFile, group: RowGroup, leaf: int) -> pa.DictionaryArray:
    """Null wherever the leaf or a group around it is. Damage raises ValueError."""
    chunk, level = group.chunk(leaf), group.layout.leaf_levels[leaf] or 0
    pages = pages_of(source, chunk)
    page, body = next(pages)
    dictionary = _dictionary(page, inflated(body, page.size, chunk))
    # Arrow's allocator reuses memory of this size, where numpy's asks the system for it each time.
    buffer = pa.allocate_buffer(chunk.rows * np.uint32().nbytes)
    codes, valid = np.frombuffer(buffer, np.uint32), np.empty(chunk.rows, bool)
    done = nulls = 0
    while done < chunk.rows:
        page, body = next(pages)
        is_data = page.type in (DATA_PAGE, DATA_PAGE_V2) and page.encoding in _DICTIONARY_ENCODINGS
        if not is_data or not 0 <= page.values <= chunk.rows - done:
            raise ValueError("a page is not what the footer says")
        rows = slice(done, done := done + page.values)
        levels, stored = levels_and_values(page, body, chunk, level)
        nulls += decode_codes(levels, level, stored, len(dictionary), codes[rows], valid[rows])
    bits = pa.py_buffer(np.packbits(valid, bitorder="little")) if nulls else None
    indices = pa.Array.from_buffers(pa.int32(), chunk.rows, [bits, buffer], nulls)
    return pa.DictionaryArray.from_arrays(indices, dictionary, safe=False)


def _dictionary(page: Page, body: memoryview) -> pa.Array:
    if page.type != DICTIONARY_PAGE or not 0 <= page.values * LENGTH_BYTES <= len(body):
        raise ValueError("a column lacks the dictionary that the footer gives it")
    offsets, values = np.zeros(page.values + 1, np.uint32), np.empty(len(body), np.uint8).data
    split_values(body, np.zeros(page.values, np.uint32), 0, offsets, values)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.string(), page.values, buffers)
