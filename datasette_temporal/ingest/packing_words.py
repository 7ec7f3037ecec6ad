"""Pack how often each version has a stem, and how often each passage has a common term.

The first answers a plain word. The second keeps an exact word or a prefix within the time limit.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..core.arrays import np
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


def count_all(conn: sqlite3.Connection, reach_table: str) -> None:
    numbers, chains = columns.select(conn, ["version", "chain"], "windows not indexed")
    reach = Reach.of(numbers, chains, blocks.REACH.parts(conn, reach_table))
    with _stems(conn, "main, passages_fts") as stems:
        for stem, terms in stems:
            if (passages := sum(terms.values())) >= _FEWEST_PASSAGES:
                common = [term for term in terms if terms[term] > len(reach.rows) // _COMMON_SHARE]
                found = _count(conn, reach, terms, common, 0)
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
        with _stems(conn, "temp, reaching") as stems:
            for stem, terms in stems:
                common = [term for term in terms if _last_part(conn, "packed_counts", term)]
                found = _count(conn, reach, terms, common, first_passage)
                if _last_part(conn, "packed_stems", stem):
                    _append(conn, "packed_stems", stem, found)


def _count(
    conn: sqlite3.Connection, reach: Reach, terms: Iterable[str], common: list[str], first: int
) -> Counts:
    """The terms' counts by version. Each `common` one's are packed, from the passage `first` on."""
    parts = [_by_passage(conn, [term for term in terms if term not in common])]
    for term in common:
        rows, counts = _by_passage(conn, [term])
        parts.append((rows, counts))
        _append(conn, "packed_counts", term, (rows[rows >= first], counts[rows >= first]))
    places, counts = reach.postings(parts).sparse
    return reach.numbers[places], counts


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


@contextmanager
def _stems(conn: sqlite3.Connection, fts: str) -> Iterator[Iterator[tuple[str, dict[str, int]]]]:
    """An index's stems, with how many rows have each term. Meanwhile `instances` reads it."""
    with (
        _temporary(conn, "instances", f"fts5vocab ({fts}, instance)"),
        _temporary(conn, "terms", f"fts5vocab ({fts}, row)"),
        _temporary(conn, "stemmer", _index(conn, "term", "porter ")),
        _temporary(conn, "stems", "fts5vocab (temp, stemmer, instance)"),
    ):
        conn.execute("create temp table listed as select term, doc as rows from terms")
        conn.execute("insert into stemmer (rowid, term) select rowid, term from listed")
        found = conn.execute("""
            select s.term, json_group_object(l.term, l.rows)
            from stems s cross join listed l on l.rowid = s.doc group by s.term
        """)
        yield ((stem, json.loads(terms)) for stem, terms in found)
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


def _by_passage(conn: sqlite3.Connection, terms: list[str]) -> Counts:
    instances = "json_each(:terms) cross join instances on term = value"
    return index.count_instances(conn, instances, terms=json.dumps(terms))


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
