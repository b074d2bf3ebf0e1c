"""Inputs of any size for each documented limit.

Each function writes its files to the current folder. It returns a statement, or a function of a
cursor, that gives the one row `(1,)` if the input is accepted.
"""

import gzip
import json
import sys
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from datafusion import col

from adbc_datafusion._engine.plan import nodes

from .encode import avro_file, field, tarred, varint

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support import iceberg

MIB, GIB = 2**20, 2**30


class Limit(NamedTuple):
    make: Callable
    below: int
    above: int
    refusal: str


LIMITS = {}


def limit(below, above, refusal="past the limit"):
    def register(make):
        LIMITS[make.__name__] = Limit(make, below, above, refusal)

    return register


def count_of(path, data):
    Path(path).write_bytes(data)
    return f"SELECT count(*) FROM '{path}'"


def padded_gzip(before, byte, count, after):
    """In many members, so that gigabytes take no time to write."""
    members = gzip.compress(byte * MIB) * (count // MIB)
    return gzip.compress(before) + members + gzip.compress(byte * (count % MIB) + after)


def has_columns(path, count):
    """A query of so wide a table would take the engine minutes to plan."""
    return lambda cursor: [(len(cursor.connection.adbc_get_table_schema(path)) == count,)]


def filtered(condition):
    def run(cursor):
        cursor.adbc_statement.set_options(**{"datafusion.statement.filters": condition})
        return cursor.execute("SELECT value AS n FROM range(1, 2)").fetchall()

    return run


def wrapped(core, depth, *layers):
    """In linear time. A layer, innermost first, is a field number and the bytes that precede it."""
    prefixes, size = [], len(core)
    for number, before in layers * depth:
        prefixes.append(before + varint(number << 3 | 2) + varint(size))
        size += len(prefixes[-1])
    return b"".join(reversed(prefixes)) + core


@limit(16 * MIB - 100, 256 * MIB)
def sql_bytes(size):
    return f"SELECT least(1, length('{'x' * size}'))"


@limit(16 * MIB - 100, 256 * MIB)
def filter_bytes(size):
    return filtered((col("n").cast(pa.string()) != "x" * size).to_bytes())


@limit(99_999, 1_000_000)
def list_terms(count):
    return "FROM range(1, 2) t(n) WHERE " + " OR ".join(f"n = {n}" for n in range(count))


@limit(4_999, 100_000)
def paired_terms(count):
    term = (col("n") == 1).to_bytes()
    return filtered(wrapped(term, count - 1, (1, field(1, term) + field(3, b"Or")), (4, b"")))


@limit(44, 200_000)
def protobuf_depth(depth):
    return filtered(
        wrapped(col("n").is_not_null().to_bytes(), depth, (1, b""), (nodes.Not.number, b""))
    )


@limit(100_000, 2_000_000, "100000|100,000")
def parameters(count):
    sql = f"SELECT 1 WHERE 7 IN ({','.join('?' * count)})"
    return lambda cursor: cursor.execute(sql, [7] * min(count, 100_000)).fetchall()


@limit(16, 500, "16 deep")
def view_depth(depth):
    def run(cursor):
        cursor.execute("CREATE VIEW v1 AS SELECT 1")
        for n in range(1, depth):
            cursor.execute(f"CREATE VIEW v{n + 1} AS FROM v{n}")
        return cursor.execute(f"FROM v{depth}").fetchall()

    return run


@limit(8 * MIB - 2000, 512 * MIB, "8 MiB|COPY")
def descriptor_table(size):
    def run(cursor):
        cursor.adbc_ingest("t", pa.table({"s": ["x" * size]}))
        (descriptor,), _ = cursor.adbc_execute_partitions("SELECT count(s) FROM t")
        cursor.adbc_read_partition(descriptor)
        return cursor.fetchall()

    return run


@limit(120, 4000, "128 components")
def path_components(count):
    Path(*"d" * min(count, 120)).mkdir(parents=True)
    count_of("d/" * min(count, 120) + "t.csv", b"n\n1\n")
    return f"SELECT count(*) FROM '{'d/' * count}t.csv'"


@limit(8000, 8 * MIB, "8192 characters")
def path_length(length):
    count_of("t.csv", b"n\n1\n")
    return f"SELECT count(*) FROM '{'./' * (length // 2)}t.csv'"


@limit(8, 1000, "layers|deep")
def archive_layers(count):
    name, data = "t.csv", b"n\n1\n"
    for _ in range(count):
        name, data = "t.tar", tarred({name: data})
    return count_of(name, data)


@limit(8, 1000, "layers|deep")
def compression_layers(count):
    data = b"n\n1\n"
    for _ in range(count):
        data = gzip.compress(data)
    return count_of("t.csv.gz", data)


@limit(MIB - 2048, 4 * GIB, "header")
def tar_headers(size):
    header = tarfile.TarInfo("pax")
    header.type, header.size = tarfile.XHDTYPE, size
    start, rest = b"%d comment=" % size, b"\n" + tarred({"t.csv": b"n\n1\n"})
    before = header.tobuf(tarfile.USTAR_FORMAT) + start
    return count_of("t.tar.gz", padded_gzip(before, b"x", size - len(start) - 1, rest))


@limit(256 * MIB - 100, 16 * GIB, "line.* long|256 MiB")
def json_line(size):
    count_of("t.jsonl.gz", padded_gzip(b'{"s":"', b"x", size, b'"}\n'))
    return f"SELECT count(*) FROM 't.jsonl.gz' WHERE length(s) = {size}"


@limit(999, 10_000_000, "nest|deep")
def json_depth(depth):
    count_of("t.jsonl", b'{"a":' + b"[" * depth + b"]" * depth + b"}\n")
    return "SELECT count(a) FROM 't.jsonl'"


@limit(10_000, 1_000_000, "10,?000")
def json_columns(count):
    count_of("t.jsonl", json.dumps({f"c{n}": n for n in range(count)}).encode())
    return "SELECT c1 FROM 't.jsonl'"


@limit(64 * MIB - 100, 16 * GIB, "64 MiB|row.* long")
def csv_row(size):
    count_of("t.csv.gz", padded_gzip(b'n,s\n1,"', b"x", size, b'"\n'))
    return f"SELECT n FROM 't.csv.gz' WHERE length(s) = {size}"


@limit(65_536, 3_000_000, "65,?536")
def csv_columns(count):
    lines = (",".join(f"{prefix}{n}" for n in range(count)) for prefix in ("c", ""))
    count_of("t.csv", "\n".join(lines).encode())
    return has_columns("t.csv", count)


@limit(255 * MIB, 2 * GIB, "footer may hold")
def parquet_footer(size):
    if size > 256 * MIB:
        with open("t.parquet", "wb") as file:
            file.write(b"PAR1")
            file.seek(size + 4)
            file.write(size.to_bytes(4, "little") + b"PAR1")
    else:
        table = pa.table({"n": [1]})
        with pq.ParquetWriter("t.parquet", table.schema, store_schema=False) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({str(n): "x" * MIB for n in range(size // MIB)})
    return "FROM 't.parquet'"


@limit(62, 98, "nest|deep")
def parquet_depth(depth):
    values = pa.array([1])
    for _ in range(depth):
        values = pa.StructArray.from_arrays([values], ["a"])
    pq.write_table(pa.table({"s": values}), "t.parquet", store_schema=False)
    return "SELECT count(s) FROM 't.parquet'"


@limit(1000, 5_000_000, "nest|deep")
def variant_depth(depth):
    text = f"repeat('[', {depth}) || repeat(']', {depth})"
    return f"SELECT 1 WHERE to_json(parse_json({text})) = {text}"


@limit(31, 100_000, "nest|deep")
def variant_type_depth(depth):
    kind = "array<" * depth + "int" + ">" * depth
    return f"SELECT count(variant_get(parse_json('[]'), '$', '{kind}'))"


def avro(schema, codec, block):
    Path("t.avro").write_bytes(avro_file(schema.encode(), codec.encode(), block))


@limit(47, 1_000_000, "nest|deep")
def avro_depth(depth):
    avro('{"type":"array","items":' * depth + '"int"' + "}" * depth, "null", b"\0")
    return "SELECT count(value) FROM 't.avro'"


@limit(99_999, 2_000_000, "100000 types")
def avro_types(count):
    fields = [{"name": f"c{n}", "type": "int"} for n in range(count)]
    avro(json.dumps({"type": "record", "name": "r", "fields": fields}), "null", b"\2" * count)
    return has_columns("t.avro", count)


@limit(GIB - MIB, 32 * GIB, "holds more than")
def avro_block(size):
    packer = zlib.compressobj(wbits=-15)
    start, piece = (
        packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH)
        for data in (varint(2 * size), b"x" * MIB)
    )
    avro('"bytes"', "deflate", start + piece * (size // MIB) + packer.flush())
    return "SELECT count(value) FROM 't.avro'"


@limit(GIB - MIB, 32 * GIB, "at most")
def iceberg_metadata(size):
    iceberg.TableWriter("table", [iceberg.column(1, "n", "long")])
    metadata = next(Path("table/metadata").glob("*.metadata.json")).read_bytes()
    path = "table/metadata/v9.gz.metadata.json"
    return count_of(path, padded_gzip(metadata, b" ", size, b"")).replace("(*)", "(*) + 1")


# Substrait, by field numbers: a Rel that reads one row of no columns, and an Expression of 1.
ONE = field(1, b"\x38\1")
ONE_ROW = field(1, field(2, field(2)), field(5, field(2)))


def substrait(rel):
    return field(3, field(2, field(1, field(7, field(2, rel), field(3, ONE))), field(2, b"n")))


def union_all(inputs):
    return field(8, *(field(2, rel) for rel in inputs), b"\x18\6")


TRUE = field(1, b"\x08\1")


@limit(96, 100_000, "nests|messages")
def substrait_depth(depth):
    return substrait(wrapped(ONE_ROW, depth, (2, field(3, TRUE)), (2, b"")))


@limit(1_990, 200_000, "2000 relations")
def substrait_relations(count):
    nothing = field(2, field(2, ONE_ROW), field(3, field(1, b"\x08\0")))
    return substrait(union_all([ONE_ROW, *[nothing] * (count // 2)]))


def one_row_if_in_list(count):
    is_listed = field(8, field(1, ONE), field(2, ONE) * count)
    return substrait(field(2, field(2, ONE_ROW), field(3, is_listed)))


@limit(499_000, 990_000, "500000 expressions")
def substrait_expressions(count):
    return one_row_if_in_list(count)


@limit(1000, 8_000_000, "2000000 messages")
def substrait_messages(count):
    """A valid plan meets another limit first."""
    return one_row_if_in_list(count) if count <= 1000 else substrait(ONE_ROW) + field(2) * count
