"""Write versions' texts as passages, whatever their source. The caller owns the transaction."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from ..db.driver import sqlite3
from ..layouts.native import INDEXED_COLUMNS
from ..store import fts_sizes
from ..text import diffs, words
from ..text.passages import recut
from . import places

_MOST_REMEMBERED_BYTES = 60_000_000
_BYTES_PER_PASSAGE = 300
# Reading a body passes over its arrangement's ended placements, so their number is bounded.
_ENDED_PER_PASSAGE, _ENDED_BESIDES = 2, 100

# Apart, since Python is slow to bind None.
_HEAD = "insert into passage_texts values (?, ?, ?, ?, ?, null, ?, null, ?)"
_BODY = "insert into passage_texts (passage, body, body_forms) values (?, ?, ?)"
_WRITES = {
    "passage": "insert into passages values (?, ?, null)",
    "content": "insert into contents values (?, ?, ?, ?, ?)",
    "placement": "insert into placements values (?, ?, ?, null, ?)",
    "passage ends": "update passages set last_version = ? where passage = ?",
    "placement ends": """
        update placements set last_version = ?1
        where arrangement = ?2 and place = ?3 and first_version <= ?1 and last_version is null
    """,
}


class Head(NamedTuple):
    title: str
    key: str
    frontmatter: str  # JSON
    header: str


class Content(NamedTuple):
    head: Head
    body: str
    authority: float
    sha256: str | None


class _Growth(NamedTuple):
    """How a version's passages differ from those of the one that it follows."""

    version: int
    follows: int | None
    added: range
    ended: list[int]


class Unindexed(NamedTuple):
    first_passage: int
    growths: list[_Growth]


@dataclass(slots=True)
class _Standing:
    """A version as it is stored. The three lists run side by side."""

    arrangement: int
    head: Head | None
    head_number: int
    body: str
    texts: list[str]
    numbers: list[int]
    places: list[int]
    ended_placements: int = 0

    @property
    def size(self) -> int:
        head = sum(map(len, self.head or ()))
        return 2 * len(self.body) + head + _BYTES_PER_PASSAGE * (len(self.texts) + 3)


class Texts:
    """Rows are held back until `flush`."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        (last,) = conn.execute("select coalesce(max(passage), 0) from passages").fetchone()
        self._next = last + 1
        self._texts: list[tuple[str, tuple[object, ...]]] = []  # each row, after its statement
        self._rows: dict[str, list[Any]] = {kind: [] for kind in _WRITES}
        self._unindexed = Unindexed(self._next, [])
        self._standing: dict[int, _Standing] = {}  # by version, oldest first
        self._remembered = 0

    def add(self, version: int, content: Content, follows: int | None) -> list[str]:
        """`follows` is the version of its chain that ends where it starts. Returns its passages."""
        page = self._take(follows) if follows else _Standing(version, None, 0, "", [], [], [])
        first_new, ended = self._next, []
        if content.head != page.head:
            ended += [page.head_number] if page.head else []
            title, key, _, header = page.head = content.head
            forms = words.extra_forms(title), words.extra_forms(f"{key}\n{header}")
            page.head_number = self._new(version, _HEAD, *content.head, *forms)
        if content.body != page.body:
            ended += self._edit(page, version, follows, content.body)
        self._rows["passage ends"] += ((follows, number) for number in ended)
        self._rows["content"].append(
            (version, page.head_number, page.arrangement, content.authority, content.sha256)
        )
        added = range(first_new, self._next)
        self._unindexed.growths.append(_Growth(version, follows, added, ended))
        self._standing[version] = page
        self._remembered += page.size
        return page.texts

    def end(self, version: int) -> None:
        """Nothing follows this version, so its passages' windows close with its own."""
        page = self._take(version)
        self._rows["passage ends"] += ((version, n) for n in (page.head_number, *page.numbers))

    def flush(self) -> Unindexed:
        # In order of number, which fills the table's pages.
        for statement, run in groupby(self._texts, itemgetter(0)):
            self._conn.executemany(statement, map(itemgetter(1), run))
        self._texts.clear()
        for kind, rows in self._rows.items():
            self._conn.executemany(_WRITES[kind], rows)
            rows.clear()
        if self._remembered > _MOST_REMEMBERED_BYTES:
            for version in list(self._standing)[: (len(self._standing) + 1) // 2]:
                self._take(version)
        unindexed, self._unindexed = self._unindexed, Unindexed(self._next, [])
        return unindexed

    def _new(self, version: int, statement: str, *columns: str) -> int:
        number, self._next = self._next, self._next + 1
        self._texts.append((statement, (number, *columns)))
        self._rows["passage"].append((number, version))
        return number

    def _edit(self, page: _Standing, version: int, follows: int | None, body: str) -> list[int]:
        """Returns the passages that are gone. One that only moved is placed again."""
        start, stop, texts = recut(page.texts, page.body, body)
        kept = {b: start + a for a, b in diffs.common(page.texts[start:stop], texts)}
        lifted = sorted(set(range(start, stop)).difference(kept.values()))
        loose = defaultdict[str, deque[int]](deque)
        for at in lifted:
            loose[page.texts[at]].append(page.numbers[at])
        numbers = [page.numbers[kept[at]] if at in kept else 0 for at in range(len(texts))]
        held = [page.places[kept[at]] if at in kept else None for at in range(len(texts))]
        for at in [at for at, place in enumerate(held) if place is None]:
            if moved := loose.get(text := texts[at]):
                numbers[at] = moved.popleft()
            else:
                numbers[at] = self._new(version, _BODY, text, words.extra_forms(text))
        self._rows["placement ends"] += (
            (follows, page.arrangement, page.places[at]) for at in lifted
        )
        page.ended_placements += len(lifted)
        page.body = body
        page.texts[start:stop], page.numbers[start:stop] = texts, numbers
        self._place(page, version, start, stop, held)
        return [number for gone in loose.values() for number in gone]

    def _place(
        self, page: _Standing, version: int, start: int, stop: int, held: list[int | None]
    ) -> None:
        """`held` takes over from page.places[start:stop], with None for each that needs one."""
        low = max(start - 1, 0)
        around = [*page.places[low:start], *held, *page.places[stop : stop + 1]]
        filled = places.fill(around, page.numbers[low : low + len(around)])
        most_ended = _ENDED_PER_PASSAGE * len(page.texts) + _ENDED_BESIDES
        placed: Iterable[int]
        if filled is None or page.ended_placements > most_ended:
            page.arrangement, page.ended_placements = version, 0
            page.places = list(places.afresh(len(page.texts)))
            placed = range(len(page.texts))
        else:
            page.places[low : stop + 1] = filled
            placed = (start + at for at, place in enumerate(held) if place is None)
        self._rows["placement"] += (
            (page.arrangement, page.places[at], version, page.numbers[at]) for at in placed
        )

    def _take(self, version: int) -> _Standing:
        if page := self._standing.pop(version, None):
            self._remembered -= page.size
            return page
        arrangement, head_number, *head = self._conn.execute(
            """
            select arrangement, head, title, key, frontmatter, header
            from contents join passage_texts on passage = head where version = ?
            """,
            [version],
        ).fetchone()
        rows = self._conn.execute(
            """
            select iif(last_version is null, (
                select body from passage_texts where passage = p.passage
            ), null), passage, place
            from placements p where arrangement = ? order by place
            """,
            [arrangement],
        ).fetchall()
        standing = [row for row in rows if row[0] is not None]
        texts, numbers, placed = ([row[column] for row in standing] for column in range(3))
        ended = len(rows) - len(standing)
        body = "".join(texts)
        return _Standing(arrangement, Head(*head), head_number, body, texts, numbers, placed, ended)


def index(conn: sqlite3.Connection, unindexed: Unindexed) -> None:
    """Add the new passages to the full-text index, and note each new version's length.

    It calls Python only between statements, so another thread can run meanwhile.
    """
    first, growths = unindexed
    if not growths:
        return
    conn.execute(
        f"""
        insert into passages_fts (rowid, {INDEXED_COLUMNS})
        select passage, {INDEXED_COLUMNS} from passage_texts where passage >= ?
        """,
        [first],
    )
    sizes = _by_number(
        conn,
        "select id, hex(sz) as value from passages_fts_docsize",
        (number for growth in growths for number in (*growth.added, *growth.ended)),
    )
    known = {size: fts_sizes.row_tokens(bytes.fromhex(size)) for size in set(sizes.values())}
    before = _by_number(
        conn,
        "select version as id, tokens as value from windows",
        (growth.follows for growth in growths if growth.follows),
    )
    tokens: dict[int, int] = {}
    for version, follows, added, ended in growths:
        change = sum(known[sizes[n]] for n in added) - sum(known[sizes[n]] for n in ended)
        tokens[version] = change + (tokens.get(follows, before[follows]) if follows else 0)
    conn.execute(
        """
        update windows set tokens = counted.value from json_each(?) counted
        where version = cast(counted.key as integer)
        """,
        [json.dumps(tokens)],
    )


def retitle(conn: sqlite3.Connection, version: int, title: str) -> None:
    """Of every version that shares this one's head. The caller then rebuilds the ledger."""
    (head,) = conn.execute("select head from contents where version = ?", [version]).fetchone()
    indexed = f"passage, {INDEXED_COLUMNS} from passage_texts where passage = :head"
    size = "select sz from passages_fts_docsize where id = ?"
    before = fts_sizes.row_tokens(conn.execute(size, [head]).fetchone()[0])
    for statement in (
        f"insert into passages_fts (passages_fts, rowid, {INDEXED_COLUMNS}) "
        f"select 'delete', {indexed}",
        "update passage_texts set title = :title, title_forms = :forms where passage = :head",
        f"insert into passages_fts (rowid, {INDEXED_COLUMNS}) select {indexed}",
    ):
        conn.execute(statement, {"head": head, "title": title, "forms": words.extra_forms(title)})
    conn.execute(
        """
        update windows as w set tokens = tokens + ?
        where chain = (select chain from windows where version = ?)
            and (select head from contents where version = w.version) = ?
        """,
        [fts_sizes.row_tokens(conn.execute(size, [head]).fetchone()[0]) - before, version, head],
    )


def _by_number(conn: sqlite3.Connection, source: str, ids: Iterable[int]) -> dict[int, Any]:
    (found,) = conn.execute(
        f"""
        select json_group_object(cast(r.id as text), r.value)
        from json_each(?) wanted cross join ({source}) r on r.id = wanted.value
        """,
        [json.dumps(list(ids))],
    ).fetchone()
    return {int(number): value for number, value in json.loads(found).items()}
