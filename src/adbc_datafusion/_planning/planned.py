"""Plans a statement once: reads it, lowers it, and applies the rules."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from .._engine.bindings import Binding
from .._engine.plan import nodes
from .._engine.plan.base import Plan, plans_in
from .._engine.plan.columns import Columns
from .._engine.plan.rebuilding import rebuild
from .._engine.session import Frame, Session
from .._rules import RULES, Effects, apply
from .._sources.base import Scan
from .statement import Statement
from .struct_fields import fields_read
from .text_uses import lower_statement
from .variant_paths import push_paths

EXPLAIN_SCHEMA = pa.schema([("plan_type", pa.string()), ("plan", pa.string())])
_KEEP_ORDER = (nodes.Projection, nodes.Filter, nodes.Limit, nodes.Unnest, nodes.Table)


@dataclass(frozen=True)
class Planned:
    plans: Sequence[Plan]
    """All of its nodes that are plans, parents first."""
    columns: Columns
    effects: Effects
    schema: pa.Schema
    explain: str
    fields: Mapping[str, pa.Schema]
    """What the plan reads of each table, by its key."""
    scans: Mapping[str, Scan]
    """A survey can narrow them further."""

    @property
    def session(self) -> Session:
        """The one that it was planned in, which has its functions."""
        return self.columns.session

    def moved_to(self, session: Session) -> "Planned":
        """The same plan, for another execution."""
        session.take_over(self.session)
        return replace(self, columns=self.columns.copy_for(session))

    def holds(self, *kinds: type[Plan]) -> bool:
        return any(isinstance(plan, kinds) for plan in self.plans)

    @property
    def lists_recursion(self) -> bool:
        """Whether its rows are those of a recursion, which people expect level by level."""
        shaping = next((plan for plan in self.plans if not isinstance(plan, _KEEP_ORDER)), None)
        return isinstance(shaping, nodes.Recursion)

    def frame(self, session: Session, bindings: Mapping[str, Binding]) -> Frame:
        """Over these rows for its tables, in a session that has its functions."""

        @functools.cache
        def scan(key: str) -> Frame:
            return bindings[key].with_only(set(self.fields[key].names)).frame(session)

        for name in self.effects.skipped:
            session.context.remove_optimizer_rule(name)
        with session.errors:
            return rebuild(self.plans, self.columns, session, scan)


def _takes_first_rows(plan: Plan) -> bool:
    if not isinstance(plan, nodes.Limit):
        return False
    return plan.drops_rows and all(isinstance(below, _KEEP_ORDER) for below in plans_in(plan))


def plan_statement(statement: Statement, session: Session) -> Planned:
    scope, lowered = lower_statement(statement, session)
    with session.errors:
        root, effects = apply(RULES, lowered.root, lowered.columns, scope)
    root, paths = push_paths(root, lowered.columns, statement.tables.sources, scope.variants)
    plans = plans_in(root)
    read: dict[str, dict[str, pa.Field]] = {}
    for table in (plan for plan in plans if isinstance(plan, nodes.Table)):
        read.setdefault(table.key, {}).update((f.name, f) for f in table.columns.values())
    ordered = all(isinstance(plan, _KEEP_ORDER) for plan in plans)
    any_order = not ordered and not any(map(_takes_first_rows, plans))
    has_structs = any(f.type.num_fields for fields in read.values() for f in fields.values())
    wildcard, parts = statement.selects_all(), fields_read(root) if has_structs else {}
    scans = {
        key: Scan(
            pushed_paths=paths.get(key, ()),
            ordered=ordered,
            any_order=any_order,
            columns=frozenset(fields),
            wildcard=wildcard,
            fields=parts.get(key, {}),
        )
        for key, fields in read.items()
    }
    explain = statement.query.explain
    schema = EXPLAIN_SCHEMA if explain else scope.result_schema(lowered.schema)
    fields = {key: pa.schema(found.values()) for key, found in read.items()}
    return Planned(plans, lowered.columns, effects, schema, explain, fields, scans)
