"""The text that a table's schema is inferred from."""

import contextlib
import math
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Sequence

from ..._archive import Bundle, Entry
from .. import hive
from .entries import Entries, EntryTable
from .entries_census import PREVIEW_FILES, SAMPLE_BYTES, note_keys
from .entries_files import DataFile

_MAX_LATER_FILES = 32
_BYTES_OF_A_LATER_FILE = 512 << 10


class Sample:
    """All of a table's first 64 MiB, then the starts of some files spread over the rest.

    For a preview of a remote table, it is only the first few files, and enough to hold its rows.
    """

    def __init__(
        self,
        table: EntryTable,
        everything: bool = False,
        is_known: Callable[[DataFile], bool] = lambda file: False,
        indexed: Container[DataFile] = (),
        bundles: bool = False,
    ) -> None:
        """`is_known` is asked of each file in turn, and spares reading it. It can only hold for
        those that are `indexed`, so they are not fetched ahead.
        """
        self._is_known, self._indexed, self._bundles = is_known, indexed, bundles
        self._table = table
        self._budget = math.inf if everything else SAMPLE_BYTES
        self._is_preview = table.is_preview and not everything
        self._lines = 0
        """Counted only for a preview."""
        self._keys: dict[str, hive.Keys] = {}
        self.is_complete = True
        """Whether nothing was left out. It is known once `entries` has ended."""

    def entries(self) -> Entries:
        """An entry whose `chunks` stop early, perhaps inside a row, has `is_cut_short` set then."""
        table, count = self._table, 0
        wanted_lines = table.context.preview_rows or 0
        with contextlib.closing(self._ahead(table.files)) as files:
            for count, file in enumerate(files, 1):
                if not self._is_known(file):
                    yield from self._within_budget(file)
                if (
                    self._is_preview
                    and count >= PREVIEW_FILES
                    and self._lines - count >= wanted_lines
                ):
                    self.is_complete = False
                if not self.is_complete:
                    break
        table.census.learn(self._keys.values(), table.context)
        later = [f for f in table.files[count:] if not (self._is_preview or self._is_known(f))]
        # From the end, so that the last file, which is often the newest, is among them.
        later = later[:: -(len(later) // _MAX_LATER_FILES + 1)][::-1]
        with contextlib.closing(self._ahead(later)) as files:
            for file in files:
                self._budget = _BYTES_OF_A_LATER_FILE
                yield from self._within_budget(file)

    def _ahead(self, files: Sequence[DataFile]) -> Generator[DataFile, None, None]:
        storage, indexed = self._table.context.storage, self._indexed
        return storage.ahead(files, lambda file: None if file in indexed else file.file)

    def _within_budget(self, file: DataFile) -> Entries:
        with contextlib.closing(self._table.sample(file, self._bundles)) as entries:
            for entry in entries:
                note_keys(entry.name, self._keys)
                if self._budget <= 0:
                    self.is_complete = False
                    return
                if entry.whole is None and not isinstance(entry, Bundle):
                    entry.chunks = self._limited(entry, entry.chunks)
                else:
                    self._spend(len(entry.whole or ()) or entry.size or 0, entry.whole)
                yield entry
                if entry.is_cut_short:
                    return

    def _limited(self, entry: Entry, chunks: Iterable[memoryview]) -> Iterator[memoryview]:
        for number, chunk in enumerate(chunks):
            # Even with little budget left, an entry's header and first rows are worth having.
            if self._budget <= 0 and number > 1:
                self.is_complete, entry.is_cut_short = False, True
                return
            self._spend(len(chunk), chunk)
            yield chunk

    def _spend(self, size: int, text: memoryview | None) -> None:
        self._budget -= size
        if self._is_preview and text is not None:
            self._lines += bytes(text).count(b"\n")
