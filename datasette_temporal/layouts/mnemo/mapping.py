"""How mnemo's tables map onto the model."""

from dataclasses import replace

from ...core.model import DEFAULT_SCOPE
from ...db.driver import sqlite3
from ...db.sql import column_names, table_names
from ...text.fts_query import Dialect
from ..base import FullText, Layout, Refused, title_from
from ..times import UNDATED, read_time, unreadable_times, window_columns
from ..tracking import STALE, Tracking, over_copies, over_copy
from . import compression, graph, watching

_SIGNATURE = {"id", "content", "category", "tags", "created_at", "updated_at", "last_accessed"}
_FTS = FullText(
    "memories_fts",
    Dialect({"body": "content"}, stemmed=True),
    "select rowid as version, * from main.memories",
)
_NOTES = (
    "mnemo can rewrite a row in place. A row where that may have happened says so.",
    "mnemo's restore erases the time of archiving, so a restored row shows again at past instants.",
    "mnemo's import adds rows under their own times, and in replace mode first erases every row.",
    "mnemo's compress rewrites a row. Its earlier text keeps its window, under an id ending -raw.",
)
# An earlier text has its row's number negated.
_STALE_ROWS = f"select version from {STALE} union select -version from {STALE}"
_NO_VALIDITY = (
    "This store has no validity columns: its mnemo edits rows in place and removes "
    "deleted ones, so it shows when each row arrived but not what it replaced."
)


def fits(conn: sqlite3.Connection) -> bool:
    return "memories" in table_names(conn) and _SIGNATURE.issubset(column_names(conn, "memories"))


def layout(conn: sqlite3.Connection) -> Layout:
    columns, tables = column_names(conn, "memories"), table_names(conn)
    if "sub" in columns:
        raise Refused(
            "This is a multi-tenant mnemo store (memories has a sub column), which is not "
            "supported: its ids repeat across tenants, so answers would mix them."
        )

    def optional(column: str) -> str:
        return f"nullif(m.{column}, '')" if column in columns else "null"

    start = f"coalesce({optional('valid_from')}, m.created_at)"
    end, archived = optional("valid_to"), optional("archived_at")
    scope, known = _scope(optional("subject")), graph.find(conn)
    undated = f"(select * from main.memories where rowid in {UNDATED}) m"
    warnings = [
        unreadable_times(undated, "m.id", {"start": start, "end": end}, _time, scope),
        unreadable_times("main.memories m", "m.id", {"archive": archived}, _time, scope),
    ]
    needs_default = "not exists (select 1 from main.memories)"
    if "archived_memories" in tables:
        warnings.append(_MOVED_OUT)
        needs_default += " or exists (select 1 from main.archived_memories)"
    scoped_by = "category, subject" if "subject" in columns else "category"
    rows = Layout(
        name="mnemo",
        table="memories",
        fts=_FTS,
        # No scope is restricted: mnemo itself shows every subject to a caller who names none.
        scopes=f"""
            select name, 0 as restricted, {graph.timeline(known)} as timeline from (
                select {scope} as name from (select distinct {scoped_by} from main.memories) m
                union select '{DEFAULT_SCOPE}' where {needs_default}
            )
        """,
        windows=f"""
            select m.rowid as version, cast(m.id as text) as id, {scope} as scope,
                cast(m.id as text) as key, {window_columns(_time(start), _time(end), end)},
                case when {end} is null then 'current'
                    when {optional("superseded_by")} is null then 'retracted'
                    else 'replaced' end as ending,
                {optional("superseded_by")} as superseded_by,
                (select rowid from main.memories where id = {optional("superseded_by")})
                    as successor,
                null as expires_at, {_time(archived)} as archived_at,
                case when m.updated_at != m.created_at
                    and {_time("m.updated_at")} > coalesce({_time("m.created_at")}, 0)
                    then {_time("m.updated_at")} end as edited_at
            from main.memories m
        """,
        documents=_documents("rowid", "content"),
        entity_links=_links(known, "1"),
        entity_edges=graph.edges(known, scope),
        warnings=" union all ".join(warnings),
        forks=_FORKS if "valid_from" in columns else Layout.forks,
        keys_are_ids=True,
        notes=_NOTES if "valid_to" in columns else (*_NOTES, _NO_VALIDITY),
    )
    successors = f"""
        select rowid from main.memories where id in (
            select {optional("superseded_by")} from main.memories m where rowid in {STALE}
        )
    """
    stale = replace(
        rows,
        windows=f"{rows.windows} where m.rowid in (select * from {STALE} union {successors})",
        entity_links=_links(known, f"m.rowid in ({_STALE_ROWS})"),
    )
    is_compressed = "text_raw" in columns and compression.has_happened(conn)
    if is_compressed:
        rows, stale = (_compressed(each, "valid_to" in columns) for each in (rows, stale))
    copied = {"documents": rows.documents} if is_compressed else {}
    tracking = Tracking(
        watching.tables(conn, known, scoped_by, is_compressed),
        over_copies(
            scopes=rows.scopes, windows=rows.windows, entity_links=rows.entity_links, **copied
        ),
        over_copies(windows=stale.windows, entity_links=stale.entity_links),
        stale_text=over_copy(compression.texts(f"rowid in {STALE}")) if is_compressed else "",
    )
    return replace(rows, tracking=tracking)


def _compressed(rows: Layout, is_versioned: bool) -> Layout:
    return replace(
        compression.with_earlier_texts(rows, is_versioned),
        documents=f"""
            {rows.documents} union all
            {_documents("-rowid", "text_raw")} where {compression.REWRITTEN}
        """,
    )


def _scope(subject: str) -> str:
    """A subject that could be taken for another scope's name gets a prefix."""
    clashes = f"""
        {subject} in ('{DEFAULT_SCOPE}', '_standing') or {subject} glob '*/_standing'
        or {subject} glob 'subject:*'
    """
    name = f"iif({clashes}, 'subject:', '') || {subject}"
    return f"""
        iif(m.category = '_standing', coalesce({name} || '/', '') || '_standing',
            coalesce({name}, '{DEFAULT_SCOPE}'))
    """


def _time(column: str) -> str:
    # The columns' numeric affinity turns an imported "2026" into a number that is no epoch time.
    return read_time(column, unless=f"typeof({column}) = 'integer' and {column} < 10000")


def _documents(version: str, text: str) -> str:
    body = f"cast({text} as text)"
    return f"""
        select {version} as version, {body} as body, null as sha256, null as author,
            {title_from(body)} as title,
            (select coalesce(group_concat(value, ', '), '') from json_each(_temporal_tags(tags)))
                as header,
            json_object('category', category, 'tags', json(_temporal_tags(tags))) as frontmatter,
            temporal_authority('', json_object('tags', json(_temporal_tags(tags))), null, 0)
                as authority
        from main.memories
    """


def _links(known: graph.Graph | None, which: str) -> str:
    return f"""
        select m.rowid as version, tag.value as name, null as valid_from, null as valid_to
        from main.memories m, json_each(_temporal_tags(m.tags)) tag where {which}
        {graph.links(known, which)}
    """


_MOVED_OUT = f"""
    select '{DEFAULT_SCOPE}', id, 'skipped',
        'an old mnemo moved this row to archived_memories, which no answer covers'
    from main.archived_memories
"""

# An update's successor is born at the very microsecond its predecessor closes. A second row
# born then, which nothing points to, is a successor whose pointer was overwritten.
_FORKS = """
    select w.version, o.version as other
    from windows w
    join windows o on o.valid_from = w.valid_to and o.chain != w.chain and o.scope = w.scope
    join main.memories m on m.rowid = abs(o.version)
    where w.ending = 'replaced' and w.version > 0 and m.valid_from is not null
        and not exists (select 1 from windows where successor = o.version)
"""
