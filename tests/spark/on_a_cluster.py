"""Reads on a separate executor, through Spark Connect and then directly.

It takes a folder of archives, and a JSON list of the options of reads that need secrets. It
leaves the event log, the executor's log and the pages of the UI in the folder `shown`.
"""

import contextlib
import io
import json
import shutil
import socket
import sys
import urllib.request
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import psutil
from pyspark.errors import PySparkException
from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from pyspark.sql import SparkSession
from pyspark.sql.connect.session import SparkSession as ConnectSession

import adbc_datafusion.spark

with socket.create_server(("127.0.0.1", 0)) as free:
    PORT = free.getsockname()[1]

READS = json.loads(sys.argv[2])
SHOWN = Path("shown").resolve()
SETTINGS = {
    "spark.master": "local-cluster[1, 2, 1024]",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.port": "0",
    "spark.log.level": "INFO",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.eventLog.dir": SHOWN.as_uri(),
    "spark.sql.shuffle.partitions": "2",
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": str(PORT),
}


def total(session):
    frame = session.read.format("datafusion").option("delimiter", ";").load(sys.argv[1])
    frame = frame.where("id > 9").selectExpr("count(*)", "sum(id)")
    with contextlib.redirect_stdout(io.StringIO()) as plan:
        frame.explain()
    return f"{tuple(frame.first())}, pushed: {'PushedAggregates' in plan.getvalue()}"


def read_with_secrets(session, options):
    """Gives the rows, and then fails in a task and in planning."""
    reader = session.read.format("datafusion").options(**options)
    rows = [row.n for row in reader.load().where("n > 1").collect()]
    for fail in [
        lambda: reader.schema("n date").load().collect(),
        lambda: reader.option("columns", "absent").load().collect(),
    ]:
        try:
            fail()
        except PySparkException as error:
            print(error, file=sys.stderr)
            rows.append(type(error).__name__)
    return rows


def save_ui(context):
    context._jsc.sc().listenerBus().waitUntilEmpty()
    api = f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for page in ["sql?length=999", "jobs", "stages?details=true", "environment"]:
        with opener.open(f"{api}/{page}") as response:
            (SHOWN / page.partition("?")[0]).write_bytes(response.read())


def descendants(argument):
    processes = psutil.Process().children(recursive=True)
    return [p for p in processes if argument in (p.as_dict(["cmdline"])["cmdline"] or ())]


def survivors(processes):
    _, alive = psutil.wait_procs(processes, timeout=3)
    return sum(each.status() != psutil.STATUS_ZOMBIE for each in alive)


SHOWN.mkdir()
with SparkSession.builder.config(map=SETTINGS).getOrCreate() as spark:
    with ConnectSession(f"sc://127.0.0.1:{PORT}") as remote:
        adbc_datafusion.spark.register(remote)
        adbc_datafusion.spark.register(remote)
        print("Spark Connect:", total(remote))
        for options in READS:
            print("with secrets:", read_with_secrets(remote, options))

    with ConnectSession(f"sc://127.0.0.1:{PORT}") as remote:
        remote.addArtifact = mock.Mock(side_effect=SparkConnectGrpcException("no uploads"))
        with warnings.catch_warnings(record=True) as given:
            adbc_datafusion.spark.register(remote)
        assert any("no uploads" in str(each.message) for each in given)
        print("a server that refuses the jar:", total(remote))

    adbc_datafusion.spark.register(spark)
    zipfile.ZipFile("other.jar", "w").close()
    spark.sql(f"ADD JAR {Path.cwd()}/other.jar")  # The session now has its own class loader.
    with ThreadPoolExecutor(1) as thread:
        print("another thread:", thread.submit(total, spark).result())

    print("with secrets:", read_with_secrets(spark, READS[0]))
    options = ", ".join(f"`{key}` '{text}'" for key, text in READS[0].items())
    spark.sql(f"CREATE TEMPORARY VIEW t USING datafusion OPTIONS ({options})")
    save_ui(spark.sparkContext)

    (executor,) = descendants("--executor-id")
    shutil.copy(Path(executor.cwd(), "stderr"), SHOWN / "executor")
    everyone = descendants("adbc_datafusion._spark.worker")
    workers = [each for each in everyone if each.parent() == executor]
    assert set(everyone) > set(workers) > set()
    executor.kill()
    print("workers that outlived their killed executor:", survivors(workers))

print("workers that outlived the session:", survivors(everyone))
