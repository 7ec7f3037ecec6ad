"""How mem0's log maps onto the model. A version's id is its event's, and its key the memory's."""

from collections.abc import Iterator
from dataclasses import replace

from ...core.model import DEFAULT_SCOPE
from ...db.driver import sqlite3
from ...db.sql import column_names
from ...text.fts_query import Dialect
from ..base import FullText, Layout, one_scope, title_from
from ..times import read_time, unreadable_times
from ..tracking import STALE, Tracking, Watched, over_copies, over_copy

_SIGNATURE = {"id", "memory_id", "old_memory", "new_memory", "event", "created_at", "updated_at"}
# Later rows repeat the memory's created_at, which says nothing of when they were written.
_TIME = "coalesce(nullif(updated_at, ''), iif(event = 'ADD', created_at, null))"
_BODY = "coalesce(cast(new_memory as text), '')"
_EVENTS = "(select rowid as version, * from main.history where event is not 'DELETE')"
# A memory may be older than the log. Its first event then has its earlier text, but not its start.
_HAS_EARLIER = "event is not 'ADD' and old_memory != ''"
_KEY = "cast(memory_id as text)"


def _texts(which: str = "1") -> str:
    """Of some rows, among which is every event of their memories."""
    return f"""(
        select rowid as version, {_BODY} as body from main.history
        where {which} and event is not 'DELETE'
        union all
        select -rowid, cast(old_memory as text) from main.history
        where {_HAS_EARLIER} and rowid in (
            select min(rowid) from main.history
            where {which} and memory_id is not null group by {_KEY}
        )
    )"""


def _documents(texts: str) -> str:
    return f"""
        select version, {title_from("body")} as title, '' as header, body,
            '{{}}' as frontmatter, temporal_authority('', '{{}}', null, 0) as authority,
            null as sha256, null as author
        from {texts}
    """


# An event with no time came after the rows before it, so what it ends held for at least that long.
_WINDOWS = f"""
    with events as materialized (
        select rowid as version, cast(coalesce(id, rowid) as text) as id,
            cast(memory_id as text) as key, event is 'DELETE' as deletes, {read_time(_TIME)} as at,
            {_HAS_EARLIER} as has_earlier
        from main.history where memory_id is not null and ({{which}})
    ), bounded as (
        select *, coalesce(at, max(at) over (order by version)) as no_sooner from events
    ), paired as materialized (
        select *, lead(version) over memory as next_version, lead(id) over memory as next_id,
            lead(at) over memory as next_at, lead(no_sooner) over memory as valid_to,
            lead(deletes) over memory as is_deleted, lag(version) over memory is null as is_first
        from bounded window memory as (partition by key order by version)
    )
    select version, id, '{DEFAULT_SCOPE}' as scope, key, at as valid_from, valid_to,
        case when next_version is null then 'current'
            when is_deleted then 'retracted' else 'replaced' end as ending,
        iif(is_deleted, null, next_id) as superseded_by,
        iif(is_deleted, null, next_version) as successor,
        next_version is not null and next_at is null as end_unknown,
        null as expires_at, null as archived_at, null as edited_at
    from paired where not deletes
    union all
    select -version, id || '-before', '{DEFAULT_SCOPE}', key, null, no_sooner,
        iif(deletes, 'retracted', 'replaced'), iif(deletes, null, id), iif(deletes, null, version),
        at is null, null, null, null
    from paired where is_first and has_earlier
"""


def fits(conn: sqlite3.Connection) -> bool:
    return _SIGNATURE.issubset(column_names(conn, "history"))


def _caveats(conn: sqlite3.Connection) -> Iterator[str]:
    yield "mem0's history names no user, so all users' memories are pooled."
    yield "Expiry is not recorded, so an expired memory looks current."
    if conn.execute("select 1 from windows where end_unknown limit 1").fetchall():
        yield "Some memories ended at an unrecorded time, and show only while known to have held."


_MAPPED = Layout(
    name="mem0",
    table="history",
    keys_name_rows=True,
    fts=FullText(
        "temporary_fts",
        Dialect({"body": "body"}),
        f"select version, body from {_texts()}",
        schema="temp",
    ),
    scopes=one_scope(),
    windows=_WINDOWS.format(which=1),
    documents=_documents(_texts()),
    warnings=f"""
        {unreadable_times(_EVENTS, "id", {"start": _TIME})}
        union all
        select '{DEFAULT_SCOPE}', id, 'unnamed', 'it has no memory_id, so it is skipped'
        from main.history where memory_id is null
        union all
        select '{DEFAULT_SCOPE}', id, 'earlier',
            'the log begins after this text was recorded, so no instant shows it'
        from windows where version < 0
    """,
    notes=(
        "mem0's reset erases this whole history, so absence here does not prove that nothing was "
        "recorded.",
        "A program can give mem0 a memory's creation time, which adds it to the past.",
    ),
    caveats=_caveats,
    copies_documents=True,
)

_IS_UNTIMED = f"({read_time(_TIME)}) is null"
# An event with no time depends on every row before it.
_AFFECTED_EVENTS = f"""
    select _rowid_ as event_row from changed union select rowid from seen.history where {_KEY} in (
        select {_KEY} from changed
        union select {_KEY} from seen.history
        where rowid > (select min(_rowid_) from changed) and {_IS_UNTIMED}
    )
"""
_AFFECTED = f"select event_row * column1 from ({_AFFECTED_EVENTS}) cross join (values (1), (-1))"
_NEEDED = f"""
    rowid in (
        select * from {STALE} union select rowid from main.history
        where rowid < (select max(rowid) from main.history where rowid in {STALE} and {_IS_UNTIMED})
    )
"""
_STALE_TEXTS = _texts(f"rowid in {STALE}")
_COLUMNS = ("id", "memory_id", "old_memory", "new_memory", "event", "created_at", "updated_at")
# mem0 keeps no write-ahead log, so answers come from the copy.
LAYOUT = replace(
    _MAPPED,
    tracking=Tracking(
        (Watched("history", _COLUMNS, _AFFECTED, (_KEY,)),),
        over_copies(
            windows=_MAPPED.windows, documents=_MAPPED.documents, warnings=_MAPPED.warnings
        ),
        over_copies(windows=_WINDOWS.format(which=_NEEDED), documents=_documents(_STALE_TEXTS)),
        is_whole=True,
        stale_text=over_copy(f"select version, body from {_STALE_TEXTS}"),
    ),
)
