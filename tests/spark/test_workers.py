"""The life of the Python workers, seen from outside."""

import os
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException, PythonException
from support.spark import workers_of

from adbc_datafusion._spark.worker import PROTOCOL

ENDLESS = "SELECT value FROM generate_series(1, 1000000000000000)"
WORKER = [sys.executable, "-m", "adbc_datafusion._spark.worker"]


def busiest(seconds=0.3):
    """The worker that uses the most CPU, if any uses some."""
    before = {worker: sum(worker.cpu_times()[:2]) for worker in workers_of(psutil.Process())}
    time.sleep(seconds)
    used = {worker: sum(worker.cpu_times()[:2]) - start for worker, start in before.items()}
    return max((worker for worker in used if used[worker] > 0.03), key=used.get, default=None)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
    return found


def start_scan(spark, threads, frame):
    """Once the scan is under way, its worker and the future of its rows."""

    def run():
        spark.sparkContext.setJobGroup("endless", "", interruptOnCancel=False)
        return frame.collect()

    future = threads.submit(run)
    wait_for(lambda: time.sleep(0.1) or spark.sparkContext.statusTracker().getActiveStageIds())
    return wait_for(busiest), future


def test_a_worker_that_dies_fails_its_task_and_is_replaced(spark, read):
    frame = read().option("query", ENDLESS).load().where("hash(value) = 1 AND value % 9 = 10")
    with ThreadPoolExecutor(1) as threads:
        worker, future = start_scan(spark, threads, frame)
        worker.kill()
        with pytest.raises(PythonException, match=r"ended before its answer.*exit status 137"):
            future.result(30)
    assert read().option("query", "SELECT 1").load().count() == 1


def test_a_cancelled_job_stops_a_scan_that_sends_nothing(spark, read):
    frame = read().option("query", ENDLESS).load().selectExpr("max(value)")
    with ThreadPoolExecutor(1) as threads:
        worker, future = start_scan(spark, threads, frame)
        spark.sparkContext.cancelJobGroup("endless")
        with pytest.raises((PySparkException, Py4JJavaError), match="cancelled"):
            future.result(30)
    wait_for(lambda: not busiest())
    assert worker.is_running()


def test_a_task_over_many_partitions_needs_one_worker(read, tmp_path):
    for number in range(8):
        (tmp_path / f"{number}.csv").write_text(f"n\n{number}\n")
    frame = read().option("datafusion.files.max_partition_bytes", "4MiB").load(str(tmp_path))
    before = len(workers_of(psutil.Process()))
    assert len(frame.coalesce(1).collect()) == 8
    assert len(workers_of(psutil.Process())) == before


def test_the_socket_is_its_owners_and_goes_with_the_worker_when_its_input_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*WORKER, PROTOCOL], **pipes, text=True, umask=0) as worker:
        socket = Path(worker.stdout.readline().strip().removeprefix("listening on "))
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (socket, socket.parent)]
        assert (modes, socket.stat().st_uid) == ([0o600, 0o700], os.getuid())
    assert (worker.returncode, socket.parent.exists()) == (0, False)


def test_a_jar_of_another_release_is_refused_without_pyspark_being_imported():
    command = [sys.executable, "-X", "importtime", *WORKER[1:], "0"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 1
    assert "the jar speaks protocol 0" in done.stderr
    assert "pyspark" not in done.stderr
