"""One pass over a stored file, through whatever containers its content shows."""

import contextlib
import functools
import io
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import IO, TypeAlias

from .._errors import DriverError, InvalidData, NotSupported
from .._monitor import Count, Monitor
from .._storage import FileInfo, Storage
from . import doubts
from .bundles import bundle
from .choice import Choice, Verdict
from .compression import decompress, match_magic, refuse_by_name
from .entry import Bundle, Chunks, Damage, Entry, Link, Members, Refusal, place_of
from .lines import lines_before, skip_line
from .links import Links
from .memo import Memo
from .names import is_archive_name, is_archive_part, is_compressed_name, is_packed_name
from .parallel import read_ahead
from .stream import FIRST_CHUNK, ByteStream, stored_stream
from .tar import BLOCK, is_tar, packing_of, tar_members
from .zip import (
    MAX_BUFFERED_ZIP,
    SPLIT,
    ZipRecord,
    ends_like_zip,
    listed_members,
    nested_members,
    read_directory,
)

MAX_NESTING = 8
"""Layers of archive and compression around one entry. A `.tar.gz` is two."""

Entries: TypeAlias = Generator[Entry, None, None]

EVERYTHING = Choice(("",))

# Of a zip that unpacks itself.
_PROGRAM_STARTS = (b"MZ\x90", b"\x7fEL", b"#!/")

# Detection, inference and each partition of one zip all need its directory.
_directories: Memo[list[ZipRecord]] = Memo(4)


@dataclass
class Walk:
    """Yields the chosen entries of one file, in stored order.

    Close the generator to free the file and the thread at once. An entry's bytes and a loose
    file's are only known to be sound once the generator has ended.
    """

    storage: Storage
    file: FileInfo
    choice: Choice = EVERYTHING
    monitor: Monitor | None = None
    """For cancellation, and for metrics if `counted`."""
    counted: bool = False
    wanted: Callable[[str | None], bool] | None = None
    """Given a chosen entry's name, whether the query can use its rows."""
    only_archive: bool = False
    """Pass the file over if it turns out to be loose."""
    compression: str = "auto"
    """What the outermost layer must be."""
    yields_refused: bool = False
    """For listings: an entry that cannot be read comes with no bytes, and is no error."""
    bundles: bool = False
    """Small entries of a tar may come as a `Bundle`, and any small file comes whole."""
    doubts_passed_over: bool = False
    """Warn of entries that are passed over but look like data."""
    memory_limit: int | None = None
    _looked_into: int = 0

    def entries(self, start: int = 0, end: int | None = None) -> Entries:
        """In a plain tar or a zip, `start` and `end` may be the offsets of headers."""
        self.count("files_read")
        with self.blaming(None), contextlib.closing(self.stored()) as stream:
            if self.compression != "auto":
                self._check_compression(stream.peek(BLOCK))
            if start == 0 and end is None:
                yield from self.unwrap(stream, self.file.size)
                return
            if self.packing(stream, None) == "zip":
                stop = self.file.size if end is None else end
                records = [record for record in self.directory() if start <= record.offset < stop]
                yield from self.choose(self._zip_members(stream, records))
            else:
                stream.skip_to(start)
                yield from self.choose(tar_members(stream, end))

    def lines(self, start: int, end: int | None) -> Entries:
        """The lines of a plain, loose file that start in this range of bytes."""
        self.count("files_read")
        with self.blaming(None), contextlib.closing(self.stored(max(start - 1, 0))) as stream:
            if start:
                skip_line(stream)
            end = self.file.size if end is None else min(end, self.file.size)
            if stream.position < end and (self.wanted is None or self.wanted(None)):
                chunks = self.blamed(lines_before(stream, end), None)
                yield Entry(self.file.path, None, None, chunks, start=stream.position)

    def may_read(self, name: str) -> bool:
        """Whether an entry of the outermost container could be read, judging by its name."""
        verdict = self.choice.judge(name)
        return verdict is Verdict.READ or verdict is Verdict.LOOK_INSIDE

    def stored(self, start: int = 0) -> ByteStream:
        return stored_stream(self.storage, self.file, self.on_read, start)

    def directory(self) -> list[ZipRecord]:
        def read() -> list[ZipRecord]:
            with self._opened() as source:
                return read_directory(source)

        return _directories.get(self.file, read)

    def packing(self, stream: ByteStream, name: str | None) -> str | None:
        """`tar`, `zip` or a compression. A zip may have other bytes before it."""
        head, label = stream.peek(BLOCK), name or self.file.path
        if is_archive_part(label):
            raise Refusal(SPLIT)
        if (packing := packing_of(head)) or not head:
            return packing
        if not (label.lower().endswith(".zip") or bytes(head[:3]) in _PROGRAM_STARTS):
            return None
        if not stream.can_seek:
            return "zip" if ends_like_zip(io.BytesIO(stream.peek(MAX_BUFFERED_ZIP))) else None
        with self._opened() as source:
            return "zip" if ends_like_zip(source) else None

    @contextlib.contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with self.storage.open(self.file) as source:
            # Arrow's files refuse the seeks before the start that `zipfile` tries on a tiny one.
            yield io.BytesIO(source.read()) if self.file.size < BLOCK else source

    def count(self, name: Count, amount: int = 1) -> None:
        if self.counted and self.monitor is not None:
            self.monitor.count(name, amount)

    @contextlib.contextmanager
    def blaming(self, entry: str | None) -> Iterator[None]:
        try:
            yield
        except (Damage, Refusal) as fault:
            raise self._error(fault, entry) from None

    def unwrap(self, stream: ByteStream, size: int | None = None) -> Entries:
        """The chosen entries in the file's bytes, stored or unpacked."""
        return self._unwrap(stream, None, size, self.choice, self.only_archive, 0)

    def choose(self, members: Members) -> Entries:
        """The chosen entries among some members of the outermost container."""
        return self._choose(members, None, self.choice, 1, set())

    def _choose(
        self, members: Members, container: str | None, choice: Choice, depth: int, seen: set[str]
    ) -> Entries:
        prefix = "" if container is None else container + "/"
        path, wanted, name = self.file.path, self.wanted, None
        members = self._links(container).followed(
            members,
            lambda name: choice.judge(name) in (Verdict.READ, Verdict.LOOK_INSIDE),
            lambda name: self._warn(f"{place_of(path, prefix + name)}: {_BROKEN_LINK}"),
        )
        read = 0
        try:
            for short_name, size, _, body in members:
                if isinstance(body, Bundle):
                    read, name = read + len(body.names), body.names[-1]
                    yield body
                    continue
                assert not isinstance(body, Link)
                name = prefix + short_name
                verdict = choice.judge(short_name)
                if verdict is Verdict.HIDDEN:
                    continue
                if verdict is Verdict.PASS_OVER:
                    self._pass_over(name)
                    self._doubt(name, body)
                    continue
                if short_name in seen and not self.yields_refused:
                    raise self._error(Refusal(_TWICE), name)
                seen.add(short_name)
                # Most entries are small and plain, and take this short way.
                if verdict is Verdict.READ and (wanted is None or choice.has_data_suffix(name)):
                    if wanted is not None and not wanted(name):
                        self.count("entries_skipped")
                        continue
                    if not isinstance(body, memoryview):
                        body = self._joined_if_small(body, size, name)
                    if isinstance(body, memoryview) and not (
                        match_magic(body) or is_tar(body) or is_packed_name(name)
                    ):
                        read += 1
                        yield Entry(path, name, size, (body,), body)
                        continue
                only_archive = verdict is Verdict.LOOK_INSIDE
                yield from self._open(
                    body, name, size, choice.within(short_name), only_archive, depth
                )
        except (Damage, Refusal) as fault:
            raise self._error(fault, container, after=name) from None
        finally:
            members.close()
            self.count("entries_read", read)

    def _links(self, container: str | None) -> Links:
        return Links((self.file, container), functools.partial(self._members_again, container))

    def _members_again(self, container: str | None) -> Members:
        """Those of a container, from a pass of their own. Its links are not followed."""
        walk = replace(self, counted=False)
        with contextlib.ExitStack() as opened:
            stream, name = opened.enter_context(contextlib.closing(walk.stored())), None
            while packing := walk.packing(stream, name):
                if packing not in ("tar", "zip"):
                    body = self._checking(decompress(packing, stream, self.memory_limit))
                    stream = opened.enter_context(contextlib.closing(ByteStream(body)))
                    continue
                members = opened.enter_context(contextlib.closing(walk._members(packing, stream)))
                if name == container:
                    yield from members
                    return
                prefix = "" if name is None else name + "/"
                members = self._links(name).followed(members, bool, lambda name: None)
                for inner, _, _, data in opened.enter_context(contextlib.closing(members)):
                    is_on_the_way = f"{container}/".startswith(f"{prefix}{inner}/")
                    if is_on_the_way and not isinstance(data, Link | Bundle):
                        name, stream = prefix + inner, ByteStream.of(data)
                        break
                else:
                    return

    def _members(self, packing: str, stream: ByteStream) -> Members:
        if packing == "tar":
            return tar_members(stream)
        if stream.can_seek:
            return self._zip_members(stream, self.directory())
        return nested_members(stream)

    def _joined_if_small(self, body: Chunks, size: int | None, name: str) -> memoryview | Chunks:
        if not size or size > FIRST_CHUNK or self.yields_refused:
            return body
        self._check()
        try:
            chunks = list(body)
        except (Damage, Refusal) as fault:
            raise self._error(fault, name) from None
        return chunks[0] if len(chunks) == 1 else memoryview(b"".join(chunks))

    def _open(
        self,
        body: memoryview | Chunks,
        name: str,
        size: int | None,
        inside: Choice,
        only_archive: bool,
        depth: int,
    ) -> Entries:
        stream = ByteStream.of(body)
        with self.blaming(name), contextlib.closing(stream):
            try:
                yield from self._unwrap(stream, name, size, inside, only_archive, depth)
            except Refusal:
                if not self.yields_refused:
                    raise
                yield Entry(self.file.path, name, size, ())

    def _unwrap(
        self,
        stream: ByteStream,
        name: str | None,
        size: int | None,
        inside: Choice,
        only_archive: bool,
        depth: int,
        codec: str | None = None,
    ) -> Entries:
        """The stream as one entry, or the entries in it. `codec` is what it was taken out of."""
        packing = self.packing(stream, name)
        if packing is None:
            head, label = stream.peek(BLOCK), name or self.file.path
            if head and not codec and not _is_text(head):
                refuse_by_name(label)
            if (
                is_archive_name(label) or (not head and not codec and is_compressed_name(label))
            ) and not _is_text(head):
                raise Damage("it is not what its name says, so it is truncated or damaged")
            if only_archive and not (
                is_archive_name(label) and inside.is_data_named_as_archive(label)
            ):
                self._pass_over(name)
                self._doubt(name, stream.rest())
            elif self.wanted is not None and not self.wanted(name):
                self.count("entries_skipped")
            elif head:
                self.count("entries_read", name is not None)
                if self.bundles and len(whole := stream.peek(FIRST_CHUNK)) < FIRST_CHUNK:
                    yield Entry(self.file.path, name, size, (whole,), whole)
                else:
                    yield Entry(self.file.path, name, size, self.blamed(stream.rest(), name))
            return
        if depth == MAX_NESTING:
            raise Refusal(f"it is nested past the limit of {MAX_NESTING} layers")
        if packing not in ("tar", "zip"):
            chunks = self._checking(decompress(packing, stream, self.memory_limit))
            unpacked = ByteStream(read_ahead(chunks))
            with contextlib.closing(unpacked):
                yield from self._unwrap(
                    unpacked, name, None, inside, only_archive, depth + 1, packing
                )
            return
        seen: set[str] = set()
        if packing == "tar" and self.bundles and name is None and self.wanted is None:
            members = tar_members(
                stream, bundled=functools.partial(bundle, self.file.path, inside, seen)
            )
        else:
            members = self._members(packing, stream)
        yield from self._choose(members, name, inside, depth + 1, seen)
        if not stream.can_seek:
            # The checksum of the layer around this one comes after its last byte.
            for _ in stream.rest():
                pass

    def _zip_members(self, stream: ByteStream, records: list[ZipRecord]) -> Members:
        # Whoever asks for a few entries by name should not pay a read for each of the others.
        is_selective = bool(self.choice.include or self.choice.inner or self.wanted)
        return listed_members(stream, records, check_unread=not is_selective)

    def _check_compression(self, head: memoryview) -> None:
        found = packing_of(head)
        found = "none" if found in (None, "tar", "zip") else found
        if head and found != self.compression:
            raise InvalidData(
                f"{self.file.path}: the option `compression` says {self.compression}, "
                f"but the file's compression is {found}",
                file=self.file.path,
                option="compression",
            )

    def blamed(self, chunks: Chunks, entry: str | None) -> Chunks:
        with self.blaming(entry):
            yield from self._checking(chunks)

    def _checking(self, chunks: Chunks) -> Chunks:
        with contextlib.closing(chunks):
            for chunk in chunks:
                self._check()
                yield chunk

    def on_read(self, length: int) -> None:
        self._check()
        self.count("bytes_read", length)

    def _check(self) -> None:
        if self.monitor is not None:
            self.monitor.check()

    def _pass_over(self, name: str | None) -> None:
        if self.counted and self.monitor is not None:
            self.monitor.mention("passed_over", self.file.path + (f"/{name}" if name else ""))

    def _doubt(self, name: str | None, body: memoryview | Chunks) -> None:
        is_due = self.doubts_passed_over and self._looked_into < doubts.MAX_LOOKED_INTO
        if is_due and doubts.may_be_data(name or self.file.path):
            self._looked_into += 1
            # An entry that is not read may be damaged. If its container is, the walk finds out.
            with contextlib.suppress(Damage, Refusal):
                if doubts.starts_like_rows(ByteStream.of(body)):
                    self._warn(doubts.passed_over_warning(place_of(self.file.path, name)))

    def _warn(self, text: str) -> None:
        if self.counted and self.monitor is not None:
            self.monitor.mention("warnings", text)

    def _error(self, fault: Exception, entry: str | None, after: str | None = None) -> DriverError:
        place = place_of(self.file.path, entry) + (f", in or after entry {after}" if after else "")
        kind = NotSupported if isinstance(fault, Refusal) else InvalidData
        return kind(f"{place}: {fault}", file=self.file.path, entry=after or entry)


_BROKEN_LINK = "it is a link to no data in the archive, so it was passed over"
_TWICE = (
    "the archive holds this name twice, and unpacking would keep only the later one; pack it "
    "again, or leave it out with a `!` pattern in the option `entries`"
)


def _is_text(head: memoryview) -> bool:
    data = bytes(head)
    return b"\0" not in data and (b"\n" in data or len(data) == BLOCK)


def list_entries(
    storage: Storage, file: FileInfo, monitor: Monitor | None = None
) -> Generator[tuple[str, int | None], None, None]:
    """The name of each entry that could hold data, and its unpacked size where that is stated.

    Nested archives are listed by their entries. A loose file has none.
    """
    walk = Walk(storage, file, monitor=monitor, yields_refused=True)
    with contextlib.closing(walk.entries()) as entries:
        for entry in entries:
            if entry.name is not None:
                yield entry.name, entry.size
