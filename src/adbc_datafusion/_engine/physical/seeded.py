"""`random()` and `uuid()` that give a task the same values whenever it runs.

Some readers of a task that is run again have taken its first attempt, and others take its second.
With other values, a row would go to two buckets or to none.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from ..session import Session
from . import build
from .nodes import Node

_UUID_DIGITS = [place for place in range(36) if place not in (8, 13, 18, 23)]
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)


def _random(generator: np.random.Generator, rows: pa.Array) -> pa.Array:
    return pa.array(generator.random(len(rows)))


def _uuid(generator: np.random.Generator, rows: pa.Array) -> pa.Array:
    digits = generator.integers(16, size=(len(rows), 32), dtype=np.uint8)
    digits[:, 12], digits[:, 16] = 4, digits[:, 16] & 3 | 8  # version 4, of RFC 9562
    text = np.full((len(rows), 36), ord("-"), np.uint8)
    text[:, _UUID_DIGITS] = _HEX[digits]
    return pa.array(text.view("S36").ravel(), pa.binary()).cast(pa.string())


VOLATILE: dict[str, tuple[Callable[..., pa.Array], pa.DataType]] = {
    "random": (_random, pa.float64()),
    "uuid": (_uuid, pa.string()),
}


def with_seeded_calls(session: Session, plan: Node, seed: Sequence[int]) -> Node:
    """Each call gets a generator of its own."""
    if not any(node.calls(*VOLATILE) for node in plan.walk()):
        return plan
    plan = Node.parse(plan.to_message().copy())
    seeds = np.random.SeedSequence(seed)
    for original, (function, kind) in VOLATILE.items():
        for call in [call for node in plan.walk() for call in node.calls(original)]:
            name = session.fresh_name(original)
            draw = functools.partial(function, np.random.default_rng(seeds.spawn(1)[0]))
            rows = pa.field("rows", pa.bool_())
            session.register_function(name, draw, [rows], pa.field(name, kind), "volatile")
            call.fields = build.call(name, kind, build.literal(True)).fields
    return plan
