"""Erase a page's whole history from a native store."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import Missing, TemporalError
from ..core.instants import FAR_US
from ..core.model import Audience, Version
from ..db import sql
from ..db.driver import sqlite3
from ..db.progress import working
from ..layouts import native
from ..layouts.native import INDEXED_COLUMNS
from ..queries import versions
from ..store import ledger
from ..store.reader import open_file
from ..store.state import Store
from . import purge_secret, purged_pages, unread
from .purged_pages import PurgedPages
from .target import empty_log, open_native


@dataclass(frozen=True)
class Doomed:
    """Every version of one page. It has none if the page was purged before."""

    versions: list[Version]
    namesakes: int = 0  # other pages that once had the same key, and stay


def find(path: Path, key: str, scope: str) -> Doomed:
    with open_file(path, Audience.OWNER, scope=scope) as store:
        if not native.recognize(store.conn):
            raise TemporalError(
                f"Only a native store can be purged, and {path} is read in place as "
                f"{store.layout.name}. Delete the page with the program that wrote it."
            )
        purged = purged_pages.load(store.conn)
        try:
            member = versions.by_key(store, key, FAR_US)
        except Missing:
            if purged and purged.had_key(key):
                return Doomed([])
            raise
        others = store.value(
            """
            select count(distinct chain) - 1 from windows w
            where (stem, key, scope) = (select stem, key, scope from windows where version = :v)
            """,
            v=member.number,
        )
        found = versions.load(store, versions.chain_numbers(store, member.chain))
        return Doomed(list(found.values()), others)


def purge(path: Path, doomed: Doomed) -> None:
    """With no versions, it only finishes a purge that was cut short."""
    with open_native(path, create=False) as conn, working(conn, "Erasing"):
        conn.execute("pragma secure_delete = on")
        if doomed.versions:
            with sql.transaction(conn):
                secret = purge_secret.of(conn) or purge_secret.establish(conn, path)
                _erase(conn, PurgedPages(conn, secret), doomed.versions[-1].id)
        conn.execute("vacuum")
        empty_log(conn)


def forget(path: Path) -> None:
    """Stop recognising purged pages. That a scope has had a purge stays on record."""
    with open_native(path, create=False) as conn, sql.transaction(conn):
        scopes = conn.execute("select distinct scope from purged").fetchall()
        for table in purged_pages.TABLES:
            conn.execute(f"delete from {table}")
        conn.executemany("insert into purged (scope, digest) values (?, '')", scopes)


def explainer(store: Store, scope: str) -> Callable[[str, int, Iterable[str]], bool | None]:
    """Tells whether a purge accounts for an absent version, or None if there is no telling.

    It takes the version's key and start, and those keys of its page that a purge may have had.
    """
    marks = store.column("select digest from main.purged where scope = :scope", scope=scope)
    try:
        purged = purged_pages.load(store.conn) if marks else None
    except purge_secret.NoSecret:
        return lambda *_: None
    has_versions = native.has_passages(store.conn)

    def explains(key: str, at_us: int, keys: Iterable[str]) -> bool | None:
        if purged and has_versions and purged.had_version(scope, key, at_us):
            return True
        if purged and any(purged.had_key(each, scope) for each in keys):
            return True
        return None if "" in marks else False

    return explains


def _erase(conn: sqlite3.Connection, purged: PurgedPages, member_id: str) -> None:
    rows = conn.execute(
        """
        select w.version, s.name, w.key, w.valid_from, w.valid_to, v.title
        from windows w join versions v using (version) join scopes s using (scope)
        where w.chain = (select chain from windows where id = ?) order by w.version
        """,
        [member_id],
    ).fetchall()
    _, scope, _, _, end, _ = rows[-1]
    erased = {"numbers": json.dumps([row[0] for row in rows]), "scope": scope}
    theirs = "version in (select value from json_each(:numbers))"
    # A range never leaves its chain.
    their_passages = f"passage in (select passage from passages where first_{theirs})"
    # First, so that the index can tell the page's own words from those that others have.
    conn.execute(
        f"""
        insert into passages_fts (passages_fts, rowid, {INDEXED_COLUMNS})
        select 'delete', passage, {INDEXED_COLUMNS} from passage_texts where {their_passages}
        """,
        erased,
    )
    # A deleted word stays in the index until its segments are merged.
    conn.execute("insert into passages_fts (passages_fts) values ('optimize')")
    text = "select header, body, sha256 from versions where version = ?"
    for row in rows:
        seen = purged_pages.sighting(*row[1:4], *conn.execute(text, row[:1]).fetchone())
        purged.remember(seen)
    # An unreadable page may have moved on from its last version's key.
    now_at = [k for k, page in unread.standing(conn, scope).items() if page.last_id == member_id]
    if now_at:
        purged.follow(seen._replace(key=now_at[0]))
        conn.execute("delete from warnings where (scope, key) = (?, ?)", [scope, now_at[0]])
    elif end is None:
        purged.follow(seen)
    _drop_subjects(conn, purged, {row[2] for row in rows}, {row[5] for row in rows}, erased)
    for statement in (
        f"""
        delete from warnings
        where scope = :scope and key in (
            select key from windows where {theirs} union select id from windows where {theirs}
        )
        """,
        f"delete from passage_texts where {their_passages}",
        *(
            f"delete from {table} where first_{theirs}"
            for table in ("passages", "placements", "link_ranges")
        ),
        *(
            f"delete from {t} where {theirs}"
            for t in ("contents", "windows", "entity_links", "credits", "moves")
        ),
    ):
        conn.execute(statement, erased)
    drop_leftovers(conn)
    ledger.rebuild(conn)


def _drop_subjects(
    conn: sqlite3.Connection,
    purged: PurgedPages,
    keys: set[str],
    titles: set[str],
    erased: dict[str, str],
) -> None:
    """A commit that touched other pages too keeps its subject, unless that names this one."""
    for key in keys:
        purged.note_names(key, titles)
    for table, number, theirs in (
        ("commits", "number", "recorded_by from windows"),
        ("commits", "number", "retracted_by from windows"),
        ("writers", "writer", "writer from credits"),
        ("writers", "writer", "writer from windows join writers using (recorded_by)"),
        ("writers", "writer", "writer from windows join writers r on r.recorded_by = retracted_by"),
    ):
        for row, subject in conn.execute(
            f"""
            select {number}, subject from {table} where subject not null and {number} in (
                select {theirs} where version in (select value from json_each(:numbers))
            )
            """,
            erased,
        ).fetchall():
            if any(purged.is_named_in(subject, key, titles) for key in keys):
                conn.execute(f"update {table} set subject = null where {number} = ?", [row])


def drop_leftovers(conn: sqlite3.Connection) -> None:
    """What only purged versions referred to. The subject of a commit may quote its page."""
    conn.execute("delete from entities where entity not in (select entity from entity_links)")
    conn.execute("""
        delete from entity_edges
        where name not in (select name from entities) or other not in (select name from entities)
    """)
    conn.execute("""
        update writers set author = null, subject = null, co_authors = null
        where writer not in (select writer from credits)
    """)
    conn.execute("""
        update commits set author = null, subject = null where number not in (
            select recorded_by from windows where recorded_by is not null
            union select retracted_by from windows where retracted_by is not null
        )
    """)
