"""What a layout must say about a store."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..core.errors import TemporalError
from ..core.model import DEFAULT_SCOPE
from ..db.driver import sqlite3
from ..db.sql import quote
from ..text.fts_query import Dialect
from .steps import Step
from .tracking import Tracking

# The columns that each of a layout's statements must give. `version` is an integer that numbers a
# version, and instants are microseconds.
COLUMNS = {
    "scopes": "name, restricted, timeline",
    "windows": "version, id, scope, key, valid_from, valid_to, ending, superseded_by, successor, "
    "end_unknown, expires_at, archived_at, edited_at",
    "documents": "version, title, header, body, frontmatter, authority, sha256, author",
    "entity_links": "version, name, valid_from, valid_to",
    "page_links": "version, type, scope, target, stem",
    "entity_edges": "scope, name, relation, other",
    "warnings": "scope, key, kind, message",
    "sources": "scope, kind, name, path, imported_at, notes",
    "purged": "scope, is_left_out",
    "observations": "scope, first_at, last_at, watched, changed",
    "forks": "version, other",
    "dangling": "version",
    "retired": "version",
    "packed_blocks": "kind, block, numbers",
    "packed_counts": "term, first_row, numbers",
    "packed_stems": "stem, first_row, numbers",
    "packed_order": "numbers",
    "arrangements": "version, arrangement",
    "placements": "arrangement, place, version, last_version, passage, text",
    "writers": "writer, recorded_by, hash, author, subject, co_authors",
    "credits": "version, role, writer, lines",
    "moves": "version, kept",
    "repositories": "scope, credited_to, mailmap, commit_url",
}
_TITLE_LENGTH = 80
_INDEX_PARTS = ("", "_data", "_idx", "_docsize", "_content", "_config")


def no_rows(columns: str) -> str:
    return f"select {', '.join(f'null as {name}' for name in columns.split(', '))} where 0"


def one_scope(timeline_sql: str = "'links'") -> str:
    return f"select '{DEFAULT_SCOPE}' as name, 0 as restricted, {timeline_sql} as timeline"


def title_from(text: str) -> str:
    """For a version that has no title of its own."""
    cut = f"rtrim(substr({text}, 1, {_TITLE_LENGTH - 1})) || '…'"
    return f"iif(length({text}) > {_TITLE_LENGTH}, {cut}, {text})"


class Refused(TemporalError):
    """The database is a store, but cannot be read. It still says what must not be served."""

    # The layout that `migrate` should work from, if it can lift the refusal.
    repairable: "Layout | None" = None

    def __init__(self, message: str, private: str = "", withheld: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.private = private  # as Layout.private
        self.withheld = frozenset(withheld)  # tables made from one whose rules we cannot find


@dataclass(frozen=True)
class FullText:
    """An FTS5 table whose rowid is the version number, unless `reach` says otherwise."""

    table: str
    dialect: Dialect = field(default_factory=Dialect)
    # `version` and the index's columns, as they should be indexed; None if that is unknown.
    # With `reach`, it also gives `row`, and `version` is the first that the row counts for.
    source: str | None = None
    # A SELECT that has a row if the index is visibly behind, for one that no program vouches for.
    behind: str = "select 1 where 0"
    rowid_column: str = "rowid"  # of the version table
    # For an index whose rows are parts of versions: a SELECT of `row`, `first` and `last`, once
    # for each rowid. The row counts for the versions of one chain that are numbered from `first`
    # to `last`, or to the chain's end if `last` is null. A version's count of a phrase is the sum
    # over its rows, and its `windows.tokens` must be the sum of their lengths.
    reach: str | None = None
    # A second index with the same rowids, of each Chinese, Japanese and Korean character and each
    # pair of neighbours. Say so in the dialect too.
    pairs: "FullText | None" = None
    # "temp" for an index that the reader builds from `source`, since the file has none that fits.
    schema: str = "main"
    # For a temporary index: the file's own, which lacks some versions.
    beside: "FullText | None" = None

    @property
    def is_temporary(self) -> bool:
        return self.schema == "temp"

    @property
    def tables(self) -> frozenset[str]:
        own = frozenset(self.table + part for part in _INDEX_PARTS)
        return own | self.pairs.tables if self.pairs else own

    def qualified(self, part: str = "") -> str:
        """The index, or a part of it such as "_docsize", as SQL names it."""
        return f"{self.schema}.{quote(self.table + part)}"


@dataclass(frozen=True)
class Layout:
    """How one store's tables map onto the model, as SELECT statements with the COLUMNS above.

    Table names are written `main.name`, since the reader has temporary tables of its own.
    """

    name: str
    table: str  # the version table, whose permissions govern ours
    fts: FullText | None

    # A restricted scope is for the owner alone. For `timeline`, see model.Scope.
    scopes: str
    # `superseded_by` is an id, and `successor` a version.
    windows: str
    # `frontmatter` is JSON. Looking up one version must be cheap.
    documents: str
    # A null start means "the version's window".
    entity_links: str = no_rows(COLUMNS["entity_links"])
    # A null scope is the version's own. For `target` and `stem`, see text.links.
    page_links: str = no_rows(COLUMNS["page_links"])
    entity_edges: str = no_rows(COLUMNS["entity_edges"])
    # It, and those below, may use the reader's own `windows` table.
    warnings: str = no_rows(COLUMNS["warnings"])
    # Where imports came from. `notes` is JSON.
    sources: str = no_rows(COLUMNS["sources"])
    # Rows for a scope that has had a purge, and one more for each key that imports left out.
    purged: str = no_rows(COLUMNS["purged"])
    # For a store that keeps its tables: when a source with no history was looked at.
    observations: str = no_rows(COLUMNS["observations"])
    # A second successor, which `windows` has no room for.
    forks: str = no_rows(COLUMNS["forks"])
    # Rows that name a predecessor which is not there.
    dangling: str = no_rows(COLUMNS["dangling"])
    # Rows that the store itself calls retired, so their window should be closed.
    retired: str = no_rows(COLUMNS["retired"])
    # For a store that keeps passages. A version's body is the `text`, in order of `place`, of its
    # arrangement's placements that run from a `version` to a `last_version` (or null) round it.
    arrangements: str = no_rows(COLUMNS["arrangements"])
    placements: str = no_rows(COLUMNS["placements"])
    # For a store that keeps its own tables: see ingest.packing.
    packed_blocks: str = no_rows(COLUMNS["packed_blocks"])
    packed_counts: str = no_rows(COLUMNS["packed_counts"])
    packed_stems: str = no_rows(COLUMNS["packed_stems"])
    packed_order: str = no_rows(COLUMNS["packed_order"])
    # For a store that keeps its tables: who wrote what its commits recorded, and inferred moves.
    writers: str = no_rows(COLUMNS["writers"])
    credits: str = no_rows(COLUMNS["credits"])
    moves: str = no_rows(COLUMNS["moves"])
    repositories: str = no_rows(COLUMNS["repositories"])
    # The SQL functions that these statements call, beside those in layouts.functions.
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    # Over `windows w`. Versions of one scope for which it is equal are one page.
    page_identity: str = "w.key"
    # Over `windows w`: who retracted the version, for a store that has no commits to say so.
    remover: str = "null"
    # `stats=current` counts every version ever indexed, as the store's own program does.
    # Otherwise it counts those that stand now.
    current_stats_include_history: bool = True
    # Pages have no names: a version's key is its id, and any id in a chain finds the chain.
    keys_are_ids: bool = False
    # A key stands for one record, however its text is rewritten. A path may pass to another page.
    keys_name_rows: bool = False
    # An expression over `table`, and one over `windows` that equals it while the row holds.
    # None where Datasette cannot page the table.
    row_identity: tuple[str, str] | None = ("rowid", "version")
    # What the overview and reports say of this kind of store: each way it can rewrite its past.
    notes: tuple[str, ...] = ()
    # What every answer must say, a short sentence each. It is asked once for a state of the file.
    caveats: Callable[[sqlite3.Connection], Iterable[str]] | None = field(
        default=None, compare=False
    )

    # The index that `fts` would name, if it were not gone or broken. `detect` fills it in.
    lost_index: str = ""

    # What else the file holds, if it holds secrets. All its tables are then denied to visitors.
    private: str = ""
    # The tables, beside the index, that were made from `table` and so share its permissions.
    made_tables: frozenset[str] = frozenset()

    # What `migrate` still has to do, given whether it would write to the store itself.
    migration: Callable[[sqlite3.Connection, bool], list[Step]] | None = field(
        default=None, compare=False
    )
    takes_settings: bool = False

    # The file holds the tables of store.schema itself, so nothing is derived from it.
    keeps_tables: bool = False
    # Each chain's version numbers rise in its order, so a search along it can stop early.
    numbered_in_order: bool = False
    # What made `page_links`: the store's own program; our parser, which also lists the names that
    # a page answers to (text.linking); or patterns, which miss some links and take code for others.
    links_from: Literal["store", "parser", "patterns"] = "store"
    # Looking up one page's warnings is cheap.
    keeps_warnings: bool = False
    # Looking up one version in `documents` is not cheap after all, so the reader copies them.
    copies_documents: bool = False
    # Without it, everything is derived again after any write, and the file is held meanwhile.
    tracking: Tracking | None = None

    @property
    def stored_fts(self) -> FullText | None:
        """The index that is in the file."""
        return self.fts.beside if self.fts and self.fts.is_temporary else self.fts

    @property
    def needs_file(self) -> bool:
        """To answer a question, once the tables are derived."""
        return not (self.tracking and self.tracking.is_whole)

    @property
    def keeps_links(self) -> bool:
        return self.page_links != Layout.page_links

    @property
    def keeps_passages(self) -> bool:
        return self.placements != Layout.placements

    @property
    def governed_tables(self) -> frozenset[str]:
        return self.made_tables | (self.stored_fts.tables if self.stored_fts else frozenset())
