"""Sorts by the value of a window function."""

import itertools

import pytest
from support.queries import rows, run

FRAMES = [
    "",
    "ROWS 1 PRECEDING",
    "ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING",
    "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
]
ORDERS = ["ASC NULLS FIRST", "ASC NULLS LAST", "DESC NULLS FIRST", "DESC NULLS LAST"]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("function", ["min", "max", "count", "sum"])
def test_a_running_value_is_sorted_with_its_nulls(conn, duck, function, frame):
    run(conn, "SET datafusion.integer_overflow = 'wrap'")  # a checked sum is never taken for sorted
    for inner, outer in itertools.product(ORDERS, ORDERS):
        sql = f"""SELECT {function}(x) OVER (ORDER BY x {inner} {frame}) AS m
            FROM (SELECT v::{{}} AS x FROM t) ORDER BY m {outer}"""
        expected = duck.sql(sql.format("UBIGINT")).fetchall()
        assert rows(conn, sql.format("BIGINT UNSIGNED")) == expected, sql
