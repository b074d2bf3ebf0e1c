"""The memory that the engine may use, and the settings under which it keeps to that."""

import functools
from collections.abc import Mapping

from datafusion import RuntimeEnvBuilder

from ..options import core_count
from .control_groups import tightest_limit
from .settings import BATCH_SIZE, TARGET_PARTITIONS

_MIB = 2**20
_LARGEST_BATCH_BYTES = 32 * _MIB
_USUAL_BATCH_ROWS = 8192
_BATCH_BYTES = 8 * _MIB
_USUAL_ROW_BYTES = 256
_HASH_JOINS = "datafusion.optimizer.prefer_hash_join"
# Parallel sorts take the whole pool between them, and the merge above them cannot spill.
_PARTITION_BYTES = 256 * _MIB
_BATCHES_IN_A_PARTITION = 64
_MERGE_RESERVE = "datafusion.execution.sort_spill_reservation_bytes"
_USUAL_MERGE_RESERVE_BYTES = 10 * _MIB
# Each batch that comes of sorting several in place counts the string buffers of them all.
_IN_PLACE = "datafusion.execution.sort_in_place_threshold_bytes"
_USUAL_IN_PLACE_BYTES = _MIB
# The engine does not count the interpreter, the readers or the batches between its operators.
_UNCOUNTED_BYTES = 384 * _MIB
_COUNTED_SHARE = 0.6


def runtime(limit: int | None) -> RuntimeEnvBuilder | None:
    """A limit is one statement's. Without one, all statements share what the container allows."""
    return _container_runtime() if limit is None else _spilling_runtime(limit)


def fitting_settings(
    limit: int | None, widest_row: int = 0, given: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Defaults under which rows of up to `widest_row` bytes stream, and sorts finish."""
    settings, batch_bytes = {}, _BATCH_BYTES
    if (limit := limit or container_limit()) is not None:
        # The engine plans the join that can spill only where it has two partitions.
        least = 2 if (given or {}).get(_HASH_JOINS, "").lower() == "false" else 1
        partitions = max(least, min(core_count(), limit // _PARTITION_BYTES))
        share = limit // partitions
        batch_bytes = min(batch_bytes, share // _BATCHES_IN_A_PARTITION)
        reserve = min(share // 16, _USUAL_MERGE_RESERVE_BYTES)
        in_place = min(batch_bytes // 4, _USUAL_IN_PLACE_BYTES)
        settings = {TARGET_PARTITIONS: partitions, _MERGE_RESERVE: reserve, _IN_PLACE: in_place}
    rows = batch_bytes // max(widest_row, _USUAL_ROW_BYTES)
    if rows < _USUAL_BATCH_ROWS:
        settings[BATCH_SIZE] = max(rows, 1)
    return {key: str(value) for key, value in settings.items()}


def largest_batch(limit: int | None) -> int:
    """The most bytes that a reader may give at once."""
    return min(_LARGEST_BATCH_BYTES, (limit or 2**62) // _BATCHES_IN_A_PARTITION + 1)


@functools.cache
def container_limit() -> int | None:
    """The engine's share of the tightest limit on this process's control groups."""
    if (limit := tightest_limit("memory", "memory.max", "memory.limit_in_bytes")) is None:
        return None
    return max(int((limit - _UNCOUNTED_BYTES) * _COUNTED_SHARE), 32 * _MIB)


@functools.cache
def _container_runtime() -> RuntimeEnvBuilder | None:
    """Sessions that are built from one builder share its pool."""
    return None if (limit := container_limit()) is None else _spilling_runtime(limit)


def _spilling_runtime(limit: int) -> RuntimeEnvBuilder:
    return RuntimeEnvBuilder().with_disk_manager_os().with_fair_spill_pool(limit)
