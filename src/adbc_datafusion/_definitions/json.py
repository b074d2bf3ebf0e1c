"""The definition of a table of kind `json`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa

from .._errors import InvalidArgument
from . import codecs
from .base import option
from .entries import EntryDefinition


@dataclass(frozen=True)
class Json(EntryDefinition):
    """JSON files, loose or inside archives: lines, arrays or documents."""

    kind: ClassVar[str] = "json"

    types: Mapping[str, pa.DataType | str] | None = option(
        codecs.TYPES, "The types of some columns. The others are inferred."
    )
    variant_columns: str | Sequence[str] | None = option(
        codecs.STRINGS, "Keys whose values are read as variants."
    )
    as_variant: str | None = option(
        codecs.TEXT,
        "The name of a variant column that holds each whole row, in place of its keys.",
    )
    infer: str = option(
        codecs.one_of("sample", "all"), "How much is read to find the columns and types.", "sample"
    )
    infer_rows: int | None = option(codecs.COUNT, "The most rows that inference reads.")
    infer_times: bool = option(
        codecs.BOOLEAN, "Infer dates, times and timestamps from strings in ISO 8601 form.", False
    )
    records: str | None = option(
        codecs.TEXT, "The path of the array that holds each document's rows, such as `$.Records`."
    )
    on_bad_rows: str = option(
        codecs.one_of("error", "skip"),
        "What to do with a row that is not JSON.",
        "error",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.as_variant is not None and (self.variant_columns or not self.as_variant):
            raise InvalidArgument(
                "option 'as_variant' needs a column name, and cannot go with 'variant_columns'",
                option="as_variant",
            )
        if self.infer_rows == 0 and self.schema is None and self.as_variant is None:
            raise InvalidArgument(
                "option 'infer_rows' must be 1 or more unless 'schema' is given",
                option="infer_rows",
            )
