"""Runs a query, or one partition of it."""

import dataclasses
from collections.abc import Callable, Mapping

from .._engine.bindings import BatchBinding, Binding
from .._engine.explained import Explained
from .._engine.large_stack import on_large_stack
from .._engine.native_run import RangesRefused
from .._engine.plan.nodes import Unnest
from .._engine.session import Frame, Session
from .._engine.settings import ROUND_ROBIN
from .._engine.stream import BatchStream
from .._monitor import Monitor
from .._planning.survey import Survey
from .._sources.base import Scan
from .environment import Environment, Request
from .job import Job

# A filter then passes on the sources' batches, which are bounded in bytes, and gathers none.
_STREAMING_ROWS = 64


def run_query(environment: Environment, request: Request, monitor: Monitor) -> BatchStream:
    """Plans now, and reads as the result is read."""
    job = Job(environment, request, monitor.child())
    job.check_bound()
    return on_large_stack(lambda: _start(job, job.survey_for_binding()), monitor)


def _start(job: Job, survey: Survey) -> BatchStream:
    session, frame = bind(job, survey)
    if job.plan.explain:
        return Explained(session, frame, survey.schema, job.plan.explain, job.plan.effects.fired)
    try:
        return BatchStream(session, frame, survey.schema)
    except RangesRefused:
        scans = {key: dataclasses.replace(s, ordered=False) for key, s in survey.scans.items()}
        return _start(job, dataclasses.replace(survey, scans=scans))


def bind(
    job: Job,
    survey: Survey,
    settings: Mapping[str, str] | None = None,
    rows: Callable[[str, Scan], Binding] | None = None,
) -> tuple[Session, Frame]:
    """The plan over the splits of its sources, or over other `rows` for them."""
    plan, sources = job.plan, job.statement.tables.sources

    def splits_of(key: str, scan: Scan) -> Binding:
        splits = job.splits(key, survey.scans.get(key))
        job.monitor.count("splits", len(splits))
        return sources[key].bind(splits, scan)

    scans = {**plan.scans, **survey.scans}
    bindings = {key: (rows or splits_of)(key, scan) for key, scan in scans.items()}
    ordered = any(scan.ordered for scan in survey.scans.values())
    streams = (
        ordered
        and not plan.holds(Unnest)
        and all(isinstance(b, BatchBinding) for b in bindings.values())
    )
    fixed = {ROUND_ROBIN: "false"} if ordered or plan.lists_recursion else {}
    fixed.update(settings or {})
    session = job.session(_STREAMING_ROWS if streams else None, **fixed)
    return session, plan.frame(session, bindings)
