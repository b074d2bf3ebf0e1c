"""All that reading one data file needs. It travels in descriptors as a split's detail."""

import dataclasses
import json
from dataclasses import dataclass

from .._errors import InvalidArgument
from .._storage import FileInfo


@dataclass(frozen=True, slots=True)
class Vector:
    """A deletion vector."""

    rows: int
    size: int
    place: tuple[FileInfo, int] | str
    """Its file and its offset there, or the vector itself in Z85."""


@dataclass(frozen=True, slots=True)
class FileFacts:
    rows: int | None
    """How many the data file holds, deleted ones included, if the log says."""
    partition: dict[str, str | None]
    """The text of each partition column, by the name that users see."""
    vector: Vector | None

    def to_bytes(self) -> bytes:
        return json.dumps(dataclasses.astuple(self), separators=(",", ":")).encode()

    @staticmethod
    def from_bytes(detail: bytes) -> "FileFacts":
        try:
            parts = json.loads(detail)
        except (ValueError, RecursionError):
            parts = None
        match parts:
            case [int() | None as rows, dict(partition), stored] if 0 <= (
                rows or 0
            ) < 2**63 and all(isinstance(text, str | None) for text in partition.values()):
                match stored:
                    case None:
                        return FileFacts(rows, partition, None)
                    case [int(count), int(size), str(text)]:
                        return FileFacts(rows, partition, Vector(count, size, text))
                    case [int(count), int(size), [[str(path), int(end), str(version)], int(at)]]:
                        place = FileInfo(path, end, version), at
                        return FileFacts(rows, partition, Vector(count, size, place))
        raise InvalidArgument("the descriptor's Delta Lake split is damaged")

    @property
    def live_rows(self) -> int | None:
        return self.rows and self.rows - (self.vector.rows if self.vector else 0)
