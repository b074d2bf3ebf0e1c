import numpy.typing as npt
from numpy import bool_, uint32

def read_chunks(footer: bytes, leaves: int, /) -> tuple[bytes, bool]:
    """For each row group and each of its leaves, the 64-bit numbers of a `chunks.Chunk`.

    The flag is `Footer.is_regular`. A damaged footer raises ValueError.
    """

def read_page_header(data: memoryview, /) -> tuple[int, ...]:
    """The numbers of a `coded._Page`. Damage raises ValueError."""

def decode_runs(data: memoryview, width: int, numbers: npt.NDArray[uint32], /) -> None:
    """Fills `numbers` from repeated and bit-packed runs. Damage raises ValueError."""

def decode_codes(
    levels: memoryview,
    level: int,
    data: memoryview,
    code_count: int,
    codes: npt.NDArray[uint32],
    valid: npt.NDArray[bool_],
    /,
) -> int:
    """Fills `codes` and `valid` from a page whose rows at `level` each have a dictionary code.

    Gives the number of other rows. Damage raises ValueError.
    """

def split_values(
    data: memoryview,
    levels: npt.NDArray[uint32],
    level: int,
    offsets: npt.NDArray[uint32],
    values: memoryview,
    /,
) -> int:
    """Adds a row for each of `levels` to Arrow's buffers, from `offsets[0]` on.

    A row at `level` takes a PLAIN byte array. Gives the bytes taken. Damage raises ValueError.
    """
