"""Decides whether DataFusion's own Parquet scan gives exactly a table's rows, and binds it."""

import functools
import itertools
import re
from collections.abc import Sequence

import pyarrow as pa

from .._engine.native_parquet import FileGroup, NativeParquet
from .._engine.native_run import ScannedFile
from .._engine.null_structs import has_required_field
from .._parquet import Footer, Node
from .._parquet.layout import Layout
from .._parquet.statistics import excluding_nan
from .._schemas import child_fields, same_nesting, widens
from .._storage import is_url
from .._types import is_variant
from .base import Scan, SourceContext
from .parquet_scan import Portion, bind_portions

# Each set of folder keys needs a scan of its own, and each of those holds a row group in memory.
_MAX_GROUPS = 8
_MAX_DEPTH = 12  # the scan is decoded from protobuf, whose nesting is limited
_INTERVAL = 21  # Parquet's ConvertedType, which the two readers give different types
_UNSCANNABLE_PATH = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|#[0-9]+$|//|/\.\.?/")


def bind_natively(
    schema: pa.Schema,
    portions: Sequence[Portion],
    scan: Scan,
    context: SourceContext,
    pruning: bool = True,
    size_hint: int | None = None,
) -> NativeParquet | None:
    """The portions, whose columns match by name, or None where the engine's scan could be wrong."""
    by_path: dict[str, list[Portion]] = {}
    for portion in portions:
        by_path.setdefault(portion.reader.footer.file.path, []).append(portion)
    footers = [own[0].reader.footer for own in by_path.values()]
    if not portions or scan.pushed_paths or not all(map(is_scannable, footers)):
        return None

    layouts = {footer.layout for footer in footers}
    wanted = [field for field in schema if scan.columns is None or field.name in scan.columns]
    names = {field.name for field in wanted}
    if not all(names.isdisjoint(footer.long_columns) for footer in footers):
        return None  # the engine's batches are bounded only in rows
    unlike = [f for f in schema if not all(is_read_alike(layout, f) for layout in layouts)]
    if any(field.name in names or _depth(field.type) > _MAX_DEPTH for field in unlike):
        return None
    lacking = [f for f in wanted if not all(f.name in layout.by_name for layout in layouts)]

    files_by_values: dict[tuple[pa.Scalar | None, ...], list[ScannedFile]] = {}
    for own in by_path.values():
        if (file := _scanned_file(own, scan, context)) is None:
            return None
        files_by_values.setdefault(tuple(map(own[0].reader.filling, lacking)), []).append(file)
    whole = all(file.ranges is None for files in files_by_values.values() for file in files)
    if len(files_by_values) > (_MAX_GROUPS if whole else 1):
        return None
    groups = []
    for values, files in files_by_values.items():
        constants = {field.name: pa.scalar(None, field.type) for field in unlike}
        constants |= {f.name: v for f, v in zip(lacking, values, strict=True) if v is not None}
        if len(constants) == len(schema):
            return None
        groups.append(FileGroup(files, constants))

    floats = {f.name for f in wanted if pa.types.is_floating(f.type) and f not in lacking}
    return NativeParquet(
        schema,
        groups,
        functools.partial(bind_portions, schema, portions, context),
        [term for term in excluding_nan(scan.predicate) if pruning and term.column in floats],
        pruning
        and whole
        and all(names.isdisjoint(footer.misleading_columns) for footer in footers),
        pruning,
        size_hint,
    )


def is_scannable(footer: Footer) -> bool:
    path = footer.file.path
    return footer.is_regular and not (is_url(path) or _UNSCANNABLE_PATH.search(path))


def is_read_alike(layout: Layout, field: pa.Field) -> bool:
    """Whether the engine reads this column of such a file as our own reader does."""
    node = layout.by_name.get(field.name)
    if field.type.num_fields and _depth(field.type) > _MAX_DEPTH:
        return False
    if node is None:
        return field.nullable and not is_variant(field)
    if has_required_field(node.field):
        return False
    leaves = (layout.leaves[leaf] for leaf in node.leaves)
    return _is_lossless(node, field) and all(leaf.converted_type != _INTERVAL for leaf in leaves)


def _depth(kind: pa.DataType) -> int:
    return 1 + max((_depth(field.type) for field in child_fields(kind)), default=0)


def _is_lossless(node: Node, field: pa.Field) -> bool:
    if node.variant_version or is_variant(field) or pa.types.is_null(node.type):
        return False
    if not node.children:
        return widens(node.plain, field.type)
    if not same_nesting(node.type, field.type) or (
        pa.types.is_struct(field.type) and node.type.names != field.type.names
    ):
        return False
    return all(map(_is_lossless, node.children, child_fields(field.type)))


def _scanned_file(
    portions: Sequence[Portion], scan: Scan, context: SourceContext
) -> ScannedFile | None:
    """The portions of one file."""
    footer = portions[0].reader.footer
    ranges: list[tuple[int, int]] | None = None
    if [len(portion.span) for portion in portions] != [len(footer.group_rows)]:
        starts = [*(group.chunk(0).first_page for group in footer.groups), footer.file.size]
        if not scan.ordered or not all(0 < a < b for a, b in itertools.pairwise(starts)):
            return None
        ranges = []
        for group in (group for portion in portions for group in portion.groups):
            start = ranges.pop()[0] if ranges and ranges[-1][1] == starts[group] else starts[group]
            ranges.append((start, starts[group + 1]))
    file = footer.file
    groups = sum(len(portion.groups) for portion in portions)
    verify = functools.partial(context.storage.verify, file)
    return ScannedFile(file.path, file.size, groups, ranges, verify)
