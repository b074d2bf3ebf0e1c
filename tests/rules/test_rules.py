"""Each rule gives the right answer in every format, and can go when the engine does without it."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

import pytest
from datafusion.substrait import Producer
from support import substrait_plans as sp
from support.queries import bag, fetch, rows, tuples

from adbc_datafusion import dbapi
from adbc_datafusion._planning import planned
from adbc_datafusion._rules import RULES


class Case(NamedTuple):
    sql: str
    right: list | str | None = None
    """The rows, or words of the error. By default, DuckDB's rows."""
    substrait: dict | None = None
    """Its relation, where DataFusion's producer writes no such plan, or another one."""


IDS, GS, KS = (sp.read(table, {name: "i32"}) for table, name in (("t", "id"), "tg", "uk"))
PRICES = sp.read("prices", {"d": "decimal 10 4"})
SAME_PRICES = sp.where(PRICES, sp.call("equal", sp.cast(sp.col(0), "i32"), sp.col(0, outer=1)))
TWICE = {"switchingField": {"duplicates": [sp.col(0), sp.col(0)]}}
TRAILING_COUNT = sp.function(
    "count",
    sorts=[sp.by(1)],
    boundsType="BOUNDS_TYPE_RANGE",
    lowerBound={"preceding": {"offset": 2}},
    upperBound={"preceding": {"offset": 1}},
)
CASES = {
    "integers_beside_dates": Case("SELECT i <= DATE '2024-06-01' FROM large", "to_date"),
    "integers_with_formats": Case(
        "SELECT CAST(to_date(i, '%Y%m%d') AS VARCHAR) FROM large WHERE n = 1", [("2024-01-01",)]
    ),
    "foreign_patterns": Case("SELECT to_char(day, 'YYYY-MM') FROM events", "%Y-%m"),
    "parsed_timestamps": Case(
        "SELECT to_timestamp(x, '%Y-%m-%d') FROM texts ORDER BY 1",
        [(datetime(2023, 12, 25, tzinfo=UTC),), (None,)],
    ),
    "single_draws": Case(
        """SELECT count(*) < 1800 FROM (SELECT t.id FROM t, t a, t b, t c LIMIT 9999)
        WHERE floor(random() * 5) = 2"""
    ),
    "correlated_casts": Case(
        "SELECT id, (SELECT count(*) FROM prices WHERE CAST(d AS INT) = t.id) FROM t",
        "as a join",
        sp.project(
            IDS, sp.subquery("scalar", input=sp.aggregate(SAME_PRICES, [], sp.function("count")))
        ),
    ),
    "lossy_casts": Case("SELECT id FROM prices WHERE CAST(d AS DECIMAL(10, 2)) = 1.23"),
    "integer_divisions": Case("SELECT id FROM t WHERE id / 4 = 1 ORDER BY id DESC LIMIT 1"),
    "negative_zeros": Case("SELECT count(DISTINCT f), count(f) FROM zeros"),
    "folded_lists": Case(
        "SELECT id FROM t WHERE id IN (17, 18, 19, CASE g WHEN 2 THEN id ELSE 0 END)"
    ),
    "merged_lists": Case("SELECT id, v IN (10, 11) AND v IN (20, 21) AS found FROM t"),
    "constants_on_the_left": Case(
        "SELECT id FROM events WHERE day >= '2024-01-01' AND '2024-01-01' < day"
    ),
    "decimal_remainders": Case(
        "SELECT id FROM prices WHERE coalesce(d, 0::decimal(10, 4)) % 1 = 0"
    ),
    "logarithms": Case(
        "SELECT x FROM (SELECT CAST(id AS DOUBLE) x FROM t ORDER BY x LIMIT 3) ORDER BY log(0.5, x)"
    ),
    "lost_nulls": Case("SELECT id FROM nested WHERE array_has_any(l, CAST([] AS INT[])) IS NULL"),
    "far_years": Case(
        "SELECT id FROM events WHERE date_part('year', ts) <= 2262 AND id < 3", [(1,), (2,)]
    ),
    "constant_subjects": Case(
        """SELECT to_char(DATE '2024-03-04', CASE id WHEN 1 THEN '%Y' ELSE '%m' END)
        FROM events WHERE id < 4""",
        [("2024",), ("03",), ("03",)],
    ),
    "later_groups": Case(
        "SELECT regexp_instr('ab ab', 'a(b)', 1, 2, '', 1) FROM events", "a start"
    ),
    "empty_subqueries": Case("SELECT (SELECT 1 FROM t WHERE id = 99) IS NULL"),
    "checked_arithmetic": Case("SELECT i * i FROM large", "overflow"),
    "repeated_sort_keys": Case("SELECT first_value(id ORDER BY g, g, v DESC) FROM t", [(3,)]),
    "distinct_constants": Case(
        "SELECT count(DISTINCT x), count(*) FROM (SELECT CAST(NULL AS INT) x FROM t)"
    ),
    "distinct_arrays": Case(
        "SELECT array_agg(DISTINCT g ORDER BY g), array_agg(DISTINCT g ORDER BY g DESC) FROM t"
    ),
    "grouped_correlations": Case(
        "SELECT round(corr(id + 1e9, v + 1e9), 3) FROM t WHERE g = 1 GROUP BY g"
    ),
    "float_extremes": Case("SELECT g, min(f), max(f) FROM floats GROUP BY g"),
    "checked_sums": Case("SELECT sum(n) FROM large", "overflow"),
    "sliding_xors": Case("SELECT id, bit_xor(v) OVER (ORDER BY id ROWS 1 PRECEDING) FROM t"),
    "running_values": Case(
        "SELECT max(v) OVER (ORDER BY id DESC) m FROM t ORDER BY m LIMIT 1", [(80,)]
    ),
    "joins_on_equal_nulls": Case(
        "SELECT 1 FROM u JOIN u v ON u.k = v.k JOIN u x ON (v.w IS NOT DISTINCT FROM x.w)"
    ),
    "sorts_above_unnest": Case(
        "SELECT g, unnest([0, 1]) x FROM (SELECT g FROM t GROUP BY g) ORDER BY g, x DESC",
        substrait=sp.sort(
            {"expand": {"input": sp.aggregate(GS, [[0]]), "fields": [TWICE]}},
            sp.by(0),
            sp.by(1, "DESC_NULLS_FIRST"),
        ),
    ),
    "nested_sort_keys": Case("SELECT id FROM nested ORDER BY r DESC LIMIT 2", [(3,), (5,)]),
    "bag_operations": Case(
        "SELECT g FROM t EXCEPT ALL SELECT k FROM u",
        substrait=sp.combine("MINUS_PRIMARY_ALL", GS, KS),
    ),
    "padded_keys": Case(
        "SELECT id, w FROM t LEFT JOIN u ON id = k AND w = 7 ORDER BY w, id LIMIT 2"
    ),
    "grouping_set_keys": Case(
        "SELECT g, id FROM t WHERE g = 1 GROUP BY CUBE (g, id) ORDER BY g NULLS FIRST, id LIMIT 3"
    ),
    "trailing_ranges": Case(
        "SELECT id, count(*) OVER (ORDER BY v RANGE BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM t",
        substrait=sp.emit(
            sp.project(sp.read("t", {"id": "i32", "v": "i32"}), {"windowFunction": TRAILING_COUNT}),
            *(0, 2),
        ),
    ),
    "truth_tests": Case("SELECT k, count(*) FROM (SELECT p IS NOT TRUE k FROM flags) GROUP BY k"),
    "filtered_totals": Case("SELECT * FROM (SELECT 'y' AS k, count(*) FROM t) WHERE k = 'x'"),
    "inner_offsets": Case("SELECT * FROM (SELECT id FROM t ORDER BY id OFFSET 3) ORDER BY id DESC"),
}
FORMATS = ("sql", "protobuf", "substrait")
# Variants and the SQL that we add have their own tests.
FAULTS = [r.name for r in RULES if not re.search("variant|additions", r.replace.__module__)]


@pytest.fixture
def conn(paths):
    """Some faults show only at the end of a batch."""
    settings = {
        "datafusion.execution.batch_size": "2",
        "datafusion.execution.target_partitions": "1",
    }
    with dbapi.connect(db_kwargs=settings, tables=paths) as connection:
        yield connection


def is_right(conn, duck, case, query, **options):
    try:
        found = tuples(fetch(conn, query, **options))
    except dbapi.Error as error:
        print(error)
        return isinstance(case.right, str) and case.right in str(error)
    print(found)
    right = duck.sql(case.sql).fetchall() if case.right is None else case.right
    is_sorted = "ORDER BY" in case.sql and "OVER" not in case.sql
    return found == right if is_sorted else bag(found) == bag(right)


def plan_in(format, case, bare):
    frame = bare.sql(case.sql)
    if format == "substrait" and case.substrait:
        return sp.plan(case.substrait, frame.schema().names)
    if format == "substrait":
        return Producer.to_substrait_plan(frame.logical_plan(), bare).encode()
    is_correlated = "outer_ref" in frame.logical_plan().display_indent()
    return (frame.optimized_logical_plan() if is_correlated else frame.logical_plan()).to_bytes(
        bare
    )


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", CASES)
def test_the_answer_is_right(conn, duck, bare, name, format):
    case = CASES[name]
    if format == "sql":
        assert is_right(conn, duck, case, case.sql)
    else:
        plan = plan_in(format, case, bare)
        assert is_right(conn, duck, case, plan, **{"datafusion.query_format": format})


@pytest.mark.parametrize("name", CASES)
def test_the_rule_is_still_needed(conn, duck, monkeypatch, name):
    """When this fails after an upgrade of DataFusion, delete the rule."""
    monkeypatch.setattr(planned, "RULES", [rule for rule in RULES if rule.name != name])
    assert not is_right(conn, duck, CASES[name], CASES[name].sql)


def test_every_rule_has_a_case():
    assert sorted(CASES) == sorted(FAULTS)


def test_explain_names_the_rules_that_fired(conn):
    plans = rows(conn, "EXPLAIN SELECT sum(id / 2) FROM t")
    assert plans[0][1].endswith("Rules: integer_divisions, checked_sums")
    assert "Rules" not in str(rows(conn, "EXPLAIN SELECT id FROM t"))
