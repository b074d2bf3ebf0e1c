"""Reads a zip: by its directory where we can seek, and else by its local headers, in one pass."""

import contextlib
import io
import stat
import struct
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO, NamedTuple

from isal.isal_zlib import crc32

from .compression import decompress, decompress_member, inflate_small, skip_zeros
from .entry import Chunks, Damage, Link, Members, Refusal
from .names import clean_name
from .parallel import read_ahead
from .stream import FIRST_CHUNK, ByteStream, once, truncated

MAX_BUFFERED_ZIP = 16 << 20
"""A zip inside another container is held in memory up to this size, and streamed past it."""

_LOCAL = struct.Struct("<4s2xHH4xIIIHH")
_CENTRAL = struct.Struct("<4s24xHHH4xI4x")
_LOCAL_MAGIC, _CENTRAL_MAGIC, _DESCRIPTOR_MAGIC = b"PK\3\4", b"PK\1\2", b"PK\7\x08"
_SIGNATURE_MAGIC, _END64_MAGIC, _LOCATOR_MAGIC = b"PK\5\5", b"PK\6\6", b"PK\6\7"
_END_MAGIC = b"PK\5\6"
_SPLIT_MARKS = (_DESCRIPTOR_MAGIC, b"PK00")
"""One of them starts a zip that was to be split into parts, also if it needed only one."""
_ZIP64_FIELD, _UNICODE_PATH_FIELD = 1, 0x7075
_ENCRYPTED, _SIZES_FOLLOW, _UTF8 = 1, 1 << 3, 1 << 11
_STORED = 0
_CODECS = {8: "deflate", 9: "deflate64", 12: "bzip2", 93: "zstd", 95: "xz"}
_UNREAD_METHODS = {1: "Shrink", 6: "Implode", 14: "LZMA", 98: "PPMd"}
_SEE_ZIP64 = 0xFFFFFFFF
_END = struct.Struct("<4sH16x")
_MAX_COMMENT_BYTES, _MAX_LINK_BYTES = 0xFFFF, 4096

SPLIT = "it is one part of a split archive, and those are not read; join the parts first"


class ZipRecord(NamedTuple):
    offset: int
    name: str
    header_name: str
    """From the header's own field, where `name` may come from an extra one."""
    flags: int
    method: int
    crc: int
    packed_size: int
    size: int
    is_link: bool = False


def ends_like_zip(file: IO[bytes]) -> bool:
    """For a file that does not start like one, such as a zip that unpacks itself."""
    file.seek(max(file.seek(0, io.SEEK_END) - _END.size - _MAX_COMMENT_BYTES, 0))
    tail = file.read()
    if (at := tail.rfind(_END_MAGIC)) < 0 or len(tail) - at < _END.size:
        return False
    if 0 < _END.unpack_from(tail, at)[1] < 0xFFFF:  # The number of this part.
        raise Refusal(SPLIT)
    return True


def read_directory(file: IO[bytes]) -> list[ZipRecord]:
    """The files that are not empty, in the order of their data."""
    ends_like_zip(file)
    try:
        with zipfile.ZipFile(file) as archive:
            infos = archive.infolist()
            first = min((info.header_offset for info in infos), default=archive.start_dir)
    except (zipfile.BadZipFile, ValueError, OSError, OverflowError, struct.error) as error:
        raise Damage(f"its zip directory is truncated or damaged ({error})") from None
    except NotImplementedError as error:
        raise Refusal(f"{error} is not read") from None
    # A damaged length makes one record swallow those after it.
    if any(_CENTRAL_MAGIC in info.comment for info in infos):
        raise Damage("its zip directory is damaged")
    # `zipfile` takes the last directory that it finds. In joined zips, or in one that was cut
    # after a stored zip inside it, that lists only some of the entries.
    if first > len(_SPLIT_MARKS[0]) and not _is_foreign_prefix(file, first):
        raise Damage(
            "its zip directory leaves out its first entries, so it is truncated or several zips "
            "were joined"
        )
    records = sorted(
        ZipRecord(
            info.header_offset,
            *_names(
                info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8 else "cp437"),
                info.extra,
            ),
            info.flag_bits,
            info.compress_type,
            info.CRC,
            info.compress_size,
            info.file_size,
            stat.S_ISLNK(info.external_attr >> 16),
        )
        for info in infos
        if info.file_size or info.CRC
    )
    position = 0
    for record in records:
        if record.offset < position:
            raise _overlap(record)
        position = record.offset + _LOCAL.size + record.packed_size
    return records


def listed_members(
    stream: ByteStream, records: Iterable[ZipRecord], check_unread: bool = True
) -> Members:
    """No checksum covers the directory, and a damaged name there would hide its entry.

    `check_unread` therefore compares the names of unread entries with their headers too.
    """
    for record in records:
        body = _listed_body(stream, record)
        if record.is_link:
            target = b"".join(body) if record.size <= _MAX_LINK_BYTES else b"/"
            yield record.name, None, record.offset, Link(target.decode(errors="replace"))
        else:
            yield record.name, record.size, record.offset, body
        if check_unread and stream.position <= record.offset:
            _enter(stream, record)


def nested_members(stream: ByteStream) -> Members:
    """The files of a zip that can only be read from start to end."""
    start = stream.peek(MAX_BUFFERED_ZIP + 1)
    if len(start) > MAX_BUFFERED_ZIP:
        return _streamed_members(stream)
    return listed_members(ByteStream(once(start)), read_directory(io.BytesIO(start)))


def _is_foreign_prefix(file: IO[bytes], size: int) -> bool:
    """Whether the first bytes are no part of a zip."""
    file.seek(0)
    start = file.read(2)
    file.seek(max(size - _END.size, 0))
    return start != b"PK" and file.read(4) != _END_MAGIC


def _enter(stream: ByteStream, record: ZipRecord) -> None:
    if record.offset < stream.position:
        raise _overlap(record)
    stream.skip_to(record.offset)
    if _read_local_header(stream)[0].header_name != record.header_name:
        raise Damage(f"the zip directory and the header of {record.name} give different names")


def _overlap(record: ZipRecord) -> Damage:
    return Damage(f"the zip directory places {record.name} over other data")


def _listed_body(stream: ByteStream, record: ZipRecord) -> Chunks:
    _enter(stream, record)
    yield from _sized_body(stream, record)


def _sized_body(stream: ByteStream, record: ZipRecord) -> Chunks:
    codec = _codec(record)
    if codec == "deflate" and max(record.size, record.packed_size) <= FIRST_CHUNK:
        return _checked(once(inflate_small(stream.read(record.packed_size), record.size)), record)
    packed = stream.take(record.packed_size)
    if codec is None:
        return _checked(packed, record)
    unpack = decompress_member if codec == "deflate" else decompress
    checked = _checked(unpack(codec, ByteStream(packed)), record)
    return read_ahead(checked) if record.size > FIRST_CHUNK else checked


def _codec(record: ZipRecord) -> str | None:
    if record.flags & _ENCRYPTED:
        raise Refusal("it is encrypted, and encrypted zips are not read")
    if record.method != _STORED and record.method not in _CODECS:
        method = _UNREAD_METHODS.get(record.method, f"method {record.method}")
        raise Refusal(f"it is compressed with {method}, which is not read; pack it with Deflate")
    return _CODECS.get(record.method)


def _checked(chunks: Chunks, record: ZipRecord) -> Chunks:
    crc = size = 0
    for chunk in chunks:
        crc, size = crc32(chunk, crc), size + len(chunk)
        # Before the last chunk goes out, so that damage is not first seen as a bad row.
        if size > record.size or (size == record.size and crc != record.crc):
            raise _bad_crc()
        yield chunk
    if (size, crc) != (record.size, record.crc):
        raise _bad_crc()


def _bad_crc() -> Damage:
    return Damage("its data does not match its CRC and size")


def _read_local_header(stream: ByteStream) -> tuple[ZipRecord, bool]:
    """The record, and whether it is Zip64."""
    offset = stream.position
    magic, flags, method, crc, packed_size, size, name_length, extra_length = _LOCAL.unpack(
        stream.read(_LOCAL.size)
    )
    if magic != _LOCAL_MAGIC:
        raise Damage(f"the zip header at byte {offset} is damaged")
    raw_name, extra = bytes(stream.read(name_length)), bytes(stream.read(extra_length))
    zip64 = _extra_field(extra, _ZIP64_FIELD)
    if len(zip64) >= 16 and _SEE_ZIP64 in (size, packed_size):
        size, packed_size = struct.unpack_from("<QQ", zip64)
    record = ZipRecord(offset, *_names(raw_name, extra), flags, method, crc, packed_size, size)
    return record, bool(zip64)


def _extra_field(extra: bytes, wanted: int) -> bytes:
    at = 0
    while at + 4 <= len(extra):
        tag, length = struct.unpack_from("<HH", extra, at)
        at += 4 + length
        if tag == wanted:
            return extra[at - length : at]
    return b""


def _names(raw: bytes, extra: bytes) -> tuple[str, str]:
    """A record's two names. Tools that write a local code page add the name in UTF-8."""
    name = _name(raw)
    field = _extra_field(extra, _UNICODE_PATH_FIELD) if b"up" in extra else b""
    # Its version, and a CRC that shows whether the entry has been renamed since.
    if len(field) > 5 and field[:5] == struct.pack("<BI", 1, crc32(raw)):
        return _name(field[5:]), name
    return name, name


def _name(raw: bytes) -> str:
    # Many tools write UTF-8 and do not say so, and some on Windows write backslashes.
    try:
        name = raw.decode()
    except UnicodeDecodeError:
        name = raw.decode("cp437")
    return clean_name(name.replace("\\", "/"))


def _streamed_members(stream: ByteStream) -> Members:
    names: list[str] = []
    opened: set[str] = set()

    def opening(name: str, body: Chunks) -> Chunks:
        opened.add(name)
        # Not `yield from`, which would close the body when its reader stops early.
        for chunk in body:  # noqa: UP028
            yield chunk

    if bytes(stream.peek(4)) in _SPLIT_MARKS:
        stream.read(4)
    while stream.peek(4) == _LOCAL_MAGIC:
        record, is_zip64 = _read_local_header(stream)
        names.append(record.header_name)
        if record.flags & _SIZES_FOLLOW:
            with contextlib.closing(read_ahead(_unsized_body(stream, record, is_zip64))) as body:
                yield record.name, None, record.offset, opening(record.header_name, body)
                for _ in body:
                    pass
        else:
            following = stream.position + record.packed_size
            if record.size or record.crc:
                with contextlib.closing(_lazy_body(stream, record)) as body:
                    yield record.name, record.size, record.offset, opening(record.header_name, body)
            stream.skip_to(following)
    _check_directory(stream, names, opened)


def _lazy_body(stream: ByteStream, record: ZipRecord) -> Chunks:
    yield from _sized_body(stream, record)


def _unsized_body(stream: ByteStream, record: ZipRecord, is_zip64: bool) -> Chunks:
    codec = _codec(record)
    if codec == "deflate64":
        raise Refusal(
            "Deflate64 entries of unstated size are not read in a zip this deep and large"
        )
    start = stream.position
    chunks = (
        _up_to_descriptor(stream)
        if codec is None
        else decompress_member(codec, stream, FIRST_CHUNK)
    )
    crc = size = 0
    for chunk in chunks:
        crc, size = crc32(chunk, crc), size + len(chunk)
        yield chunk
    packed_size = stream.position - start
    if stream.peek(4) == _DESCRIPTOR_MAGIC:
        stream.read(4)
    layout = struct.Struct("<IQQ" if is_zip64 or max(size, packed_size) >= _SEE_ZIP64 else "<III")
    if layout.unpack(stream.read(layout.size)) != (crc, packed_size, size):
        raise _bad_crc()


def _up_to_descriptor(stream: ByteStream) -> Chunks:
    """Stored data of unstated size ends at the first descriptor that fits what came before."""
    crc = size = 0
    while True:
        head = stream.peek(12)
        if len(head) < 12:
            raise truncated()
        if head == _DESCRIPTOR_MAGIC + struct.pack("<II", crc, size & _SEE_ZIP64):
            return
        window = bytes(stream.buffer[:FIRST_CHUNK])
        found = window.find(_DESCRIPTOR_MAGIC, 1)
        chunk = stream.read(found if found > 0 else len(window) - 3)
        crc, size = crc32(chunk, crc), size + len(chunk)
        yield chunk


def _check_directory(stream: ByteStream, names: Sequence[str], opened: set[str]) -> None:
    """Only the directory, which comes last, says which entries count and which are links."""
    listed = []
    while stream.peek(4) == _CENTRAL_MAGIC:
        _, name_length, extra_length, comment_length, attributes = _CENTRAL.unpack(
            stream.read(_CENTRAL.size)
        )
        listed.append(name := _name(bytes(stream.read(name_length))))
        stream.read(extra_length + comment_length)
        if name in opened and stat.S_ISLNK(attributes >> 16):
            raise Refusal(
                f"{name} is a symbolic link, which a nested zip this large tells too late; "
                "leave it out with a `!` pattern in the option `entries`"
            )
    if not _pass_end_records(stream) or sorted(listed) != sorted(names):
        raise Damage("its zip directory does not match its entries")
    skip_zeros(stream)
    if bytes(stream.peek(2)) == b"PK":
        raise Damage("more entries follow its zip directory, so several zips were joined")


def _pass_end_records(stream: ByteStream) -> bool:
    """Whether the last of them, which every zip has, was there."""
    # Each with its fixed part, which ends with the length of the rest if there is any.
    for magic, layout in (
        (_SIGNATURE_MAGIC, "<4xH"),
        (_END64_MAGIC, "<4xQ"),
        (_LOCATOR_MAGIC, "<20x"),
        (_END_MAGIC, "<20xH"),
    ):
        if found := stream.peek(4) == magic:
            rest = sum(struct.unpack(layout, stream.read(struct.calcsize(layout))))
            stream.skip_to(stream.position + rest)
    return found
