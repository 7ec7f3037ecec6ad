"""What a layout says so that, after a write, only some versions need deriving again.

The reader keeps a copy of some columns, derives from that copy alone, and after a write compares it
with the file. So a column that matters cannot be left out: the statements would not compile.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..db.driver import sqlite3
from ..db.sql import column_names

# The copies are `seen.<table>`, with the same rowids.
SEEN = "seen"
# The versions to derive again.
STALE = f"(select version from {SEEN}._temporal_stale)"
ITSELF = "select _rowid_ from changed"
NO_VERSION = "select 0 where 0"


@dataclass(frozen=True)
class Watched:
    table: str
    columns: tuple[str, ...]
    # A SELECT of every version whose window or links may differ because of the rows in `changed`.
    # That has `_rowid_` and the columns, of each row both as it was and as it is. The copies are
    # up to date by then. None means every version.
    affects: str | None
    indexes: tuple[str, ...] = ()  # for the copy: what each has between its brackets
    source: str = ""  # a SELECT of `_rowid_` and the columns, if they are not `main.<table>`'s


@dataclass(frozen=True)
class Tracking:
    """Both mappings have statements under the names that Layout has for them."""

    watched: tuple[Watched, ...]
    # Over the copies: `scopes`, `windows`, `entity_links`, `documents` if those are copied,
    # and any others that should read them in place of the file.
    statements: Mapping[str, str]
    # Quicker ones, which need be right only for STALE and for those versions' successors' scopes.
    for_stale: Mapping[str, str]
    # `statements` has all that the layout reads, so an answer need not hold the file.
    is_whole: bool = False
    # For a temporary index of text that is in the copies: its `source`, right for STALE.
    # Without it, all the text is compared after each write.
    stale_text: str = ""
    # In place of the index's `behind` and the layout's `caveats`, if the copies make them quicker.
    behind: str = ""
    caveats: Callable[[sqlite3.Connection], Iterable[str]] | None = field(
        default=None, compare=False
    )


def present(conn: sqlite3.Connection, *wanted: Watched) -> tuple[Watched, ...]:
    """Those tables and columns that this store has."""
    found = (
        replace(each, columns=tuple(c for c in column_names(conn, each.table) if c in each.columns))
        for each in wanted
    )
    return tuple(each for each in found if each.columns)


def over_copy(statement: str) -> str:
    """Only for a statement with no name or text of a user's in it."""
    return statement.replace("main.", f"{SEEN}.")


def over_copies(**statements: str) -> dict[str, str]:
    return {name: over_copy(statement) for name, statement in statements.items()}
