"""The nouns that every layout maps onto."""

from dataclasses import dataclass, field
from enum import Enum
from operator import attrgetter
from typing import Any, Generic, Literal, TypeVar

from .instants import Instant
from .records import given_with, internal
from .windows import contains

Ending = Literal["current", "replaced", "moved", "retracted", "decayed", "unreadable"]
Archived = Literal["as_of", "exclude", "include"]
Row = TypeVar("Row")

DEFAULT_SCOPE = "default"
WITHHELD = "(shown to the owner only)"  # what a visitor gets in place of a private name
# A note on a source begins with this while its import is unfinished. Stores hold it: keep it as is.
NOT_UTF8 = "it is not valid UTF-8, so some bytes were replaced; save it as UTF-8"
UNFINISHED = "Unfinished import:"


class Audience(Enum):
    """Who is asking. A visitor gets the answers of a store with its restricted rows deleted."""

    OWNER = "owner"
    VISITOR = "visitor"


@dataclass(frozen=True)
class Scope:
    number: int
    name: str
    restricted: bool
    versions: int
    first_recorded_us: int | None
    last_recorded_us: int | None
    settled_until_us: int | None  # the last record that is not in the future
    # "links": an entity's timeline is its links. "chains": it follows their chains too.
    # "history": as "chains", in a store whose graph is empty.
    timeline: Literal["links", "chains", "history"]


@dataclass(frozen=True)
class Origin:
    """Who wrote something and who recorded it, as far as the source says.

    A record that has these fields among its own names this as its first base. The fields of a
    later base then come before them.
    """

    commit: str | None = None
    author: str | None = None
    subject: str | None = None  # of the commit that wrote it
    co_authors: list[str] = field(default_factory=list, hash=False)
    merged_by: str | None = None
    written_in: str | None = None  # the commit that wrote it
    commit_url: str | None = None
    # Only who recorded it is known, and that is `author`.
    may_be_merger: bool = given_with("may_be_merger", default=False)

    @property
    def origin(self) -> "Origin":
        """These fields alone."""
        return Origin(*_origin_fields(self))

    @property
    def written_url(self) -> str | None:
        if not (self.commit_url and self.commit and self.written_in):
            return None
        return self.commit_url.removesuffix(self.commit) + self.written_in


_origin_fields = attrgetter(*Origin.__match_args__)


@dataclass(frozen=True)
class InferredMove:
    """The source did not say that the page moved. We took it for one that had gone."""

    kept: float | None  # the share of that page's words; None if they could not be compared

    def __str__(self) -> str:
        kept = "its name" if self.kept is None else f"{self.kept:.0%} of its words"
        return f"an inferred move, which kept {kept}"


@dataclass(frozen=True, kw_only=True)
class _Window:
    id: str
    key: str
    scope: str
    title: str
    valid_from: Instant | None  # None if the store's time is unreadable
    valid_to: Instant | None  # of a current version, a plan
    superseded_by: str | None
    ending: Ending
    end_unknown: bool
    entities: list[str]
    expires_at: Instant | None
    archived_at: Instant | None
    possibly_edited_in_place_at: Instant | None


@dataclass(frozen=True, kw_only=True)
class Version(Origin, _Window):
    """One immutable text and its window. The text itself is a Document."""

    inferred_move: InferredMove | None  # how it came to its key
    url: str

    number: int = internal()
    chain: int = internal()
    successor: int | None = internal()
    tokens: int = internal()
    valid_from_us: int | None = internal()
    valid_to_us: int | None = internal()
    retracted_by: Origin = internal()
    is_named: bool = internal()  # False where its key is only its id again
    is_planned: bool = internal()  # it starts in the future

    @property
    def marks(self) -> dict[str, Instant]:
        """The labels, with their instants, that go wherever the version is shown."""
        marks = {
            "planned start": self.valid_from if self.is_planned else None,
            "planned end": self.valid_to if self.ending == "current" else None,
            "expiry": self.expires_at,
            "archived": self.archived_at,
            "possibly edited in place": self.possibly_edited_in_place_at,
        }
        return {label: at for label, at in marks.items() if at}

    def holds(self, as_of: int) -> bool:
        return contains(self.valid_from_us, self.valid_to_us, as_of)


@dataclass(frozen=True, kw_only=True)
class Document:
    header: str  # the frontmatter as written
    body: str
    frontmatter: dict[str, Any]
    sha256: str


@dataclass(frozen=True)
class Listing(Generic[Row]):
    rows: list[Row]
    next: str | None


@dataclass(frozen=True)
class Absence:
    """Why an answer is empty, and the earliest instant at which it is not."""

    reason: str
    earliest_us: int | None
