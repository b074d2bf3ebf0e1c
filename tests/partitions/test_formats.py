"""Descriptors that the first release wrote still give their rows.

Each fixture holds files, and descriptors over them that give the ids 1 to 6. The files go in a
bucket, because an ETag is the same on any machine and a file's time is not.
"""

import base64
import hashlib
import json
from pathlib import Path

import pytest
from support.released_provider import Numbers
from support.s3 import Bucket

import adbc_datafusion as adf

# Written again by later code, a fixture would prove nothing. Add another instead.
FIXTURES = {
    "format_1.json": "8f9d2df42eb29529",
    "format_1_more.json": "1a469d3666d77f43",
    "format_1_series.json": "500c73b2f700ed32",
}


@pytest.mark.parametrize("name", FIXTURES)
def test_stored_descriptors(name):
    stored = Path(__file__).with_name(name).read_bytes()
    assert hashlib.sha256(stored).hexdigest().startswith(FIXTURES[name])
    fixture = json.loads(stored)
    bucket = Bucket(fixture["bucket"])
    for key, content in fixture["files"].items():
        bucket.put(key, base64.b64decode(content))
    adf.register_provider("test.numbers", Numbers)
    for case, descriptors in fixture["descriptors"].items():
        readers = [adf.read_partition(base64.b64decode(d), bucket.db_kwargs) for d in descriptors]
        ids = [id for reader in readers for id in reader.read_all()["id"].to_pylist()]
        assert sorted(ids) == [1, 2, 3, 4, 5, 6], case
