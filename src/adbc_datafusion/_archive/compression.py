"""Recognises and undoes gzip, zlib, zstd, bzip2, xz, LZ4 and Deflate64."""

import re
import sys
from collections.abc import Callable, Iterator
from typing import Protocol

import pyarrow as pa
from isal import igzip_lib, isal_zlib

from .entry import Chunks, Damage, Refusal
from .stream import CHUNK, FIRST_CHUNK, ByteStream, StreamFile, room_for, truncated

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zip>PK(?:\x03\x04|\x05\x06|\x07\x08|00PK\x03\x04))"
    rb"|(?P<sevenzip>7z\xbc\xaf\x27\x1c)"
    rb"|(?P<rar>Rar!\x1a\x07)"
    rb"|(?P<lz4>\x04\x22\x4d\x18)"
    rb"|(?P<zlib>\x78[\x01\x9c\xda])"
    rb"|(?P<oldlz4>\x02\x21\x4c\x18)"
    rb"|(?P<lzma>\x5d\0\0)"
    rb"|(?P<lzip>LZIP\x01[\0-\xff]\0)"
    rb"|(?P<lzop>\x89LZO\0)"
    rb"|(?P<compress>\x1f\x9d)"
    rb"|(?P<snappy>\xff\x06\0\0sNaPpY)"
)
_UNREAD = {
    "sevenzip": "7z",
    "rar": "RAR",
    "oldlz4": "the legacy format of LZ4",
    "lzma": "LZMA",
    "lzip": "lzip",
    "lzop": "lzop",
    "compress": "compress (.Z)",
    "snappy": "Snappy",
}
_ADVICE = "use tar, zip, gzip, zstd, bzip2, xz or the frames of the `lz4` command"
# These have no magic, so only their names tell.
_UNREAD_SUFFIXES = {
    ".snappy": "Hadoop's Snappy",
    ".lz4": "Hadoop's LZ4",
    ".deflate": "this kind of Deflate",
    ".br": "Brotli",
}
# Sound frames, by the words of zstd's error.
_UNREAD_FRAMES = {
    "too much memory": "a window past `memory_limit` is not read; raise that, or pack it with "
    "--long=27",
    "Dictionary mismatch": "a dictionary is not read; pack it without one",
}
# A member's header must fit.
_GZIP_INPUT_BYTES = 1 << 20
_USUAL_WINDOW_BITS, _MAX_WINDOW_BITS = 27, 31
_ISAL_FLAGS = {
    "deflate": igzip_lib.DECOMP_DEFLATE,
    "gzip": igzip_lib.DECOMP_GZIP,
    "zlib": igzip_lib.DECOMP_ZLIB,
}
# Its library has no limit on output, and one byte may give 29,000.
_DEFLATE64_INPUT_BYTES = 1024
_BGZIP_START = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\0BC\x02\0", re.DOTALL)
_EMPTY_MEMBER_END = bytes(8)

match_magic = _MAGIC.match


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes | memoryview, max_length: int, /) -> bytes: ...


def format_of(head: memoryview) -> str | None:
    """The compression, or `zip`, that these first bytes announce."""
    found = match.lastgroup if (match := match_magic(head)) else None
    if found in _UNREAD:
        raise Refusal(f"{_UNREAD[found]} is not read; {_ADVICE}")
    return found


def refuse_by_name(name: str) -> None:
    """For a file that is neither text nor any container that its first bytes could tell."""
    if codec := _UNREAD_SUFFIXES.get("." + name.rpartition(".")[2].lower()):
        raise Refusal(f"{codec} is not read; {_ADVICE}")


def decompress(codec: str, stream: ByteStream, memory_limit: int | None = None) -> Chunks:
    """All of `stream`, which may be many members or frames, one after another."""
    if codec == "gzip":
        return _gunzip(stream)
    if codec == "lz4":
        return _unlz4(stream)
    if codec == "deflate64":
        return _inflate64(stream)
    return _each_member(codec, stream, memory_limit)


def decompress_member(
    codec: str,
    stream: ByteStream,
    most_input: int = CHUNK,
    window: bytes = b"",
    memory_limit: int | None = None,
) -> Chunks:
    """One stream that marks its own end. `stream` is left just after it.

    `window` is what came before a deflate stream that is entered mid-way.
    """
    decompressor, failure = _decompressor(codec, window, memory_limit)
    sizes = chunk_sizes()
    while not decompressor.eof:
        data: bytes | memoryview = b""
        if decompressor.needs_input:
            if not (data := stream.fill()[:most_input]):
                raise truncated()
            stream.advance(len(data))
        try:
            output = decompressor.decompress(data, next(sizes))
        except failure as error:
            raise _damaged(codec, error) from None
        if output:
            yield memoryview(output)
    stream.unread(decompressor.unused_data)


def inflate_small(data: memoryview, size: int) -> memoryview:
    """A deflate stream in one call. If it holds more than `size` bytes, it gives one more."""
    try:
        return memoryview(igzip_lib.IgzipDecompressor().decompress(data, size + 1))
    except igzip_lib.IsalError as error:  # type: ignore[misc]
        raise _damaged("deflate", error) from None


def chunk_sizes() -> Iterator[int]:
    yield FIRST_CHUNK
    yield 4 * FIRST_CHUNK
    yield CHUNK // 2
    while True:
        yield CHUNK


def _decompressor(
    codec: str, window: bytes, memory_limit: int | None
) -> tuple[Decompressor, type[Exception]]:
    if codec in _ISAL_FLAGS:
        return igzip_lib.IgzipDecompressor(_ISAL_FLAGS[codec], zdict=window), igzip_lib.IsalError  # type: ignore[return-value]
    if codec == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        bits = memory_limit.bit_length() - 1 if memory_limit else _MAX_WINDOW_BITS
        bits = min(max(bits, _USUAL_WINDOW_BITS), _MAX_WINDOW_BITS)
        options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: bits}
        return zstd.ZstdDecompressor(options=options), zstd.ZstdError
    # Some Python builds lack these two.
    if codec == "bzip2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    import lzma

    return lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError


def _each_member(codec: str, stream: ByteStream, memory_limit: int | None) -> Chunks:
    # Not `bz2.open` or `lzma.open`: they take a damaged later member for the end of the file.
    while stream.fill():
        yield from decompress_member(codec, stream, 4 * FIRST_CHUNK, memory_limit=memory_limit)
        skip_zeros(stream)


def skip_zeros(stream: ByteStream) -> None:
    while (chunk := stream.fill()) and chunk[0] == 0:
        page = bytes(chunk[:16384])
        stream.advance(len(page) - len(page.lstrip(b"\0")))


def _gunzip(stream: ByteStream) -> Chunks:
    # What `igzip.open` reads through. Only this inflates straight into a buffer, with no copy.
    file = isal_zlib._GzipReader(StreamFile(checking_bgzip_end(stream)), _GZIP_INPUT_BYTES)  # type: ignore[arg-type]
    yield from _read_all("gzip", file.readinto)


def checking_bgzip_end(stream: ByteStream) -> ByteStream:
    """Cut between two members, bgzip is still valid gzip; but it always ends with an empty one."""
    return ByteStream(_to_bgzip_end(stream)) if _BGZIP_START.match(stream.peek(16)) else stream


def _to_bgzip_end(stream: ByteStream) -> Chunks:
    tail = b""
    for chunk in stream.rest():
        tail = (tail + chunk[-8:])[-8:]
        yield chunk
    if tail != _EMPTY_MEMBER_END:
        raise Damage("it lacks bgzip's end marker, so it is truncated")


def _unlz4(stream: ByteStream) -> Chunks:
    # Arrow asks for 64 KiB at a time, and would wait for the GIL as often.
    source = pa.BufferedInputStream(pa.PythonFile(StreamFile(stream), "r"), 4 * FIRST_CHUNK)
    with pa.CompressedInputStream(source, "lz4") as file:
        yield from _read_all("lz4", file.readinto)


def _inflate64(stream: ByteStream) -> Chunks:
    import inflate64

    inflater, output = inflate64.Inflater(), bytearray()
    while not inflater.eof:
        if not (data := stream.fill()[:_DEFLATE64_INPUT_BYTES]):
            raise truncated()
        stream.advance(len(data))
        try:
            output += inflater.inflate(bytes(data))
        except ValueError as error:
            raise _damaged("Deflate64", error) from None
        if len(output) >= FIRST_CHUNK or (output and inflater.eof):
            yield memoryview(bytes(output))
            output.clear()


def _read_all(codec: str, read_into: Callable[[memoryview], int]) -> Chunks:
    for size in chunk_sizes():
        room = room_for(size)
        try:
            count = read_into(room)
        except EOFError:
            raise truncated() from None
        except (OSError, OverflowError, igzip_lib.IsalError) as error:  # type: ignore[misc]
            raise truncated() if "Truncated" in str(error) else _damaged(codec, error) from None
        if not count:
            return
        yield room[:count].toreadonly() if 2 * count > size else memoryview(bytes(room[:count]))


def _damaged(codec: str, error: Exception) -> Damage | Refusal:
    for words, reason in _UNREAD_FRAMES.items():
        if words in str(error):
            return Refusal(f"zstd with {reason}")
    return Damage(f"its {codec} data is damaged ({error})")
