"""The keys of COPY … PARTITIONED BY, as the `key=value` folders that they are read back from."""

from collections.abc import Sequence
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from .._errors import InvalidArgument, InvalidData
from .._schemas import child_fields, conform, describe, plain_type
from .._sources.hive import NULL_KEY
from .._storage import is_hidden
from .._writers import Groups, grouped
from .insert import find_column


class Keys:
    def __init__(self, schema: pa.Schema, names: Sequence[str]) -> None:
        self._keys = [find_column(schema, name, "the query") for name in names]
        self._names = [key.name for key in self._keys]
        for key in self._keys:
            if not key.name or self._names.count(key.name) > 1:
                raise InvalidArgument(
                    f"PARTITIONED BY needs distinct names, and not {key.name!r}", column=key.name
                )
            if not _has_text_form(plain_type(key.type)):
                raise InvalidArgument(
                    f"PARTITIONED BY cannot put {key.name!r}, a {describe(key.type)}, in a "
                    "folder's name; cast it to text",
                    column=key.name,
                )
        self.rest = pa.schema(
            field.with_type(plain_type(field.type)) if _shares_buffers(field.type) else field
            for field in schema
            if field.name not in self._names
        )
        """The columns of the files."""
        if not self.rest.names:
            raise InvalidArgument("PARTITIONED BY leaves no column for the files")

    def group(self, batch: pa.RecordBatch) -> Groups:
        """The rows of each subfolder. Keys with one text, such as two NaNs, share it."""
        values = [
            conform(batch[key.name], key.with_type(plain_type(key.type)), "PARTITIONED BY")
            for key in self._keys
        ]
        texts = list(map(_as_text, self._names, values))

        def subfolders(rows: pa.Array) -> list[str]:
            levels = [
                _folders(name, value.take(rows), text.take(rows))
                for name, value, text in zip(self._names, values, texts, strict=True)
            ]
            return list(map("".join, zip(*levels, strict=True)))

        columns = [
            column if column.type == field.type else conform(column, field, "the query")
            for column, field in zip(
                batch.drop_columns(self._names).columns, self.rest, strict=True
            )
        ]
        return grouped(pa.record_batch(columns, schema=self.rest), texts, subfolders)


def _has_text_form(kind: pa.DataType) -> bool:
    """A duration's text would be a bare count."""
    return not (
        pa.types.is_nested(kind) or pa.types.is_duration(kind) or pa.types.is_interval(kind)
    )


def _shares_buffers(kind: pa.DataType) -> bool:
    """Whether each slice of such an array would be spilled with the values of them all."""
    types = pa.types
    tests = (types.is_dictionary, types.is_string_view, types.is_binary_view, types.is_list_view)
    return any(test(kind) for test in (*tests, types.is_run_end_encoded)) or any(
        _shares_buffers(child.type) for child in child_fields(kind)
    )


def _as_text(key: str, values: pa.Array) -> pa.Array:
    try:
        return values.cast(pa.string())
    except pa.ArrowException as error:
        raise _refusal(key, f"a value that is no text ({error})") from None


def _folders(key: str, values: pa.Array, texts: pa.Array) -> list[str]:
    # Other types' text is exact. That of a date far from ours only says that it is out of range.
    if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
        try:
            is_exact = texts.cast(values.type).equals(values)
        except pa.ArrowInvalid:
            is_exact = False
        if not is_exact:
            raise _refusal(key, "a time that would not read back as itself")
    if pc.any(pc.equal(texts, NULL_KEY)).as_py():
        raise _refusal(key, f"the text {NULL_KEY}, which would read back as null")
    name = quote(key, safe="")
    folders = (f"{name}={quote(text, safe='')}" for text in texts.fill_null(NULL_KEY).to_pylist())
    return [
        (folder.replace(".", "%2E") if is_hidden(folder) else folder) + "/" for folder in folders
    ]


def _refusal(key: str, what: str) -> InvalidData:
    return InvalidData(f"PARTITIONED BY: the key {key!r} holds {what}", column=key)
