"""Both lexers accept what Python does, and find the same rows wherever the chunks end."""

import json
import random
from pathlib import Path

import pyarrow as pa
import pytest
from support import sanitized
from support.json_texts import laid_out, lines, random_object, random_value, read_rows

from adbc_datafusion._errors import InvalidData
from adbc_datafusion._native import _json
from adbc_datafusion._variant import to_json, try_parse_json


@pytest.fixture(params=["vectors", "words"])
def lexer(request):
    wanted = request.param == "vectors"
    if _json.use_vectors(wanted) != wanted:
        pytest.skip("this processor has no AVX2")
    yield
    _json.use_vectors(True)


def unique_keys(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError
    return dict(pairs)


def python_reads(text):
    try:
        return [json.loads(text.decode(), object_pairs_hook=unique_keys)]
    except ValueError:
        return None


def test_it_accepts_what_python_does(lexer):
    rng, texts = random.Random(1), []
    for _ in range(4000):
        text = json.dumps(random_value(rng), ensure_ascii=False).encode()
        at = rng.randrange(len(text))
        change = bytes([rng.choice(b'"\\,:[]{}0-. \t\n\x1f!\x7f\xa2\xff')])
        texts += text[:at] + change + text[at:], text[:at] + change + text[at + 1 :], text[:at]
    found = to_json(try_parse_json(pa.array(texts))).to_pylist()
    assert 1000 < found.count(None) < len(texts) - 1000
    assert [text and [json.loads(text)] for text in found] == list(map(python_reads, texts))


def test_every_byte_at_every_place_of_a_string(lexer):
    texts = [
        b'"' + b"a" * at + bytes([byte]) + b"n" * (70 - at) + b'"'
        for byte in range(256)
        for at in range(70)
    ]
    found = to_json(try_parse_json(pa.array(texts))).to_pylist()
    assert [text and [json.loads(text)] for text in found] == list(map(python_reads, texts))


def test_marks_on_either_side_of_an_index_s_end(lexer):
    ends = ['"', '\\"', '\\\\"', '\\""', '\\u00e9"', '\n"', "\\", ""]
    texts = [
        f'["{filling * (at // len(filling))}{end},\n"b",{" " * gap}"c"]'.encode()
        for at in (*range(4085, 4100), *range(8183, 8196))
        for filling, gap in (("a", 0), ("a", 5000), ("\\\\", 0))
        for end in ends
    ]
    found = to_json(try_parse_json(pa.array(texts))).to_pylist()
    assert [text and [json.loads(text)] for text in found] == list(map(python_reads, texts))


def test_any_layout_in_any_chunks(lexer):
    rng = random.Random(2)
    for _ in range(400):
        rows = [random_object(rng) for _ in range(rng.randint(0, 8))]
        text, records = laid_out(rng, rows)
        chunk, skips, most = rng.choice([1, 7, 50, 9999]), rng.random() < 0.5, rng.choice([2, 99])
        assert read_rows(text, chunk, records, skips, most=most) == (rows, 0), text


def test_cut_lines_are_named_or_skipped_in_any_chunks(lexer):
    rng = random.Random(3)
    for _ in range(400):
        rows = [{"n": n, **random_object(rng)} for n in range(8)]
        texts = [lines(row)[:-1] for row in rows]
        for bad in (cut := sorted(rng.sample(range(8), 2))):
            texts[bad] = texts[bad][: rng.randrange(1, len(texts[bad]))]
        end = rng.choice([b"\n", b"\r\n", b"\r"])
        text, chunk = end.join(texts) + end, rng.choice([1, 7, 50, 9999])
        kept = [row for row in rows if row["n"] not in cut]
        assert read_rows(text, chunk, skips=True) == (kept, 2), text
        with pytest.raises(InvalidData, match=f"line {cut[0] + 1}: bad JSON"):
            read_rows(text, chunk)


def test_damaged_text_under_the_sanitizers():
    counts = json.loads(sanitized.run("json", Path(__file__).with_name("corrupt_texts.py"), "400"))
    assert min(counts["accepted"], counts["refused"]) > 150
