"""Random JSON, the ways in which files lay it out, and the reader with no engine around it."""

import json
import sys
from unittest import mock

import pyarrow as pa

from adbc_datafusion._archive import Entry, blocks
from adbc_datafusion._json import segments
from adbc_datafusion._json.columns import Columns
from adbc_datafusion._json.lexing import lex_blocks
from adbc_datafusion._json.segments import Layout
from adbc_datafusion._variant import to_json

_TEXTS = ["", "a", 'q"', "\\", "}{", "}\n{", "é😀", "x" * 31, "y" * 32 + "\t" + "z" * 40]


def lines(*values, **options):
    return "".join(json.dumps(value, **options) + "\n" for value in values).encode()


def random_object(rng, depth=2):
    return {key: random_value(rng, depth) for key in rng.sample(_TEXTS, rng.randint(0, 4))}


def random_value(rng, depth=2):
    shape = rng.random() if depth else 1
    if shape < 0.25:
        return random_object(rng, depth - 1)
    if shape < 0.45:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    scalars = [None, True, False, rng.randint(-(10**17), 10**17), rng.randint(-99, 99) / 8, 0]
    return rng.choice([*scalars, *rng.sample(_TEXTS, 4)])


def laid_out(rng, rows):
    """The rows as a file in a random layout, and the option `records` that it needs."""
    groups = [rows[: len(rows) // 2], rows[len(rows) // 2 :]]
    records, documents = rng.choice(
        [
            (None, rows),
            ("$", [rows]),
            ("$", groups),
            ("$.R", [{"before": random_value(rng), "R": g, "z": {"R": [1]}} for g in groups]),
            ("$.p[*].R", [{"p": [{"R": g} for g in groups] + [{"R": None}]}]),
        ]
    )
    style = rng.choice([{}, {"indent": 2}, {"indent": 0}, {"separators": ",:"}])
    texts = [json.dumps(d, ensure_ascii=rng.random() < 0.5, **style) for d in documents]
    text = rng.choice(["\n", "\n", "", " ", "\n\n "]).join(texts) + rng.choice(["", "\n"])
    mark = rng.choice(["", "\ufeff"])
    return (mark + text.replace("\n", rng.choice(["\n", "\r\n", "\r"]))).encode(), records


def entries_of(text, chunk_bytes, wrap=memoryview):
    chunks = (wrap(text[at : at + chunk_bytes]) for at in range(0, len(text), chunk_bytes))
    with (
        mock.patch.object(segments, "_BLOCK_BYTES", chunk_bytes),
        mock.patch.object(blocks, "FULL_BLOCK", chunk_bytes),
    ):
        yield Entry("t.json", None, len(text), chunks)


def read_rows(text, chunk_bytes, records=None, skips=False, wrap=memoryview, most=sys.maxsize):
    """Each row as Python reads it back from its variant, and the number skipped."""
    columns = Columns()
    columns.add_rows("v")
    layout = Layout.of(records, as_variant=True, skips=skips)
    read = list(
        lex_blocks(entries_of(text, chunk_bytes, wrap), layout, columns.read, 1, lambda: most)
    )
    texts = pa.chunked_array([to_json(arrays["v"]) for _, arrays in read], pa.string())
    return list(map(json.loads, texts.to_pylist())), sum(done.skipped for done, _ in read)
