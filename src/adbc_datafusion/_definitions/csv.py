"""The definition of a table of kind `csv`."""

import codecs as text_codecs
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar

import pyarrow as pa

from .._errors import InvalidArgument
from . import codecs
from .base import option
from .codecs import Codec
from .entries import EntryDefinition

_SPELLED_OUT = {"\\t": "\t", "\\n": "\n", "\\r": "\r", "\\\\": "\\"}
_DATE_DIRECTIVES = "YymdbBaAHIpMSfz%"


def _character(may_be_empty: bool, may_end_lines: bool = False) -> Codec:
    def check(value: Any) -> str:
        character: str = _SPELLED_OUT.get(value, codecs.TEXT.check(value))
        if len(character) not in ((0, 1) if may_be_empty else (1,)) or not character.isascii():
            raise ValueError
        if character in ("\r", "\n") and not may_end_lines:
            raise ValueError
        return character

    description = "one ASCII character" + (", or empty for none" if may_be_empty else "")
    return Codec(description, check, str, str)


def _check_encoding(value: Any) -> str:
    try:
        b"\0\0\0\0".decode(codecs.TEXT.check(value), "ignore")
        text_codecs.getincrementaldecoder(value)
    except LookupError:
        raise ValueError from None
    return text_codecs.lookup(value).name.removesuffix("-sig")


def _check_texts(value: Any) -> tuple[str, ...]:
    texts: tuple[str, ...] = codecs.STRINGS.check(value)
    if b"\0" in "".join(texts).encode():
        raise ValueError
    return texts


def _check_names(value: Any) -> tuple[str, ...]:
    names = _check_texts(value)
    if not names or not all(names) or len(set(names)) < len(names):
        raise ValueError
    return names


def _check_nulls(value: Any) -> tuple[str, ...] | Mapping[str, tuple[str, ...]]:
    if not isinstance(value, Mapping):
        return _check_texts(value)
    return MappingProxyType({codecs.TEXT.check(k): _check_texts(v) for k, v in value.items()})


def _parse_nulls(text: str) -> Any:
    return json.loads(text) if text.lstrip().startswith(("{", "[")) else text


def _format_nulls(nulls: Any) -> str:
    return json.dumps(dict(nulls) if isinstance(nulls, Mapping) else nulls)


def _check_date_formats(value: Any) -> tuple[str, ...]:
    formats = _check_texts(value)
    for date_format in formats:
        used = set(re.findall("%(.?)", date_format))
        if unknown := used.difference(_DATE_DIRECTIVES):
            known = " ".join("%" + directive for directive in _DATE_DIRECTIVES)
            raise InvalidArgument(f"%{unknown.pop()} in {date_format!r} is not one of {known}")
        has_year, has_hour = used & set("Yy"), used & set("HI")
        if (
            not (has_year or has_hour)
            or (used & set("mdbB") and not has_year)
            or (used & set("MSf") and not has_hour)
            or ("I" in used) != ("p" in used)
        ):
            raise InvalidArgument(
                f"{date_format!r} is not complete: a date needs its year, a time its hour, "
                "and %I goes with %p"
            )
    return formats


_ENCODING = Codec("the name of a text encoding", _check_encoding, str, str)
_NAMES = Codec("a list of distinct names", _check_names, codecs.STRINGS.parse, json.dumps)
_NULLS = Codec(
    "a list of texts, or a map from column name to one", _check_nulls, _parse_nulls, _format_nulls
)
_DATE_FORMATS = Codec(
    "a strptime format or a list of them", _check_date_formats, codecs.STRINGS.parse, json.dumps
)


@dataclass(frozen=True)
class Csv(EntryDefinition):
    """CSV files, loose or inside archives.

    Parameters
    ----------
    path : str, path, or a list of them
        Files, folders, globs or URLs. A path may go on into an archive.
    **options
        What is not given is detected for each entry. The manual lists the options.

    Examples
    --------
    >>> weather = Csv("nycflights13.tar.gz", entries="*/weather.csv", types={"year": "int"})
    """

    kind: ClassVar[str] = "csv"

    header: bool | None = option(codecs.BOOLEAN, "Whether each entry starts with column names.")
    names: Sequence[str] | None = option(
        _NAMES, "The columns' names by position, in place of the header's."
    )
    rename: Mapping[str, str] | None = option(
        codecs.TEXT_MAP, "New names for columns, applied to each entry before columns are matched."
    )
    union_by_name: bool = option(
        codecs.BOOLEAN, "Read entries as one table however much their headers differ.", False
    )
    types: Mapping[str, str | pa.DataType] | None = option(
        codecs.TYPES, "The types of some columns. The others are inferred."
    )
    infer: str = option(
        codecs.one_of("sample", "all", "none"),
        "How much is read to infer types. With `none`, all columns are text.",
        "sample",
    )
    infer_rows: int | None = option(codecs.COUNT, "The most rows that inference reads.")
    dialect: str = option(
        codecs.one_of("csv", "postgres"),
        "`postgres` is the text format of COPY: tabs, `\\N`, backslash escapes and no header.",
        "csv",
    )
    delimiter: str | None = option(_character(may_be_empty=False), "The character between fields.")
    quote: str | None = option(
        _character(may_be_empty=True), 'The character around a field, by default `"`.'
    )
    escape: str | None = option(
        _character(may_be_empty=True),
        "The character that makes the next quote, delimiter, line end or escape plain text.",
    )
    comment: str | None = option(
        _character(may_be_empty=True), "Lines that start with this character are skipped."
    )
    terminator: str | None = option(
        _character(may_be_empty=False, may_end_lines=True),
        "The end of a row, in place of LF, CR LF and CR.",
    )
    encoding: str | None = option(
        _ENCODING, "The encoding, by its name in Python, of entries with no byte order mark."
    )
    skip_rows: int | None = option(codecs.COUNT, "Lines to skip at the start of each entry.")
    skip_empty_rows: bool | None = option(
        codecs.BOOLEAN, "Whether rows of bare delimiters are skipped."
    )
    trim: bool | None = option(codecs.BOOLEAN, "Whether spaces around unquoted text are dropped.")
    null_values: str | Sequence[str] | Mapping[str, str | Sequence[str]] | None = option(
        _NULLS, "The texts that mean null. In a map, `*` stands for all other columns."
    )
    decimal_point: str = option(codecs.one_of(".", ","), "The decimal point of numbers.", ".")
    thousands: str | None = option(
        codecs.one_of(",", ".", " ", "'", "_", ""),
        "The separator of thousands. A point makes the comma the decimal point.",
    )
    date_formats: str | Sequence[str] | None = option(
        _DATE_FORMATS, "Formats of dates, times and timestamps, tried in order before ISO 8601."
    )
    on_bad_rows: str = option(
        codecs.one_of("error", "skip"),
        "What to do with a ragged or badly quoted row.",
        "error",
    )
    short_rows: str = option(
        codecs.one_of("error", "pad"),
        "What to do with a row of too few fields. `pad` adds nulls.",
        "error",
    )
    on_bad_values: str = option(
        codecs.one_of("error", "null"),
        "What to do with a value that does not fit its type.",
        "error",
    )
    newlines_in_values: bool = option(
        codecs.BOOLEAN,
        "False promises that no value holds a line break, so that a plain file can be split "
        "across partitions. Reading never needs it.",
        True,
    )
    index_folder: str | None = option(
        codecs.TEXT, "The folder that holds the archives' indexes, if they do not lie beside them."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        roles = {"delimiter": self.delimiter, "quote": self.quote_character}
        roles |= {"comment": self.comment, "terminator": self.terminator}
        if self.escape != self.quote_character:
            roles["escape"] = self.escape
        if self.thousands == self.decimal_point == ",":
            raise InvalidArgument(
                "the options 'decimal_point' and 'thousands' are both ','", option="thousands"
            )
        taken: dict[str, str] = {}
        for role, character in roles.items():
            if character and taken.setdefault(character, role) != role:
                raise InvalidArgument(
                    f"the options {taken[character]!r} and {role!r} are both {character!r}",
                    option=role,
                )

    @property
    def quote_character(self) -> str:
        if self.quote is not None:
            return self.quote
        return "" if self.dialect == "postgres" else '"'

    @property
    def point_character(self) -> str:
        return "," if self.thousands == "." else self.decimal_point

    @property
    def has_header(self) -> bool | None:
        return False if self.header is None and self.dialect == "postgres" else self.header
