"""Stages give DuckDB's rows, above all where cutting a physical plan can silently lose some."""

import random
import re
import uuid
from unittest.mock import Mock

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from support.containers import gz, tar
from support.queries import bag, fetch, producer, tuples
from support.stages import Staged, spread

from adbc_datafusion import dbapi
from adbc_datafusion._engine.physical import cutter, spilling
from adbc_datafusion._execution import stage_running


def random_table(rng, size, keys):
    def some(values):
        return rng.choices([*values, None], k=size)

    return pa.table(
        {
            "id": range(size),
            "k": some(keys),
            "n": some(range(4)),
            "s": some(["", "x", "a string that does not fit in a view"]),
        }
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`big` and `other` are Parquet, `text` is archives, and `small` is one file."""
    folder, rng = tmp_path_factory.mktemp("stages"), random.Random(1)
    for name, keys in {"big": range(30), "other": range(20, 50), "text": range(10, 40)}.items():
        table = random_table(rng, 400, keys)
        pq.write_table(table, folder / f"{name}.parquet")
        (folder / name).mkdir()
        for start in range(0, 400, 100):
            part = table.slice(start, 100)
            if name == "text":
                pyarrow.csv.write_csv(part, sink := pa.BufferOutputStream())
                entries = {"rows.csv": sink.getvalue().to_pybytes()}
                (folder / name / f"{start}.tar.gz").write_bytes(gz(tar(entries)))
            else:
                pq.write_table(part, folder / name / f"{start}.parquet", row_group_size=25)
    pq.write_table(random_table(rng, 8, range(25, 35)), folder / "small.parquet")
    return folder


@pytest.fixture(scope="module")
def conn(folder):
    tables = {name: folder / name for name in ("big", "other", "text")}
    tables["small"] = folder / "small.parquet"
    with dbapi.connect(tables=tables, db_kwargs=spread(4)) as connection:
        yield connection


@pytest.fixture(scope="module")
def duck(folder):
    with duckdb.connect() as connection:
        for name in ("big", "other", "text", "small"):
            connection.execute(f"CREATE TABLE {name} AS FROM '{folder}/{name}.parquet'")
        yield connection


def check(conn, duck, query):
    staged = Staged(conn, query)
    found, expected = staged.run(), duck.execute(query).fetchall()
    assert found.schema == fetch(conn, query).schema
    if re.search(r"ORDER BY [^()]*$", query):
        assert tuples(found) == expected
    assert bag(found) == bag(expected)
    return staged


def tasks(staged):
    return [len(stage["tasks"]) for stage in staged.stages]


SPREAD = [
    "SELECT count(*) FROM text",
    "SELECT count(*), min(id), max(id) FROM big",  # not answered from the estimates
    "SELECT count(*), sum(n), min(s) FROM big WHERE id % 2 = 2",
    "SELECT s, sum(n)::bigint, count(DISTINCT k), median(id::double) FROM text GROUP BY s",
    "SELECT DISTINCT n, s FROM big",
    "SELECT n, s, count(*) FROM big GROUP BY CUBE (n, s)",
    "SELECT n, array_agg(id ORDER BY id DESC), array_agg(k ORDER BY id) FROM big GROUP BY n",
    "SELECT id, s FROM text ORDER BY s NULLS LAST, id DESC LIMIT 7 OFFSET 3",
    "SELECT id FROM big ORDER BY k NULLS FIRST, id",
    "SELECT count(*) FROM (SELECT id FROM big LIMIT 150)",
    "SELECT n, count(*) FROM (SELECT n FROM big LIMIT 4611686018427387904) GROUP BY n",
    "SELECT id, lag(n IGNORE NULLS) OVER (PARTITION BY s ORDER BY id) FROM big",
    "SELECT id, count(DISTINCT n) OVER (PARTITION BY k), rank() OVER (ORDER BY id) FROM text",
    "SELECT id, row_number() OVER (PARTITION BY n, k ORDER BY id) FROM big WHERE n = 1",
    "SELECT count(*) FROM big "
    "WHERE k > (SELECT avg(k) FROM text WHERE n < (SELECT max(n) FROM big))",
    "SELECT k FROM big UNION SELECT n FROM text UNION ALL SELECT count(*) FROM other",
    "SELECT k FROM big EXCEPT SELECT k FROM text",
    "SELECT big.id, text.s FROM big JOIN text USING (k, s)",  # views and plain strings
    "SELECT a.k, count(*) FROM big a JOIN big b USING (k) JOIN small ON a.k = small.k GROUP BY 1",
    "SELECT count(*), count(small.id) FROM big LEFT JOIN small ON big.k < small.k",
    "SELECT count(*) FROM big, (SELECT id FROM other ORDER BY id LIMIT 3)",
    "SELECT count(*) FROM big WHERE k NOT IN (SELECT k FROM other)",
    "SELECT count(*) FROM big WHERE k NOT IN (SELECT k FROM other WHERE k > 0)",
    "SELECT count(*) FROM small WHERE k NOT IN (SELECT k FROM big WHERE k > 0)",
    "SELECT DISTINCT n, count(*) OVER (ORDER BY n) FROM big ORDER BY n",
    "SELECT u, count(*) FROM (SELECT unnest([n, k]) AS u FROM text) GROUP BY u",
]


@pytest.mark.parametrize("query", SPREAD)
def test_queries_that_spread(conn, duck, query):
    staged = check(conn, duck, query)
    assert staged.metrics["not_split_because"] is None
    assert max(tasks(staged)) > 1
    assert bag(staged.map_and_merge()) == bag(duck.execute(query).fetchall())


@pytest.mark.parametrize("sides", [("small", "big"), ("big", "small")])
@pytest.mark.parametrize("condition", ["a.k = b.k", "a.k + 3 < b.k"])
def test_no_side_that_a_join_preserves_is_repeated(conn, duck, sides, condition):
    left, right = sides
    for kind in ("LEFT", "FULL"):
        joined = f"{left} a {kind} JOIN {right} b ON {condition}"
        check(conn, duck, f"SELECT count(*), count(a.id), count(b.id) FROM {joined}")
    exists = f"EXISTS (SELECT 1 FROM {right} b WHERE {condition})"
    for test in (exists, f"NOT {exists}", f"n = 1 OR {exists}"):
        check(conn, duck, f"SELECT count(*) FROM {left} a WHERE {test}")


def test_a_small_side_is_read_by_each_task_and_moves_no_rows(conn, duck):
    query = "SELECT small.s, count(*) FROM big JOIN small USING (k) GROUP BY 1"
    assert [stage["inputs"] for stage in check(conn, duck, query).stages] == [[], [0]]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT sum(n) FILTER (WHERE id > 9) OVER (PARTITION BY k)::int FROM big", "FILTER"),
        ("SELECT id FROM big WHERE n > 0 LIMIT 4294967296", r"LIMIT of 2\^32"),
        ("SELECT id FROM big WHERE n > 0 OFFSET 4294967296", r"OFFSET of 2\^32"),
        (
            "WITH RECURSIVE r AS (SELECT max(n) AS n FROM big UNION ALL "
            "SELECT n - 1 FROM r WHERE n > 0) SELECT n FROM r",
            "recursive",
        ),
        ("SELECT id >= 0 FROM big LIMIT 3", "first rows of a table"),
        ("SELECT count(*) FROM small", "packs into one partition"),
    ],
)
def test_queries_that_stay_whole(conn, duck, query, reason):
    staged = check(conn, duck, query)
    assert tasks(staged) == [1]
    assert re.search(reason, staged.metrics["not_split_because"])


def test_a_task_that_runs_again_sends_each_row_the_same_way(conn):
    query = "SELECT floor(random() * 50), left(uuid(), 1), array_agg(id) FROM big GROUP BY 1, 2"
    found = tuples(Staged(conn, query).run(attempts=2))
    assert sorted(id for *_, ids in found for id in ids) == list(range(400))
    assert len(found) > 200


def test_random_values_differ_between_tasks_calls_and_plans(conn):
    query = "SELECT random() AS a, random() AS b, uuid() AS c FROM big ORDER BY id"
    rows = tuples(Staged(conn, query).run()) + tuples(Staged(conn, query).run())
    assert len({value for row in rows for value in row}) == 2400
    assert all(0 <= a < 1 and str(uuid.UUID(c, version=4)) == c for a, _, c in rows)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*), avg(n::double), count(DISTINCT s) FROM big",
        "SELECT n, s, count(*), max(k) FROM big GROUP BY ROLLUP (n, s)",
        "SELECT id FROM big ORDER BY k, id LIMIT 5",
    ],
)
def test_many_tasks_merge_in_a_tree(conn, duck, query, monkeypatch):
    monkeypatch.setattr(cutter, "MAX_INPUTS", 2)
    monkeypatch.setattr(cutter, "TREE_WIDTH", 3)
    assert tasks(check(conn, duck, query))[:2] == [4, 2]


def test_strings_that_a_top_ten_drops_do_not_travel(tmp_path):
    for part in range(2):
        texts = [f"{part} {number} {'x' * 100}" for number in range(20_000)]
        pq.write_table(pa.table({"s": texts}), tmp_path / f"{part}.parquet")
    with dbapi.connect(tables={"t": tmp_path}, db_kwargs=spread(2)) as conn:
        staged = Staged(conn, "SELECT s FROM t ORDER BY s LIMIT 10")
    assert all(staged.run_task(task).nbytes < 2000 for task in staged.first_tasks)


def test_variants_and_nested_values_cross_between_stages(tmp_path):
    for part in range(3):
        duckdb.execute(
            f"""COPY (SELECT range AS id,
                             {{'k': range % 3, 'tags': ['a', range::text]}}::variant AS v,
                             [range::text] AS list, MAP {{'m': range}} AS map, uuid() AS u
                      FROM range({10 * part}, {10 * part + 10})) TO '{tmp_path}/{part}.parquet'"""
        )
    with dbapi.connect(tables={"t": tmp_path}, db_kwargs=spread(3)) as conn:
        query = (
            "SELECT v:k::int AS k, count(*), max(v:tags[1]::string) FROM t GROUP BY 1 ORDER BY 1"
        )
        assert tuples(Staged(conn, query).run()) == [(0, 10, "9"), (1, 10, "7"), (2, 10, "8")]
        query = "SELECT a.*, to_json(b.v) FROM t a JOIN t b ON a.id = b.id + 1 ORDER BY a.id"
        staged = Staged(conn, query)
        assert len(staged.stages) > 2
        assert staged.run().equals(fetch(conn, query), check_metadata=True)


def test_plan_bytes_parameters_and_the_clock(conn, folder):
    frame = producer({"big": folder / "big"}).sql("SELECT count(DISTINCT id) FROM big")
    options = {"datafusion.query_format": "protobuf"}
    staged = Staged(conn, frame.logical_plan().to_bytes(), options=options)
    assert (tuples(staged.run()), tasks(staged)[0]) == ([(400,)], 4)
    query = (
        "SELECT count(*), count(DISTINCT now()::text || left(id::text, 0)) FROM big WHERE id < ?"
    )
    assert tuples(Staged(conn, query, [250]).run()) == [(250, 1)]


@pytest.mark.parametrize(
    "key",
    [
        "CASE n WHEN 0 THEN 'nan'::double ELSE (k % 2) * (n - 2)::double END",  # -0.0 and 0.0
        "to_timestamp(k)::timestamptz",
    ],
)
def test_keys_that_the_engine_cannot_merge_by(conn, duck, key, monkeypatch):
    def spilled(task, plan, schema, _):
        return spilling.spilled_rows(task, plan, schema, 2**30)

    monkeypatch.setattr(stage_running, "rows_in_any_memory", spilled)
    query = f"""SELECT count(*) FROM (SELECT {key} AS x FROM big) a WHERE EXISTS
                (SELECT 1 FROM (SELECT {key} AS x FROM other WHERE n < 3) b WHERE a.x = b.x)"""
    staged = Staged(conn, query, options={"datafusion.execution.batch_size": "20"})
    assert tuples(staged.map_and_merge()) == duck.execute(query).fetchall()


@pytest.fixture(scope="module")
def heavy_tables(tmp_path_factory):
    """Each takes 11 MB in memory, and nine in ten rows of `hot` have one key."""
    folder, peer = tmp_path_factory.mktemp("heavy"), duckdb.connect()
    for name, key in {"even": "nullif(id, 7)", "hot": "if(id % 10 > 0, 0, nullif(id, -1))"}.items():
        peer.execute(
            f"""CREATE TABLE {name} AS SELECT id, {key} AS k, repeat(md5(id::text), 4) AS s
                FROM range(80000) r(id);
                COPY {name} TO '{folder}/{name}.parquet' (ROW_GROUP_SIZE 20000)"""
        )
    with peer:
        yield {path.stem: path for path in folder.iterdir()}, peer


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*), max(a.s || b.s) FROM even a FULL JOIN hot b ON a.k = b.k AND a.id < b.id",
        "SELECT count(*), max(a.s || b.s) FROM hot a FULL JOIN even b USING (k)",
        "SELECT count(*), max(s) FROM even WHERE k NOT IN (SELECT k FROM hot)",
        # The engine sorts the right side for the window, and relies on the join to keep its order.
        "SELECT sum(r * id)::bigint, max(s) FROM (SELECT a.s || b.s AS s, b.id, rank() OVER "
        "(PARTITION BY b.k ORDER BY b.s) AS r FROM even a JOIN hot b USING (k))",
    ],
)
def test_joins_larger_than_the_workers_memory_finish_even_with_one_hot_key(
    heavy_tables, query, monkeypatch
):
    tables, peer = heavy_tables
    monkeypatch.setattr(spilling, "spilled_rows", spilled := Mock(wraps=spilling.spilled_rows))
    with dbapi.connect(tables=tables, db_kwargs=spread(2)) as conn:
        staged = Staged(conn, query, db_kwargs={"datafusion.memory_limit": "4MiB"})
    assert tuples(staged.map_and_merge()) == peer.execute(query).fetchall()
    assert spilled.called
