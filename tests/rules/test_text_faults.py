"""Faults that DataFusion makes before it has a plan, which are mended or refused in the text."""

import pytest
from support.queries import fetch, refused, rows

QUERIES = [
    "SELECT id FROM t WHERE v > ALL (SELECT v FROM t WHERE g = 1)",
    "SELECT id FROM t WHERE v = ANY (SELECT v FROM t WHERE g = 1 ORDER BY v LIMIT 2)",
    """SELECT id, sum(v) OVER (w ORDER BY id), count(*) OVER (w) FROM t WINDOW w AS (PARTITION
        BY g)""",
    "SELECT id, sum(v) OVER w2 FROM t WINDOW w AS (PARTITION BY g), w2 AS (w ORDER BY id)",
    "SELECT id FROM events WHERE ifnull(ts, TIMESTAMP '2000-01-01') > '2024-01-01 12:00:00'",
    "SELECT id FROM flags WHERE p IS DISTINCT FROM true AND id > 2",
    "SELECT id FROM t WHERE NOT v IS NOT DISTINCT FROM 10 AND g IS DISTINCT FROM 2 OR id = 5",
    """SELECT id FROM keyed WHERE EXISTS (SELECT * FROM a JOIN b ON a.k = b.k WHERE b.id =
        keyed.id)""",
    """SELECT id FROM keyed WHERE NOT EXISTS (SELECT a.id FROM a JOIN b ON a.k = b.k WHERE b.id
        = keyed.id)""",
    """SELECT id FROM keyed WHERE EXISTS (SELECT a.id AS id FROM a JOIN b ON a.k = b.k WHERE
        b.id = keyed.id AND a.id BETWEEN 0 AND 9 LIMIT 1)""",
    """SELECT id FROM keyed WHERE k IN (SELECT a.id FROM a JOIN b ON a.k = b.k WHERE b.id =
        keyed.id)""",
    """SELECT id FROM keyed WHERE k NOT IN (SELECT DISTINCT a.id FROM a JOIN b ON a.k = b.k
        WHERE b.id = keyed.id)""",
    """SELECT id FROM keyed WHERE k > ALL (SELECT a.id FROM a JOIN b ON a.k = b.k WHERE b.id =
        keyed.id)""",
    "SELECT id, (SELECT max(a.id) FROM a JOIN b ON a.k = b.k WHERE b.id = keyed.id) FROM keyed",
    """SELECT id, (SELECT max(w) FROM u WHERE (k = id AND w > 5) OR (id = k AND w BETWEEN 1 AND 5))
        FROM t WHERE TRY_CAST(v * 5 AS TINYINT) > 5""",
    """SELECT id, (SELECT count(*) FROM u WHERE w IS NOT NULL AND (u.k = t.id OR (u.k = t.id AND
        TRY_CAST(w * 20 AS TINYINT) > 5))) FROM t""",
    "SELECT id, (SELECT max(w) FROM u WHERE 1 = 0 OR k = id) FROM t WHERE v BETWEEN 10 AND 40",
    "SELECT id FROM t WHERE TRY_CAST(v * 5 AS TINYINT) > 5 LIMIT NULL OFFSET NULL::int",
    "SELECT g, sum(n) * 2 FROM floats GROUP BY g ORDER BY 2 DESC LIMIT 3",
    "SELECT g AS k, round(min(f)), -g FROM floats GROUP BY 1 ORDER BY 2 NULLS LAST, 3, 1 LIMIT 4",
    "SELECT * FROM (SELECT g, count(*) + g FROM floats GROUP BY g ORDER BY 2, 1 LIMIT 2) z",
]
RIGHT_WHEN_BARE = [
    "SELECT ifnull(v, 0), nvl(v, 1), nvl2(v, 1, 2) FROM odd",
    "SELECT sum(ifnull(v, 0)), max(ifnull(v + 1, false)) FROM odd",
    "SELECT ifnull(s, 0), ifnull(v, 'none'), nvl(v + 1, ''), nvl(v, '0'), nvl(p, 0) FROM odd",
    "WITH nvl(a, b) AS (SELECT 1, 2) SELECT * FROM nvl",
    "SELECT count(odd.order) FROM odd",
    "SELECT lead(odd.ignore, 2) OVER (ORDER BY id) FROM odd",
    "SELECT lead(v, +1) IGNORE NULLS OVER (ORDER BY id) FROM odd",
    "SELECT lag(v, -1) IGNORE NULLS OVER (ORDER BY id) FROM odd",
    "SELECT sample system FROM (SELECT 1 AS sample)",
    "SELECT 1 AS x FROM (SELECT 1 AS x FROM odd)",
    "SELECT x || 'a' AS x FROM (SELECT x || 'b' AS x FROM (SELECT s x FROM odd))",
    """SELECT value, count(k) FROM range(5) LEFT JOIN zones ON k = value AND k = 2 GROUP BY
        value ORDER BY count(k)""",
    """SELECT DISTINCT g FROM (SELECT g, unnest(struct(numbers)) FROM (SELECT id g, 1 numbers
        FROM odd GROUP BY g))""",
    "SELECT id FROM odd WHERE v > ANY (SELECT d AS x FROM zones WHERE k = id GROUP BY x)",
]
REFUSED = {
    "SIMILAR TO": [
        "SELECT id FROM t WHERE s SIMILAR TO '1%'",
    ],
    "one row ahead": [
        "SELECT lead(v, 2) IGNORE NULLS OVER (ORDER BY id) FROM t",
        "SELECT lag(v, -2 IGNORE NULLS) OVER (ORDER BY id) FROM t",
        "SELECT lead(v, 1 + 1) IGNORE NULLS OVER (ORDER BY id) FROM odd",
        "SELECT lag(v, (-2)) IGNORE NULLS OVER (ORDER BY id) FROM odd",
    ],
    "ORDER BY": [
        "SELECT count(id + 0 ORDER BY v) FROM t",
    ],
    "DISTINCT": [
        "SELECT regr_count(DISTINCT g, g) FROM t",
    ],
    "unnest": [
        """SELECT DISTINCT k FROM (SELECT g AS k, unnest(l) x FROM (SELECT g, array_agg(id) l FROM
        t GROUP BY g))""",
        """SELECT g FROM (SELECT g, unnest(l) x FROM (SELECT g, array_agg(id) l FROM t GROUP BY g))
        GROUP BY g, x""",
        """SELECT g FROM (SELECT g, unnest(l) x FROM (SELECT id % 2 g, array_agg(id) l FROM numbers
        GROUP BY g)) GROUP BY x, g""",
    ],
    "as a join": [
        """SELECT (SELECT max(w) FROM u WHERE 1 = 0 OR k = id) FROM t WHERE TRY_CAST(v * 5 AS
        TINYINT) > 5""",
        """SELECT (SELECT count(*) FROM events e WHERE e.ts::date = events.ts::date) FROM events""",
        "SELECT (SELECT count(*) FROM t x WHERE x.id < t.id) FROM t",
    ],
    "in place of VALUES": [
        "SELECT * FROM (VALUES ((SELECT 9)))",
    ],
    "SAMPLE": [
        "SELECT id FROM odd SAMPLE (10)",
    ],
    "two of its tables": [
        """SELECT id FROM keyed WHERE EXISTS (SELECT 1 FROM a JOIN b ON a.k = b.k WHERE b.id =
        keyed.id AND a.id = keyed.k)""",
        """SELECT id FROM keyed WHERE EXISTS (SELECT 1 FROM a JOIN b ON a.k = b.k WHERE b.id =
        keyed.id OR a.id = 2)""",
        """SELECT (SELECT count(*) FROM a JOIN b ON a.k = b.k WHERE b.id = keyed.id AND a.id =
        keyed.k) FROM keyed""",
        """SELECT id FROM keyed WHERE EXISTS (SELECT 1 FROM (SELECT a.id FROM a JOIN b ON a.k = b.k
        WHERE b.id = keyed.id) z)""",
        """SELECT z.* FROM keyed, LATERAL (SELECT a.id FROM a JOIN b ON a.k = b.k WHERE b.id =
        keyed.id) z""",
    ],
}


@pytest.mark.parametrize("sql", QUERIES)
def test_the_rows_are_duckdbs(agrees, sql):
    agrees(sql, as_protobuf=False)


@pytest.mark.parametrize("sql", RIGHT_WHEN_BARE)
def test_what_only_looks_like_a_fault_is_left_as_it_is(as_bare, sql):
    as_bare(sql)


@pytest.mark.parametrize(("reason", "sql"), [(r, sql) for r in REFUSED for sql in REFUSED[r]])
def test_what_cannot_be_mended_is_refused(conn, reason, sql):
    with refused("NOT_IMPLEMENTED", reason):
        fetch(conn, sql)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT id FROM numbers WHERE offset IS DISTINCT FROM 1 AND id < 3", [(2,)]),
        ("SELECT DISTINCT ON (k) k IS DISTINCT FROM 1 AND k < 3 FROM zones WHERE k = 2", [(True,)]),
        ("SELECT {'a': 1 IS DISTINCT FROM 1 OR true}", [({"a": True},)]),
        ("SELECT 1 a |> EXTEND a IS DISTINCT FROM 1 OR true AS b", [(1, True)]),
    ],
)
def test_distinct_from_is_bracketed_from_its_operand(conn, sql, expected):
    assert rows(conn, sql) == expected


def test_null_functions_keep_their_types(conn):
    exact = "nvl('12345678901234567.89'::decimal(20, 2), 0)::text"
    assert rows(conn, f"SELECT {exact}, nvl2(s, 1, 2) FROM t WHERE id = 5") == [
        ("12345678901234567.89", 2)
    ]


def test_a_window_must_be_defined_before_it_is_built_on(conn):
    with refused("INVALID_ARGUMENT", "the window x"):
        fetch(conn, "SELECT sum(v) OVER (x ORDER BY id) FROM t WINDOW w AS (PARTITION BY g)")


def test_lead_sees_past_a_limit(conn):
    lead = "lead(v) IGNORE NULLS OVER (ORDER BY id ROWS UNBOUNDED PRECEDING)"
    assert rows(conn, f"SELECT id, {lead} FROM t ORDER BY id LIMIT 4")[-1] == (4, 70)


@pytest.mark.parametrize(
    ("limit", "count"), [("7, 1 + 0", 1), ("NULL, 2", 2), ("3 + 4, NULL", 2), ("?", 9)]
)
def test_a_limit_may_be_computed_or_null(conn, limit, count):
    parameters = (None,) if limit == "?" else None
    assert len(rows(conn, f"SELECT abs(id) FROM t LIMIT {limit}", parameters)) == count
