"""Pack how often each version has a stem, and how often each passage has a common term.

The first answers a plain word. The second keeps an exact word or a prefix within the time limit.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..core.arrays import joined, np
from ..db import columns, sql
from ..db.driver import sqlite3
from ..layouts.native import INDEXED_COLUMNS
from ..store import blocks, index
from ..store.postings import Counts, Reach

# A term is common if more than one passage in this many has it.
_COMMON_SHARE = 100
# The index is quick enough for a stem in fewer passages than this.
_FEWEST_PASSAGES = 32
# Or for one whose passages last longer than this, and its counts would take too much room.
_MOST_VERSIONS_PER_PASSAGE = 16
_MOST_IN_A_PART = 1 << 16
_SMALL_PART_BYTES = 4000
_KEYS = {"packed_counts": "term", "packed_stems": "stem"}

_STEMS = """
    select s.term, json_group_array(l.term), sum(l.passages) as size
    from stems s cross join listed l on l.rowid = s.doc group by s.term
"""
_OF_TERMS = "json_each(:terms) cross join instances i where i.term = value"
_IS_PACKED = "exists (select 1 from packed_counts where term = {})"
# The passages of the versions from :first on, each with the first and last of those that has it.
_REACHING = """(
    select passage, min(version) as first, max(version) as last from (
        select head as passage, version from contents where version >= :first
        union all
        select p.passage, c.version from contents c cross join placements p using (arrangement)
        where c.version >= :first
            and c.version between p.first_version and coalesce(p.last_version, c.version)
    ) group by passage order by passage
)"""


def count_all(conn: sqlite3.Connection, reach_table: str, last_passage: int) -> None:
    with _vocabulary(conn, "main, passages_fts"):
        # First, since reading a common term from the index takes the most memory.
        common = "select term from listed where passages > ?"
        _pack_terms(conn, conn.execute(common, [last_passage // _COMMON_SHARE]), 0)
        windows = ((part[0], part[-1]) for part in blocks.WINDOWS.parts(conn, "windows"))
        numbers, chains = joined(windows, "i8", "i8")
        reach = Reach.of(numbers, chains, blocks.REACH.parts(conn, reach_table))
        for stem, terms, passages in conn.execute(f"{_STEMS} having size >= ?", [_FEWEST_PASSAGES]):
            found = _by_version(reach, _packed_or_read(conn, terms))
            if len(found[0]) <= passages * _MOST_VERSIONS_PER_PASSAGE:
                _append(conn, "packed_stems", stem, found)


def count_new(conn: sqlite3.Connection, first_passage: int, first_version: int) -> None:
    """The index can only be read from its start, so the new versions get one of their own."""
    new = "windows not indexed where version >= :first"
    numbers, chains = columns.select(conn, ["version", "chain"], new, first=first_version)
    reached = columns.select(conn, ["passage", "first", "last"], _REACHING, first=first_version)
    reach = Reach.of(numbers, chains, [reached])
    with _temporary(conn, "reaching", _index(conn, INDEXED_COLUMNS)):
        conn.execute(
            f"""
            insert into reaching (rowid, {INDEXED_COLUMNS}) select passage, {INDEXED_COLUMNS}
            from passage_texts where passage in (select value from json_each(?))
            """,
            [json.dumps(reach.rows.tolist())],
        )
        with _vocabulary(conn, "temp, reaching"):
            common = f"select term from listed l where {_IS_PACKED.format('l.term')}"
            _pack_terms(conn, conn.execute(common), first_passage)
            for stem, terms, _ in conn.execute(_STEMS):
                if _last_part(conn, "packed_stems", stem):
                    parts = [index.count_instances(conn, _OF_TERMS, terms=terms)]
                    _append(conn, "packed_stems", stem, _by_version(reach, parts))


def _pack_terms(conn: sqlite3.Connection, terms: sqlite3.Cursor, first_passage: int) -> None:
    for (term,) in terms.fetchall():
        rows, counts = index.count_instances(conn, "instances where term = :term", term=term)
        new = slice(rows.searchsorted(first_passage), None)
        _append(conn, "packed_counts", term, (rows[new], counts[new]))


def _packed_or_read(conn: sqlite3.Connection, terms: str) -> Iterator[Counts]:
    yield index.count_instances(
        conn, f"{_OF_TERMS} and not {_IS_PACKED.format('value')}", terms=terms
    )
    packed = "select numbers from json_each(?) cross join packed_counts on term = value"
    yield from (columns.unpack_pair(numbers) for (numbers,) in conn.execute(packed, [terms]))


def _by_version(reach: Reach, parts: Iterable[Counts]) -> Counts:
    places, counts = reach.postings(parts).sparse
    return reach.numbers[places], counts


@contextmanager
def _vocabulary(conn: sqlite3.Connection, fts: str) -> Iterator[None]:
    """An index's `instances`, its terms as `listed`, and their `stems`."""
    with (
        _temporary(conn, "instances", f"fts5vocab ({fts}, instance)"),
        _temporary(conn, "terms", f"fts5vocab ({fts}, row)"),
        _temporary(conn, "stemmer", _index(conn, "term", "porter ")),
        _temporary(conn, "stems", "fts5vocab (temp, stemmer, instance)"),
    ):
        conn.execute("create temp table listed as select term, doc as passages from terms")
        conn.execute("insert into stemmer (rowid, term) select rowid, term from listed")
        yield
        conn.execute("drop table temp.listed")


def _index(conn: sqlite3.Connection, names: str, before: str = "") -> str:
    tokenize = sql.literal(f"{before}{sql.fts_option(conn, 'passages_fts', 'tokenize')}")
    return f"fts5 ({names}, content = '', columnsize = 0, tokenize = {tokenize})"


@contextmanager
def _temporary(conn: sqlite3.Connection, name: str, module: str) -> Iterator[None]:
    """After an error, the caller's rollback removes it."""
    conn.execute(f"create virtual table temp.{name} using {module}")
    yield
    conn.execute(f"drop table temp.{name}")


def _last_part(conn: sqlite3.Connection, table: str, word: str) -> tuple[int, int] | None:
    """Its rowid and size."""
    parts = f"select rowid, length(numbers) from {table} where {_KEYS[table]} = ?"
    return conn.execute(f"{parts} order by first_row desc limit 1", [word]).fetchone()


def _append(conn: sqlite3.Connection, table: str, word: str, new: Counts) -> None:
    """A small last part takes in the new rows, so that many small imports leave few parts."""
    rows, counts = new
    last = _last_part(conn, table, word)
    if last and last[1] < _SMALL_PART_BYTES:
        taken = conn.execute(f"delete from {table} where rowid = ? returning numbers", last[:1])
        old = columns.unpack(taken.fetchall()[0][0])
        rows, counts = map(np.concatenate, zip(old, new, strict=True))
    for at in range(0, len(rows), _MOST_IN_A_PART):
        numbers = columns.pack([each[at : at + _MOST_IN_A_PART] for each in (rows, counts)])
        conn.execute(f"insert into {table} values (?, ?, ?)", [word, int(rows[at]), numbers])
