"""The results of GetInfo, GetTableTypes, GetObjects and GetStatistics, as adbc.h lays them out."""

import importlib.metadata
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from .._catalog import TEMPORARY, Catalog, TableName, TableOrView, View
from .._errors import InvalidArgument
from .._types import sql_name

_T = TypeVar("_T")

_BASE_TABLE, _VIEW, _TEMPORARY_TABLE = "BASE TABLE", "VIEW", "LOCAL TEMPORARY"
_ALL, _CATALOGS, _SCHEMAS, _TABLES = range(4)
_ROW_COUNT_KEY = 6
_ADBC_1_1_0 = 1_001_000


def _required(name: str, data_type: pa.DataType) -> pa.Field:
    return pa.field(name, data_type, nullable=False)


def _records(*fields: pa.Field | tuple[str, pa.DataType]) -> pa.DataType:
    return pa.list_(pa.struct(fields))


def _union(**members: pa.DataType) -> pa.DataType:
    return pa.dense_union([pa.field(name, member) for name, member in members.items()])


_TEXT, _INT16, _INT32 = pa.string(), pa.int16(), pa.int32()
_INFO_VALUE = _union(
    string_value=_TEXT,
    bool_value=pa.bool_(),
    int64_value=pa.int64(),
    int32_bitmask=_INT32,
    string_list=pa.list_(_TEXT),
    int32_to_int32_list_map=pa.map_(_INT32, pa.list_(_INT32)),
)
_INFO = pa.schema([_required("info_name", pa.uint32()), ("info_value", _INFO_VALUE)])
_COLUMNS = _records(
    _required("column_name", _TEXT),
    ("ordinal_position", _INT32),
    ("remarks", _TEXT),
    ("xdbc_data_type", _INT16),
    ("xdbc_type_name", _TEXT),
    ("xdbc_column_size", _INT32),
    ("xdbc_decimal_digits", _INT16),
    ("xdbc_num_prec_radix", _INT16),
    ("xdbc_nullable", _INT16),
    ("xdbc_column_def", _TEXT),
    ("xdbc_sql_data_type", _INT16),
    ("xdbc_datetime_sub", _INT16),
    ("xdbc_char_octet_length", _INT32),
    ("xdbc_is_nullable", _TEXT),
    ("xdbc_scope_catalog", _TEXT),
    ("xdbc_scope_schema", _TEXT),
    ("xdbc_scope_table", _TEXT),
    ("xdbc_is_autoincrement", pa.bool_()),
    ("xdbc_is_generatedcolumn", pa.bool_()),
)
_USAGES = _records(
    ("fk_catalog", _TEXT),
    ("fk_db_schema", _TEXT),
    _required("fk_table", _TEXT),
    _required("fk_column_name", _TEXT),
)
_CONSTRAINTS = _records(
    ("constraint_name", _TEXT),
    _required("constraint_type", _TEXT),
    _required("constraint_column_names", pa.list_(_TEXT)),
    ("constraint_column_usage", _USAGES),
)
_TABLE_LIST = _records(
    _required("table_name", _TEXT),
    _required("table_type", _TEXT),
    ("table_columns", _COLUMNS),
    ("table_constraints", _CONSTRAINTS),
)
_SCHEMA_LIST = _records(("db_schema_name", _TEXT), ("db_schema_tables", _TABLE_LIST))
_OBJECTS = pa.schema([("catalog_name", _TEXT), ("catalog_db_schemas", _SCHEMA_LIST)])
_STATISTIC_VALUE = _union(
    int64=pa.int64(), uint64=pa.uint64(), float64=pa.float64(), binary=pa.binary()
)
_STATISTIC_LIST = _records(
    _required("table_name", _TEXT),
    ("column_name", _TEXT),
    _required("statistic_key", _INT16),
    _required("statistic_value", _STATISTIC_VALUE),
    _required("statistic_is_approximate", pa.bool_()),
)
_STATISTIC_SCHEMAS = _records(
    ("db_schema_name", _TEXT), _required("db_schema_statistics", _STATISTIC_LIST)
)
_STATISTICS = pa.schema(
    [("catalog_name", _TEXT), _required("catalog_db_schemas", _STATISTIC_SCHEMAS)]
)


def info(codes: Sequence[int] | None) -> pa.Table:
    known: dict[int, str | bool | int] = {
        0: "Apache DataFusion",
        1: importlib.metadata.version("datafusion"),
        3: True,  # SQL
        4: True,  # Substrait
        100: "adbc-datafusion",
        101: importlib.metadata.version("adbc-datafusion"),
        102: f"v{pa.__version__}",
        103: _ADBC_1_1_0,
    }
    chosen = [code for code in (known if codes is None else codes) if code in known]
    members = [(str, bool, int).index(type(known[code])) for code in chosen]
    values = _union_array(_INFO_VALUE, members, [known[code] for code in chosen])
    return pa.table([pa.array(chosen, pa.uint32()), values], schema=_INFO)


def table_types() -> pa.Table:
    schema = pa.schema([_required("table_type", _TEXT)])
    return pa.table([[_BASE_TABLE, _TEMPORARY_TABLE, _VIEW]], schema=schema)


def statistic_names() -> pa.Table:
    """None: the only statistic is a standard one."""
    fields = [_required("statistic_name", _TEXT), _required("statistic_key", _INT16)]
    return pa.schema(fields).empty_table()


def objects(
    catalog: Catalog,
    describe: Callable[[TableName], pa.Schema | None],
    depth: int,
    patterns: tuple[str | None, str | None, str | None, str | None],
    types: Sequence[str] | None,
) -> pa.Table:
    """`patterns` are for catalogs, schemas, tables and columns."""
    if depth not in (_ALL, _CATALOGS, _SCHEMAS, _TABLES):
        raise InvalidArgument(f"the depth of GetObjects must be from 0 to 3, not {depth}")
    catalog_like, schema_like, table_like, column_like = patterns

    def table_row(name: TableName, table_type: str) -> dict[str, Any]:
        row: dict[str, Any] = {"table_name": name.table, "table_type": table_type}
        if depth == _ALL:
            row["table_constraints"] = []
            row["table_columns"] = [
                _column_row(field, position)
                for position, field in enumerate(describe(name) or (), start=1)
                if is_like(field.name, column_like)
            ]
        return row

    def table_rows(
        catalog: str, schema: str, tables: Mapping[str, TableOrView]
    ) -> list[dict[str, Any]]:
        return [
            table_row(TableName(catalog, schema, table), _table_type(catalog, defined))
            for table, defined in _matching(tables, table_like)
            if types is None or _table_type(catalog, defined) in types
        ]

    def schema_rows(catalog: str, schemas: Mapping[str, Mapping[str, TableOrView]]) -> list[Any]:
        return [
            (schema, None if depth == _SCHEMAS else table_rows(catalog, schema, tables))
            for schema, tables in _matching(schemas, schema_like)
        ]

    catalogs = dict(_matching(catalog.contents(), catalog_like))
    rows = [None if depth == _CATALOGS else schema_rows(*item) for item in catalogs.items()]
    return pa.table([list(catalogs), rows], schema=_OBJECTS)


def statistics(
    catalog: Catalog,
    count_rows: Callable[[TableName], int | None],
    patterns: tuple[str | None, str | None, str | None],
) -> pa.Table:
    """The row count of each table that knows it without a scan."""
    catalog_like, schema_like, table_like = patterns
    # pyarrow cannot build a union from Python values, so the nesting is built from offsets.
    catalogs, schemas, tables, counts = [], [], [], []
    schema_offsets, table_offsets = [0], [0]
    for catalog_name, its_schemas in _matching(catalog.contents(), catalog_like):
        for schema, its_tables in _matching(its_schemas, schema_like):
            for table, _ in _matching(its_tables, table_like):
                if (count := count_rows(TableName(catalog_name, schema, table))) is not None:
                    tables.append(table)
                    counts.append(count)
            schemas.append(schema)
            table_offsets.append(len(tables))
        catalogs.append(catalog_name)
        schema_offsets.append(len(schemas))
    size = len(tables)
    values = _union_array(_STATISTIC_VALUE, [0] * size, counts)
    columns = [tables, [None] * size, [_ROW_COUNT_KEY] * size, values, [False] * size]
    by_schema = _nest(_STATISTIC_LIST, table_offsets, columns)
    by_catalog = _nest(_STATISTIC_SCHEMAS, schema_offsets, [schemas, by_schema])
    return pa.table([catalogs, by_catalog], schema=_STATISTICS)


def _nest(records: pa.ListType, offsets: list[int], columns: list[Any]) -> pa.Array:
    fields = list(records.value_type)
    arrays = [pa.array(column, field.type) for column, field in zip(columns, fields, strict=True)]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(arrays, fields=fields))


def _union_array(union: pa.UnionType, members: list[int], values: Sequence[Any]) -> pa.Array:
    children: list[list[Any]] = [[] for _ in union]
    offsets = []
    for member, value in zip(members, values, strict=True):
        offsets.append(len(children[member]))
        children[member].append(value)
    return pa.UnionArray.from_dense(
        pa.array(members, pa.int8()),
        pa.array(offsets, _INT32),
        [pa.array(child, field.type) for child, field in zip(children, union, strict=True)],
        [field.name for field in union],
    )


def _table_type(catalog: str, defined: TableOrView) -> str:
    if isinstance(defined, View):
        return _VIEW
    return _TEMPORARY_TABLE if catalog == TEMPORARY.catalog else _BASE_TABLE


def _column_row(field: pa.Field, position: int) -> dict[str, Any]:
    row = {
        "column_name": field.name,
        "ordinal_position": position,
        "xdbc_type_name": sql_name(field),
        "xdbc_nullable": int(field.nullable),
        "xdbc_is_nullable": "YES" if field.nullable else "NO",
    }
    if pa.types.is_decimal(field.type):
        row["xdbc_column_size"] = field.type.precision
        row["xdbc_decimal_digits"] = field.type.scale
        row["xdbc_num_prec_radix"] = 10
    return row


def _matching(named: Mapping[str, _T], pattern: str | None) -> Iterator[tuple[str, _T]]:
    return ((name, named[name]) for name in sorted(named) if is_like(name, pattern))


def is_like(name: str, pattern: str | None) -> bool:
    """`%` is any text and `_` any character. Atomic groups keep many `%` from backtracking."""
    if pattern is None:
        return True
    first, *rest = (re.escape(part).replace("_", ".") for part in pattern.split("%"))
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    last = f".*{rest[-1]}" if rest else ""
    return re.fullmatch(first + middle + last, name, re.DOTALL) is not None
