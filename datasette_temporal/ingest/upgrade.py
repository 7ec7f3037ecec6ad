"""Bring a native store to this release's format."""

from functools import partial
from pathlib import Path

from sqlite_utils import Database

from ..db import sql
from ..db.driver import sqlite3
from ..layouts import FullText, Step, lost_index, native
from ..layouts.steps import row_count
from ..text.linking import Link
from . import habitats, packing, past_moves, purge_secret, refill
from .texts import Content, Head

_MOST_FREE_SHARE = 0.25


def steps(conn: sqlite3.Connection, store: Path) -> list[Step]:
    """What `migrate` has to do to a store. None of it concerns any other layout."""
    if not native.recognize(conn):
        return []
    rows = row_count(conn, "windows")
    found = []
    if native.pending_steps(conn):
        name = (
            "Prepare for quicker search" if native.has_passages(conn) else "Keep each passage once"
        )
        found.append(Step(name, rows, lambda db: apply(db.conn, store)))
    if found or is_bloated(conn):
        found.append(Step("Give back the free space", rows, _compact, is_atomic_alone=True))
    return found


def apply(conn: sqlite3.Connection, store: Path) -> None:
    """The caller owns the transaction, so a reader or a kill finds one format or the other.

    `store` is where the result will be, which for a draft is not where it is.
    """
    db = Database(conn, execute_plugins=False)
    if native.has_passages(conn):
        native.migrations.apply(db)
        return
    # The old tables hold nothing that is being erased, and some builds would zero them all.
    conn.execute("pragma secure_delete = off")
    _drop_index(db, "versions_fts")  # which may be too damaged for the step to alter its table
    native.migrations.apply(db)
    past_moves.join(conn)  # first, since passages and links follow the chains
    known = habitats.of_sources(conn.execute("select scope, name, path from sources"))
    refill.write_texts(conn, partial(_content, conn), partial(_links, conn), known)
    conn.execute("drop table whole_versions")
    conn.execute("drop table whole_version_links")
    _key_purges(conn, store)


def _key_purges(conn: sqlite3.Connection, store: Path) -> None:
    if not (marks := conn.execute("select scope, digest, content from purged").fetchall()):
        return
    seal = purge_secret.establish(conn, store).seal
    conn.execute("pragma secure_delete = on")
    conn.execute("delete from purged")
    conn.executemany(
        "insert into purged values (?, ?, ?, null)",
        ((scope, seal(digest), content and seal(content)) for scope, digest, content in marks),
    )
    conn.execute("pragma secure_delete = off")


def _compact(db: Database) -> None:
    packing.keep_up(db.conn)
    sql.compact(db.conn)


def _drop_index(db: Database, index: str) -> None:
    if index in sql.table_names(db.conn) and not lost_index.opens(db.conn, index):
        lost_index.forget(db, index)
    for table in sorted(FullText(index).tables):
        db.execute(f"drop table if exists {table}")


def is_bloated(conn: sqlite3.Connection) -> bool:
    """As an upgrade leaves the file, if it is killed before it can compact it."""
    free, pages = (
        conn.execute(f"pragma {name}_count").fetchone()[0] for name in ("freelist", "page")
    )
    return bool(free > max(pages * _MOST_FREE_SHARE, 100))


def _content(conn: sqlite3.Connection, version: int) -> Content:
    row = conn.execute(
        """
        select title, key, frontmatter, header, body, authority, sha256
        from whole_versions where version = ?
        """,
        [version],
    ).fetchone()
    return Content(Head(*row[:4]), *row[4:])


def _links(conn: sqlite3.Connection, version: int) -> set[Link]:
    of_version = "select type, scope, target, stem from whole_version_links where version = ?"
    return set(map(Link._make, conn.execute(of_version, [version])))
