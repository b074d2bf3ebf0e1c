"""A variant column in one file: the leaves that its values, or those at a path, are made from."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from .._errors import InvalidData, NotSupported
from .._predicates import Bounds
from .._types import as_views
from .._variant import BadVariant, Extracted, Path, cast_typed, check_layout, get, unshred
from .chunks import RowGroup
from .coded import is_coded
from .decoder import Decoder
from .dictionaries import as_dictionary, gather_views
from .layout import Node
from .plain import is_plain
from .statistics import holds_only, leaf_bounds

_METADATA, _VALUE, _TYPED = "metadata", "value", "typed_value"
_VARIANT_NULL = b"\x00"
_TRUE = pa.scalar(True)
_NO_VALUE = Bounds(may_hold_value=False)


@dataclass(frozen=True)
class VariantPath:
    """A `variant_get` on a table's column, read as one more column."""

    target: pa.Field
    column: str
    steps: Path
    time_zone: str = "UTC"
    error_column: str | None = None
    """The name of a further column, with what a strict cast would raise for each row."""
    is_presence: bool = False
    """In place of a value, true where the variant is not SQL NULL, and null where it is."""
    raises: bool = False
    """A cast that fails is an error at once, and not a null."""

    @property
    def fields(self) -> list[pa.Field]:
        """Strings come as views, which are quick to make from a dictionary and to compute on."""
        values = self.target
        if values.type == pa.string():
            values = values.with_type(pa.string_view())
        errors = [pa.field(self.error_column, pa.string())] if self.error_column else []
        return [values, *errors]


class StoredVariant:
    """A group that is to be read as a variant, with its place for messages."""

    def __init__(self, root: Node, file: str, column: str) -> None:
        self.root, self._file, self._column = root, file, column
        if root.variant_version not in (None, 1):
            raise NotSupported(
                f"{file}: column {column!r} is a variant of version {root.variant_version}, "
                "and only version 1 is read",
                file=file,
                column=column,
            )
        with self.blaming():
            check_layout(root.type)

    @contextlib.contextmanager
    def blaming(self) -> Iterator[None]:
        try:
            yield
        except BadVariant as error:
            raise InvalidData(
                f"{self._file}: column {self._column!r}: {error}",
                file=self._file,
                column=self._column,
            ) from None

    def decoder(self, group: RowGroup) -> Decoder[pa.Array]:
        def decode(stored: pa.Array) -> pa.Array:
            with self.blaming():
                return unshred(getattr(stored, "storage", stored))

        leaves, dictionaries = self.with_metadata(_leaves_of(self.root, group), group)
        return Decoder(leaves, decode, dictionaries)

    @property
    def metadata(self) -> Node:
        return next(child for child in self.root.children if child.name == _METADATA)

    def with_metadata(
        self, leaves: frozenset[int], group: RowGroup
    ) -> tuple[frozenset[int], frozenset[int]]:
        """`leaves` and the metadata, then those of them that are best read as dictionaries."""
        return leaves.union(self.metadata.leaves), as_dictionary(group, self.metadata)


class PresenceReader:
    """Every variant has metadata, so that leaf alone says which rows are SQL NULL."""

    def __init__(self, variant: StoredVariant) -> None:
        self._variant = variant

    def bounds(self, group: RowGroup) -> Bounds:
        chunk = group.chunk(self._variant.metadata.leaves.start)
        return Bounds(_TRUE, _TRUE, chunk.nulls != 0, chunk.nulls != chunk.values)

    def decoder(self, group: RowGroup) -> Decoder[Extracted]:
        if not self.bounds(group).may_hold_null:
            return Decoder(frozenset(), lambda rows: Extracted(pa.repeat(_TRUE, len(rows))))
        leaves, dictionaries = self._variant.with_metadata(frozenset(), group)
        return Decoder(
            leaves, lambda rows: Extracted(pc.if_else(rows.is_valid(), _TRUE, None)), dictionaries
        )


class PathReader:
    """Follows a path through the shredded fields as far as they go, then in the residual.

    As the specification allows, it trusts that no shredded field is also in a `value` above it.
    """

    def __init__(self, variant: StoredVariant, path: VariantPath) -> None:
        self._variant, self._path = variant, path
        node, depth = variant.root, 0
        while depth < len(path.steps) and (below := _shredded_step(node, path.steps[depth])):
            node, depth = below, depth + 1
        self._end = node
        self._shredded, self._rest = path.steps[:depth], path.steps[depth:]
        self._residual = node.child(_VALUE)
        typed = None if self._rest else node.child(_TYPED)
        self._typed = None if typed is None or pa.types.is_null(typed.type) else typed
        self._needs_whole = not self._rest and bool(
            pa.types.is_nested(path.target.type) or (self._typed and self._typed.children)
        )

    def bounds(self, group: RowGroup) -> Bounds | None:
        """Of the cast values. None unless the statistics also show that no cast fails."""
        if self._needs_whole or self._has_residual(group):
            return None
        if self._typed is None:
            return _NO_VALUE
        stored, kind = leaf_bounds(group, self._typed), self._typed.plain
        if not stored.may_hold_value:
            return _NO_VALUE
        if stored.lower is None or stored.upper is None:
            return None
        if kind == self._path.target.type == pa.string():
            return stored
        if not _cast_keeps_order(kind, self._path.target.type):
            return None
        with self._variant.blaming():
            ends = cast_typed(
                pa.array([stored.lower, stored.upper], kind), self._path.target
            ).values
        if ends.null_count:
            return None
        return Bounds(ends[0], ends[1], may_hold_nan=pa.types.is_floating(kind))

    def decoder(self, group: RowGroup) -> Decoder[Extracted] | None:
        """None when the row group has no value at the path."""
        typed, variant = self._typed, self._variant
        if self._needs_whole:
            leaves, extract = _leaves_of(self._end, group), self._from_whole
        elif self._residual and self._has_residual(group):
            leaves = frozenset((*self._residual.leaves, *(typed.leaves if typed else ())))
            extract = self._from_both
        elif typed:
            is_text = self._path.target.type == pa.string() and is_coded(group, typed)
            return Decoder(
                frozenset(typed.leaves),
                lambda stored: self._from_leaf(self._leaf_of(stored)),
                as_dictionary(group, typed),
                self._from_leaf if is_text else None,
            )
        else:
            return None

        def decode(stored: pa.Array) -> Extracted:
            root = getattr(stored, "storage", stored)
            with variant.blaming():
                return self._as_column(extract(root, _descend(root, self._shredded)))

        leaves, dictionaries = variant.with_metadata(leaves, group)
        value = None if variant.root.child(_TYPED) else self._residual
        plain_value = value.leaves.start if value and is_plain(group, value) else None
        return Decoder(leaves, decode, dictionaries, plain_value=plain_value)

    def _as_column(self, found: Extracted) -> Extracted:
        if self._path.raises:
            found.raise_first()
        is_text = self._path.target.type == pa.string()
        return found._replace(values=as_views(found.values)) if is_text else found

    def _has_residual(self, group: RowGroup) -> bool:
        """A variant null does not count: it has no fields, and is cast to NULL."""
        residual = self._residual
        return residual is not None and not holds_only(group, residual, _VARIANT_NULL)

    def _leaf_of(self, stored: pa.Array) -> pa.Array:
        root = getattr(stored, "storage", stored)
        return pc.struct_field(_descend(root, self._shredded), [_TYPED])

    def _from_leaf(self, leaf: pa.Array) -> Extracted:
        with self._variant.blaming():
            if pa.types.is_dictionary(leaf.type) and self._path.target.type == pa.string():
                strings = self._cast(leaf.dictionary).values
                if not strings.null_count:
                    return Extracted(gather_views(strings, leaf.indices))
            return self._as_column(self._cast(leaf))

    def _cast(self, leaf: pa.Array) -> Extracted:
        path = self._path
        return cast_typed(
            leaf,
            path.target,
            time_zone=path.time_zone,
            with_errors=path.raises or path.error_column is not None,
        )

    def _from_both(self, root: pa.StructArray, end: pa.StructArray) -> Extracted:
        value = pc.struct_field(end, [_VALUE])
        residual = self._get(root, value, self._rest)
        if self._typed is None:
            return residual
        leaf = pc.struct_field(end, [_TYPED])
        if pc.any(pc.and_(value.is_valid(), leaf.is_valid())).as_py():
            raise BadVariant("a shredded field has both a value and a typed_value")
        typed = self._cast(leaf)
        errors = [part.errors for part in (typed, residual) if part.errors is not None]
        return Extracted(
            pc.coalesce(typed.values, residual.values), pc.coalesce(*errors) if errors else None
        )

    def _from_whole(self, root: pa.StructArray, end: pa.StructArray) -> Extracted:
        parts = {n: pc.struct_field(end, [n]) for n in (_VALUE, _TYPED) if n in end.type.names}
        missing = end.is_null()
        if self._shredded and isinstance(self._shredded[-1], str):
            # An empty group is a missing field, where elsewhere it is a variant null.
            nulls = [part.is_null() for part in parts.values()]
            missing = pc.and_(nulls[0], nulls[-1])
        whole = unshred(
            pa.StructArray.from_arrays(
                [root.field(_METADATA), *parts.values()], [_METADATA, *parts], mask=missing
            )
        )
        return self._get(root, pc.struct_field(whole, [_VALUE]), ())

    def _get(self, root: pa.StructArray, value: pa.Array, steps: Path) -> Extracted:
        path = self._path
        return get(
            root.field(_METADATA),
            value,
            steps,
            path.target,
            time_zone=path.time_zone,
            with_errors=path.raises or path.error_column is not None,
        )


def with_value(stored: pa.Array, value: pa.Array) -> pa.StructArray:
    """An unshredded variant, of which pyarrow has read only the metadata."""
    root = getattr(stored, "storage", stored)
    mask = root.is_null() if root.null_count else None
    return pa.StructArray.from_arrays(
        [root.field(_METADATA), value], [_METADATA, _VALUE], mask=mask
    )


def _leaves_of(node: Node, group: RowGroup) -> frozenset[int]:
    """Those of a group of `value` and `typed_value`, without the residuals that are all null."""
    value, typed = node.child(_VALUE), node.child(_TYPED)
    leaves: set[int] = set()
    if value and not (typed and holds_only(group, value, None)):
        leaves.update(value.leaves)
    if typed and typed.children:
        leaves.update(*(_leaves_of(child, group) for child in typed.children))
    elif typed:
        leaves.update(typed.leaves)
    return frozenset(leaves)


def _shredded_step(node: Node, step: str | int) -> Node | None:
    typed = node.child(_TYPED)
    if typed is None or not typed.children:
        return None
    if pa.types.is_struct(typed.type):
        return typed.child(step) if isinstance(step, str) else None
    return typed.children[0] if isinstance(step, int) else None


def _descend(group: pa.StructArray, steps: Path) -> pa.StructArray:
    """The group at the end of shredded steps: null in the rows where they lead nowhere."""
    for step in steps:
        if isinstance(step, str):
            at = group.type.get_field_index(_TYPED)
            group = pc.struct_field(group, [at, group.type.field(at).type.get_field_index(step)])
        else:
            typed = pc.struct_field(group, [_TYPED])
            positions = pc.add(typed.offsets[:-1], step)
            is_long_enough = pc.greater(typed.value_lengths(), step)
            group = typed.values.take(pc.if_else(is_long_enough, positions, None))
    return group


def _cast_keeps_order(source: pa.DataType, target: pa.DataType) -> bool:
    """Whether a value between two that can be cast can be too, and stays between them."""

    def is_exact(kind: pa.DataType) -> bool:
        return bool(pa.types.is_integer(kind) or pa.types.is_decimal(kind))

    if pa.types.is_floating(target):
        return is_exact(source) or bool(pa.types.is_floating(source))
    return bool(source == target) or (is_exact(source) and is_exact(target))
