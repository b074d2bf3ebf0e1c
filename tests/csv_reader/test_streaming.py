"""Order, early stops, and plain files cut into partitions."""

import threading

import psutil
import pytest
from support import containers
from support.queries import metrics, partitioned, refused, rows, tuples

import adbc_datafusion as adf
from adbc_datafusion import dbapi

SMALL_PARTITIONS = {
    "datafusion.files.max_partition_bytes": "200",
    "datafusion.files.open_cost_bytes": "0",
}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    text = b"".join(b"%d,%s\n" % (number, b"x" * 90) for number in range(500_000))
    archive = containers.gz(containers.tar({"a.csv": b"n,s\n" + text, "b.csv": b"n,s\nragged\n"}))
    path = containers.write(tmp_path_factory.mktemp("large") / "t.tar.gz", archive)
    return adf.Csv(path, schema={"n": "int", "s": "text"})


def assert_released(definition):
    for thread in threading.enumerate():
        if thread.name == "adbc-datafusion-planner":
            thread.join(10)  # it waits a moment for the next statement
    # The loop for buckets belongs to the process, and any earlier test may have started it.
    names = {thread.name for thread in threading.enumerate()} - {"adbc-datafusion-buckets"}
    assert not [name for name in names if name.startswith("adbc-datafusion-")]
    assert definition.paths[0] not in [file.path for file in psutil.Process().open_files()]


def test_limit_gives_the_first_rows_and_stops(large):
    with dbapi.connect(tables={"t": large}) as conn, conn.cursor() as cur:
        assert cur.execute("SELECT n FROM t LIMIT 3").fetchall() == [(0,), (1,), (2,)]
        assert metrics(cur)["entries_read"] == 1
        assert_released(large)


def test_rows_keep_their_order_and_closing_releases_all(large):
    with dbapi.connect(tables={"t": large}) as conn:
        cur = conn.cursor()
        reader, seen = cur.execute("SELECT n FROM t").fetch_record_batch(), []
        while len(seen) < 200_000:
            seen += reader.read_next_batch()["n"].to_pylist()
        assert seen == list(range(len(seen)))
        cur.close()
        cur.close()
        assert_released(large)


def test_an_error_releases_all_and_the_connection_goes_on(large):
    with dbapi.connect(tables={"t": large}) as conn:
        with refused("INVALID_DATA", r"b\.csv, line 2"):
            rows(conn, "SELECT sum(n) FROM t")
        assert_released(large)
        assert rows(conn, "SELECT n FROM t LIMIT 1") == [(0,)]


def split_file(path, text, **options):
    table = adf.Csv(containers.write(path, text.encode()), **options)
    with dbapi.connect(tables={"t": table}) as conn:
        found, descriptors, _ = partitioned(conn, "SELECT * FROM t", **SMALL_PARTITIONS)
    return sorted(tuples(found), key=repr), len(descriptors)


@pytest.mark.parametrize("start", ["", "\ufeff", "A long title " * 40 + "\r\n\r\n"])
def test_a_plain_file_splits_only_on_the_promise(tmp_path, start):
    expected = [(n, f"é;{n}", 1) if n % 20 > 5 else (None,) * 3 for n in range(200)]
    text = (
        start + "n;s;k\r\n" + "".join(f'{n};"{s}";1\r\n' if s else ";;\r\n" for n, s, _ in expected)
    )
    expected.sort(key=repr)
    assert split_file(tmp_path / "a.csv", text) == (expected, 1)
    found, count = split_file(tmp_path / "b.csv", text, newlines_in_values=False)
    assert found == expected
    assert count > 5
    with refused("INVALID_DATA", "ends with 200 rows of bare delimiters"):
        split_file(tmp_path / "c.csv", text + ";;\r\n" * 200, newlines_in_values=False)


def test_a_range_knows_its_line_numbers(tmp_path):
    with refused("INVALID_DATA", "line 502: a ragged row"):
        split_file(
            tmp_path / "a.csv", "a,b\n" + "1,2\n" * 500 + "3\n4,5\n", newlines_in_values=False
        )


def test_a_broken_promise_is_an_error(tmp_path):
    with refused("INVALID_DATA", "unclosed quote"):
        split_file(tmp_path / "a.csv", 'a,b\n1,"' + "2,3\n" * 500 + '"\n', newlines_in_values=False)
