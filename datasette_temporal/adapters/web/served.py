"""One of Datasette's databases: whether it is a store just now, and the way to read it."""

import asyncio
import contextvars
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from datasette.database import QueryInterrupted

from ...core.errors import TemporalError
from ...core.model import Audience
from ...db.driver import sqlite3
from ...layouts import Layout
from ...store.reader import Reader
from ...store.session import Progress
from ...store.state import Store
from .. import settings
from ..sql import deferred, held
from ..sql.statement import Statement, running
from . import internals, visits
from .following import Follower

Result = TypeVar("Result")

PAGE_PATIENCE_SECONDS = 2.0
_LARGE_BYTES = 100_000_000
# A read of derived tables may wait, which must hold neither Datasette's threads nor asyncio's.
_WAITING_THREADS = ThreadPoolExecutor(32, "temporal")


class Served:
    def __init__(self, db: Any) -> None:
        self.db = db
        try:
            self.settings = settings.settings(db.ds.config or {}, db.name)
        except TemporalError:  # which stops start-up
            self.settings = settings.Settings(True, {})
        self.reader = Reader(
            partial(internals.connect, db),
            self.settings.declared,
            db.ds.setting("sql_time_limit_ms"),
            f"{db.ds.urls.database(db.name)}/-/temporal",
            "followed" if db.is_mutable else "impossible",
            _fetch_common_word,
        )
        self.file = Follower(db, self.settings.declared, self.reader.close)
        # What Datasette was last set up for, by lifecycle.keep_up.
        self.setting_up = asyncio.Lock()
        self.installed: Layout | None = None
        self.reopenings_seen = 0
        self.queries: frozenset[str] = frozenset()
        internals.intercept(db, "execute", self._execute)
        internals.intercept(db, "execute_fn", lambda run, fn: self.file.use(partial(run, fn)))
        internals.intercept(db, "close", self._close)

    @property
    def layout(self) -> Layout | None:
        return self.file.contents.layout

    @property
    def is_store(self) -> bool:
        return self.file.contents.is_store or bool(self.file.outage or self.file.private)

    @property
    def is_protected(self) -> bool:
        has_secrets = self.file.private or self.file.contents.has_restricted
        return self.settings.protect and bool(has_secrets)

    def audience(self, actor: Any) -> Audience:
        sees_all = not self.settings.protect or visits.is_owner(self.db.ds, actor)
        return Audience.OWNER if sees_all else Audience.VISITOR

    async def read(self, actor: Any, answer: Callable[[Store], Result]) -> Result:
        def opened() -> Result:
            if self.file.outage:
                raise TemporalError(self.file.outage)
            try:
                return self.reader.answer(self.audience(actor), answer)
            except sqlite3.DatabaseError as error:
                raise TemporalError(f"SQLite could not read the store: {error}.") from error

        if self.reader.pool.derives:
            in_thread = partial(asyncio.get_running_loop().run_in_executor, _WAITING_THREADS)
            return await self.file.use(partial(in_thread, contextvars.copy_context().run, opened))
        return await self.db.execute_fn(lambda _: opened())

    async def read_or_progress(
        self, actor: Any, answer: Callable[[Store], Result]
    ) -> Result | Progress:
        """For a person, who would rather see that the store is being derived than wait for it."""
        until, reading = time.monotonic() + PAGE_PATIENCE_SECONDS, None
        while not (reading and reading.done()):
            progress = self.reader.pool.progress(self.audience(actor))
            if progress and not progress.is_repeat and time.monotonic() >= until:
                return progress
            # A page that keeps reloading must not leave a reader behind each time.
            if not reading and (not progress or progress.is_repeat):
                reading = asyncio.ensure_future(self.read(actor, answer))
                reading.add_done_callback(lambda left: left.cancelled() or left.exception())
            await (asyncio.wait([reading], timeout=0.05) if reading else asyncio.sleep(0.05))
        return reading.result()

    def prepare(self) -> None:
        """Begin deriving, or loading a large store's arrays, for those who can ask."""
        if not self.layout:
            return
        is_derived = self.file.contents.has_restricted or not self.layout.keeps_tables
        if is_derived or self.file.size > _LARGE_BYTES:
            for actor in ({"id": "root"}, None):
                self.reader.pool.prepare(self.audience(actor))

    def _close(self, close: Callable[[], None]) -> None:
        self.reader.pool.rest()  # Datasette is about to close our connections too
        close()

    def statement(self) -> Statement:
        return Statement(self.audience(visits.actor()), self.reader)

    async def _execute(self, run: internals.Call, sql: str, *rest: Any, **options: Any) -> Any:
        """Announces each statement to our SQL functions, and raises their errors as its own."""
        may_ask = "temporal_" in sql.lower() and not held.of_request.get()
        if self.layout and may_ask:
            deferred.load()  # before the statement's clock starts
        if self.layout and self.reader.pool.derives and may_ask:
            with suppress(TemporalError):  # so that deriving is not on the statement's clock
                await self.read(visits.actor(), lambda store: None)

        async def announced() -> Any:
            statement = self.statement()
            running.set(statement)
            try:
                results = await run(sql, *rest, **options)
            except (QueryInterrupted, sqlite3.DatabaseError):
                if not statement.error:
                    raise
            finally:
                statement.close()
            if statement.error:
                raise sqlite3.OperationalError(str(statement.error))
            return results

        return await self.file.use(announced)


def _fetch_common_word(store: Store) -> bool:
    from ...queries import common_words  # which start-up need not wait for

    return common_words.fetch_next(store)


def of(db: Any) -> Served:
    return internals.kept_on(db, lambda: Served(db))


async def find(datasette: Any, name: str) -> Served | None:
    """None unless that database is a store."""
    if name not in datasette.databases:
        return None
    served = of(datasette.databases[name])
    await served.file.refresh()
    return served if served.is_store else None


async def stores(datasette: Any) -> list[Served]:
    return [served for name in list(datasette.databases) if (served := await find(datasette, name))]
