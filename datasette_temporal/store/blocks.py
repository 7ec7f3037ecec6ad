"""The two tables of numbers that a search holds in memory, read a block at a time.

A large native store keeps each full block packed, since reading a million rows takes seconds.
A trigger drops a block when one of its rows changes, and what is not packed is read from its table.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..core.arrays import Array, np
from ..db import columns
from ..db.driver import sqlite3

BLOCK_BITS = 13  # as in the native format's triggers
NEVER = 2**63 - 1  # for an instant that is null


def instant(column: str) -> str:
    """As a whole number that `instants` reads back, since NEVER is long to write."""
    return f"coalesce({column} * 2, 1)"


def instants(loaded: Array) -> Array:
    return np.where(loaded == 1, NEVER, loaded.astype(np.int64) >> 1)


@dataclass(frozen=True)
class Shape:
    kind: str
    expressions: tuple[str, ...]  # the first is the key

    def read(self, conn: sqlite3.Connection, table: str, least: int, most: int) -> list[Array]:
        key = self.expressions[0]
        rows = f"(select * from {table} where {key} between :least and :most order by {key})"
        return columns.select(conn, self.expressions, rows, least=least, most=most)

    def parts(self, conn: sqlite3.Connection, table: str) -> Iterator[list[Array]]:
        """Every row, in order of key."""
        least = -NEVER - 1
        packed = "select block, numbers from packed_blocks where kind = ? order by block"
        for block, numbers in conn.execute(packed, [self.kind]):
            first, last = bounds(block)
            if least < first:
                yield self.read(conn, table, least, first - 1)
            yield columns.unpack(numbers)
            least = last + 1
        yield self.read(conn, table, least, NEVER)


def in_key_order(conn: sqlite3.Connection) -> Array:
    """The numbers of all the versions, by key and then id."""
    in_order = "(select version from windows order by key, id, version)"
    return columns.select(conn, ["version"], in_order)[0]


def bounds(block: int) -> tuple[int, int]:
    return block << BLOCK_BITS, ((block + 1) << BLOCK_BITS) - 1


# Part of the native format: a change to either is a new step.
WINDOWS = Shape(
    "windows", ("version", instant("valid_from"), instant("valid_to"), "scope", "tokens", "chain")
)
REACH = Shape("reach", ("row", "first", "coalesce(last, -1)"))
