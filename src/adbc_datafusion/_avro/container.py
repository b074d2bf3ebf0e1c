"""The header and the blocks of a container file."""

import bz2
import contextlib
import lzma
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa

from .._errors import InvalidData, NotSupported
from .._monitor import Monitor
from .._storage import FileInfo, Storage
from .layout import Layout, layout_of

MAX_BLOCK_BYTES = 2**30

_MAGIC = b"Obj\x01"
_SYNC_BYTES = 16
_BATCH_BYTES = 2**20
_SEARCH_BYTES = 2**16
_STREAM_CODECS: dict[str, Any] = {
    "deflate": lambda: zlib.decompressobj(-zlib.MAX_WBITS),
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
}
_CODECS = ("null", "snappy", "zstandard", *_STREAM_CODECS)


@dataclass(frozen=True)
class Header:
    layout: Layout
    codec: str
    sync: bytes
    size: int


def read_header(storage: Storage, file: FileInfo) -> Header | None:
    """None when the file is not Avro."""
    with storage.stream(file) as stream, _errors(file):
        cursor = _Cursor(stream, 0, file.size)
        if file.size < len(_MAGIC) or cursor.read(len(_MAGIC)) != _MAGIC:
            return None
        metadata = {}
        while count := cursor.long():
            if count < 0:
                cursor.long()
            for _ in range(abs(count)):
                key = cursor.read(cursor.long())
                metadata[key] = cursor.read(cursor.long())
        codec = metadata.get(b"avro.codec", b"null").decode()
        if codec not in _CODECS:
            raise NotSupported(f"the codec {codec!r} is not supported")
        layout = layout_of(metadata.get(b"avro.schema", b""))
        return Header(layout, codec, cursor.read(_SYNC_BYTES), cursor.position)


def read_batches(
    storage: Storage,
    file: FileInfo,
    header: Header,
    span: range,
    columns: Sequence[str],
    monitor: Monitor,
) -> Iterator[pa.RecordBatch]:
    """The blocks that start at a byte in `span`."""
    with _errors(file):
        start = _first_block(storage, file, header, span.start)
        with storage.stream(file, start) as stream:
            cursor = _Cursor(stream, start, file.size)
            while cursor.position < min(span.stop, file.size):
                blocks: list[bytes] = []
                rows, size, began = 0, 0, cursor.position
                while size < _BATCH_BYTES and cursor.position < min(span.stop, file.size):
                    monitor.check()
                    count, packed = cursor.long(), cursor.read(cursor.long())
                    if count < 0 or cursor.read(_SYNC_BYTES) != header.sync:
                        raise ValueError(f"the block before byte {cursor.position} is not whole")
                    blocks.append(_unpacked(packed, header.codec))
                    rows, size = rows + count, size + len(blocks[-1])
                monitor.count("bytes_read", cursor.position - began)
                yield header.layout.decode(b"".join(blocks), rows, columns)


def _first_block(storage: Storage, file: FileInfo, header: Header, start: int) -> int:
    """Every block follows the sync marker, which is random."""
    if start <= header.size:
        return header.size
    position, window = start - _SYNC_BYTES, b""
    with storage.stream(file, position) as stream:
        while chunk := stream.read(_SEARCH_BYTES):
            window = window[1 - _SYNC_BYTES :] + chunk
            position += len(chunk)
            if (found := window.find(header.sync)) >= 0:
                return position - len(window) + found + _SYNC_BYTES
    return file.size


def _unpacked(packed: bytes, codec: str) -> bytes:
    if codec == "null":
        return packed
    if codec == "snappy":
        size = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(_varint_bytes(packed)))
        is_whole = size <= MAX_BLOCK_BYTES
        block = pa.decompress(packed[:-4], size, codec, asbytes=True) if is_whole else b""
        is_whole = is_whole and zlib.crc32(block) == int.from_bytes(packed[-4:], "big")
    elif codec == "zstandard":
        stream = pa.CompressedInputStream(pa.BufferReader(packed), "zstd")
        parts = [stream.read(_SEARCH_BYTES)]
        while parts[-1] and len(parts) * _SEARCH_BYTES <= MAX_BLOCK_BYTES:
            parts.append(stream.read(_SEARCH_BYTES))
        block, is_whole = b"".join(parts), not parts[-1]
    else:
        decompressor = _STREAM_CODECS[codec]()
        block = decompressor.decompress(packed, MAX_BLOCK_BYTES)
        is_whole = decompressor.eof
    if not is_whole:
        raise ValueError(f"a block does not unpack, or holds more than {MAX_BLOCK_BYTES} bytes")
    return bytes(block)


def _varint_bytes(data: bytes) -> bytes:
    return data[: next((n for n, byte in enumerate(data[:5], 1) if byte < 0x80), 5)]


class _Cursor:
    def __init__(self, stream: BinaryIO, position: int, size: int) -> None:
        self._stream, self.position, self._size = stream, position, size

    def read(self, count: int) -> bytes:
        if not 0 <= count <= min(self._size - self.position, MAX_BLOCK_BYTES):
            raise ValueError(f"it is cut short, or has a wrong length, at byte {self.position}")
        self.position += count
        return self._stream.read(count)

    def long(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            (byte,) = self.read(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return (value >> 1) ^ -(value & 1)
        raise ValueError(f"a number at byte {self.position} is too long")


@contextlib.contextmanager
def _errors(file: FileInfo) -> Iterator[None]:
    try:
        yield
    except NotSupported as error:
        raise NotSupported(f"{file.path}: {error}", file=file.path) from None
    except (ValueError, OSError, EOFError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
        raise InvalidData(f"{file.path} is damaged: {error}", file=file.path) from None
