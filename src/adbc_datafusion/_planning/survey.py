"""Optimizes a plan over stand-ins, to learn which columns and filters reach each table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa

from .._engine.bindings import StandIn
from .._engine.plan.base import Plan, plans_in
from .._engine.plan.codec import decode
from .._engine.plan.nodes import Explain, ListingScan
from .._predicates import all_of, any_of
from .._sources.base import Scan
from .planned import Planned
from .predicates import PredicateReader
from .variant_paths import without_errors


@dataclass(frozen=True)
class Survey:
    schema: pa.Schema
    scans: Mapping[str, Scan]
    """By source key. A table that the optimizer dropped is absent."""
    plan: Plan | None = None
    """The optimized plan, as it is decoded. Without one, nothing is pruned."""
    key_by_url: Mapping[str, str] = field(default_factory=dict)

    def key_of(self, node: Plan) -> str | None:
        """The source that a plan node scans."""
        return self.key_by_url.get(node.paths[0]) if isinstance(node, ListingScan) else None


def survey(planned: Planned) -> Survey:
    session = planned.session
    stand_ins = {key: StandIn(planned.fields[key], n) for n, key in enumerate(planned.fields)}
    with session.errors:
        encoded = session.to_proto(session.optimized(planned.frame(session, stand_ins)))
        if encoded is None:
            return Survey(planned.schema, planned.scans)
        plan = decode(Plan, encoded)
        key_by_url = {stand_ins[key].url: key for key in planned.scans}
        found: dict[str, list[ListingScan]] = {}
        for node in plans_in(plan):
            if isinstance(node, ListingScan) and node.paths[0] in key_by_url:
                found.setdefault(key_by_url[node.paths[0]], []).append(node)
        scans = {key: _pruned(planned.scans[key], planned.fields[key], found[key]) for key in found}
    return Survey(planned.schema, scans, Explain(plan) if planned.explain else plan, key_by_url)


def _pruned(scan: Scan, schema: pa.Schema, nodes: list[ListingScan]) -> Scan:
    """A table that is scanned twice loses a split only when every scan rules it out."""
    terms = [all_of(list(map(PredicateReader(schema).read, node.filters))) for node in nodes]
    names = (node.projection.texts if node.projection else schema.names for node in nodes)
    predicate = without_errors(any_of(terms), scan.pushed_paths)
    return replace(scan, predicate=predicate, columns=frozenset().union(*names))
