"""Write a source's events in batches. A transaction always ends between two commits."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field

from ..core.errors import TemporalError
from ..core.instants import now_us
from ..core.model import UNFINISHED
from ..db import sql
from ..db.driver import sqlite3
from ..store import ledger
from . import rereading, tagging, texts
from .events import Commit, Event
from .habitats import NONE, Habitats
from .link_ranges import LinkRanges
from .link_reading import Linked, LinkReader
from .recorder import Recorder
from .second_process import SecondProcess

_BATCH_BYTES = 6_000_000
_EVENT_BYTES = 1500
_GROWTH_PER_COMMIT = 1.04


@dataclass(frozen=True)
class Source:
    kind: str
    name: str
    identity: str
    path: str


@dataclass(frozen=True)
class Outcome:
    versions: int = 0
    changes: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    recredited: int = 0  # versions from earlier imports whose authors it changed


@dataclass(frozen=True)
class Progress:
    """How far a scope has got."""

    source: Source | None
    commits: int
    last_hash: str | None
    last_at_us: int | None


@dataclass(frozen=True)
class _Rest:
    """What a batch still has to write once its events are applied."""

    linked: Iterator[Linked]
    unindexed: texts.Unindexed
    first: int  # of its versions
    closed: list[int]


def progress(conn: sqlite3.Connection, scope: str) -> Progress:
    if copy := conn.execute("select name from sources where scope = ''").fetchone():
        raise TemporalError(
            f"This store is a copy of {copy[0]}, and the next copy would replace whatever was "
            "added to it. Import into a store of its own."
        )
    source = conn.execute(
        "select kind, name, identity, path from sources where scope = ?", [scope]
    ).fetchone()
    commits, last_at, last_hash = conn.execute(
        """
        select count(*), max(at),
            (select hash from commits where scope = s.scope and hash not null order by number desc)
        from scopes s join commits using (scope) where s.name = ?
        """,
        [scope],
    ).fetchone()
    (observed,) = conn.execute(
        "select max(last_at) from scopes join observations using (scope) where name = ?", [scope]
    ).fetchone()
    last_at = last_at if observed is None else observed
    # An import that recorded nothing does not claim the scope for its source.
    return Progress(None if last_at is None else Source(*source), commits, last_hash, last_at)


def require_same_source(before: Progress, source: Source, scope: str) -> None:
    known = before.source
    if known and (known.kind, known.identity) != (source.kind, source.identity):
        raise TemporalError(
            f"The scope {scope!r} holds another source (the {known.kind} source {known.name!r}), "
            "and mixing two would retract pages that nobody removed. "
            "Give this one its own --scope, or its own store."
        )
    if known and known.path != source.path:
        was = f"with --path {known.path}" if known.path else "without --path"
        raise TemporalError(
            f"The scope {scope!r} was imported {was}, and another part of the tree is another "
            "source. Import it the same way, or give this one its own --scope."
        )


def write(
    conn: sqlite3.Connection,
    scope: str,
    source: Source,
    events: Iterable[Event],
    habitats: Habitats = NONE,
    is_routine: bool = False,
) -> Outcome:
    """While SQLite indexes and commits one batch, Python reads and parses the next, and a
    second process reads links.

    A routine write is one commit of a watch. If it is cut short, the gap says so.
    """
    second, ranges = SecondProcess(), LinkRanges(conn)
    with sql.transaction(conn):
        recorder = Recorder(conn, scope, rereading.adopt(conn, scope, habitats), LinkReader(second))
        if not is_routine:
            _note_start(conn, scope, source)
    with closing(second), sql.transaction(conn), ThreadPoolExecutor(1) as worker:
        start = committed = recorder.next_version
        finishing = None
        for batch, ends_a_commit in _batches(events):
            if finishing:
                finishing.result()
            if not conn.in_transaction:
                conn.execute("begin immediate")
            first = recorder.next_version
            for event in batch:
                if isinstance(event, Commit):
                    recorder.begin(event)
                else:
                    recorder.apply(event)
            batch.clear()
            # A commit rewrites index pages all over the file, so a larger store takes fewer.
            commits = ends_a_commit and recorder.next_version >= committed * _GROWTH_PER_COMMIT
            committed = recorder.next_version if commits else committed
            rest = _Rest(
                recorder.links.take(), recorder.texts.flush(), first, recorder.take_closed()
            )
            finishing = worker.submit(_finish, conn, ranges, rest, commits)
        if finishing:
            finishing.result()
        conn.execute(
            "update sources set imported_at = ?, notes = '[]' where scope = ?", [now_us(), scope]
        )
    notices = left_out_notices(recorder.left_out) + [
        f"{key} now has the words of a purged page. The store already held it, so it was "
        "recorded: purge it if it must go."
        for key in recorder.with_purged_words
    ]
    notices += back_notices(recorder.purged.keys_back if recorder.purged else ())
    return Outcome(recorder.next_version - start, recorder.counts, recorder.warnings, notices)


def back_notices(keys: Iterable[str]) -> list[str]:
    return [
        f"The purged key {key} is back, with other words. It was recorded as another page: "
        "purge it if it must go."
        for key in keys
    ]


def left_out_notices(names: Iterable[str]) -> list[str]:
    """For the terminal only: a warning would put the name in the store."""
    return [f"Left out {name}, as a purged page." for name in dict.fromkeys(names)]


def _note_start(conn: sqlite3.Connection, scope: str, source: Source) -> None:
    """Committed first, so that it outlives a failure or a kill. `imported_at` waits for the end."""
    note = (
        f"{UNFINISHED} the latest import of the scope {scope!r} has not finished, so pages and "
        "changes may be missing. Unless it is still running, run it again."
    )
    conn.execute(
        """
        replace into sources values (
            :scope, :kind, :name, :identity, :path,
            coalesce((select imported_at from sources where scope = :scope), 0), :notes
        )
        """,
        {**vars(source), "scope": scope, "notes": json.dumps([note])},
    )


def _finish(conn: sqlite3.Connection, ranges: LinkRanges, rest: _Rest, commit: bool) -> None:
    texts.index(conn, rest.unindexed)
    ledger.add(conn, rest.first, rest.closed)
    entities = {}
    for each in rest.linked:
        ranges.add(each.chain, each.version, each.links)
        entities[each.version] = each.entities
    tagging.add(conn, entities)
    if commit:
        conn.commit()


def _batches(events: Iterable[Event]) -> Iterator[tuple[list[Event], bool]]:
    """Batches, and whether each ends with a whole commit. Only a huge commit is split."""
    batch: list[Event] = []
    size = 0
    for event in events:
        is_commit = isinstance(event, Commit)
        if size > (_BATCH_BYTES if is_commit else 2 * _BATCH_BYTES):
            yield batch, is_commit
            batch, size = [], 0
        batch.append(event)
        size += _EVENT_BYTES
        if not isinstance(event, Commit) and event.page:
            size += len(event.page.body) + len(event.page.header)
    if batch:
        yield batch, True
