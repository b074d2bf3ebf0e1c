"""Ranges of row groups: cut for fan-out, and dealt to readers that feed the engine."""

import contextlib
import functools
import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import pyarrow as pa

from .._archive.parallel import side_by_side
from .._engine.bindings import BatchBinding
from .._parquet import FileReader, VariantPath
from .._predicates import Predicate
from .._variant import PRESENCE, parse_path, target_field
from .base import Scan, SourceContext


@dataclass(frozen=True)
class Portion:
    """A range of one file's row groups."""

    reader: FileReader
    span: range
    groups: Sequence[int]
    """Those of `span` that pruning has left."""
    predicate: Predicate
    is_first: bool = True
    """False for the rest of a file that another reader starts."""

    @property
    def weight(self) -> int:
        return sum(_weights(self))


def variant_paths(scan: Scan, context: SourceContext) -> list[VariantPath]:
    return [
        VariantPath(
            target_field(pushed.name, pushed.type_name),
            pushed.column,
            parse_path(pushed.path),
            context.time_zone,
            pushed.error_column,
            pushed.type_name == PRESENCE,
            pushed.raises,
        )
        for pushed in scan.pushed_paths
    ]


def with_paths(schema: pa.Schema, paths: Sequence[VariantPath]) -> pa.Schema:
    """The columns of a binding that computes `paths`."""
    return pa.schema([*schema, *(field for path in paths for field in path.fields)])


def cut_by_row_groups(portion: Portion, max_weight: int) -> list[tuple[int, int, int]]:
    """The start, end and weight of ranges that cover the portion's groups."""
    ranges: list[tuple[int, int, int]] = []
    for group, weight in zip(portion.groups, _weights(portion), strict=True):
        # A group goes with the range before it when most of it still fits.
        if ranges and ranges[-1][2] + weight // 2 <= max_weight:
            ranges[-1] = ranges[-1][0], group + 1, ranges[-1][2] + weight
        else:
            ranges.append((group, group + 1, weight))
    return ranges


def deal(weights: Sequence[int], hands: int) -> list[list[int]]:
    """The positions of `weights`, in at most `hands` runs of about equal weight."""
    total, before = sum(weights) or 1, 0
    runs: dict[int, list[int]] = {}
    for position, weight in enumerate(weights):
        runs.setdefault((before + weight // 2) * hands // total, []).append(position)
        before += weight
    return list(runs.values())


def read_portion(
    portion: Portion, context: SourceContext, columns: Sequence[str]
) -> Iterator[pa.RecordBatch]:
    context.monitor.count("files_read", portion.is_first)
    storage, monitor = context.storage, context.monitor
    for _, batch in portion.reader.read(
        storage, monitor, columns, portion.groups, portion.predicate
    ):
        yield batch


def bind_portions(
    schema: pa.Schema, portions: Sequence[Portion], context: SourceContext
) -> BatchBinding:
    def read(run: Sequence[Portion], columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        # The engine pulls from many threads, and Arrow's allocator would keep a batch for each.
        return side_by_side([batches_of(run, columns)], 1, lambda _: 1, 1, in_order=True)

    def batches_of(
        run: Sequence[Portion], columns: Sequence[str]
    ) -> Generator[pa.RecordBatch, None, None]:
        # Without columns, the footers say all.
        ahead = context.storage.ahead(run, lambda p: p.reader.footer.file if columns else None)
        with contextlib.closing(ahead):
            for portion in ahead:
                yield from read_portion(portion, context, columns)

    groups = [
        (number, group) for number, portion in enumerate(portions) for group in portion.groups
    ]
    weights = [weight for portion in portions for weight in _weights(portion)]
    readers = []
    for run in deal(weights, context.threads):
        parts = []
        for number, own in itertools.groupby((groups[at] for at in run), key=itemgetter(0)):
            portion, taken = portions[number], [group for _, group in own]
            parts.append(replace(portion, groups=taken, is_first=taken[0] == portion.groups[0]))
        readers.append(functools.partial(read, parts))
    context.monitor.count("bytes_planned", sum(weights))
    return BatchBinding(schema, readers)


def _weights(portion: Portion) -> list[int]:
    weights = portion.reader.footer.group_weights()
    return [weights[group] for group in portion.groups]
