"""Starts the engine's threads, which all queries of a process share.

By itself the engine has one for each core, so that a few readers which wait for a slow store, or a
few cancelled joins which are still finishing a batch, would stop every other query. Nothing in the
binding lets such work give its thread back, so the engine gets many spare ones.
"""

import asyncio
import contextlib
import os
import resource
import threading

from datafusion import SessionContext

from ..options import core_count
from .control_groups import tightest_limit

_POOL_SIZE = "TOKIO_WORKER_THREADS"
_SPARE_THREADS = 256
_SHARES_OF_A_LIMIT = 64  # the host program and other workers need threads too
_THREAD_BYTES = 2 * 2**20


def start_engine() -> None:
    """The wrapper makes its two pools at their first use, in the size that the environment says."""
    with contextlib.ExitStack() as restore:
        if _POOL_SIZE not in os.environ:
            os.environ[_POOL_SIZE] = str(core_count() + _spare_threads())
            restore.callback(os.environ.pop, _POOL_SIZE)
        # The caller's thread may have an event loop of its own.
        starter = threading.Thread(target=lambda: asyncio.run(_use_both_pools()))
        starter.start()
        starter.join()


async def _use_both_pools() -> None:
    await anext(SessionContext().sql("SELECT 1").execute_stream())


def _spare_threads() -> int:
    limits = (
        tightest_limit("pids", "pids.max") or 0,
        resource.getrlimit(resource.RLIMIT_NPROC)[0],
        resource.getrlimit(resource.RLIMIT_AS)[0] // _THREAD_BYTES,
    )
    return min([_SPARE_THREADS, *(limit // _SHARES_OF_A_LIMIT for limit in limits if limit > 0)])
