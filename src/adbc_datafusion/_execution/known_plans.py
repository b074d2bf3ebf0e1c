"""A worker opens many descriptors of one statement, and plans only the first."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._planning.narrowing import Narrowing
from .._planning.planned import Planned
from .._planning.survey import Survey
from .._proto.partition_pb2 import Partition


@dataclass
class Known:
    plan: Planned | None = None
    survey: Survey | None = None


def known_of(
    message: Partition, narrowings: Sequence[Narrowing], settings: Mapping[str, str]
) -> Known:
    """By all that a plan depends on: the descriptor but for its splits, and what goes on top."""
    common = Partition()
    common.CopyFrom(message)
    for table in common.tables:
        table.ClearField("splits")
    for narrowing in narrowings:
        query = narrowing.query.payload if narrowing.query else b""
        common.narrowings.extend([query, narrowing.to_bytes()])
    common.settings.update(settings)
    return _known(hashlib.sha256(common.SerializeToString(deterministic=True)).digest())


@functools.lru_cache(maxsize=8)
def _known(digest: bytes) -> Known:
    return Known()
