"""Arrow values as JSON text, a column at a time."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import _variant
from .._errors import NotSupported
from .._schemas import is_any_list, plain_type
from .._types import is_variant

_NEEDS_ESCAPE = r'[\x00-\x1f"\\]'
_HEX_PAIRS = np.frombuffer(bytes(range(256)).hex().encode(), dtype=np.uint16)


def json_lines(batch: pa.RecordBatch) -> bytes:
    """The rows as ``COPY`` writes them to JSON lines: an object and a line feed for each."""
    if not batch.num_rows:
        return b""
    lines = _join(_objects(list(batch.schema), batch.columns, batch.num_rows), "\n")
    offsets = np.frombuffer(lines.buffers()[1], dtype=np.int32)
    return bytes(lines.buffers()[2][offsets[0] : offsets[len(lines)]])


def text_or_json(array: pa.Array, field: pa.Field) -> pa.Array:
    """The column as CSV can hold it: nested values and variants as JSON, and binary as hex."""
    if isinstance(array.type, pa.UuidType):
        return _uuids(array)
    array = _plain(array)
    if pa.types.is_nested(array.type):
        return _json(array, field)
    if array.type == pa.month_day_nano_interval():
        return _intervals(array)
    return _hex(array) if _is_binary(array.type) else array


def _json(array: pa.Array, field: pa.Field) -> pa.Array:
    """Null where the value is."""
    types = pa.types
    if is_variant(field):
        return _variant.to_json(array)
    if isinstance(array.type, pa.UuidType):
        return _join('"', _uuids(array), '"')
    array = _plain(array)
    kind = array.type
    if types.is_struct(kind):
        return _where_valid(array, _objects(list(kind), array.flatten(), len(array)))
    if types.is_map(kind):
        keys = _quote(text_or_json(array.keys, kind.key_field).cast(pa.string()))
        members = _join(keys, ":", _json_or_null(array.items, kind.item_field))
        return _sequences(array, members, "{}")
    if is_any_list(kind):
        return _sequences(array, _json_or_null(array.values, kind.value_field), "[]")
    if _is_binary(kind):
        return _join('"', _hex(array), '"')
    if kind == pa.month_day_nano_interval():
        return _intervals(array)
    try:
        text = array.cast(pa.string())
    except pa.ArrowNotImplementedError:
        raise NotSupported(f"column {field.name!r}: {kind} has no JSON form") from None
    if types.is_floating(kind):
        names = pc.if_else(pc.less(array.cast(pa.float64()), 0), '"-Infinity"', '"Infinity"')
        names = pc.if_else(pc.is_nan(array), '"NaN"', names)
        return pc.if_else(pc.is_finite(array), text, names)
    if types.is_timestamp(kind):
        return _quote(pc.replace_substring(text, " ", "T", max_replacements=1))
    is_bare = types.is_integer(kind) or types.is_decimal(kind) or types.is_boolean(kind)
    return text if is_bare else _quote(text)


def _plain(array: pa.Array) -> pa.Array:
    if isinstance(array.type, pa.BaseExtensionType):
        return _plain(array.storage)
    if pa.types.is_dictionary(array.type):
        return _plain(array.dictionary_decode())
    if is_any_list(array.type):
        return array.cast(pa.list_(array.type.value_field))
    return array if pa.types.is_nested(array.type) else array.cast(plain_type(array.type))


def _json_or_null(array: pa.Array, field: pa.Field) -> pa.Array:
    return pc.fill_null(_json(array, field), "null")


def _objects(fields: list[pa.Field], columns: list[pa.Array], rows: int) -> pa.Array:
    parts: list[str | pa.Array] = [pa.repeat("{", rows)]
    for position, (field, values) in enumerate(zip(fields, columns, strict=True)):
        key = "," * bool(position) + json.dumps(field.name, ensure_ascii=False) + ":"
        parts += [key, _json_or_null(values, field)]
    return _join(*parts, "}")


def _sequences(array: pa.Array, items: pa.Array, brackets: str) -> pa.Array:
    joined = pc.binary_join(pa.ListArray.from_arrays(array.offsets, items), ",")
    return _where_valid(array, _join(brackets[0], joined, brackets[1]))


def _where_valid(array: pa.Array, text: pa.Array) -> pa.Array:
    return pc.if_else(array.is_valid(), text, None) if array.null_count else text


def _join(*parts: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _quote(text: pa.Array) -> pa.Array:
    if pc.any(pc.match_substring_regex(text, _NEEDS_ESCAPE)).as_py():
        for character in ("\\", '"', *map(chr, range(0x20))):
            text = pc.replace_substring(text, character, json.dumps(character)[1:-1])
    return _join('"', text, '"')


def _is_binary(kind: pa.DataType) -> bool:
    return bool(pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind))


def _hex(array: pa.Array) -> pa.Array:
    values = pc.fill_null(array.cast(pa.binary()), b"")
    _, offsets, data = values.buffers()
    doubled = (
        np.frombuffer(offsets, np.int32)[values.offset :][: len(values) + 1].astype(np.int64) * 2
    )
    digits = _HEX_PAIRS[np.frombuffer(data or b"", np.uint8)]
    buffers = [None, pa.py_buffer(doubled), pa.py_buffer(digits)]
    text = pa.Array.from_buffers(pa.large_string(), len(values), buffers).cast(pa.string())
    return _where_valid(array, text)


def _uuids(array: pa.Array) -> pa.Array:
    groups = r"(.{8})(.{4})(.{4})(.{4})(.{12})"
    return pc.replace_substring_regex(_hex(array.storage), groups, r"\1-\2-\3-\4-\5")


def _intervals(array: pa.Array) -> pa.Array:
    layout = np.dtype([("months", "<i4"), ("days", "<i4"), ("nanoseconds", "<i8")])
    parts = np.frombuffer(array.buffers()[1], layout, len(array), array.offset * layout.itemsize)
    columns = {name: pa.array(np.ascontiguousarray(parts[name])) for name in layout.names or ()}
    fields = [pa.field(name, values.type) for name, values in columns.items()]
    return _where_valid(array, _objects(fields, list(columns.values()), len(array)))
