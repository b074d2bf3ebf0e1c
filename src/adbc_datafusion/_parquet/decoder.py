"""What to read of a row group for one column, and what to make of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import pyarrow as pa

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Decoder(Generic[_Result]):
    leaves: frozenset[int]
    decode: Callable[[pa.Array], _Result]
    """Takes the column as pyarrow reads it, with at least `leaves`. With none, it is all nulls."""
    dictionaries: frozenset[int] = frozenset()
    """The leaves that are best read as dictionaries."""
    from_leaf: Callable[[pa.Array], _Result] | None = None
    """Set when `coded.read_coded` can read the only leaf. It takes what that gives."""
    plain_value: int | None = None
    """The `value` of an unshredded variant column, if `plain.read_plain` can read that leaf."""
