"""All that reading one data file needs. It travels in descriptors as a split's detail."""

import base64
import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import pyarrow as pa

from .._errors import InvalidArgument
from .._storage import FileInfo
from .._types import schema_from_bytes, schema_to_bytes
from .schema import has_ids

FILE_PATH_ID = 2147483546
POSITION_FIELDS: list[dict[str, Any]] = [
    {"id": FILE_PATH_ID, "name": "file_path", "type": "string"},
    {"id": 2147483545, "name": "pos", "type": "long"},
]
"""The columns of a position delete file."""

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class DeleteFile:
    file: FileInfo
    rows: int
    equality_ids: tuple[int, ...] = ()
    """Empty for a position delete file or a vector."""
    blob: tuple[int, int] | None = None
    """The offset and length of a deletion vector in its Puffin file."""


@dataclass(frozen=True, slots=True)
class FileFacts:
    rows: int
    """How many the data file holds, deleted ones included."""
    constants: Mapping[int, Any]
    """Identity partition values by field id, in the JSON form of defaults."""
    deletes: tuple[DeleteFile, ...] = ()
    recorded_path: str = ""
    """What position delete files call the data file. It stays when a table is moved."""
    keys: pa.Schema | None = None
    """The columns that equality deletes compare, dropped ones too. See `key_field`."""

    @property
    def live_rows(self) -> int | None:
        return None if self.deletes else self.rows

    def to_bytes(self) -> bytes:
        deletes = [
            [d.file.path, d.file.size, d.file.version, d.rows, d.equality_ids, d.blob]
            for d in self.deletes
        ]
        keys = self.keys and base64.b64encode(schema_to_bytes(self.keys)).decode()
        parts = [self.rows, self.constants, deletes, self.recorded_path, keys]
        return json.dumps(parts, separators=(",", ":")).encode()

    @staticmethod
    def from_bytes(detail: bytes) -> "FileFacts":
        try:
            rows, constants, deletes, recorded_path, keys = json.loads(detail)
            facts = FileFacts(
                _count(rows),
                {int(number): value for number, value in _typed(constants, dict).items()},
                tuple(_delete_file(*delete) for delete in deletes),
                _typed(recorded_path, str),
                keys and schema_from_bytes(base64.b64decode(keys)),
            )
            compared = {key_name(n) for delete in facts.deletes for n in delete.equality_ids}
            if compared and not (
                facts.keys and has_ids(facts.keys) and compared == {*facts.keys.names}
            ):
                raise ValueError
            return facts
        except (ValueError, TypeError, RecursionError):
            raise InvalidArgument("the descriptor's Iceberg split is damaged") from None


def key_name(field_id: int) -> str:
    return f"field {field_id}"


def key_field(path: tuple[pa.Field, ...], field_id: int) -> pa.Field:
    """The column that holds an equality field: that field, in structs that hold nothing else."""
    field = path[-1]
    for parent in reversed(path[:-1]):
        field = parent.with_type(pa.struct([field]))
    return field.with_name(key_name(field_id))


def _delete_file(path: Any, size: Any, version: Any, rows: Any, ids: Any, blob: Any) -> DeleteFile:
    file = FileInfo(_typed(path, str), _count(size), _typed(version, str))
    delete = DeleteFile(file, _count(rows), tuple(map(_count, ids)))
    if blob is None:
        return delete
    offset, length = map(_count, blob)
    return dataclasses.replace(delete, blob=(offset, length))


def _typed(value: Any, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError
    return value


def _count(value: Any) -> int:
    if not 0 <= _typed(value, int) < 2**63:
        raise ValueError
    return int(value)
