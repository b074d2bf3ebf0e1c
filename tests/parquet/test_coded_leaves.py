"""Our own reading of dictionary leaves, and the rows that it leaves out by a filter."""

import contextlib
import random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import sanitized, variants
from support.parquet_files import connect, fetch, query, write
from support.variants import Leaf

from adbc_datafusion import dbapi
from adbc_datafusion._parquet import read_footer
from adbc_datafusion._parquet.coded import is_coded, read_coded
from adbc_datafusion._storage import Storage

LAYOUT = [
    pa.field("value", pa.binary()),
    pa.field(
        "typed_value",
        pa.struct({"k": pa.struct({"value": pa.binary(), "typed_value": pa.string()})}),
    ),
]


def coded_leaves(path):
    """Each leaf that we read ourselves, by its path."""
    storage, found = Storage(), {}
    footer = read_footer(storage, storage.stat(str(path)))
    nodes = list(footer.layout.columns)
    with pa.OSFile(str(path)) as source:
        for node in nodes:
            nodes += node.children
            if not node.children and all(is_coded(group, node) for group in footer.groups):
                parts = (read_coded(source, group, node.leaves.start) for group in footer.groups)
                name = footer.layout.leaf_paths[node.leaves.start]
                found[name] = [text for part in parts for text in part.to_pylist()]
    return found


@pytest.mark.parametrize("seed", range(24))
def test_the_same_values_as_were_written(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "a.parquet"
    words = [f"é{n}" * (n % 2) for n in range(rng.choice([1, 2, 7, 300, 600]))]
    run, share = rng.choice([1, 1, 30]), rng.choice([0, 0.01, 0.5])
    texts = [word for word in rng.choices(words, k=6000 // run) for _ in range(run)]
    holed = [None if rng.random() < share else text for text in texts]
    nested = [{"s": text} if text is not None or n % 2 else None for n, text in enumerate(holed)]
    table = pa.table({"required": texts, "a": nested, "list": [[text] for text in texts]})
    table = table.cast(table.schema.set(0, pa.field("required", pa.string(), False)))
    codec = ("none", "snappy", "gzip", "brotli", "zstd", "lz4")[seed % 6]
    if seed % 4:
        version = ("1.0", "2.0")[seed // 6 % 2]
        options = {"data_page_size": 700, "write_batch_size": 333, "write_page_checksum": True}
        pq.write_table(table, path, 3000, compression=codec, data_page_version=version, **options)
    else:
        duckdb.from_arrow(table).write_parquet(str(path))
    assert coded_leaves(path) == {"required": texts, "a.s": holed}


def test_a_leaf_that_outgrew_its_dictionary_is_left_to_pyarrow(tmp_path):
    texts = ["a"] * 50_000 + [str(n) for n in range(3000)]
    path = write(tmp_path / "a.parquet", {"s": texts}, dictionary_pagesize_limit=100)
    assert coded_leaves(path) == {}


@pytest.fixture
def events(tmp_path):
    values = [{"k": Leaf("string", "abcde"[n % 5])} if n % 7 else None for n in range(700)]
    columns = {"id": range(700), "v": variants.shred(values, LAYOUT)}
    path = write(tmp_path / "a.parquet", columns, ["v"], compression="none", row_group_size=400)
    assert list(coded_leaves(path)) == ["v.typed_value.k.typed_value"]
    return path


@pytest.mark.parametrize(
    ("where", "passes"),
    [
        ("k = 'b'", lambda n, k: k == "b"),
        ("k = 'bb'", lambda n, k: False),
        ("k IN ('a', 'c')", lambda n, k: k in ("a", "c")),
        ("k = 'a' OR id = 1", lambda n, k: k == "a" or n == 1),
        ("k = 'a' OR k IS NULL", lambda n, k: k in ("a", None)),
        ("k <> 'a'", lambda n, k: k not in ("a", None)),
    ],
)
def test_filters_keep_their_rows(events, where, passes):
    sql = f"SELECT id FROM (SELECT id, v:k::string AS k FROM t) WHERE {where} ORDER BY id"
    expected = [n for n in range(700) if passes(n, "abcde"[n % 5] if n % 7 else None)]
    assert query(events, sql).values == expected


def test_damaged_pages_are_named(events):
    data, rng, refused = events.read_bytes(), random.Random(0), 0
    chunk = pq.read_metadata(events).row_group(0).column(3)
    assert chunk.path_in_schema.endswith("k.typed_value")
    for number in range(60):
        changed = bytearray(data)
        changed[chunk.dictionary_page_offset + rng.randrange(100)] = rng.randrange(256)
        (path := events.with_name(f"{number}.parquet")).write_bytes(changed)
        try:
            with connect(path) as connection:
                fetch(connection, "SELECT v:k::string FROM t").table.validate(full=True)
        except dbapi.DataError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 20


def test_the_page_decoders_under_the_sanitizers():
    assert int(sanitized.run("parquet", __file__)) > 1000


def decode_random_pages():
    from adbc_datafusion._native._parquet import (
        decode_codes,
        decode_runs,
        read_page_header,
        split_values,
    )

    rng, decoded = random.Random(0), 0
    for _ in range(20_000):
        raw = bytes(rng.choice([0, 0, 1, 3, rng.randrange(256)]) for _ in range(rng.randrange(40)))
        data, numbers = sanitized.exact_buffer(raw), np.empty(rng.randrange(30), np.uint32)
        with contextlib.suppress(ValueError):
            decode_runs(data, rng.randrange(35), numbers)
            decoded += 1
        with contextlib.suppress(ValueError):
            read_page_header(data)
        with contextlib.suppress(ValueError):
            decode_codes(data, rng.randrange(4), data[3:], 2, numbers, np.empty(len(numbers), bool))
        with contextlib.suppress(ValueError):
            levels = np.array(rng.choices([0, 1, 1, 2], k=3), np.uint32)
            offsets = np.full(rng.choice([3, 4, 4]), rng.randrange(3), np.uint32)
            split_values(data, levels, 1, offsets, np.empty(len(raw) + 1, np.uint8))
    print(decoded)


if __name__ == "__main__":
    decode_random_pages()
