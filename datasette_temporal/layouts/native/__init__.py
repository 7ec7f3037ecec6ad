"""The store that `import` writes: its format, and how it maps onto the model."""

from dataclasses import replace
from functools import cache
from importlib import resources

from sqlite_utils import Database, Migrations

from ...db.driver import sqlite3
from ...db.sql import column_names, table_names
from ...text.fts_query import Dialect
from ..base import FullText, Layout, Refused
from ..hooks import hookimpl

INDEXED_COLUMNS = "body, body_forms, title, title_forms, key, header, other_forms"
_DIALECT = Dialect({"title": "title", "body": "body"}, extra_forms=True)

migrations = Migrations("datasette-temporal")


def _run(db: Database, step: str) -> None:
    db.executescript(resources.files(__name__).joinpath(f"{step}.sql").read_text("utf-8"))


@migrations(name="001_create")
def _create(db: Database) -> None:
    _run(db, "001_create")


@migrations(name="002_passages")
def _passages(db: Database) -> None:
    _run(db, "002_passages")


@migrations(name="003_stems")
def _stems(db: Database) -> None:
    _run(db, "003_stems")


LEFT_OUT = "left:"  # begins the digest in `purged` of a key that an import left out

# Each format is served as it is, until a write upgrades it.
_WHOLE_VERSIONS = Layout(
    name="native",
    table="versions",
    fts=FullText("versions_fts", _DIALECT, "select * from main.versions"),
    current_stats_include_history=False,
    keeps_tables=True,
    numbered_in_order=True,
    keeps_warnings=True,
    links_from="patterns",
    made_tables=frozenset(
        {"scopes", "commits", "windows", "spans", "entities", "entity_links", "ledger"}
        | {"page_links", "entity_edges", "warnings", "sources", "purged"}
    ),
    scopes="select name, restricted, timeline from main.scopes",
    windows="""
        select w.version, w.id, (select name from main.scopes where scope = w.scope) as scope,
            w.key, w.valid_from, w.valid_to, w.ending, w.successor, w.end_unknown,
            coalesce((select id from main.windows where version = w.successor), w.missing_successor)
                as superseded_by,
            w.expires_at, w.archived_at, w.edited_at
        from main.windows w
    """,
    documents="""
        select version, title, header, body, frontmatter, authority, sha256, null as author
        from main.versions
    """,
    entity_links="""
        select l.version, e.name, l.valid_from, l.valid_to
        from main.entity_links l join main.entities e on e.entity = l.entity
    """,
    page_links="select version, type, scope, target, stem from main.page_links",
    entity_edges="select scope, name, relation, other from main.entity_edges",
    warnings="select scope, key, kind, message from main.warnings",
    sources="select scope, kind, name, path, imported_at, notes from main.sources",
    purged=f"select scope, digest glob '{LEFT_OUT}*' as is_left_out from main.purged",
    observations="""
        select distinct scope, at as first_at, at as last_at, 0 as watched, 1 as changed
        from main.commits where hash is null
    """,
    retired="select version from main.windows where ending != 'current'",
)

_PASSAGES = replace(
    _WHOLE_VERSIONS,
    fts=FullText(
        "passages_fts",
        _DIALECT,
        source=f"""
            select p.passage as row, p.first_version as version, {INDEXED_COLUMNS}
            from main.passage_texts left join main.passages p using (passage)
        """,
        reach="""
            select passage as row, first_version as first, last_version as last from main.passages
        """,
    ),
    row_identity=("version", "version"),
    links_from="parser",
    made_tables=_WHOLE_VERSIONS.made_tables - {"page_links"}
    | {"passages", "passage_texts", "contents", "placements", "link_ranges"}
    | {"writers", "credits", "moves", "repositories", "observations"}
    | {"purged_marks", "purged_sketches", "purge_proof"}
    | {"packed_blocks", "packed_counts", "packed_extent"},
    packed_blocks="select kind, block, numbers from main.packed_blocks",
    packed_counts="""
        select term, first_row, numbers from main.packed_counts
        where (select counted_until from main.packed_extent)
            = (select max(passage) from main.passages)
    """,
    page_links="""
        select w.version, l.type, l.scope, l.target, l.stem
        from main.link_ranges l join main.windows w on w.chain = l.chain
            and w.version between l.first_version and coalesce(l.last_version, 1 << 62)
    """,
    arrangements="select version, arrangement from main.contents",
    placements="""
        select p.arrangement, p.place, p.first_version as version, p.last_version, p.passage,
            (select body from main.passage_texts where passage = p.passage) as text
        from main.placements p
    """,
    writers="select * from main.writers",
    credits="select * from main.credits",
    moves="select * from main.moves",
    observations="select * from main.observations",
    repositories="select * from main.repositories",
)

_STEMS = replace(
    _PASSAGES,
    made_tables=_PASSAGES.made_tables | {"packed_stems", "packed_order"},
    packed_stems="""
        select stem, first_row, numbers from main.packed_stems
        where (select last_version from main.packed_extent)
            = (select max(version) from main.windows)
    """,
    packed_order="select numbers from main.packed_order",
)
_AFTER = {"001_create": _WHOLE_VERSIONS, "002_passages": _PASSAGES, "003_stems": _STEMS}


def has_passages(conn: sqlite3.Connection) -> bool:
    return "002_passages" in _applied_steps(conn)


def pending_steps(conn: sqlite3.Connection) -> set[str]:
    return _known_steps() - _applied_steps(conn)


def _applied_steps(conn: sqlite3.Connection) -> set[str]:
    if "migration_set" not in column_names(conn, Migrations.migrations_table):
        return set()
    applied = conn.execute(
        f"select name from main.{Migrations.migrations_table} where migration_set = ?",
        [migrations.name],
    )
    return {row[0] for row in applied}


@cache
def _known_steps() -> set[str]:
    # The library lists its steps only as those that an empty database still lacks.
    with Database(memory=True, execute_plugins=False) as empty:
        return {step.name for step in migrations.pending(empty)}


@hookimpl(specname="recognize_layout")
def recognize(conn: sqlite3.Connection) -> Layout | None:
    applied = _applied_steps(conn)
    if unknown := sorted(applied - _known_steps()):
        raise Refused(
            f"This store was written by a newer release of datasette-temporal (format step "
            f"{unknown[0]}). Upgrade datasette-temporal to open it.",
            withheld=table_names(conn),
        )
    if not applied:
        return None
    copied = "select 1 from main.sources where scope = '' and kind = 'mnemo'"
    return replace(_AFTER[max(applied)], keys_are_ids=bool(conn.execute(copied).fetchall()))
