"""Several files are read at once, and small remote ones are fetched once each."""

import threading

import pytest
from support.containers import gz, write_folder
from support.queries import metrics, refused, rows
from support.s3 import Bucket

from adbc_datafusion import dbapi
from adbc_datafusion._archive.parallel import side_by_side
from adbc_datafusion._sources.text import entries_shares

THREADS = {"datafusion.execution.target_partitions": "3"}


def numbers(start, count):
    return gz(b"n\n" + b"".join(b"%d\n" % n for n in range(start, start + count)))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(entries_shares, "_LEAST_SHARE", 1)
    return write_folder(tmp_path, {f"{k}.csv.gz": numbers(k * 50_000, 50_000) for k in range(7)})


def test_rows_keep_their_order_wherever_it_shows(folder):
    with dbapi.connect(db_kwargs=THREADS, tables={"t": folder}) as conn:
        assert rows(conn, "FROM t") == [(n,) for n in range(350_000)]
        assert rows(conn, "SELECT count(*), sum(n) FROM t") == [(350_000, sum(range(350_000)))]
        assert rows(conn, "SELECT max(n) FROM (FROM t LIMIT 60000)") == [(59_999,)]


def test_a_fault_in_one_file_ends_the_threads_of_all(folder, tmp_path):
    (tmp_path / "3.csv.gz").write_bytes(gz(b"n\n1,2\n"))
    with dbapi.connect(db_kwargs=THREADS, tables={"t": folder}) as conn:
        with refused("INVALID_DATA", r"3\.csv\.gz, line 2"):
            rows(conn, "SELECT sum(n) FROM t")
        assert not [t for t in threading.enumerate() if t.name == "adbc-datafusion-unpack"]


@pytest.mark.parametrize("in_order", [True, False])
def test_streams_run_at_once_and_only_so_far_ahead(in_order):
    meeting, made = threading.Barrier(3, timeout=30), []

    def stream(name):
        yield name, 0
        meeting.wait()
        for step in range(1, 100):
            made.append(name)
            yield name, step

    found = []
    for item in side_by_side(map(stream, "abc"), 3, lambda item: 1, 4, in_order):
        found.append(item)
        assert len(made) <= len(found) + 3 * 4
    assert (found if in_order else sorted(found)) == [(n, s) for n in "abc" for s in range(100)]


def test_small_remote_files_are_fetched_once_and_a_limit_fetches_few():
    bucket = Bucket()
    for k in range(150):
        for name in ("t", "peeked"):
            bucket.put(f"{name}/{k:03}.csv.gz", numbers(2 * k, 2))
    tables = {name: f"{bucket.url}/{name}/" for name in ("t", "peeked")}
    with dbapi.connect(db_kwargs=bucket.db_kwargs, tables=tables) as conn, conn.cursor() as cur:
        assert rows(conn, "SELECT * FROM peeked LIMIT 3") == [(0,), (1,), (2,)]
        assert len(bucket.faults.downloads) < 75
        assert cur.execute("FROM t").fetchall() == [(n,) for n in range(300)]
        # Requests that the LIMIT gave up may still arrive.
        paths = [request.path for request in bucket.faults.downloads if "/t/" in request.path]
        assert len(set(paths)) == metrics(cur)["files_read"] == 150
        assert len(paths) == 150
