"""DataFusion's own settings: our defaults, and which values users may set."""

import re
from collections.abc import Mapping

import pyarrow as pa
from datafusion import SessionConfig, SessionContext

from .._errors import InvalidArgument, NotSupported
from ..options import TuningOptions, parse_option

BATCH_SIZE = "datafusion.execution.batch_size"
TARGET_PARTITIONS = "datafusion.execution.target_partitions"
TIME_ZONE = "datafusion.execution.time_zone"
ROUND_ROBIN = "datafusion.optimizer.enable_round_robin_repartition"
LEAF_PUSHDOWN = "datafusion.optimizer.enable_leaf_expression_pushdown"

UNNAMED = "?"
"""The engine's default catalog and schema. Ours are applied when a name is looked up."""

DEFAULTS = {
    # Without a zone, `now()` and `timestamptz` would be local times in any column's zone.
    TIME_ZONE: "UTC",
    # A join waits for ever for a partition of its own that a join above it has no use for.
    "datafusion.optimizer.enable_join_dynamic_filter_pushdown": "false",
}

FIXED = {
    "datafusion.catalog.default_catalog": UNNAMED,
    "datafusion.catalog.default_schema": UNNAMED,
    # Depth is limited before the parser sees the text.
    "datafusion.sql_parser.recursion_limit": "2000",
    # It panics on a NaN.
    "datafusion.optimizer.enable_topk_aggregation": "false",
    # It skips rows that the other aggregates beside a `min` or `max` need.
    "datafusion.optimizer.enable_aggregate_dynamic_filter_pushdown": "false",
    # It cuts off the rows that `lead … IGNORE NULLS` looks at.
    "datafusion.optimizer.enable_window_limits": "false",
}

# The SQL pre-pass reads the generic dialect; the rest would change rows or lift a guard.
_LOCKED = re.compile(
    r"datafusion\.(catalog\..*|runtime\..*"
    r"|sql_parser\.(dialect|recursion_limit)"
    r"|optimizer\.(skip_failed_rules|max_passes|enable_topk_aggregation|enable_window_limits"
    r"|enable_(aggregate_)?dynamic_filter_pushdown)"
    r"|execution\.(enable_file_stream_work_stealing|enable_recursive_ctes"
    r"|skip_physical_aggregate_schema_check|parquet\.(binary_as_string|coerce_int96.*)))"
)
# The engine allocates by these, and aborts the process when it cannot.
_RANGES = {BATCH_SIZE: (1, 2**24), TARGET_PARTITIONS: (0, 1024)}


def for_engine(settings: Mapping[str, str]) -> dict[str, str]:
    """Of a statement's settings, all but the one that our rules obey."""
    return {key: value for key, value in settings.items() if key != TuningOptions.INTEGER_OVERFLOW}


def check_engine_setting(key: str, value: str) -> None:
    if key == TuningOptions.INTEGER_OVERFLOW:
        parse_option(key, value)
        return
    if _LOCKED.fullmatch(key):
        raise InvalidArgument(
            f"option {key!r} cannot be changed: the driver relies on its value", option=key
        )
    try:
        SessionConfig({key: value})
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # some bad keys panic
        cause = str(error).rpartition("caused by\n")[2]
        if re.search("not found on|Could not find config|Unknown config", cause, re.IGNORECASE):
            raise NotSupported(f"unknown option {key!r}", option=key) from None
        raise InvalidArgument(f"option {key!r} cannot be {value!r}: {cause}", option=key) from None
    if key in _RANGES and not _RANGES[key][0] <= int(value) <= _RANGES[key][1]:
        low, high = _RANGES[key]
        raise InvalidArgument(f"option {key!r} must be from {low} to {high}", option=key)
    if key == TIME_ZONE:
        try:
            pa.scalar(0, pa.timestamp("s", value)).cast(pa.date32())
        except pa.ArrowException:
            raise InvalidArgument(f"option {key!r}: no time zone {value!r}", option=key) from None


def engine_settings() -> dict[str, str | None]:
    """The settings that users may change, with their defaults."""
    context = SessionContext(SessionConfig(DEFAULTS).with_information_schema(True))
    rows = context.sql("SELECT name, value FROM information_schema.df_settings").to_pylist()
    return {row["name"]: row["value"] for row in rows if not _LOCKED.fullmatch(row["name"])}
