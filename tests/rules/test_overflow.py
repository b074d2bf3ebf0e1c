"""Integers and sums of decimals never wrap, unless the statement asks for it."""

import operator
import random
from decimal import Decimal

import pyarrow as pa
import pytest
from support.queries import fetch, partitioned, refused, rows, tuples
from support.substrait_plans import call, col, newest_plan, select, values

from adbc_datafusion import dbapi

WRAP = {"datafusion.integer_overflow": "wrap"}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
TYPES = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.fixture
def cur():
    with dbapi.connect() as conn, conn.cursor() as cursor:
        yield cursor


@pytest.mark.parametrize("kind", TYPES, ids=str)
def test_a_result_is_exact_or_an_error(cur, kind):
    signed = pa.types.is_signed_integer(kind)
    high = 2 ** (kind.bit_width - signed) - 1
    low, root, rng = -(high + 1) * signed, int(high**0.5), random.Random(kind.bit_width)
    edges = [low, low + 1, high, high - 1, high // 2, root, root + 1, -root * signed, 0, 1, 2]
    pairs = [(a, b) for a in edges for b in edges]
    for sign, compute in OPERATORS.items():
        fitting = [pair for pair in pairs if low <= compute(*pair) <= high]
        for some in [fitting, *([pair] for pair in rng.sample(sorted({*pairs} - {*fitting}), 3))]:
            columns = [pa.array([*each, None], kind) for each in zip(*some, strict=True)]
            cur.adbc_ingest("t", pa.table(columns, ["a", "b"]), "replace")
            if some is fitting:
                found = fetch(cur.connection, f"SELECT a {sign} b FROM t")[0]
                assert found == pa.chunked_array([[*(compute(*p) for p in some), None]], kind)
            else:
                with refused("INVALID_DATA", "overflow"):
                    fetch(cur.connection, f"SELECT a {sign} b FROM t")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 9223372036854775807 + 1",
        "SELECT 100000::int * 100000::int",
        "SELECT -i FROM (VALUES ('-2147483648'::int)) t(i)",
        "SELECT sum(repeat('9', 76)::decimal(76, 0)) FROM range(7)",
        "SELECT (n + 1) * (n - 1) * (n + 2) FROM (VALUES (4000000)) t(n)",
        "SELECT i * 3 * i FROM (VALUES (2147483647::int)) t(i)",
        "SELECT sum(n) OVER (ORDER BY n) FROM (VALUES (9223372036854775807), (1)) t(n)",
        "SELECT sum(DISTINCT n) OVER (ROWS 1 PRECEDING) FROM (VALUES (1 << 62), (3 << 61)) t(n)",
        "SELECT sum(x::decimal(38, 0)) FROM (VALUES (repeat('9', 38)), (repeat('9', 38))) t(x)",
    ],
)
def test_wrap_gives_the_engines_answer(cur, sql):
    with refused("INVALID_DATA", "overflow"):
        fetch(cur.connection, sql)
    wrapped = fetch(cur.connection, sql, **WRAP)
    assert wrapped.num_rows
    assert wrapped.schema == cur.adbc_execute_schema(sql)


def test_an_average_of_decimals_is_right_where_their_sum_would_wrap(cur):
    large = Decimal("9" * 33)
    cur.adbc_ingest("t", pa.table({"d": pa.repeat(pa.scalar(large, pa.decimal128(33)), 200_000)}))
    assert rows(cur.connection, "SELECT avg(d) FROM t") == [(large,)]


def test_a_branch_that_is_not_taken_does_not_fail(cur):
    sql = "SELECT CASE WHEN n < 9 THEN n * n END FROM (VALUES (3), (9223372036854775807)) t(n)"
    assert rows(cur.connection, sql) == [(9,), (None,)]


def test_descriptors_carry_the_setting(conn):
    assert (-2,) in tuples(partitioned(conn, "SELECT n * 2 FROM large", **WRAP)[0])


@pytest.mark.parametrize("setting", ["error", "wrap"])
def test_a_substrait_plans_own_option_wins(cur, setting):
    def run(overflow):
        product = call("multiply", col(0), col(0), overflow=overflow)
        plan = newest_plan(select(values({"n": "i64"}, (2**32,)), 1, product))
        return rows(cur.connection, plan, **{"datafusion.integer_overflow": setting})

    assert run("SILENT") == [(0,)]
    with refused("INVALID_DATA", "overflow"):
        run("ERROR")


@pytest.mark.parametrize(("step", "count", "last"), [("n + 1", 150, 151), ("n * 2", 62, 2**62)])
def test_a_long_chain_of_steps_is_checked_and_can_be_filtered(cur, step, count, last):
    steps = ", ".join(f"c{n + 1} AS (SELECT {step} AS n FROM c{n})" for n in range(count))
    sql = f"WITH c0(n) AS (FROM range($1, $1 + 1)), {steps} FROM c{count} WHERE n > 0"
    assert cur.execute(sql, [1]).fetchall() == [(last,)]
    with pytest.raises(dbapi.DataError, match="overflow"):
        cur.execute(sql, [2**63 - 100]).fetchall()
