"""Which columns of a declared table windows and links are derived from, and whose a row decides."""

from dataclasses import replace

from ...db.sql import quote
from ..tracking import SEEN, STALE, Watched
from .declaration import Declaration, columns_for
from .windows import as_id

IS_BEHIND, LACKS_TEXT = "_temporal_is_behind", "_temporal_lacks_text"


def columns(declared: Declaration) -> list[str]:
    named = columns_for(declared.settings, ("key", "start", "end", "successor", "scope", "tags"))
    if not declared.deleted:
        return named
    return [*named, declared.deleted.column, *columns_for(declared.settings, ("author",))]


def table(
    declared: Declaration, needed: tuple[str, ...], number: str, row_id: str
) -> tuple[Watched, str]:
    """Also a subquery of the rows that the stale versions' windows depend on.

    A window depends on the rows that share its key, and on the row that each of those points to.
    """
    copy, key = f"{SEEN}.{quote(declared.table)}", f"cast({quote(declared.key)} as text)"
    stale_rows = f"{copy} where {number} in {STALE}"
    changed_keys, needed_keys = f"select {key} from changed", f"select {key} from {stale_rows}"
    if declared.successor:
        pointer = as_id(quote(declared.successor))
        changed_keys += f"""
            union all select {key} from {copy} where {pointer} in (
                select {row_id} from changed
                union all select {row_id} from {copy} where {key} in ({changed_keys})
            )
        """
        needed_keys += f"""
            union all select {key} from {copy}
            where {row_id} in (select {pointer} from {stale_rows})
        """
    affects = f"""
        select {number} from changed
        union select {number} from {copy} where {key} in ({changed_keys})
    """
    rows = f"(select _rowid_ as _rowid_, * from {copy} where {key} in ({needed_keys}))"
    indexes = (key,) if number == "_rowid_" else (key, number)
    return Watched(declared.table, needed, affects, indexes), rows


def with_flags(watched: Watched, declared: Declaration, rows: str, is_behind: str) -> Watched:
    """What must be known of each row's text after a write is noted in the one pass over them."""
    flags = {IS_BEHIND: is_behind, LACKS_TEXT: f"typeof(t.{quote(declared.text)}) = 'null'"}
    selected = [
        *(f"t.{name} as {name}" for name in ("_rowid_", *map(quote, watched.columns))),
        *(f"cast(iif({test}, 1, 0) as integer) as {flag}" for flag, test in flags.items()),
    ]
    return replace(
        watched,
        columns=(*watched.columns, *flags),
        indexes=(*watched.indexes, *flags),
        source=f"select {', '.join(selected)} from {rows}",
    )


def flagged(declared: Declaration, flag: str) -> str:
    return f"from {SEEN}.{quote(declared.table)} where {flag} = 1"
