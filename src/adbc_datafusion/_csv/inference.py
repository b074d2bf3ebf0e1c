"""Finds a table's columns and their types."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from .._archive import Bundle, Entry
from .._archive.parallel import ordered_map
from .._definitions.csv import Csv
from .columns import POSITIONS, Column
from .dialect import ABSENT
from .evidence import Evidence, Reading, readings_of
from .explain import value_at
from .faults import bad_data, shown
from .kernel import Converted, Tally, convert, stored_schema
from .layout import Layout
from .limits import MAX_COLUMNS
from .matching import HeaderGroups
from .segmenter import Prepared, Segmenter
from .segments import Block, Segment, has_bundles, join_blocks

# Counting the lines before a value is too slow to do for each of very many columns.
_MAX_COLUMNS_LOCATED = 256


@dataclass
class Findings:
    """All that inference has seen, which an index keeps so that it need not look again."""

    evidence: dict[str, Evidence] = field(default_factory=dict)
    needed: set[str] = field(default_factory=set)
    """The names that are columns even if they hold no value."""
    headers: dict[tuple[str, ...], str | None] = field(default_factory=dict)
    """Each spelling of a header, and the first entry that has it."""
    widest_row: int = 0
    """In bytes, roughly."""


class Inference(Segmenter):
    """Give `observe` the `segments` of some entries, then take its `readings`."""

    def __init__(self, options: Csv, tolerates_bad_rows: bool = True) -> None:
        self._known = {*(options.names or ()), *(options.types or ()), *(options.rename or ())}
        # Bad rows are for a scan to report, which may never come to them.
        options = replace(options, on_bad_rows="skip") if tolerates_bad_rows else options
        super().__init__(options, options.names, self._known)
        self.columns: list[Column] = []
        self.findings = Findings()
        self._evidence, self._needed = self.findings.evidence, self.findings.needed
        self._last_spelled: tuple[Prepared | None, tuple[str, ...]] = (None, ())
        self._groups = HeaderGroups(by_position=options.has_header is False)

    def fields(self, names: Sequence[str], layout: Layout, entry: Entry) -> Sequence[int]:
        self._known.update(filter(None, map(str.strip, layout.header)))
        self._needed.update(names[:-1] if has_spare_field(layout, self.options) else names)
        self._add_columns(names)
        if len(self.columns) > MAX_COLUMNS:
            raise bad_data(entry, f"the table has more than the limit of {MAX_COLUMNS} columns")
        index = {name: number for number, name in enumerate(names)}
        return [index.get(name, ABSENT) for name in self._evidence]

    def on_entry(self, prepared: Prepared, entry: Entry) -> None:
        if not self.options.union_by_name:
            self._add_header(self._spelling(prepared), entry)

    def absorb(self, findings: Findings, file: str) -> None:
        """As if all of the file had been observed."""
        self._add_columns(findings.evidence)
        self._known.update(findings.evidence)
        self._needed.update(findings.needed)
        self.findings.widest_row = max(self.findings.widest_row, findings.widest_row)
        for name, evidence in findings.evidence.items():
            self._evidence[name] &= evidence
        for names, entry in findings.headers.items():
            self._add_header(names, Entry(file, entry, None, ()))

    def observe(self, segments: Iterable[Segment], threads: int) -> None:
        for converted in ordered_map(self._convert, join_blocks(segments), threads):
            if converted.is_uneventful or not has_bundles(converted.block):
                self.weigh(converted)
            else:
                self.weigh(self._convert(self.unbundled(converted.block)))

    def weigh(self, converted: Converted) -> None:
        self.findings.widest_row = max(self.findings.widest_row, converted.widest_row)
        for (name, known), tally in zip(self._evidence.items(), converted.tallies, strict=False):
            is_news = known.is_narrowed_by(tally.bits)
            example = self._example(tally, converted.block) if is_news else ""
            self._evidence[name] = known & Evidence(*tally[:-1], example)

    def type_with(self, name: str, further_bits: int = Evidence.bits) -> pa.DataType:
        """In the usual spelling."""
        evidence = self._evidence[name] & Evidence(further_bits)
        return pa.string() if self.options.infer == "none" else evidence.type

    def first_rows(self, segments: Iterable[Segment], count: int) -> Iterator[Segment]:
        for segment in segments:
            plan = (*segment.plan[:2], bytes(4), *segment.plan[3:])
            converted = convert([POSITIONS], (segment._replace(plan=plan),))
            if converted.fault is None and converted.rows[0] >= count:
                starts = converted.batch(stored_schema([POSITIONS])).column(0)
                yield segment.up_to(starts[count].as_py() if count < len(starts) else None)
                return
            yield segment
            count -= converted.rows[0]

    def fields_found(self) -> list[pa.Field]:
        self._groups.check()
        return [
            pa.field(name, self.type_with(name))
            for name, evidence in self._evidence.items()
            if name in self._needed or evidence.has_value
        ]

    def readings(self) -> dict[str, Reading]:
        """Of the columns that were found."""
        names = [field.name for field in self.fields_found()]
        if self.options.infer == "none":
            return dict.fromkeys(names, Reading(pa.string(), reason='the option `infer` is "none"'))
        return readings_of({name: self._evidence[name] for name in names}, self.options)

    def _example(self, tally: Tally, block: Block) -> str:
        number, start, end = tally.example
        if start == end:
            return ""
        segment = block[number]
        value = shown(value_at(segment, start, end))
        if len(self.columns) > _MAX_COLUMNS_LOCATED:
            return value
        entry, begin, lines = segment.entry, 0, segment.lines_before
        if isinstance(entry, Bundle):
            (entry, begin), lines = entry.entry_at(start), 0
        line = 1 + lines + segment.dialect.count_lines(segment.text[begin:start])
        return f"{value} ({entry.place}, line {line})"

    def _add_columns(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._evidence:
                self._evidence[name] = Evidence()
                self.columns.append(Column.to_infer(name, self.options))

    def _add_header(self, names: tuple[str, ...], entry: Entry) -> None:
        self._groups.add(names, entry)
        self.findings.headers.setdefault(names, entry.name)

    def _convert(self, block: Block) -> Converted:
        # An unclosed quote is for the scan to report. It spoils only the rest of its segment.
        converted = convert(self.columns[:], block)
        while (fault := converted.fault) is not None and not has_bundles(block):
            cut = block[fault.segment].up_to(fault.start)
            block = (*block[: fault.segment], cut, *block[fault.segment + 1 :])
            converted = convert(self.columns[:], block)
        return converted

    def _spelling(self, prepared: Prepared) -> tuple[str, ...]:
        """The names, with the spaces that they were written with."""
        layout, names = prepared.layout, prepared.names
        if self._last_spelled[0] is not prepared:
            renamed = self.options.rename or {}
            spelled = tuple(
                text if text.strip() == name and text not in renamed else name
                for name, text in zip(names, layout.header, strict=True)
            )
            spare = has_spare_field(layout, self.options)
            self._last_spelled = prepared, spelled[:-1] if spare else spelled
        return self._last_spelled[1]


def has_spare_field(layout: Layout, options: Csv) -> bool:
    """Whether the header ends with a delimiter, which makes a column only if it has values."""
    header = layout.header
    is_named = options.has_header is False or len(options.names or ()) == len(header)
    return len(header) > 1 and not header[-1].strip() and not is_named
