"""Our own reading of the values of unshredded variants."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.parquet_files import connect, fetch, query, write

from adbc_datafusion import dbapi
from adbc_datafusion._parquet import pages, plain, read_footer, reader
from adbc_datafusion._storage import Storage


@pytest.mark.parametrize("seed", range(24))
def test_the_same_values_as_were_written(tmp_path, monkeypatch, seed):
    rng, path = random.Random(seed), tmp_path / "a.parquet"
    monkeypatch.setattr(pages, "_READ_BYTES", rng.choice([7, 5000]))
    monkeypatch.setattr(plain, "_USUAL_PAGE_BYTES", rng.choice([0, 5000]))
    values = [rng.randbytes(rng.choice([0, 3, 40] * 30 + [9000])) for _ in range(2000)]
    share = rng.choice([0, 0.01, 0.5, 1])
    holed = [None if rng.random() < share else value for value in values]
    nested = [{"b": value} if value is not None or n % 2 else None for n, value in enumerate(holed)]
    schema = pa.schema(
        [pa.field("required", pa.binary(), False), ("a", pa.struct({"b": pa.binary()}))]
    )
    pq.write_table(
        pa.table([values, nested], schema=schema),
        path,
        1200,
        use_dictionary=False,
        compression=("none", "snappy", "gzip", "brotli", "zstd", "lz4")[seed % 6],
        data_page_version=("1.0", "2.0")[seed // 6 % 2],
        data_page_size=700,
        write_batch_size=rng.choice([33, 500]),
        write_page_checksum=True,
    )
    footer = read_footer(storage := Storage(), storage.stat(str(path)))
    required, struct = footer.layout.columns
    with pa.OSFile(str(path)) as source:
        for node, expected in ((required, values), (struct.children[0], holed)):
            arrays = []
            for group in footer.groups:
                assert plain.is_plain(group, node)
                arrays += plain.read_plain(source, group, node.leaves.start, rng.choice([9, 700]))
            assert pa.chunked_array(arrays).to_pylist() == expected


def events(path, **options):
    texts = [f'{{"k": {n}, "s": "x{n}"}}' if n % 7 else None for n in range(700)]
    with dbapi.connect(tables={"j": pa.table({"text": texts})}) as connection:
        made = fetch(connection, "SELECT parse_json(text) AS v FROM j").table["v"].combine_chunks()
    columns = {"v": getattr(made, "storage", made)}
    return write(path, columns, ["v"], use_dictionary=False, row_group_size=400, **options)


@pytest.mark.parametrize("others", ["", ", v IS NULL", ", to_json(v)"])
def test_paths_beside_other_uses_of_the_variant(tmp_path, monkeypatch, others):
    monkeypatch.setattr(reader, "_PATH_BATCH_BYTES", 1000)
    path = events(tmp_path / "a.parquet")
    with connect(path) as connection:
        table = fetch(connection, f"SELECT v:k::int AS k, v:s::string AS s{others} FROM t").table
    rows = list(zip(table["k"].to_pylist(), table["s"].to_pylist(), strict=True))
    assert sorted(rows, key=str) == sorted(
        [(n, f"x{n}") if n % 7 else (None, None) for n in range(700)], key=str
    )


@pytest.mark.parametrize("checksums", [True, False])
def test_damaged_pages_are_named(tmp_path, checksums):
    sound = events(tmp_path / "a.parquet", write_page_checksum=checksums)
    data, rng, refused = sound.read_bytes(), random.Random(0), 0
    chunk = pq.read_metadata(sound).row_group(0).column(1)
    assert chunk.path_in_schema == "v.value"
    for number in range(20):
        changed = bytearray(data)
        changed[chunk.data_page_offset + rng.randrange(200)] ^= rng.randrange(1, 256)
        (path := tmp_path / f"{number}.parquet").write_bytes(changed)
        try:
            assert query(path, "SELECT sum(v:k::int) FROM t").values == [210_000] or not checksums
        except dbapi.DataError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 5
