"""Feeds batches from Python to DataFusion, disguised as a pyarrow dataset."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.dataset
from datafusion import functions

from .._errors import Internal
from .feed import Feed
from .session import Expression, Frame, Session, column

_Reader = Callable[[Sequence[str]], Iterator[pa.RecordBatch]]
_Feeder = Callable[[Callable[[], Iterator[pa.RecordBatch]], pa.Schema], Feed]


def bridge_frame(session: Session, schema: pa.Schema, readers: Sequence[_Reader]) -> Frame:
    # With no fragment at all, ORDER BY fails.
    dataset = _Dataset(schema, readers or [_no_batches], session.feeder())
    # The wrapper trusts a dataset to apply filters exactly, by pyarrow's rules for NaN and null,
    # which are not DataFusion's. It cannot push a filter through `greatest`, an identity.
    barriers = [named_like(functions.greatest(column(field.name)), field) for field in schema]
    return session.context.read_table(dataset).select(*barriers)


def named_like(expression: Expression, field: pa.Field) -> Expression:
    """`expression` with the field's name and extension tag, which functions drop."""
    metadata = {
        key.decode(): value.decode()
        for key, value in (field.metadata or {}).items()
        if key.startswith(b"ARROW:extension:")
    }
    if isinstance(field.type, pa.UuidType | pa.JsonType | pa.Bool8Type):
        metadata["ARROW:extension:name"] = field.type.extension_name
        metadata["ARROW:extension:metadata"] = ""
    return expression.alias(field.name, metadata or None)


def _no_batches(columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    return iter(())


def _keeps_rows(constant: object) -> bool:
    """A filter without columns, such as that of `x NOT IN (1, NULL)`, still gets through."""
    if constant is None or isinstance(constant, pa.Scalar):
        return constant is None or constant.as_py() is True
    if isinstance(constant, pyarrow.dataset.Expression):
        return bool(pa.table({"": [0]}).filter(constant).num_rows)
    raise Internal(f"the engine pushed down the filter {constant!r}")


def _project(schema: pa.Schema, columns: Sequence[str] | None) -> pa.Schema:
    return schema if columns is None else pa.schema([schema.field(name) for name in columns])


@dataclass(frozen=True)
class _Scanner:
    projected_schema: pa.Schema
    to_batches: Callable[[], Feed] | None = None


@dataclass(frozen=True)
class _Fragment:
    reader: _Reader
    feeder: _Feeder

    def scanner(
        self,
        schema: pa.Schema,
        columns: Sequence[str] | None = None,
        filter: object = None,
        batch_size: int = 0,
    ) -> _Scanner:
        projected = _project(schema, columns)
        read = functools.partial(
            self.reader if _keeps_rows(filter) else _no_batches, projected.names
        )
        return _Scanner(projected, lambda: self.feeder(read, projected))


class _Dataset(pyarrow.dataset.Dataset):  # type: ignore[misc]
    """The base class is only there for the wrapper's isinstance check, and stays uninitialised."""

    def __init__(self, schema: pa.Schema, readers: Sequence[_Reader], feeder: _Feeder) -> None:
        self._schema = schema
        self._fragments = [_Fragment(reader, feeder) for reader in readers]

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, columns: Sequence[str] | None = None, filter: object = None) -> _Scanner:
        return _Scanner(_project(self._schema, columns))

    def get_fragments(self, filter: object = None) -> list[_Fragment]:
        return self._fragments
