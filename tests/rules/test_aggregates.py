"""Extremes of floats, and aggregates beside them."""

import pytest
from support.queries import bag, rows, run

QUERIES = [
    """SELECT DISTINCT p IS TRUE, p IS FALSE, p IS UNKNOWN, p IS NOT TRUE, p IS NOT FALSE,
        p IS NOT UNKNOWN FROM flags""",
    "SELECT count(*) FILTER (WHERE v > 20 IS TRUE), sum((v > 20 IS TRUE)::int) FROM t",
    "SELECT g, min(f), max(f) FROM floats GROUP BY g",
    """SELECT min("Low Res"), max(n), max(-f) AS top, min(CAST(n AS VARCHAR)) FROM floats GROUP
        BY g""",
    """SELECT g, max(DISTINCT f) FILTER (WHERE n > 0), min(f) FILTER (WHERE n < 5) FROM floats
        GROUP BY 1""",
    "SELECT g FROM floats GROUP BY g HAVING max(f) > 3 ORDER BY min(f), g LIMIT 3",
    "SELECT g, max(f) FROM floats GROUP BY ROLLUP (g)",
    "SELECT DISTINCT f FROM floats ORDER BY f DESC NULLS LAST LIMIT 2",
    "SELECT DISTINCT max(f) FROM floats GROUP BY g ORDER BY MAX( f ) LIMIT 2",
    """SELECT * FROM (SELECT max(f) x FROM floats GROUP BY g), (SELECT max(f) y FROM (SELECT
        'a' f))""",
    "SELECT count(DISTINCT g), min(f), max(f) FROM floats WHERE g < 2",
    "SELECT * FROM (SELECT g, min(f), max(max(f)) OVER (ORDER BY g DESC) FROM floats GROUP BY g)",
    "SELECT g, max(f) FROM floats GROUP BY g ORDER BY 2 DESC NULLS LAST, 1 LIMIT 5",
    "SELECT DISTINCT max(f) FROM floats GROUP BY g ORDER BY 1 LIMIT 2",
    "SELECT id, (SELECT max(f) FROM floats WHERE g = keyed.id - 1) FROM keyed",
    "SELECT min(id), max(v + 1), min(id) FILTER (WHERE g = 3) FROM t",
]


@pytest.mark.parametrize("sql", QUERIES)
def test_the_rows_are_duckdbs(agrees, sql):
    agrees(sql)


def test_an_extreme_is_found_by_its_generated_name(conn):
    sql = 'SELECT "max(floats.f)" FROM (SELECT max(f) FROM floats WHERE g = 8 GROUP BY g)'
    assert rows(conn, sql) == [(4.0,)]


def test_extremes_are_right_in_views_and_of_variant_paths(conn, duck):
    run(conn, "CREATE VIEW tops AS SELECT g, max(f) AS top FROM floats GROUP BY g")
    assert bag(rows(conn, "SELECT * FROM tops")) == bag(
        duck.sql("SELECT g, max(f) FROM floats GROUP BY g").fetchall()
    )
    texts = """VALUES (1, '{"x": 2}'), (1, '{"x": "NaN"}'), (1, '{"x": 3}')"""
    sql = f"SELECT min(v:x::double) FROM (SELECT g, parse_json(s) v FROM ({texts}) keyed(g, s))"
    assert rows(conn, sql + " GROUP BY g") == [(2.0,)]
