"""What has been worked out from one state of a store, for every connection that sees that state."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ..db.driver import sqlite3

_MOST_BYTES = 48_000_000
_ENTRY_BYTES = 5000  # for the key, which may be a whole query, and whatever is not an array


Made = TypeVar("Made")


def _weight(made: object) -> int:
    return getattr(made, "nbytes", 0) + _ENTRY_BYTES


class Cache:
    """For one state and one audience. Callers must not change what it gives them."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._recent: OrderedDict[Hashable, Any] = OrderedDict()
        self._bytes = 0
        self._making, self._changing = threading.RLock(), threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._kept

    @property
    def kept_bytes(self) -> int:
        return sum(map(_weight, list(self._kept.values())))

    def peek(self, key: Hashable) -> Any:
        return self._kept.get(key)

    def kept(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """For the few things that every search needs. Each is made once, and never let go."""
        if key not in self._kept:
            with self._making:
                if key not in self._kept:
                    self._kept[key] = make()
        return self._kept[key]

    def keep(self, key: Hashable, made: object) -> None:
        """As `kept`, for what was made without holding up other threads."""
        self._kept.setdefault(key, made)

    def recent(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """For what depends on the question. The least recently used make room."""
        with self._changing:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
        made = make()
        with self._changing:
            if key not in self._recent:
                self._recent[key] = made
                self._bytes += _weight(made)
            while self._bytes > _MOST_BYTES:
                self._bytes -= _weight(self._recent.popitem(last=False)[1])
        return made


class Caches:
    """Hands out the caches of the store's present state, and drops those of any other.

    Two connections' `data_version`s cannot be compared, so one more connection numbers the states.
    """

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._witness: sqlite3.Connection | None = None
        self._state: int | None = None
        self._by_view: dict[Hashable, Cache] = {}
        self._lock = threading.Lock()

    def state(self) -> int | None:
        """None while a writer has the file locked."""
        with self._lock:
            return self._look()

    def of(self, state_before: int | None, view: Hashable) -> Cache:
        """For a snapshot that began after `state()` gave `state_before`.

        If a write has come since, the snapshot may be of either state, so it shares nothing.
        """
        with self._lock:
            if state_before is None or self._look() != state_before:
                return Cache()
            return self._by_view.setdefault(view, Cache())

    def close(self) -> None:
        with self._lock:
            if self._witness:
                self._witness.close()
            self._witness, self._state, self._by_view = None, None, {}

    def _look(self) -> int | None:
        try:
            if not self._witness:
                self._witness = self._connect()
                # A writer may be waiting for the very snapshot that is asking.
                self._witness.execute("pragma busy_timeout = 0")
            state = self._witness.execute("pragma main.data_version").fetchall()[0][0]
        except sqlite3.OperationalError:
            return None
        if state != self._state:
            self._state, self._by_view = state, {}
        return state
