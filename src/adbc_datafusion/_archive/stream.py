"""A cursor over chunks of bytes, which copies only what straddles two chunks."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

from .._storage import FileInfo, Storage
from .entry import NO_BYTES, Chunks, Damage
from .names import work_per_byte
from .rooms import Rooms

FIRST_CHUNK = 128 << 10
"""Small, so that looking at the start of a file is cheap."""
CHUNK = 3 << 20
"""Each chunk costs some work under the GIL, whatever its size, and a scan holds about six."""
room_for = Rooms(CHUNK, most_spare=4).take


class ByteStream:
    def __init__(
        self, chunks: Chunks, position: int = 0, reopen: Callable[[int], Chunks] | None = None
    ) -> None:
        """`reopen` gives the chunks from any position on, where that beats reading up to it."""
        self._chunks = chunks
        self._reopen = reopen
        self._put_off: list[memoryview] = []
        self.buffer = NO_BYTES
        """The bytes at hand, from `position` on."""
        self.position = position

    @staticmethod
    def of(body: memoryview | Chunks) -> "ByteStream":
        return ByteStream(once(body) if isinstance(body, memoryview) else body)

    @property
    def can_seek(self) -> bool:
        return self._reopen is not None

    def close(self) -> None:
        self._chunks.close()

    def advance(self, count: int) -> None:
        """Pass bytes of `buffer`."""
        self.buffer = self.buffer[count:]
        self.position += count

    def fill(self) -> memoryview:
        """The bytes at hand, which are none only at the end."""
        if not self.buffer:
            self.buffer = self._next_chunk()
        return self.buffer

    def peek(self, count: int) -> memoryview:
        """The next `count` bytes, or fewer at the end."""
        if len(self.fill()) < count:
            parts, missing = [self.buffer], count - len(self.buffer)
            while missing and (chunk := self._next_chunk()):
                parts.append(chunk[:missing])
                if len(chunk) > missing:
                    self._put_off.append(chunk[missing:])
                missing -= len(parts[-1])
            if len(parts) > 1:
                self.buffer = memoryview(b"".join(parts))
        return self.buffer[:count]

    def read(self, count: int) -> memoryview:
        """Exactly `count` bytes, in one buffer."""
        data = self.peek(count) if count else NO_BYTES
        if len(data) < count:
            raise truncated()
        self.advance(count)
        return data

    def unread(self, data: bytes | memoryview) -> None:
        """Give back the bytes that were just passed."""
        if data:
            if self.buffer:
                self._put_off.append(self.buffer)
            self.buffer = memoryview(data)
            self.position -= len(data)

    def take(self, count: int) -> Chunks:
        """Exactly `count` bytes."""
        while count:
            if not (chunk := self.fill()[:count]):
                raise truncated()
            self.advance(len(chunk))
            count -= len(chunk)
            yield chunk

    def rest(self) -> Chunks:
        while chunk := self.fill():
            self.advance(len(chunk))
            yield chunk

    def skip_to(self, position: int) -> None:
        count = position - self.position
        if count <= len(self.buffer):
            self.advance(count)
        elif self._reopen is not None and count > len(self.buffer) + FIRST_CHUNK:
            self._chunks.close()
            self._chunks = self._reopen(position)
            self._put_off.clear()
            self.buffer, self.position = NO_BYTES, position
        else:
            for _ in self.take(count):
                pass

    def _next_chunk(self) -> memoryview:
        return self._put_off.pop() if self._put_off else next(self._chunks, NO_BYTES)


class StreamFile(io.RawIOBase):
    """A stream as a file, for decompressors that pull their input."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        chunk = self._stream.fill()[: len(target)]
        # NumPy copies without the GIL.
        np.frombuffer(target, np.uint8)[: len(chunk)] = np.frombuffer(chunk, np.uint8)
        self._stream.advance(len(chunk))
        return len(chunk)


def truncated() -> Damage:
    return Damage("it ends too early, so it is truncated")


def stored_stream(
    storage: Storage, file: FileInfo, on_read: Callable[[int], None], start: int = 0
) -> ByteStream:
    """A file from `start` on. `on_read` hears of each read's length, and may raise to stop."""

    def chunks(position: int) -> Chunks:
        if position >= file.size:
            storage.verify(file)
            return
        with storage.stream(file, position) as source:
            size, most = FIRST_CHUNK, CHUNK // min(work_per_byte(file.path), 4)
            while position < file.size:
                room = room_for(min(size, file.size - position))
                if not (count := source.readinto(room)):  # type: ignore[attr-defined]
                    raise Damage("it became shorter while it was read")
                on_read(count)
                position += count
                size = min(size * 4, most)
                yield room[:count].toreadonly()

    return ByteStream(chunks(start), start, chunks)


def once(data: memoryview) -> Chunks:
    if data:
        yield data
