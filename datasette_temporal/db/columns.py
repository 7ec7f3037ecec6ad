"""Columns of whole numbers as arrays: read from a query, and packed into a blob."""

import struct
from collections.abc import Sequence

from ..core.arrays import Array, np
from .driver import sqlite3

_HEAD = struct.Struct("<qIB")  # the first key, and how many rows and columns there are


def select(
    conn: sqlite3.Connection, expressions: Sequence[str], source: str, **parameters: object
) -> list[Array]:
    """None may be null. As text they cross ten times faster than as rows."""
    joined = ", ".join(f"cast(group_concat({each}, ' ') as blob)" for each in expressions)
    (texts,) = conn.execute(f"select {joined} from {source}", parameters).fetchall()
    # Told how many there are, numpy does not grow the array as it reads.
    return [
        np.fromstring(text or b"", np.int64, text.count(b" ") + 1 if text else 0, sep=" ")
        for text in texts
    ]


def pack(columns: Sequence[Array]) -> bytes:
    """The first column is the key, of which only the steps are kept.

    After the head come each column's width in bytes, and then each column, little-endian.
    """
    keys, *others = columns
    first = int(keys[0]) if len(keys) else 0
    narrow = [_narrowed(column) for column in (np.diff(keys, prepend=first), *others)]
    widths = bytes(column.itemsize for column in narrow)
    head = _HEAD.pack(first, len(keys), len(narrow))
    return b"".join([head, widths, *(column.tobytes() for column in narrow)])


def unpack(blob: bytes) -> list[Array]:
    """The key has 64 bits, and the other columns only as many as they need."""
    try:
        first, rows, count = _HEAD.unpack_from(blob)
        at, columns = _HEAD.size + count, []
        for width in blob[_HEAD.size : at]:
            columns.append(np.frombuffer(blob, f"<i{width}", rows, at))
            at += rows * width
        steps, *others = columns
    except (struct.error, ValueError, TypeError):
        error = sqlite3.DatabaseError("packed numbers are malformed")
        error.sqlite_errorname = "SQLITE_CORRUPT"
        raise error from None
    keys = steps.astype(np.int64)
    keys[:1] += first
    return [keys.cumsum(out=keys), *others]


def unpack_pair(blob: bytes) -> tuple[Array, Array]:
    keys, values = unpack(blob)
    return keys, values


def _narrowed(column: Array) -> Array:
    largest = max(int(column.max(initial=0)), -int(column.min(initial=0)))
    return column.astype(np.min_scalar_type(-largest - 1).newbyteorder("<"))
