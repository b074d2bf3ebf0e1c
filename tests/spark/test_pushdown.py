"""What Spark pushes by itself, as its plans and the scans' metrics show."""

import decimal
import hashlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import ArithmeticException, PySparkException
from support.spark import left_to_spark, plan_of, scan_metrics


@pytest.fixture
def trips(read, configure, tmp_path):
    """Four files of 100 rows, each a partition."""
    for day in range(4):
        rows = {
            "day": pa.array([day] * 100, pa.int32()),
            "n": range(100),
            "fare": [float(n) for n in range(100)],
            "a.b": [{"city": f"c{n % 2}", "zip": n} for n in range(100)],
        }
        pq.write_table(pa.table(rows), tmp_path / f"trips-{day}.parquet")
    reader = read().option("datafusion.files.max_partition_bytes", "4MiB")
    return reader.load(f"{tmp_path}/trips-*.parquet")


@pytest.fixture(scope="module")
def events(spark, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("events") / "shredded")
    text = """'{"n": ' || id || ', "mixed": ' || if(id % 2 = 0, string(id), '"x"')
        || ', "long": "' || sha2(string(id), 512) || '"}'"""
    frame = spark.range(2000).selectExpr("id", f"if(id = 7, NULL, parse_json({text})) AS v")
    frame.selectExpr("*", "if(id = 8, NULL, struct(id, v, v AS w)) AS holder").coalesce(
        1
    ).write.parquet(path)
    return path


def test_columns_and_filters(trips):
    frame = trips.where("(day = 1 OR day = 3) AND `a.b`.zip < 2").select("`a.b`.city")
    assert "ReadSchema: struct<a.b:struct<city:string>>" in plan_of(frame)
    assert left_to_spark(frame) == []
    assert sorted(row.city for row in frame.collect()) == ["c0", "c0", "c1", "c1"]


def test_only_the_used_leaves_of_a_struct_are_read(spark, read, configure, tmp_path):
    def entry(n):
        return {"n": n if n % 3 else None, "long": hashlib.sha512(bytes(n)).hexdigest()}

    entries = [entry(n) if n % 7 else None for n in range(1000)]
    lists = [[each, None] if n % 5 else None for n, each in enumerate(entries)]
    pq.write_table(pa.table({"s": entries, "many": lists}), tmp_path / "a.parquet")
    ours, theirs = read().load(str(tmp_path)), spark.read.parquet(str(tmp_path))
    uses = ["s.n", "s IS NULL", "many.n"]
    assert ours.selectExpr(uses).collect() == theirs.selectExpr(uses).collect()
    whole = scan_metrics(ours.select("s"))["bytes_read"]
    assert scan_metrics(ours.selectExpr(uses[:2]))["bytes_read"] < whole / 3


def test_each_scan_of_one_load_keeps_its_own_filters(trips):
    both = trips.where("day = 1").union(trips.where("day > 1 AND fare % 2 = 0"))
    assert left_to_spark(both) == ["((fare % 2.0) = 0.0)"]
    assert (both.count(), trips.count(), trips.where("day = 9").count()) == (200, 400, 0)


def test_few_rows_cross_for_a_limit_a_top_n_and_an_aggregate(trips):
    top = trips.orderBy(trips.fare.desc(), "day").limit(2).select("day")
    assert scan_metrics(top)["numOutputRows"] == 8
    assert [row.day for row in top.collect()] == [0, 1]
    assert "PushedLimit: 3" in plan_of(trips.limit(3))
    calls = ["count(*)", "sum(day)", "min(fare)", "max(fare)", "avg(fare)", "avg(day)", "avg(n)"]
    totals = trips.selectExpr(*calls, "avg(double(n))")
    assert scan_metrics(totals)["numOutputRows"] == 4
    assert tuple(totals.first()) == (400, 600, 0, 99, 49.5, 1.5, 49.5, 49.5)


def test_a_small_table_is_broadcast_and_its_keys_skip_files(read, trips, configure, tmp_path):
    days = pa.table({"day": pa.array([2, 3], pa.int32()), "name": ["wanted", "not"]})
    pq.write_table(days, tmp_path / "days.parquet")
    names = read().load(str(tmp_path / "days.parquet"))
    configure("spark.sql.autoBroadcastJoinThreshold", 2000)
    joined = trips.join(names.where("name LIKE 'w%d'"), "day")
    assert "BroadcastHashJoin" in plan_of(joined)
    metrics = scan_metrics(joined)
    assert (metrics["numOutputRows"], metrics["files_read"]) == (100, 1)
    assert metrics["files_skipped"] + metrics["row_groups_skipped"] >= 3
    assert (len(joined.collect()), trips.count()) == (100, 400)


def test_many_keys_of_a_join_become_a_range(spark, read, configure, tmp_path):
    pq.write_table(pa.table({"id": range(-500, 5000)}), tmp_path / "a.parquet")
    keys = spark.range(-400, 1200, 4).where("id > -101").hint("broadcast")
    joined = read().load(str(tmp_path)).join(keys, "id")
    assert scan_metrics(joined)["numOutputRows"] == 1297
    assert sorted(row.id for row in joined.collect()) == list(range(-100, 1200, 4))


def test_equal_scans_share_an_exchange(trips, configure):
    configure("spark.sql.autoBroadcastJoinThreshold", -1)
    side = trips.where("day = 1").select("fare")
    assert "ReusedExchange" in plan_of(side.join(side, "fare"))


@pytest.mark.parametrize("ansi", [True, False])
def test_sums_that_overflow_end_as_in_spark(spark, read, configure, tmp_path, ansi):
    configure("spark.sql.ansi.enabled", ansi)
    most = decimal.Decimal("9" * 13)
    rows = {
        "big": [2**62] * 10,
        "price": pa.array([most] * 10, pa.decimal128(15, 2)),
        "narrow": pa.array([decimal.Decimal(900)] * 10, pa.decimal128(5, 2)),
    }
    pq.write_table(pa.table(rows), tmp_path / "a.parquet")
    frame = read().load(str(tmp_path))
    sums = frame.selectExpr("try_sum(big)", "sum(price)", "avg(price)", "count(big)")
    assert "PushedAggregates" in plan_of(sums)
    assert tuple(sums.first()) == (None, 10 * most, most, 10)
    assert tuple(frame.selectExpr("sum(narrow)").first()) == (9000,)
    assert frame.selectExpr("avg(big)").first()[0] == 2.0**62
    assert frame.selectExpr("avg(double(big))").first()[0] == 2.0**62
    if ansi:
        with pytest.raises(ArithmeticException, match="ARITHMETIC_OVERFLOW"):
            frame.selectExpr("sum(big)").first()
    else:
        assert frame.selectExpr("sum(big)").first()[0] == -(2**63)


def test_variant_paths_read_only_their_leaves(spark, read, configure, events):
    def ask(frame):
        wanted = frame.where("variant_get(v, '$.n', 'int') % 1000 = 7 OR v IS NULL")
        return wanted.selectExpr("id", "v IS NULL", "try_variant_get(v, '$.mixed', 'int')")

    ours = read().load(events)
    assert ask(ours).collect() == ask(spark.read.parquet(events)).collect() != []
    assert "PushedVariantPaths" in plan_of(ask(ours))
    whole = scan_metrics(ours.select("v"))["bytes_read"]
    assert scan_metrics(ask(ours))["bytes_read"] < whole / 3
    counted = ours.where("v:n::int > 1989").selectExpr("count(v:mixed::string)")
    metrics = scan_metrics(counted)
    assert (counted.first()[0], metrics["numOutputRows"]) == (10, 1)
    assert metrics["bytes_read"] < whole / 3


@pytest.mark.parametrize(
    "uses",
    [
        ["to_json(v)", "variant_get(v, '$.n', 'string')", "to_json(variant_get(v, '$.mixed'))"],
        ["variant_get(holder.v, '$.n', 'int')", "holder.v IS NULL", "holder IS NULL", "holder.id"],
        ["try_variant_get(holder.w, '$.mixed', 'int')", "to_json(holder.v)", "v:n::tinyint"],
        ["try_variant_get(v, '$', 'struct<n: int>')", "try_cast(v AS map<string, int>)"],
    ],
)
def test_whole_and_nested_variants_beside_paths(spark, read, events, uses):
    ours, theirs = (f.where("id < 10") for f in (read().load(events), spark.read.parquet(events)))
    assert "PushedVariantPaths" in plan_of(ours.selectExpr(uses))
    assert ours.selectExpr(uses).collect() == theirs.selectExpr(uses).collect()


def test_a_strict_cast_fails_only_on_the_rows_that_reach_it(read, events):
    frame, cast = read().load(events), "variant_get(v, '$.mixed', 'int')"
    for guarded in [
        frame.where(f"id % 2 = 0 AND {cast} > 1990").select("id"),
        frame.where("string(id) RLIKE '[02468]$' AND v:mixed::int > 1990").select("id"),
        frame.where("id % 2 = 0 AND id > 1990").selectExpr(cast),
        frame.where("id > 1990").selectExpr(f"CASE WHEN id % 2 = 0 THEN {cast} END AS n").dropna(),
        frame.where("id % 2 = 0 AND id > 1990").selectExpr("(v::struct<mixed: int>).mixed"),
    ]:
        assert sorted(row[0] for row in guarded.collect()) == [1992, 1994, 1996, 1998]
    with pytest.raises(PySparkException, match="INVALID_VARIANT_CAST"):
        frame.selectExpr(cast).collect()


def test_the_filters_that_spark_keeps_stay_in_their_order(read, configure, tmp_path):
    configure("spark.sql.ansi.enabled", True)
    pq.write_table(pa.table({"s": ["7", "x", "3"]}), tmp_path / "a.parquet")
    assert read().load(str(tmp_path)).where("s RLIKE '^[0-9]+$' AND int(s) > 5").count() == 1


def test_a_pushed_filter_guards_a_pushed_cast(read, configure, events):
    frame = read().load(events).where("id IN (1992, 1994) AND v:mixed::int > 1990")
    assert (left_to_spark(frame), frame.count()) == ([], 2)
