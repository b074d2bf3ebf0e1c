"""What a row group's statistics say about one leaf."""

import dataclasses
import decimal
import math
import struct
from collections.abc import Sequence
from typing import TypeAlias

import pyarrow as pa

from .._predicates import AllOf, Bounds, Compare, Predicate
from .chunks import RowGroup
from .layout import Layout, Node
from .thrift import Element

_EXACT = decimal.Context(prec=decimal.MAX_PREC)
# By Parquet's physical type. Byte arrays are taken as they are, and INT96 has no order.
_NUMBER_FORMATS: dict[int | None, str] = {0: "<?", 1: "<i", 2: "<q", 4: "<f", 5: "<d"}

_Raw: TypeAlias = int | float | bytes


def holds_only(group: RowGroup, leaf: Node, value: bytes | None) -> bool:
    """Whether the statistics show that a binary leaf holds nothing but nulls and `value`."""
    chunk = group.chunk(leaf.leaves.start)
    ends = group.ends(chunk, sorts_signed=True)  # any order will do to find equal values
    return chunk.nulls == chunk.values if ends is None else ends == (value, value)


def misleading_columns(groups: Sequence[RowGroup], layout: Layout) -> tuple[str, ...]:
    """Columns that DataFusion would take to hold less than they do, by the file's statistics.

    It merges the bounds of those row groups that have any, though writers omit those of long
    values. And it reads a column whose bounds are equal as a constant, though they ignore NaN.
    Files that are each sorted it strings together by their bounds, wherever that puts the nulls.
    """
    if any(group.chunk(0).claims_order for group in groups):
        return tuple(layout.by_name)
    return (
        *(c.name for c in layout.floats if _shows_one_value(groups, c)),
        *(c.name for c in layout.byte_arrays if len(groups) > 1 and _lacks_bounds(groups, c)),
    )


def _shows_one_value(groups: Sequence[RowGroup], leaf: Node) -> bool:
    seen: set[bytes] = set()
    for group in groups:
        seen.update(group.ends(group.chunk(leaf.leaves.start), sorts_signed=True) or ())
        if len(seen) > 1:
            return False
    return bool(seen)


def _lacks_bounds(groups: Sequence[RowGroup], leaf: Node) -> bool:
    """Whether some row groups have bounds, and another has values without any."""
    chunks = [group.chunk(leaf.leaves.start) for group in groups]
    bare = [chunk for group, chunk in zip(groups, chunks, strict=True) if not group.ends(chunk)]
    return len(bare) < len(chunks) and any(chunk.nulls != chunk.values for chunk in bare)


def excluding_nan(predicate: Predicate) -> list[Compare]:
    """The conditions that hold a float column between two numbers, where no NaN can be."""
    terms = [
        term
        for term in conjuncts(predicate)
        if isinstance(term, Compare)
        and term.operator != "!="
        and pa.types.is_floating(term.value.type)
        and term.value.is_valid
        and not math.isnan(term.value.as_py())
    ]
    floored = {term.column for term in terms if not term.operator.startswith("<")}
    capped = {term.column for term in terms if not term.operator.startswith(">")}
    return [term for term in terms if term.column in floored & capped]


def without_nan(bounds: Bounds) -> Bounds:
    return dataclasses.replace(bounds, may_hold_nan=False)


def conjuncts(predicate: Predicate) -> list[Predicate]:
    if isinstance(predicate, AllOf):
        return [conjunct for term in predicate.terms for conjunct in conjuncts(term)]
    return [predicate]


def leaf_bounds(group: RowGroup, leaf: Node) -> Bounds:
    """In the plain form of the leaf's own type."""
    chunk, kind = group.chunk(leaf.leaves.start), leaf.plain
    element = group.layout.leaves[leaf.leaves.start]
    sorts_signed = not element.is_byte_array and not pa.types.is_unsigned_integer(kind)
    lower = upper = None
    if ends := group.ends(chunk, sorts_signed):
        lower, upper = (_scalar(_decode(end, element), kind) for end in ends)
    if pa.types.is_floating(kind) and (lower is None or upper is None):
        lower = upper = None  # a writer that let a NaN into one bound may have spoiled both
    return Bounds(lower, upper, chunk.nulls != 0, chunk.nulls != chunk.values, chunk.nans != 0)


def _decode(end: bytes, element: Element) -> _Raw | None:
    if element.is_byte_array:
        return end
    form = _NUMBER_FORMATS.get(element.physical_type)
    number: _Raw | None = None
    if form and len(end) == struct.calcsize(form):
        (number,) = struct.unpack(form, end)
    return number


def _scalar(raw: _Raw | None, kind: pa.DataType) -> pa.Scalar | None:
    types = pa.types
    if raw is None:
        return None
    try:
        if types.is_decimal(kind):
            unscaled = int.from_bytes(raw, signed=True) if isinstance(raw, bytes) else raw
            return pa.scalar(decimal.Decimal(unscaled).scaleb(-kind.scale, _EXACT), kind)
        if isinstance(raw, bytes):
            return pa.scalar(raw.decode(), pa.string()) if types.is_string(kind) else None
        if types.is_unsigned_integer(kind):
            return pa.scalar(int(raw) % 2**kind.bit_width, kind)
        return None if math.isnan(raw) else pa.scalar(raw, kind)
    except (ValueError, TypeError, OverflowError, pa.ArrowException):
        return None  # such as text that its writer cut inside a character
