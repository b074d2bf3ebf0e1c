"""Columns of one name: on both sides of a join, in two projections, and in the result."""

import random

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from support.queries import bag, fetch, partitioned, rows

from adbc_datafusion import dbapi, filters

ENDINGS = [
    "WHERE y.p IS NULL",
    "WHERE x.p IS NULL AND y.q > 0",
    "WHERE y.p BETWEEN 2 AND x.p OR y.q IS NULL",
    "WHERE coalesce(y.p, 1) + 1 < 4 AND coalesce(y.p, 1) + 1 <> coalesce(x.p, 3)",
    "JOIN z ON z.q = y.q ORDER BY b NULLS LAST, a NULLS LAST, c NULLS LAST LIMIT 2",
    "LEFT JOIN z ON z.p = y.p WHERE z.q IS NULL",
]


@pytest.fixture(scope="module", params=["parquet", "csv"])
def engines(request, tmp_path_factory):
    folder, rng, duck = tmp_path_factory.mktemp("shared"), random.Random(2), duckdb.connect()
    for name, count in (("x", 40), ("y", 15), ("z", 5)):
        table = pa.table({c: [rng.choice([None, *range(8)]) for _ in range(count)] for c in "pq"})
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=4)
        pyarrow.csv.write_csv(
            table.append_column("n", pa.array(range(count))), folder / f"{name}.csv"
        )
        duck.from_arrow(table).create(name)
    with dbapi.connect(tables={name: folder / f"{name}.{request.param}" for name in "xyz"}) as conn:
        yield conn, duck


@pytest.mark.parametrize(
    "join", ["x LEFT JOIN y", "x RIGHT JOIN y", "y RIGHT JOIN x", "y FULL JOIN x"]
)
def test_rows_are_duckdbs(engines, join):
    conn, duck = engines
    for ending in ENDINGS:
        sql = f"SELECT x.p AS a, y.p AS b, x.q AS c FROM {join} ON x.q = y.q {ending}"
        assert bag(rows(conn, sql)) == bag(duck.sql(sql).fetchall()), sql


def test_as_a_filter_option_and_in_partitions(engines):
    conn, duck = engines
    sql = "SELECT x.p AS a, y.p AS b FROM x RIGHT JOIN y ON x.q = y.q"
    option = {"datafusion.statement.filters": filters.from_tuples([("a", "is", None)])}
    expected = bag(duck.sql(f"{sql} WHERE x.p IS NULL").fetchall())
    assert bag(rows(conn, sql, **option)) == bag(partitioned(conn, sql, **option)[0]) == expected


def test_beside_a_range(engines):
    conn, duck = engines
    sql = "SELECT y.p, x.p AS a FROM range(3) AS y(p) LEFT JOIN x ON x.q = y.p WHERE x.p IS NULL"
    assert bag(rows(conn, sql)) == bag(duck.sql(sql).fetchall())


def test_a_projection_that_repeats_the_one_below_is_kept(agrees):
    agrees("SELECT i * 2 AS i FROM (SELECT i * 2 AS i FROM (SELECT id i FROM t))")


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("SELECT id, id::varchar, id FROM t", ["id", "t.id", "id"]),
        ("SELECT CAST(v AS BIGINT), v::varchar FROM t", ["t.v", "t.v"]),
        ("SELECT id AS x, g AS x, 1 AS y, 1 AS y FROM t", ["x", "x", "y", "y"]),
        ("SELECT *, k, w + 1 AS w FROM u", ["k", "w", "k", "w"]),
        ("SELECT g, count(*), count(*) FROM t GROUP BY g ORDER BY 3, g", ["g", *["count(*)"] * 2]),
        ("SELECT count(*), (SELECT count(*) FROM u) FROM t", ["count(*)"] * 2),
        ("SELECT *, (SELECT max(id) AS k FROM t) FROM u", ["k", "w", "k"]),
        (
            "SELECT (SELECT count(*) FROM u WHERE k = id), (SELECT count(*) FROM u WHERE w = id)"
            " FROM t",
            ["count(*)"] * 2,
        ),
        ("SELECT k, k FROM u UNION SELECT w, w FROM u", ["k", "k"]),
    ],
)
def test_two_results_may_have_one_name(conn, duck, sql, names):
    found = fetch(conn, sql)
    assert (found.schema.names, bag(found)) == (names, bag(duck.sql(sql).fetchall()))


@pytest.mark.parametrize("name", ["my--file.csv", 'a."b".csv', "a . b.csv"])
def test_a_path_that_reads_like_sql_can_qualify_a_column(conn, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("n\n1\n2\n")
    assert rows(conn, f"SELECT sum(n) + 1 FROM '{name}'") == [(4,)]
