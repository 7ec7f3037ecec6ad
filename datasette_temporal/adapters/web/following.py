"""Keep a served database on whichever file is at its path, and know what that file holds."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ...db import sql
from ...db.driver import sqlite3
from ...db.stamps import Stamp
from ...layouts import Refused
from . import internals, visits, watch
from .watch import Contents

Result = TypeVar("Result")

# Every request waits for a look at every changed file, so a locked one is left for later.
_PATIENCE_MS = 100
_PAUSE_SECONDS = 0.5


class Follower:
    def __init__(self, db: Any, declared: Mapping[str, Any], let_go: Callable[[], None]) -> None:
        """`let_go` closes whatever other connections we have to it."""
        self.db, self._declared, self._let_go = db, declared, let_go
        self.contents = Contents()
        self.outage: str | None = None  # why nothing at all can be served from it
        self.private = ""  # as Layout.private
        # Goes up when a permission that was granted earlier, or half an answer, no longer holds.
        self.generation = 0
        self.reopenings = 0
        self._path: str | None = None if db.is_memory else db.path
        self._options = (db.is_mutable, db.mode)
        self._stamp = Stamp.of(self._path)
        self._is_current = self._is_suspended = self._was_store = False
        self._locked_until = 0.0
        self._watcher: sqlite3.Connection | None = None
        self._looking, self._reopening = asyncio.Lock(), asyncio.Lock()
        self._in_hand: set[asyncio.Future[Any]] = set()

    @property
    def size(self) -> int:
        return self._stamp.main.size if self._stamp.main else 0

    async def use(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """A thread goes on when its request is cancelled, so reopening waits for the task."""
        visits.note_use(self.db)
        async with self._reopening:
            task = asyncio.ensure_future(work())
            self._in_hand.add(task)
            task.add_done_callback(self._in_hand.discard)
        return await asyncio.shield(task)

    async def refresh(self) -> None:
        """After any change: a served file can become a store, be upgraded or be replaced."""
        if self._is_behind(Stamp.of(self._path)):
            await asyncio.shield(self._catch_up())

    def _is_behind(self, now: Stamp) -> bool:
        if self._is_current and now == self._stamp:
            return False
        return time.monotonic() > self._locked_until or now.is_another_file(self._stamp)

    async def _catch_up(self) -> None:
        async with self._looking:
            before, now = self._stamp, Stamp.of(self._path)
            if not self._is_behind(now) or (self._path and not now.main and not self._was_store):
                return  # a file that is not there yet may be created by its first write
            # Nothing on disk shows a write to a named database in memory.
            is_settled, self._is_current = now.is_settled and not self.db.memory_name, False
            if problem := self._obstacle(before, now):
                await self._suspend(problem)
            elif await self._follow(before, now):
                # Opening a file creates its log, whose identity matters if the file is replaced.
                self._stamp = Stamp(now.main, now.log or Stamp.of(self._path).log)
                self._is_current = is_settled and self._stamp == now

    async def _follow(self, before: Stamp, now: Stamp) -> bool:
        """False if the file was locked."""
        found = None
        if not (self.outage or now.is_another_file(before)):
            try:
                found = await self.use(partial(asyncio.to_thread, self._look))
            except sqlite3.DatabaseError as error:
                if "locked" in str(error):
                    self._locked_until = time.monotonic() + _PAUSE_SECONDS
                    return False
        if found and not found.was_overwritten(self.contents):
            self._adopt(found)
        elif self._path:  # closing a database in memory would empty it
            await self._alone(partial(self._start_afresh, self._path))
        return True

    def _obstacle(self, before: Stamp, now: Stamp) -> str | None:
        if not self._path:
            return None
        name = Path(self._path).name
        if not now.main:
            return f"The file {name} is gone. It will be served again when it is back."
        # Once we have let go of a file, another can be given its inode.
        is_another = now.main != before.main if self._is_suspended else now.is_another_file(before)
        if is_another and now.has_log_of(before):
            return (
                f"The file {name} was replaced, but the old file's write-ahead log is still beside "
                "it, and SQLite would mix the two. Stop whatever wrote to the old file, then "
                f"move {name}-wal and {name}-shm away."
            )
        return None

    def _look(self) -> Contents:
        if not self._watcher:
            self._watcher = internals.connect(self.db)
        # The first look settles whether the file holds secrets, so it is worth waiting for.
        patience = _PATIENCE_MS if self.contents.schema else 50 * _PATIENCE_MS
        self._watcher.execute(f"pragma busy_timeout = {patience}")
        return watch.look(self._watcher, self._declared, self._path)

    def _adopt(self, found: Contents) -> None:
        was_guarded = (bool(self.private), self.contents.has_restricted)
        if found.layout != self.contents.layout:
            internals.prepare_anew(self.db)
        self.contents, self._was_store = found, self._was_store or found.is_store
        if found.layout:
            self.private = found.layout.private
        elif isinstance(found.refusal, Refused):
            # A schema that we no longer recognise still holds the same secrets.
            self.private = found.refusal.private or self.private
        self.generation += (bool(self.private), found.has_restricted) > was_guarded

    def _start_afresh(self, path: str) -> None:
        self._reopen(path)
        self._is_suspended, self.contents = False, Contents()
        try:
            found = self._look()
        except sqlite3.DatabaseError as error:
            if self._was_store:  # any other database is Datasette's to report
                self._reopen(None)
                self.outage = sql.why_unopenable(Path(path), error).replace(path, Path(path).name)
            return
        self.outage, self.private = None, ""
        self._adopt(found)

    async def _suspend(self, problem: str) -> None:
        was_serving, self.outage, self._is_suspended = not self.outage, problem, True
        if was_serving:
            await self._alone(partial(self._reopen, None))

    async def reattach(self) -> None:
        """For the database that --crossdb attaches every file to."""
        await self._alone(partial(self._reopen, None))

    def _reopen(self, path: str | None) -> None:
        self._let_go()
        internals.reopen(self.db, path, *self._options)
        self._watcher = None

    async def _alone(self, change: Callable[[], None]) -> None:
        """With no statement running, and none let in until it is done."""
        async with self._reopening:
            self.generation += 1
            self.reopenings += 1
            if self._in_hand:
                await asyncio.wait(self._in_hand)
            await asyncio.to_thread(change)
