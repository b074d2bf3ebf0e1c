"""A data source in Python, for a session that cannot be given the jar. It pushes nothing."""

import base64
import logging
from collections.abc import Iterator
from typing import Any, ClassVar

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.types import StructType

from ..options import core_count
from . import calls
from .scan_work import ScanWork
from .types import SparkType


class PythonSource(DataSource):
    zone: ClassVar[str]
    """The session's. Spark sends only a class to the process that plans."""
    _loaded: dict[str, Any] | None = None

    @classmethod
    def name(cls) -> str:
        return "datafusion"

    def schema(self) -> StructType:
        self._loaded = self._load(None)
        return StructType.fromJson(self._loaded["schema"])

    def reader(self, schema: StructType) -> DataSourceReader:
        loaded = self._loaded or self._load(schema.jsonValue())
        # Spark sends this object to the executors, which must not get a catalog's secrets.
        self.options, self._loaded = {}, None
        return _Reader(calls.plan(loaded["table"], {"schema": loaded["schema"]}))

    def _load(self, schema: SparkType | None) -> dict[str, Any]:
        loaded = calls.load(dict(self.options), schema, self.zone, core_count())
        for warning in loaded["warnings"]:
            logging.getLogger("adbc_datafusion").warning(warning)
        return loaded


class _Reader(DataSourceReader):
    def __init__(self, plan: dict[str, Any]) -> None:
        self._work, self._descriptors = ScanWork(**plan["work"]), plan["descriptors"]

    def __getstate__(self) -> dict[str, Any]:
        """What an executor needs besides its own descriptor."""
        return {"_work": self._work}

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(base64.b64decode(each)) for each in self._descriptors]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        with self._work.open(partition.value) as statement:
            yield from self._work.batches(statement)
