"""One connection, and the tables that it keeps derived for one audience."""

import math
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from .. import layouts
from ..core.errors import OutOfTime, TemporalError
from ..core.instants import now_us
from ..core.model import Audience, Scope
from ..db.driver import sqlite3
from ..layouts import Layout, functions
from ..layouts.audience import has_restricted
from . import arrays, derive, mirror
from .cache import Cache
from .derive import Derived
from .state import Store, limit, timeouts
from .turns import Turns

# Whether later questions must see writes, one question must only not block them, or there are none.
Writes = Literal["followed", "allowed", "impossible"]

# Each of a store's several connections has caches of its own.
_CACHE_KB = 8000
_REPEAT_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    """Of deriving everything. It has no counts, which would include hidden rows."""

    step: str
    started: float
    # It follows hard on the last, so by the time it is done it may be needed again.
    is_repeat: bool

    @property
    def place(self) -> tuple[int, int]:
        """Which step this is, of how many."""
        return derive.STEPS.index(self.step) + 1, len(derive.STEPS)

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self.started)


class Session:
    def __init__(
        self,
        conn: sqlite3.Connection,
        declared: Mapping[str, Any] | None,
        writes: Writes,
        turns: Turns,
        on_outdated: Callable[[], None],
    ) -> None:
        """`on_outdated` is called when the store has changed so that nothing derived is of use."""
        self.conn = conn
        self.audience = Audience.VISITOR
        self.has_restricted = False
        self.size = 0  # in versions
        self.progress: Progress | None = None
        self.found_changes = False  # for its last snapshot
        self.is_behind = False  # another found changes, so this may hold what has been purged
        self._declared, self._writes = declared, writes
        self._turns, self._on_outdated = turns, on_outdated
        self._derived: Derived | None = None
        self._derived_at = -math.inf
        self._state: object = None
        self._too_slow: object = None  # the state that could not be derived in time
        self._versions: arrays.Versions | None = None  # of its tables, if they have been loaded
        _set_up(conn)
        self._file: str = conn.execute("pragma database_list").fetchall()[0][2]

    @property
    def is_ready(self) -> bool:
        return self._derived is not None

    @property
    def can_catch_up(self) -> bool:
        return bool(self._derived and self._derived.layout.tracking)

    def suits(self, audience: Audience) -> bool:
        """Only a matter of speed: `snapshot` derives again for another audience."""
        return audience is self.audience or not self.has_restricted

    @contextmanager
    def snapshot(self, deriving_seconds: float, deadline: float | None) -> Iterator[Layout]:
        self.found_changes = False
        until = time.monotonic() + deriving_seconds if deadline is None else deadline
        # The file is let go while deriving, unless that has just proved to be in vain.
        for may_let_go in (True, False):
            with self._pinned() as pin:
                if (derived := self._derived) and self._catch_up(derived, until):
                    if not derived.layout.needs_file:
                        pin.close()
                    yield derived.layout
                    return
            layout = self._start_over()
            with self._pinned() as pin:
                derived = Derived(self.conn, layout, self._note_restrictions(layout))
                lets_go = bool(layout.tracking) and (may_let_go or not layout.needs_file)
                self._derive(derived, pin if lets_go else None, until, deadline is None)
                if not (lets_go and layout.needs_file):
                    yield layout
                    return

    def _layout(self) -> Layout:
        """Without its tracking, where the copies would serve no purpose."""
        layout = layouts.require(self.conn, self._declared)
        is_useful = self._writes == "followed" or self._blocks_writers()
        return layout if is_useful else replace(layout, tracking=None)

    def _start_over(self) -> Layout:
        """SQLite neither drops a table nor redefines a function while the pin is running."""
        was_ready, self._derived, self._versions = self.is_ready, None, None
        if was_ready:
            self.found_changes = True
            self._on_outdated()
        derive.clear(self.conn)
        layout = self._layout()
        functions.register(self.conn, functions.of(layout, self._is_owner))
        return layout

    def _note_restrictions(self, layout: Layout) -> bool:
        if layout != self._layout():
            raise TemporalError("The store's tables are being changed. Ask again.")
        self.has_restricted = has_restricted(self.conn, layout)
        return self._hides_scopes()

    def _derive(
        self, derived: Derived, pin: ExitStack | None, until: float, had_all_the_time: bool
    ) -> None:
        """`pin` is closed as soon as the file has been read."""
        state, started = self._current_state(derived.layout), time.monotonic()
        if state == self._too_slow:
            raise OutOfTime
        is_repeat = started - self._derived_at < _REPEAT_SECONDS

        def begin(step: str) -> None:
            self.progress = Progress(step, started, is_repeat)

        limit(self.conn, until - started)
        try:
            with timeouts():
                begin(derive.STEPS[0])
                derived.read()
                if pin:
                    pin.close()
                derived.derive(begin)
        except OutOfTime:
            self._too_slow = state if had_all_the_time else None
            raise
        finally:
            self.progress = None
        self._derived, self._state, self._derived_at = derived, state, time.monotonic()

    def _catch_up(self, derived: Derived, until: float) -> bool:
        """False if everything has to be derived again."""
        conn, layout = self.conn, derived.layout
        state = self._current_state(layout)
        if state == self._state:
            # Where the tables are the store's own, any write may have restricted a scope.
            reads_directly = layout.keeps_tables and not self.has_restricted
            return not (reads_directly and has_restricted(conn, layout))
        if not layout.tracking or derived.hides_scopes != self._hides_scopes():
            return False
        with derived.unsealed():
            if not derived.has_same_tables() or layout != self._layout():
                return False
            limit(conn, until - time.monotonic())
            stale = derived.catch_up()
        if stale is None:
            return False
        known, self._versions = self._versions, None
        self._state, self.found_changes = state, bool(stale)
        self._versions = arrays.patched(conn, known, stale) if known and stale else known
        return True

    def _is_owner(self) -> bool:
        return self.audience is Audience.OWNER

    def _hides_scopes(self) -> bool:
        return self.has_restricted and not self._is_owner()

    def _blocks_writers(self) -> bool:
        mode = self.conn.execute("pragma main.journal_mode").fetchall()[0][0]
        return self._writes != "impossible" and mode != "wal"

    def _current_state(self, layout: Layout) -> object:
        is_derived = self.has_restricted or not layout.keeps_tables
        pragma = "data_version" if is_derived or layout.lost_index else "schema_version"
        version = self.conn.execute(f"pragma main.{pragma}").fetchall()[0][0]
        return pragma, version, self._hides_scopes()

    @contextmanager
    def _pinned(self) -> Iterator[ExitStack]:
        """Hold one state of the file, until it is closed, by leaving a statement unfinished.

        BEGIN would do that too, but then a timeout would roll back the derived tables.
        """
        unfinished = "select 1 from main.sqlite_master, (values (1), (2))"
        with ExitStack() as pin:
            if self._blocks_writers():
                pin.enter_context(self._turns.reading(self._file))
            pin.enter_context(closing(self.conn.execute(unfinished)))
            try:
                yield pin
            finally:
                limit(self.conn, math.inf)
                pin.close()  # until then, an interrupt would stop the rollback too
                self.conn.rollback()  # of what a timeout left open

    @contextmanager
    def store(
        self, layout: Layout, home: str, seconds: float, cache_of: Callable[[Hashable], Cache]
    ) -> Iterator[Store]:
        deadline, now = limit(self.conn, seconds), now_us()
        visible = _scopes(self.conn, now)
        self.size = sum(each.versions for each in visible)
        is_behind = self.conn.execute("select 1 from index_is_behind").fetchall()
        # A connection that was opened after the file was replaced reads another store, and one
        # that met a scope later has another number for it.
        extent = [
            (each.number, each.name, each.versions, each.last_recorded_us) for each in visible
        ]
        cache = cache_of((self._hides_scopes(), *extent))
        if known := self._versions:
            arrays.offer(cache, known)
        try:
            yield Store(
                self.conn,
                layout,
                visible,
                visible,
                is_for_owner=self._is_owner(),
                sees_everything=self._is_owner() or not (layout.private or self.has_restricted),
                has_index=bool(layout.fts) and not is_behind,
                home=home,
                now_us=now,
                started=time.monotonic(),
                deadline=deadline,
                cache=cache,
            )
        finally:
            self._versions = arrays.loaded(cache) if layout.tracking else None


def _set_up(conn: sqlite3.Connection) -> None:
    conn.isolation_level = None
    conn.row_factory = None
    conn.text_factory = lambda data: str(data, "utf-8", "replace")
    derive.register_functions(conn)
    # Datasette makes in-memory databases query_only, which would forbid TEMP tables.
    conn.execute("pragma query_only = 0")
    # For small, frequent writes. One to TEMP takes longer the more has been derived there.
    conn.execute("attach ':memory:' as scratch")
    mirror.attach(conn)
    conn.execute("pragma temp.secure_delete = on")
    for schema in ("main", "temp"):
        conn.execute(f"pragma {schema}.cache_size = -{_CACHE_KB}")


def _scopes(conn: sqlite3.Connection, now: int) -> list[Scope]:
    # A time in the future is a plan and not a record, so it settles nothing.
    rows = conn.execute(
        """
        select scope, name, restricted, versions, first_recorded, last_recorded,
            iif(last_recorded <= :now, last_recorded, (
                select max(iif(last_at <= :now, last_at, first_at)) from ledger
                where scope = scopes.scope and first_at <= :now
            )), timeline
        from scopes order by name
        """,
        {"now": now},
    )
    return [
        Scope(number, name, bool(restricted), *rest) for number, name, restricted, *rest in rows
    ]
