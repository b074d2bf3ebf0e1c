"""An archive gives the schema and rows of a folder of its entries, and those that `csv` reads."""

import csv
import datetime
import io
import random
import tarfile

import pyarrow as pa
import pytest
from support import containers
from support.csv_tables import select

import adbc_datafusion as adf
from adbc_datafusion._archive import blocks, compression, stream, tar
from adbc_datafusion._csv import segmenter, segments

PIECES = ["a", "Zoë", "€", " ", ",", ";", "\t", "|", '"', '""', "\n", "\r\n", "\r", "\\", "#", "7"]
START = datetime.datetime(2000, 1, 1)


def random_text(rng):
    return "x" + "".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 10, 90])))


KINDS = {
    pa.int64(): (lambda rng: rng.randint(-(10 ** rng.randint(0, 18)), 10**3), int),
    pa.float64(): (lambda rng: round(rng.gauss(0, 1e4), rng.randint(1, 14)), float),
    pa.bool_(): (lambda rng: rng.random() < 0.5, lambda text: text == "True"),
    pa.string(): (random_text, str),
    pa.date32(): (
        lambda rng: datetime.date.fromordinal(rng.randint(1, 3_652_059)),
        datetime.date.fromisoformat,
    ),
    pa.timestamp("us"): (
        lambda rng: START + datetime.timedelta(seconds=rng.uniform(-1e9, 1e9)),
        datetime.datetime.fromisoformat,
    ),
}


def random_entry(rng, columns, shared_dialect, row_count):
    """Its bytes, and how `csv` is to read them."""
    names = list(columns)
    if rng.random() < 0.3:
        rng.shuffle(names)
    dialect = {
        "delimiter": rng.choice(",,;\t|"),
        "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        **shared_dialect,
    }
    lines = []
    for number in range(row_count + 1):
        values = [
            None
            if number > 1 and name != "c0" and rng.random() < 0.15
            else KINDS[columns[name]][0](rng)
            for name in names
        ]
        csv.writer(sink := io.StringIO(), **dialect).writerow(values if number else names)
        lines.append(sink.getvalue().removesuffix("\r\n"))
    line_end = rng.choice(["\n", "\r\n", "\r"])
    text = line_end.join(lines) + line_end * (rng.random() < 0.7)
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.encode(encoding), (encoding, dialect)


def read_with_the_standard_library(path, columns, how):
    rows = []
    with tarfile.open(path) as archive:
        for member in archive:
            encoding, dialect = how[member.name]
            text = io.TextIOWrapper(archive.extractfile(member), encoding, newline="")
            for record in csv.DictReader(text, **dialect):
                row = {n: KINDS[k][1](record[n]) if record[n] else None for n, k in columns.items()}
                for name, kind in columns.items():
                    if kind == pa.string() and dialect["quoting"] == csv.QUOTE_ALL:
                        row[name] = row[name] or ""
                rows.append(row)
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_archive_equals_folder_equals_csv_module(seed, tmp_path, monkeypatch, instructions):
    rng = random.Random(seed)
    if seed % 4:
        block = rng.choice([97, 640, 5000])
        for module in (segments, segmenter):
            monkeypatch.setattr(module, "BLOCK_BYTES", block)
        monkeypatch.setattr(blocks, "FULL_BLOCK", block // 2)
        for module in (compression, stream, tar):
            monkeypatch.setattr(module, "FIRST_CHUNK", rng.randint(30, 900), raising=False)
            monkeypatch.setattr(module, "CHUNK", rng.randint(30, 3000), raising=False)
    columns = {f"c{number}": rng.choice(list(KINDS)) for number in range(rng.randint(1, 7))}
    options, shared_dialect = rng.choice(
        [
            ({}, {}),
            ({}, {}),
            ({"quote": "'"}, {"quotechar": "'"}),
            ({"escape": "\\"}, {"escapechar": "\\", "doublequote": False}),
        ]
    )
    if len(columns) == 1:
        options, shared_dialect = (
            {**given, "delimiter": ";"} for given in (options, shared_dialect)
        )
    entries, how = {}, {}
    for number in range(rng.randint(1, 6)):
        row_count = rng.choice([0, 1, 5, 60, 60 if seed % 4 else 1500]) if number else 3
        name = f"{number}.csv"
        entries[name], how[name] = random_entry(rng, columns, shared_dialect, row_count)
    path = containers.write(tmp_path / "t.tar.gz", containers.gz(containers.tar(entries)))

    archived = select(adf.Csv(path, **options)).table
    unpacked = select(adf.Csv(containers.write_folder(tmp_path / "t", entries), **options)).table

    assert dict(zip(archived.schema.names, archived.schema.types, strict=True)) == columns
    assert archived.to_pylist() == read_with_the_standard_library(path, columns, how)
    assert archived == unpacked
