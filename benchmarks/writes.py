"""The first answer after a write to a store that is read in place, beside deriving everything."""

import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

from datasette_temporal import open_store
from datasette_temporal.core.model import Audience
from datasette_temporal.db.driver import sqlite3
from datasette_temporal.questions import Questions
from datasette_temporal.store.reader import open_file

from .history import WORDS, question
from .measure import Refused, heading, ms, row, seconds, serving
from .targets import report
from .workspace import Workspace

# Each replaces the version numbered :old at the second :at, as the store's own program would.
_WRITES = {
    "ai-memory": """
        update pages set is_latest = 0, valid_to = :at * 1000000 where rowid = :old;
        update entity_page_links set superseded_at = :at * 1000000
        where page_id = (select id from pages where rowid = :old);
        insert into pages select randomblob(16), workspace_id, project_id, path, title, tier, body,
            frontmatter_json, 1, id, 0, valid_to, valid_to, null, path_search, null, valid_to, null
        from pages where rowid = :old;
        insert into pages_fts (rowid, title, body, path_search)
        select rowid, title, body, path_search from pages order by rowid desc limit 1
    """,
    "mnemo": """
        update memories set valid_to = datetime(:at, 'unixepoch'), superseded_by = 'new' || :at
        where rowid = :old;
        insert into memories select superseded_by, content, category, tags, valid_to, valid_to,
            valid_to, null, valid_to, null, null
        from memories where rowid = :old;
        insert into memories_fts (rowid, content, tags)
        select rowid, content, tags from memories order by rowid desc limit 1
    """,
    "mem0": """
        insert into history select 'new' || :at, memory_id, new_memory, 'now ' || new_memory,
            'UPDATE', created_at, datetime(:at, 'unixepoch'), 0, null, null
        from history where rowid = :old
    """,
    "declared": """
        insert into revisions (slug, saved_at, tags, body)
        select slug, datetime(:at, 'unixepoch'), tags, body from revisions where rowid = :old
    """,
}
_UNRELATED = "insert into sessions values (:at)"
_LATER = 1_790_000_000


def measure_all(space: Workspace, sizes: list[int], rng: random.Random) -> None:
    size = min(sizes, key=lambda size: abs(size - 100_000))
    title = f"The first answer after a write, {size:,}"
    heading(title, "Work", "Ours", "Deriving everything", "Speed-up", "Median pair", "Target")
    for kind in _WRITES:
        path = _writable(space, kind, size, "wal")
        with open_store(path) as store, closing(sqlite3.connect(path)) as writer:
            store.search(question(rng))
            for work, statements in (("a new version", _WRITES[kind]), ("unrelated", _UNRELATED)):
                pairs = []
                for _ in range(3):
                    baseline = seconds(_derive_everything, path, question(rng))
                    for _ in range(3):
                        _write(writer, statements, size, rng)
                        pairs.append((seconds(store.search, question(rng)), baseline))
                report(f"{kind}, {work}", pairs, 10 if size == 100_000 else None)
    title = "A writer with no write-ahead log"
    heading(title, "Store", "Questions", "Writes", "Median wait", "Longest wait")
    for kind, statements in _WRITES.items():
        for name, has_slow in (("quick", False), ("quick and slow", True)):
            path = _writable(space, kind, size, "delete")
            waits = _waits(path, statements, size, has_slow, rng)
            row(kind, name, len(waits), ms(median(waits)), ms(max(waits)))


def _writable(space: Workspace, kind: str, size: int, journal: str) -> Path:
    path = shutil.copyfile(space.generated(kind, size), space.fresh("written.db"))
    with closing(sqlite3.connect(path)) as conn:
        conn.executescript(f"pragma journal_mode = {journal}; create table sessions (at)")
    return path


def _write(conn: sqlite3.Connection, statements: str, size: int, rng: random.Random) -> None:
    values = {"old": rng.randrange(1, size), "at": _LATER + conn.total_changes}
    with conn:
        for statement in statements.split(";"):
            conn.execute(statement, values)


def _derive_everything(path: Path, q: str) -> None:
    """As a command does, which keeps no copy to compare later."""
    with open_file(path, Audience.OWNER) as store:
        Questions.search.answer(store, Questions.search.read({"q": q}))


def _waits(
    path: Path, statements: str, size: int, has_slow: bool, rng: random.Random
) -> list[float]:
    """From start-up on, while three clients ask without a pause."""

    def ask(is_slow: bool) -> None:
        while not is_over.is_set():
            if is_slow:
                with suppress(Refused):  # it may pass the time limit
                    server.json("/phrase", q=WORDS.items[rng.randrange(100, 300)])
            else:
                server.json("/snapshot")

    with serving(path) as server, closing(sqlite3.connect(path, timeout=60)) as writer:
        writer.execute("pragma synchronous = off")
        is_over, waits = threading.Event(), []
        with ThreadPoolExecutor(3) as threads:
            clients = [threads.submit(ask, is_slow) for is_slow in (False, False, has_slow)]
            try:
                for _ in range(30):
                    waits.append(seconds(_write, writer, statements, size, rng))
                    time.sleep(rng.uniform(0.1, 1))
            finally:
                is_over.set()
        for client in clients:
            client.result()
    return waits
