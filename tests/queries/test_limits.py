"""Large statements run or are refused; none takes the process down."""

import threading

import pytest
from datafusion import SessionContext, col
from support.queries import fetch, refused, rows, run

from adbc_datafusion import dbapi
from adbc_datafusion._engine.plan import nodes
from adbc_datafusion._engine.plan.base import Expr, Plan
from adbc_datafusion._engine.plan.codec import decode, encode
from adbc_datafusion._engine.wire import Message
from adbc_datafusion._proto.scan_pb2 import ScanRequest

FILTERS = "datafusion.statement.filters"


@pytest.fixture(scope="module")
def conn(layouts):
    with dbapi.connect(tables=layouts["archives"]) as connection:
        yield connection


def on_small_stack(work):
    """As in a JVM or on macOS."""
    found = []
    usual = threading.stack_size(512 * 1024)
    thread = threading.Thread(target=lambda: found.append(work()))
    thread.start()
    threading.stack_size(usual)
    thread.join()
    return found[0]


def nested(opening, core, closing, depth):
    return opening * depth + core + closing * depth


def test_a_long_or_in_sql(conn):
    terms = " OR ".join(f"id = {n}" for n in range(59, 10059))
    sql = f"SELECT id FROM facts WHERE id < 2 AND k = 1 OR {terms} AND k = 0 ORDER BY id"
    assert on_small_stack(lambda: rows(conn, sql)) == [(1,), (59,), (60,)]


def test_a_long_or_of_pairs(conn):
    terms = " OR ".join(f"(id = {n} AND k = 3)" for n in range(50, 1150))
    assert rows(conn, f"SELECT id FROM facts WHERE {terms}") == [(52,), (59,)]


def test_a_long_and_in_sql_keeps_between_case_and_null(conn):
    terms = " AND ".join(f"k NOT BETWEEN {n} AND {n}" for n in range(5, 605))
    case = "CASE WHEN id > 0 AND id < 99 THEN true END"
    sql = f"SELECT id, {case} AND {terms} AND {case} AS kept FROM facts WHERE id IN (4, 5, 11)"
    assert sorted(rows(conn, sql)) == [(4, True), (5, False), (11, None)]


def test_a_long_or_as_a_filter_flat_or_nested(conn):
    terms = [decode(Expr, (col("id") == n).to_bytes()) for n in range(59, 3059)]
    pairs = encode(terms[0])
    for term in terms[1:]:
        pairs = Message((4, Message((1, pairs), (1, encode(term)), (3, "Or")))).to_bytes()
    for built in (encode(nodes.Binary("Or", terms)), pairs):
        assert rows(conn, "SELECT id FROM facts", **{FILTERS: built}) == [(59,), (60,)]


def test_many_filters_in_a_scan_request(conn):
    request = ScanRequest(filters=[(col("id") != n).to_bytes() for n in range(3, 3003)])
    option = {"datafusion.statement.scan_request": request.SerializeToString()}
    assert rows(conn, "SELECT id FROM facts", **option) == [(1,), (2,)]


def test_a_long_or_in_a_protobuf_plan(conn, layouts):
    context = SessionContext()
    context.register_parquet("facts", layouts["parquet"]["facts"])
    frame = context.table("facts").filter(col("id") == 0)
    plan = decode(Plan, frame.logical_plan().to_bytes(context))
    terms = [decode(Expr, (col("id") == n).to_bytes()) for n in range(59, 3059)]
    plan.condition = nodes.Binary("Or", terms)
    assert len(fetch(conn, encode(plan), **{"datafusion.query_format": "protobuf"})) == 2


ONE = "(SELECT id FROM facts WHERE id = 1) AS one"
SHAPES = {
    "sum": (240, lambda n: f"SELECT {'+'.join(['id'] * 2 * n)} FROM {ONE}"),
    "casts": (120, lambda n: f"SELECT id{'::int::bigint' * n} FROM {ONE}"),
    "not": (490, lambda n: f"SELECT {'NOT ' * n} id > 1 FROM {ONE}"),
    "brackets": (240, lambda n: f"SELECT {nested('(1+', 'id', ')', n)} FROM {ONE}"),
    "case": (
        240,
        lambda n: f"SELECT {nested('CASE WHEN id > 0 THEN ', 'id', ' END', n)} FROM {ONE}",
    ),
    "subqueries": (
        150,
        lambda n: nested(
            "SELECT max(id) + 1 AS id FROM (", f"FROM {ONE}", ") GROUP BY id LIMIT 9", n
        ),
    ),
    "common tables": (
        150,
        lambda n: (
            f"WITH c0 AS (FROM {ONE})"
            + "".join(f", c{i + 1} AS (SELECT id + 1 AS id FROM c{i})" for i in range(n))
            + f" FROM c{n}"
        ),
    ),
    "set operations": (75, lambda n: f"SELECT 1 {'EXCEPT SELECT 2 ' * n}"),
    "semi joins": (150, lambda n: f"FROM {ONE} WHERE true {'AND id IN (SELECT 1) ' * n}"),
    "type": (30, lambda n: f"SELECT arrow_cast(NULL, '{nested('List(', 'Int8', ')', n)}') IS NULL"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_deep_statement_runs_near_its_limit_and_is_refused_past_it(conn, shape):
    near, make = SHAPES[shape]
    assert len(on_small_stack(lambda: rows(conn, make(near)))) == 1
    with refused("INVALID_ARGUMENT", "past the limit"):
        fetch(conn, make(20000))


def test_results_after_is_distinct_from_do_not_count_as_joins(conn):
    results = ", ".join(f"7 IS DISTINCT FROM {n} AS c{n}" for n in range(200))
    assert rows(conn, f"SELECT {results}") == [tuple(n != 7 for n in range(200))]


def test_common_tables_that_double_are_refused(conn):
    doubling = "".join(f", c{i + 1} AS (FROM c{i} UNION ALL FROM c{i})" for i in range(40))
    with refused("INVALID_ARGUMENT", "past the limit"):
        fetch(conn, f"WITH c0 AS (SELECT 1){doubling} FROM c40")


def test_views_share_the_limit(conn):
    run(conn, f"CREATE VIEW deep AS {nested('SELECT * FROM (', 'SELECT 1', ')', 100)}")
    with refused("INVALID_ARGUMENT", "past the limit"):
        fetch(conn, nested("SELECT * FROM (", "FROM deep", ")", 100))


def test_deep_and_wide_filters_are_refused(conn):
    deep = col("id").is_null().to_bytes()
    for _ in range(5000):
        deep = Message((nodes.Not.number, Message((1, deep)))).to_bytes()
    wide = encode(nodes.Binary("Plus", [nodes.Column("id")] * 5000))
    for built in (deep, wide):
        with refused("INVALID_ARGUMENT", "past the limit"):
            fetch(conn, "SELECT id FROM facts", **{FILTERS: built})
