"""How ai-memory's tables map onto the model."""

import json
from dataclasses import replace

from ...core.model import WITHHELD
from ...db.driver import sqlite3
from ...db.sql import column_names, table_names
from ...text import entities
from ...text.fields import json_object
from ...text.fts_query import Dialect
from ...text.names import composed_sql
from .. import lost_index
from ..audience import SEES_PRIVATE
from ..base import FullText, Layout
from ..functions import remembering
from ..times import UNDATED, read_microseconds, unreadable_times, window_columns
from ..tracking import STALE, Tracking, over_copies
from . import watching

_SIGNATURE = {"id", "workspace_id", "project_id", "path", "body", "is_latest", "supersedes"}
_PROJECTS = "main.projects j join main.workspaces k on k.id = j.workspace_id"
_FTS = FullText(
    "pages_fts",
    Dialect({"title": "title", "body": "body"}),
    "select rowid as version, * from main.pages",
)
_PAIRS = FullText("pages_cjk_fts")
_SCOPE_NAME = "k.name || '/' || j.name"


def fits(conn: sqlite3.Connection) -> bool:
    has_tables = {"pages", "projects", "workspaces"} <= table_names(conn)
    return has_tables and _SIGNATURE.issubset(column_names(conn, "pages"))


def layout(conn: sqlite3.Connection) -> Layout:
    tables, pages = table_names(conn), column_names(conn, "pages")
    # Any mode but "open" is private, including ones that a later ai-memory may add.
    has_modes = "access_mode" in column_names(conn, "projects")
    restricted = f"""({"j.access_mode is not 'open'" if has_modes else 0}
        or j.name glob '_profile.*')"""
    written, times = _written_times(conn, pages, restricted), {"start": "start", "end": "finish"}
    mapped = Layout(
        name="ai-memory",
        table="pages",
        fts=_full_text(conn),
        scopes=f"""
            select {_SCOPE_NAME} as name, {restricted} as restricted, 'links' as timeline
            from {_PROJECTS}
        """,
        windows=_windows(written),
        warnings=unreadable_times(
            f"({written} where p.rowid in {UNDATED})", "id", times, read_microseconds, "scope"
        ),
        documents=_DOCUMENTS,
        entity_links=_entity_links(conn),
        page_links=_PAGE_LINKS if "links" in tables else Layout.page_links,
        forks="""
            select w.version, s.rowid as other
            from windows w join main.pages p on p.rowid = w.version
            join main.pages s on s.supersedes = p.id and s.rowid != w.successor
        """,
        dangling="""
            select rowid as version from main.pages p
            where supersedes is not null and supersedes not in (select id from main.pages)
        """,
        retired="select rowid as version from main.pages where not is_latest",
        row_identity=None,
        functions={"_temporal_ai_memory_entities": _entity_names},
        private="credentials and raw prompts",
        made_tables=frozenset({"entities", "entity_page_links"}),
        notes=(
            "ai-memory's own clean-up (delete, expiry sweep, decay clean-up) erases a page's "
            "whole history, so absence here does not prove that nothing was recorded.",
        ),
    )
    successors = f"""
        select s.rowid from main.pages p cross join main.pages s on s.supersedes = p.id
        where p.rowid in {STALE}
    """
    tracking = Tracking(
        watching.tables(conn),
        over_copies(scopes=mapped.scopes, windows=mapped.windows, entity_links=mapped.entity_links),
        over_copies(
            windows=_windows(
                f"{written} where p.rowid in (select * from {STALE} union {successors})"
            ),
            entity_links=_entity_links(conn, f"p.rowid in {STALE}"),
        ),
    )
    return replace(mapped, tracking=tracking)


def _full_text(conn: sqlite3.Connection) -> FullText:
    if not lost_index.opens(conn, _PAIRS.table):
        return _FTS
    return replace(_FTS, dialect=replace(_FTS.dialect, has_pairs=True), pairs=_PAIRS)


@remembering
def _entity_names(frontmatter: object) -> str:
    return json.dumps(entities.ai_memory_names(json_object(frontmatter)))


def _uuid(column: str) -> str:
    parts = ((1, 4), (5, 2), (7, 2), (9, 2), (11, 6))
    groups = " || '-' || ".join(f"hex(substr({column}, {at}, {size}))" for at, size in parts)
    return f"lower({groups})"


def _links_have_windows(conn: sqlite3.Connection) -> bool:
    return "valid_from" in column_names(conn, "entity_page_links")


def _written_times(conn: sqlite3.Connection, pages: list[str], restricted: str) -> str:
    """Each page with its window as written, or by the five-step rule where it is not filled."""

    def optional(column: str) -> str:
        return f"p.{column}" if column in pages else "null"

    link_end = "null"
    if _links_have_windows(conn):
        link_end = "(select min(superseded_at) from main.entity_page_links where page_id = p.id)"
    return f"""
        select p.rowid as version, {_uuid("p.id")} as id, {_SCOPE_NAME} as scope, p.path as key,
            coalesce({optional("valid_from")}, p.created_at) as start,
            case when {optional("valid_from")} is not null then {optional("valid_to")}
                when s.rowid is not null then s.created_at
                when p.is_latest then null
                else coalesce({optional("superseded_at")}, {link_end}, p.updated_at) end as finish,
            s.rowid as successor,
            case when s.rowid is not null then {_uuid("s.id")} end as superseded_by,
            not p.is_latest and {optional("superseded_at")} is not null as tombstoned,
            {optional("expires_at")} as expiry
        from main.pages p
        cross join {_PROJECTS} and j.id = p.project_id
        left join main.pages s on s.rowid = (
            -- A successor that is out of sight must not lend the window its time.
            select rowid from main.pages where supersedes = p.id and (
                project_id = p.project_id or {SEES_PRIVATE}()
                or project_id in (select id from main.projects j where not {restricted})
            )
            order by created_at, rowid limit 1
        )
    """


def _windows(written: str) -> str:
    # A retirement that left no time behind falls back to the version's own start.
    timeless = "successor is null and not tombstoned and finish is start"
    start, end = read_microseconds("start"), read_microseconds("finish")
    return f"""
        select version, id, scope, key, superseded_by, successor,
            {window_columns(start, end, "finish", timeless)},
            case when finish is null then 'current'
                when successor is not null then 'replaced'
                when tombstoned then 'decayed'
                else 'retracted' end as ending,
            {read_microseconds("expiry")} as expires_at, null as archived_at, null as edited_at
        from ({written})
    """


# last_modified_by names a person, so our pages show it to the owner only, and a copy omits it.
_DOCUMENTS = f"""
    select version, title, body, frontmatter, null as sha256,
        case frontmatter when '{{}}' then '' else frontmatter end as header,
        temporal_authority(path, frontmatter, tier, pinned) as authority,
        case when json_extract(written, '$.last_modified_by') is null then null
            when not {SEES_PRIVATE}() then '{WITHHELD}'
            else cast(coalesce(
                json_extract(written, '$.last_modified_by.name'),
                json_extract(written, '$.last_modified_by')
            ) as text) end as author
    from (
        select *, json_remove(written, '$.last_modified_by') as frontmatter from (
            select rowid as version, path, title, body, tier, pinned,
                case when json_valid(frontmatter_json) then frontmatter_json else '{{}}' end
                    as written
            from main.pages
        )
    )
"""

# links.to_page_id follows the target's newest version, so only the path says what was meant.
_PAGE_LINKS = f"""
    select p.rowid as version, l.link_type as type, l.to_path as target,
        coalesce(l.to_workspace, k.name) || '/' || coalesce(l.to_project, j.name) as scope,
        _temporal_stem_hash(l.to_path) as stem
    from main.links l join main.pages p on p.id = l.from_page_id
    join {_PROJECTS} and j.id = p.project_id
"""


def frontmatter_links(unlinked: str = "1") -> str:
    """The entity links that pages `p` would have, going by their frontmatter."""
    return f"""
        select p.rowid as version, name.value as name, null as valid_from, null as valid_to
        from main.pages p, json_each(_temporal_ai_memory_entities(p.frontmatter_json)) name
        where {unlinked} and p.frontmatter_json != '{{}}'
    """


UNLINKED = "not exists (select 1 from main.entity_page_links where page_id = p.id)"


def _entity_links(conn: sqlite3.Connection, which: str = "1") -> str:
    if "entity_page_links" not in table_names(conn):
        return frontmatter_links(which)
    window = (
        f"{read_microseconds('l.valid_from')}, {read_microseconds('l.superseded_at')}"
        if _links_have_windows(conn)
        else "null, null"
    )
    return f"""
        {frontmatter_links(f"{which} and {UNLINKED}")}
        union all
        select p.rowid, {composed_sql("e.name")}, {window}
        from main.pages p
        cross join main.entity_page_links l on l.page_id = p.id
        cross join main.entities e on e.id = l.entity_id
        where {which}
    """
