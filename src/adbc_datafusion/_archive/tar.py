"""Reads a tar in one pass."""

from collections.abc import Callable

from .._native._tar import is_tar, scan, scan_alike
from .compression import format_of, skip_zeros
from .entry import Bundle, Chunks, Damage, Link, Members, Refusal
from .names import clean_name
from .stream import FIRST_CHUNK, ByteStream, truncated

__all__ = ["BLOCK", "is_tar", "packing_of", "tar_members"]

BLOCK = 512
MAX_HEADER_BYTES = 1 << 20
"""For one entry, with its long names and PAX records."""

_REFUSALS = {
    "sparse": "sparse files are not read; pack it without --sparse",
    "continued": "a file that is continued from another volume is not read",
}


def packing_of(head: memoryview) -> str | None:
    """`tar`, `zip` or a compression, by a file's first block."""
    # A tar starts with a name, which may look like a magic.
    return "tar" if is_tar(head) else format_of(head)


def tar_members(
    stream: ByteStream,
    end: int | None = None,
    on_member: Callable[[str, int, int, int], None] | None = None,
    bundled: Callable[[str, memoryview, bytes], Bundle | None] | None = None,
) -> Members:
    """The files that are not empty, from the header at hand up to the header at `end`.

    `on_member` hears of each one's name, the offsets of its header and its data, and its size.
    `bundled` is offered what `scan_alike` finds, and may make one member of it.
    """
    needed = BLOCK
    while end is None or stream.position < end:
        if not stream.fill():
            raise Damage("it lacks tar's end marker, so it is truncated")
        if len(stream.peek(needed)) < needed:
            raise truncated()
        base, buffer = stream.position, stream.buffer
        if bundled is not None and (end is None or base + len(buffer) <= end):
            names, ranges, following = scan_alike(buffer)
            if bundle := bundled(names, buffer, ranges):
                yield bundle.names[0], bundle.size, base, bundle
                stream.skip_to(base + following)
                needed = BLOCK
                continue
        files, following, needed, fault = scan(buffer, MAX_HEADER_BYTES)
        for name, header, data, size, oddity, target in files:
            if end is not None and base + header >= end:
                return
            name = clean_name(name)
            if on_member is not None:
                on_member(name, base + header, base + data, size)
            body: memoryview | Chunks | Link
            if oddity == "link" and clean_name(target) == name:
                continue  # Given one file twice, GNU tar stores the second as a link to itself.
            if oddity in ("link", "symlink"):
                body = Link(target, is_hard=oddity == "link")
            elif oddity is not None:
                body = _refuse(_REFUSALS[oddity])
            elif data + size <= len(buffer):
                body = buffer[data : data + size]
            else:
                stream.advance(data)
                body = _take(stream, size)
            yield name, size or None, base + header, body
        if end is not None and base + following >= end:
            return
        stream.skip_to(base + following)
        if fault is not None:
            if fault == "limit":
                fault = f"is longer than the limit of {MAX_HEADER_BYTES} bytes"
            raise Damage(f"the tar header at byte {stream.position} {fault}")
        if not needed:
            # Tars that were joined with `cat` go on after the first one's end.
            skip_zeros(stream)
            if not stream.fill():
                return
            stream.unread(bytes(stream.position % BLOCK))
            needed = BLOCK


def _take(stream: ByteStream, size: int) -> memoryview | Chunks:
    """A small file in one buffer. If it is cut short, reading it says so, under its name."""
    if size <= FIRST_CHUNK and len(stream.peek(size)) == size:
        return stream.read(size)
    return stream.take(size)


def _refuse(reason: str) -> Chunks:
    raise Refusal(reason)
    yield
