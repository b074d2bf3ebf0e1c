"""Random SQL against DuckDB: `python -m fuzz.queries [--seconds N] [--first SEED]`.

Each query runs whole and as partitions, over archived CSV, Parquet, JSON lines and memory, and then
as the protobuf and Substrait plans that DataFusion makes of it. It fails on other rows than
DuckDB's. Errors are counted by kind, since DataFusion cannot plan every query.
"""

import argparse
import collections
import contextlib
import datetime
import functools
import io
import itertools
import json
import math
import os
import random
import re
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from datafusion import SessionContext
from datafusion.substrait import Producer

import adbc_datafusion as adf
from adbc_datafusion import dbapi

from .random_sql import RandomSql

SCHEMA = pa.schema(
    {"a": pa.int64(), "b": pa.int64(), "s": pa.string(), "f": pa.float64(), "d": pa.date32()}
)
VALUES = {
    "a": [0, 1, 1, 2, 3, 5, None],
    "b": [-1, 1, 2, 2, 3, None],
    "s": ["", "x", "x", "y", "xy", "X", None],
    "f": [0.5, 1.5, 2.0, 2.0, -1.0, math.nan, None],
    "d": [*(datetime.date(2024, month, 1) for month in (1, 2, 3)), None],
}
SIZES = {"archive": 9, "parquet": 12, "lines": 5, "memory": 6, "empty": 0}
TABLES = ["archive", "parquet", "memory"] * 3 + ["lines", "lines", "empty"]
QUERIES_FOR_EACH_DATA = 100
SHOWN = 3
# What DataFusion gets wrong before it has a plan, and what its Substrait producer leaves out.
MISPARSED = re.compile(r"DISTINCT FROM [^()]*? (AND|OR) |USING|NATURAL")
LOST_IN_SUBSTRAIT = re.compile(r"(EXCEPT|INTERSECT) ALL")
SORTED = re.compile(r"ORDER BY [^()]*$")


def write_tables(folder: Path, rows: dict[str, pa.Table]) -> dict[str, object]:
    for name in ("archive", "parquet"):
        (folder / name).mkdir()
    for start in range(0, SIZES["archive"], 3):
        text = io.BytesIO()
        pyarrow.csv.write_csv(rows["archive"].slice(start, 3), text)
        entry = tarfile.TarInfo("rows.csv")
        entry.size = text.tell()
        with tarfile.open(folder / "archive" / f"{start}.tar.gz", "w:gz") as archive:
            archive.addfile(entry, io.BytesIO(text.getvalue()))
    for start in range(0, SIZES["parquet"], 4):
        path = folder / "parquet" / f"{start}.parquet"
        pq.write_table(rows["parquet"].slice(start, 4), path, row_group_size=2)
    pq.write_table(rows["empty"], folder / "empty.parquet")
    lines = (json.dumps(row, default=str) + "\n" for row in rows["lines"].to_pylist())
    (folder / "lines.jsonl").write_text("".join(lines))
    return {
        "archive": adf.Csv(folder / "archive", schema=SCHEMA),
        "parquet": folder / "parquet",
        "lines": adf.Json(folder / "lines.jsonl", schema=SCHEMA),
        "empty": folder / "empty.parquet",
    }


@contextlib.contextmanager
def engines(seed: int) -> Iterator[tuple[dbapi.Cursor, duckdb.DuckDBPyConnection]]:
    rng = random.Random(seed)
    rows = {
        name: pa.table({key: rng.choices(some, k=size) for key, some in VALUES.items()}, SCHEMA)
        for name, size in SIZES.items()
    }
    # Tiny batches bring out what otherwise takes large tables.
    settings = {
        "datafusion.execution.batch_size": rng.choice(["2", "3", "8192"]),
        "datafusion.execution.target_partitions": rng.choice("124"),
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        dbapi.connect(db_kwargs=settings, tables=write_tables(Path(folder), rows)) as conn,
        conn.cursor() as cursor,
        duckdb.connect(config={"threads": 1}) as peer,
    ):
        cursor.adbc_ingest("memory", rows["memory"])
        for name, table in rows.items():
            peer.from_arrow(table).create(name)
        # Its optimizer has faults of its own.
        peer.execute("PRAGMA disable_optimizer; SET integer_division = true")
        yield cursor, peer


def listed(batches: Iterable[pa.RecordBatch]) -> list[tuple[object, ...]]:
    rows = (row.values() for batch in batches for row in batch.to_pylist())
    return [tuple(value if value == value else "NaN" for value in row) for row in rows]


@functools.cache
def producer() -> SessionContext:
    context = SessionContext()
    for name in SIZES:
        context.register_parquet(name, f"/no/such/{name}/", schema=SCHEMA)
    return context


def plans_of(sql: str) -> Iterator[tuple[str, bytes]]:
    """Before they are optimized, which would bring the engine's faults into them."""
    if MISPARSED.search(sql):
        return
    with contextlib.suppress(Exception):
        plan = producer().sql(sql).logical_plan()
        with contextlib.suppress(Exception):
            yield "protobuf", plan.to_bytes(producer())
        if not LOST_IN_SUBSTRAIT.search(sql):
            yield "substrait", Producer.to_substrait_plan(plan, producer()).encode()


def peer_rows(sql: str, peer: duckdb.DuckDBPyConnection) -> pa.Table:
    return peer.sql(re.sub(r"(first|last)_value(?=\([^()]*ORDER)", r"\1", sql)).to_arrow_table()


def try_query(sql: str, cursor: dbapi.Cursor, peer: duckdb.DuckDBPyConnection) -> str:
    """What became of it: `right`, `WRONG …` or the kind of error."""
    collect = list if SORTED.search(sql) else collections.Counter

    def counted(batches: Iterable[pa.RecordBatch]) -> object:
        return collect(listed(batches))

    try:
        expected = counted(peer_rows(sql, peer).to_batches())
    except duckdb.Error:
        return "refused by DuckDB"
    format = "sql"
    try:
        if counted(cursor.execute(sql).fetch_record_batch()) != expected:
            return "WRONG"
        descriptors, _ = cursor.adbc_execute_partitions(sql)
        if counted(b for each in descriptors for b in adf.read_partition(each)) != expected:
            return "WRONG in partitions"
        for format, plan in plans_of(sql):
            with cursor.connection.cursor(
                adbc_stmt_kwargs={"datafusion.query_format": format}
            ) as other:
                if counted(other.execute(plan).fetch_record_batch()) != expected:
                    return f"WRONG as {format}"
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        return f"{format}: " + " ".join(re.sub(r"\S*[\d._(]\S*", "", str(error)).split()[:12])
    return "right"


def _give_up(message: str) -> None:
    print(message, flush=True)
    os._exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first query")
    arguments = parser.parse_args()
    end = time.monotonic() + arguments.seconds
    outcomes = collections.defaultdict(list)
    by_data = itertools.groupby(
        itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(arguments.first)),
        lambda seed: seed // QUERIES_FOR_EACH_DATA,
    )
    for data_seed, seeds in by_data:
        with engines(data_seed) as (cursor, peer):
            for seed in seeds:
                sql = RandomSql(seed, TABLES).statement()
                watchdog = threading.Timer(60, _give_up, [f"HANGS, seed {seed}: {sql}"])
                watchdog.daemon = True  # or an exception here would be reported as a hang
                watchdog.start()
                outcomes[try_query(sql, cursor, peer)].append((len(sql), seed, sql))
                watchdog.cancel()
    for outcome, queries in sorted(outcomes.items(), key=lambda item: -len(item[1])):
        print(f"{len(queries):>6} {outcome}")
        shown = 4 * SHOWN if outcome.startswith("WRONG") else SHOWN * (outcome != "right")
        for _, seed, sql in sorted(queries)[:shown]:
            print(f"{'':>8}seed {seed}: {sql}")
    sys.exit(not outcomes["right"] or any(outcome.startswith("WRONG") for outcome in outcomes))


if __name__ == "__main__":
    main()
