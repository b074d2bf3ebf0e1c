"""Estimates, from above, how deep and large the engine's trees for a statement will be."""

from dataclasses import dataclass

from ..._engine.plan.forms import BARRIER
from .. import limits
from ..limits import check_limit
from .brackets import AFTER_FROM, SET_OPERATORS, Group, Item, defined_name, set_operators
from .lexer import Token
from .long_lists import BOUNDARIES

_WORD_OPERATORS = frozenset(
    (
        *("AND", "OR", "XOR", "NOT", "IS", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP", "SIMILAR"),
        *("BETWEEN", "AT", "COLLATE", "DIV", "MOD", "OPERATOR", "OVERLAPS", "MEMBER", "NOTNULL"),
        *("INTERVAL", "PRIOR"),
    )
)
_RELATIONS = {"SELECT", "JOIN", "OVER", "PIVOT", "UNPIVOT", "EXPLAIN", "|", *SET_OPERATORS}


@dataclass
class Complexity:
    expression_depth: int = 0
    plan_depth: int = 0
    plan_size: int = 0
    conditions: int = 0


def check_complexity(statement: Group) -> Complexity:
    return _measure(statement, {})


def _measure(group: Group, common_tables: dict[str, Complexity]) -> Complexity:
    whole = Complexity()
    for branch in _union_all_branches(group.items):
        part = _measure_branch(branch, common_tables)
        whole.expression_depth = max(whole.expression_depth, part.expression_depth)
        whole.plan_depth = max(whole.plan_depth, part.plan_depth)
        whole.conditions = max(whole.conditions, part.conditions)
        whole.plan_size += part.plan_size
    check_limit("nested operators", whole.expression_depth, limits.MAX_EXPRESSION_DEPTH)
    check_limit("nested subqueries and joins", whole.plan_depth, limits.MAX_PLAN_DEPTH)
    check_limit("subqueries and joins", whole.plan_size, limits.MAX_PLAN_SIZE)
    check_limit("ANDs and ORs outside plain lists", whole.conditions, limits.MAX_CONDITIONS)
    return whole


def _union_all_branches(items: list[Item]) -> list[list[Item]]:
    """The engine makes one flat node of them, unless another set operation stands among them."""
    keywords = [item.keyword for item in items]
    cuts = set_operators(keywords)
    if not cuts or any(keywords[cut : cut + 2] != ["UNION", "ALL"] for cut in cuts):
        return [items]
    return [items[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True)]


def _measure_branch(items: list[Item], common_tables: dict[str, Complexity]) -> Complexity:
    total = Complexity()
    relations = operators = deepest_operand = deepest_input = 0
    in_from = False
    for index, item in enumerate(items):
        keyword = item.keyword
        before = items[index - 1].keyword if index else ""
        inner = None
        if isinstance(item, Group):
            inner = _measure_group(item, before, common_tables)
            if defined := defined_name(items, index):
                common_tables[defined[0]], inner = inner, None
            operators += 1
        elif before in ("FROM", "JOIN") or (in_from and before == ","):
            inner = common_tables.get(item.value)
        if inner is not None:
            deepest_operand = max(deepest_operand, inner.expression_depth)
            deepest_input = max(deepest_input, inner.plan_depth)
            # A subquery in an expression becomes a join.
            relations += inner.plan_depth > 0 and before not in ("FROM", "JOIN", "")
            total.plan_size += inner.plan_size
            total.conditions += inner.conditions
        in_from |= keyword == "FROM" and before != "DISTINCT"
        in_from &= keyword not in AFTER_FROM
        relations += keyword in _RELATIONS or (in_from and keyword == ",")
        total.conditions += keyword in ("AND", "OR")
        if keyword in BOUNDARIES and keyword != "->" and before != "DISTINCT":
            operators = deepest_operand = 0
        elif isinstance(item, Token) and (item.kind == "symbol" or keyword in _WORD_OPERATORS):
            operators += keyword != "."
        total.expression_depth = max(total.expression_depth, operators + deepest_operand)
    total.plan_depth = relations + deepest_input
    total.plan_size += relations
    return total


def _measure_group(group: Group, before: str, common_tables: dict[str, Complexity]) -> Complexity:
    if before in ("ARROW_CAST", "ARROW_TRY_CAST"):
        for token in group.tokens():
            limits.check_type_text(token.text)
    inner = _measure(group, common_tables)
    if before == BARRIER.upper():
        inner.conditions = 0
    return inner
