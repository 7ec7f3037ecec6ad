"""Give a connection the tables and views that queries use, from a layout's SQL."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from ..db.driver import sqlite3
from ..db.sql import quote
from ..layouts import Layout, audience
from ..layouts.tracking import ITSELF, SEEN, STALE, Watched
from . import boundary, chains, fts_sizes, ledger, mirror, schema, temporary_index

STEPS = ("Reading the store", "Windows", "Chains", "Entities", "Text", "Indexes", "Totals")
# What to keep of each table that a store holds itself, when some of its scopes are hidden.
_KEPT = {
    "scopes": "not restricted",
    "commits": "scope in (select scope from scopes)",
    "windows": "scope in (select scope from scopes)",
    "entities": "scope in (select scope from scopes)",
    "entity_links": "version in (select version from windows)",
}
_STALE_WINDOWS = f"(select * from windows where version in {STALE})"
_LINKED_AT_ONCE = 4000
_NAMED_LINKS = "version, scope, name, valid_from, valid_to"
# Deriving everything is quicker than catching up with more than this share of the versions.
_MOST_STALE_SHARE, _FEW_VERSIONS = 0.25, 1000


def register_functions(conn: sqlite3.Connection) -> None:
    conn.create_function("row_tokens", 1, lru_cache(4096)(fts_sizes.row_tokens), deterministic=True)
    conn.create_function("chain_of", 2, lambda *page: hash(page), deterministic=True)


def clear(conn: sqlite3.Connection) -> None:
    boundary.unseal(conn)
    made = """
        select type, name from temp.sqlite_master where type in ('table', 'view')
        order by sql not like 'create virtual%'
    """
    for kind, name in conn.execute(made).fetchall():
        conn.execute(f"drop {kind} if exists temp.{quote(name)}")
    mirror.discard(conn)


def _definitions(conn: sqlite3.Connection) -> set[str]:
    tables = "select sql from main.sqlite_master where type in ('table', 'view')"
    return {row[0] for row in conn.execute(tables)}


@dataclass
class Derived:
    """The tables hold only what the connection's audience may see, so no query can forget to."""

    conn: sqlite3.Connection
    layout: Layout  # with no `tracking`, unless it is to be used
    hides_scopes: bool
    _watched: tuple[Watched, ...] = ()
    _text: temporary_index.Size | None = None  # if a temporary index was built of it
    _definitions: set[str] = field(default_factory=set)
    _restricted: set[str] = field(default_factory=set)

    def read(self) -> None:
        """With tracking, this is all that must see one state of the file."""
        conn, layout, tracking = self.conn, self.layout, self.layout.tracking
        for statement in schema.TABLES if self._is_derived else ():
            conn.execute(statement)
        conn.execute("create temp table index_is_behind (is_behind)")
        conn.execute("create temp table caveats (message text)")
        boundary.validate(conn, layout)
        boundary.create_views(conn, self._as_derived_from(), self.hides_scopes)
        self._text = self._text_that_fits()
        if tracking:
            self._definitions = _definitions(conn)
            self._restricted = audience.restricted_names(conn, layout)
            self._watched = tracking.watched
            if layout.fts and not layout.fts.is_temporary:
                self._watched += (Watched(f"{layout.fts.table}_docsize", ("sz",), ITSELF),)
        for watched in self._copied:
            mirror.take(conn, watched)

    def derive(self, begin: Callable[[str], None]) -> None:
        """`begin` is told of each of the STEPS."""
        if self._is_derived:
            self._narrow() if self.layout.keeps_tables else self._derive_rows(begin)
            begin("Indexes")
            for statement in schema.INDEXES:
                self.conn.execute(statement)
            begin("Totals")
            ledger.rebuild(self.conn)
        self._describe()
        self._seal()

    def has_same_tables(self) -> bool:
        """A copy would not notice that a column's type or collation had changed."""
        now = _definitions(self.conn)
        is_same = self._definitions <= now
        self._definitions |= now
        return is_same

    def catch_up(self) -> list[int] | None:
        """After a write. Gives the versions whose rows may differ, or None if it has to be cleared.

        If it fails or runs out of time, the tables are as they were.
        """
        conn, text, tracking = self.conn, self._text, self.layout.tracking
        assert tracking
        conn.execute("begin")
        try:
            if self._restricted != audience.restricted_names(conn, self.layout):
                return None
            changed = [watched for watched in self._watched if mirror.update(conn, watched)]
            if any(watched.affects is None for watched in changed):
                return None
            for watched in changed:
                mirror.mark_stale(conn, watched)
            if changed or not (tracking.stale_text or tracking.is_whole):
                text = text and temporary_index.compare(conn, tracking.stale_text, text)
                fits = text.fits if text else bool(self._text_that_fits())
                if fits != bool(text):
                    return None
            stale = [row[0] for row in conn.execute(f"select * from {STALE}")]
            held = conn.execute("select total(versions) from scopes").fetchall()[0][0]
            if len(stale) > max(held * _MOST_STALE_SHARE, _FEW_VERSIONS):
                return None
            if stale or changed:
                stale += self._derive_stale()
                mirror.forget_changes(conn, self._copied)
            self._describe()
            conn.commit()
            self._text = text
            return stale
        finally:
            conn.set_progress_handler(None, 0)
            conn.rollback()

    @contextmanager
    def unsealed(self) -> Iterator[None]:
        if self.hides_scopes:
            boundary.unseal(self.conn)
        try:
            yield
        finally:
            self._seal()

    def _seal(self) -> None:
        if self.hides_scopes:
            boundary.seal(self.conn, self.layout)

    @property
    def _is_derived(self) -> bool:
        return self.hides_scopes or not self.layout.keeps_tables

    @property
    def _copied(self) -> tuple[Watched, ...]:
        if self._text and self.layout.tracking:
            return *self._watched, temporary_index.watched(self.conn)
        return self._watched

    def _as_derived_from(self, only_stale: bool = False) -> Layout:
        if not (tracking := self.layout.tracking):
            return self.layout
        quicker = tracking.for_stale if only_stale else {}
        statements: Mapping[str, Any] = {**tracking.statements, **quicker}
        return replace(self.layout, **statements)

    def _text_that_fits(self) -> temporary_index.Size | None:
        if not (self.layout.fts and self.layout.fts.is_temporary):
            return None
        size = temporary_index.measure(self.conn)
        return size if size.fits else None

    def _describe(self) -> None:
        """What may depend on any column of the file."""
        conn, fts, tracking = self.conn, self.layout.fts, self.layout.tracking
        conn.execute("delete from temp.index_is_behind")
        conn.execute("delete from temp.caveats")
        if fts:
            behind = (tracking and tracking.behind) or fts.behind
            behind = "select 1" if fts.is_temporary and not self._text else behind
            conn.execute(f"insert into temp.index_is_behind select 1 from ({behind}) limit 1")
        caveats = (tracking and tracking.caveats) or self.layout.caveats
        for message in caveats(conn) if caveats else ():
            conn.execute("insert into temp.caveats values (?)", [message])

    def _narrow(self) -> None:
        for table, kept in _KEPT.items():
            self.conn.execute(f"insert into temp.{table} select * from main.{table} where {kept}")
        self.conn.execute("""
            update windows set successor = null, ending = 'retracted'
            where successor not in (select version from windows)
        """)

    def _derive_rows(self, begin: Callable[[str], None]) -> None:
        conn, layout = self.conn, self._as_derived_from()
        for statement in (*chains.TABLES, f"create temp table named_links ({_NAMED_LINKS})"):
            conn.execute(statement)
        begin("Windows")
        for watched in self._copied:
            mirror.create_indexes(conn, watched)
        self._add_scopes(layout)
        self._add_windows(layout, "1")
        begin("Chains")
        chains.join_all(conn)
        begin("Entities")
        self._add_all_links()
        begin("Text")
        if layout.copies_documents:
            boundary.create_documents(conn)
            boundary.copy_documents(conn, layout, "1")
        if self._text and layout.fts:
            text = f"({temporary_index.SOURCE})"
            text = mirror.copy_of(temporary_index.watched(conn)) if self._watched else text
            temporary_index.build(conn, layout.fts, text)

    def _derive_stale(self) -> list[int]:
        """Gives the other versions whose chain changed."""
        conn, layout = self.conn, self._as_derived_from(only_stale=True)
        is_stale = f"version in {STALE}"
        unlinked = conn.execute(f"select distinct entity from entity_links where {is_stale}")
        entities = unlinked.fetchall()
        chains.leave(conn)
        for table in ("windows", "entity_links", *["documents"] * layout.copies_documents):
            conn.execute(f"delete from temp.{table} where {is_stale}")
        scopes = self._add_scopes(layout)
        self._add_windows(layout, f"w.{is_stale}")
        rejoined = chains.rejoin(conn)
        self._add_links(layout, _STALE_WINDOWS)
        conn.executemany(
            """
            delete from entities
            where entity = ?1 and not exists (select 1 from entity_links where entity = ?1)
            """,
            entities,
        )
        if layout.copies_documents:
            boundary.copy_documents(conn, layout, f"r.{is_stale}")
        if self._text and layout.fts:
            temporary_index.refresh(conn, layout.fts)
        ledger.refresh(conn, is_stale)
        gone = {row[0] for row in conn.execute("select name from scopes")} - scopes
        conn.executemany("delete from scopes where name = ?", [[name] for name in gone])
        return rejoined

    def _add_scopes(self, layout: Layout) -> set[str]:
        """Gives the names of all that there are now."""
        added = self.conn.execute(f"""
            insert into scopes (name, restricted, timeline)
            select * from ({audience.scopes(layout)}) where true
            on conflict (name) do update set timeline = excluded.timeline returning name
        """)
        return {row[0] for row in added}

    def _add_windows(self, layout: Layout, which: str) -> None:
        sizes = "null"
        if layout.fts and not layout.fts.is_temporary:
            fts = replace(layout.fts, schema=SEEN) if self._watched else layout.fts
            sizes = f"(select sz from {fts.qualified('_docsize')} where rowid = w.version)"
        self.conn.execute(f"""
            insert into windows (
                version, valid_from, valid_to, expires_at, archived_at, scope, tokens, chain,
                successor, ending, end_unknown, edited_at, stem, key, id, missing_successor,
                retracted_by
            )
            select w.version, w.valid_from, w.valid_to, w.expires_at, w.archived_at, s.scope,
                row_tokens({sizes}), chain_of(s.name, w.page),
                w.successor, w.ending, w.end_unknown, w.edited_at,
                _temporal_stem_hash(w.key), w.key, w.id,
                case when w.successor is null then w.superseded_by end, cast(w.remover as blob)
            from ({audience.windows(layout, self.hides_scopes)}) w
            cross join scopes s on s.name = w.scope where {which}
        """)
        if layout.remover != Layout.remover:
            self._number_removers(which)

    def _number_removers(self, which: str) -> None:
        """Each name, which waits in `retracted_by` as a blob, gets a commit with no hash."""
        named = f"typeof(w.retracted_by) = 'blob' and {which}"
        self.conn.execute(f"""
            insert into commits (scope, at, author)
            select scope, 0, cast(retracted_by as text) from windows w where {named}
            except select scope, at, author from commits
        """)
        self.conn.execute(f"""
            update windows as w set retracted_by = c.number from commits c
            where {named} and c.scope = w.scope and c.author = cast(w.retracted_by as text)
        """)

    def _add_all_links(self) -> None:
        """A few at a time: SQLite locks the file for json_each, even in a statement over copies."""
        conn, tracking = self.conn, self.layout.tracking
        if not (tracking and "entity_links" in tracking.for_stale):
            self._add_links(self._as_derived_from(), "windows")
            return
        following = "select version from windows where version > ? order by 1 limit ?"
        last = -math.inf
        while conn.execute(
            f"insert into {mirror.STALE_TABLE} {following}", [last, _LINKED_AT_ONCE]
        ).rowcount:
            self._add_links(self._as_derived_from(only_stale=True), _STALE_WINDOWS)
            last = conn.execute(f"select max(version) from {STALE}").fetchall()[0][0]
            mirror.forget_changes(conn, ())

    def _add_links(self, layout: Layout, windows: str) -> None:
        conn, links = self.conn, audience.entity_links(layout, windows)
        conn.execute(f"insert into named_links select {_NAMED_LINKS} from ({links})")
        conn.execute("""
            insert or ignore into entities (name, scope) select name, scope from named_links
        """)
        conn.execute("""
            insert or ignore into entity_links
            select l.version, e.entity, l.valid_from, l.valid_to
            from named_links l cross join entities e on e.name = l.name and e.scope = l.scope
        """)
        conn.execute("delete from named_links")
