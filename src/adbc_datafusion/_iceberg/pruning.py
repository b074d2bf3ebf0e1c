"""Rules out manifests and files by their partitions and bounds."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyiceberg.conversions import from_bytes
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.transforms import (
    BucketTransform,
    IdentityTransform,
    TimeTransform,
    TruncateTransform,
)
from pyiceberg.types import NestedField, PrimitiveType

from .._predicates import (
    ANYTHING,
    AllOf,
    AnyOf,
    Bounds,
    Compare,
    IsNull,
    Like,
    Predicate,
    all_of,
    any_of,
    columns_of,
    may_match,
)
from .manifests import Manifest, ManifestEntry, Summary
from .schema import id_of, type_of

_UNREPRESENTABLE = (ValueError, TypeError, ArithmeticError, pa.ArrowException)
_PER_DAY = {"us": 86_400 * 10**6, "ns": 86_400 * 10**9}


class Column:
    """A field of a type that has bounds, and its values as Iceberg stores them."""

    def __init__(self, name: str, arrow_type: pa.DataType) -> None:
        self.type = arrow_type
        kind = NestedField(0, "column", name).field_type
        assert isinstance(kind, PrimitiveType)
        self.iceberg_type = kind

    @staticmethod
    def of(field: pa.Field) -> "Column | None":
        name = type_of(field)
        if name is None or name.startswith(("variant", "unknown", "geo")):
            return None
        return Column(name, field.type)

    def decode(self, bound: bytes | None) -> Any:
        """None when there is no bound that can be trusted."""
        if bound is None:
            return None
        if pa.types.is_timestamp(self.type) and len(bound) == 4:  # promoted from a date
            return int.from_bytes(bound, "little", signed=True) * _PER_DAY[self.type.unit]
        try:
            return from_bytes(self.iceberg_type, bound)
        except Exception:
            return None

    def scalar(self, stored: Any) -> pa.Scalar | None:
        try:
            return None if stored is None else pa.scalar(stored, self.type)
        except _UNREPRESENTABLE:
            return None

    def between(self, lower: bytes | None, upper: bytes | None) -> tuple[Any, Any]:
        values = self.decode(lower), self.decode(upper)
        # Early writers let a NaN into one bound, which spoilt the other too.
        if any(isinstance(value, float) and math.isnan(value) for value in values):
            return None, None
        return values

    def stored(self, value: pa.Scalar) -> Any:
        """A query's constant as a value of this column. None unless it is exactly one."""
        kind, types = self.type, pa.types
        if types.is_timestamp(kind):
            alike = types.is_timestamp(value.type) and bool(value.type.tz) == bool(kind.tz)
        elif types.is_integer(kind):
            alike = types.is_integer(value.type)
        elif types.is_string(kind):
            alike = value.type in (pa.string(), pa.large_string(), pa.string_view())
        else:
            alike = value.type.id == kind.id
        if not alike or not value.is_valid:
            return None
        try:
            cast = value.cast(kind)
        except _UNREPRESENTABLE:
            return None
        return cast.value if types.is_temporal(kind) else cast.as_py()


class Pruner:
    """For one predicate over one schema."""

    def __init__(
        self, predicate: Predicate, schema: pa.Schema, specs: Mapping[int, PartitionSpec]
    ) -> None:
        self._predicate = predicate
        names = columns_of(predicate)
        self._columns = {
            field.name: (id_of(field), column)
            for field in schema
            if field.name in names and (column := Column.of(field))
        }
        self._partitions = {
            number: _PartitionPruner(predicate, self._columns, spec.fields)
            for number, spec in specs.items()
        }

    def keeps_manifest(self, manifest: Manifest) -> bool:
        partitions = None if manifest.spec_id is None else self._partitions.get(manifest.spec_id)
        return partitions is None or partitions.keeps_summaries(manifest.summaries)

    def keeps_file(self, entry: ManifestEntry) -> bool:
        def bounds_of(name: str) -> Bounds | None:
            return _file_bounds(entry, *self._columns[name]) if name in self._columns else None

        return not self._columns or (
            self._partitions[entry.spec_id].keeps_values(entry.partition)
            and may_match(self._predicate, bounds_of)
        )


def _file_bounds(entry: ManifestEntry, number: int, column: Column) -> Bounds:
    lower, upper = column.between(entry.lower_bounds.get(number), entry.upper_bounds.get(number))
    nulls = entry.null_counts.get(number)
    return Bounds(
        column.scalar(lower),
        column.scalar(upper),
        may_hold_null=nulls != 0,
        may_hold_value=not nulls or nulls != entry.value_counts.get(number),
        may_hold_nan=entry.nan_counts.get(number) != 0,
    )


class _PartitionPruner:
    """The predicate's inclusive projection on a spec. Its columns are partition field ids."""

    def __init__(
        self,
        predicate: Predicate,
        columns: Mapping[str, tuple[int, Column]],
        fields: Sequence[PartitionField],
    ) -> None:
        self._columns = columns
        self._fields = fields
        self._results: dict[str, Column] = {}
        self._predicate = self._project(predicate)

    def keeps_values(self, partition: Mapping[int, Any]) -> bool:
        def bounds_of(name: str) -> Bounds | None:
            if int(name) not in partition:
                return None
            if (stored := partition[int(name)]) is None:
                return Bounds(may_hold_value=False)
            value = self._results[name].scalar(stored)
            return None if value is None else Bounds.exactly(value)

        return may_match(self._predicate, bounds_of)

    def keeps_summaries(self, summaries: Sequence[Summary]) -> bool:
        if len(summaries) != len(self._fields):
            return True
        by_name = {str(f.field_id): s for f, s in zip(self._fields, summaries, strict=True)}

        def bounds_of(name: str) -> Bounds:
            summary, column = by_name[name], self._results[name]
            lower, upper = map(column.scalar, column.between(summary.lower, summary.upper))
            return Bounds(lower, upper, summary.has_null, may_hold_nan=summary.has_nan is not False)

        return may_match(self._predicate, bounds_of)

    def _project(self, predicate: Predicate) -> Predicate:
        if isinstance(predicate, AllOf):
            return all_of(map(self._project, predicate.terms))
        if isinstance(predicate, AnyOf):
            return any_of(map(self._project, predicate.terms))
        if predicate.column not in self._columns:
            return ANYTHING
        number, source = self._columns[predicate.column]
        return all_of(
            self._project_leaf(predicate, source, field)
            for field in self._fields
            if field.source_id == number
        )

    def _project_leaf(
        self, leaf: Compare | IsNull | Like, source: Column, field: PartitionField
    ) -> Predicate:
        name, transform = str(field.field_id), field.transform
        if isinstance(transform, IdentityTransform | TruncateTransform):
            result = source
        elif isinstance(transform, BucketTransform | TimeTransform):
            result = Column("int", pa.int32())
        else:
            return ANYTHING
        self._results[name] = result
        if isinstance(leaf, IsNull):
            return IsNull(name, leaf.negated)
        if isinstance(transform, IdentityTransform):
            if isinstance(leaf, Like):
                return Like(name, leaf.pattern, leaf.negated)
            return Compare(name, leaf.operator, leaf.value)
        if isinstance(leaf, Like):
            prefix = re.split(r"[%_\\]", leaf.pattern, maxsplit=1)[0]
            if leaf.negated or not isinstance(transform, TruncateTransform):
                return ANYTHING
            return Like(name, prefix[: transform.width] + "%")
        try:
            lower, upper = _transformed_range(leaf, source, field)
        except _UNREPRESENTABLE:
            return ANYTHING
        wrapped = map(result.scalar, _wrapped_truncations(lower, source, field))
        lower, upper = result.scalar(lower), result.scalar(upper)
        within = all_of(
            [
                ANYTHING if lower is None else Compare(name, ">=", lower),
                ANYTHING if upper is None else Compare(name, "<=", upper),
            ]
        )
        return any_of([within, *(Compare(name, "=", v) for v in wrapped if v is not None)])


def _wrapped_truncations(lower: Any, source: Column, field: PartitionField) -> list[int]:
    """In fixed-width arithmetic, truncating the least int or long wraps round to a large one."""
    if not (isinstance(field.transform, TruncateTransform) and pa.types.is_integer(source.type)):
        return []
    width = field.transform.width
    return [
        least - least % width - 2 * least
        for least in (-(2**31), -(2**63))
        if least % width and (lower is None or lower < least)
    ]


def _transformed_range(leaf: Compare, source: Column, field: PartitionField) -> tuple[Any, Any]:
    """The least and greatest partition value of a row that passes. None is no limit."""
    value, operator = source.stored(leaf.value), leaf.operator
    if (
        value is None
        or operator == "!="
        or not (operator == "=" or field.transform.preserves_order)
    ):
        return None, None
    if isinstance(value, int):
        value += {"<": -1, ">": 1}.get(operator, 0)
    upper: Any = field.transform.transform(source.iceberg_type)(value)
    lower = upper
    if isinstance(field.transform, TimeTransform) and upper < 0:
        upper += 1  # Iceberg up to 0.10 rounded times before 1970 towards it
    return None if "<" in operator else lower, None if ">" in operator else upper
