"""Seeded random queries give what they give over Spark's own Parquet reader.

ADF_SPARK_CASES and ADF_SPARK_SEED ask for more of them, and for others.
"""

import datetime
import decimal
import json
import os
import random
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from support.spark import plan_of

CASES = int(os.environ.get("ADF_SPARK_CASES", 24))
SEED = os.environ.get("ADF_SPARK_SEED", "")

NAN, NEGATIVE_NAN = struct.unpack(">2d", bytes.fromhex("7ff8000000000000fff8000000000000"))
FLOATS = [NAN, NEGATIVE_NAN, 0.0, -0.0, 1.5, -1.5, 2.0, float("inf"), float("-inf")]
FLOAT_TEXTS = ["NaN", "0", "-0.0", "1.5", "-1.5", "0.1", "Infinity"]
MOMENTS = [datetime.datetime(*t) for t in [(2024, 3, 10, 7), (2024, 11, 3, 5, 30), (1960, 1, 1)]]
MOMENT_TEXTS = ["2024-03-10 02:00:00", "2024-03-10 07:00:00", "2024-11-03 01:30:00.000001"]
TEXTS = ["", "a", "a%", "_b", "it's \\", "é", "😀", "\uffff", "?", "$1\0"]


def decimals(*texts):
    return list(map(decimal.Decimal, texts))


def sql_text(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


# Each column's type and values, and literals to compare it with.
COLUMNS = {
    "i": (pa.int32(), [-(2**31), 0, 1, 2, 2**31 - 1], ["0", "1", "2147483647", "1.5", "3L"]),
    "n": (pa.int64(), [-5, 0, 1, 7], ["0", "1", "-5", "7"]),
    "big": (pa.int64(), [2**63 - 1, 2**62, 1], ["1", "9223372036854775807"]),
    "u": (pa.uint8(), [0, 1, 255], ["-1", "1", "255", "256"]),
    "Big U": (pa.uint64(), [0, 1, 2**64 - 1], ["1", "-1", "18446744073709551615"]),
    "d": (pa.float64(), FLOATS, [f"double('{text}')" for text in FLOAT_TEXTS]),
    "f": (pa.float32(), FLOATS[2:7], [f"float('{text}')" for text in FLOAT_TEXTS]),
    "s": (pa.string(), TEXTS, list(map(sql_text, TEXTS))),
    "bin": (pa.binary(), [b"", b"\x00", b"\xff"], ["X''", "X'00'", "X'FF'"]),
    "yes": (pa.bool_(), [True, False], ["true", "false"]),
    "narrow": (pa.decimal128(5, 2), decimals("900", "-0.01"), ["900", "-0.01", "0.005"]),
    "price": (pa.decimal128(15, 2), decimals("9" * 13, "1.5", "-0.01"), ["1.5", "0"]),
    "wide": (pa.decimal128(38, 2), decimals("9" * 36, "-" + "9" * 20, "1.5"), ["1.50", "0"]),
    "day": (pa.date32(), [m.date() for m in MOMENTS], ["DATE'2024-03-10'", "DATE'1969-12-31'"]),
    "local": (pa.timestamp("us"), MOMENTS, [f"TIMESTAMP_NTZ'{t}'" for t in MOMENT_TEXTS]),
    "at": (pa.timestamp("ms", "+05:30"), MOMENTS, [f"TIMESTAMP'{t}'" for t in MOMENT_TEXTS]),
}
DOCUMENTS = [
    {"k": 1, "t": "a", "x": 1.5, "at": "2024-03-10 02:30:00", "mixed": 7},
    {"k": 2, "t": "é", "x": -0.0, "at": "2024-03-10T07:00:00Z", "mixed": "seven"},
    {"k": None, "x": 3, "mixed": [1]},
    {},
    None,
]
LITERALS = {f"`{name}`": literals for name, (_, _, literals) in COLUMNS.items()} | {
    "r.n": ["0", "1"],
    "r.deep.d": COLUMNS["d"][2],
    "variant_get(v, '$.k', 'int')": ["1", "2"],
    "variant_get(v, '$.t', 'string')": ["'a'", "'é'"],
    "v:x::string": ["'1.5'", "'3'"],
    "v:k::bigint": ["1", "2"],
    "double(big)": ["1", "9223372036854775807"],
    "variant_get(v, '$.x', 'double')": COLUMNS["d"][2],
    "variant_get(v, '$.at', 'timestamp')": COLUMNS["at"][2],
    "try_variant_get(v, '$.mixed', 'bigint')": ["7", "0"],
}
VALUES = list(LITERALS)
NUMBERS = [f"`{name}`" for name in ["i", "n", "big", "u", "Big U", "d", "f"]]
NUMBERS += ["narrow", "price", "wide", "r.n", "variant_get(v, '$.k', 'int')"]


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    """Three files, whose variants Spark has shredded."""
    rng, root = random.Random(0), tmp_path_factory.mktemp("random")
    deep = pa.struct({"d": pa.float64()})
    columns = {name: (kind, values) for name, (kind, values, _) in COLUMNS.items()}
    columns["r"] = (
        pa.struct({"n": pa.int64(), "deep": deep}),
        [{"n": n, "deep": d} for n in (0, 1, None) for d in (None, {"d": -0.0}, {"d": NAN})],
    )
    columns["json"] = (pa.string(), list(map(json.dumps, DOCUMENTS)))
    table = {
        name: pa.array(rng.choices([*values, None], k=60), kind)
        for name, (kind, values) in columns.items()
    }
    pq.write_table(pa.table({"id": range(60), **table}), root / "source.parquet")
    source = spark.read.parquet(str(root / "source.parquet"))
    variants = source.selectExpr("*", "parse_json(json) AS v").drop("json")
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    variants.repartition(3).write.parquet(str(root / "by Spark"))
    spark.conf.unset("spark.sql.parquet.outputTimestampType")
    # Spark writes neither unsigned integers nor milliseconds, so its file has other types.
    for start in range(0, 60, 20):
        (root / "by Arrow").mkdir(exist_ok=True)
        rows = pa.table({"id": range(60), **table})[start : start + 20]
        pq.write_table(rows, root / "by Arrow" / f"{start}.parquet", row_group_size=7)
    return root


def condition(rng, values, depth=0):
    value = rng.choice(values)
    literals = LITERALS[value]
    comparison = rng.choice(["=", "<>", "<=>", "<", "<=", ">", ">="])
    match = rng.choice(["startswith", "endswith", "contains"])
    forms = [
        lambda: f"{value} {comparison} {rng.choice(literals)}",
        lambda: f"{rng.choice(literals)} {rng.choice(['<', '>='])} {value}",
        lambda: f"{value} IN ({', '.join(rng.choices([*literals, 'NULL'], k=3))})",
        lambda: f"{rng.choice([value, 'r', 'r.deep'])} IS {rng.choice(['', 'NOT '])}NULL",
        lambda: f"{match}(s, {sql_text(rng.choice(TEXTS))})",
        lambda: rng.choice(["yes", "d < r.deep.d", "d = r.deep.d", "n <> r.n", "id % 3 > 0"]),
    ]
    if depth == 2 or rng.random() < 0.4:
        return rng.choices(forms, [6, 1, 3, 2, 1, 1])[0]()
    left, right = (condition(rng, values, depth + 1) for _ in "12")
    return rng.choice([f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left})"])


def query(rng, has_variants):
    values = [value for value in VALUES if has_variants or not value.startswith(("v", "try_v"))]
    where = f"WHERE {condition(rng, values)}" if rng.random() < 0.7 else ""
    some = rng.sample(values, 2)
    kind = rng.choice(["rows", "top", "groups", "groups"])
    if kind == "rows":
        return f"SELECT id, {', '.join(some)}, r IS NULL FROM t {where}"
    if kind == "top":
        ways = ["ASC", "DESC", "ASC NULLS LAST", "DESC NULLS FIRST"]
        keys = ", ".join(f"{value} {rng.choice(ways)}" for value in some)
        return f"SELECT id FROM t {where} ORDER BY {keys}, id LIMIT {rng.randint(1, 12)}"
    number = rng.choice([value for value in NUMBERS if value in values])
    calls = [f"{rng.choice(['sum', 'sum', 'try_sum', 'avg'])}({number})", "count(*)"]
    calls += [f"{name}({rng.choice(values)})" for name in rng.sample(["min", "max", "count"], 2)]
    keys = some[: rng.randrange(3)]
    return f"SELECT {', '.join(keys + calls)} FROM t {where} GROUP BY ALL"


def outcome(frame, sql):
    """The rows in a form that compares as Spark does, or the kind of failure."""
    frame.createOrReplaceTempView("t")
    result = frame.sparkSession.sql(sql)
    try:
        rows = result.collect()
    except PySparkException as error:
        return error.getCondition(), ""
    plain = [[f"{x + 0.0:.12g}" if isinstance(x, float) else x for x in row] for row in rows]
    return (plain if "LIMIT" in sql else sorted(plain, key=repr)), plan_of(result)


@pytest.mark.parametrize(("ansi", "zone"), [(True, "America/New_York"), (False, "+05:30")])
@pytest.mark.parametrize("writer", ["by Spark", "by Arrow"])
def test_random_queries(spark, read, configure, folder, writer, ansi, zone):
    configure("spark.sql.ansi.enabled", ansi)
    configure("spark.sql.session.timeZone", zone)
    configure("spark.sql.parquet.filterPushdown", False)  # which loses NaN and the other zero
    path = str(folder / writer)
    ours = read().option("datafusion.files.max_partition_bytes", "4MiB").load(path)
    theirs = spark.read.parquet(path)
    rng, plans = random.Random(f"{writer}{ansi}{SEED}"), []
    for sql in (query(rng, "v" in theirs.columns) for _ in range(CASES)):
        rows, plan = outcome(ours, sql)
        assert rows == outcome(theirs, sql)[0], sql
        plans.append(plan)
    for work in ["PushedFilters", "PushedAggregates", "PushedOrder"]:
        assert any(work in plan for plan in plans), work
