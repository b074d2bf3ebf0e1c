"""Reads some columns of a table's entries as Arrow batches."""

import contextlib
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from .._archive import Entry
from .._archive.parallel import ordered_map
from .._definitions.csv import Csv
from .._monitor import Monitor
from .._types import make_batch
from .columns import POSITIONS, Column, Spelling
from .dialect import ABSENT
from .explain import explain, joined_lines, mixed_encodings
from .faults import bad_data
from .inference import has_spare_field
from .kernel import Converted, Fault, FaultKind, Remark, convert, stored_schema
from .layout import Layout
from .matching import disagreement, folded, listed, not_one_table
from .segmenter import Prepared, Segmenter
from .segments import Block, Segment, has_bundles, join_blocks


class Rows(NamedTuple):
    batch: pa.RecordBatch
    block: Block
    counts: list[int]
    """The rows of each segment."""


class Reader(Segmenter):
    """Give `read` the `segments` of some entries."""

    def __init__(
        self,
        options: Csv,
        table: pa.Schema,
        spellings: Mapping[str, Spelling],
        wanted: Sequence[str],
        wants_all: bool,
        monitor: Monitor,
        warned: set[str],
    ) -> None:
        """`table` is the columns of the text. With `wants_all`, any other column is an error.

        The readers of one statement share `warned`, so that a warning names only its first entry.
        """
        by_position = options.names
        if options.has_header is False and not by_position and options.schema is not None:
            by_position = table.names
        known = {*table.names, *(options.names or ()), *(options.rename or ())}
        super().__init__(options, by_position, known)
        self._table, self._monitor, self._warned = table, monitor, warned
        self._refuses_others = wants_all and options.schema is None
        declared = {*(options.types or ()), *(options.schema.names if options.schema else ())}
        self._columns = [
            Column.typed(
                table.field(name),
                options,
                name not in declared,
                spellings.get(name, Spelling.USUAL),
            )
            for name in wanted
        ]
        self._wanted = list(wanted)
        if self._refuses_others:
            self._columns.append(Column.typed(pa.field("", pa.null()), options, True))
        self._stored_schema = stored_schema(self._columns)
        self._schema = pa.schema(map(table.field, wanted))
        self._is_stored_as_wanted = bool(wanted) and self._stored_schema == self._schema
        self._utf8_entry: Entry | None = None
        self._windows_1252: tuple[Segment, int] | None = None

    def fields(self, names: Sequence[str], layout: Layout, entry: Entry) -> Sequence[int]:
        spare = ABSENT
        if has_spare_field(layout, self.options) and names[-1] not in self._table.names:
            spare, names = len(names) - 1, names[:-1]
        if self.options.schema is not None:
            names = self._spelled_as_in_schema(names)
        self._check(names, entry)
        index = {name: number for number, name in enumerate(names)}
        fields = [index.get(name, ABSENT) for name in self._wanted]
        return [*fields, spare] if self._refuses_others else fields

    def on_entry(self, prepared: Prepared, entry: Entry) -> None:
        if prepared.layout.guess:
            self._warn(entry, prepared.layout.guess)

    def read(
        self, segments: Iterable[Segment], threads: int, start_small: bool
    ) -> Generator[Rows, None, None]:
        results = ordered_map(self._convert, join_blocks(segments, start_small), threads)
        with contextlib.closing(results):
            for converted in results:
                self._monitor.check()
                if not converted.is_uneventful and has_bundles(converted.block):
                    converted = self._convert(self.unbundled(converted.block))
                if converted.fault is not None:
                    raise self._error(converted.fault, converted.block)
                for remark in converted.remarks:
                    self._heed(remark, converted.block[remark.segment])
                if converted.bad_rows:
                    self._monitor.count("bad_rows_skipped", converted.bad_rows)
                if converted.bad_values:
                    self._monitor.count("bad_values_nulled", converted.bad_values)
                if any(converted.rows):
                    yield Rows(self._batch(converted), converted.block, converted.rows)

    def _convert(self, block: Block) -> Converted:
        return convert(self._columns, block)

    def _error(self, fault: Fault, block: Block) -> Exception:
        segment = block[fault.segment]
        return explain(fault, segment, self._columns, self.first_line(segment.entry))

    def _batch(self, converted: Converted) -> pa.RecordBatch:
        stored = converted.batch(self._stored_schema)
        if self._is_stored_as_wanted:
            return stored
        arrays: list[pa.Array] = stored.columns[: len(self._wanted)]
        for index, array in enumerate(arrays):
            column = self._columns[index]
            if column.type is not column.stored_type and column.type != column.stored_type:
                try:
                    arrays[index] = self._cast(array, column.type)
                except pa.ArrowInvalid:
                    raise self._cast_error(array, index, converted) from None
        return make_batch(arrays, self._schema, sum(converted.rows))

    def _cast(self, array: pa.Array, kind: pa.DataType) -> pa.Array:
        if pa.types.is_null(kind):
            return pa.nulls(len(array))
        if pa.types.is_decimal(kind) and pa.types.is_string(array.type):
            import pyarrow.compute as pc

            array = pc.utf8_trim(array, " \t")
            if self.options.thousands:
                array = pc.replace_substring(array, self.options.thousands, "")
            array = pc.replace_substring(array, self.options.point_character, ".")
            array = pc.if_else(pc.equal(array, ""), None, array)
        return array.cast(kind)

    def _cast_error(self, array: pa.Array, index: int, converted: Converted) -> Exception:
        if has_bundles(converted.block):
            converted = self._convert(self.unbundled(converted.block))
        row, end = 0, len(array)
        while end - row > 1:
            middle = (row + end) // 2
            try:
                self._cast(array[row:middle], self._columns[index].type)
                row = middle
            except pa.ArrowInvalid:
                end = middle
        size, number = len(str(array[row]).encode()), 0
        while row >= converted.rows[number]:
            row, number = row - converted.rows[number], number + 1
        columns = [*self._columns[:index], POSITIONS]
        located = convert(columns, converted.block[number : number + 1])
        start = located.batch(stored_schema(columns)).column(index)[row].as_py()
        return self._error(
            Fault(FaultKind.VALUE, number, start, start + size, index), converted.block
        )

    def _check(self, names: Sequence[str], entry: Entry) -> None:
        options, table = self.options, self._table.names
        others = set(names).difference(table)
        reason = None if options.union_by_name else disagreement(table, names)
        if reason and options.schema is not None and not options.names:
            problem = (
                f"the header ({listed(names)}) is not that of the option `schema` "
                f"({listed(table)}): {reason}. Set `names` to take columns by position, or "
                "`header` to false if it is data; or use `entries`, `rename` or `union_by_name`"
            )
            raise bad_data(entry, problem, option="schema")
        is_numbered = options.has_header is False and not self._by_position
        if is_numbered and not options.union_by_name and len(names) != len(table):
            reason = f"some have {len(table)} columns and some {len(names)}"
        if reason:
            groups = [f"({listed(table)}): the table", f"({listed(names)}): {entry.place}"]
            raise not_one_table(reason, groups, entry)
        if others and self._refuses_others:
            name = next(name for name in names if name in others)
            problem = (
                "the column is in no entry that the table's columns were taken from. Set the "
                'option `infer` to "all", or add it with `types`, or select the others by name'
            )
            raise bad_data(entry, problem, column=name, option="infer")
        if others and options.schema is not None and (lacking := set(table).difference(names)):
            self._warn(entry, f"it has {listed(sorted(others))} but not {listed(sorted(lacking))}")

    def _spelled_as_in_schema(self, names: Sequence[str]) -> list[str]:
        """SQL folds the names of a schema, so they find their columns in any case."""
        present, declared = set(names), set(self._table.names)
        unmatched = {folded(name): name for name in self._table.names if name not in present}
        return [name if name in declared else unmatched.pop(folded(name), name) for name in names]

    def _heed(self, remark: Remark, segment: Segment) -> None:
        entry = segment.entry
        if remark.repeated_headers:
            self._warn(entry, "lines that repeat the header were left out")
        if remark.joined_lines_at >= 0:
            doubt = joined_lines(segment, remark.joined_lines_at, self.first_line(entry))
            if segment.dialect.is_rarely_quoted:
                raise doubt
            self._warn_once("joined lines", str(doubt))
        # An entry is all UTF-8 or all Windows-1252. Anything else is damage or a wrong guess.
        if remark.has_utf8:
            self._utf8_entry = entry
        is_known = self._windows_1252 and self._windows_1252[0].entry is entry
        if remark.windows_1252_at >= 0 and not is_known:
            self._windows_1252 = segment, remark.windows_1252_at
            self._warn(entry, "it is not UTF-8, and was read as Windows-1252")
        if self._windows_1252 and self._windows_1252[0].entry is entry is self._utf8_entry:
            raise mixed_encodings(*self._windows_1252, self.first_line(entry))

    def _warn(self, entry: Entry, text: str) -> None:
        self._warn_once(text, f"{entry.place}: {text}")

    def _warn_once(self, kind: str, warning: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            self._monitor.mention("warnings", warning)
