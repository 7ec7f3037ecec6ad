"""Compare what a store derives (its full-text index, its ledger) with what it holds."""

import json

from ..db.columns import select
from ..db.sql import column_names, definition, fts_option, quote
from ..layouts import FullText
from ..store import arrays
from ..store.schema import SPAN_COLUMNS
from ..store.state import Store

_MOST_TERMS_TRACED = 2000


def miscounted_scopes(store: Store, where: str) -> list[str]:
    return store.column(f"""
        select 'scope ' || name from scopes where scope in (
            select scope from (
                select scope, count(valid_from) as started,
                    count(max(valid_from, valid_to)) as ended
                from windows w where {where} group by scope
                union all
                select scope, -started, -ended from ledger w where {where}
            ) group by scope having sum(started) or sum(ended)
            union
            select w.scope from windows w left join spans s on s.version = w.version
            where {where} and ({_prefixed("w")}) is not ({_prefixed("s")})
        )
    """)


def _prefixed(alias: str) -> str:
    return ", ".join(f"{alias}.{column}" for column in SPAN_COLUMNS.split(", "))


def out_of_step(store: Store, where: str) -> list[str]:
    """FTS5's own integrity check needs write access, so a fresh TEMP index is the yardstick."""
    if not store.layout.fts or store.layout.fts.is_temporary:
        return []
    fts = store.layout.fts
    numbers = set(_unpaired(store, fts))
    if fts.source:
        numbers.update(_differently_indexed(store, fts))
    if fts.reach:
        numbers = _first_versions(store, numbers) | set(_miscounted_lengths(store, fts))
    # An index entry without a row belongs to no scope, so only someone who sees all is told.
    return store.column(
        f"""
        select coalesce(w.id, 'index row ' || abs(value)) from json_each(:numbers)
        left join windows w on w.version = value
        where iif(w.version is null, {store.whole and store.sees_everything}, {where})
        """,
        numbers=json.dumps(sorted(numbers)),
    )


def _row(fts: FullText) -> str:
    """The column of `index_source` that the index has as its rowid."""
    return "row" if fts.reach else "version"


def _wanted(fts: FullText) -> str:
    return "select row from index_source" if fts.reach else "select version from windows"


def _unpaired(store: Store, fts: FullText) -> list[int]:
    """Rows that the index lacks, and those that it has no reason to hold."""
    sizes, wanted = fts.qualified("_docsize"), _wanted(fts)
    # A row that is skipped is rightly in the index, though it has no window.
    allowed = f"select {_row(fts)} from index_source" if fts.source else wanted
    return store.column(f"""
        select * from ({wanted} except select id from {sizes})
        union select * from (select id from {sizes} except {wanted} except {allowed})
    """)


def _first_versions(store: Store, rows: set[int]) -> set[int]:
    """A row that counts for no version gives its own number, negated."""
    firsts = """
        select coalesce((select first from index_reach where row = value), -value)
        from json_each(:rows)
    """
    return set(store.column(firsts, rows=json.dumps(list(rows))))


def _miscounted_lengths(store: Store, fts: FullText) -> list[int]:
    """Versions that are not as long as their rows together, so some row's reach is wrong."""
    known, reach = arrays.versions(store), arrays.reach(store)
    assert reach
    rows, sizes = select(store.conn, ["id", "row_tokens(sz)"], fts.qualified("_docsize"))
    summed = reach.sums([(rows, sizes)])
    return list(known.numbers[summed != known.tokens].tolist())


def _differently_indexed(store: Store, fts: FullText) -> list[int]:
    conn, table, row = store.conn, fts.table, _row(fts)
    created = definition(conn, table).lower().replace('"', "").replace("[", "").replace("]", "")
    columns = [
        quote(column)
        for column in column_names(conn, table)
        if f"{column.lower()} unindexed" not in " ".join(created.split())
    ]
    tokenizer = (fts_option(conn, table, "tokenize") or "unicode61").replace("'", "''")
    names = ", ".join(columns)
    conn.execute(f"""
        create virtual table if not exists temp.fresh
        using fts5({names}, content='', tokenize='{tokenizer}')
    """)
    for vocabulary, index in (
        ("fresh_terms", "temp, fresh"),
        ("held_terms", f"main, {quote(table)}"),
    ):
        conn.execute(
            f"create virtual table if not exists temp.{vocabulary} "
            f"using fts5vocab({index}, instance)"
        )
    conn.execute("insert into fresh (fresh) values ('delete-all')")
    conn.execute(f"insert into fresh (rowid, {names}) select {row}, {names} from index_source")
    digest = "select term, count(*), total(doc * 1.0 * (offset + 1)) from {} {} group by term"
    seen = "" if store.sees_everything else f"where doc in ({_wanted(fts)})"
    terms = store.column(f"""
        with fresh_digest as materialized ({digest.format("fresh_terms", "")}),
            held_digest as materialized ({digest.format("held_terms", seen)})
        select term from (select * from fresh_digest except select * from held_digest)
        union select term from (select * from held_digest except select * from fresh_digest)
        limit {_MOST_TERMS_TRACED}
    """)
    places = "select doc, col, offset from {}_terms where term = :term"
    fresh, held = places.format("fresh"), places.format("held")
    differing = (
        f"select doc from ({fresh} except {held}) union select doc from ({held} except {fresh})"
    )
    numbers = [number for term in terms for number in store.column(differing, term=term)]
    # A cache holds no text.
    conn.execute("insert into fresh (fresh) values ('delete-all')")
    return numbers
