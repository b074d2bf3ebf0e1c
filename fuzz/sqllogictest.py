"""SQLite's sqllogictest files: `python -m fuzz.sqllogictest FILE … [--sample N]`.

A query fails when its rows differ both from the file's and from DuckDB's, since the files expect
SQLite's loose types. Refusals are counted by their message.
"""

import argparse
import collections
import contextlib
import hashlib
import random
import re
import sys
from pathlib import Path

import duckdb

from adbc_datafusion import dbapi

_FORMATS = {"I": lambda v: str(int(v)), "R": lambda v: f"{float(v):.3f}", "T": lambda v: str(v)}


def records(path: Path) -> list[tuple[list[str], str, list[str]]]:
    """The heading, the SQL and the expected lines of each record that PostgreSQL would run."""
    found = []
    for block in path.read_text().split("\n\n"):
        lines = [line for line in block.splitlines() if line and not line.startswith("#")]
        guards = [line.split()[:2] for line in lines if line.startswith(("skipif", "onlyif"))]
        if all((guard == "onlyif") == (engine == "postgresql") for guard, engine in guards):
            heading, *body = lines[len(guards) :] or [""]
            sql, _, expected = "\n".join(body).partition("\n----")
            found.append((heading.split(), sql, expected.strip("\n").splitlines()))
    return found


def shown(rows: list[tuple], kinds: str, order: str) -> list[str]:
    texts = [
        ["NULL" if v is None else _FORMATS[kind](v) for kind, v in zip(kinds, row, strict=True)]
        for row in rows
    ]
    values = [value for row in (sorted(texts) if order == "rowsort" else texts) for value in row]
    return sorted(values) if order == "valuesort" else values


def is_expected(values: list[str], expected: list[str]) -> bool:
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode()).hexdigest()
    return expected in (values, [f"{len(values)} values hashing to {digest}"])


def run(path: Path, sample: int, outcomes: collections.Counter[str]) -> None:
    found = records(path)
    share = sample / max(sum(heading[:1] == ["query"] for heading, _, _ in found), 1)
    rng, duck = random.Random(0), duckdb.connect(config={"integer_division": True})
    with dbapi.connect() as connection, connection.cursor() as cursor:
        for heading, sql, expected in found:
            if heading == ["statement", "ok"] and not re.match(r"CREATE (UNIQUE )?INDEX", sql):
                cursor.execute(sql)
                duck.execute(sql)
            elif heading[:1] == ["query"] and rng.random() < share:
                try:
                    values = shown(cursor.execute(sql).fetchall(), *heading[1:3])
                except dbapi.Error as error:
                    outcomes[f"refused: {re.sub(r'[0-9]+', 'N', str(error))[:100]}"] += 1
                    continue
                is_right = is_expected(values, expected)
                with contextlib.suppress(duckdb.Error):
                    is_right = is_right or values == shown(duck.sql(sql).fetchall(), *heading[1:3])
                outcomes["right" if is_right else f"WRONG in {path}: {sql}"] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=200, help="queries from each file")
    arguments, outcomes = parser.parse_args(), collections.Counter[str]()
    for path in arguments.files:
        run(path, arguments.sample, outcomes)
    for outcome, count in outcomes.most_common():
        print(count, outcome)
    sys.exit(any(outcome.startswith("WRONG") for outcome in outcomes))


if __name__ == "__main__":
    main()
