"""Writes a job's files below its target folder, where no listing sees them."""

import contextlib
import functools
import hashlib
import itertools
import os
import re
import socket
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import pyarrow as pa

from .._errors import InvalidArgument
from .._monitor import Monitor
from .._storage import PENDING, Storage
from .grouping import Groups, Spill
from .output import Output

PENDING_SUFFIX = ".staged"
"""So that another reader's `**/*.parquet` does not match them either."""

_JOB_NAME = re.compile(r"([0-9a-f]{8})-([0-9]{1,9})-[0-9a-f]{24}")
_SMALL_GROUP_BYTES = 1 << 20


def new_name() -> str:
    """A unique name that tells which process made it."""
    return f"{_machine()}-{os.getpid()}-{os.urandom(12).hex()}"


def process_of(name: str) -> int | None:
    """The process that made a name, if it ran on this machine."""
    match = _JOB_NAME.fullmatch(name)
    return int(match[2]) if match and match[1] == _machine() else None


def has_died(name: str) -> bool:
    try:
        if process := process_of(name):
            os.kill(process, 0)  # which sends nothing
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


@functools.cache
def _machine() -> str:
    # Containers can share a host's name, and still number their processes apart.
    place = f"{socket.gethostname()} {os.path.realpath('/proc/self/ns/pid').rpartition('/')[2]}"
    return hashlib.sha256(place.encode()).hexdigest()[:8]


def pending_folder(folder: str, job: str) -> str:
    if not _JOB_NAME.fullmatch(job):
        raise InvalidArgument(f"{job!r:.80} is not the name of a COPY's job")
    return f"{folder}/{PENDING}/{job}"


@dataclass(frozen=True)
class PendingFile:
    name: str
    """Below the job's pending folder, in the subfolders that it is to be published in."""
    rows: int
    warnings: list[str]


@dataclass
class Attempt:
    """One try at writing some of a job's rows. Its files' names are its own."""

    storage: Storage
    monitor: Monitor
    job_folder: str
    output: Output
    schema: pa.Schema
    file_bytes: int
    files: list[PendingFile] = field(default_factory=list)
    _name: str = field(default_factory=lambda: os.urandom(12).hex())

    def write(self, batches: Iterable[pa.RecordBatch], subfolder: str = "") -> None:
        """At least one file. `subfolder` is empty or ends in a slash."""
        parts = self._parts(batches)
        part = next(parts, None)

        def until_full(sink: BinaryIO) -> Iterator[pa.RecordBatch]:
            nonlocal part
            while part is not None:
                yield part
                part = next(parts, None)
                if sink.tell() >= self.file_bytes:
                    return

        for number in itertools.count():
            name = f"{subfolder}{self._name}-{number}{PENDING_SUFFIX}"
            warnings: dict[str, None] = {}
            with self.storage.create(f"{self.job_folder}/{name}") as sink:
                rows = self.output.write(self.schema, until_full(sink), sink, warnings.setdefault)
            self.files.append(PendingFile(name, rows, list(warnings)))
            if part is None:
                return

    def write_groups(self, groups: Iterator[Groups], memory_bytes: int) -> None:
        """Each group to the subfolder that names it. One streams, and the others wait for it."""
        if (first := next(groups, None)) is None:
            return
        leading = max(first, key=lambda name: len(first[name]) if first else 0)
        groups, first = itertools.chain(iter([first]), groups), None
        with contextlib.closing(Spill(self.schema, memory_bytes)) as spill:
            self.write(spill.all_but(leading, groups), leading)
            small = []
            for name, size in spill.sizes.items():
                if size < _SMALL_GROUP_BYTES:
                    small.append(name)
                else:
                    self.write(spill.read(name), name)
            self.storage.each(
                lambda name: self.write(spill.read(name), name), small, self.job_folder
            )

    def _parts(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Small beside a file, since a file ends only between two of them."""
        for batch in batches:
            step = max(len(batch) * self.file_bytes // (4 * batch.nbytes + 1), 1)
            for start in range(0, len(batch), step):
                self.monitor.check()
                yield batch.slice(start, min(step, len(batch) - start))
