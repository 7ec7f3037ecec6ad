"""The parts of a search, for someone who wants to fuse them in their own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Concatenate

from ..core.instants import Instant
from ..core.model import Version
from ..queries import search, versions
from ..queries.filters import Filter
from ..queries.visibility import Lens
from ..store.state import Store
from .finding import Explain
from .parameters import (
    About,
    Archived,
    AsOf,
    Entity,
    Id,
    Prefix,
    Scope,
    Stats,
    WordForms,
    Words,
    Zone,
)
from .results import Result, Timed, when_or_now

Candidates = Annotated[int, About("How many rows.", most=100_000)]
_AS_IN_SEARCH = search.candidate_count(search.DEFAULT_LIMIT)
Ranked = list[tuple[int, float, list[str] | None]]


@dataclass(frozen=True, kw_only=True)
class Candidate(Version):
    rank: int
    score: float  # BM25, or the entities' weight
    matched_entities: list[str] | None
    authority: float
    now: str | None


@dataclass(frozen=True, kw_only=True)
class Leg(Timed):
    as_of: Instant
    rows: list[Candidate]


def _leg(ranked: Callable[[Store, search.Request, int], Ranked], description: str) -> Any:
    def leg(
        store: Store,
        q: Words = "",
        *,
        as_of: AsOf = None,
        tz: Zone = "",
        limit: Candidates = _AS_IN_SEARCH,
        explain: Explain = False,  # so that one set of options serves search and its legs
        stats: Stats = "as_of",
        archived: Archived = "as_of",
        words: WordForms = "forms",
        prefix: Prefix = "",
        entity: Entity = "",
        scope: Scope = "",
    ) -> Leg:
        at = when_or_now(store, as_of, tz)
        request = search.Request(
            q, Lens(at.us, archived), Filter.of(store, entity, prefix), stats, words
        )
        best = ranked(store, request, limit)
        found = versions.load(store, [number for number, _, _ in best])
        standing = versions.survivors(store, found.values())
        authorities = versions.authorities(store, [number for number, _, _ in best])
        rows = [
            Candidate(
                **vars(found[number]),
                rank=rank,
                score=score,
                matched_entities=names,
                authority=authorities[number],
                now=now.id if (now := standing[number]) else None,
            )
            for rank, (number, score, names) in enumerate(best, 1)
        ]
        return Leg(**at.timed(store), rows=rows)

    leg.__doc__ = description
    return leg


def _by_text(store: Store, request: search.Request, count: int) -> Ranked:
    return [(number, score, None) for number, score in search.text_leg(store, request, count)]


def _by_entity(store: Store, request: search.Request, count: int) -> Ranked:
    return [
        (hit.version, hit.weight, hit.names) for hit in search.entity_leg(store, request, count)
    ]


text_leg: Callable[Concatenate[Store, ...], Leg] = _leg(
    _by_text, "Full-text matches at an instant, by BM25."
)
entity_leg: Callable[Concatenate[Store, ...], Leg] = _leg(
    _by_entity, "Versions linked at an instant to the entities that the words name."
)


@dataclass(frozen=True, kw_only=True)
class Excerpt(Result):
    text: str


def snippet(
    store: Store, id: Id = "", q: Words = "", *, words: WordForms = "forms", scope: Scope = ""
) -> Excerpt:
    """The stretch of a version that shows why it matches, as plain text."""
    request = search.Request(q, Lens(store.now_us), words=words)
    return Excerpt(text=search.snippet(store, request, versions.by_id(store, id).number).text)
