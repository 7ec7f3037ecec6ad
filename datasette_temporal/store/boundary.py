"""The views through which queries read a store, and the rule that they read nothing else."""

from ..core.errors import TemporalError
from ..db.driver import sqlite3
from ..db.sql import column_names, quote, table_names
from ..layouts import Layout
from ..layouts.base import COLUMNS
from ..layouts.tracking import SEEN

_OF_VERSION = "exists (select 1 from windows where version = r.version)"
_OF_SCOPE = "r.scope in (select name from scopes)"
# Which rows `r` of each view belong to what the reader's own tables hold.
_VIEWS = {
    "documents": _OF_VERSION,
    "page_links": _OF_VERSION,
    "forks": f"{_OF_VERSION} and exists (select 1 from windows where version = r.other)",
    "dangling": _OF_VERSION,
    "retired": _OF_VERSION,
    "arrangements": _OF_VERSION,
    "placements": _OF_VERSION,
    "writers": "exists (select 1 from commits where number = r.recorded_by)",
    "credits": _OF_VERSION,
    "moves": _OF_VERSION,
    "repositories": "r.scope in (select scope from scopes)",
    "entity_edges": _OF_SCOPE,
    "warnings": _OF_SCOPE,
    "sources": f"(r.scope = '' or {_OF_SCOPE})",
    "purged": _OF_SCOPE,
    "observations": "r.scope in (select scope from scopes)",
    "packed_blocks": "0",
    "packed_counts": "1",  # by row, as the index is
    "packed_stems": "1",  # the arrays drop the hidden versions from these two
    "packed_order": "1",
    "index_source": _OF_VERSION,
}


def validate(conn: sqlite3.Connection, layout: Layout) -> None:
    """Name the statement that is wrong, which a failing query would not."""
    for name, columns in COLUMNS.items():
        try:
            conn.execute(f"explain select {columns} from ({getattr(layout, name)})").fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_ERROR":
                raise
            raise TemporalError(
                f"The {layout.name} layout cannot read this store: its `{name}` statement gives "
                f"the error {str(error)!r}. It must give the columns {columns}."
            ) from None


def create_views(conn: sqlite3.Connection, layout: Layout, hides_scopes: bool) -> None:
    source = layout.fts and layout.fts.source
    if layout.fts and source and not layout.fts.is_temporary:
        indexed = ", ".join(map(quote, column_names(conn, layout.fts.table)))
        numbers = "row, version" if layout.fts.reach else "version"
        source = f"select {numbers}, {indexed} from ({layout.fts.source})"
    for name, belongs in _VIEWS.items():
        if name == "documents" and layout.copies_documents:
            continue
        conditions = [belongs if hides_scopes else "1"]
        if name == "page_links":  # one into a hidden scope would name it
            conditions.append(f"(r.scope is null or {_OF_SCOPE})")
        if statement := source if name == "index_source" else getattr(layout, name):
            conn.execute(
                f"create temp view {name} as "
                f"select * from ({statement}) r where {' and '.join(conditions)}"
            )
    if layout.fts and layout.fts.reach:  # the arrays drop the rows of hidden versions
        conn.execute(f"create temp view index_reach as {layout.fts.reach}")


def create_documents(conn: sqlite3.Connection) -> None:
    keyed = COLUMNS["documents"].replace("version", "version integer primary key")
    conn.execute(f"create temp table documents ({keyed})")


def copy_documents(conn: sqlite3.Connection, layout: Layout, which: str) -> None:
    conn.execute(f"""
        insert into temp.documents select {COLUMNS["documents"]} from ({layout.documents}) r
        where {which} and {_OF_VERSION}
    """)


def seal(conn: sqlite3.Connection, layout: Layout) -> None:
    """From here on, a statement that names a table of the store's, or its copy, is an error.

    This guards against a mistake in our own queries. It would not hold against a visitor's SQL.
    The index is left open: it gives only row numbers, and no view gives anything for a hidden one.
    """
    closed = table_names(conn) - (layout.fts.tables if layout.fts else set())

    def authorize(action: int, table: str | None, column: str | None, *place: str | None) -> int:
        schema, view = place
        is_direct = action == sqlite3.SQLITE_READ and column and view is None
        is_closed = schema == SEEN or (schema == "main" and table in closed)
        return sqlite3.SQLITE_DENY if is_direct and is_closed else sqlite3.SQLITE_OK

    conn.set_authorizer(authorize)


def unseal(conn: sqlite3.Connection) -> None:
    # Not every driver takes None.
    conn.set_authorizer(lambda *request: sqlite3.SQLITE_OK)
