"""Random SQL in stages: `python -m fuzz.staged [--seconds N] [--first SEED]`.

Each query runs with random numbers of tasks, sometimes through a tree of tasks, and sometimes with
joins that spill. It fails on other rows than DuckDB's and on errors, unless one process does too.
"""

import argparse
import collections
import itertools
import json
import random
import re
import sys
import time
from collections.abc import Iterable, Iterator
from unittest import mock

import duckdb
import pyarrow as pa

import adbc_datafusion as adf
from adbc_datafusion import dbapi
from adbc_datafusion._engine.physical import cutter, spilling
from adbc_datafusion._engine.physical.nodes import Node
from adbc_datafusion._engine.physical.task import Task

from .queries import (
    QUERIES_FOR_EACH_DATA,
    SHOWN,
    SORTED,
    TABLES,
    engines,
    listed,
    peer_rows,
    try_query,
)
from .random_sql import RandomSql


def try_staged(seed: int, sql: str, cursor: dbapi.Cursor, answer: pa.Table) -> str:
    """What became of it: `right`, why it stayed whole, or `WRONG …`."""
    rng, collect = random.Random(seed), list if SORTED.search(sql) else collections.Counter
    expected = collect(listed(answer.to_batches()))
    run = rng.choice([spilling.rows_in_any_memory, _spilled])
    options = {
        "datafusion.partition_mode": "staged",
        "datafusion.files.open_cost_bytes": "0",
        "datafusion.files.min_partitions": str(rng.randint(2, 9)),
    }
    try:
        with (
            cursor.connection.cursor(adbc_stmt_kwargs=options) as staged,
            mock.patch.multiple(cutter, MAX_INPUTS=rng.choice([2, 256]), TREE_WIDTH=2),
            mock.patch("adbc_datafusion._execution.stage_running.rows_in_any_memory", run),
        ):
            tasks, _ = staged.adbc_execute_partitions(sql)
            graph = json.loads(staged.adbc_statement.get_option("datafusion.statement.stages"))
            metrics = json.loads(staged.adbc_statement.get_option("datafusion.statement.metrics"))
            if reason := metrics["not_split_because"]:
                return "whole: " + _without_details(reason)
            rows = pa.concat_tables(adf.read_partition(task).read_all() for task in tasks)
            if graph["merge"]:
                merge = {"datafusion.statement.partition": graph["merge"]}
                staged.adbc_statement.set_options(**merge)
                rows = staged.execute("", rows.to_reader()).fetch_arrow_table()
    except (dbapi.Error, pa.ArrowException) as error:
        return "WRONG: " + _without_details(str(error))
    return "right" if collect(listed(rows.to_batches())) == expected else "WRONG"


def outcomes_of(seeds: Iterable[int]) -> dict[str, list[tuple[int, str]]]:
    outcomes = collections.defaultdict(list)
    for data_seed, own in itertools.groupby(seeds, lambda seed: seed // QUERIES_FOR_EACH_DATA):
        with engines(data_seed) as (cursor, peer):
            for seed in own:
                sql = RandomSql(seed, TABLES).statement()
                try:
                    outcome = try_staged(seed, sql, cursor, peer_rows(sql, peer))
                except duckdb.Error:
                    outcome = "refused by DuckDB"
                if outcome.startswith("WRONG") and try_query(sql, cursor, peer) != "right":
                    outcome = "not right in one process either"
                outcomes[outcome].append((seed, sql))
    return outcomes


def _spilled(task: Task, plan: Node, schema: pa.Schema, _: int | None) -> Iterator[pa.RecordBatch]:
    return spilling.spilled_rows(task, plan, schema, 2**30)


def _without_details(message: str) -> str:
    return " ".join(re.sub(r"\S*[\d._(]\S*", "", message).split()[:24])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first query")
    arguments = parser.parse_args()
    end = time.monotonic() + arguments.seconds
    seeds = itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(arguments.first))
    outcomes = outcomes_of(seeds)
    for outcome, queries in sorted(outcomes.items(), key=lambda item: -len(item[1])):
        print(f"{len(queries):>6} {outcome}")
        shortest = sorted(queries, key=lambda query: len(query[1]))
        for seed, sql in shortest[: SHOWN * (outcome != "right")]:
            print(f"{'':>8}seed {seed}: {sql}")
    sys.exit(not outcomes["right"] or any(outcome.startswith("WRONG") for outcome in outcomes))


if __name__ == "__main__":
    main()
