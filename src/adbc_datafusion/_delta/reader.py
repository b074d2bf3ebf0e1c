"""Reads one data file as the table's rows, without the deleted ones."""

import base64
import string
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from .._errors import InvalidData
from .._monitor import Monitor
from .._parquet import Footer, Node, VariantPath
from .._parquet.lake_reader import LakeReader, Positions
from .._parquet.vectors import decode_bitmap, decode_vector
from .._schemas import conform
from .._storage import Storage
from .facts import FileFacts
from .schema import find

_FRAME_BYTES = 8
_Z85_TO_B85 = str.maketrans(
    string.digits + string.ascii_letters + ".-:+=^!/*?&<>()[]{}@%$#",
    string.digits + string.ascii_uppercase + string.ascii_lowercase + "!#$%&()*+-;<=>?@^_`{|}~",
)


def decode_z85(text: str) -> bytes:
    return base64.b85decode(text.translate(_Z85_TO_B85))


class DeltaReader(LakeReader):
    def __init__(
        self, footer: Footer, facts: FileFacts, fields: pa.Schema, paths: Sequence[VariantPath]
    ) -> None:
        self.facts = facts
        columns, path = footer.layout.columns, footer.file.path

        def find_stored(field: pa.Field, candidates: Sequence[Node]) -> Node | None:
            is_partition = candidates is columns and field.name in facts.partition
            return None if is_partition else find(field, candidates)

        def fill(field: pa.Field) -> pa.Scalar | None:
            text = facts.partition.get(field.name)
            return None if text is None else conform(pa.array([text]), field, path)[0]

        super().__init__(footer, fields, facts.rows, find=find_stored, fill=fill, paths=paths)

    def deleted(self, storage: Storage, monitor: Monitor, groups: Sequence[int]) -> Positions:
        vector, rows = self.facts.vector, sum(self.footer.group_rows)
        if vector is None:
            return np.empty(0, np.int64)
        try:
            if isinstance(vector.place, str):
                return decode_bitmap(decode_z85(vector.place)[: vector.size], vector.rows, rows)
            (file, offset), length = vector.place, vector.size + _FRAME_BYTES
            if not 0 <= offset <= offset + length <= file.size:
                raise ValueError(f"it lies outside {file.path}")
            with storage.open(file) as source:
                blob = source.read_at(length, offset)
            monitor.count("bytes_read", length)
            return decode_vector(blob, vector.rows, rows)
        except ValueError as error:
            path = self.footer.file.path
            raise InvalidData(
                f"the deletion vector of {path} is damaged: {error}", file=path
            ) from None
