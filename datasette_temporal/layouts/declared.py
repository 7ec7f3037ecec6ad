"""Any table that keeps a row for each revision, or a slowly changing dimension."""

import sqlite3

from ..model import DEFAULT_SCOPE
from ..sql import column_names, fts_option, has_rowid, quote
from ..text.fts_query import Dialect
from .base import FullText, Layout, one_scope
from .declaration import Declaration
from .times import read_time, unreadable_times, window_columns

NAME = "declared"
# 9999-01-01. Warehouses write a date in that year for "still current".
_NEVER_US = 253_370_764_800_000_000


def layout(conn: sqlite3.Connection, declared: Declaration) -> Layout:
    primary_key = [
        quote(row[0])
        for row in conn.execute(
            "select name from pragma_table_info(?, 'main') where pk order by pk", [declared.table]
        )
    ]
    table = f"main.{quote(declared.table)}"
    number = quote((declared.fts and fts_option(conn, declared.fts, "content_rowid")) or "rowid")
    numbered = has_rowid(conn, declared.table) or number != '"rowid"'
    if not numbered:
        primary_key = primary_key or [quote(declared.key), quote(declared.start)]
        order = ", ".join(primary_key)
        table = f"(select row_number() over (order by {order}) as rowid, * from {table})"
    row_id = " || ',' || ".join(primary_key) or number
    row_id = f"cast({f'coalesce({row_id}, {number})' if numbered else row_id} as text)"
    tags = f"_temporal_tags(t.{quote(declared.tags)})" if declared.tags else "'[]'"
    times = {"start": quote(declared.start), "end": _blank_as_null(declared.end)}
    return Layout(
        name=NAME,
        table=declared.table,
        fts=_full_text(conn, declared, table, number),
        scopes=one_scope(),
        windows=_windows(declared, table, number, row_id),
        documents=_documents(declared, table, number, tags),
        entity_links=f"""
            select version, tag.value as name, null as valid_from, null as valid_to
            from (select {number} as version, {tags} as names from {table} t), json_each(names) tag
        """,
        warnings=unreadable_times(table, row_id, times),
        row_identity=(row_id, "id"),
    )


def _blank_as_null(column: str | None) -> str:
    return f"nullif({quote(column)}, '')" if column else "null"


def _text(column: str) -> str:
    return f"coalesce(cast({quote(column)} as text), '')"


def _full_text(
    conn: sqlite3.Connection, declared: Declaration, table: str, number: str
) -> FullText | None:
    if not declared.fts:
        return None
    indexed = column_names(conn, declared.fts)
    named = {"title": declared.title, "body": declared.text}
    return FullText(
        declared.fts,
        Dialect(
            {name: column for name, column in named.items() if column and column in indexed},
            stemmed="porter" in (fts_option(conn, declared.fts, "tokenize") or ""),
        ),
        f"select {number} as version, {', '.join(map(quote, indexed))} from {table}"
        if set(indexed) <= set(column_names(conn, declared.table))
        else None,
        fts_option(conn, declared.fts, "content_rowid") or "rowid",
    )


def _windows(declared: Declaration, table: str, number: str, row_id: str) -> str:
    # With an end column, a gap before the key's next row is a removal and not a replacement.
    follows = "next_start <= valid_to" if declared.end else "1"
    end = _blank_as_null(declared.end)
    closed = f"case when coalesce(end_us, 0) < {_NEVER_US} then written_end end"
    # Only a declared successor can have another key, and only it needs the join to find that.
    pointed = (
        "left join timed n on n.id = w.pointer"
        if declared.successor
        else "left join (select null as version, null as key, null as valid_from) n"
    )
    implied_end = "null" if declared.end else "coalesce(n.valid_from, w.next_start)"
    return f"""
        with written as materialized (
            select {number} as version, {row_id} as id, {_text(declared.key)} as key,
                {read_time(quote(declared.start))} as start_us,
                {read_time(end)} as end_us, {end} is not null or null as written_end,
                cast({_blank_as_null(declared.successor)} as text) as pointer
            from {table}
        ), timed as (
            select version, id, key, pointer, {window_columns("start_us", "end_us", closed)}
            from written
        ), ordered as (
            select *, lead(version) over revisions as next_version,
                lead(id) over revisions as next_id, lead(valid_from) over revisions as next_start
            from timed
            window revisions as (
                partition by key, case when valid_from is null then version end
                order by valid_from, version
            )
        ), linked as (
            select w.version, w.id, w.key, w.valid_from, w.end_unknown, w.pointer,
                w.next_version, w.next_id, w.next_start,
                coalesce(w.valid_to, {implied_end}) as valid_to,
                n.version as pointed_version, n.key as pointed_key
            from ordered w {pointed}
        )
        select version, id, '{DEFAULT_SCOPE}' as scope, key, valid_from, valid_to, end_unknown,
            case when valid_to is null then 'current'
                when pointed_key != key then 'moved'
                when pointer is not null or {follows} then 'replaced'
                else 'retracted' end as ending,
            coalesce(pointer, case when {follows} then next_id end) as superseded_by,
            case when pointer is not null then pointed_version
                when {follows} then next_version end as successor,
            null as expires_at, null as archived_at, null as edited_at
        from linked
    """


def _documents(declared: Declaration, table: str, number: str, tags: str) -> str:
    fields = {
        "title": declared.title and _text(declared.title),
        "tags": declared.tags and f"json({tags})",
    }
    frontmatter = ", ".join(f"'{name}', {value}" for name, value in fields.items() if value)
    title = _text(declared.title) if declared.title else "''"
    return f"""
        select {number} as version, coalesce(nullif({title}, ''), {_text(declared.key)}) as title,
            {title} || (select coalesce(char(10) || group_concat(value, ', '), '')
                from json_each({tags})) as header,
            {_text(declared.text)} as body, json_object({frontmatter}) as frontmatter,
            temporal_authority('', json_object('tags', json({tags})), null, 0) as authority,
            null as sha256, null as author
        from {table} t
    """
