"""Small expressions and plans that rules build, and the tests for them."""

from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa

from .base import Expr, Node, Plan, inputs, walk_own
from .nodes import (
    NO_LIMIT,
    Aggregate,
    Alias,
    Binary,
    Branch,
    Case,
    Cast,
    Column,
    Filter,
    Function,
    Grouping,
    Join,
    JoinKind,
    Limit,
    Named,
    Projection,
    Recursion,
    Sort,
    Table,
    Union,
    Unnest,
    Window,
)
from .values import encode_type, literal

BARRIER = "greatest"
VOLATILE = frozenset(("random", "rand", "uuid"))
MIRRORED = {"Lt": "Gt", "LtEq": "GtEq", "Gt": "Lt", "GtEq": "LtEq"}
"""The comparisons of order, each with the one that means the same with its sides swapped."""
COMPARISONS = frozenset((*MIRRORED, "Eq", "NotEq", "IsDistinctFrom", "IsNotDistinctFrom"))

_PAD_LEFT, _PAD_RIGHT = (JoinKind.RIGHT, JoinKind.FULL), (JoinKind.LEFT, JoinKind.FULL)


def call(name: str, *arguments: Expr) -> Function:
    return Function(name, arguments)


def cast(value: Expr, kind: pa.DataType) -> Cast:
    return Cast(value, encode_type(kind))


def when(condition: Expr, value: Expr, otherwise: Expr | None = None) -> Case:
    return Case(None, [Branch(condition, value)], otherwise)


def chain(operator: str, terms: Sequence[Expr]) -> Expr:
    """`a And b And c`, or the term itself when there is one."""
    return terms[0] if len(terms) == 1 else Binary(operator, terms)


def terms_of(condition: Expr | None, operator: str = "And") -> list[Expr]:
    terms, pending = [], [condition] if condition else []
    while pending:
        if isinstance(term := pending.pop(), Binary) and term.operator == operator:
            pending += reversed(term.operands)
        else:
            terms.append(term)
    return terms


def barrier(value: Expr) -> Expr:
    """An identity that the optimizer does not see through. It takes any type that has an order."""
    return value if is_barrier(value) else call(BARRIER, value)


def is_barrier(node: Node) -> bool:
    return isinstance(node, Function) and node.name == BARRIER and len(node.arguments) == 1


def opaque_truth(bound: int = 2) -> Expr:
    """`random() < bound`: always true, which the optimizer cannot know."""
    return Binary("Lt", [call("random"), literal(float(bound))])


def hidden(value: Expr, number: int = 0) -> Expr:
    """An identity that the engine never takes for constant or sorted. It drops metadata.

    Two values that must not pass for equal need different numbers.
    """
    return when(opaque_truth(2 + number), value)


def opaque(value: Expr, kind: pa.DataType) -> Expr:
    """The cheapest identity for that type which the optimizer does not see through."""
    return hidden(value) if pa.types.is_nested(kind) else barrier(value)


def for_each_row(value: Expr) -> Expr:
    """An identity that gives an array where a CASE, such as `hidden`, would give one constant."""
    one = cast(call("cosh", call("random")), pa.int64())
    return call("array_element", call("make_array", value), one)


def fence(plan: Plan) -> Plan:
    """The same rows, under a LIMIT. The optimizer moves no filter through one."""
    return Limit(plan, NO_LIMIT)


def names_in(*roots: Node) -> list[str]:
    """The columns that these expressions read, or the expressions of these plans."""
    found = (node for root in roots for node in walk_own(root))
    return list(dict.fromkeys(node.name for node in found if isinstance(node, Column)))


def name_of(item: Expr) -> str:
    """Of an item, key or call of a lowered plan."""
    assert isinstance(item, Column | Alias)
    return item.name


def columns_of(plan: Plan) -> list[str]:
    """Of a lowered plan. Their order matters only for a `Projection`."""
    while isinstance(plan, Filter | Limit | Sort):
        plan = plan.input
    match plan:
        case Projection():
            return list(map(name_of, plan.items))
        case Table():
            return list(plan.columns)
        case Named():
            return list(plan.names)
        case Aggregate(keys=[Grouping() as sets]):
            return [*names_in(sets), plan.grouping_id, *map(name_of, plan.calls)]
        case Aggregate():
            return list(map(name_of, (*plan.keys, *plan.calls)))
        case Window():
            return [*columns_of(plan.input), *map(name_of, plan.calls)]
        case Join(kind=JoinKind.SEMI | JoinKind.ANTI | JoinKind.MARK):
            return columns_of(plan.left) + [plan.mark] * bool(plan.mark)
        case Join():
            return columns_of(plan.left) + columns_of(plan.right)
        case Union(inputs=[first, *_]) | Recursion(first=first):
            return columns_of(first)
        case Unnest():
            gone = {*plan.structs, *(each.column for each in plan.lists)}
            fields = [name for names in plan.structs.values() for name in names]
            kept = [name for name in columns_of(plan.input) if name not in gone]
            return [*kept, *(each.name for each in plan.lists), *fields]
    raise AssertionError(f"a lowered plan holds a {type(plan).__name__}")


def padded_columns(root: Plan) -> set[str]:
    """Those from the optional side of an outer join, and those computed from them since."""
    padded: set[str] = set()
    plans = [root]
    for plan in plans:
        plans += [] if isinstance(plan, Aggregate) else inputs(plan)
    for plan in reversed(plans):
        if isinstance(plan, Join):
            padded.update(columns_of(plan.left) if plan.kind in _PAD_LEFT else ())
            padded.update(columns_of(plan.right) if plan.kind in _PAD_RIGHT else ())
        elif padded and isinstance(plan, Projection):
            padded.update([name_of(i) for i in plan.items if not padded.isdisjoint(names_in(i))])
        elif padded and isinstance(plan, Union):
            rows = zip(*map(columns_of, plan.inputs), strict=True)
            padded.update([names[0] for names in rows if not padded.isdisjoint(names)])
    return padded


def with_columns(plan: Plan, items: Iterable[Expr]) -> Plan:
    """Each `Alias` adds a column, or takes the place of the one that has its name."""
    if not (added := {name_of(item): item for item in items}):
        return plan
    kept = [added.pop(name, Column(name)) for name in columns_of(plan)]
    return Projection(plan, [*kept, *added.values()])


def with_hidden(plan: Plan, names: Collection[str]) -> Plan:
    return with_columns(plan, (Alias(hidden(Column(n), i), n) for i, n in enumerate(names)))
