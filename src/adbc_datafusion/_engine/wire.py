"""Reads and edits protobuf messages by field number: the DataFusion wheel ships no `.proto`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from .._errors import InvalidArgument

VARINT, _FIXED_64, DELIMITED, _FIXED_32 = 0, 1, 2, 5


class WireError(InvalidArgument):
    """The bytes are not the expected message."""


@dataclass(frozen=True)
class Fixed:
    """A field of four or eight bytes."""

    raw: bytes


Value: TypeAlias = "int | bytes | str | Fixed | Message"


class Message:
    """Fields in wire order. A child is parsed when asked for; edits to it show in its parent."""

    __slots__ = ("fields",)

    def __init__(self, *fields: tuple[int, Value]) -> None:
        self.fields = list(fields)

    @staticmethod
    def parse(data: bytes) -> "Message":
        return Message(*_parse_fields(data))

    def to_bytes(self) -> bytes:
        return b"".join(encode_field(number, value) for number, value in self.fields)

    def copy(self) -> "Message":
        return Message.parse(self.to_bytes())

    def has(self, number: int) -> bool:
        return any(found == number for found, _ in self.fields)

    def children(self, number: int) -> list["Message"]:
        """A repeated message field."""
        children = []
        for index, (found, value) in enumerate(self.fields):
            if found == number:
                if isinstance(value, bytes):
                    value = Message.parse(value)
                    self.fields[index] = (number, value)
                if not isinstance(value, Message):
                    raise WireError(f"field {number} is not a message")
                children.append(value)
        return children

    def child(self, number: int) -> "Message":
        """A single message field, which is added, empty, when it is absent."""
        children = self.children(number)
        # A decoder would merge repeats into a message other than the one that we checked.
        if len(children) > 1:
            raise WireError(f"field {number} is repeated")
        if not children:
            children.append(Message())
            self.fields.append((number, children[0]))
        return children[0]

    def choice(self) -> tuple[int, "Message"]:
        """The field of a message that is nothing but a `oneof` of messages."""
        if len(self.fields) != 1:
            raise WireError(f"a node has {len(self.fields)} fields where one is expected")
        number = self.fields[0][0]
        return number, self.child(number)

    def blobs(self, number: int) -> list[bytes]:
        blobs = []
        for found, value in self.fields:
            if found == number:
                if isinstance(value, int | Fixed):
                    raise WireError(f"field {number} is not text or bytes")
                blobs.append(_payload(value))
        return blobs

    def blob(self, number: int) -> bytes:
        return (self.blobs(number) or [b""])[-1]

    def texts(self, number: int) -> list[str]:
        try:
            return [blob.decode() for blob in self.blobs(number)]
        except UnicodeDecodeError:
            raise WireError(f"field {number} is not UTF-8") from None

    def text(self, number: int) -> str:
        return (self.texts(number) or [""])[-1]

    def integer(self, number: int) -> int:
        """A varint field, read as a signed 64-bit integer. Zero when it is absent."""
        value = next((value for found, value in reversed(self.fields) if found == number), 0)
        if not isinstance(value, int):
            raise WireError(f"field {number} is not an integer")
        return value - 2**64 if value >= 2**63 else value

    def set(self, number: int, *values: Value) -> None:
        """Replace all of a field's values. With none, remove the field."""
        self.fields = [field for field in self.fields if field[0] != number]
        self.fields.extend((number, value) for value in values)


def _read_varint(data: bytes, position: int, end: int) -> tuple[int, int]:
    if position < end and data[position] < 0x80:
        return data[position], position + 1
    value = 0
    for count, byte in enumerate(data[position : min(position + 10, end)]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value & (2**64 - 1), position + count + 1
    raise WireError("a number is cut short or too long")


def read_field(data: bytes, position: int, end: int) -> tuple[int, int, int, int]:
    """Its number, its wire type, a varint's value or where another's bytes start, and its end."""
    if position + 1 < end and data[position] & 0x87 == DELIMITED < data[position]:
        stop = position + 2 + data[position + 1]
        if data[position + 1] < 0x80 and stop <= end:  # as most are: a short field of a low number
            return data[position] >> 3, DELIMITED, position + 2, stop
    tag, position = _read_varint(data, position, end)
    number, wire_type = tag >> 3, tag & 7
    if not 0 < number < 2**29 or wire_type not in (DELIMITED, VARINT, _FIXED_64, _FIXED_32):
        raise WireError("a field has a tag that protobuf does not allow")
    if wire_type in (DELIMITED, VARINT):
        length, position = _read_varint(data, position, end)
    else:
        length = 8 if wire_type == _FIXED_64 else 4
    if wire_type == VARINT:
        return number, wire_type, length, position
    if length > end - position:
        raise WireError(f"field {number} is cut short")
    return number, wire_type, position, position + length


def _parse_fields(data: bytes) -> Iterator[tuple[int, Value]]:
    position = 0
    while position < len(data):
        number, wire_type, value, position = read_field(data, position, len(data))
        if wire_type == VARINT:
            yield number, value
        else:
            raw = data[value:position]
            yield number, raw if wire_type == DELIMITED else Fixed(raw)


def _varint(value: int) -> bytes:
    if 0 <= value < 0x80:
        return bytes((value,))
    value &= 2**64 - 1
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def _payload(value: bytes | str | Message) -> bytes:
    if isinstance(value, Message):
        return value.to_bytes()
    return value.encode() if isinstance(value, str) else value


def encode_field(number: int, value: Value) -> bytes:
    if type(value) is bytes and number < 16 and len(value) < 0x80:
        return bytes((number << 3 | DELIMITED, len(value))) + value
    if isinstance(value, int):
        return _varint(number << 3 | VARINT) + _varint(value)
    if isinstance(value, Fixed):
        return _varint(number << 3 | (_FIXED_64 if len(value.raw) == 8 else _FIXED_32)) + value.raw
    payload = _payload(value)
    return _varint(number << 3 | DELIMITED) + _varint(len(payload)) + payload
