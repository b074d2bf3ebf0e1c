"""The functions that every session has: the engine's own, and some of the wrapper's Spark ones."""

import functools
from typing import NamedTuple

from datafusion import ScalarUDF, SessionContext

from . import lifetime

# Enabling them all would also replace functions that programs use, such as `concat` and `round`.
_SPARK_NAMES = (
    *("base64", "crc32", "format_string", "hex", "sha1", "sha2", "soundex", "unbase64"),
    *("parse_url", "url_decode", "url_encode", "map_from_arrays", "pmod", "slice", "width_bucket"),
    *("from_utc_timestamp", "last_day", "make_interval", "next_day", "to_utc_timestamp"),
)


@functools.cache
def spark_functions() -> list[ScalarUDF]:
    context = SessionContext()
    context.enable_spark_functions()
    return [context.udf(name) for name in _SPARK_NAMES]


class FunctionNames(NamedTuple):
    scalar: frozenset[str]
    aggregate: frozenset[str]
    window: frozenset[str]
    all: frozenset[str]


@functools.cache
def engine_functions() -> FunctionNames:
    lifetime.check_usable()
    context = SessionContext()
    scalar, aggregate, window = map(frozenset, (context.udfs(), context.udafs(), context.udwfs()))
    return FunctionNames(scalar, aggregate, window, scalar | aggregate | window)
