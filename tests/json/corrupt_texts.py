"""Gives the JSON kernels damaged files, and prints how many they accepted and refused.

Its arguments are the number of files, and perhaps a seed.
"""

import json
import random
import sys
from collections import Counter

import pyarrow as pa
from support.json_texts import entries_of, laid_out, random_object, read_rows
from support.sanitized import exact_buffer

from adbc_datafusion._errors import InvalidData
from adbc_datafusion._json.columns import Columns, Member
from adbc_datafusion._json.infer import Inference
from adbc_datafusion._json.lexing import lex_blocks
from adbc_datafusion._json.segments import Layout
from adbc_datafusion._native import _json
from adbc_datafusion._variant import parse_json

INSERTS = [
    *(bytes([byte]) for byte in b'"\\u{}[],:0-e. \n\r\xff\0'),
    *(b"\\ud83d", b"\\ude00", b"NaN", b"-Infinity", b"1e999", b"9" * 40, b"[" * 1001, b'"A":1,'),
    *(b'"2024-02-29T23:59:59.123456789+05:30"', b'"12:00:00"', b"\xef\xbb\xbf"),
]


def exact(data):
    return memoryview(exact_buffer(data)).cast("B")


def as_columns(text, chunk, records, skips):
    layout = Layout.of(records, False, skips)
    inference = Inference(layout, finds_times=True)
    inference.observe(entries_of(text, chunk, exact), 1, rng.choice([None, 1]))
    columns, is_declared = Columns(), rng.random() < 0.3
    members = [Member(field, is_declared) for field in inference.fields()]
    columns.add_members(members, False, [member.field.name for member in members] * is_declared)
    columns.add_cast(pa.field("x", pa.int64()), "a", ("a", 0), "UTC", "errors")
    columns.add_presence("y", ("",))
    for _, arrays in lex_blocks(entries_of(text, chunk, exact), layout, columns.read, 1, lambda: 3):
        for array in arrays.values():
            array.validate(full=True)


def as_variants(text, chunk, records, skips):
    read_rows(text, chunk, records, skips, exact)


def as_one_value(text, *_):
    offsets = pa.array([0, len(text)], pa.int32()).buffers()[1]
    parse_json(pa.Array.from_buffers(pa.binary(), 1, [None, offsets, exact_buffer(text)]))


rng, outcomes = random.Random(*sys.argv[2:3] or [1]), Counter()
for _ in range(int(sys.argv[1])):
    _json.use_vectors(rng.random() < 0.7)
    # The lexer indexes 4 KB at a time.
    long_row = {"long": rng.choice("a\\") * rng.choice([0, 0, rng.randrange(4200)])}
    text, records = laid_out(rng, [long_row, *(random_object(rng) for _ in range(4))])
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(INSERTS) + text[at + rng.choice([0, 1, 9, 999]) :]
    for read in (as_columns, as_variants, as_one_value):
        try:
            read(text, rng.choice([37, 150, 9999]), records, rng.random() < 0.5)
            outcomes["accepted"] += 1
        except InvalidData:
            outcomes["refused"] += 1
print(json.dumps(outcomes))
