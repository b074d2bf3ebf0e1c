import asyncio
import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from adbc_driver_manager import dbapi as manager
from support import driver
from support.driver import ENDLESS, ENDLESS_AGGREGATE
from support.queries import refused

import adbc_datafusion as adf
from adbc_datafusion._engine.large_stack import on_large_stack
from adbc_datafusion._errors import Cancelled, InvalidArgument
from adbc_datafusion._monitor import Monitor


@contextlib.contextmanager
def cancelled_soon(cancel):
    timer = threading.Timer(0.1, cancel)
    timer.start()
    with refused("CANCELLED", None):
        yield
    timer.join()
    assert driver.eventually(driver.is_idle)


def test_a_blocked_aggregate(cursor):
    cursor.execute(ENDLESS_AGGREGATE)
    with cancelled_soon(cursor.adbc_cancel):
        cursor.fetchall()
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_an_archive_scan(conn, cursor, long_archive):
    cursor.execute(f"SELECT max(md5(md5(word))) FROM '{long_archive}'")
    with cancelled_soon(conn.adbc_cancel):
        cursor.fetch_arrow_table()
    assert driver.eventually(lambda: not driver.open_files(long_archive.parent))


def test_a_write_leaves_nothing_behind(conn, cursor):
    with cancelled_soon(cursor.adbc_cancel):
        cursor.execute(f"CREATE TABLE t AS {ENDLESS_AGGREGATE}")
    with refused("NOT_FOUND", None):
        conn.adbc_get_table_schema("t")


def test_inside_a_running_event_loop(cursor):
    async def main():
        cursor.execute(ENDLESS_AGGREGATE)
        with cancelled_soon(cursor.adbc_cancel):
            cursor.fetchone()
        await asyncio.sleep(0)

    asyncio.run(main())


def test_a_partition_read_stops_alone(conn, cursor):
    (blocked,), _ = cursor.adbc_execute_partitions(ENDLESS_AGGREGATE)
    (flowing,), _ = cursor.adbc_execute_partitions(ENDLESS)
    with conn.cursor() as other:
        other.adbc_read_partition(flowing)
        cursor.adbc_read_partition(blocked)
        with cancelled_soon(cursor.adbc_cancel):
            cursor.fetchall()
        assert other.fetchone() == (0,)


def test_a_partition_read_of_the_plain_driver_manager(cursor):
    (descriptor,), _ = cursor.adbc_execute_partitions(ENDLESS_AGGREGATE)
    with manager.connect(adf.driver_path(), autocommit=True) as conn, conn.cursor() as plain:
        plain.adbc_read_partition(descriptor)
        with cancelled_soon(plain.adbc_cancel):
            plain.fetchall()


def test_a_late_cancel_does_not_reach_the_next_query(cursor):
    cursor.execute("SELECT 1").fetchall()
    cursor.adbc_cancel()
    assert cursor.execute("SELECT 2").fetchall() == [(2,)]


def test_planning_that_fails_of_a_cancel_counts_as_cancelled():
    def plan():
        monitor.cancel()
        raise InvalidArgument("Arguments must be literals")  # as the engine says for `range`

    for _ in range(20):
        with pytest.raises(Cancelled):
            on_large_stack(plan, monitor := Monitor())


def test_closing_stops_a_thread_that_is_fetching(conn):
    cursor = conn.execute(ENDLESS_AGGREGATE)
    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(cursor.fetchall)
        time.sleep(0.1)
        conn.close()
        with pytest.raises(conn.Error):
            fetching.result()
    assert driver.eventually(driver.is_idle)


def test_ctrl_c_stops_the_query_and_reaches_the_program():
    done = driver.run_python(
        """
        import asyncio, os, signal, sys, threading, time
        import adbc_datafusion as adf
        from adbc_datafusion import dbapi

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sql = sys.argv[1]
        cursor = dbapi.connect().cursor()
        (descriptor,), _ = cursor.adbc_execute_partitions(sql)

        async def in_loop():
            try:
                cursor.execute(sql).fetchall()
            except dbapi.OperationalError:
                await asyncio.sleep(60)  # asyncio's handler has cancelled this task

        for blocked in (
            lambda: cursor.execute(sql).fetchone(),
            lambda: cursor.execute(sql).fetch_record_batch().read_all(),
            lambda: cursor.execute(f"CREATE TABLE t AS {sql}"),
            lambda: cursor.adbc_read_partition(descriptor) or cursor.fetchall(),
            lambda: adf.read_partition(descriptor).read_all(),
            lambda: asyncio.run(in_loop()),
        ):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                blocked()
            except KeyboardInterrupt:
                print("interrupted")
        time.sleep(0.2)
        start = time.process_time()
        time.sleep(0.2)
        print(time.process_time() - start < 0.02, cursor.execute("SELECT 1").fetchall())
        """,
        ENDLESS_AGGREGATE,
    )
    assert (done.stdout, done.stderr) == ("interrupted\n" * 6 + "True [(1,)]\n", "")
