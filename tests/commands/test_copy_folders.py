"""COPY to a folder: keys, modes and the size of files."""

import csv
import datetime
import math
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.queries import bag, metrics, refused, rows, run

from adbc_datafusion import dbapi
from adbc_datafusion._client import copying
from adbc_datafusion._sources.hive import NULL_KEY


def by_key(folder, count, keys, options=""):
    return (
        f"COPY (SELECT value % {keys} AS k, value AS v FROM range({count})) TO '{folder}' "
        f"STORED AS parquet PARTITIONED BY (k) OPTIONS ({options})"
    )


def counts(folder):
    """As DuckDB reads them."""
    query = f"SELECT k, count(*) FROM '{folder}/**/*.parquet' GROUP BY k"
    return dict(duckdb.sql(query).fetchall())


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


def warnings_of(conn, sql):
    with conn.cursor() as cursor:
        cursor.adbc_statement.set_sql_query(sql)
        cursor.adbc_statement.execute_update()
        return metrics(cursor)["warnings"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


ODD_TEXT = ["", ".", "..", "a/b", "a=b", "%41", "01", "1", "NULL", "x._COPYING_", "*", " ", "é"]
KEY_VALUES = {
    pa.string(): st.sampled_from(ODD_TEXT) | st.text(max_size=4),
    pa.int64(): st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 2),
    pa.float64(): st.floats() | st.sampled_from([math.nan, -math.nan, 0.0, -0.0, 1.0]),
    pa.bool_(): st.booleans(),
    pa.date32(): st.dates(),
    pa.timestamp("us", "UTC"): st.datetimes(),
    pa.decimal128(5, 2): st.decimals(-999, 999, places=2),
}
NAMES = ["id", "ID", "current_date", "select", ".k", "_temporary", "a b", "a/b", "a=b", 'q"', "é"]


@st.composite
def tables_and_keys(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    count, columns = draw(st.integers(1, 12)), {}
    for name in names:
        kind = draw(st.sampled_from(list(KEY_VALUES)))
        few = draw(st.lists(st.none() | KEY_VALUES[kind], min_size=1, max_size=3))
        values = st.lists(st.sampled_from(few), min_size=count, max_size=count)
        columns[name] = pa.array(draw(values), kind)
    keys = draw(st.lists(st.sampled_from(names), min_size=1, max_size=3, unique=True))
    return pa.table({**columns, "row": range(count)}), keys


@given(tables_and_keys())
def test_any_table_reads_back_the_same_whatever_its_keys(case):
    table, keys = case
    with tempfile.TemporaryDirectory() as folder, dbapi.connect() as conn, conn.cursor() as cursor:
        cursor.adbc_ingest("t", table)
        by = ", ".join(map(quoted, keys))
        run(conn, f"COPY t TO '{folder}' STORED AS parquet PARTITIONED BY ({by})")
        read = cursor.execute(f"FROM '{folder}'").fetch_arrow_table().sort_by("row")
    for field in table.schema:
        column = read[field.name]
        if field.name in keys:  # a folder's name has no type
            column = column.cast(pa.string()).cast(field.type)
        assert repr(column.to_pylist()) == repr(table[field.name].to_pylist())


@pytest.mark.parametrize(
    ("key", "status", "message"),
    [
        (f"'{NULL_KEY}'", "INVALID_DATA", "read back as null"),
        ("X'ff'", "INVALID_DATA", "no text"),
        ("arrow_cast(2000000000::int, 'Date32')", "INVALID_DATA", "not read back"),
        ("[1]", "INVALID_ARGUMENT", "cast it to text"),
        ("arrow_cast(1, 'Duration(Second)')", "INVALID_ARGUMENT", "cast it to text"),
    ],
)
def test_keys_that_would_read_back_as_others_are_refused(conn, tmp_path, key, status, message):
    with refused(status, message):
        run(conn, f"COPY (SELECT {key} k, 1 v) TO '{tmp_path}/o' STORED AS csv PARTITIONED BY (k)")
    assert tree(tmp_path) == []


def test_many_keys_spill_and_keep_the_order_of_their_rows(tmp_path):
    query = """SELECT value % 300 AS k, value AS v, parse_json(value::text) AS j,
        arrow_cast(md5(value::text), 'Dictionary(Int32, Utf8)') AS d FROM 'in'"""
    with dbapi.connect(db_kwargs={"datafusion.memory_limit": "8MB"}) as conn:
        conn.cursor().adbc_ingest("in", pa.table({"value": range(90_000)}))
        run(conn, f"COPY ({query}) TO '{tmp_path}/o' STORED AS parquet PARTITIONED BY (k)")
    files = list(tmp_path.glob("o/*/*"))
    assert len(files) == 300
    for file in files[::30]:
        key = int(file.parent.name[2:])
        found = duckdb.sql(f"SELECT v FROM '{file}'").fetchall()
        assert found == [*zip(range(key, 90_000, 300))]
    right = "d = md5(v::text) AND j::bigint = v AND k = v % 300"
    found = duckdb.sql(f"SELECT count(*) FROM '{tmp_path}/o/*/*.parquet' WHERE {right}")
    assert found.fetchall() == [(90_000,)]


def test_modes(conn, tmp_path):
    run(conn, by_key(tmp_path, 30, 3, "mode 'error'"))
    with refused("ALREADY_EXISTS", "holds data"):
        run(conn, by_key(tmp_path, 30, 3, "mode 'error'"))
    run(conn, by_key(tmp_path, 3, 3))
    assert counts(tmp_path) == {0: 11, 1: 11, 2: 11}
    run(conn, by_key(tmp_path, 4, 2, "mode 'overwrite_partitions'"))
    run(conn, by_key(tmp_path, 0, 2, "mode 'overwrite_partitions'"))
    assert counts(tmp_path) == {0: 2, 1: 2, 2: 11}
    assert run(conn, by_key(tmp_path, 5, 1, "mode 'overwrite'")) == 5
    assert counts(tmp_path) == {0: 5}
    assert os.listdir(tmp_path) == ["k=0"]


def test_an_overwrite_removes_only_data_below_its_target(conn, tmp_path):
    out, kept = (
        tmp_path / "o",
        ["README.md", "schema.json", "_SUCCESS", ".a.parquet", "_temporary/a.parquet"],
    )
    for name in [*kept, "../o2/a.parquet", "../linked.parquet", "old/a.csv.gz", "a.tar.gz"]:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("{\n}")
    pq.write_table(pa.table({"v": [1]}), out / "000000_0")
    (out / "link.parquet").symlink_to(tmp_path / "linked.parquet")
    (out / "k=9").symlink_to(tmp_path / "o2")
    before = tree(tmp_path)
    with refused("INVALID_ARGUMENT", "a link leads there"):
        run(conn, by_key(out, 1, 1, "mode 'overwrite'"))
    assert tree(tmp_path) == before
    (out / "k=9").unlink()
    run(conn, by_key(out, 1, 1, "mode 'overwrite'"))
    assert {name for name in tree(out) if not name.startswith("k=0")} == {*kept, "_temporary"}
    assert (tmp_path / "linked.parquet").exists() and (tmp_path / "o2/a.parquet").exists()


def test_a_partition_is_replaced_however_another_writer_escaped_it(conn, tmp_path):
    for folder in ["k=a b", "k=a bc"]:
        (tmp_path / folder).mkdir()
        pq.write_table(pa.table({"v": [1, 2]}), tmp_path / folder / "part.parquet")
    options = "STORED AS parquet PARTITIONED BY (k) OPTIONS (mode 'overwrite_partitions')"
    run(conn, f"COPY (SELECT 'a b' k, 7 v) TO '{tmp_path}' {options}")
    assert counts(tmp_path) == {"a b": 1, "a bc": 2}


def test_a_lake_table_is_not_overwritten(conn, tmp_path):
    (tmp_path / "_delta_log").mkdir()
    with refused("NOT_IMPLEMENTED", "Delta"):
        run(conn, by_key(tmp_path, 1, 1, "mode 'overwrite'"))


def test_an_overwrite_stays_within_the_allowed_locations(conn, tmp_path):
    run(conn, by_key(tmp_path, 4, 2))
    with dbapi.connect(db_kwargs={"datafusion.allowed_locations": f"{tmp_path}/k=0"}) as guarded:
        with refused("UNAUTHORIZED", "allowed_locations"):
            run(guarded, by_key(tmp_path, 1, 1, "mode 'overwrite'"))
        run(guarded, f"COPY (SELECT 1 v) TO '{tmp_path}/k=0/' (format parquet, mode overwrite)")
    assert counts(tmp_path) == {0: 1, 1: 2}


def test_an_overwrite_may_read_what_it_replaces(conn, tmp_path):
    run(conn, by_key(tmp_path, 6, 2))
    options = "STORED AS parquet PARTITIONED BY (k) OPTIONS (mode 'overwrite')"
    run(conn, f"COPY (SELECT k + 1 AS k, v FROM '{tmp_path}') TO '{tmp_path}' {options}")
    assert counts(tmp_path) == {1: 3, 2: 3}


@pytest.mark.parametrize(("mode", "copies"), [("append", 6), ("overwrite_partitions", 1)])
def test_copies_at_the_same_time_take_turns(tmp_path, mode, copies):
    def copy(_):
        with dbapi.connect() as conn:
            return run(conn, by_key(tmp_path, 40, 20, f"mode '{mode}'"))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(copy, range(6))) == [40] * 6
    assert counts(tmp_path) == dict.fromkeys(range(20), 2 * copies)


@pytest.mark.parametrize("format", ["parquet", "csv", "json", "arrow"])
def test_file_size_bytes(conn, tmp_path, format):
    query = "SELECT value AS n, md5(value::text) AS s FROM range(20000) ORDER BY n"
    run(
        conn, f"COPY ({query}) TO '{tmp_path}/' STORED AS {format} OPTIONS (file_size_bytes 100000)"
    )
    *full, last = (path.stat().st_size for path in sorted(tmp_path.iterdir()))
    assert len(full) >= 3 and all(100_000 <= size < 170_000 for size in full) and last < 170_000
    read = rows(conn, f"FROM '{tmp_path}'")
    assert bag(read) == bag(rows(conn, query))


def test_a_result_without_rows_keeps_its_columns(conn, tmp_path):
    run(conn, f"COPY (SELECT 1 AS a WHERE false) TO '{tmp_path}/' STORED AS parquet")
    assert rows(conn, f"SELECT count(a) FROM '{tmp_path}'") == [(0,)]


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("o.parquet", "mode 'overwrite'", "for a folder"),
        ("o/", "mode 'replace'", "one of append"),
        ("o/", "mode 'overwrite_partitions'", "needs PARTITIONED BY"),
        ("o/", "PARTITION_BY (a)", "write PARTITIONED BY"),
        ("o/", "file_size_bytes 0", "above zero"),
        ("o/", "timestamp_unit 's'", "ms, us or ns"),
    ],
)
def test_bad_options(conn, tmp_path, path, options, message):
    with refused("INVALID_ARGUMENT", message):
        run(conn, f"COPY (SELECT 1) TO '{tmp_path}/{path}' STORED AS parquet OPTIONS ({options})")


def test_timestamp_unit(conn, tmp_path):
    path, time = tmp_path / "t.parquet", "'1969-12-31 23:59:59.9995'::timestamp"
    copy = f"COPY (SELECT {time} AS t, [{{'z': {time}tz}}] AS l) TO '{path}'"
    assert ["timestamp_unit" in text for text in warnings_of(conn, copy)] == [True, True]
    for unit in ("us", "ns"):
        assert warnings_of(conn, f"{copy} OPTIONS (timestamp_unit '{unit}')") == []
        schema = pq.read_schema(path)
        assert schema[0].type.unit == schema[1].type.value_type[0].type.unit == unit
    assert "cut digits" in warnings_of(conn, f"{copy} OPTIONS (timestamp_unit 'ms')")[0]
    cut = datetime.datetime(1969, 12, 31, 23, 59, 59, 999_000)
    assert pq.read_table(path).to_pylist() == [
        {"t": cut, "l": [{"z": cut.replace(tzinfo=datetime.UTC)}]}
    ]
    far = "arrow_cast(99999999999, 'Timestamp(Second, None)')"
    with refused("INVALID_DATA", "timestamp_unit 'ns'"):
        run(conn, f"COPY (SELECT {far} AS t) TO '{path}' OPTIONS (timestamp_unit 'ns')")


def test_text_that_a_spreadsheet_takes_for_a_formula(conn, tmp_path):
    texts, path = ["=1+1", "+1", "-1", "@a", "\ta", "a=1"], tmp_path / "t.csv"
    conn.cursor().adbc_ingest("t", pa.table({"=s": texts, "n": [-1] * 6}))

    def cells(options):
        run(conn, f"COPY t TO '{path}' OPTIONS ({options})")
        return list(zip(*csv.reader(path.read_text().splitlines()), strict=True))

    numbers = ("n", *["-1"] * 6)
    assert cells("") == [("=s", *texts), numbers]
    escaped = ("'=s", "'=1+1", "'+1", "'-1", "'@a", "'\ta", "a=1")
    assert cells("escape_formulas true") == [escaped, numbers]


def test_steps_publish_one_attempt_of_each_task(conn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = copying.begin(conn, by_key(".", 10, 2))
    monkeypatch.chdir(tmp_path.parent)  # as a worker's folder may differ
    table = conn.cursor().execute(job.query).fetch_arrow_table()
    receipts = [job.write(conn, part.to_reader()) for part in (table[:4], table[:4], table[4:])]
    assert not list(tmp_path.rglob("*.parquet"))
    assert job.commit(conn, receipts[1:]) == 10
    assert counts(tmp_path) == {0: 5, 1: 5} and sorted(os.listdir(tmp_path)) == ["k=0", "k=1"]
    with refused("NOT_FOUND", "cannot write"):
        job.commit(conn, receipts[1:])
    assert counts(tmp_path) == {0: 5, 1: 5}


def test_steps_refuse_what_would_double_or_steal_files(conn, tmp_path):
    (tmp_path / "other.staged").write_text("x")
    job = copying.begin(conn, by_key(tmp_path / "o", 10, 2))
    receipt = job.write(conn, pa.table({"k": [1], "v": [1]}).to_reader())
    outside = receipt.set_column(0, "name", [["../../../other.staged"]])
    for receipts in ([receipt, receipt], [outside], [pa.table({"a": ["b"]})]):
        with refused("INVALID_ARGUMENT", "receipt|write gave"):
            job.commit(conn, receipts)
    with refused("INVALID_ARGUMENT", "not the name of a COPY's job"):
        copying.CopyJob(job.statement, f".. {tmp_path}/o", "", True, None).abort(conn)
    with refused("INVALID_ARGUMENT", "no COPY"):
        copying.begin(conn, "SELECT 1")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["other.staged"]


@pytest.mark.parametrize("format", ["parquet", "csv", "json", "arrow"])
def test_odd_keys_in_a_bucket(s3, format):
    texts = [*ODD_TEXT, "a.zip", "a+b?#", None]
    copy = f"COPY t TO '{s3.url}/t' STORED AS {format} PARTITIONED BY (\".k\") (mode overwrite)"
    with dbapi.connect(db_kwargs=s3.db_kwargs) as conn:
        conn.cursor().adbc_ingest("t", pa.table({".k": texts, "n": range(len(texts))}))
        for _ in range(1 + (format == "parquet")):
            run(conn, copy)
        assert rows(conn, f"SELECT \".k\" FROM '{s3.url}/t' ORDER BY n") == [*zip(texts)]
    assert len(s3.keys()) == len(texts)
