"""`range` and `generate_series` are tables like any other."""

import duckdb
import pytest
from support.queries import partitioned, refused, rows, tuples

from adbc_datafusion import dbapi


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM range(5)",
        "SELECT * FROM range(10, 0, -3)",
        "SELECT * FROM range(3, 3)",
        "SELECT * FROM generate_series(1::tinyint, 20000, 7)",
        "FROM generate_series(TIMESTAMP '2024-01-31', TIMESTAMP '2024-02-02', INTERVAL 1 DAY)",
        "SELECT n FROM range(9) a(n) WHERE n NOT IN (SELECT m * 2 FROM range(3) b(m))",
        "SELECT n FROM range(4) a(n) EXCEPT ALL SELECT m FROM range(2) b(m)",
    ],
)
def test_whole_and_as_partitions(query):
    expected = sorted(duckdb.sql(query).fetchall())
    with dbapi.connect() as conn:
        assert sorted(rows(conn, query)) == expected
        assert sorted(tuples(partitioned(conn, query)[0])) == expected


def test_bounds_may_be_parameters_and_rules_still_guard():
    with dbapi.connect() as conn:
        assert rows(conn, "SELECT * FROM range(?, ?)", (2, 4)) == [(2,), (3,)]
        with refused("INVALID_DATA", "overflow"):
            rows(conn, "SELECT value * 9223372036854775807 FROM range(3)")
