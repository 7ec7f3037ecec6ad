"""Search at an instant: two legs, fused by reciprocal rank and weighed by authority."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from ..core.arrays import np
from ..core.errors import TemporalError
from ..core.model import Absence, Version
from ..store import arrays
from ..store.blocks import NEVER
from ..store.state import Store
from ..text import fts_query, ranking
from ..text.fts_query import FtsQuery
from ..text.snippets import Snippet
from . import entity_leg as by_entity
from . import fts_leg as by_text
from . import leaders, marks, postings, versions, visibility
from .entity_leg import EntityHit
from .filters import Filter
from .fts_leg import Stats
from .visibility import Lens

DEFAULT_LIMIT = 10
MOST_HITS = 100
STREAMS = ("entity", "fts")

WordForms = Literal["forms", "exact"]


@dataclass(frozen=True)
class Request:
    text: str
    lens: Lens
    only: Filter = field(default_factory=Filter)  # chooses among the rows, and moves no score
    stats: Stats = "as_of"
    words: WordForms = "forms"


@dataclass(frozen=True)
class Explanation:
    entity_rank: int | None
    entity_weight: float | None
    matched_entities: list[str] | None
    fts_rank: int | None
    fts_score: float | None
    rrf: dict[str, float]
    fused: float
    authority: float

    @property
    def score(self) -> float:
        return self.fused * self.authority


@dataclass(frozen=True)
class Hit:
    version: Version
    now: Version | None
    snippet: Snippet
    explain: Explanation


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    match: str
    absence: Absence | None


def candidate_count(limit: int) -> int:
    return min(max(4 * limit, 20), limit + 300)


def text_leg(store: Store, request: Request, count: int) -> list[tuple[int, float]]:
    """The numbers of the best `count` versions by BM25, with their scores."""
    query = _parse(store, request)
    return by_text.rank(
        arrays.ready(store), query, request.lens, request.only, request.stats, count
    )


def entity_leg(store: Store, request: Request, count: int) -> list[EntityHit]:
    """The best `count` versions by the entities that the request names."""
    return by_entity.rank(
        arrays.ready(store), _parse(store, request), request.lens, request.only, count
    )


def snippet(store: Store, request: Request, number: int) -> Snippet:
    """What `search` shows of the version with this number."""
    return marks.excerpts(store, _parse(store, request), [number])[number]


def patterns(store: Store, request: Request, texts: Iterable[str]) -> marks.Patterns:
    """What finds the request's words in these texts."""
    return marks.patterns(store, _parse(store, request), texts)


def search(store: Store, request: Request, limit: int = DEFAULT_LIMIT) -> Results:
    """Each leg's best `candidate_count(limit)`, fused."""
    query, count = _parse(store, request), candidate_count(limit)
    store = arrays.ready(store)
    best = _fuse(
        store,
        by_entity.rank(store, query, request.lens, request.only, count),
        by_text.rank(store, query, request.lens, request.only, request.stats, count),
        limit,
    )
    if not best:
        return Results(
            [], query.match, request.only.explain(store, _absence(store, query, request))
        )
    found = versions.load(store, best)
    standing = versions.survivors(store, found.values())
    excerpts = marks.excerpts(store, query, best)
    hits = [
        Hit(found[number], standing[number], excerpts[number], explain)
        for number, explain in best.items()
    ]
    return Results(hits, query.match, None)


def _parse(store: Store, request: Request) -> FtsQuery:
    # The entity leg works without an index.
    dialect = store.layout.fts.dialect if store.layout.fts else fts_query.Dialect()
    if dialect.stemmed and request.words == "exact":
        raise TemporalError(
            "words=exact cannot be honoured: this store's own index keeps only the stems of words. "
            "Leave it out, trace the wording with phrase, or search a copy: "
            "datasette temporal import STORE.db COPY.db"
        )
    return fts_query.translate(request.text, replace(dialect, forms=request.words == "forms"))


def _fuse(
    store: Store,
    named: list[EntityHit],
    scored: list[tuple[int, float]],
    limit: int,
) -> dict[int, Explanation]:
    entity_ranks = {hit.version: rank for rank, hit in enumerate(named, 1)}
    fts_ranks = {version: rank for rank, (version, _) in enumerate(scored, 1)}
    authorities = versions.authorities(store, sorted(entity_ranks | fts_ranks))
    numbers = list(authorities)
    fused = [ranking.rrf(entity_ranks.get(number), fts_ranks.get(number)) for number in numbers]
    places = arrays.versions(store).places(np.array(numbers, np.int64))
    best = {}
    for at in leaders.best(store, places, np.multiply(fused, list(authorities.values())), limit):
        version = numbers[at]
        entity_rank, fts_rank = entity_ranks.get(version), fts_ranks.get(version)
        best[version] = Explanation(
            entity_rank=entity_rank,
            entity_weight=named[entity_rank - 1].weight if entity_rank else None,
            matched_entities=named[entity_rank - 1].names if entity_rank else None,
            fts_rank=fts_rank,
            fts_score=scored[fts_rank - 1][1] if fts_rank else None,
            rrf={"entity": ranking.rrf(entity_rank), "fts": ranking.rrf(fts_rank)},
            fused=fused[at],
            authority=authorities[version],
        )
    return best


def _absence(store: Store, query: FtsQuery, request: Request) -> Absence:
    if not query.phrases:
        reason = "The query has no words to search for."
        if "NOT" in request.text.split():
            reason += " NOT only rules words out; put it in quotes to search for it."
        return Absence(reason, None)
    known, matched = arrays.versions(store), by_entity.mentioned(store, query)
    worded = postings.ever_matching(store, query.tree) & visibility.in_scope(store)
    if request.only:
        worded &= request.only.passes(store)
    # What starts later than this cannot change the explanation, and may be most of the store.
    horizon = max(request.lens.as_of, visibility.first_surely_visible(store, worded))
    worded &= (known.valid_from <= horizon) | (known.valid_from == NEVER)
    # Each way of being a hit, with the window that it has. A link does not expire.
    candidates = f"""(
        select w.version, w.scope, w.archived_at, w.valid_from, w.valid_to, w.expires_at
        from json_each(:worded) cross join windows w on w.version = value
        union all
        select w.version, w.scope, w.archived_at, l.valid_from, l.valid_to, null
        from json_each(:matched) m cross join entity_links l on l.entity = m.value
        cross join windows w on w.version = l.version
        where coalesce(l.valid_from <= :horizon, 1) and {request.only.condition("w")}
            and (not :strict or +w.version in (select value from json_each(:worded)))
    ) w where 1"""
    return visibility.absence(
        store,
        request.lens.with_expiry(),
        candidates,
        "matching version that fits the filter" if request.only else "matching version",
        None,
        worded=json.dumps(known.numbers[worded].tolist()),
        horizon=horizon,
        strict=query.strict,
        matched=json.dumps(list(matched)),
        **request.only.parameters,
    )
