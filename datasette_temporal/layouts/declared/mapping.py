"""How a declared table maps onto the model."""

import re
import zlib
from dataclasses import replace
from functools import partial

from ...core.model import DEFAULT_SCOPE
from ...db.driver import sqlite3
from ...db.sql import column_names, definition, fts_option, has_rowid, literal, quote
from ...text.fts_query import Dialect
from ..base import FullText, Layout, one_scope
from ..functions import as_text
from ..times import read_time, unreadable_times
from ..tracking import SEEN, STALE, Tracking, Watched
from . import clocks, signs, watching, windows
from .declaration import INDEXED, Declaration, columns_for, primary_key

# Unlike `rowid`, no one gives a column this name.
ROWID = "_rowid_"
_DERIVED_FROM = ("scopes", "windows", "entity_links", "warnings")
_DATED = "(select version from temp.windows where valid_from is not null and not end_unknown)"
_SPACES = "char(9, 10, 13, 32, 160)"


def layout(conn: sqlite3.Connection, declared: Declaration) -> Layout:
    name = quote(declared.table)
    mapped = _over(conn, declared, f"main.{name}")
    # A copy keeps only SQLite's own collations.
    collations = re.findall(r"collate\W+(\w+)", definition(conn, declared.table).lower())
    if not set(collations) <= {"binary", "nocase", "rtrim"}:
        return mapped
    copied, (number, row_id) = _over(conn, declared, f"{SEEN}.{name}"), _naming(conn, declared)
    statements = {key: getattr(copied, key) for key in _DERIVED_FROM}
    needed = [*primary_key(conn, declared.table), *watching.columns(declared)]
    needed += filter(None, [_numbered_by(conn, declared)])
    if not has_rowid(conn, declared.table):
        # Any change can number every row anew.
        needed += [*columns_for(declared.settings, (*INDEXED, "author"))]
        needed += [each for each in column_names(conn, declared.table) if each.lower() == "id"]
        statements["documents"] = copied.documents
        whole = Watched(declared.table, tuple(dict.fromkeys(needed)), None)
        return replace(mapped, tracking=Tracking((whole,), statements, {}, not declared.fts))
    watched, rows = watching.table(declared, tuple(dict.fromkeys(needed)), number, row_id)
    for_stale = {
        "windows": _over(conn, declared, rows).windows,
        "entity_links": f"select * from ({copied.entity_links}) where version in {STALE}",
    }
    indexed, is_behind = _beside_index(conn, declared, f"main.{name}", number)
    tracking = Tracking(
        (watching.with_flags(watched, declared, indexed, is_behind),),
        statements,
        for_stale,
        behind=f"select 1 {watching.flagged(declared, watching.IS_BEHIND)}",
        caveats=partial(
            signs.caveats,
            declared=declared,
            textless=f"select {ROWID} {watching.flagged(declared, watching.LACKS_TEXT)}",
        ),
    )
    return replace(mapped, tracking=tracking)


def _numbered_by(conn: sqlite3.Connection, declared: Declaration) -> str | None:
    """The column that the index has for its rowid."""
    name = (declared.fts and fts_option(conn, declared.fts, "content_rowid")) or ""
    named = (each for each in column_names(conn, declared.table) if each.lower() == name.lower())
    return None if name.lower() == "rowid" else next(named, None)


def _naming(conn: sqlite3.Connection, declared: Declaration) -> tuple[str, str]:
    """A row's number, and its id if that number is its own."""
    column = _numbered_by(conn, declared)
    number = quote(column) if column else ROWID
    identity = _joined(_identity(conn, declared) or [number])
    return number, f"coalesce({identity}, cast({number} as text))"


def _over(conn: sqlite3.Connection, declared: Declaration, source: str) -> Layout:
    """With its rows taken from a table or subquery."""
    table, (number, row_id) = source, _naming(conn, declared)
    identity = _identity(conn, declared)
    # Rows of one instant go by a key such as (page, revision), or else by their arrival.
    tie_break = f"row_number() over (order by {', '.join(identity)})" if identity[1:] else number
    is_numbered = has_rowid(conn, declared.table) or number != ROWID
    if not is_numbered:
        # Two rows of a view may share a key and a time.
        unique = [
            *([_scope(declared)] if declared.scope else []),
            f"coalesce({quote(declared.key)}, '')",
            f"coalesce({quote(declared.start)}, '')",
            f"_temporal_crc({quote(declared.text)})",
        ]
        row_id = _joined(identity or unique)
        # Each statement numbers the rows again, so rows that share an id need a fixed order too.
        order = ", ".join([row_id, *map(quote, (declared.key, declared.start, declared.text))])
        table = f"(select row_number() over (order by {order}) as {ROWID}, * from {table})"
    tags = f"_temporal_tags(t.{quote(declared.tags)})" if declared.tags else "'[]'"
    key = _text(declared.key)
    if "collate" in definition(conn, declared.table).lower():
        # The table may hold "Home" and "home" to be one key.
        key = f"first_value({key}) over (partition by {quote(declared.key)} order by {number})"
    # Only a view can leave an id out, or give one twice.
    is_view = bool(re.match(r"create\s+view", definition(conn, declared.table), re.IGNORECASE))
    fault, is_repeat = _faults(declared, row_id if is_view else None, number)
    scope = _scope(declared)
    described = f"{_text(declared.key)} || ' at ' || {_text(declared.start)}"
    label = f"iif({_is_blank(row_id)}, {described}, {row_id})"
    rows = f"""
        select {number} as version, {row_id} as id, {key} as key, {tie_break} as place,
            {scope} as scope,
            {fault} as fault, {is_repeat} as is_repeat
    """
    times = {"start": quote(declared.start), "end": windows.written_end(declared)}
    undated = f"(select {number} as {ROWID}, * from {table} where {number} not in {_DATED})"
    # A copy is read only by a reader, whose `windows` spare it reading every time again.
    undated = undated if source.startswith(SEEN) else table
    return Layout(
        name="declared",
        table=declared.table,
        keys_name_rows=True,
        fts=_full_text(conn, declared, table, number),
        scopes=_scopes(declared, source),
        windows=windows.statement(declared, rows, table),
        documents=_documents(declared, table, number, tags),
        entity_links=f"""
            select version, tag.value as name, null as valid_from, null as valid_to
            from (select {number} as version, {tags} as names from {table} t), json_each(names) tag
        """,
        warnings=f"""
            {unreadable_times(undated, label, times, scope=scope)}
            {_clock_changes(declared, table, label, times)}
            union all
            select scope, label, 'unnamed', fault || ', so it is skipped'
            from (select {scope} as scope, {label} as label, {fault} as fault from {table})
            where fault is not null
        """,
        functions={
            "_temporal_crc": _checksum,
            "_temporal_on_clock": clocks.instant,
            "_temporal_at_clock_change": clocks.is_at_clock_change,
        },
        page_identity="w.moves_before || ' ' || w.key",
        remover="w.remover" if declared.deleted and declared.author else Layout.remover,
        row_identity=(number, "version") if is_numbered else (row_id, "id"),
        notes=(
            "Whatever writes this table can change or delete its rows, or add one under an earlier "
            "time, and that leaves no trace.",
            f"A time with no zone is read as {declared.tz or 'UTC'}.",
        ),
        # Finding one row by its number would number them all again.
        copies_documents=not is_numbered,
    )


def _scope(declared: Declaration) -> str:
    name = windows.as_id(quote(declared.scope)) if declared.scope else "null"
    return f"coalesce(nullif(trim({name}, {_SPACES}), '') collate binary, '{DEFAULT_SCOPE}')"


def _scopes(declared: Declaration, table: str) -> str:
    if not declared.scope:
        return one_scope()
    return f"""
        select name, 0 as restricted, 'links' as timeline from (
            select {_scope(declared)} as name from {table}
            union select '{DEFAULT_SCOPE}' where not exists (select 1 from {table})
        )
    """


def _clock_changes(declared: Declaration, table: str, label: str, times: dict[str, str]) -> str:
    """To follow another statement of warnings."""
    return "".join(
        f"""
        union all select {_scope(declared)}, {label}, 'clock', 'the clocks repeated or skipped its '
            || '{name} time, ' || {time} || ', so it takes the offset from before they changed'
        from {table} where _temporal_at_clock_change({time}, {literal(declared.tz)})
        """
        for name, time in times.items()
        if declared.tz
    )


def _faults(declared: Declaration, row_id: str | None, number: str) -> tuple[str, str]:
    """Why a row cannot be a version, or null; and whether it only repeats another row."""
    key, start = quote(declared.key), quote(declared.start)
    faults, is_repeat = {_is_blank(key): "its key is null or blank"}, "0"
    if row_id:
        in_turn = f"order by {read_time(start)} nulls last, {number}"
        faults[_is_blank(row_id)] = "its id is null or blank"
        faults[f"row_number() over (partition by {row_id} {in_turn}) > 1"] = (
            "an earlier row has the same id"
        )
        is_repeat = f"row_number() over (partition by {row_id}, {key}, {start} {in_turn}) > 1"
    cases = " ".join(f"when {test} then '{fault}'" for test, fault in faults.items())
    return f"case {cases} end", is_repeat


def _is_blank(value: str) -> str:
    return f"coalesce(trim({value}, {_SPACES}), '') = ''"


def _checksum(text: object) -> str:
    return f"{zlib.crc32(as_text(text).encode()):08x}"


def _identity(conn: sqlite3.Connection, declared: Declaration) -> list[str]:
    names = primary_key(conn, declared.table)
    if not names and not has_rowid(conn, declared.table):
        # An `id` that is the key names a page, and not one of its rows.
        others = (name for name in column_names(conn, declared.table) if name != declared.key)
        names = [name for name in others if name.lower() == "id"]
    return list(map(quote, names))


def _joined(values: list[str]) -> str:
    parts = list(map(windows.as_id, values))
    if len(parts) > 1:
        parts = [f"replace(replace({part}, '~', '~7E'), ',', '~2C')" for part in parts]
    return " || ',' || ".join(parts)


def _text(column: str) -> str:
    return f"coalesce(cast({quote(column)} as text), '')"


def _shared(conn: sqlite3.Connection, declared: Declaration, index: str) -> dict[str, int]:
    """The table's columns that the index has too, each with its place there."""
    own = column_names(conn, declared.table)
    return {quote(name): n for n, name in enumerate(column_names(conn, index)) if name in own}


def _beside_index(
    conn: sqlite3.Connection, declared: Declaration, table: str, number: str
) -> tuple[str, str]:
    """A FROM clause that has each row as `t`, and whether the stored index is behind that row."""
    if not declared.fts:
        return f"{table} t", "0"
    shared = _shared(conn, declared, declared.fts)
    if not shared or fts_option(conn, declared.fts, "content") is not None:
        sizes = quote(declared.fts + "_docsize")
        return f"{table} t", f"t.{number} not in (select id from main.{sizes})"
    # FTS5 keeps its copy of the text in this table, which is three times as quick to read.
    held = f"main.{quote(declared.fts + '_content')}"
    differs = " or ".join(
        f"+f.c{n} is not +t.{name} and cast(f.c{n} as text) is not cast(t.{name} as text)"
        for name, n in shared.items()
    )
    return f"{table} t left join {held} f on f.id = t.{number}", f"f.id is null or {differs}"


def _full_text(
    conn: sqlite3.Connection, declared: Declaration, table: str, number: str
) -> FullText:
    if not declared.fts:
        return _temporary_index(declared, table, number)
    indexed, shared = column_names(conn, declared.fts), _shared(conn, declared, declared.fts)
    behind = "select 1 from {} where {}".format(*_beside_index(conn, declared, table, number))
    named = {"title": declared.title, "body": declared.text}
    source = f"select {number} as version, {', '.join(shared)} from {table}"
    return FullText(
        declared.fts,
        Dialect(
            {name: column for name, column in named.items() if column and column in indexed},
            stemmed="porter" in (fts_option(conn, declared.fts, "tokenize") or ""),
        ),
        source if len(shared) == len(indexed) else None,
        behind,
        fts_option(conn, declared.fts, "content_rowid") or "rowid",
    )


def _temporary_index(declared: Declaration, table: str, number: str) -> FullText:
    """Of the columns that `migrate` would index, under names that FTS5 is sure to accept."""
    names = {name: f"c{n}" for n, name in enumerate(columns_for(declared.settings, INDEXED))}
    selected = ", ".join(f"{quote(name)} as {alias}" for name, alias in names.items())
    named = {"title": declared.title, "body": declared.text}
    return FullText(
        "temporary_fts",
        Dialect({role: names[column] for role, column in named.items() if column}),
        f"select {number} as version, {selected} from {table}",
        schema="temp",
    )


def _documents(declared: Declaration, table: str, number: str, tags: str) -> str:
    fields = {
        "title": declared.title and _text(declared.title),
        "tags": declared.tags and f"json({tags})",
    }
    frontmatter = ", ".join(f"'{name}', {value}" for name, value in fields.items() if value)
    author = f"nullif({_text(declared.author)}, '')" if declared.author else "null"
    title = _text(declared.title) if declared.title else "''"
    return f"""
        select {number} as version, coalesce(nullif({title}, ''), {_text(declared.key)}) as title,
            {title} || (select coalesce(char(10) || group_concat(value, ', '), '')
                from json_each({tags})) as header,
            {_text(declared.text)} as body, json_object({frontmatter}) as frontmatter,
            temporal_authority('', json_object('tags', json({tags})), null, 0) as authority,
            null as sha256, {author} as author
        from {table} t
    """
