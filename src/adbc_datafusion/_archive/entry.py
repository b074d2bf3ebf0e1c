"""What a walk yields, and what the container readers hand to it."""

import bisect
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

Chunks: TypeAlias = Generator[memoryview, None, None]
"""Read-only bytes that stay valid for as long as they are held. No chunk is empty."""
NO_BYTES = memoryview(b"")


class Link(NamedTuple):
    target: str
    """As it is written. That of a hard link starts at the top of its container."""
    is_hard: bool = False


Member: TypeAlias = tuple[str, int | None, int, "memoryview | Chunks | Link | Bundle"]
"""A container's file: name, size, offset of its header, and its bytes, unread if a generator."""

Members: TypeAlias = Generator[Member, None, None]


class Damage(Exception):
    """A container is not well formed. The walk adds the file and entry."""


class Refusal(Exception):
    """A container uses a feature that we do not read. The walk adds the file and entry."""


@dataclass(slots=True)
class Entry:
    """One file's worth of text: an archive's entry, or a loose file."""

    file: str
    """The path of the stored file."""
    name: str | None
    """None for a loose file. Nested archives join with a slash: `2024/jan.zip/day.csv.gz`."""
    size: int | None
    """The length of `chunks`, where that is known before they are read."""
    chunks: Iterable[memoryview]
    """The unpacked bytes, never none. Iterate once, as far as needed, before the walk goes on."""
    whole: memoryview | None = None
    """All the bytes, when they are already at hand in one buffer, as those of small entries are."""
    start: int = 0
    """Where in the entry `chunks` begin. Past 0, that is the start of a row, with no header."""
    first_line: int | None = None
    """The number of the line at `start`, where an index knows it."""
    labels: Mapping[str, str | None] | None = None
    """The values that its place gives to columns, as text."""
    is_cut_short: bool = False
    """Set once the `chunks` of a sample have stopped before the entry's end."""

    @property
    def place(self) -> str:
        """How an error names it."""
        return place_of(self.file, self.name)


@dataclass(slots=True)
class Bundle(Entry):
    """Small entries that lie in one buffer and start alike, for a reader that takes them at once.

    It has the first one's name, the size of all, and no chunks.
    """

    names: Sequence[str] = ()
    buffer: memoryview = NO_BYTES
    ranges: bytes = b""
    """Of each entry in `buffer`: pairs of uint32."""

    @staticmethod
    def of(file: str, names: Sequence[str], buffer: memoryview, ranges: bytes) -> "Bundle":
        edges = memoryview(ranges).cast("I")
        size = sum(edges[1::2]) - sum(edges[::2])
        return Bundle(file, names[0], size, (), names=names, buffer=buffer, ranges=ranges)

    def entries(self) -> Iterator[Entry]:
        return map(self._entry, range(len(self.names)))

    def entry_at(self, offset: int) -> tuple[Entry, int]:
        """The entry that holds this byte of the buffer, and where it starts."""
        starts = memoryview(self.ranges).cast("I")[::2]
        number = bisect.bisect(starts, offset) - 1
        return self._entry(number), starts[number]

    def without_first(self) -> "Bundle":
        return Bundle.of(self.file, self.names[1:], self.buffer, self.ranges[8:])

    def _entry(self, number: int) -> Entry:
        start, end = memoryview(self.ranges).cast("I")[2 * number : 2 * number + 2]
        whole = self.buffer[start:end]
        return Entry(self.file, self.names[number], end - start, (whole,), whole)


def place_of(file: str, entry: str | None) -> str:
    return file if entry is None else f"{file}, entry {entry}"
