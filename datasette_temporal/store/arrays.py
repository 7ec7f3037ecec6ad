"""Load a store's versions, and what each row of its index counts for, as arrays.

A version's *place* is its position in these arrays. Nothing else reads them from the store.
"""

import json
from dataclasses import dataclass
from functools import cached_property

from ..core.arrays import Array, joined, look_up, np
from ..db import columns
from ..db.driver import sqlite3
from . import blocks
from .blocks import instant, instants
from .cache import Cache
from .postings import Numbering, Reach
from .schema import CAN_HIDE
from .state import DERIVING_ALLOWANCE, Store, limit, require_index

_STRIDE = 1024


@dataclass(frozen=True)
class Versions:
    """The audience's versions, in order of their numbers."""

    numbers: Array
    valid_from: Array
    valid_to: Array
    scope: Array
    tokens: Array
    chain: Array
    key_order: Array  # rises with key, then id. 0 for a version that came after the sort.
    # Few versions expire or are archived, so these have an entry only for each of `hideable`.
    hideable: Array
    expires_at: Array
    archived_at: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def places(self, numbers: Array) -> Array:
        """Numbers that the audience has no version for are left out."""
        places, is_there = look_up(self.numbers, numbers)
        return places[is_there]

    def begun(self, at: int) -> tuple[int, int]:
        """Places: all before the first had begun, and none from the second on.

        Numbers mostly follow time, so few lie between.
        """
        latest, earliest = self._starts
        first, last = (int(each.searchsorted(at, "right")) * _STRIDE for each in (latest, earliest))
        return first, last

    @cached_property
    def _starts(self) -> tuple[Array, Array]:
        """For each stride of places, the latest start up to it and the earliest from it on."""
        strides = np.arange(0, len(self), _STRIDE)
        latest = np.maximum.accumulate(np.maximum.reduceat(self.valid_from, strides))
        earliest = np.minimum.accumulate(np.minimum.reduceat(self.valid_from, strides)[::-1])
        return latest, earliest[::-1].copy()


def ready(store: Store) -> Store:
    """Loading serves every later search too, so like deriving it comes before the clock."""
    if "versions" in store.cache and ("reach" in store.cache or not store.has_index):
        return store
    limit(store.conn, (store.deadline - store.started) * DERIVING_ALLOWANCE)
    versions(store)
    if store.has_index:
        reach(store)
    return store.afresh()


def versions(store: Store) -> Versions:
    return store.cache.kept("versions", lambda: _load_versions(store.conn))


def loaded(cache: Cache) -> Versions | None:
    return cache.peek("versions")


def offer(cache: Cache, known: Versions) -> None:
    cache.keep("versions", known)


def patched(conn: sqlite3.Connection, known: Versions, stale: list[int]) -> Versions:
    """`known`, with the `stale` versions as they are now."""
    listed = "(select * from windows where version in (select value from json_each(:stale)))"
    fresh = columns.select(
        conn, (*blocks.WINDOWS.expressions, "0"), listed, stale=json.dumps(stale)
    )
    fresh[1:3] = map(instants, fresh[1:3])
    gone = known.places(np.array(stale, np.int64))
    at = np.searchsorted(np.delete(known.numbers, gone), fresh[0])
    old = known.numbers, known.valid_from, known.valid_to, known.scope, known.tokens, known.chain
    pairs = zip((*old, known.key_order), fresh, strict=True)
    return _with_hideable(conn, *(np.insert(np.delete(was, gone), at, new) for was, new in pairs))


def reach(store: Store) -> Reach | None:
    """None where a row of the index is a version."""

    def load() -> Reach:
        known = versions(store)
        return Reach.of(known.numbers, known.chain, blocks.REACH.parts(store.conn, "index_reach"))

    return store.cache.kept("reach", lambda: load() if require_index(store).reach else None)


def numbering(store: Store) -> Numbering:
    return Numbering(versions(store).numbers)


def _load_versions(conn: sqlite3.Connection) -> Versions:
    parts = (
        (numbers, instants(start), instants(end), scope, tokens, chain)
        for numbers, start, end, scope, tokens, chain in blocks.WINDOWS.parts(conn, "windows")
    )
    of_each = joined(parts, "i8", "i8", "i8", "i4", "i4", "i8")
    return _with_hideable(conn, *of_each, _key_order(conn, of_each[0]))


def _key_order(conn: sqlite3.Connection, numbers: Array) -> Array:
    packed = conn.execute("select numbers from packed_order").fetchall()
    in_order = columns.unpack(packed[0][0])[0] if packed else blocks.in_key_order(conn)
    places, is_there = look_up(numbers, in_order)
    order = np.zeros(len(numbers), np.int32)
    order[places[is_there]] = np.flatnonzero(is_there) + 1
    return order


def _with_hideable(conn: sqlite3.Connection, *of_each: Array) -> Versions:
    numbers, start, end, scope, tokens, chain, key_order = of_each
    hideable, expires_at, archived_at = columns.select(
        conn,
        ["version", instant("expires_at"), instant("archived_at")],
        f"windows where {CAN_HIDE}",
    )
    return Versions(
        numbers,
        start,
        end,
        scope,
        tokens,
        chain,
        key_order,
        np.searchsorted(numbers, hideable),
        instants(expires_at),
        instants(archived_at),
    )
