"""Each target gives its seeds, and the function that tries one input in the current folder."""

import bz2
import contextlib
import datetime
import decimal
import gzip
import io
import itertools
import lzma
import os
import struct
import tarfile
import zipfile
import zlib
from json import dumps
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import adbc_datafusion as adf
from adbc_datafusion import _commands, _execution, _variant
from adbc_datafusion._archive import stream, tar, walk
from adbc_datafusion._catalog import Catalog, TableName
from adbc_datafusion._csv import segmenter, segments
from adbc_datafusion._engine.native_parquet import NativeParquet
from adbc_datafusion._errors import DriverError, Internal, InvalidData
from adbc_datafusion._execution import Environment, Request
from adbc_datafusion._frontends.formats import make_query
from adbc_datafusion._index import frames, trail
from adbc_datafusion._monitor import Monitor
from adbc_datafusion._parquet import write_parquet
from adbc_datafusion._planning.narrowing import Narrowing
from adbc_datafusion._predicates import Compare
from adbc_datafusion._sources.base import Scan, SourceContext
from adbc_datafusion._sources.registry import open_source
from adbc_datafusion._storage import Storage
from adbc_datafusion.variant import to_python

from .encode import avro_file, tarred

CSV = b'n,s,d,x\n1,"a,""b""\nc",2024-01-02,1.5\n2,,2024-02-29,NA\r\n3,\xc3\xa9,,1e3\n'
JSON = b'{"n":1,"s":"a\\u00e9\\n","o":{"l":[1,2.5,null],"t":true}}\n{"n":-2e3,"o":{}}\n'
ROWS = pa.table({"n": [1, 2, None], "s": ["a", None, "c"], "l": [[1.5], [], None]})
QUERIES = [
    "SELECT n + 1 AS m, upper(s) FROM t WHERE n BETWEEN 1 AND 2 OR s LIKE 'a%' ORDER BY 1 LIMIT 2",
    "SELECT s, count(*), sum(n) FROM t GROUP BY ROLLUP (s) HAVING max(n) > 1",
    "SELECT a.n, rank() OVER (PARTITION BY a.s ORDER BY b.n) FROM t a LEFT JOIN t b ON a.n = b.n",
    "SELECT CASE WHEN n IN (1, 2, 3, 4) THEN CAST(n AS VARCHAR) END FROM t UNION SELECT s FROM t",
    "SELECT n FROM t WHERE n > (SELECT min(n) FROM t)",
]

_versions = itertools.count(1)


def write(name, data):
    """With a new modification time, so that no cache answers."""
    Path(name).write_bytes(data)
    os.utime(name, ns=(0, next(_versions) * 10**9))
    return name


def storage():
    """No input may lead anywhere but to the fuzzer's own folder."""
    return Storage({}, [os.getcwd()])


def read(definition, scan=None):
    source, scan = open_source(definition, SourceContext(storage())), scan or Scan()
    bound = source.bind(source.splits(scan), scan)
    batches = bound.as_batches() if isinstance(bound, NativeParquet) else bound
    found = [batch for reader in batches.readers for batch in reader(source.schema.names)]
    for batch in found:
        batch.validate(full=True)
    return found


def with_tar_checksums(data):
    data = bytearray(data)
    for start in range(0, len(data) - 511, 512):
        if data[start + 257 : start + 262] == b"ustar":
            data[start + 148 : start + 156] = b" " * 8
            data[start + 148 : start + 155] = b"%06o\0" % sum(data[start : start + 512])
    return bytes(data)


def archive():
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a.csv", CSV)
        with packed.open("b.csv", "w", force_zip64=True) as entry:
            entry.write(CSV)
    plain = tarred({"a.csv": CSV, "é" * 80 + ".csv.gz": gzip.compress(CSV)})
    seeds = [plain, tarred({"x" * 120 + ".csv": CSV}, tarfile.GNU_FORMAT), zipped.getvalue()]
    seeds += [tarred({"z.zip": zipped.getvalue()}), pa.compress(plain, "zstd", asbytes=True)]
    seeds += [codec.compress(plain) for codec in (gzip, bz2, lzma)]
    return seeds, lambda data: read(adf.Csv(write("t.tar", with_tar_checksums(data))))


def csv():
    dialects = [{}, {"header": False}, {"escape": "\\", "comment": "#"}, {"dialect": "postgres"}]
    dialects += [{"on_bad_rows": "skip", "quote": ""}, {"decimal_point": ",", "trim": True}]
    kinds = ("tinyint", "decimal(9,2)", "timestamptz", "time", "boolean", "double", "date")
    dialects += [{"types": {"x": kind}, "date_formats": ["%d/%m/%Y"]} for kind in kinds]

    def rows(options, block_bytes):
        segments.BLOCK_BYTES = segmenter.BLOCK_BYTES = block_bytes
        try:
            batches = read(adf.Csv("t.csv", **options))
            return repr([row for batch in batches for row in batch.to_struct_array()])
        except Internal:
            raise
        except (DriverError, OverflowError):
            return None

    def run(data):
        options = dialects[sum(data[:1]) % len(dialects)]
        write("t.csv", data[2:])
        whole = rows(options, 2**20)
        assert rows(options, 1 + sum(data[1:2])) == whole, "block ends changed rows"
        if whole is None:
            raise InvalidData("with blocks of either size")

    texts = [CSV, CSV.replace(b",", b";"), CSV.decode().encode("utf-16"), b"x\n01:02:03\n1/2/2024"]
    return [bytes([n, 7]) + text for n in range(len(dialects)) for text in texts], run


def json():
    def run(data):
        for options in ({}, {"as_variant": "v"}, {"variant_columns": ["o"]}):
            read(adf.Json(write("t.jsonl", data), **options))

    return [JSON, JSON * 2, b'{"t":"2024-01-02T03:04:05Z","d":1.10,"l":[{"a":[]}]}'], run


def variant():
    kinds = ("bigint", "string", "double", "decimal(9,2)", "timestamp", "array<int>", "variant")
    kinds = [_variant.target_field("v", kind) for kind in kinds]
    paths = [_variant.parse_path(path) for path in ("$", "$.o.l[1]", "$.s")]
    unary = (_variant.to_json, _variant.keys, _variant.elements, _variant.schema_of)

    def run(data):
        cut = 1 + sum(data[:1])
        values = pa.array([{"metadata": data[1:cut], "value": data[cut:]}])
        parsed = _variant.try_parse_json(pa.array([data.decode(errors="ignore")]))
        try:
            _variant.to_json(parsed).validate(full=True)
        except _variant.BadVariant as error:
            raise AssertionError("parsed JSON is no variant") from error
        for path, kind in itertools.product(paths, kinds):
            _variant.get(*values.flatten(), path, kind, with_errors=True)[0].validate(full=True)
        for function in unary:
            with contextlib.suppress(_variant.BadVariant):
                function(values).validate(full=True)
        try:
            to_python(values)
        except ValueError as error:
            raise InvalidData(str(error)) from None

    encoded = _variant.parse_json(pa.array(JSON.decode().splitlines())).to_pylist()
    seeds = [bytes([len(v["metadata"])]) + v["metadata"] + v["value"] for v in encoded]
    return [*seeds, JSON, *(b"\3\1\0\0" + bytes([n << 2]) + bytes(20) for n in range(21))], run


def parquet():
    plain, annotated = io.BytesIO(), io.BytesIO()
    pq.write_table(ROWS, plain, compression="none", row_group_size=2, store_schema=False)
    (batch,) = read(adf.Json(write("seed.jsonl", JSON), as_variant="v"))
    write_parquet(pa.Table.from_batches([batch]).to_reader(), annotated, compression="none")
    scan = Scan(Compare("n", ">", pa.scalar(1)))
    seeds = [plain.getvalue(), annotated.getvalue()]
    return seeds, lambda data: read(adf.Parquet(write("t.parquet", data)), scan)


def avro():
    import fastavro

    fields = {
        "n": ["null", "long"],
        "m": {"type": "map", "values": {"type": "array", "items": "string"}},
        "e": {"type": "enum", "name": "e", "symbols": ["a", "b"]},
        "d": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        "t": {"type": "int", "logicalType": "date"},
    }
    schema = {
        "type": "record",
        "name": "r",
        "fields": [{"name": k, "type": v} for k, v in fields.items()],
    }
    row = {"n": 1, "m": {"k": ["v"]}, "e": "b", "d": decimal.Decimal("1.5"), "t": datetime.date.min}
    seeds = []
    for codec in ("null", "deflate"):
        fastavro.writer(file := io.BytesIO(), schema, [row, {**row, "n": None}], codec)
        seeds.append(file.getvalue())
    fastavro.schemaless_writer(file := io.BytesIO(), schema, row)
    seeds.append(dumps(schema).encode() + b"\n" + file.getvalue())

    def run(data):
        """A whole file, or a schema and one record."""
        if not data.startswith(b"Obj"):
            text, _, record = data.partition(b"\n")
            data = avro_file(text, b"null", record)
        read(adf.Avro(write("t.avro", data)))

    return seeds, run


def index():
    trail.MIN_PIECE_BYTES, trail.STORED_BYTES_PER_WINDOW_BYTE = 500, 0
    trail.FIRST_CHUNK = trail.CHUNK = stream.FIRST_CHUNK = tar.FIRST_CHUNK = walk.FIRST_CHUNK = 600
    text = b"n,s\n" + b"".join(b"%d,x\n" % n for n in range(300))
    plain, packer = tarred({"a.csv": text, "b.csv": text}), zlib.compressobj(wbits=31)
    blocks = [
        packer.compress(plain[start : start + 700]) + packer.flush(zlib.Z_SYNC_FLUSH)
        for start in range(0, len(plain), 700)
    ]
    write("t.tar.gz", b"".join(blocks) + packer.flush())
    adf.index_archive("t.tar.gz")
    sealed = Path("t.tar.gz.adfindex").read_bytes()

    def run(data):
        data, start = bytearray(data), frames.FIRST_FRAME
        while start + 9 <= len(data):
            end = start + 5 + int.from_bytes(data[start + 1 : start + 5], "little")
            if end + 4 <= len(data):
                data[end : end + 4] = struct.pack("<I", zlib.crc32(data[start:end]))
            start = end + 4
        write("t.tar.gz.adfindex", data)
        batches = read(adf.Csv("t.tar.gz"), Scan(Compare("n", ">", pa.scalar(280))))
        if sum(map(len, batches)) == 600:
            raise InvalidData("the index was passed over")

    return [sealed], run


def environment():
    pq.write_table(ROWS, "t.parquet")
    catalog = Catalog()
    catalog.define(TableName(None, None, "t"), adf.Parquet("t.parquet"))
    catalog.define(TableName(None, None, "c"), adf.Csv(write("c.tar", tarred({"c.csv": CSV}))))
    catalog.define(TableName(None, None, "j"), adf.Json(write("j.jsonl", JSON), as_variant="v"))
    return Environment(catalog, storage(), read_only=True)


def producer():
    from datafusion import SessionContext

    context = SessionContext()
    context.register_parquet("t", "t.parquet")
    return context


def sql():
    guarded = environment()

    def run(data):
        text = data.decode(errors="ignore")
        _commands.split_statements(text)
        if _commands.parse_command(text) is None:
            _execution.result_schema(guarded, Request(make_query("sql", text)), Monitor())

    seeds = [
        "WITH w AS (FROM t) SELECT N FROM w WHERE n NOT IN (SELECT n FROM t) EXCEPT ALL SELECT ?",
        "SELECT v:o.l[0]::int, variant_get(v, '$.s', 'string'), $$x$$ /* y */ FROM j",
        "CREATE EXTERNAL TABLE e (a INT NOT NULL) STORED AS CSV LOCATION 'c' OPTIONS (header true)",
        "INSERT INTO t (n) VALUES (1); COPY (SELECT 1) TO 'x.csv' PARTITIONED BY (a)",
        "UPDATE t SET n = 1 WHERE s = 'a'",
    ]
    return [text.encode() for text in QUERIES + seeds], run


def substrait():
    from datafusion.substrait import Serde

    guarded, context = environment(), producer()

    def run(data):
        _execution.result_schema(guarded, Request(make_query("substrait", data)), Monitor())

    return [Serde.serialize_bytes(query, context) for query in QUERIES], run


def protobuf():
    """Plans, and also filters and scan messages, as the first byte says."""
    guarded, context = environment(), producer()

    def run(data):
        kind, message = sum(data[:1]) % 3, data[1:]
        if kind == 2:
            request = Request(make_query("sql", "FROM t"), Narrowing.from_options(message))
        else:
            request = Request(make_query(("protobuf", "scan")[kind], message))
        _execution.result_schema(guarded, request, Monitor())

    seeds = [b"\0" + context.sql(query).logical_plan().to_bytes(context) for query in QUERIES]
    condition = context.table("t").parse_sql_expr("n IN (1, 2) OR NOT s LIKE 'a' AND abs(n) > 1")
    return [
        *seeds,
        b"\1" + adf.Csv("c.tar", header=True).to_bytes(),
        b"\2" + condition.to_bytes(),
    ], run


def descriptor():
    guarded, seeds = environment(), []
    for query in ("FROM t WHERE n > 1", "FROM c", "SELECT v:n::int FROM j"):
        seeds += _execution.plan_partitions(guarded, Request(make_query("sql", query)), Monitor())[
            1
        ]

    def run(data):
        sealed = data[:6] + struct.pack("<I", zlib.crc32(data[10:])) + data[10:]
        result = _execution.run_query(guarded, Request(sealed), Monitor())
        next(iter(result), None)
        result.close()

    return seeds, run
