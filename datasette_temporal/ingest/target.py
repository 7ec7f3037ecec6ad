"""Open a native store for writing."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from .. import sql
from ..errors import TemporalError
from ..layouts import native
from ..store import fts_sizes

_PAGE_CACHE_KB = 48_000


def digest(kind: str, value: str) -> str:
    """Stands for a path, key or id that the store must recognise but must not hold."""
    return hashlib.sha256(f"{kind}:{value}".encode(errors="backslashreplace")).hexdigest()[:32]


@contextmanager
def open_native(path: Path, create: bool) -> Iterator[sqlite3.Connection]:
    """Brings the store up to this release's format. Any other database is left untouched."""
    if path.exists() or not create:
        with closing(sql.connect_to_inspect(path)) as conn:
            if not native.recognize(conn) and (sql.table_names(conn) or not create):
                raise TemporalError(
                    f"{path} is not a native store, so it was left as it is. "
                    "Only a store that `datasette temporal import` made can be written to."
                )
    with closing(sql.connect(path, "rwc")) as conn:
        conn.execute("pragma journal_mode = wal")
        conn.execute("pragma synchronous = normal")
        conn.execute(f"pragma cache_size = -{_PAGE_CACHE_KB}")
        conn.create_function("row_tokens", 1, fts_sizes.row_tokens, deterministic=True)
        db = Database(conn, execute_plugins=False)
        if native.migrations.pending(db):
            with sql.transaction(conn):
                native.migrations.apply(db)
        yield conn
        # A reader may keep the log in use; it is then emptied by a later write.
        conn.execute("pragma busy_timeout = 500")
        conn.execute("pragma wal_checkpoint(truncate)")


def index_text(conn: sqlite3.Connection, first: int) -> None:
    """Add the versions numbered from `first` to the full-text index. It calls no Python."""
    conn.execute(
        """
        insert into versions_fts (rowid, title, key, header, body, forms)
        select version, title, key, header, body, forms from versions where version >= ?
        """,
        [first],
    )
    # A savepoint makes FTS5 write out what it has gathered in memory.
    conn.execute("savepoint flush")
    conn.execute("release flush")


def count_tokens(conn: sqlite3.Connection, first: int) -> None:
    conn.execute(
        """
        update windows
        set tokens = row_tokens((select sz from versions_fts_docsize where id = version))
        where version >= ?
        """,
        [first],
    )


def empty_log(conn: sqlite3.Connection) -> None:
    """Erased text stays in the file and its log until a checkpoint has run to the end."""
    if conn.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
        raise TemporalError(
            "The change is made, but another program is still reading the old state, so erased "
            "text remains in the file. Run the same command again once it has finished."
        )
