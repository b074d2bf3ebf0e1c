"""JSON lines give exactly the values that Python's `json` reads, or an error that says where."""

import datetime
import decimal
import math

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.containers import gz, tar, write, zipped
from support.json_texts import lines
from support.queries import fetch, partitioned, refused, rows

import adbc_datafusion as adf
from adbc_datafusion import dbapi
from adbc_datafusion._archive import blocks
from adbc_datafusion._json import infer, segments
from adbc_datafusion._sources.text import entries_sample


def python_rows(definition):
    with dbapi.connect(tables={"t": definition}) as conn, conn.cursor() as cur:
        cur.execute("SELECT * FROM t")
        names = [column[0] for column in cur.description]
        return [dict(zip(names, row, strict=True)) for row in cur.fetchall()]


def comparable(value):
    """A null and a missing key are the same in a struct."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return list(map(comparable, value))
    if isinstance(value, decimal.Decimal):
        return int(value) if value == int(value) else float(value)
    return (value,) if isinstance(value, bool) else value


KEYS = st.sampled_from(["a", "A", "b.c", 'q"', "é😀", " "])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**30), 10**30)
    | st.integers(-9, 9)
    | st.integers(-999, 999).map(lambda n: n / 8)
    | st.text(st.characters(codec="utf-8"), max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(
    entries=st.lists(
        st.lists(st.dictionaries(KEYS, VALUES, min_size=1), min_size=1, max_size=4),
        min_size=1,
        max_size=3,
    ),
    escaped=st.booleans(),
    block=st.integers(1, 300),
    pack=st.sampled_from([tar, zipped]),
)
def test_any_values_come_back(tmp_path_factory, entries, escaped, block, pack):
    files = {
        f"{n}.json": b"\xef\xbb\xbf" * (n % 2) + lines(*objects, ensure_ascii=escaped).rstrip()
        for n, objects in enumerate(entries)
    }
    path = write(tmp_path_factory.mktemp("json") / "archive", pack(files))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments, "_BLOCK_BYTES", block)
        patch.setattr(blocks, "FULL_BLOCK", block)
        found = python_rows(adf.Json(path))
    assert comparable(found) == comparable([line for objects in entries for line in objects])


def test_inferred_types(query):
    table = query(
        lines(
            {"i": 1, "f": 1, "id": 10**24, "s": "007", "d": "2024-01-02", "o": {"l": [1]}, "m": 1},
            {"i": 2**63 - 1, "f": 2.5, "s": "1", "o": {"b": True}, "m": "1", "n": None, "e": {}},
            {"wide": 2**53 + 1, "map": dict.fromkeys(map(str, range(300)))},
            {"wide": 0.5},
        )
    )
    variant = pa.struct({"metadata": pa.binary(), "value": pa.binary()})
    assert {field.name: field.type for field in table.schema} == {
        "i": pa.int64(),
        "f": pa.float64(),
        "id": pa.decimal128(38, 0),
        "o": pa.struct({"l": pa.list_(pa.int64()), "b": pa.bool_()}),
        **dict.fromkeys("sdn", pa.string()),
        **dict.fromkeys(["m", "e", "wide", "map"], variant),
    }


def test_agrees_with_duckdb_in_file_order(tmp_path):
    events = ({"n": n, "u": {"s": f"ü\n{n}", "x": [n / 7] * (n % 3)}} for n in range(60_000))
    path = write(tmp_path / "events.ndjson.gz", gz(lines(*events)))
    with dbapi.connect() as conn:
        found = fetch(conn, f"SELECT * FROM '{path}' WHERE n % 3 <> 1")
    assert found.equals(
        duckdb.sql(f"SELECT * FROM '{path}' WHERE n % 3 <> 1").to_arrow_table().cast(found.schema)
    )


def test_blank_lines_crlf_and_python_floats(query):
    table = query(b'\r\n {"a": NaN} \r\n\n{"a": -Infinity}\r\n{}')
    nan, infinity, null = table["a"].to_pylist()
    assert (math.isnan(nan), infinity, null) == (True, -math.inf, None)


def test_declared_types(query):
    data = lines({"t": "2024-01-02T03:04:05Z", "d": 1.25, "i": "7", "s": {"a": 1}, "c": "03:04:05"})
    types = {"t": "timestamptz", "d": "decimal(4,2)", "i": "int", "s": "varchar", "c": "time"}
    assert query(data, types=types).to_pylist() == [
        {
            "t": datetime.datetime(2024, 1, 2, 3, 4, 5, tzinfo=datetime.UTC),
            "d": decimal.Decimal("1.25"),
            "i": 7,
            "s": '{"a": 1}',
            "c": datetime.time(3, 4, 5),
        }
    ]
    assert query(data, schema={"x": "int", "i": "int"}).to_pylist() == [{"x": None, "i": 7}]
    for schema in ({"I": "int"}, {"s": pa.struct({"A": pa.int64()})}):
        with refused("INVALID_DATA", 'line 1, column (I|s.A): the key is spelled "[ia]"'):
            query(data, schema=schema)
    required = pa.struct([pa.field("a", pa.list_(pa.field("item", pa.string(), False)), False)])
    assert query(b'{"s": {"a": ["x"]}}', schema={"s": required}).to_pylist() == [
        {"s": {"a": ["x"]}}
    ]
    assert query(b"", schema={"x": "int"}).num_rows == 0
    for column, kind in (("d", "decimal(4,1)"), ("d", "int"), ("t", "date"), ("t", "boolean")):
        with refused("INVALID_DATA", f"line 1, column {column}: "):
            query(data, types={column: kind})
    with refused("INVALID_ARGUMENT", "'types' names 'T'"):
        query(data, types={"T": "date"})
    with refused("NOT_IMPLEMENTED", "column i: JSON cannot be read as binary"):
        query(data, types={"i": "binary"})


@pytest.mark.parametrize(
    ("late", "fault"),
    [
        ({"i": 2.5}, "column i: 2.5 is no bigint"),
        ({"i": "7"}, 'column i: "7" is no bigint'),
        ({"i": 2**63}, "column i: 9223372036854775808 is no bigint"),
        ({"f": 2**53 + 1}, "column f: 9007199254740993 is no double"),
        ({"o": [1]}, r"column o: \[1\] is no object"),
        ({"o": {"l": [1, True]}}, r"column o.l\[\]: true is no bigint"),
        ({"o": {"new": 1}}, "column o.new: this key is not in the sampled rows"),
        ({"new": 1}, "column new: this key is not in the sampled rows"),
    ],
)
def test_what_the_sample_did_not_show_is_an_error(query, late, fault):
    data = lines(*[{"i": 1, "f": 0.5, "o": {"l": [1]}, "k": 1}] * 5000, late)
    with refused("INVALID_DATA", f"t.jsonl, line 5001, {fault}.*`infer`"):
        query(data, infer_rows=10)
    assert query(data, "SELECT k FROM t", infer_rows=10).num_rows == 5001


def test_naming_every_column_passes_over_a_late_key(query):
    assert query(lines({"a": 1}, {"b": 2}), "SELECT a FROM t", infer_rows=1).num_rows == 2


def test_a_sample_may_end_inside_a_line(query, monkeypatch):
    monkeypatch.setattr(entries_sample, "SAMPLE_BYTES", 1000)
    data = lines(*[{"i": 1234567}] * 200_000, {"i": 0.5})
    with refused("INVALID_DATA", "line 200001"):
        query(data)
    assert query(data, infer="all")["i"][-1].as_py() == 0.5


@pytest.mark.parametrize(
    ("bad", "fault"),
    [
        (b'{"a": 1', "line 2: bad JSON: the line ends inside a value"),
        (b'{"a": 1} 2', "line 2: bad JSON: more text follows"),
        (b'{"a": 1, "\\u0061": 2}', "line 2: bad JSON: an object has the same key twice"),
        (b'{"a": 01}', "line 2: bad JSON: a comma"),
        (b"null", "line 2: bad JSON: an object was expected"),
        (b'{"s": "\xff"}', "line 2, column s: .* is not UTF-8"),
        (b'{"\\u0000": 1}', "line 2: a key"),
        (b'{"a":' + b"[" * 2000, "line 2: .*limit of 1000"),
    ],
)
def test_bad_lines(query, bad, fault):
    with refused("INVALID_DATA", f"entry b.json, {fault}") as caught:
        query(tar({"a.json": lines({"a": 1}) * 3, "b.json": b'{"a": 1}\n' + bad}))
    assert (b"line", b"2") in [
        (bytes(k, "ascii") if isinstance(k, str) else k, v) for k, v in caught.value.details
    ]


def test_limits_and_utf_16_are_named(query, monkeypatch):
    with refused("INVALID_DATA", "UTF-16"):
        query('{"a": 1}\n'.encode("utf-16"))
    monkeypatch.setattr(infer, "MAX_COLUMNS", 50)
    with refused("INVALID_DATA", "limit of 50 columns"):
        query(lines(*({str(n): n} for n in range(51))))
    monkeypatch.setattr(segments, "MAX_ROW_BYTES", 100_000)
    with refused("INVALID_DATA", "line 2: a row is longer"):
        query(lines({"a": "x"}, {"a": "x" * 5_000_000}))


def test_variant_columns(query):
    data = lines(
        {"id": 1, "p": {"a": [1, "x"]}}, {"id": 2, "p": None}, {"id": 3}, {"id": 4, "p": 5}
    )
    sql = "SELECT to_json(p) AS j, variant_get(p, '$.a[1]', 'string') AS x FROM t"
    assert query(data, sql, variant_columns=["p"]).to_pydict() == {
        "j": ['{"a":[1,"x"]}', "null", None, "5"],
        "x": ["x", None, None, None],
    }
    with refused("INVALID_DATA", "line 2, column p: "):
        query(b'{"p": 1}\n{"p": {"a": 1, "a": 2}}', variant_columns="p")


def test_as_variant(tmp_path):
    values = [{"a": {"b": 1}}, [1, 2], "text", {"other": True}]
    path = write(tmp_path / "day=1/log.jsonl", lines(*values))
    found = python_rows(adf.Json(tmp_path, as_variant="v", source_columns=True))
    assert found == [{"v": value, "day": 1, "_file": path, "_entry": None} for value in values]


@pytest.mark.parametrize("size", [7, 23, 100])
def test_byte_ranges_hold_each_line_once(tmp_path, size):
    objects = [{"n": n, "s": "x" * (n * 7 % 40)} for n in range(12)]
    path = write(tmp_path / "t.json", b"\xef\xbb\xbf" + lines(*objects).rstrip())
    options = {"datafusion.files.max_partition_bytes": str(size)}
    with dbapi.connect() as conn:
        table, descriptors, _ = partitioned(conn, f"SELECT * FROM '{path}'", **options)
    assert len(descriptors) > 3
    assert table.sort_by("n").to_pylist() == objects


def test_a_fault_in_a_byte_range_names_its_byte(tmp_path):
    path = write(tmp_path / "t.json", lines(*[{"n": 1}] * 100, {"n": "x"}))
    options = {"datafusion.files.max_partition_bytes": "300"}
    with (
        dbapi.connect(tables={"t": adf.Json(path, schema={"n": "int"})}) as conn,
        pytest.raises(Exception, match='byte 906, column n: "x"'),
    ):
        partitioned(conn, "SELECT * FROM t", **options)


def test_a_changed_file_is_inferred_again(tmp_path):
    path = write(tmp_path / "t.json", lines({"a": 1}))
    with dbapi.connect(tables={"t": path}) as conn:
        assert rows(conn, "SELECT * FROM t") == [(1,)]
        write(tmp_path / "t.json", lines({"a": "x", "b": 2}))
        assert rows(conn, "SELECT * FROM t") == [("x", 2)]
