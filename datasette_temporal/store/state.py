"""One state of a store, which is what every query is given."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from ..core.errors import Missing, OutOfTime, TemporalError
from ..core.instants import earliest
from ..core.model import Row, Scope
from ..db.driver import sqlite3
from ..layouts.base import FullText, Layout
from ..text import names
from .cache import Cache
from .temporary_index import TOO_LARGE

# Deriving the tables serves every later question too, so it gets this many time limits.
DERIVING_ALLOWANCE = 120
INDEX_REMEDY = (
    "Run migrate again for a table that it indexed. For any other store, a copy gets a new index: "
    "datasette temporal import STORE.db COPY.db"
)


@dataclass(frozen=True)
class Store:
    """One state of a store, as one audience may see it. Its tables hold nothing else."""

    conn: sqlite3.Connection
    layout: Layout
    scopes: list[Scope]  # those that the asker chose
    visible_scopes: list[Scope]
    is_for_owner: bool
    sees_everything: bool  # for a visitor it shows that nothing is restricted, so no answer says it
    has_index: bool  # and it is not visibly out of step
    home: str  # the path of its pages
    now_us: int  # one present for all that is asked of it
    started: float
    deadline: float
    cache: Cache  # of this state, for this audience
    must_stop: Callable[[], bool] | None = None  # as if its time were up
    _tables: Iterator[int] = field(default_factory=count)

    def within(self, scope: str) -> "Store":
        """The same state, with one scope chosen, or several with commas. Blank chooses all."""
        if not scope:
            return replace(self, scopes=self.visible_scopes)
        known = {each.name: each for each in self.visible_scopes}
        listed = [scope] if names.as_stored(scope, known) in known else names.split(scope)
        wanted = {names.as_stored(name, known) for name in listed}
        if unknown := wanted - known.keys():
            there_are = ", ".join(list(known)[:50])
            raise Missing(f"There is no scope {min(unknown)!r}. This store has: {there_are}.")
        return replace(self, scopes=[each for name, each in known.items() if name in wanted])

    @property
    def whole(self) -> bool:
        """Whether every visible scope was chosen."""
        return len(self.scopes) == len(self.visible_scopes)

    @property
    def size(self) -> int:
        """In versions, of every visible scope."""
        return sum(scope.versions for scope in self.visible_scopes)

    def in_scope(self, alias: str) -> str:
        numbers = ", ".join(str(scope.number) for scope in self.scopes)
        return "1" if self.whole else f"+{alias}.scope in ({numbers})"

    def rows(self, statement: str, **parameters: Any) -> list[Any]:
        return self.conn.execute(statement, parameters).fetchall()

    def row(self, statement: str, **parameters: Any) -> Any:
        with closing(self.conn.execute(statement, parameters)) as cursor:
            return cursor.fetchone()

    def column(self, statement: str, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.conn.execute(statement, parameters)]

    def value(self, statement: str, **parameters: Any) -> Any:
        row = self.row(statement, **parameters)
        return row[0] if row else None

    def working_table(self) -> str:
        """The name of an empty TEMP table of `version` and `score` that no other query has."""
        name = f"working_{next(self._tables)}"
        # Emptied for the next question, since SQLite drops no table while a snapshot is held.
        self.conn.execute(
            f"create temp table if not exists {name} (version integer primary key, score real)"
        )
        self.conn.execute(f"delete from {name}")
        return name

    def afresh(self) -> "Store":
        """The same state, with as much time again."""
        deadline = limit(self.conn, self.deadline - self.started, self.must_stop)
        return replace(self, started=time.monotonic(), deadline=deadline)

    def check_time(self) -> None:
        """For Python loops, which SQLite's progress handler cannot interrupt."""
        if time.monotonic() > self.deadline or (self.must_stop and self.must_stop()):
            raise OutOfTime

    def in_time(self, items: Iterable[Row]) -> Iterator[Row]:
        for item in items:
            self.check_time()
            yield item

    def is_hurried(self) -> bool:
        """Whether half the time is gone, for work that can do with less detail."""
        return time.monotonic() > (self.started + self.deadline) / 2

    @property
    def first_recorded_us(self) -> int | None:
        return earliest(scope.first_recorded_us for scope in self.scopes)

    @property
    def last_recorded_us(self) -> int | None:
        lasts = (scope.last_recorded_us for scope in self.scopes)
        return max((at for at in lasts if at is not None), default=None)

    @property
    def settled_until_us(self) -> int | None:
        """From this instant on, the next write to some scope can change an answer."""
        return earliest(scope.settled_until_us for scope in self.scopes)

    def is_provisional(self, as_of: int) -> bool:
        return self.settled_until_us is None or as_of >= self.settled_until_us


def limit(
    conn: sqlite3.Connection, seconds: float, must_stop: Callable[[], bool] | None = None
) -> float:
    """Interrupt whatever the connection runs from that long from now. Returns the deadline."""
    deadline = time.monotonic() + seconds
    if math.isinf(seconds):
        conn.set_progress_handler(None, 0)
    else:
        # Each look waits for the GIL, up to 5 ms beside a busy thread, so long work looks seldom.
        is_long = seconds > 30 and not must_stop
        steps = 2_000_000 if is_long else 20_000 if seconds > 0.1 else 100
        conn.set_progress_handler(
            lambda: time.monotonic() > deadline or bool(must_stop and must_stop()), steps
        )
    return deadline


@contextmanager
def off_the_clock(store: Store) -> Iterator[None]:
    """For SQL whose result is kept for every later question. What follows has its time afresh."""
    seconds = store.deadline - store.started
    if math.isinf(seconds):  # a command has its own progress handler
        yield
        return
    limit(store.conn, seconds * DERIVING_ALLOWANCE)
    yield
    limit(store.conn, seconds, store.must_stop)


@contextmanager
def timeouts() -> Iterator[None]:
    """Turn SQLite's interruption into OutOfTime."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT":
            raise OutOfTime from None
        raise


@contextmanager
def damage() -> Iterator[None]:
    """Turn SQLite's report of a corrupt file or index into a message."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            raise TemporalError(
                f"The store or its full-text index is damaged ({error}), so there is no answer. "
                "For the extent and the remedy: datasette temporal check DB"
            ) from None
        raise


def require_index(store: Store) -> FullText:
    if lost := store.layout.lost_index:
        raise TemporalError(f"The index {lost} is gone or damaged. {INDEX_REMEDY}")
    migrate = "datasette temporal migrate DB --table T --key COL --time COL --text COL"
    if not store.layout.fts:
        raise TemporalError(
            f"Search needs an FTS5 index on {store.layout.table}, and there is none. Add one with: "
            f"{migrate}. Or name an existing one as 'fts' in the plugin's configuration."
        )
    if not store.has_index and store.layout.fts.is_temporary:
        raise TemporalError(TOO_LARGE)
    if not store.has_index:
        raise TemporalError(
            f"The index {store.layout.fts.table} is out of step with {store.layout.table}, so "
            f"search would be wrong. Refill it, or have one built and kept in step with: {migrate}"
        )
    return store.layout.fts
