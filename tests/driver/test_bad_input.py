"""Each gets an ADBC error that names the place at fault, and the connection stays usable."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import pytest
from datafusion import SessionConfig, col
from support.queries import fetch, refused

import adbc_datafusion as adf
from adbc_datafusion import _execution, dbapi
from adbc_datafusion._engine.errors import ErrorSorter


@pytest.fixture(autouse=True)
def stays_usable(conn):
    yield
    with conn.execute("SELECT count(*) FROM letters") as cursor:
        assert cursor.fetchall() == [(10,)]


def test_a_missing_path(cursor, tmp_path):
    path = tmp_path / "missing.tar.gz"
    with refused("NOT_FOUND", "missing.tar.gz") as caught:
        cursor.execute(f"SELECT * FROM '{path}'")
    assert (b"file", str(path).encode()) in caught.value.details
    assert caught.value.sqlstate == "42S02"


def test_a_truncated_archive(cursor, truncated_archive):
    with refused("INVALID_DATA", "truncated.tar.gz") as caught:
        cursor.execute(f"SELECT sum(n) FROM '{truncated_archive}'").fetchall()
    assert (b"file", str(truncated_archive).encode()) in caught.value.details


@pytest.mark.parametrize("query_format", ["substrait", "protobuf", "scan"])
@pytest.mark.parametrize("plan", [b"", b"\xff\xff\xff", b"SELECT 1"])
def test_bytes_that_are_no_plan(cursor, query_format, plan):
    cursor.adbc_statement.set_options(**{"datafusion.query_format": query_format})
    for _ in range(2):
        with refused("INVALID_ARGUMENT", None):
            cursor.execute(plan)


def test_bad_filters(conn):
    key = "datafusion.statement.filters"
    with refused("INVALID_ARGUMENT", key):
        conn.cursor(adbc_stmt_kwargs={key: b"\xff"})
    with refused("INVALID_ARGUMENT", "no_such"):
        fetch(conn, "SELECT * FROM letters", **{key: (col("no_such") == 1).to_bytes()})


def test_a_damaged_descriptor(cursor):
    good = cursor.adbc_execute_partitions("SELECT * FROM letters")[0][0]
    for damaged in (b"", b"nonsense", good[:-1], good[:20] + bytes([good[20] ^ 1]) + good[21:]):
        with refused("INVALID_ARGUMENT", "descriptor"):
            cursor.adbc_read_partition(damaged)
        with refused("INVALID_ARGUMENT", "descriptor"):
            adf.read_partition(damaged)


@pytest.mark.parametrize(
    ("sql", "status"),
    [
        ("SELEC 1", "INVALID_ARGUMENT"),
        ("SELECT 1\0 + 1", "INVALID_ARGUMENT"),
        ("", "INVALID_STATE"),
    ],
)
def test_bad_sql(cursor, sql, status):
    cursor.execute("SELECT 1")
    with refused(status, None):
        cursor.execute(sql)


def test_a_panic_is_caught(cursor, monkeypatch):
    def panic(*arguments):
        SessionConfig().with_batch_size(0)

    with pytest.raises(BaseException, match="greater than zero") as bare:
        panic()
    assert bare.typename == "PanicException"
    with monkeypatch.context() as patch, refused("INTERNAL", "PanicException"):
        patch.setattr(_execution, "run_query", panic)
        cursor.execute("SELECT 1")


def test_the_traceback_of_a_bug_is_logged(cursor, monkeypatch, caplog):
    def fail(*arguments):
        with ErrorSorter():
            raise KeyError("a bug")

    monkeypatch.setattr(_execution, "run_query", fail)
    with caplog.at_level("DEBUG", "adbc_datafusion"), refused("INTERNAL", "a bug"):
        cursor.execute("SELECT 1")
    assert "in fail" in caplog.text


def test_errors_pickle_with_all_that_they_carry(cursor):
    with pytest.raises(dbapi.NotSupportedError) as caught:
        cursor.adbc_statement.set_options(no_such="1")
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(caught.value))))
    assert (type(copy), str(copy)) == (type(caught.value), str(caught.value))
    assert vars(copy) == vars(caught.value)


def test_an_error_crosses_a_process_pool():
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with pool, refused("INVALID_ARGUMENT", "descriptor"):
        pool.submit(adf.read_partition, b"nonsense").result()
