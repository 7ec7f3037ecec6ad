"""A full-text index for a store whose file has none that fits. It goes with the derived tables."""

from dataclasses import dataclass, replace

from ..db.driver import sqlite3
from ..db.sql import column_names, quote
from ..layouts import FullText
from ..layouts.tracking import ITSELF, STALE, Watched
from . import mirror

MOST_VERSIONS = 250_000
MOST_BYTES = 50_000_000
TOO_LARGE = (
    f"This store is past the {MOST_VERSIONS:,} versions or {MOST_BYTES // 10**6} MB of text that "
    "a temporary index takes, so search is refused. A copy has an index of its own: "
    "datasette temporal import STORE.db COPY.db"
)
SOURCE = "select version as _rowid_, * from temp.index_source"
_HAS_WINDOW = "+_rowid_ in (select version from windows)"


def watched(conn: sqlite3.Connection) -> Watched:
    """The text itself is kept, since FTS5 cannot take a row out without it."""
    columns = [name for name in column_names(conn, "index_source", "temp") if name != "version"]
    return Watched("_temporal_indexed", tuple(columns), ITSELF, source=SOURCE)


@dataclass(frozen=True)
class Size:
    rows: int
    bytes: float

    @property
    def fits(self) -> bool:
        return self.rows <= MOST_VERSIONS and self.bytes <= MOST_BYTES


def measure(conn: sqlite3.Connection) -> Size:
    """It stops at one row too many."""
    return _size(conn, f"(select * from temp.index_source limit {MOST_VERSIONS + 1})")


def compare(conn: sqlite3.Connection, stale_text: str, was: Size) -> Size:
    """Bring the kept text up to date, once the layout's own stale versions are marked."""
    text = watched(conn)
    if stale_text:
        text = replace(text, source=f"select version as _rowid_, * from ({stale_text})")
    mirror.update(conn, text, STALE if stale_text else "")
    mirror.mark_stale(conn, text)
    changes = mirror.changes_of(text)
    new, old = (_size(conn, f"{changes} where _is_old = {is_old}") for is_old in (0, 1))
    return Size(was.rows + new.rows - old.rows, was.bytes + new.bytes - old.bytes)


def _size(conn: sqlite3.Connection, rows: str) -> Size:
    columns = map(quote, watched(conn).columns)
    size = " + ".join(f"total(length(cast({column} as blob)))" for column in columns)
    return Size(*conn.execute(f"select count(*), {size} from {rows}").fetchall()[0])


def build(conn: sqlite3.Connection, fts: FullText, text: str) -> None:
    """Index the versions in `windows` from a table or subquery, and give each its length."""
    tokenizer = "porter unicode61" if fts.dialect.stemmed else "unicode61 remove_diacritics 2"
    conn.execute(f"""
        create virtual table {fts.qualified()}
        using fts5 ({_names(conn)}, content = '', tokenize = '{tokenizer}')
    """)
    _add(conn, fts, f"{text} where {_HAS_WINDOW}", "1")


def refresh(conn: sqlite3.Connection, fts: FullText) -> None:
    """Once the stale versions have their new windows."""
    text, names = watched(conn), _names(conn)
    copy, changes = mirror.copy_of(text), mirror.changes_of(text)
    is_indexed = f"_rowid_ in (select id from {fts.qualified('_docsize')})"
    removed = conn.execute(f"""
        insert into {fts.qualified()} ({quote(fts.table)}, rowid, {names})
        select 'delete', _rowid_, {names} from (
            select _rowid_, {names} from {changes} where _is_old
            union all select _rowid_, {names} from {copy}
            where _rowid_ in {STALE} and not {_HAS_WINDOW}
                and _rowid_ not in (select _rowid_ from {changes})
        ) where +{is_indexed} order by _rowid_
    """).rowcount
    if removed:  # else its words would stay, marked as deleted
        conn.execute(f"insert into {fts.qualified()} ({quote(fts.table)}) values ('optimize')")
    lacking = f"{copy} where _rowid_ in {STALE} and {_HAS_WINDOW} and not {is_indexed}"
    _add(conn, fts, lacking, f"version in {STALE}")


def _names(conn: sqlite3.Connection) -> str:
    return ", ".join(map(quote, watched(conn).columns))


def _add(conn: sqlite3.Connection, fts: FullText, rows: str, measured: str) -> None:
    # FTS5 writes a new segment whenever a rowid is lower than the last.
    conn.execute(f"""
        insert into {fts.qualified()} (rowid, {_names(conn)})
        select _rowid_, {_names(conn)} from {rows} order by _rowid_
    """)
    conn.execute(f"""
        update windows
        set tokens = row_tokens((select sz from {fts.qualified("_docsize")} where id = version))
        where {measured}
    """)
