"""Moves a job's pending files into their folder. docs/internals/publishing.md has the protocol."""

import contextlib
import dataclasses
import itertools
import json
import os
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .._errors import DriverError, InvalidArgument, InvalidData, InvalidState, NotFound
from .._monitor import Monitor
from .._storage import PENDING, PUBLISHING, Storage, is_hidden, is_url
from .pending import PENDING_SUFFIX, PendingFile, has_died, new_name, pending_folder, process_of
from .replacing import check_below, replaced_files

_VERSION = 1
# A record's state is its suffix. Where a bucket holds two for a moment, the later one counts.
_STATES = _PLACING, _PLACED, _UNDOING = "placing", "placed", "undoing"

_being_published: set[str] = set()
"""The names of the records that this process is at work on."""


@dataclass(frozen=True)
class _Record:
    job: str
    statement: str
    rows: int
    new: list[str]
    old: list[str]
    version: int = _VERSION


class Target:
    """The folder that a COPY writes to."""

    def __init__(
        self,
        storage: Storage,
        monitor: Monitor,
        folder: str,
        mode: str,
        suffix: str,
        statement: str,
    ) -> None:
        """`statement` is a digest, by which a COPY knows an earlier run of itself."""
        self.folder = storage.absolute(folder).rstrip("/")
        self.storage = storage.during(monitor)
        self._finishing = self.storage.finishing()
        self._monitor, self._mode, self._suffix, self._statement = monitor, mode, suffix, statement
        # A COPY that fails removes the folders that it has made, which are those below this one.
        self._existing = self.folder
        while self._existing and not is_url(self.folder) and not os.path.exists(self._existing):
            self._existing = os.path.dirname(self._existing)

    def prepare(self, reads_folder: Callable[[], bool]) -> int | None:
        """Mend what other runs have left. A row count says that this statement is then done."""
        if (rows := self._settle(reads_folder)) is not None:
            return rows
        for job_folder in self.storage.list_folder(f"{self.folder}/{PENDING}").folders:
            if has_died(job_folder.rpartition("/")[2]):
                self.storage.remove_tree(job_folder)
        if self._mode in ("error", "overwrite"):  # so as to refuse before the work, not after it
            with contextlib.suppress(NotFound):  # another COPY is replacing them
                replaced_files(self.storage, self.folder, self._mode, self._suffix, ())
        return None

    def publish(self, job: str, files: Sequence[PendingFile]) -> int:
        """All of the files or, after an error, none. Whatever else the job wrote is removed."""
        name = new_name()
        _being_published.add(name)
        try:
            return self._publish(name, job, files)
        finally:
            _being_published.discard(name)

    def discard(self, job: str) -> None:
        self._finishing.remove_tree(pending_folder(self.folder, job))
        self._finishing.prune(f"{self.folder}/{PENDING}", self._existing or "/")

    def _publish(self, name: str, job: str, files: Sequence[PendingFile]) -> int:
        job_folder = pending_folder(self.folder, job)
        record = _Record(job, self._statement, sum(file.rows for file in files), [], [])
        is_one_move = self._mode == "append" and len(files) <= 1

        def place(move: tuple[str, str]) -> None:
            self._monitor.check()
            self._finishing.move(f"{job_folder}/{move[0]}", f"{self.folder}/{move[1]}")

        try:
            moves = _moves(files, name.rpartition("-")[2], self._suffix)
            record = dataclasses.replace(record, new=list(moves.values()))
            if not is_one_move:
                self._claim(name, record)
                mode, suffix = self._mode, self._suffix
                if old := replaced_files(self.storage, self.folder, mode, suffix, record.new):
                    record = dataclasses.replace(record, old=old)
                    self._save(name, record)
            self._finishing.each(place, list(moves.items()), job_folder)
            self._monitor.check()
            self.discard(job)
        except BaseException:
            with contextlib.suppress(DriverError):  # then the record stays, for the next COPY
                self._undo(name, record)
            raise
        if not is_one_move:
            self._commit(name, record)
        return record.rows

    def _claim(self, name: str, record: _Record) -> None:
        """One COPY publishes at a time. Of two that see each other, both step back."""
        for round in itertools.count():
            self._save(name, record)
            if self._states().keys() == {name}:
                return
            self._finishing.remove(self._path(name, _PLACING))
            self._settle(lambda: False)
            self.storage.pause(random.uniform(0, 0.05 * 2 ** min(round, 6)))

    def _commit(self, name: str, record: _Record) -> None:
        try:
            if record.old:
                self._finishing.move(self._path(name, _PLACING), self._path(name, _PLACED))
            else:
                self._finishing.stat(self._path(name, _PLACING))
        except NotFound:
            raise InvalidState(
                f"another COPY to {self.folder} took this one for dead; run it again",
                file=self.folder,
            ) from None
        self._remove(name, record.old)

    def _undo(self, name: str, record: _Record) -> None:
        self.discard(record.job)  # first, so that no move can follow
        self._remove(name, record.new)

    def _remove(self, name: str, files: Sequence[str]) -> None:
        """Some files, and then the record that lists them."""
        paths = [f"{self.folder}/{file}" for file in files]
        self._finishing.remove(*paths)
        for subfolder in set(map(os.path.dirname, paths)):
            self._finishing.prune(subfolder, self.folder)
        for state in _STATES:
            self._finishing.remove(self._path(name, state))
        self._finishing.prune(f"{self.folder}/{PUBLISHING}", self._existing or "/")

    def _settle(self, reads_folder: Callable[[], bool]) -> int | None:
        """Wait for each COPY that is publishing, and finish or undo those that have died."""
        rows, names = None, set(self._states())
        while names and (names := names & self._states().keys()):
            name = min(names)
            try:
                state, record = self._outwait(name)
                if state == _PLACING:
                    self._finishing.move(self._path(name, state), self._path(name, _UNDOING))
            except NotFound:  # it has moved on, or another COPY is mending it
                continue
            if state != _PLACED:
                self._undo(name, record)
                continue
            # To run again over its own output would be to apply the statement twice.
            if record.statement == self._statement and reads_folder():
                rows = record.rows
            self.discard(record.job)
            self._remove(name, record.old)
        return rows

    def _outwait(self, name: str) -> tuple[str, _Record]:
        """Its state once its writer is dead, or has moved no file for a long time."""
        progress, deadline, pause = None, 0.0, 0.01
        while state := self._states().get(name):
            is_ours = process_of(name) == os.getpid()
            if has_died(name) or (is_ours and name not in _being_published):
                return state, self._load(name, state)
            if time.monotonic() > deadline:
                record = self._load(name, state)
                pending = self.storage.files_below(pending_folder(self.folder, record.job))
                if progress == (state, len(pending)):
                    return state, record
                progress, deadline = (state, len(pending)), time.monotonic() + self.storage.timeout
            self.storage.pause(pause := min(2 * pause, 1))
        raise NotFound(f"the record {name} is gone")

    def _states(self) -> dict[str, str]:
        records = self.storage.list_folder(f"{self.folder}/{PUBLISHING}").files
        pairs = [os.path.basename(record.path).partition(".")[::2] for record in records]
        return {name: state for state in _STATES for name, suffix in pairs if suffix == state}

    def _path(self, name: str, state: str) -> str:
        return f"{self.folder}/{PUBLISHING}/{name}.{state}"

    def _save(self, name: str, record: _Record) -> None:
        # Hidden first: a file that a kill cut short would shut the folder, and say nothing.
        pending = f"{pending_folder(self.folder, record.job)}/{name}.record"
        with self._finishing.create(pending) as sink:
            sink.write(json.dumps(dataclasses.asdict(record)).encode())
        self._finishing.move(pending, self._path(name, _PLACING))

    def _load(self, name: str, state: str) -> _Record:
        path = self._path(name, state)
        with self.storage.stream(self.storage.stat(path)) as source:
            text = source.read()
        try:
            record = _Record(**json.loads(text))
            pending_folder(self.folder, record.job)
            mark = name.rpartition("-")[2]
            if (
                record.version != _VERSION
                or type(record.rows) is not int
                or not _are_visible([*record.new, *record.old])
                or not all(os.path.basename(new).startswith(f"{mark}-") for new in record.new)
            ):
                raise ValueError
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InvalidData(
                f"the record of a COPY, {path}, is damaged or of a newer version", file=path
            ) from None
        check_below(self.folder, record.old)
        return record


def _moves(files: Sequence[PendingFile], mark: str, suffix: str) -> dict[str, str]:
    """The name that each file is published under. Names sort as the files are given."""
    names = [file.name for file in files]
    if not _are_visible(names) or not all(name.endswith(PENDING_SUFFIX) for name in names):
        raise InvalidArgument("a receipt names a file that no COPY has written")
    if len(set(names)) < len(names):
        raise InvalidArgument("a receipt is given twice")
    # One file without rows is enough to keep the columns.
    names = [file.name for file in files if file.rows] or names[:1]
    digits = max(len(str(len(names))), 5)
    return {
        name: os.path.join(os.path.dirname(name), f"{mark}-{number:0{digits}}{suffix}")
        for number, name in enumerate(names)
    }


def _are_visible(names: Iterable[str]) -> bool:
    """And so below the folder, since `..` is hidden."""
    return all(part and not is_hidden(part) for name in names for part in name.split("/"))
