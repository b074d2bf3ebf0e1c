"""Whole queries on a cluster of one-thread workers, against one process and against Spark.

`python -m benchmarks.bench_stages [PART ...]` runs some of: dask, spark, tpch, costs, scheduler.
"""

import contextlib
import functools
import gzip
import io
import json
import math
import os
import re
import sys
import tarfile
import time
from concurrent.futures import Executor, Future
from pathlib import Path

import dask
import distributed
import psutil

import adbc_datafusion as adf
from adbc_datafusion import dask as on_dask
from adbc_datafusion import dbapi
from adbc_datafusion._client.stages import plan_query
from adbc_datafusion._dask.frames import rows_of

from . import data_tpch
from .harness import dataset, race, report

QUERIES = Path(__file__).resolve().parents[2] / "shared/data/substrait-tpch/queries"
Q1 = """
    SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS price,
           sum(l_extendedprice * (1 - l_discount)) AS discounted,
           sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charge,
           avg(l_quantity) AS mean_quantity, avg(l_extendedprice) AS mean_price,
           avg(l_discount) AS mean_discount, count(*) AS lines
    FROM lineitem WHERE l_shipdate <= DATE '1998-09-02'
    GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus
"""
STAGED = {"datafusion.partition_mode": "staged"}


def archives(count=1000, text_bytes=2_000_000):
    """The first archives hold lineitem at scale 0.25, and the others are links to them."""

    def make(folder):
        with data_tpch.lineitem_csv(0.25).open("rb") as source:
            header, distinct = next(source), []
            while len(distinct) < min(count, 100) and (lines := source.readlines(text_bytes)):
                distinct.append(folder / f"{len(distinct):06}.tar.gz")
                member, text = tarfile.TarInfo("lineitem.csv"), b"".join([header, *lines])
                member.size = len(text)
                with (
                    gzip.open(distinct[-1], "wb", compresslevel=6) as packed,
                    tarfile.open(fileobj=packed, mode="w|") as archive,
                ):
                    archive.addfile(member, io.BytesIO(text))
        for number in range(len(distinct), count):
            os.link(distinct[number % len(distinct)], folder / f"{number:06}.tar.gz")

    return {"lineitem": str(dataset(f"stages-{count}-archives-{text_bytes}", make))}


def cpu_of_all_processes():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


@contextlib.contextmanager
def dask_cluster(workers):
    """Each worker has one thread, and a core of its own."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.Client(n_workers=workers, **options) as client:
        cores = sorted(os.sched_getaffinity(0))
        for core, pid in zip(cores, client.run(os.getpid).values(), strict=False):
            for thread in psutil.Process(pid).threads():
                os.sched_setaffinity(thread.id, [core])
        on_dask.read_sql(Q1, tables=archives(8)).compute()
        yield


def plan(query, tables, **options):
    options = STAGED | {f"datafusion.files.{key}": str(value) for key, value in options.items()}
    with dbapi.connect(db_kwargs=options, tables=tables) as conn, conn.cursor() as cursor:
        tasks, _ = cursor.adbc_execute_partitions(query)
        return tasks, json.loads(cursor.adbc_statement.get_option("datafusion.statement.stages"))


def bench_dask():
    tables, answers, cpu, wall = archives(), set(), {}, {}
    tasks, _ = plan(Q1, tables)
    moved = adf.read_partition(tasks[0]).read_all().nbytes
    report("Q1 on archives: KB that a first task sends / 1", moved / 1e3, 1, at_most=12, unit="KB")

    def measure(name, run):
        cpu_before, start = cpu_of_all_processes(), time.perf_counter()
        answers.add(run().lines.sum())
        wall[name] = min(wall.get(name, math.inf), time.perf_counter() - start)
        cpu[name] = min(cpu.get(name, math.inf), cpu_of_all_processes() - cpu_before)

    for _ in range(4):  # in turns, so that a busy moment hurts all of them alike
        measure("alone", lambda: adf.sql(Q1, tables=tables).df())
        for workers in (1, 2):
            with dask_cluster(workers):
                measure(workers, lambda: on_dask.read_sql(Q1, tables=tables).compute())
    assert len(answers) == 1, answers
    report("Q1 on archives: CPU on Dask / one process", cpu[2], cpu["alone"], at_most=1.25)
    report("Q1 on archives: one Dask worker / two", wall[1], wall[2], at_least=1.7)
    print(f"one archive on a worker: {wall[1]:.1f} ms")


def bench_spark():
    from pyspark.sql import SparkSession

    from adbc_datafusion.spark import read_sql

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.files.archive.reader.enabled": "true",
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
        schema = read_sql(spark, "FROM lineitem", tables=archives(8)).schema

        def ours(tables, answers):
            answers.add(sum(row.lines for row in read_sql(spark, Q1, tables=tables).collect()))

        def theirs(tables, answers):
            rows = spark.read.csv(tables["lineitem"], schema, header=True)
            answers.add(
                sum(row.lines for row in spark.sql(Q1.replace("lineitem", "{t}"), t=rows).collect())
            )

        for tables in (archives(8), archives()):  # the first warms up the JVM and the workers
            answers = set()
            times = race({f: functools.partial(f, tables, answers) for f in (ours, theirs)}, 1)
            assert len(answers) == 1, answers
    report("Q1 on archives: Spark's reader / read_sql", times[theirs], times[ours], at_least=4)


class InThisThread(Executor):
    def submit(self, function, /, *args):
        future = Future()
        future.set_result(function(*args))
        return future


def bench_tpch():
    tables = {path.stem: path for path in data_tpch.parquet_tables(1).iterdir()}
    two = {"datafusion.files.min_partitions": "2"}
    totals = {"stages": 0, "one": 0}
    for path in sorted(QUERIES.glob("q*.txt")):
        query = re.sub(r"'\{(\w+)\}'", r"\1", path.read_text())
        contenders = {
            "stages": lambda q=query: adf.execute_on(
                InThisThread(), q, tables=tables, db_kwargs=two
            ).read_all(),
            "one": lambda q=query: adf.sql(q, tables=tables).arrow(),
        }
        times = race(contenders, 3, time.process_time)
        report(f"  {path.stem}", times["stages"], times["one"])
        totals = {name: total + times[name] for name, total in totals.items()}
    what = "TPC-H on Parquet at scale 1: CPU of the stages / one process"
    report(what, totals["stages"], totals["one"], at_most=1.5)


def bench_costs():
    """The fixed costs, from which the manual works out larger clusters."""
    # Tiny archives, packed as if each weighed what those of 2 MB of text do.
    options = {
        "datafusion.files.min_partitions": "1000",
        "datafusion.files.open_cost_bytes": "7MiB",
    }
    # Inference would read them all, where of real ones it reads a few.
    schema = adf.sql("FROM lineitem LIMIT 0", tables=archives(8)).arrow().schema
    tables = {"lineitem": adf.Csv(archives(100_000, 2_000)["lineitem"], schema=schema)}
    start = time.process_time()
    planned = plan_query(Q1, tables, options, None, None)
    seconds, counts = time.process_time() - start, [len(stage.tasks) for stage in planned.stages]
    size = sum(len(task) for stage in planned.stages for task in stage.tasks) / 1e6
    print(f"100,000 archives: {seconds:.1f} s to plan the tasks {counts}, of {size:.0f} MB")
    with dask.config.set({"dataframe.shuffle.method": "p2p"}):
        start = time.process_time()
        nodes = len(rows_of(planned).optimize().dask)
    print(f"Dask's graph of {nodes} nodes: {time.process_time() - start:.1f} s")
    one = plan(Q1, archives(8, 2_000), min_partitions=8)[0][0]
    task = race({"task": lambda: adf.read_partition(one).read_all()}, 20, time.process_time)["task"]
    print(f"a first task with no work to speak of: {task * 1e3:.0f} ms")


def bench_scheduler():
    with dask_cluster(2):
        options = {"datafusion.files.max_partition_bytes": "1"}
        frame = on_dask.read_sql(Q1, tables=archives(300, 2_000), db_kwargs=options)
        start = time.process_time()  # the scheduler runs in this process
        frame.compute()
        seconds = time.process_time() - start
    print(f"Dask's client and scheduler, for each of 300 first tasks: {seconds / 0.3:.1f} ms")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["dask", "spark", "tpch", "costs", "scheduler"]:
        globals()[f"bench_{part}"]()
