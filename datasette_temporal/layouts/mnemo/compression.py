"""`compress` moves a row's text to text_raw, so that row is two versions.

The earlier one has the row's number negated, the row's id as its key, and "-raw" after its id.
"""

from dataclasses import replace

from ...db.driver import sqlite3
from ..base import FullText, Layout

# A row that was compressed as it was captured, or that inherited text_raw, never held that text.
REWRITTEN = "text_raw != content and updated_at != created_at"


def has_happened(conn: sqlite3.Connection) -> bool:
    return bool(conn.execute(f"select 1 from main.memories where {REWRITTEN} limit 1").fetchall())


def texts(which: str = "1") -> str:
    """What is indexed of some rows."""
    return f"""
        select rowid as version, content, tags from main.memories where {which}
        union all select -rowid, text_raw, tags from main.memories where {which} and {REWRITTEN}
    """


def with_earlier_texts(rows: Layout, is_versioned: bool) -> Layout:
    """`rows` has one version for each row. Unless `is_versioned`, any edit moves updated_at too."""
    assert rows.fts
    edited_at = "null" if is_versioned else "edited_at"
    windows = f"""
        with whole as materialized ({rows.windows}), split as materialized (
            select w.* from whole w
            where version in (select rowid from main.memories where {REWRITTEN})
                and edited_at > valid_from and (valid_to is null or edited_at <= valid_to)
        )
        select w.version, w.id, w.scope, w.key, coalesce(s.edited_at, w.valid_from) as valid_from,
            w.valid_to, w.end_unknown, w.ending,
            coalesce(n.id || '-raw', w.superseded_by) as superseded_by,
            coalesce(-n.version, w.successor) as successor, w.expires_at, w.archived_at,
            iif(s.version is null or {not is_versioned}, w.edited_at, null) as edited_at
        from whole w
        left join split s on s.version = w.version
        left join split n on n.version = w.successor
        union all
        select -version, id || '-raw', scope, key, valid_from, edited_at, 0, 'replaced', id,
            version, expires_at, archived_at, {edited_at}
        from split
    """
    return replace(
        rows,
        # mnemo's own index forgets the earlier text.
        fts=FullText("temporary_fts", rows.fts.dialect, texts(), schema="temp", beside=rows.fts),
        windows=windows,
        entity_links=f"""
            select version * sign as version, name, valid_from, valid_to
            from ({rows.entity_links}), (select 1 as sign union all select -1)
        """,
        row_identity=("rowid", "abs(version)"),
        copies_documents=True,
    )
