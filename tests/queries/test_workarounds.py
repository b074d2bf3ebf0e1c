"""Each test shows a fault of bare DataFusion. When one fails, the workaround it names can go."""

import asyncio
import threading

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from datafusion import SessionConfig, SessionContext, col

from adbc_datafusion import dbapi

NAN = float("nan")


@pytest.fixture
def bare():
    context = SessionContext()
    context.from_pydict({"a": [1, 2, 2, 3], "g": [1, 1, 1, 9]}, "t")
    context.from_pydict({"b": [2, None], "h": [1, 1]}, "u")
    return context


def count(context, sql):
    return context.sql(sql).to_arrow_table().num_rows


def test_the_barrier_in_bridge_is_needed_as_datasets_filter_by_other_rules(bare):
    table = pa.table({"f": [NAN]})
    bare.from_arrow(table, "native")
    bare.register_dataset("python", pyarrow.dataset.dataset(table))
    assert count(bare, "SELECT f FROM native WHERE f > 2") == 1
    assert count(bare, "SELECT f FROM python WHERE f > 2") == 0


def test_rebuilding_is_needed_as_a_python_table_cannot_be_serialized(bare):
    frame = bare.read_table(pyarrow.dataset.dataset(pa.table({"a": [1]})))
    with pytest.raises(Exception, match=r"(?i)serializ|codec"):
        frame.logical_plan().to_bytes(bare)


def test_stand_ins_must_not_run_as_a_missing_path_is_an_empty_table(bare):
    bare.register_parquet("gone", "/no/such/folder/", schema=pa.schema({"a": pa.int64()}))
    assert count(bare, "SELECT * FROM gone") == 0


def test_the_result_schema_needs_the_optimized_plan(bare):
    frame = bare.sql("SELECT 1 UNION ALL SELECT 2.5")
    assert frame.schema().types == [pa.int64()]
    assert frame.collect()[0].schema.types == [pa.float64()]


def test_membership_is_needed_as_a_mark_join_ignores_nulls(bare):
    assert count(bare, "SELECT a FROM t WHERE a NOT IN (SELECT b FROM u) OR g = 0") == 2  # not 0


def test_correlation_is_needed_as_an_aggregate_of_no_rows_is_lost(bare):
    sql = "SELECT a FROM t WHERE EXISTS (SELECT max(b) FROM u WHERE h = g)"
    assert count(bare, sql) == 3  # not 4


def test_naming_is_needed_as_a_filter_lands_on_the_other_side(bare):
    both = (
        "(SELECT b AS k, h AS v FROM u) x RIGHT JOIN (SELECT a AS k, g AS v FROM t WHERE a > 0) y"
    )
    assert count(bare, f"SELECT x.v, y.v FROM {both} ON x.k = y.k WHERE x.v IS NULL") == 0  # not 2


def test_from_first_is_needed_as_the_columns_are_dropped(bare):
    assert bare.sql("FROM t").schema().names == []


def test_the_barrier_is_still_opaque_to_the_optimizer(bare):
    """If this fails, `greatest(x)` no longer protects the bridge, and another identity must."""
    frame = bare.sql("SELECT greatest(a) AS a FROM t").filter(col("a") > 1)
    assert "greatest(t.a) > " in frame.optimized_logical_plan().display_indent()


def test_using_joins_is_needed_as_keys_are_not_merged(bare):
    sql = "SELECT * FROM t LEFT JOIN (SELECT b AS a FROM u) s USING (a)"
    assert bare.sql(sql).to_arrow_table()["a"].null_count == 2  # not 0


def test_lifted_columns_is_needed_as_they_are_found_by_bare_name(bare):
    sql = "SELECT a FROM t WHERE EXISTS (SELECT x.b FROM u x, (SELECT 3 b) y WHERE y.b = t.a)"
    assert count(bare, sql) == 2  # not 1


def test_sort_positions_is_needed_as_they_are_refused_for_expressions(bare):
    with pytest.raises(Exception, match="must be in GROUP BY"):
        bare.sql("SELECT g, sum(a) * 2 FROM t GROUP BY g ORDER BY 2")


def test_topk_aggregation_must_be_off_as_it_panics_on_nan(bare):
    bare.from_pydict({"f": [NAN, 1.0, NAN, 2.0, 3.0, -1.0]}, "m")
    with pytest.raises(Exception, match="panicked"):
        count(bare, "SELECT DISTINCT f FROM m ORDER BY f LIMIT 2")


def test_dynamic_filters_of_joins_must_be_off_as_they_hang(tmp_path):
    large, small = tmp_path / "large.parquet", tmp_path / "small.parquet"
    pq.write_table(pa.table({"k": range(300_000), "z": [0, 1] * 150_000}), large)
    pq.write_table(pa.table({"k": [1, 2]}), small)
    settings = {
        "datafusion.execution.target_partitions": "8",
        "datafusion.optimizer.join_reordering": "false",
    }
    sql = """SELECT count(*) FROM large WHERE z IN
        (SELECT keys.k FROM small JOIN (SELECT DISTINCT k FROM large) keys ON small.k = keys.k)"""

    tables = {"large": large, "small": small}
    with dbapi.connect(db_kwargs=settings, tables=tables) as conn, conn.cursor() as cursor:
        watchdog = threading.Timer(60, cursor.adbc_cancel)
        watchdog.start()
        assert cursor.execute(sql).fetchall() == [(150_000,)]
        watchdog.cancel()

    bare = SessionContext(SessionConfig(settings))
    for name, path in tables.items():
        bare.register_parquet(name, path)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(anext(bare.sql(sql).execute_stream()), 2))
