"""Read the token counts that FTS5 keeps in its shadow tables."""

from ..db.driver import sqlite3
from ..layouts.base import FullText


def row_tokens(sizes: bytes | None) -> int:
    """The length of one row, from its `_docsize` entry."""
    return sum(_varints(sizes or b""))


def totals(conn: sqlite3.Connection, fts: FullText) -> tuple[int, int]:
    """The rows and the tokens that bm25() is using now."""
    row = conn.execute(f"select block from {fts.qualified('_data')} where id = 1").fetchone()
    rows, *tokens = _varints(row[0] if row else b"") or [0]
    return rows, sum(tokens)


def _varints(data: bytes) -> list[int]:
    numbers, number = [], 0
    for byte in data:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            numbers.append(number)
            number = 0
    return numbers
