"""The Spark connector against Spark's own readers, in CPU time of the JVM and its children.

`python -m benchmarks.bench_spark [PART ...]` runs some of: archive, variant, task.
"""

import functools
import os
import sys
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import adbc_datafusion.spark

from . import data_events, data_tpch
from .harness import dataset, race, report

TASKS = 100
HASH_ALL = "SELECT bit_xor(xxhash64(*)) FROM lineitem"
FILTER_AND_GROUP = """
    SELECT variant_get(v, '$.user.geo.country', 'string') AS country, count(*),
           sum(variant_get(v, '$.duration_ms', 'bigint'))
    FROM events WHERE variant_get(v, '$.event_type', 'string') = 'purchase' GROUP BY country
"""


def cpu_seconds(jvm):
    """Of the JVM and its children, but for the JIT compiler, whose work ends with the warm-up."""
    total = sum(sum(each.cpu_times()[:4]) for each in [jvm, *jvm.children(recursive=True)])
    for thread in jvm.threads():
        name = Path(f"/proc/{jvm.pid}/task/{thread.id}/comm")
        if name.exists() and "CompilerThre" in name.read_text():
            total -= thread.user_time + thread.system_time
    return total


def compare(spark, name, sql, loads, repeats):
    """The CPU time of loading the table `name` and running `sql`, for each way of loading it."""
    answers = set()

    def run(load):
        (frame := load()).createOrReplaceTempView(name)
        rows = frame.sparkSession.sql(sql).collect()
        answers.add(
            frozenset(tuple(round(x) if isinstance(x, float) else x for x in r) for r in rows)
        )

    jvm = psutil.Process(spark._jvm.ProcessHandle.current().pid())
    contenders = {key: functools.partial(run, load) for key, load in loads.items()}
    times = race(contenders, repeats, functools.partial(cpu_seconds, jvm))
    assert len(answers) == 1, answers
    return times


def ours(spark, path, **options):
    return lambda: spark.read.format("datafusion").options(**options).load(str(path))


def bench_archive(spark, path):
    spark.conf.set("spark.sql.files.archive.reader.enabled", "true")
    schema = ours(spark, path)().schema
    loads = {
        "ours": ours(spark, path),
        "theirs": lambda: spark.read.csv(str(path), schema, header=True),
    }
    for what, sql in {"group-by": data_tpch.GROUP_BY, "all 16 columns": HASH_ALL}.items():
        times = compare(spark, "lineitem", sql, loads, 4)
        what = f"Spark's reader with a schema / ours, {what} over a .tar.gz"
        report(what, times["theirs"], times["ours"], at_least=4)


def bench_variant(spark, path):
    plain = spark.newSession()  # without the settings that `register` changes
    loads = {"ours": ours(spark, path), "theirs": lambda: plain.read.parquet(str(path))}
    times = compare(spark, "events", FILTER_AND_GROUP, loads, 8)
    what = "Spark's reader / ours, filter and group on shredded variants"
    report(what, times["theirs"], times["ours"], at_least=2.5)


def bench_task(spark, path):
    spark.conf.set("spark.sql.files.maxPartitionBytes", "4m")
    loads = {
        "ours": ours(spark, path, **{"datafusion.files.max_partition_bytes": "4MiB"}),
        "theirs": lambda: spark.read.parquet(str(path)),
    }
    assert [load().rdd.getNumPartitions() for load in loads.values()] == [TASKS, TASKS]
    for what, sql in {"rows": "SELECT * FROM t", "a sum": "SELECT sum(id) FROM t"}.items():
        times = {k: 1e3 * t / TASKS for k, t in compare(spark, "t", sql, loads, 5).items()}
        what = f"a task over a tiny Parquet file, ours / Spark's: {what}"
        report(what, times["ours"], times["theirs"], at_most=2, unit="ms")
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


def tiny_files():
    def make(folder):
        for number in range(TASKS):
            pq.write_table(pa.table({"id": [number], "name": ["a"]}), folder / f"{number}.parquet")

    return dataset(f"spark-{TASKS}-tiny-files", make)


PARTS = {
    "archive": (bench_archive, lambda: data_tpch.lineitem_archive(0.25, 16)),
    "variant": (bench_variant, lambda: data_events.events()["shredded_by_spark"]),
    "task": (bench_task, tiny_files),
}

if __name__ == "__main__":
    # The data comes first, because making the events takes a Spark session of its own.
    chosen = [(PARTS[part][0], PARTS[part][1]()) for part in sys.argv[1:] or PARTS]
    os.environ["PYSPARK_PYTHON"] = sys.executable
    with data_events.spark_session() as session:
        adbc_datafusion.spark.register(session)
        for bench, data in chosen:
            bench(session, data)
