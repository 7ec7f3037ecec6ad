"""The full-text leg: BM25 over the versions that an instant shows.

bm25() takes its statistics from the whole present index, so the same question would rank
differently next week. For `as_of` statistics, each phrase's count in a row is recovered from
bm25(), and the formula is applied again with the statistics of the visible versions alone.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from ..sql import column_names, quote
from ..store import fts_sizes
from ..store.reader import Store, require_index
from ..text.fts_query import FtsQuery
from .visibility import Lens, Totals, totals

Stats = Literal["as_of", "current"]

# FTS5's constants.
_K1, _B, _LEAST_IDF = 1.2, 0.75, 1e-6
# Wider than any rounding error, so that pruning never drops a version that could tie.
_SLACK = 1e-9


@dataclass(frozen=True)
class _Phrase:
    match: str
    weight: float  # its IDF times (k1 + 1) times its repeats: no row can score more for it


def matching(store: Store) -> str:
    """FROM and WHERE for the versions `w` that match :match. The index is `f`."""
    fts = quote(require_index(store).table)
    return f"main.{fts} f cross join windows w on w.version = f.rowid where f.{fts} match :match"


def rank(
    store: Store, query: FtsQuery, lens: Lens, stats: Stats, count: int
) -> list[tuple[int, float]]:
    """The best `count` versions and their scores."""
    lens = lens.with_expiry()
    visible = totals(store, lens)
    if not (query.phrases and visible.versions):
        return []
    scorer = _Scorer(store, lens, visible, count)
    store.conn.execute("delete from scratch")
    if stats == "current":
        scorer.select(query.match, f"-bm25(f.{scorer.fts})")
    else:
        scorer.score(query)
    # Rounding makes a tie of scores that differ only by the order in which they were summed.
    return store.rows(
        """
        select s.version, s.score from scratch s cross join windows w on w.version = s.version
        where s.score >= :least order by round(s.score, 13) desc, w.key, w.id limit :count
        """,
        least=scorer.least_placed() - _SLACK,
        count=count,
    )


class _Scorer:
    """Adds each phrase's scores to `scratch`, rarest first.

    Once the phrases that remain cannot lift an unseen version into the top `count`, they are
    scored only for the versions that are still in the running.
    """

    def __init__(self, store: Store, lens: Lens, visible: Totals, count: int) -> None:
        self.store, self.visible, self.count = store, visible, count
        self.table = require_index(store).table
        self.fts = quote(self.table)
        # The bound on rowid lets FTS5 stop reading where the future begins.
        self.rows = f"{matching(store)} and f.rowid <= :last and {lens.visible(store)}"
        self.parameters = {"as_of": lens.as_of, "last": visible.last_version}

    def select(self, match: str, score: str) -> None:
        self.store.rows(
            f"insert into scratch select w.version, {score} from {self.rows}",
            match=match,
            **self.parameters,
        )

    def least_placed(self) -> float:
        """The score that a version must reach to be among the best so far."""
        least = "select score from scratch order by score desc limit 1 offset :before"
        return self.store.value(least, before=self.count - 1) or 0.0

    def score(self, query: FtsQuery) -> None:
        closed = not query.any_phrase
        if closed:
            self.select(query.match, "0")
        phrases = self._weigh(query)
        for place, phrase in enumerate(phrases):
            least = self.least_placed() - _SLACK
            later = sum(other.weight for other in phrases[place + 1 :])
            if phrase.weight + later < least:
                closed = True
                cut = least - phrase.weight - later
                self.store.rows("delete from scratch where score < :cut", cut=cut)
            self._add(phrase, closed)

    def _weigh(self, query: FtsQuery) -> list[_Phrase]:
        phrases = []
        for match, repeats in Counter(query.phrases).items():
            rows = self.store.value(
                f"select count(*) from {self.rows}", match=match, **self.parameters
            )
            idf = math.log((self.visible.versions - rows + 0.5) / (rows + 0.5))
            if rows:
                phrases.append(
                    _Phrase(match, (idf if idf > 0 else _LEAST_IDF) * (_K1 + 1) * repeats)
                )
        return sorted(phrases, key=lambda phrase: -phrase.weight)

    def _add(self, phrase: _Phrase, closed: bool) -> None:
        # With huge weights f / (f + K) is 1, which leaves bm25()'s constant factor.
        huge = ", 1e18" * len(column_names(self.store.conn, self.table))
        ceiling = self.store.value(
            f"select bm25({self.fts}{huge}) from main.{self.fts}(:match) limit 1",
            match=phrase.match,
        )
        # The plus stops SQLite from running the match again for each candidate.
        candidates = "and +f.rowid in (select version from scratch)" if closed else ""
        # bm25() / ceiling is f / (f + K), with K from the present average length; solve for f.
        # The limits keep each subquery whole, so that its columns are computed once.
        self.store.rows(
            f"""
            insert into scratch
            select version, :weight * f / (f + {_length_factor(":average_then")})
            from (
                select version, tokens,
                    round({_length_factor(":average_now")} * share / (1 - share)) as f
                from (
                    select w.version, w.tokens, bm25(f.{self.fts}) / :ceiling as share
                    from {self.rows} {candidates} limit -1 offset 0
                ) limit -1 offset 0
            ) where true
            on conflict do update set score = score + excluded.score
            """,
            match=phrase.match,
            weight=phrase.weight,
            ceiling=ceiling,
            average_now=fts_sizes.average_tokens(self.store.conn, self.table),
            average_then=self.visible.tokens / self.visible.versions,
            **self.parameters,
        )


def _length_factor(average: str) -> str:
    return f"{_K1} * ({1 - _B} + {_B} * tokens / {average})"
