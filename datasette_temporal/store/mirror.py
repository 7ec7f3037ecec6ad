"""A private copy of the columns that are derived from, and what a writer has changed in them.

Values are compared, not checksums, so no change can be missed. Like TEMP tables, the copy is in a
file that SQLite opens for this user alone and unlinks at once.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..db.driver import sqlite3
from ..db.sql import has_rowid, quote
from ..layouts.tracking import SEEN, Watched

STALE_TABLE = f"{SEEN}._temporal_stale"
_CACHE_KB = 8_000
_PASSING_PAGES = 32
_IS_NUMBER = "< ''"  # numbers sort before all text
# Two texts that each collation takes for one.
_COLLATIONS = {"nocase": ("a", "A"), "rtrim": ("a", "a ")}


def attach(conn: sqlite3.Connection) -> None:
    conn.execute(f"attach '' as {SEEN}")
    conn.execute(f"pragma {SEEN}.page_size = 16384")
    conn.execute(f"pragma {SEEN}.cache_size = -{_CACHE_KB}")
    conn.execute(f"pragma {SEEN}.secure_delete = on")
    conn.execute(f"create table {STALE_TABLE} (version integer primary key)")


def discard(conn: sqlite3.Connection) -> None:
    conn.execute(f"detach {SEEN}")
    attach(conn)


def copy_of(watched: Watched) -> str:
    return f"{SEEN}.{quote(watched.table)}"


def changes_of(watched: Watched) -> str:
    """The rows that `update` found: `_is_old`, `_rowid_` and the columns."""
    return f"{SEEN}.{quote(_changes_name(watched))}"


def _changes_name(watched: Watched) -> str:
    return f"_temporal_changed_{watched.table}"


def _names(watched: Watched, alias: str = "") -> str:
    return ", ".join(alias + name for name in ("_rowid_", *map(quote, watched.columns)))


def _source(conn: sqlite3.Connection, watched: Watched) -> str:
    number = "_rowid_" if has_rowid(conn, watched.table) else "row_number() over ()"
    columns = ", ".join(map(quote, watched.columns))
    own = f"select {number} as _rowid_, {columns} from main.{quote(watched.table)}"
    return f"({watched.source or own})"


def _affinities(conn: sqlite3.Connection, watched: Watched) -> dict[str, str]:
    described = "select type from pragma_table_info(?, ?) where cid > 1"
    types = [row[0] for row in conn.execute(described, [_changes_name(watched), SEEN])]
    return dict(zip(map(quote, watched.columns), types, strict=True))


def _collation(conn: sqlite3.Connection, source: str, column: str) -> str:
    """No pragma gives it, but a UNION uses that of its first SELECT."""
    merged = f"select {column} from {source} where 0 union select ? union select ?"
    alike = (
        name for name, two in _COLLATIONS.items() if not conn.execute(merged, two).fetchall()[1:]
    )
    return next(alike, "binary")


def take(conn: sqlite3.Connection, watched: Watched) -> None:
    source, names = _source(conn, watched), _names(watched)
    conn.execute(
        f"create table {changes_of(watched)} as select 0 as _is_old, {names} from {source} where 0"
    )
    columns = ", ".join(
        f"{name} {affinity} collate {_collation(conn, source, name)}"
        for name, affinity in _affinities(conn, watched).items()
    )
    conn.execute(f"create table {copy_of(watched)} ({columns})")
    conn.execute(f"insert into {copy_of(watched)} ({names}) select {names} from {source}")


def create_indexes(conn: sqlite3.Connection, watched: Watched) -> None:
    ordinary = (f"({columns})" for columns in watched.indexes)
    of_numbers = (f"({name}) where {name} {_IS_NUMBER}" for name in _untyped(conn, watched))
    for number, indexed in enumerate([*ordinary, *of_numbers]):
        name = quote(f"_temporal_{number}_{watched.table}")
        conn.execute(f"create index {SEEN}.{name} on {quote(watched.table)} {indexed}")


def _untyped(conn: sqlite3.Connection, watched: Watched) -> list[str]:
    return [name for name, affinity in _affinities(conn, watched).items() if not affinity]


def _differs(conn: sqlite3.Connection, watched: Watched) -> str:
    """Whether a row `s` differs from its copy `c`."""
    # With the last column first, SQLite parses each row's header in one go.
    names = map(quote, reversed(watched.columns))
    tests = [f"c.{name} is not s.{name} collate binary" for name in names]
    # 1 equals 1.0, though they read differently. With an affinity they would be stored alike.
    for name in _untyped(conn, watched):
        a_number = f"select 1 from {copy_of(watched)} where {name} {_IS_NUMBER} limit 1"
        if conn.execute(a_number).fetchall():
            tests.append(f"typeof(c.{name}) != typeof(s.{name})")
    return " or ".join(tests)


@contextmanager
def _passing_through(conn: sqlite3.Connection) -> Iterator[None]:
    """Each page is read once, which is quickest into memory that the processor has at hand."""
    usual = conn.execute("pragma main.cache_size").fetchall()[0][0]
    conn.execute(f"pragma main.cache_size = {_PASSING_PAGES}")
    try:
        yield
    finally:
        conn.execute(f"pragma main.cache_size = {usual}")


def update(conn: sqlite3.Connection, watched: Watched, among: str = "") -> bool:
    """Bring the copy up to date, or only its rowids `among` a subquery. False if it was."""
    source, copy, changes = _source(conn, watched), copy_of(watched), changes_of(watched)
    names, compared = _names(watched), f"_rowid_ in {among}" if among else "1"
    if among:
        source = f"(select * from {source} where {compared})"
    with _passing_through(conn):
        ((differing, remaining),) = conn.execute(f"""
            select json_group_array(s._rowid_)
                filter (where c._rowid_ is null or {_differs(conn, watched)}), count(c._rowid_)
            from {source} s left join {copy} c on c._rowid_ = s._rowid_
        """).fetchall()
    held = f"select count(*) from {copy}" + f" where {compared}" * bool(among)
    has_lost_rows = remaining < conn.execute(held).fetchall()[0][0]
    if differing == "[]" and not has_lost_rows:
        return False
    listed = "_rowid_ in (select value from json_each(?))"
    for is_old, rows in enumerate([source, copy]):
        conn.execute(
            f"insert into {changes} select {is_old}, {names} from {rows} where {listed}",
            [differing],
        )
    if has_lost_rows:
        conn.execute(f"""
            insert into {changes} select 1, {names} from {copy}
            where {compared} and _rowid_ not in (select _rowid_ from {source})
        """)
    conn.execute(f"delete from {copy} where _rowid_ in (select _rowid_ from {changes})")
    conn.execute(f"insert into {copy} ({names}) select {names} from {changes} where not _is_old")
    return True


def mark_stale(conn: sqlite3.Connection, watched: Watched) -> None:
    conn.execute(f"""
        with changed as (select * from {changes_of(watched)}), affected (version) as (
            {watched.affects}
        )
        insert or ignore into {STALE_TABLE} select version from affected where version is not null
    """)


def forget_changes(conn: sqlite3.Connection, every: Iterable[Watched]) -> None:
    for table in (STALE_TABLE, *map(changes_of, every)):
        conn.execute(f"delete from {table}")
