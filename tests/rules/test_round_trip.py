"""A plan that is lowered and built again keeps every value that protobuf could narrow or drop."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datafusion import SessionContext
from support.queries import bag, fetch, partitioned, refused, rows

from adbc_datafusion import dbapi
from adbc_datafusion._engine.plan import lowering

OVER = "OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)"
RIGHT_WHEN_BARE = [
    f"SELECT first_value(v) IGNORE NULLS {OVER}, count(v) FILTER (WHERE g = 1) {OVER} FROM t",
    f"SELECT count(DISTINCT g) {OVER}, lag(v, 2, -1) IGNORE NULLS OVER (ORDER BY id) FROM t",
    "SELECT count(*) OVER (ORDER BY ts RANGE INTERVAL '13 hours' PRECEDING) FROM events",
    "SELECT count(*) OVER (ORDER BY g GROUPS 1 PRECEDING) FROM t",
    "SELECT count(*) OVER (ORDER BY id ROWS 4294967297 PRECEDING) FROM t",
    "SELECT last_value(v ORDER BY id) IGNORE NULLS, string_agg(s, '-' ORDER BY id DESC) FROM t",
    "SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY v DESC) FROM t",
    "SELECT s LIKE '\\%' ESCAPE '\\', s NOT ILIKE '1%', s ~* '^1', v & 3, v << 1, s || 'x' FROM t",
    "SELECT INTERVAL '1 year 2 days 3.000000004 seconds', TIME '01:02:03.000000004', X'00ff'",
    "SELECT 18446744073709551615, -0.0, 1e-320, '', NULL, [], {'a': [NULL]}, MAP {'k': 1}",
    "SELECT arrow_cast(s, 'Dictionary(Int8, Utf8)'), arrow_cast(v, 'Float16') IS NULL FROM t",
    "SELECT id::decimal(50, 3), TRY_CAST(s AS TINYINT), (v > 1) IS UNKNOWN FROM t",
    "SELECT ts AT TIME ZONE '+05:45', ts::timestamp(0) x, day - day FROM events",
    "SELECT id, unnest(l), unnest([7, 8, 9]), l, unnest(r) FROM nested",
    "SELECT unnest(unnest([l, [id]])) FROM nested",
    "SELECT DISTINCT ON (g) g, v FROM t ORDER BY g, id DESC",
    "SELECT g, s, grouping(g, s), count(*) FROM t GROUP BY GROUPING SETS ((g), (g), (s), ())",
    "SELECT * FROM t RIGHT SEMI JOIN u ON id = k",
    "SELECT * FROM t RIGHT ANTI JOIN u ON id = k AND w > v",
    "SELECT id FROM t WHERE EXISTS (SELECT 1 FROM u WHERE s LIKE k || '%' AND w > id) OR id = 9",
    "SELECT id FROM t JOIN u ON id + (SELECT min(k) FROM u) = w ORDER BY v - (SELECT 1)",
    "SELECT (SELECT max(w) FROM u WHERE (k = id AND w > 5) OR (k = id AND w < 5)) FROM t",
    """WITH RECURSIVE r AS (SELECT id, s FROM t WHERE id = 1 UNION SELECT id % 3 + g, r.s
        FROM r, (SELECT g FROM t WHERE id = 1)) SELECT id FROM r""",
    "SELECT * FROM (VALUES (1, NULL), (2.5, 'a')) LIMIT 1 + 1",
    "SELECT sum(id" + " + v - g" * 40 + ") FROM t",
]


@pytest.mark.parametrize("sql", RIGHT_WHEN_BARE, ids=range(len(RIGHT_WHEN_BARE)))
def test_the_rows_and_names_are_those_of_bare_datafusion(conn, bare, sql):
    expected = bare.sql(sql).to_arrow_table()
    for found in (fetch(conn, sql), partitioned(conn, sql)[0]):
        assert found.schema.names == expected.schema.names
        assert bag(found.cast(expected.schema)) == bag(expected)


@pytest.fixture(scope="module")
def row_groups(tmp_path_factory):
    path = tmp_path_factory.mktemp("groups") / "t.parquet"
    pq.write_table(pa.table({"a": range(1000), "l": [None, [], [1], [2, 3]] * 250}), path, 100)
    settings = {
        "datafusion.files.max_partition_bytes": "2000",
        "datafusion.files.open_cost_bytes": "1",
    }
    with dbapi.connect(db_kwargs=settings, tables={"t": path}) as connection:
        yield connection


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        *((f"SELECT a FROM t LIMIT {n}", 1000) for n in (2**32, 2**62, 2**62 + 7, 2**63 - 1)),
        *((f"SELECT a FROM t WHERE a >= 500 LIMIT {n}", 500) for n in (2**32 + 1, 2**62)),
        (f"SELECT a FROM t WHERE a >= 500 OFFSET {2**32}", 0),
        (f"SELECT a FROM t LIMIT {2**63 - 2} OFFSET 5", 995),
        ("SELECT * FROM (SELECT a FROM t WHERE a >= 500 OFFSET 5) WHERE a > 0", 495),
        ("SELECT a FROM t WHERE a > (SELECT * FROM (SELECT max(a) m FROM t) WHERE m > 0) - 7", 7),
        ("SELECT unnest(l) FROM t", 750),
    ],
)
def test_a_scan_of_some_row_groups_keeps_its_limit(row_groups, sql, count):
    assert len(fetch(row_groups, sql)) == len(partitioned(row_groups, sql)[0]) == count


def test_a_limit_may_be_any_integer_parameter(conn):
    sql = "SELECT id FROM prices WHERE d::int = 1 ORDER BY id LIMIT ? OFFSET ?"
    with conn.cursor() as cursor:
        cursor.execute(sql, pa.record_batch([pa.array([1], pa.int8())] * 2, ["0", "1"]))
        assert cursor.fetchall() == [(2,)]


def test_lowering_knows_every_rule_of_the_optimizer():
    steps = SessionContext().sql("EXPLAIN VERBOSE SELECT 1").to_pydict()["plan_type"]
    optimizing = steps[steps.index("analyzed_logical_plan") + 1 : steps.index("logical_plan")]
    assert {step.split()[-1] for step in optimizing} == lowering.OPTIMIZER_RULES


def test_an_optimized_plan_with_except_all_is_refused(conn, bare):
    def run(sql):
        plan = bare.sql(sql).optimized_logical_plan().to_bytes(bare)
        return rows(conn, plan, **{"datafusion.query_format": "protobuf"})

    with refused("NOT_IMPLEMENTED", "before it is optimized"):
        run("SELECT g FROM t EXCEPT ALL SELECT k FROM u")
    assert run("SELECT g FROM t EXCEPT SELECT k FROM u") == [(3,)]
    unmatched = "SELECT g FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE k IS NOT DISTINCT FROM g)"
    assert run(unmatched) == [(3,), (3,)]


def test_a_recursion_gives_its_rows_level_by_level(conn):
    sql = """WITH RECURSIVE r AS (SELECT 0 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 200)
        SELECT to_json([n]) FROM r WHERE n % 3 > 0"""
    assert rows(conn, sql) == [(f"[{n}]",) for n in range(201) if n % 3]
