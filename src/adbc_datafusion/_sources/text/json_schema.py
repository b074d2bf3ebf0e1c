"""The columns of a JSON table: those declared, and those inferred from a sample."""

import contextlib

import pyarrow as pa

from ..._archive.memo import Memo
from ..._definitions.json import Json
from ..._errors import InvalidArgument, InvalidData
from ..._json.columns import Columns, check_readable
from ..._json.infer import Inference
from ..._json.lexing import lex_blocks
from ..._json.segments import Layout
from ..._schemas import plain_type
from ..._types import is_variant, variant_field
from .entries import EntryTable
from .entries_sample import Sample

_ROWS_PEEKED_AT = 16

_inferred: Memo[tuple[list[pa.Field], bool, int]] = Memo()
_widest_rows: Memo[int] = Memo()


def json_schema(
    definition: Json, table: EntryTable, layout: Layout
) -> tuple[pa.Schema, EntryTable, frozenset[str], int]:
    """The schema, the table with its columns settled, the inferred ones, and the widest row."""
    declared = {
        field.name: field if is_variant(field) else field.with_type(plain_type(field.type))
        for field in (
            *(definition.schema or ()),
            *(pa.field(name, kind) for name, kind in (definition.types or {}).items()),
            *map(variant_field, definition.variant_columns or ()),
        )
    }
    fields, widest_row = {}, 0
    if definition.as_variant is not None:
        if others := declared.keys() - table.label_fields.keys() - {definition.as_variant}:
            raise InvalidArgument(
                f"with the option `as_variant` there is no column {min(others)}",
                option="as_variant",
            )
        declared = {definition.as_variant: variant_field(definition.as_variant)}
    elif definition.schema is None:
        options = definition.infer, definition.infer_rows, definition.infer_times
        found, is_complete, widest_row = _inferred.get(
            (table.fingerprint, layout, options), lambda: _infer(definition, table, layout)
        )
        fields = {field.name: field for field in found}
        if is_complete:
            _check_named(definition, list(fields), table)
    if definition.as_variant is not None or definition.schema is not None:
        widest_row = _widest_rows.get((table.fingerprint, layout), lambda: _peek(table, layout))
    fields |= {
        name: field
        for name, field in declared.items()
        if name in fields or name not in table.label_fields or name == definition.as_variant
    }
    if not fields:
        raise InvalidData(
            f"{table.files[0].file.path if table.files else 'the table'}: no row has a key, "
            "so there are no columns; give the option `schema` or `as_variant`"
        )
    for field in fields.values():
        check_readable(field)
    table = table.with_data_columns(fields)
    fields |= table.label_fields
    order = dict.fromkeys([*(field.name for field in definition.schema or ()), *fields])
    schema = pa.schema([fields[name] for name in order])
    return schema, table, frozenset(fields.keys() - declared.keys()), widest_row


def _infer(definition: Json, table: EntryTable, layout: Layout) -> tuple[list[pa.Field], bool, int]:
    """The keys as columns, whether every row was read, and the widest row."""
    sample = Sample(table, everything=definition.infer == "all")
    inference = Inference(layout, definition.infer_times)
    inference.observe(sample.entries(), table.context.threads, definition.infer_rows)
    if not inference.rows and not sample.is_complete:  # The first row ends after the sample.
        inference.observe(Sample(table, everything=True).entries(), 1, most_rows=1)
    is_complete = sample.is_complete and inference.rows != definition.infer_rows
    return inference.fields(), is_complete, inference.widest_row


def _peek(table: EntryTable, layout: Layout) -> int:
    """The widest of the first rows. A fault among them is left for a scan to report."""
    read = lex_blocks(Sample(table).entries(), layout, Columns().read, 1, lambda: _ROWS_PEEKED_AT)
    with contextlib.closing(read), contextlib.suppress(InvalidData):
        return next((done.widest_row for done, _ in read if done.rows), 0)
    return 0


def _check_named(definition: Json, keys: list[str], table: EntryTable) -> None:
    for option in ("types", "variant_columns"):
        for name in getattr(definition, option) or ():
            if name not in keys and name not in table.label_fields:
                raise InvalidArgument(
                    f"option {option!r} names {name!r}, but no row has that key; "
                    f"the keys are: {', '.join(keys[:50])}",
                    option=option,
                    column=name,
                )
