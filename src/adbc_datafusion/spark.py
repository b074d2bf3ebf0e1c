"""The Spark connector, whose format is ``datafusion``."""

from __future__ import annotations

import contextlib
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["jar_path", "read_sql", "register"]

_PYTHON = "spark.datafusion.python"
_DEFER_CAST_ERRORS = "spark.sql.variant.pushVariantIntoScan.deferCastError"
_SECRET_KEY = r"(?i:datafusion\.storage\.|catalog_properties)"
_REDACTIONS = {
    "spark.sql.redaction.options.regex": _SECRET_KEY,  # in plans and in DESCRIBE
    # Spark Connect shows each request as the text of its protobuf message.
    "spark.sql.redaction.string.regex": (
        rf'key: "[^"]*{_SECRET_KEY}.*\s+value: .*|"https?://[^"\s]*[?@][^"]*"'
    ),
}


def jar_path() -> str:
    """The connector's jar, for ``spark.jars`` or ``--jars``."""
    return str(Path(__file__).resolve().parent / "_spark" / "adbc-datafusion-spark.jar")


def register(spark: SparkSession) -> None:
    """Make ``spark.read.format("datafusion")`` work in a session that started without the jar.

    Parameters
    ----------
    spark
        The session, which may be one of Spark Connect. This package must also be installed
        where its driver and its executors run Python.
    """
    _configure(spark)
    if not hasattr(spark, "_jvm"):
        _register_remotely(spark)
        return
    context: Any = spark.sparkContext
    if not spark.conf.get(_PYTHON, None):
        spark.conf.set(_PYTHON, context.pythonExec)
    if not _add_to_driver(context._jvm, jar_path()):
        _register_python_source(spark, "its driver has no class loader that takes jars")
    elif Path(jar_path()).name not in context._jsc.sc().listJars().mkString(" "):
        context._jsc.addJar(jar_path())


def read_sql(
    spark: SparkSession,
    query: str | bytes,
    *,
    tables: Mapping[str, Any] | None = None,
    db_kwargs: Mapping[str, Any] | None = None,
    stmt_kwargs: Mapping[str, Any] | None = None,
) -> DataFrame:
    """A DataFrame whose query, aggregates and joins included, runs on Spark's executors.

    Parameters
    ----------
    spark
        The session. It needs no jar, but its Python workers need this package.
    query
        SQL, or a plan in the format that ``datafusion.query_format`` names.
    tables
        Tables by name, as for `adbc_datafusion.dbapi.connect`.
    db_kwargs
        Database options. They go to the executors too, storage credentials included.
    stmt_kwargs
        Statement options, such as filters and ``datafusion.files.min_partitions``.
    """
    from ._spark.stages import query_frame  # which imports PySpark

    return query_frame(spark, query, tables, db_kwargs, stmt_kwargs)


def _configure(spark: SparkSession) -> None:
    from pyspark.errors import PySparkException

    for key, ours in _REDACTIONS.items():
        with contextlib.suppress(PySparkException):  # A managed server may fix its settings.
            if ours not in (given := spark.conf.get(key) or ""):
                spark.conf.set(key, f"(?:{given})|{ours}" if given else ours)
    with contextlib.suppress(PySparkException):
        if spark.conf.get(_DEFER_CAST_ERRORS, None) is None:
            spark.conf.set(_DEFER_CAST_ERRORS, "true")  # so that a CASE or a filter guards a cast


def _register_remotely(spark: SparkSession) -> None:
    from pyspark.errors import PySparkException

    try:
        spark.addArtifact(jar_path())
    except PySparkException as refusal:
        _register_python_source(spark, str(refusal))


def _register_python_source(spark: SparkSession, reason: str) -> None:
    from pyspark.errors import AnalysisException

    from ._spark.python_source import PythonSource

    zone = re.sub(r"^(GMT|UTC)(?=[+-])", "", spark.conf.get("spark.sql.session.timeZone") or "UTC")
    try:
        spark.dataSource.register(type("PythonSource", (PythonSource,), {"zone": zone}))
    except AnalysisException as error:
        if error.getCondition() != "DATA_SOURCE_ALREADY_EXISTS":  # as it started with the jar
            raise
    else:
        message = f"Spark will push no work to 'datafusion', as it did not take the jar: {reason}"
        warnings.warn(message, stacklevel=2)


def _add_to_driver(jvm: Any, jar: str) -> bool:
    """To the class loader that holds ``--jars``. ADD JAR would reach only the calling thread."""
    loaders = [jvm.Thread.currentThread().getContextClassLoader()]
    while (parent := loaders[-1].getParent()) is not None:
        loaders.append(parent)
    mutable = jvm.org.apache.spark.util.MutableURLClassLoader._java_lang_class
    outermost = next(filter(mutable.isInstance, reversed(loaders)), None)
    if outermost is not None:
        outermost.addURL(jvm.java.net.URL(Path(jar).as_uri()))
    return outermost is not None
