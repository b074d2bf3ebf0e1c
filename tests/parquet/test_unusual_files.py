"""Files from old or unusual writers, and files of very long values."""

import decimal
import re
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.parquet_files import connect, query, uses_native_scan, write
from support.queries import refused, rows

from adbc_datafusion import dbapi
from adbc_datafusion._parquet import thrift
from adbc_datafusion._parquet.footer import footer_length, with_trailer

PUBLIC = Path(__file__).parents[3] / "shared/data/parquet-testing/data"
public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="apache/parquet-testing is not here")


def edit_footer(path, edit):
    data = path.read_bytes()
    start = len(data) - footer_length(data)
    edited = edit(data[start:-8])
    assert edited != data[start:-8]
    path.write_bytes(data[:start] + with_trailer(edited))


def test_strings_are_not_pruned_by_signed_bounds(tmp_path):
    def text(value):
        return bytes([len(value.encode())]) + value.encode()

    path = write(tmp_path / "s.parquet", {"s": ["Anna", "Zoe", "Émile"]}, store_schema=False)
    assert uses_native_scan(path)
    new = b"\x36\x00\x28" + text("Émile") + b"\x18" + text("Anna")
    old = b"\x18" + text("Zoe") + b"\x18" + text("Émile") + b"\x16\x00\x00"
    edit_footer(path, lambda footer: re.sub(re.escape(new) + b"(\x11\x11)?\x00", old, footer))
    assert query(path, "SELECT s FROM t WHERE s = 'Anna'").values == ["Anna"]
    assert query(path, "SELECT min(s), max(s) AS m FROM t").rows == [("Anna", "Émile")]


@pytest.mark.parametrize("claimed", [0, 2, 9])
def test_the_row_groups_say_how_many_rows_there_are(tmp_path, claimed):
    path = write(tmp_path / "n.parquet", {"n": [1, 2, 3]})
    count = b"\x16\x06\x19\x1c"  # three rows, and then the list of one row group
    edit_footer(path, lambda f: f.replace(count, bytes([0x16, 2 * claimed, 0x19, 0x1C]), 1))
    assert pq.read_metadata(path).num_rows == claimed
    assert query(path).values == [1, 2, 3]
    assert query(path, "SELECT count(*) FROM t").values == [3]


def write_loose_maps(path, rows):
    """A list of entries has the same levels as a map whose key is optional."""
    entry = pa.struct({"key": pa.string(), "value": pa.int64()})
    entries = pa.list_(pa.field("element", entry, nullable=False))
    write(path, {"s": pa.array([{"m": row} for row in rows], pa.struct({"m": entries}))})
    pq.write_table(pq.read_table(path), path, store_schema=False)

    def as_map(footer):
        _, _, group, repeated, element, *_ = thrift.read_schema(footer)
        replacement = b"\x35\x02\x18\x01m\x15\x02\x15\x02\x00\x35\x04\x18\x03map\x15\x04\x00"
        assert (group.name, repeated.name, element.name) == (b"m", b"list", b"element")
        start = footer[: group.start].replace(b"\x19\x7c", b"\x19\x6c", 1)
        return start + replacement + footer[element.end :]

    edit_footer(path, as_map)
    return path


def test_a_map_whose_key_is_optional(tmp_path):
    rows = [[("a", 1), ("b", None)], None, []]
    path = write_loose_maps(tmp_path / "m.parquet", rows)
    assert query(path, "SELECT s.m FROM t").values == rows
    assert query(path, "SELECT s.m['a'] FROM t").values == [1, None, None]
    with pytest.raises(dbapi.DataError, match=r"'s\.m' holds a map with a null key"):
        query(write_loose_maps(tmp_path / "null.parquet", [[(None, 1)]]))


@public
@pytest.mark.parametrize("name", ["fixed_length_decimal", "fixed_length_decimal_legacy"])
def test_decimals_are_not_pruned_by_signed_bounds(name):
    found = query(PUBLIC / f"{name}.parquet", "SELECT value FROM t WHERE value = 1.00")
    assert found.values == [decimal.Decimal("1.00")]


@public
@pytest.mark.parametrize(
    "name", ["dict-page-offset-zero", "nation.dict-malformed", "repeated_no_annotation"]
)
def test_public_files_that_the_engine_misreads(name):
    path = PUBLIC / f"{name}.parquet"
    expected = pq.ParquetFile(path).read_row_group(0).to_pylist()
    assert expected
    assert query(path).table.to_pylist() == expected


@public
def test_a_map_that_presto_wrote():
    path = PUBLIC / "incorrect_map_schema.parquet"
    ((expected,),) = duckdb.read_parquet(str(path)).fetchall()
    assert query(path).values == [list(expected.items())]


@pytest.mark.parametrize("shape", ["flat", "list", "skewed", "duckdb"])
def test_batches_of_long_values_are_bounded_in_bytes(tmp_path, shape):
    path, long = tmp_path / "long.parquet", 400
    codes = [n % 2 for n in range(long)] + [2] * (20_000 if shape == "skewed" else 0)
    values = pa.DictionaryArray.from_arrays(codes, ["a" * 300_000, "b" * 300_000, ""])
    if shape == "duckdb":
        duckdb.sql(f"COPY (SELECT repeat('a', 300000) s FROM range({long})) TO '{path}'")
    else:
        column = pa.ListArray.from_arrays(range(long + 1), values) if shape == "list" else values
        write(path, {"s": column}, store_schema=False)
    with connect(path) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT s FROM t")
        sizes = [batch.nbytes for batch in cursor.fetch_record_batch()]
    assert sum(sizes) >= long * 300_000
    assert max(sizes) < 34 * 2**20


def test_a_column_that_nests_too_deep_for_arrow_is_refused_and_the_others_are_read(tmp_path):
    value = 1
    for _ in range(63):
        value = {"a": value}
    path = tmp_path / "deep.parquet"
    pq.write_table(pa.table({"id": [1], "s": [value]}), path, store_schema=False)
    with dbapi.connect(tables={"t": path}) as conn:
        with refused("NOT_IMPLEMENTED", "62 levels"):
            rows(conn, "SELECT s FROM t")
        assert rows(conn, "SELECT id FROM t") == [(1,)]
