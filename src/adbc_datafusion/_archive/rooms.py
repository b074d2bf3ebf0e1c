"""Large buffers that are used again.

From an allocator, each would have to be paged in, and every thread that made one would keep a few.
"""

import collections
import contextlib
import mmap
from typing import Any

import numpy as np


class _Room(np.ndarray[Any, Any]):
    spare: collections.deque[Any]

    def __del__(self) -> None:
        self.spare.append(self.base)


class Rooms:
    """Keeps `most_spare` buffers of `size` bytes, once nothing views them. Thread-safe."""

    def __init__(self, size: int, most_spare: int) -> None:
        self._size = size
        self._spare: collections.deque[mmap.mmap] = collections.deque(maxlen=most_spare)

    def take(self, size: int) -> memoryview:
        """Writable bytes. They are not cleared first, which would hold the GIL."""
        if not self._size // 4 < size <= self._size:
            return np.empty(size, np.uint8).data
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = mmap.mmap(-1, self._size, mmap.MAP_PRIVATE)
            with contextlib.suppress(OSError, AttributeError):  # not every system has huge pages
                memory.madvise(mmap.MADV_HUGEPAGE)
        room = _Room(size, np.uint8, memory)
        room.spare = self._spare
        return room.data
