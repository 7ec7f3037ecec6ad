"""Hand out one consistent, time-limited view of a store at a time."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import OutOfTime
from ..core.garbage import collecting_seldom
from ..core.model import Audience
from ..db import sql
from ..db.driver import sqlite3
from .cache import Caches
from .pool import Pool
from .session import Session, Writes
from .state import DERIVING_ALLOWANCE, Store, damage, timeouts
from .turns import Lookout, Turns

Answer = TypeVar("Answer")


class Reader:
    """Owns the read connections to one database."""

    def __init__(
        self,
        connect: Callable[[], sqlite3.Connection],
        declared: Mapping[str, Any] | None = None,
        time_limit_ms: float = math.inf,
        home: str = "",
        writes: Writes = "followed",
        work_ahead: Callable[[Store], bool] = lambda store: False,
    ) -> None:
        """`work_ahead` takes one step in spare time, and says whether there may be another."""

        def session() -> Session:
            return Session(connect(), declared, writes, self.turns, self.pool.close_idle)

        self._home, self._work_ahead = home, work_ahead
        self.seconds = time_limit_ms / 1000
        self._caches = Caches(connect)
        self.turns = Turns()
        self.pool: Pool = Pool(session, self._update)

    @contextmanager
    def open(self, audience: Audience, deadline: float | None = None) -> Iterator[Store]:
        """A `deadline` also covers waiting and deriving, which otherwise come before the clock."""
        with (
            collecting_seldom(),
            damage(),
            self.pool.lend(audience, deadline) as session,
            self._view(session, deadline) as store,
        ):
            yield store

    def answer(self, audience: Audience, work: Callable[[Store], Answer]) -> Answer:
        """Slow `work` lets go of the file for a writer that is waiting, and is begun again.

        Each attempt is sure of twice as long as the last, so that it does finish.
        """
        moments = 1
        while True:
            with self.open(audience) as store:
                if not store.layout.needs_file:
                    return work(store)
                lookout = Lookout(self.turns, moments)
                try:
                    with timeouts():
                        found = work(replace(store, must_stop=lookout).afresh())
                    # Some questions make do with less when they are stopped.
                    if not lookout.has_seen_writer:
                        return found
                except OutOfTime:
                    if not lookout.has_seen_writer:
                        raise
            moments *= 2

    def close(self) -> None:
        """Waits for the questions in hand. A later question connects again."""
        self.pool.close()
        self._caches.close()

    @contextmanager
    def _view(self, session: Session, deadline: float | None) -> Iterator[Store]:
        cache_of = partial(self._caches.of, self._caches.state())
        with timeouts(), session.snapshot(self.seconds * DERIVING_ALLOWANCE, deadline) as layout:
            self.pool.derives = session.has_restricted or not layout.keeps_tables
            left = self.seconds if deadline is None else deadline - time.monotonic()
            with session.store(layout, self._home, left, cache_of) as store:
                yield store

    def _update(self, session: Session) -> None:
        with self._view(session, None) as store:
            cache = store.cache
        has_more = True
        while has_more and self.pool.has_spare_time:
            # A write drops what has been worked out, so any sign of one ends it.
            with self._view(session, None) as store:
                has_more = store.cache is cache and self._step_ahead(store)

    def _step_ahead(self, store: Store) -> bool:
        deadline = store.started + self.seconds * DERIVING_ALLOWANCE
        patient = replace(store, deadline=deadline, must_stop=Lookout(self.turns, 0))
        with suppress(OutOfTime), timeouts():
            return self._work_ahead(patient.afresh())
        return False


@contextmanager
def open_file(
    path: Path,
    audience: Audience,
    declared: Mapping[str, Any] | None = None,
    scope: str = "",
    home: str = "",
) -> Iterator[Store]:
    with (
        closing(Reader(lambda: sql.connect(path), declared, home=home, writes="allowed")) as reader,
        reader.open(audience) as store,
    ):
        yield store.within(scope)
