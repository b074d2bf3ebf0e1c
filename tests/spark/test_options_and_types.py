"""Options, schemas and types, through real Spark and against its own readers."""

import base64
import datetime
import json
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datafusion import SessionContext
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import functions as F
from pyspark.sql.types import VariantType
from support.s3 import SECRET_ACCESS_KEY
from support.spark import left_to_spark


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def test_archives_read_as_in_sparks_own_reader(spark, read, configure, archives):
    configure("spark.sql.files.archive.reader.enabled", True)
    schema = "id int, code string, half decimal(4,1)"
    theirs = spark.read.csv(archives, schema, sep=";", header=True, nullValue="NA")
    ours = read().options(delimiter=";", null_values="NA").schema(schema).load(archives)
    assert ours.schema == theirs.schema
    found = sorted(ours.where("id <> 3").collect())
    assert len(found) == 59
    assert found == sorted(theirs.where("id <> 3").collect())


def test_types_and_variants_arrive_without_loss(spark, read, tmp_path):
    moment = datetime.datetime(2024, 1, 2, 3, 4, 5, 6)
    columns = {
        "u8": (pa.uint8(), 255, "smallint", "255"),
        "u32": (pa.uint32(), 2**32 - 1, "bigint", str(2**32 - 1)),
        "u64": (pa.uint64(), 2**64 - 1, "decimal(20,0)", str(2**64 - 1)),
        "half": (pa.float16(), 1.5, "float", "1.5"),
        "ns": (pa.timestamp("ns"), moment, "timestamp_ntz", str(moment)),
        "zoned": (pa.timestamp("us", "+02:00"), moment, "timestamp", str(moment)),
        "clock": (pa.time64("us"), moment.time(), "string", "03:04:05.000006"),
        "fixed": (pa.binary(2), b"ab", "binary", "ab"),
        "list": (pa.list_(pa.uint16(), 2), [65535, 1], "array<int>", "[65535, 1]"),
        "map": (pa.map_(pa.string(), pa.uint8()), [("k", 1)], "map<string,smallint>", "{k -> 1}"),
        "none": (pa.null(), None, "void", None),
        "wait": (
            pa.duration("s"),
            1,
            "interval day to second",
            "INTERVAL '0 00:00:01' DAY TO SECOND",
        ),
        "record": (pa.struct({"a": pa.uint8()}), {"a": 200}, "struct<a:smallint>", "{200}"),
    }
    table = {name: pa.array([value, None], kind) for name, (kind, value, *_) in columns.items()}
    pq.write_table(pa.table(table), tmp_path / "plain.parquet")
    frame = read().load(str(tmp_path / "plain.parquet"))
    assert frame.dtypes == [(name, column[2]) for name, column in columns.items()]
    shown = frame.select([F.col(name).cast("string") for name in columns]).collect()
    assert list(map(tuple, shown)) == [tuple(c[3] for c in columns.values()), (None,) * len(table)]

    path = str(tmp_path / "variant")
    spark.sql(
        """SELECT parse_json(t) AS v, array(parse_json(t)) AS many
        FROM VALUES ('{"a": 1, "b": [true]}'), ('null'), (NULL), ('{"a": "x"}') AS j(t)"""
    ).coalesce(1).write.parquet(path)
    ours, theirs = read().load(path), spark.read.parquet(path)
    assert ours.schema["v"].dataType == VariantType()
    uses = ["to_json(v)", "variant_get(v, '$.a', 'string')", "v IS NULL", "to_json(many[0])"]
    assert ours.selectExpr(uses).collect() == theirs.selectExpr(uses).collect()


def test_the_example(spark, read, tmp_path, capsys):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "spark_session.py")
    example["main"](spark, str(tmp_path))
    assert capsys.readouterr().out == "{'Lima': 20, 'Oslo': 9}\n"


def test_register_reaches_other_threads_and_sessions(spark, read):
    def load(session):
        return rows(session.read.format("datafusion").option("query", "SELECT 7").load())

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(load, [spark, spark.newSession()])) == [[(7,)], [(7,)]]


def test_work_that_would_mean_something_else_is_left_to_spark(read, tmp_path):
    table = {"u": pa.array([1], pa.uint8()), "n": [10], "at": pa.array([1], pa.timestamp("ms"))}
    pq.write_table(pa.table({**table, "s": ["A"]}), tmp_path / "a.parquet")
    schema = "u smallint, n string, at timestamp_ntz, absent tinyint, s string collate utf8_lcase"
    frame = read().schema(schema).load(str(tmp_path))
    late = "at < TIMESTAMP_NTZ'1970-01-01 00:00:00.0015'"
    for condition in ["u > -1", "n < '9'", late, "absent IS NULL", "s = 'a'"]:
        kept = frame.where(condition)
        assert (len(kept.collect()), len(left_to_spark(kept))) == (1, 1), condition


def test_columns_and_limit_and_a_filter_on_top_of_them(read, archives):
    frame = read().options(delimiter=";", columns="note, id", limit="4").load(archives)
    assert rows(frame.where("id > 1")) == [("a;2", 2), ("a;3", 3)]


def test_queries_plans_and_options_that_pass_through(read, archives):
    def load(**options):
        return read().options(**{"table.t": archives, "table.t.delimiter": ";"}, **options).load()

    assert rows(load(query="SELECT count(*), max(id) FROM t")) == [(60, 59)]
    ordered = load(query="SELECT id, note FROM t ORDER BY id DESC")
    assert rows(ordered.where("id < 50").select("note").limit(2)) == [("a;49",), ("a;48",)]
    twins = load(query="SELECT a.id, b.id FROM t a JOIN t b ON a.id + 1 = b.id").toDF("a", "b")
    assert rows(twins.where("b = 5").select("a")) == [(4,)]
    context = SessionContext()
    context.register_csv("t", f"{archives}/none.csv", schema=pa.schema({"id": pa.int64()}))
    plan = context.sql("SELECT id, id + 1 AS next FROM t").logical_plan().to_bytes()
    planned = load(plan=base64.b64encode(plan).decode(), **{"datafusion.query_format": "protobuf"})
    assert rows(planned.where("id = 7").select("next")) == [(8,)]
    reader = read().option("delimiter", ";").option("datafusion.files.min_partitions", 2)
    assert reader.load([f"{archives}/0.tar.gz", f"{archives}/2.tar.gz"]).rdd.getNumPartitions() == 2
    with pytest.raises(AnalysisException, match="allowed_locations"):
        read().option("datafusion.allowed_locations", f"{archives}/x").load(archives)


def test_create_table_using(spark, read, archives):
    tables = {
        "by_path": f"OPTIONS (path '{archives}', delimiter ';') COMMENT 'c' TBLPROPERTIES (a = 1)",
        "by_location": f"OPTIONS (delimiter ';') LOCATION '{archives}'",
        "by_query": f"""OPTIONS (
            query 'SELECT id FROM t', `table.t` '{archives}', `table.t.delimiter` ';')""",
    }
    for name, clauses in tables.items():
        spark.sql(f"CREATE TABLE {name} USING datafusion {clauses}")
        assert rows(spark.sql(f"SELECT count(*), max(id) FROM {name} WHERE id > 9")) == [(50, 59)]
        spark.sql(f"DROP TABLE {name}")
    assert len(list(Path(archives).iterdir())) == 3


def test_a_users_schema(read, tmp_path):
    def scan(name, schema, **options):
        return rows(read().schema(schema).options(**options).load(str(tmp_path / name)))

    (tmp_path / "a.csv").write_text("Id,code,bad\n1,007,x\n")
    (tmp_path / "bare.csv").write_text("1,007\n")
    (tmp_path / "a.jsonl").write_text('{"id": 1, "code": "007", "more": 2}\n')
    pq.write_table(pa.table({"ID": [1], "code": ["007"], "more": [2.5]}), tmp_path / "a.parquet")
    for name in ["a.csv", "a.jsonl", "a.parquet"]:
        assert scan(name, "code string, id smallint") == [("007", 1)]
    for name in ["a.jsonl", "a.parquet"]:
        assert scan(name, "absent tinyint") == [(None,)]
    assert scan("a.csv", "x double, y string") == [(1.0, "007")]
    assert scan("bare.csv", "x double, y string", header="false") == [(1.0, "007")]
    with pytest.raises(AnalysisException, match="'typo' is not among Id, code, bad"):
        scan("a.csv", "code string, typo tinyint")
    with pytest.raises(PythonException, match="column 'more' holds double"):
        scan("a.parquet", "more bigint")


@pytest.mark.parametrize("zone", ["America/New_York", "GMT+5:30", "UTC"])
@pytest.mark.parametrize("kind", ["csv", "json"])
def test_folder_keys_and_local_times_are_sparks(spark, read, configure, tmp_path, kind, zone):
    configure("spark.sql.session.timeZone", zone)
    times = ["2024-01-01 09:00:00", "2024-03-10T02:30:00", "2024-11-03 01:30:00.5", "2024-01-02"]
    times += ["2024-01-01T09:00:00Z", "2024-01-01T09:00:00-02:00"]
    lines = ["at", *times] if kind == "csv" else [json.dumps({"at": time}) for time in times]
    (tmp_path / "k=01").mkdir()
    (tmp_path / "k=01" / f"a.{kind}").write_text("\n".join(lines))
    schema = "at timestamp, k int"
    theirs = spark.read.schema(schema).option("header", True).load(str(tmp_path), kind)
    assert rows(read().schema(schema).load(str(tmp_path))) == rows(theirs)


def test_a_zone_that_only_java_knows_is_read_as_utc(read, configure, tmp_path):
    configure("spark.sql.session.timeZone", "+05:30:15")
    (tmp_path / "a.csv").write_text("at\n1970-01-01 00:00:07\n")
    frame = read().schema("at timestamp").load(str(tmp_path))
    assert rows(frame.selectExpr("unix_seconds(at)")) == [(7,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "a", "nullValue": "NA"}, "no option 'nullvalue'; use 'null_values'"),
        ({"path": "a", "delimeter": ";"}, "use 'delimiter'"),
        ({"query": "SELECT 1", "table.t.sep": ";"}, "use 'delimiter'"),
        ({"query": "SELECT 1", "header": "true"}, "table.<name>.header"),
        ({"query": "SELECT 1", "path": "a"}, "exactly one of"),
        ({}, "exactly one of"),
        ({"query": "SELECT 1", "datafusion.partition_mode": "staged"}, "spark.read_sql"),
        ({"plan": "?"}, "base64"),
        ({"path": "a", "limit": "-1"}, "'limit'"),
        ({"query": "SELECT INTERVAL '1 month' AS gap"}, "column 'gap'.*no type for"),
        ({"query": "SELECT CAST(1 AS decimal(50, 0)) AS wide"}, "column 'wide'.*no type for"),
        ({"query": "SELECT 1", "python": "/absent/python"}, "/absent/python.*option 'python'"),
        ({"query": "SELECT 1", "python": "false"}, "false did not start a worker"),
    ],
)
def test_refusals_name_what_is_wrong(read, options, message):
    with pytest.raises(AnalysisException, match=message):
        read().options(**options).load()


def test_a_value_that_spark_cannot_hold_fails_its_task(read):
    with pytest.raises(PythonException, match=r"column 'fine'.*lose data"):
        read().option("query", "SELECT arrow_cast(1, 'Timestamp(ns)') AS fine").load().collect()


def test_secrets_stay_out_of_plans(read, s3, capsys):
    frame = read().options(**s3.db_kwargs).load(s3.put("a.csv", b"n\n1\n2\n")).where("n > 1")
    assert rows(frame) == [(2,)]
    for mode in ["extended", "formatted", "cost"]:
        frame.explain(mode=mode)
    shown = capsys.readouterr().out + frame._jdf.queryExecution().analyzed().toJSON()
    assert s3.url in shown
    assert SECRET_ACCESS_KEY not in shown
