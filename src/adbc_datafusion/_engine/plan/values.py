"""The values of literals and the types of casts, which the engine encodes and decodes."""

import functools

import pyarrow as pa
from datafusion import Expr as EngineExpr
from datafusion import SessionContext

from ..wire import encode_field
from .base import Expr
from .codec import decode, encode
from .nodes import Cast, Literal

_NULL_VALUE = 33  # the field of `ScalarValue`, which holds an `ArrowType`
_STRUCT_TYPE = 28
_MAX_CACHED_BYTES = 200


@functools.cache
def _context() -> SessionContext:
    return SessionContext().with_python_udf_inlining(enabled=False)


def literal(value: object) -> Literal:
    if type(value) in (int, float, bool) and value:  # -0.0 would be found for 0.0
        return _number(value)
    return _literal(value)


def _literal(value: object) -> Literal:
    scalar = value if isinstance(value, pa.Scalar) else pa.scalar(value)
    node = decode(Expr, EngineExpr.literal(scalar).to_bytes(_context()))
    assert isinstance(node, Literal)
    return node


_number = functools.lru_cache(maxsize=256, typed=True)(_literal)


def scalar_of(node: Literal) -> pa.Scalar:
    is_small = len(node.rest) <= _MAX_CACHED_BYTES
    return (_scalar if is_small else _scalar.__wrapped__)(node.rest)


def value_of(node: Expr) -> object:
    """Of a literal, or of a cast of one before that cast. None for anything else."""
    while isinstance(node, Cast):
        node = node.operand
    try:
        return scalar_of(node).as_py() if isinstance(node, Literal) else None
    except (OverflowError, ValueError):  # a time that Python has no object for
        return None


def is_null(node: Literal) -> bool:
    return node.rest.startswith(encode_field(_NULL_VALUE, b"")[:-1])


@functools.lru_cache(maxsize=4096)
def _scalar(value: bytes) -> pa.Scalar:
    return EngineExpr.from_bytes(encode(Literal(rest=value)), _context()).python_value()


@functools.lru_cache(maxsize=256)
def decode_type(encoded: bytes) -> pa.DataType:
    return scalar_of(Literal(rest=encode_field(_NULL_VALUE, encoded))).type


def decode_fields(encoded: list[bytes]) -> list[pa.Field]:
    fields = b"".join(encode_field(1, field) for field in encoded)
    return list(decode_type.__wrapped__(encode_field(_STRUCT_TYPE, fields)))


def encode_type(kind: pa.DataType) -> bytes:
    # Nested types are equal, and so one key, even where their fields' tags differ.
    return (_encoded_type.__wrapped__ if kind.num_fields else _encoded_type)(kind)


@functools.lru_cache(maxsize=256)
def _encoded_type(kind: pa.DataType) -> bytes:
    node = decode(Expr, EngineExpr.column("x").cast(kind).to_bytes(_context()))
    assert isinstance(node, Cast)
    return node.to
