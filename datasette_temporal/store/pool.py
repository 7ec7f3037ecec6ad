"""A store's sessions: lend them out, and in the background add spare ones and keep them current."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.errors import OutOfTime, TemporalError
from ..core.model import Audience
from ..db.driver import sqlite3
from .session import Progress, Session

# For each audience, where every session has to derive tables of its own.
MOST_SESSIONS = 4
# Past this many versions there are half as many, for the sake of memory.
_MANY_VERSIONS = 250_000
# A second session that takes less than this can be made when it is needed.
_QUICK_SECONDS = 0.2


class Pool:
    def __init__(self, make: Callable[[], Session], update: Callable[[Session], None]) -> None:
        self._make, self._update = make, update
        # Until a store proves to hold its own tables, a new session is taken to be costly.
        self.derives = True
        self._changed = threading.Condition()
        self._idle: list[Session] = []  # the last is lent first
        self._busy: set[Session] = set()
        self._wanted: dict[Audience, int] = {}  # how many sessions
        self._worker: threading.Thread | None = None
        self._chore: Session | None = None
        self._is_resting = self._is_shut_down = False
        self._queued = 0  # questions that found every ready session in use

    @contextmanager
    def lend(self, audience: Audience, deadline: float | None) -> Iterator[Session]:
        """If all are in use, whichever comes first: one of those, or a new one."""
        with self._changed:
            has_asked = False
            while not (session := self._pick(audience)):
                if not has_asked and any(each.is_ready for each in self._suiting(audience)):
                    has_asked = True
                    self._want(audience, len(self._suiting(audience)) + 1)
                self._queued += has_asked
                is_in_time = self._changed.wait(deadline and max(deadline - time.monotonic(), 0))
                self._queued -= has_asked
                if not is_in_time:
                    raise OutOfTime
            self._take(session, audience)
        try:
            yield session
        finally:
            with self._changed:
                if session.found_changes:
                    for other in {*self._idle, *self._busy} - {session}:
                        other.is_behind = True
                self._idle.append(session)
                self._give_back(session)

    @property
    def has_spare_time(self) -> bool:
        return not (self._queued or self._is_resting)

    def prepare(self, audience: Audience) -> None:
        with self._changed:
            self._want(audience, 1)

    def progress(self, audience: Audience) -> Progress | None:
        """Of the session that a question would have to wait for."""
        with self._changed:
            sessions = self._suiting(audience)
            if any(each.is_ready for each in sessions):
                return None
            return next(filter(None, (each.progress for each in sessions)), None)

    def close_idle(self) -> None:
        with self._changed:
            while self._idle:
                self._idle.pop().conn.close()

    def settle(self) -> None:
        """Wait for what is being done in the background."""
        with self._changed:
            self._changed.wait_for(lambda: not self._worker)

    def rest(self, for_good: bool = False) -> None:
        """Stop what is being done in the background. `for_good` stops all deriving."""
        with self._changed:
            self._is_resting, self._wanted = True, {}
            self._is_shut_down |= for_good
            while True:
                deriving = [each for each in self._busy if for_good and not each.is_ready]
                if not (deriving or self._worker):
                    break
                for session in filter(None, [self._chore, *deriving]):
                    session.conn.interrupt()  # which does nothing between two statements
                self._changed.wait(0.01)
            self._is_resting = False

    def close(self) -> None:
        """Waits for the sessions that are lent out."""
        with self._changed:
            while self._busy or self._worker:
                self.rest()
                self._changed.wait_for(lambda: self._busy <= {self._chore})
            self.close_idle()
            self.derives = True

    def _suiting(self, audience: Audience) -> list[Session]:
        return [each for each in (*self._idle, *self._busy) if each.suits(audience)]

    def _pick(self, audience: Audience) -> Session | None:
        if self._is_shut_down:
            raise TemporalError("The server is shutting down.")
        if fitting := [each for each in self._idle if each.suits(audience)]:
            return fitting[-1]
        return None if self.derives and self._suiting(audience) else self._make()

    def _take(self, session: Session, audience: Audience) -> None:
        session.audience, session.is_behind = audience, False
        self._idle = [each for each in self._idle if each is not session]
        self._busy.add(session)

    def _give_back(self, session: Session) -> None:
        self._busy.remove(session)
        self._changed.notify_all()
        self._start_worker()

    def _want(self, audience: Audience, count: int) -> None:
        is_large = any(each.size > _MANY_VERSIONS for each in self._suiting(audience))
        most = MOST_SESSIONS // 2 if is_large else MOST_SESSIONS
        self._wanted[audience] = min(max(count, self._wanted.get(audience, 0)), most)
        self._start_worker()

    def _start_worker(self) -> None:
        has_work = self._wanted or any(each.is_behind for each in self._idle)
        if has_work and not (self._worker or self._is_resting or self._is_shut_down):
            self._worker = threading.Thread(target=self._work, name="temporal", daemon=True)
            self._worker.start()

    def _work(self) -> None:
        while True:
            started, is_done = time.monotonic(), False
            try:
                with self._changed:
                    if not (session := self._next_chore()):
                        self._worker = None
                        self._changed.notify_all()
                        return
                self._update(session)
                is_done = True
            except (TemporalError, sqlite3.Error):
                pass  # the next question will meet the same error, and report it
            except Exception:
                logging.getLogger(__name__).exception("The store could not be prepared")
            with self._changed:
                self._end_chore(is_done, time.monotonic() - started)

    def _next_chore(self) -> Session | None:
        if self._is_resting:
            return None
        for session in [each for each in self._idle if each.is_behind]:
            if session.can_catch_up:
                return self._begin_chore(session, session.audience)
            self._idle.remove(session)
            session.conn.close()
        # Two that derive at once are slower than one after the other.
        if all(each.is_ready for each in self._busy):
            for audience, count in list(self._wanted.items()):
                if self.derives and len(self._suiting(audience)) < count:
                    return self._begin_chore(self._make(), audience)
                del self._wanted[audience]
        return None

    def _begin_chore(self, session: Session, audience: Audience) -> Session:
        self._take(session, audience)
        self._chore = session
        return session

    def _end_chore(self, is_done: bool, seconds: float) -> None:
        session, self._chore = self._chore, None
        if not is_done:
            self._wanted = {}
        if not session:
            return
        if is_done:
            self._idle.insert(0, session)
            if seconds > _QUICK_SECONDS and session.audience in self._wanted:
                self._want(session.audience, 2)
        else:
            session.conn.close()
        self._give_back(session)
