"""Ask the full-text index which of its rows hold something, and how often.

Rows come for the whole index, whoever is asking. `queries.postings` turns them into versions.
"""

import json
from collections.abc import Iterator
from functools import partial

from ..core.arrays import Array, np
from ..db.columns import select, unpack_pair
from ..db.driver import sqlite3
from ..db.sql import fts_option, literal, quote
from ..layouts import FullText
from . import bm25, fts_sizes
from .postings import Counts
from .state import Store, require_index

_SCALE = 2.0**56  # a score is under 128, and crosses as a whole number
_BEYOND = chr(0x10FFFF)
_LISTED = "term in (select value from json_each(:terms))"
_BETWEEN = "term between :least and cast(:most as text)"
_PACKED = "select term, numbers from packed_counts where {} order by term"
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 20_000, 100


def tokenizer(store: Store) -> str:
    fts = require_index(store)
    option = partial(fts_option, store.conn, fts.table, "tokenize", fts.schema)
    return store.cache.recent("tokenizer", lambda: option() or "unicode61")


def terms(store: Store, texts: list[str], stemmed: bool = False) -> list[list[str]]:
    """Each text as the index would hold it, or would if it were `stemmed`."""
    known: dict[str, list[str]] = store.cache.kept(("terms", stemmed), dict)
    found = {text: known.get(text) for text in texts}
    new = [text for text, its_terms in found.items() if its_terms is None]
    fresh = dict(zip(new, _tokenized(store, new, stemmed), strict=True)) if new else {}
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    known.update(each for each in fresh.items() if len(each[0]) <= _LONGEST_REMEMBERED)
    return [found[text] or fresh.get(text, []) for text in texts]


def _tokenized(store: Store, texts: list[str], stemmed: bool) -> list[list[str]]:
    name = _probe(store, "porter " * stemmed + tokenizer(store))
    store.rows("begin")
    try:
        store.rows(
            f"insert into scratch.{name} (rowid, text) select key, value from json_each(:texts)",
            texts=json.dumps(texts),
        )
        seen = store.rows(f"select doc, term from scratch.{name}_seen order by doc, offset")
    finally:
        store.conn.rollback()
    found: list[list[str]] = [[] for _ in texts]
    for number, term in seen:
        found[number].append(term)
    return found


def _probe(store: Store, tokenize: str) -> str:
    """A small index with this tokenizer, since SQL has no other way to run one."""
    name = f"probe_{abs(hash(tokenize))}"
    store.rows(f"""
        create virtual table if not exists scratch.{name}
        using fts5 (text, content = '', columnsize = 0, tokenize = {literal(tokenize)})
    """)
    store.rows(f"""
        create virtual table if not exists scratch.{name}_seen using fts5vocab ({name}, instance)
    """)
    return name


def term_counts(
    store: Store, fts: FullText, terms: list[str], columns: tuple[str, ...]
) -> Iterator[Counts]:
    """The rows that hold these terms in one of `columns`, or in any if none is named."""
    packed = [] if columns else store.rows(_PACKED.format(_LISTED), terms=json.dumps(terms))
    yield from (unpack_pair(numbers) for _, numbers in packed)
    if others := sorted(set(terms).difference(term for term, _ in packed)):
        instances = _instances(store, fts, _LISTED, columns)
        yield count_instances(store.conn, instances, terms=json.dumps(others))


def prefix_counts(
    store: Store, fts: FullText, least: str, columns: tuple[str, ...]
) -> Iterator[Counts]:
    """As `term_counts`, for every term that starts so."""
    last, instances = least + _BEYOND, _instances(store, fts, _BETWEEN, columns)
    packed = [] if columns else store.rows(_PACKED.format(_BETWEEN), least=least, most=last)
    # The index is asked only about what lies between the common terms.
    for common, numbers in packed:
        if least < common:
            *start, end = common.encode()
            below = bytes([*start, end - 1, 255])  # FTS5 would read the term itself for a `<`
            yield count_instances(store.conn, instances, least=least, most=below)
        yield unpack_pair(numbers)
        least = common + "\1"
    yield count_instances(store.conn, instances, least=least, most=last)


def _instances(store: Store, fts: FullText, terms: str, columns: tuple[str, ...]) -> str:
    named = f"col collate nocase in ({', '.join(map(literal, columns))})" if columns else "1"
    return f"{vocabulary(store, 'instance', fts)} where {terms} and {named}"


def count_instances(conn: sqlite3.Connection, instances: str, **parameters: object) -> Counts:
    """`instances` is FROM and WHERE over an fts5vocab table of that kind."""
    (rows,) = select(conn, ["doc"], instances, **parameters)
    rows.sort(kind="stable")  # in place, unlike np.unique, since a common word has millions
    is_first = np.ones(len(rows), bool)
    np.not_equal(rows[1:], rows[:-1], out=is_first[1:])
    firsts = np.flatnonzero(is_first)
    return rows[firsts], np.diff(firsts, append=len(rows))


def phrase_counts(store: Store, fts: FullText, match: str) -> Counts:
    """The rows that hold one phrase of any length."""
    # SQL has no function that counts, but all else in bm25() is known, so it can be solved for f.
    # The limit keeps the subquery whole, since an aggregate cannot call bm25().
    rows, lengths, scores = select(
        store.conn,
        ["id", "row_tokens(sz)", f"cast(score * -{_SCALE} as integer)"],
        f"""(
            select f.rowid as id, s.sz, bm25(f.{quote(fts.table)}) as score
            from {fts.qualified()}(:match) f
            left join {fts.qualified("_docsize")} s on s.id = f.rowid limit -1 offset 0
        )""",
        match=match,
    )
    if not len(rows):
        return rows, rows
    size, tokens = fts_sizes.totals(store.conn, fts)
    share = scores / (_SCALE * bm25.weight(size, len(rows)))
    counts = bm25.damping(lengths, tokens / size) * share / (1 - share)
    return rows, counts.round().astype(np.int64)


def matching(store: Store, match: str) -> Array:
    """The rows that each satisfy a whole FTS5 query."""
    return select(store.conn, ["rowid"], f"{require_index(store).qualified()}(:q)", q=match)[0]


def occurs(store: Store, match: str) -> bool:
    return bool(store.value(f"select 1 from {require_index(store).qualified()}(:q)", q=match))


def vocabulary(store: Store, kind: str, fts: FullText | None = None) -> str:
    """The name of an fts5vocab table of that kind."""
    fts = fts or require_index(store)
    name = f"temp.{quote(f'{kind}s of {fts.table}')}"
    store.rows(f"""
        create virtual table if not exists {name}
        using fts5vocab ({fts.schema}, {quote(fts.table)}, {kind})
    """)
    return name
