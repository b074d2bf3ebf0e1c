"""Reads several files at once, since each inflates on only one core."""

from collections.abc import Callable, Generator, Iterator, Sequence

import pyarrow as pa

from ..._archive.names import work_per_byte
from ..._archive.parallel import side_by_side, without_reading_ahead
from ..._storage import is_url
from ..base import Split

Batches = Generator[pa.RecordBatch, None, None]
ShareReader = Callable[[Sequence[Split], int], Batches]
"""Takes some of the splits, and a number of threads."""

# Less work than this is not worth a thread of its own.
_LEAST_SHARE = 8 << 20
_SMALL_REMOTE_BYTES = 2 << 20
_BYTES_AHEAD, _BYTES_AHEAD_IN_ORDER = 1 << 20, 8 << 20
_MAX_SHARES_IN_ORDER = 4
# A share that is more than this part of one thread's work may be left to finish alone.
_LONGEST_TURN = 0.6


def read_shares(
    splits: Sequence[Split], read: ShareReader, threads: int, in_order: bool
) -> Batches:
    shares = list(_shares(splits))
    count = min(threads, len(shares), _MAX_SHARES_IN_ORDER if in_order else threads)
    if count < 2:
        return read(splits, threads)
    streams = (read(share, max(threads // count, 1 + in_order)) for share in shares)
    weights = [sum(split.weight for split in share) for share in shares]
    keeps_all_busy = not in_order and max(weights) * threads <= _LONGEST_TURN * sum(weights)
    return side_by_side(
        map(without_reading_ahead, streams) if keeps_all_busy else streams,
        count,
        lambda batch: batch.get_total_buffer_size() + batch.num_rows,
        _BYTES_AHEAD_IN_ORDER if in_order else _BYTES_AHEAD,
        in_order,
    )


def _shares(splits: Sequence[Split]) -> Iterator[Sequence[Split]]:
    """Runs of splits, each with enough to inflate. Small remote files are fetched many at a time
    within a run, and plain text needs no inflating, so neither ends one.
    """
    start = work = 0
    for end, split in enumerate(splits, 1):
        file = split.file
        if file and work_per_byte(file.path) > 1:
            work += split.weight * (file.size > _SMALL_REMOTE_BYTES or not is_url(file.path))
        if work >= _LEAST_SHARE or end == len(splits):
            yield splits[start:end]
            start, work = end, 0
