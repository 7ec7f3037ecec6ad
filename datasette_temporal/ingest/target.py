"""Open a native store for writing."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..core.errors import TemporalError
from ..db import files, sql
from ..db.driver import sqlite3
from ..layouts import native
from ..text import names
from . import packing, upgrade

_PAGE_CACHE_KB = 110_000


@contextmanager
def open_native(path: Path, create: bool) -> Iterator[sqlite3.Connection]:
    """Brings the store up to this release's format. Any other database is left untouched."""
    if create and files.is_vacant(path):
        files.remove_side_files(path)
    else:
        with closing(sql.connect_to_inspect(path)) as conn:
            if not native.recognize(conn) and (sql.table_names(conn) or not create):
                raise TemporalError(
                    f"{path} is not a native store, so it was left as it is. "
                    "Only a store that `datasette temporal import` made can be written to."
                )
    with closing(sql.connect(path, "rwc")) as conn:
        conn.execute("pragma journal_mode = wal")
        # Some builds zero every freed page. Only a purge needs that, and it asks for it.
        conn.execute("pragma secure_delete = off")
        conn.execute("pragma synchronous = normal")
        conn.execute(f"pragma cache_size = -{_PAGE_CACHE_KB}")
        had_passages = native.has_passages(conn)
        if native.pending_steps(conn):
            with sql.transaction(conn):
                upgrade.apply(conn, path)
        # The first format's unkeyed digests may linger in free space.
        has_old_marks = not had_passages and conn.execute("select 1 from purged").fetchone()
        if has_old_marks or upgrade.is_bloated(conn):
            sql.compact(conn)
        yield conn
        # Packing only scans, and needs the memory for a common word's instances.
        conn.execute(f"pragma cache_size = -{_PAGE_CACHE_KB // 10}")
        packing.keep_up(conn)
        # A reader may keep the log in use; it is then emptied by a later write.
        conn.execute("pragma busy_timeout = 500")
        conn.execute("pragma main.wal_checkpoint(truncate)")


def scope_as_stored(path: Path, scope: str) -> str:
    """A name in another Unicode form must not start a second scope that looks the same."""
    if scope.isascii() or files.is_vacant(path):
        return scope
    with closing(sql.connect_to_inspect(path)) as conn:
        known = conn.execute("select name from scopes") if native.recognize(conn) else []
        return names.as_stored(scope, [name for (name,) in known])


def empty_log(conn: sqlite3.Connection) -> None:
    """Erased text stays in the file and its log until a checkpoint has run to the end."""
    if conn.execute("pragma main.wal_checkpoint(truncate)").fetchone()[0]:
        raise TemporalError(
            "The change is made, but another program is still reading the old state, so erased "
            "text remains in the file. Run the same command again once it has finished."
        )
