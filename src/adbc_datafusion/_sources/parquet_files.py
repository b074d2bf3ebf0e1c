"""What Parquet, Iceberg and Delta Lake tables share: splits that are ranges of row groups."""

import contextlib
import dataclasses
import functools
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from .._engine.bindings import BatchBinding, Binding
from .._engine.union import UnionBinding
from .._errors import InvalidArgument, InvalidData
from .._parquet import FileReader, Footer, VariantPath, read_footers
from .._parquet.reader import batches_without_columns
from .._predicates import ANYTHING
from .._storage import FileInfo, is_url
from .._storage.backend import CONCURRENT_REQUESTS
from .._storage.responses import RECORDED
from .._storage.small_files import SMALL_FILE_BYTES
from .base import Scan, Source, SourceContext, Split
from .parquet_native import bind_natively
from .parquet_scan import (
    Portion,
    bind_portions,
    cut_by_row_groups,
    deal,
    read_portion,
    variant_paths,
    with_paths,
)


class ParquetFiles(Source):
    """A split is a file or a range of its row groups. To open one is to read its footer."""

    computes_variant_paths = True

    def __init__(
        self,
        schema: pa.Schema,
        context: SourceContext,
        pruning: bool = True,
        size_hint: int | None = None,
    ) -> None:
        self.schema = schema
        self._context = context
        self._pruning = pruning
        self._size_hint = size_hint
        self._opened_for: Scan | None = None
        self._opened: dict[Split, Portion] = {}

    @abstractmethod
    def _reader(self, split: Split, footer: Footer, paths: Sequence[VariantPath]) -> FileReader:
        """The split's detail may come from a descriptor."""

    def _file_rows(self, split: Split) -> int | None:
        """How many rows the split's whole file gives, if that is known without opening it."""
        return None

    def _is_plain(self, reader: FileReader, columns: frozenset[str]) -> bool:
        """Whether reading every row of the file, and these columns by their names, is right."""
        return True

    def cut(self, split: Split, max_weight: int, scan: Scan) -> list[Split]:
        if split.weight <= max_weight:
            return [split]
        (portion,) = self._open([split], scan)
        ranges = cut_by_row_groups(portion, max_weight)
        if len(ranges) == 1:
            return [split]
        return [dataclasses.replace(split, start=s, end=e, weight=w) for s, e, w in ranges]

    def bind(self, splits: Sequence[Split], scan: Scan) -> Binding:
        context = self._context
        schema = with_paths(self.schema, variant_paths(scan, context))
        later = self._to_open_later(splits, scan)
        portions = self._with_rows(self._open([s for s in splits if s not in later], scan))
        if not later and (native := self._bind_natively(portions, scan)):
            return native
        waiting, weights = list(later), [split.weight for split in later]
        context.monitor.count("bytes_planned", sum(weights))
        readers = [
            functools.partial(self._open_and_read, [waiting[at] for at in run], scan)
            for run in deal(weights, context.threads)
        ]
        return BatchBinding(schema, [*bind_portions(schema, portions, context).readers, *readers])

    def _pruned(
        self, splits: Sequence[Split], footers: Mapping[FileInfo, Footer], scan: Scan
    ) -> list[Split]:
        """Without the files that these footers rule out, and weighed by what is left of others."""
        self._opened_for, self._opened = scan, {}
        kept = []
        for split in splits:
            self._context.monitor.check()
            if (footer := footers.get(_file_of(split))) is None:
                kept.append(split)
            elif self._with_rows([portion := self._portion(split, footer, scan)]):
                kept.append(dataclasses.replace(split, weight=portion.weight))
                self._opened[kept[-1]] = portion
        return kept

    def _to_open_later(self, splits: Sequence[Split], scan: Scan) -> dict[Split, None]:
        """Remote files that are too small a part of the scan to be shared between threads.

        A query that stops early, or only counts, then leaves most of them alone. The first file is
        opened now all the same, to learn how long the rows are.
        """
        share = sum(split.weight for split in splits) / (2 * self._context.threads)
        only_counts = scan.columns == frozenset()
        return {
            split: None
            for position, split in enumerate(splits)
            if is_url(_file_of(split).path)
            and split not in self._opened
            and ((position and split.weight <= share) or (only_counts and self._rows(split)))
        }

    def _open_and_read(
        self, splits: Sequence[Split], scan: Scan, columns: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        context = self._context
        counted = [(split, None if columns else self._rows(split)) for split in splits]
        yield from batches_without_columns(sum(rows or 0 for _, rows in counted))
        unread = [split for split, rows in counted if rows is None]
        known = 0
        with contextlib.closing(context.storage.ahead(unread, _file_of)) as ahead:
            for position, split in enumerate(ahead):
                if position == known:
                    known += min(position + 1, CONCURRENT_REQUESTS)
                    self._fetch_large_footers(unread[position:known])
                for portion in self._with_rows(self._open([split], scan)):
                    yield from read_portion(portion, context, columns)

    def _fetch_large_footers(self, splits: Sequence[Split]) -> None:
        """Into the cache, all at once. Storage fetches only the small files ahead."""
        files = [file for file in map(_file_of, splits) if file.size > SMALL_FILE_BYTES]
        with contextlib.suppress(InvalidData):  # it is raised again when the file is opened
            read_footers(self._context.storage, files, self._context.monitor, self._size_hint)

    def _rows(self, split: Split) -> int | None:
        return self._file_rows(split) if (split.start, split.end) == (0, None) else None

    def _open(self, splits: Sequence[Split], scan: Scan) -> list[Portion]:
        if scan is self._opened_for and all(split in self._opened for split in splits):
            return [self._opened[split] for split in splits]
        storage, monitor = self._context.storage, self._context.monitor
        files = [_file_of(split) for split in splits]
        try:
            footers = read_footers(storage, files, monitor, self._size_hint)
        except InvalidData:
            if not all(file.version.startswith(RECORDED) for file in files):
                raise
            # Some writers of tables have recorded wrong sizes.
            actual = storage.stat_all([file.path for file in files])
            footers = read_footers(storage, actual, monitor, self._size_hint)
        return [self._portion(s, footer, scan) for s, footer in zip(splits, footers, strict=True)]

    def _portion(self, split: Split, footer: Footer, scan: Scan) -> Portion:
        count = len(footer.group_rows)
        span = range(split.start, count if split.end is None else split.end)
        if not 0 <= span.start <= span.stop <= count:
            raise InvalidArgument(f"a split names row groups that {footer.file.path} does not have")
        self.widest_row = max(self.widest_row, sum(footer.long_columns.values()))
        reader = self._reader(split, footer, variant_paths(scan, self._context))
        predicate = scan.predicate if self._pruning else ANYTHING
        groups = reader.row_groups(predicate, span.start, span.stop)
        self._context.monitor.count("row_groups_skipped", len(span) - len(groups))
        return Portion(reader, span, groups, predicate)

    def _with_rows(self, portions: Sequence[Portion]) -> list[Portion]:
        kept = [portion for portion in portions if portion.groups]
        self._context.monitor.count("files_skipped", len(portions) - len(kept))
        return kept

    def _bind_natively(self, portions: Sequence[Portion], scan: Scan) -> Binding | None:
        """The engine scans the plain files, beside our reader for the others."""
        columns = frozenset(self.schema.names) if scan.columns is None else scan.columns
        plain: list[Portion] = []
        others: list[Portion] = []
        for portion in portions:
            (plain if self._is_plain(portion.reader, columns) else others).append(portion)
        # `UnionBinding` takes neither nested columns nor parts of files.
        if others and (
            any(pa.types.is_nested(f.type) for f in self.schema if f.name in columns)
            or any(len(portion.span) < len(portion.reader.footer.group_rows) for portion in plain)
        ):
            return None
        context = self._context
        native = bind_natively(self.schema, plain, scan, context, self._pruning, self._size_hint)
        if native and others:
            return UnionBinding(native, bind_portions(self.schema, others, context))
        return native


def _file_of(split: Split) -> FileInfo:
    if split.file is None:
        raise InvalidArgument("a split of a Parquet table names no file")
    return split.file
