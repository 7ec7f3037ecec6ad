"""Copy any store into a native one, leaving out everything private."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..core.errors import TemporalError
from ..core.instants import now_us
from ..core.model import WITHHELD, Audience
from ..db import files, sql
from ..db.driver import sqlite3
from ..db.progress import working
from ..layouts import native
from ..queries import versions
from ..queries.coverage import coverage
from ..store.reader import open_file
from ..store.state import Store
from ..text.linking import Link
from . import habitats, purge, purged_copies, purged_pages, refill, target, unread
from .purge_secret import digest
from .texts import Content, Head
from .writer import Outcome, back_notices, left_out_notices

_KEPT_SCOPE = "in (select name from scopes)"


def copy_store(source: Path, output: Path, declared: Mapping[str, Any] | None = None) -> Outcome:
    """The copy is built beside `output`, and takes its place in one step."""
    identity = digest("path", str(source.resolve()))
    with files.draft_of(output) as draft:
        with open_file(source, Audience.VISITOR, declared) as store:
            purged = _has_purges(source, output, identity)
            with target.open_native(draft, create=True) as conn:
                # A draft that fails is thrown away, so it needs no journal.
                conn.execute("pragma journal_mode = off")
                with sql.transaction(conn):
                    left_out, back = _carry_purges(store, output, conn) if purged else ([], [])
                    with working(store.conn, "Copying"):
                        _fill(store, conn, [window.version for window in left_out])
                        _name_authors(store, conn)
                        _describe(store, conn, source.name, identity)
                    count = _write_texts(store, conn)
                if purged:
                    purge.drop_leftovers(conn)
                    conn.execute("vacuum")
                conn.execute("pragma journal_mode = wal")
            warnings = coverage(store).warnings
            names = [f"{w.key} in {w.scope}" if len(store.scopes) > 1 else w.key for w in left_out]
        _publish(draft, output)
    return Outcome(count, warnings=warnings, notices=left_out_notices(names) + back_notices(back))


def _write_texts(store: Store, copy: sqlite3.Connection) -> int:
    known = habitats.of_sources(store.rows("select scope, name, path from sources"))
    rereading = known if store.layout.links_from == "patterns" else None
    return refill.write_texts(copy, partial(_content, store), _links(store), rereading)


def _content(store: Store, number: int) -> Content:
    old, title, key, frontmatter, *rest = store.row(
        """
        select n.old, d.title, w.key, d.frontmatter, d.authority, d.sha256
        from numbers n cross join windows w on w.version = n.old
        cross join documents d on d.version = n.old where n.new = :number
        """,
        number=number,
    )
    header, body = versions.text(store, old)
    return Content(Head(title, key, frontmatter, header), body, *rest)


def _links(store: Store) -> Callable[[int], set[Link]]:
    """Listed once, since a layout need not be able to look up one version's."""
    store.conn.execute("""
        create temp table copied_links as select n.new, l.type, l.scope, l.target, l.stem
        from page_links l cross join numbers n on n.old = l.version
    """)
    store.conn.execute("create index temp.copied_links_new on copied_links (new)")
    of_version = "select type, scope, target, stem from copied_links where new = :number"
    return lambda number: set(map(Link._make, store.rows(of_version, number=number)))


def _has_purges(source: Path, output: Path, identity: str) -> bool:
    """Refuse any `output` but an earlier copy of this store, and say if it has had a purge."""
    if files.is_vacant(output):
        return False
    if output.samefile(source):
        raise TemporalError(f"{output} is the source itself. Name a new file.")
    with closing(sql.connect(output)) as conn:
        copied = (
            native.recognize(conn)
            and conn.execute("select name, identity from sources where scope = ''").fetchone()
        )
        if not copied:
            raise TemporalError(
                f"{output} exists and is not a copy of a store, so it was left as it is."
            )
        if copied[1] != identity:
            raise TemporalError(
                f"{output} is a copy of another store ({copied[0]}), or of this one at another "
                "path, so it was left as it is. Delete it, or name a new file."
            )
        return bool(conn.execute("select 1 from purged").fetchone())


def _carry_purges(
    store: Store, output: Path, copy: sqlite3.Connection
) -> tuple[list[purged_copies.Window], list[str]]:
    """Give the new copy the earlier one's marks. Returns what to leave out, and keys now back."""
    with target.open_native(output, create=False) as earlier, sql.transaction(earlier):
        purged = purged_pages.load(earlier)
        left_out = purged_copies.left_out(store, earlier, purged) if purged else []
        for table in purged_pages.TABLES:
            _insert(copy, table, earlier.execute(f"select * from {table}"))
        earlier.rollback()
    return left_out, list(purged.keys_back) if purged else []


def _insert(copy: sqlite3.Connection, table: str, rows: sqlite3.Cursor) -> None:
    verb = "insert or ignore" if table == "warnings" else "insert"
    values = ", ".join("?" * len(rows.description))
    copy.executemany(f"{verb} into {table} values ({values})", rows)


def _fill(store: Store, copy: sqlite3.Connection, left_out: list[int]) -> None:
    conn = store.conn
    # Numbered in time order, so that a search can cut off the future by number.
    conn.execute("create temp table numbers (new integer primary key, old integer, chain integer)")
    conn.execute(
        """
        insert into numbers (old, chain) select version, chain from windows
        where version not in (select value from json_each(?)) order by valid_from, version
        """,
        [json.dumps(left_out)],
    )
    conn.execute("create index temp.numbers_old on numbers (old)")
    conn.execute("create index temp.numbers_chain on numbers (chain)")
    windows = "numbers n cross join windows w on w.version = n.old"
    links = "numbers n cross join entity_links l on l.version = n.old"
    lost_ids = f"select id from windows except select id from {windows}"
    for table, statement in {
        "scopes (scope, name, timeline)": "select scope, name, timeline from scopes",
        "commits": "select * from commits",
        "observations": "select * from observations",
        "writers": "select * from writers",
        "repositories": "select * from repositories",
        "credits": "select new, role, writer, lines from credits join numbers on old = version",
        "moves": "select new, kept from moves join numbers on old = version",
        "windows": f"""
            select n.new, w.valid_from, w.valid_to, w.expires_at, w.archived_at, w.scope, 0,
                (select min(new) from numbers where chain = n.chain),
                (select new from numbers where old = w.successor),
                w.ending, w.end_unknown, w.edited_at, 0,
                w.recorded_by, w.retracted_by, w.stem, w.key, w.id, w.missing_successor
            from {windows}
        """,
        "entity_links": f"select n.new, l.entity, l.valid_from, l.valid_to from {links}",
        "entities": f"select * from entities where entity in (select l.entity from {links})",
        "entity_edges": f"select * from entity_edges where scope {_KEPT_SCOPE}",
        "warnings": f"""
            select scope, coalesce(key, ''), kind, message from warnings
            where scope {_KEPT_SCOPE}
                and key not in (select key from windows except select key from {windows})
                and key not in ({lost_ids})
                and kind not in (select '{unread.STANDING}' || id from ({lost_ids}))
        """,
    }.items():
        _insert(copy, table, conn.execute(statement))


def _name_authors(store: Store, copy: sqlite3.Connection) -> None:
    """A native store keeps them in commits, so each name gets one with no hash, as removers do."""

    @cache
    def commit_of(scope: int, author: str) -> int | None:
        named = "insert into commits (scope, at, author) values (?, 0, ?)"
        return copy.execute(named, [scope, author]).lastrowid

    written = """
        select n.new, w.scope, d.author from numbers n cross join windows w on w.version = n.old
        cross join documents d on d.version = n.old where d.author != ?
    """
    for version, scope, author in store.conn.execute(written, [WITHHELD]):
        recorded = "update windows set recorded_by = ? where version = ?"
        copy.execute(recorded, [commit_of(scope, author), version])


def _describe(store: Store, copy: sqlite3.Connection, name: str, identity: str) -> None:
    """A copy carries its source's caveats with it."""
    # It has an index of its own, whatever state its source's is in.
    covered = coverage(replace(store, layout=replace(store.layout, fts=None, lost_index="")))
    copy.execute(
        "insert into sources values ('', ?, ?, ?, '', ?, ?)",
        [
            store.layout.name,
            name,
            identity,
            now_us(),
            json.dumps(covered.notes + covered.unfinished),
        ],
    )


def _publish(draft: Path, output: Path) -> None:
    if files.is_vacant(output):
        files.put_in_place(draft, output)
        return
    # A server keeps reading a file that was renamed away, so the pages are replaced instead.
    with closing(sql.connect(draft)) as new, closing(sql.connect(output, "rw")) as old:
        sql.copy_pages(new, old)
        target.empty_log(old)
