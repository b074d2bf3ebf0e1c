"""Lets Dask's peer-to-peer shuffle carry struct, list and other Arrow columns.

It turns frames into Arrow tables and back, and on the way back pandas is asked to parse names such
as `struct<…>[pyarrow]`, which it cannot. Importing this module mends that in one process.
"""

import json
import weakref
from typing import Any

import dask
import pandas as pd
import pyarrow as pa
from dask.dataframe import dispatch

_TO_ARROW: Any = dispatch.to_pyarrow_table_dispatch
_TO_PANDAS: Any = dispatch.from_pyarrow_table_dispatch
_to_arrow = _TO_ARROW.dispatch(pd.DataFrame)
_to_pandas = _TO_PANDAS.dispatch(pd.DataFrame)
_CLIENT_PRELOADS = "distributed.client.preload"
_prepared: weakref.WeakSet[Any] = weakref.WeakSet()


def prepare_workers(client: Any | None) -> None:
    """Those of this client, or else of all that are made from now on."""
    preloads = dask.config.get(_CLIENT_PRELOADS, [])
    if client is not None:
        dask_setup(client)
    elif __name__ not in preloads and not dask.config.get(f"{_CLIENT_PRELOADS}-argv", None):
        dask.config.set({_CLIENT_PRELOADS: [*preloads, __name__]})


def dask_setup(client: Any) -> Any:
    """A worker may take part in a shuffle without having run a task of ours."""
    if client in _prepared:
        return None
    _prepared.add(client)
    return client.register_worker_callbacks(_imported)  # a client that is starting awaits it


def _imported() -> None:
    """Unpickling it imports this module."""


def _without_unreadable_names(frame: pd.DataFrame, **options: Any) -> pa.Table:
    table = _to_arrow(frame, **options)
    described = table.schema.pandas_metadata
    for column in described["columns"]:
        try:
            pd.api.types.pandas_dtype(column["numpy_type"])
        except (TypeError, NotImplementedError):
            column["numpy_type"] = "object"
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(described)})


def _with_arrow_columns(meta: pd.DataFrame, table: pa.Table, **options: Any) -> Any:
    """A type stays an Arrow type if all the columns that have it were of that Arrow type."""
    dtypes = dict(zip(map(str, meta.columns), meta.dtypes, strict=True))
    was_arrow = {f: isinstance(dtypes.get(f.name), pd.ArrowDtype) for f in table.schema}
    kept = {f.type for f in was_arrow} - {f.type for f, was in was_arrow.items() if not was}
    if kept:
        options.setdefault("types_mapper", {kind: pd.ArrowDtype(kind) for kind in kept}.get)
    return _to_pandas(meta, table, **options)


_TO_ARROW.register(pd.DataFrame, _without_unreadable_names)
_TO_PANDAS.register(pd.DataFrame, _with_arrow_columns)
