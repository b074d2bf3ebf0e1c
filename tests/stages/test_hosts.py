"""Stages in other processes: a pool, a Dask cluster and Spark."""

import decimal
import multiprocessing
import os
import re
import signal
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import dask
import distributed
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datafusion.substrait import Producer
from support.containers import gz, tar
from support.dask_cluster import local_client
from support.iceberg import TableWriter, column
from support.queries import producer, refused, tuples
from support.stages import spread

import adbc_datafusion as adf
import adbc_datafusion.spark
from adbc_datafusion import dask as on_dask
from adbc_datafusion._dask import frames, nested_columns

JOIN = """
    SELECT a.k, count(DISTINCT b.id) AS n FROM t a JOIN t b ON a.id = b.id + 1
    WHERE a.id > (SELECT min(id) FROM t) GROUP BY 1 ORDER BY 1 DESC
"""
JOINED = [(k, 100 - (k == 0)) for k in (3, 2, 1, 0)]
TWO_TASKS = {"datafusion.files.max_partitions": "2"}


@pytest.fixture(scope="module")
def late_client(on_t):
    """It is made after a call of read_sql. With it, whether each idle worker has our shuffle."""
    with dask.config.set({"distributed.client.preload": []}):
        on_dask.read_sql("FROM t", **on_t)
        with local_client() as client:
            yield (
                client,
                client.run(eval, f"{nested_columns.__name__!r} in __import__('sys').modules"),
            )


@pytest.fixture
def client(late_client):
    return late_client[0]


@pytest.fixture(scope="module")
def on_t(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t")
    for part in range(4):
        duckdb.execute(
            f"""COPY (SELECT range AS id, range % 4 AS k, [range] AS list, range::text AS s,
                             {{'id': range}}::variant AS v
                      FROM range({100 * part}, {100 * part + 100})) TO '{folder}/{part}.parquet'"""
        )
    return {"tables": {"t": folder}, "db_kwargs": spread(3)}


def frame_rows(frame):
    return tuples(pa.Table.from_pandas(frame.compute(), preserve_index=False))


def test_a_process_pool(on_t):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert tuples(adf.execute_on(pool, JOIN, **on_t).read_all()) == JOINED
        ids = adf.execute_on(pool, "SELECT id FROM t", **on_t).read_all()["id"]
        assert sorted(ids.to_pylist()) == list(range(400))
        with refused("INVALID_DATA", "(?i)divide by zero"):
            adf.execute_on(pool, "SELECT max(1 / (id - 250)) FROM t", **on_t).read_all()


def test_threads_with_a_frame_as_a_table(on_t):
    tables = on_t["tables"] | {"names": pa.table({"k": [0, 1], "name": ["zero", "one"]})}
    query = "SELECT name, count(*) FROM t JOIN names USING (k) GROUP BY 1 ORDER BY 1"
    with ThreadPoolExecutor(2) as pool:
        rows = adf.execute_on(pool, query, tables=tables).read_all()
    assert tuples(rows) == [("one", 100), ("zero", 100)]


def test_dask_is_lazy_and_keeps_the_order(client, on_t):
    failing = on_dask.read_sql("SELECT k, max(1 / (id - 250)) AS m FROM t GROUP BY k", **on_t)
    assert failing.npartitions > 1
    with refused("INVALID_DATA", "(?i)divide by zero"):
        failing.compute()
    ordered = on_dask.read_sql("SELECT id FROM t ORDER BY id DESC", **on_t)
    assert frame_rows(ordered) == [(id,) for id in reversed(range(400))]
    both = on_dask.read_sql("SELECT DISTINCT k FROM t UNION ALL SELECT count(*) FROM t", **on_t)
    assert sorted(frame_rows(both)) == [(0,), (1,), (2,), (3,), (400,)]


def test_dasks_own_shuffle_carries_variants_and_lists(client, on_t):
    left = on_dask.read_sql("SELECT id, v, list, s FROM t", **on_t)
    merged = left.merge(on_dask.read_sql("SELECT id, k FROM t", **on_t), on="id", broadcast=False)
    found = merged.compute().sort_values("id", ignore_index=True)
    assert found.dtypes.equals(merged.dtypes)
    assert found[list(left.columns)].equals(left.compute().sort_values("id", ignore_index=True))


def test_that_shuffle_reaches_the_workers_of_a_client_that_is_made_later(late_client):
    assert list(late_client[1].values()) == [True, True]


@pytest.mark.parametrize("format", ["protobuf", "substrait"])
def test_plan_bytes_on_dask(client, on_t, format):
    context = producer(on_t["tables"])
    plan = context.sql("SELECT k, count(DISTINCT id) FROM t GROUP BY k ORDER BY k").logical_plan()
    if format == "substrait":
        query = Producer.to_substrait_plan(plan, context).encode()
    else:
        query = plan.to_bytes()
    frame = on_dask.read_sql(query, **on_t, stmt_kwargs={"datafusion.query_format": format})
    assert "stage" in frame._name
    assert frame_rows(frame) == [(k, 100) for k in range(4)]


def test_every_kind_of_table_in_a_bucket_on_dask(client, on_t, s3, tmp_path):
    lake = TableWriter(tmp_path, [column(1, "id", "long")])
    files = [lake.data({"id": [*range(start, start + 10)]}) for start in (0, 10)]
    lake.commit(*files)
    lake.commit(lake.position_deletes([(files[1], [0, 2])]))
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        s3.put(f"lake/{path.relative_to(tmp_path)}", path.read_bytes())
    for part in range(2):
        ids = range(part, 30, 2)
        s3.put(f"csv/{part}.tgz", gz(tar({"a.csv": "\n".join(["id", *map(str, ids)]).encode()})))
        s3.put(f"json/{part}.jsonl", "".join(f'{{"id": {id}}}\n' for id in ids).encode())
        s3.put(f"variant/{part}.parquet", (on_t["tables"]["t"] / f"{part}.parquet").read_bytes())
    tables = {name: f"{s3.url}/{name}/" for name in ("lake", "csv", "json", "variant")}
    query = """SELECT id % 2 AS odd, count(*), sum(v:id::bigint)
               FROM lake JOIN csv USING (id) JOIN json USING (id) JOIN variant USING (id)
               GROUP BY 1 ORDER BY 1"""
    frame = on_dask.read_sql(query, tables=tables, db_kwargs=s3.db_kwargs | spread(2))
    assert "stage" in frame._name
    assert frame_rows(frame) == [(0, 8, 68), (1, 10, 100)]


class Killer(distributed.WorkerPlugin):
    """Kills the first worker that has run a task of a stage, before it can pass the rows on."""

    name = "killer"

    def __init__(self, stage, marker):
        self.stage, self.marker = stage, marker

    def setup(self, worker):
        from adbc_datafusion._client.workers import Worker
        from adbc_datafusion._partitions.stages.descriptor import open_work

        self.read = Worker.read

        def read(host, descriptor, *args, **kwargs):
            rows = self.read(host, descriptor, *args, **kwargs).read_all()
            if open_work(descriptor).stages[0].output.stage == self.stage:
                try:
                    self.marker.touch(exist_ok=False)
                except FileExistsError:
                    return rows.to_reader()
                os.kill(os.getpid(), signal.SIGKILL)
            return rows.to_reader()

        Worker.read = read

    def teardown(self, worker):
        from adbc_datafusion._client.workers import Worker

        Worker.read = self.read


@pytest.fixture
def kill_in_stage(client, tmp_path):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    yield lambda stage: client.register_plugin(Killer(stage, tmp_path / "killed"))
    client.unregister_worker_plugin(Killer.name)
    assert (tmp_path / "killed").exists()


@pytest.mark.parametrize(("stage", "few_pairs"), [(0, 256), (1, 0), (1, 256), (2, 0)])
def test_a_worker_killed_in_any_stage(kill_in_stage, on_t, monkeypatch, stage, few_pairs):
    monkeypatch.setattr(frames, "_FEW_PAIRS", few_pairs)  # with none, it shuffles peer to peer
    kill_in_stage(stage)
    query = "SELECT floor(random() * 9) AS r, array_agg(id) AS ids FROM t GROUP BY 1 ORDER BY 1"
    found = frame_rows(on_dask.read_sql(query, **on_t))
    assert sorted(id for _, ids in found for id in ids) == list(range(400))


def test_copy_on_dask_survives_a_killed_worker(kill_in_stage, on_t, tmp_path):
    kill_in_stage(1)
    copy = f"COPY (SELECT DISTINCT id, k FROM t) TO '{tmp_path}/out/' STORED AS parquet"
    assert on_dask.execute(f"{copy} PARTITIONED BY (k)", **on_t) == 400
    assert sorted(pq.read_table(tmp_path / "out")["id"].to_pylist()) == list(range(400))


def test_copy_on_dask_to_one_file_and_one_that_fails(client, on_t, tmp_path):
    assert on_dask.execute(f"COPY (SELECT id, v FROM t) TO '{tmp_path}/a.parquet'", **on_t) == 400
    assert duckdb.sql(f"SELECT sum(v.id::int) FROM '{tmp_path}/a.parquet'").fetchall() == [(79800,)]
    with refused("INVALID_DATA", "(?i)divide by zero"):
        on_dask.execute(f"COPY (SELECT 1 / id FROM t) TO '{tmp_path}/b/' STORED AS csv", **on_t)
    assert not list(tmp_path.glob("b/*.csv"))


@pytest.fixture(scope="module")
def tpch(tpch_parquet, tmp_path_factory):
    """DuckDB, and the same tables in several files, with `lineitem` in two forms."""
    folder, duck = tmp_path_factory.mktemp("tpch"), duckdb.connect()
    tables = {path.stem: folder / path.name for path in tpch_parquet.iterdir()}
    for name, path in tables.items():
        duck.execute(f"CREATE TABLE {name} AS FROM '{tpch_parquet}/{name}.parquet'")
        pq.write_table(pq.read_table(tpch_parquet / path.name), path, row_group_size=500)
    for part in range(4):
        duck.execute(f"COPY (FROM lineitem WHERE l_partkey % 4 = {part}) TO '{folder}/part.csv'")
        entries = {"lineitem.csv": (folder / "part.csv").read_bytes()}
        (folder / f"{part}.tar.gz").write_bytes(gz(tar(entries)))
    archives = adf.Csv(folder / "*.tar.gz", schema=pq.read_schema(tables["lineitem"]))
    with duck:
        yield duck, {"parquet": tables, "archives": tables | {"lineitem": archives}}


def approximately(rows):
    """The engine's quotients of decimals have six digits after the point."""
    return [pytest.approx(row, abs=2e-6) for row in as_floats(rows)]


def as_floats(rows):
    return [[float(v) if isinstance(v, decimal.Decimal) else v for v in row] for row in rows]


@pytest.mark.parametrize("number", range(1, 23))
def test_tpch_on_dask(client, tpch, shared_data, number):
    duck, forms = tpch
    text = (shared_data / f"substrait-tpch/queries/q{number:02}.txt").read_text()
    query = re.sub(r"'\{(\w+)\}'", r"\1", text)
    expected = approximately(duck.execute(query).fetchall())
    for form in forms if "lineitem" in query.lower() else ["parquet"]:
        frame = on_dask.read_sql(query, tables=forms[form], db_kwargs=spread(2))
        assert "stage" in frame._name
        assert as_floats(frame_rows(frame)) == expected


def test_spark(spark, on_t):
    def read(query):
        return adbc_datafusion.spark.read_sql(spark, query, **on_t, stmt_kwargs=TWO_TASKS)

    assert list(map(tuple, read(JOIN).collect())) == JOINED
    top = read("SELECT v, list FROM t ORDER BY id DESC LIMIT 2")
    found = top.selectExpr("variant_get(v, '$.id', 'int')", "list").collect()
    assert list(map(tuple, found)) == [(399, [399]), (398, [398])]
    assert read("SELECT id FROM t WHERE k = 1").count() == 100
