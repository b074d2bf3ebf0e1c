"""Other ways to run Spark, each in a JVM of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest
from support.s3 import ACCESS_KEY_ID, SECRET_ACCESS_KEY

import adbc_datafusion.spark

SPARK_HOME = Path(pyspark.__file__).parent
ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_HOME": str(SPARK_HOME),
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",  # quicker to warm up
}


@pytest.fixture
def cwd(tmp_path_factory):
    return tmp_path_factory.mktemp("cwd")


def run_own_spark(command, cwd, python):
    environment = os.environ | ENVIRONMENT | {"PYSPARK_PYTHON": python}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-6000:]
    return done


def test_separate_executors_spark_connect_and_secrets(archives, cwd, s3):
    path = s3.put("a.csv", b"n\n1\n2\n", public=True)
    signed = f"{s3.endpoint}/{s3.name}/a.csv?sig={SECRET_ACCESS_KEY}"
    reads = json.dumps([{"path": path, **s3.db_kwargs}, {"path": signed}])
    program = Path(__file__).with_name("on_a_cluster.py")
    done = run_own_spark([sys.executable, program, archives, reads], cwd, sys.executable)
    with_secrets = "with secrets: [2, 'PythonException', 'AnalysisException']"
    assert done.stdout.splitlines() == [
        "Spark Connect: (50, 1725), pushed: True",
        with_secrets,
        with_secrets,
        "a server that refuses the jar: (50, 1725), pushed: False",
        "another thread: (50, 1725), pushed: True",
        with_secrets,
        "workers that outlived their killed executor: 0",
        "workers that outlived the session: 0",
    ]
    shown = {
        file.name: file.read_text() for file in (cwd / "shown").rglob("[!.]*") if file.is_file()
    }
    shown["driver"] = done.stderr
    (events,) = (name for name in shown if name.startswith("events"))
    assert all(path in shown[name] for name in [events, "sql", "stages", "executor", "driver"])
    for secret in [ACCESS_KEY_ID, SECRET_ACCESS_KEY]:
        assert [name for name, text in shown.items() if secret in text] == []


def test_spark_sql_with_the_jar_and_a_python_of_its_own(archives, cwd):
    settings = {
        "spark.jars": adbc_datafusion.spark.jar_path(),
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.catalogImplementation": "in-memory",
    }
    options = f"path '{archives}', delimiter ';', python '{sys.executable}'"
    sql = f"CREATE TABLE t USING datafusion OPTIONS ({options}); SELECT count(*), sum(id) FROM t"
    flags = [part for item in settings.items() for part in ("--conf", "=".join(item))]
    command = [SPARK_HOME / "bin" / "spark-sql", "--master", "local[1]", *flags, "-e", sql]
    assert run_own_spark(command, cwd, python="false").stdout.split() == ["60", "1770"]
