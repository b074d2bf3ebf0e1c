"""Writes the page of functions from their table. With --check, fails when it is out of date."""

import sys
from pathlib import Path

from adbc_datafusion._frontends.sql.dialect.functions.table import TOPICS

PAGE = Path(__file__).parent / "reference" / "functions.md"
INTRODUCTION = """\
# Functions

<!-- Written by generate_functions.py. -->

SQL can call all of [DataFusion's functions](https://datafusion.apache.org/user-guide/sql/), the
[variant functions](variant.md), and those on this page. `SHOW FUNCTIONS` lists them all. Each
function here is tested against DuckDB and Spark, unless its last column names only one.

A `moment` is a date, a timestamp or ISO text. A `unit`, a `format` for reading, and a JSON `path`
must be constants. A format has the `%` directives of `strftime`. The functions from Spark also take
Java's patterns, such as `dd/MM/yyyy`. The JSON functions give an object's keys in sorted order.
"""


def page() -> str:
    parts = [INTRODUCTION]
    for topic, functions in TOPICS.items():
        rows = "".join(
            f"| {', '.join(f'`{each.call(name)}`' for name in each.names)} "
            f"| {each.meaning} | {'' if len(each.systems) > 1 else each.systems[0]} |\n"
            for each in functions
        )
        parts.append(f"## {topic}\n\n| call | gives | only as in |\n|---|---|---|\n{rows}")
    return "\n".join(parts)


if __name__ == "__main__":
    if "--check" not in sys.argv[1:]:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("functions.md is out of date: run python docs/generate_functions.py")
