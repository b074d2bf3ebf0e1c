"""The form in which rows travel between tasks."""

from collections.abc import Sequence

import pyarrow as pa
from pyarrow import types

from ..._schemas import child_fields, storage_type, with_child_fields
from ..._types import without_views
from ..wire import Message
from . import build
from .nodes import Node

BUCKET = pa.field("bucket", pa.uint64())


def transit_schema(schema: pa.Schema) -> pa.Schema:
    """A view or a dictionary would drag along values that none of its rows uses."""
    return pa.schema((f"c{index}", _plain(kind)) for index, kind in enumerate(schema.types))


def outgoing(plan: Node, schema: pa.Schema, keys: Sequence[Message] = (), buckets: int = 1) -> Node:
    """The rows in their transit schema. With keys, a last column has the bucket of each."""
    results = [
        (sent.name, build.cast(build.column(own.name, index), storage_type(own.type), sent.type))
        for index, (own, sent) in enumerate(zip(schema, transit_schema(schema), strict=True))
    ]
    if keys:
        results.append((BUCKET.name, build.bucket_of(keys, buckets)))
    return build.projection(plan, results)


def _plain(kind: pa.DataType) -> pa.DataType:
    kind = storage_type(kind)
    if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        return _plain(kind.value_type)
    children = child_fields(kind)
    plain = [pa.field(f.name, _plain(f.type), f.nullable, f.metadata) for f in children]
    return without_views(kind) if plain == children else with_child_fields(kind, plain)
