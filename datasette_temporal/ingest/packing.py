"""Keep what lets a large store search quickly from its first request on."""

from ..db import columns, sql
from ..db.driver import sqlite3
from ..layouts import native
from ..store import blocks
from . import packing_words

# A smaller store is quick enough without.
_LEAST_PASSAGES = 200_000
# The words are chosen, and the keys sorted, afresh only when the store has grown this much.
_GROWTH_FOR_WORDS, _GROWTH_FOR_KEYS = 1.5, 1.05


def keep_up(conn: sqlite3.Connection) -> None:
    """After every write. Until it has run, a search reads the tables and the index instead."""
    layout = native.recognize(conn)
    last, last_version = conn.execute(
        "select coalesce(max(passage), 0), (select max(version) from windows) from passages"
    ).fetchone()
    if last < _LEAST_PASSAGES or not (layout and layout.fts):
        return
    reach = f"({layout.fts.reach})"
    with sql.transaction(conn):
        _pack_blocks(conn, blocks.WINDOWS, "windows")
        _pack_blocks(conn, blocks.REACH, reach)
        chosen, counted, counted_version = conn.execute(
            "select chosen_until, counted_until, last_version from packed_extent"
        ).fetchone() or (0, 0, 0)
        if last > chosen * _GROWTH_FOR_WORDS:
            conn.execute("delete from packed_extent")
            packing_words.count_all(conn, reach, last)
            conn.execute("insert into packed_extent values (?, ?, ?)", [last, last, last_version])
        elif last_version > counted_version:
            packing_words.count_new(conn, counted + 1, counted_version + 1)
            extend = "update packed_extent set counted_until = ?, last_version = ?"
            conn.execute(extend, [last, last_version])
        _pack_order(conn, last_version)


def _pack_blocks(conn: sqlite3.Connection, shape: blocks.Shape, table: str) -> None:
    """The last block is left out, since new rows go there."""
    last = conn.execute(f"select max({shape.expressions[0]}) from {table}").fetchone()[0]
    held = conn.execute("select block from packed_blocks where kind = ?", [shape.kind])
    for block in sorted(set(range(last >> blocks.BLOCK_BITS)) - {row[0] for row in held}):
        numbers = columns.pack(shape.read(conn, table, *blocks.bounds(block)))
        conn.execute("insert into packed_blocks values (?, ?, ?)", [shape.kind, block, numbers])


def _pack_order(conn: sqlite3.Connection, last_version: int) -> None:
    (sorted_until,) = conn.execute("select total(last_version) from packed_order").fetchone()
    if last_version > sorted_until * _GROWTH_FOR_KEYS:
        conn.execute("delete from packed_order")
        numbers = columns.pack([blocks.in_key_order(conn)])
        conn.execute("insert into packed_order values (?, ?)", [last_version, numbers])
