"""Gathers runs of rows into blocks, each of which a kernel turns into one batch."""

import contextlib
from collections.abc import Generator
from typing import TypeVar

from .stream import CHUNK

FULL_BLOCK = CHUNK // 2
"""A block ends once it has so many bytes. So most are one chunk, with the row that leads to it."""
# So that a block of tiny entries ends before their number costs more than their text.
_COST_OF_A_RUN = 512

_Run = TypeVar("_Run")


def in_blocks(
    runs: Generator[tuple[_Run, int], None, None], start_small: bool
) -> Generator[tuple[_Run, ...], None, None]:
    """Each run comes with its size. With `start_small`, a LIMIT opens only a few files."""
    block: list[_Run] = []
    size, full_at = 0, 0 if start_small else FULL_BLOCK
    try:
        with contextlib.closing(runs):
            for run, run_size in runs:
                block.append(run)
                if (size := size + run_size + _COST_OF_A_RUN) >= full_at:
                    yield tuple(block)
                    block, size, full_at = [], 0, min(2 * size, FULL_BLOCK)
    except Exception:
        # The rows before a fault come first, and so does any fault in them.
        if block:
            yield tuple(block)
        raise
    if block:
        yield tuple(block)
