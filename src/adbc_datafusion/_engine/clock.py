"""Pins the clock functions, since every worker would otherwise read its own time."""

import re

import pyarrow as pa

from .session import Session

_MENTION = re.compile(rb"now|today|current_(?:timestamp|date|time)", re.IGNORECASE)


def may_read_clock(plan: bytes) -> bool:
    return _MENTION.search(plan) is not None


def pin_clock(session: Session, start_time_ns: int, time_zone: str) -> None:
    instant = pa.array([start_time_ns], pa.timestamp("ns", time_zone))
    date = instant.cast(pa.date32())
    values = {
        "now": instant,
        "current_timestamp": instant,
        "current_date": date,
        "today": date,
        "current_time": instant.cast(pa.time64("ns")),
    }
    for name, value in values.items():
        session.register_constant(name, value)
