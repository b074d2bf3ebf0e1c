"""Writes the page of options from their declarations. --check fails when it is out of date."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from adbc_datafusion import options
from adbc_datafusion._definitions.kinds import FORMATS

PAGE = Path(__file__).parent / "reference" / "options.md"

INTRODUCTION = """\
# Options

<!-- Written by docs/generate_options.py from the declarations in the code. -->

An unknown key is `NOT_IMPLEMENTED`. A bad value is `INVALID_ARGUMENT`. The keys are also members
of the enums in `adbc_datafusion.options`. Sizes may carry a unit: `64MB` and `64MiB` both mean
64 × 1024².
"""
ENGINE = """\
DataFusion's own keys (`datafusion.execution.…`, `datafusion.optimizer.…` and so on) are set in the
same places, or with `SET`. `SHOW ALL` lists them. Those that the driver relies on for right rows,
such as the SQL dialect, cannot be changed.
"""
TABLES = """\
## Table options

An option has one name everywhere: a keyword of `adf.Csv` and its kin, the database option
`datafusion.table.<name>.<option>`, `OPTIONS (…)` in `CREATE EXTERNAL TABLE`, the command line and
Spark. Where options are text, lists and maps are JSON and types have their
[SQL names](sql.md#types). The option `format` names the kind of table, which is otherwise detected.
The [CSV page](csv.md) says what is detected when a CSV option is unset.
"""
SECTIONS = {
    "Database": (options.DatabaseOptions, "Given in `db_kwargs`."),
    "Connection": (options.ConnectionOptions, "Given in `conn_kwargs`."),
    "Statement": (
        options.StatementOptions,
        "Given in `adbc_stmt_kwargs`. Empty bytes clear a bytes option. See [plans](plans.md).",
    ),
    "Tuning": (
        options.TuningOptions,
        "Given on the database, the connection or the statement. The most specific wins.",
    ),
}


def table(rows: Iterable[tuple[str, str, str | None, str]]) -> str:
    lines = ["| option | value | default | meaning |", "|---|---|---|---|"]
    for name, kind, default, meaning in rows:
        cells = (f"`{name}`", kind, "" if default is None else f"`{default}`", meaning)
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def driver_options(keys: Iterable[str]) -> str:
    declared = ((key, options.DECLARATIONS[key]) for key in keys)
    return table((key, each.kind.description, each.default, each.meaning) for key, each in declared)


def table_options() -> list[str]:
    """A section for the options that kinds of table share, and then one for each kind's own."""
    kinds_by_row = defaultdict(list)
    for definition in FORMATS.values():
        for name, field in definition.declared_options().items():
            codec = field.metadata["codec"]
            default = None if field.default is None else codec.format(field.default)
            row = (name, codec.description, default, field.metadata["meaning"])
            kinds_by_row[row].append(definition.__name__)
    sections = {"Shared options": [], **{each.__name__: [] for each in FORMATS.values()}}
    for (*start, meaning), kinds in kinds_by_row.items():
        if len(kinds) == 1:
            sections[kinds[0]].append((*start, meaning))
        else:
            sections["Shared options"].append((*start, f"**{', '.join(kinds)}.** {meaning}"))
    return [f"### {title}\n\n{table(rows)}" for title, rows in sections.items() if rows]


def page() -> str:
    parts = [INTRODUCTION]
    for title, (keys, where) in SECTIONS.items():
        parts += [f"## {title}\n\n{where}\n", driver_options(keys)]
    return "\n".join([*parts, ENGINE, TABLES, *table_options()])


if __name__ == "__main__":
    if "--check" not in sys.argv[1:]:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("docs/reference/options.md is out of date: run python docs/generate_options.py")
