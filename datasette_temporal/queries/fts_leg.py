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
from ..store.state import Store, require_index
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


def matching(store: Store, table: str = "spans") -> str:
    """FROM and WHERE for the rows `w` of `table` that match :match. The index is `f`."""
    fts = quote(require_index(store).table)
    return f"main.{fts} f cross join {table} w on w.version = f.rowid where f.{fts} match :match"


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
        self.parameters = {
            "as_of": lens.as_of,
            "last": visible.last_version,
            "average_now": fts_sizes.average_tokens(store.conn, self.table),
            "average_then": visible.tokens / visible.versions,
        }

    def least_placed(self) -> float:
        """The score that a version must reach to be among the best so far."""
        least = "select score from scratch order by score desc limit 1 offset :before"
        return self.store.value(least, before=self.count - 1) or 0.0

    def select(self, match: str, score: str) -> None:
        self._run(f"insert into scratch select w.version, {score} from {self.rows}", match=match)

    def score(self, query: FtsQuery) -> None:
        repeats = Counter(query.phrases)
        closed = not query.any_phrase
        if closed:
            self.select(query.match, "0")
        elif len(repeats) == 1:
            # A lone phrase's weight changes no order, so one pass both scores and counts.
            (match,) = repeats
            weight = self._weight(self._add(_Phrase(match, 1.0), closed=False), repeats[match])
            self._run("delete from scratch where score < :cut", cut=self.least_placed() - _SLACK)
            self._run("update scratch set score = score * :weight", weight=weight)
            return
        counted = {match: self._count(match) for match in repeats}
        phrases = [
            _Phrase(m, self._weight(rows, repeats[m])) for m, rows in counted.items() if rows
        ]
        phrases.sort(key=lambda phrase: -phrase.weight)
        for place, phrase in enumerate(phrases):
            cut = self.least_placed() - sum(each.weight for each in phrases[place:]) - _SLACK
            if cut > 0:
                closed = True
                self._run("delete from scratch where score < :cut", cut=cut)
            self._add(phrase, closed)

    def _count(self, match: str) -> int:
        return self.store.value(f"select count(*) from {self.rows}", match=match, **self.parameters)

    def _weight(self, rows: int, repeats: int) -> float:
        idf = math.log((self.visible.versions - rows + 0.5) / (rows + 0.5))
        return (idf if idf > 0 else _LEAST_IDF) * (_K1 + 1) * repeats

    def _add(self, phrase: _Phrase, closed: bool) -> int:
        """Returns how many versions it scored."""
        # With huge weights f / (f + K) is 1, so dividing by that call cancels bm25()'s IDF.
        # What is left is f / (f + K), with K from the present average length; solve it for f.
        huge = ", 1e18" * len(column_names(self.store.conn, self.table))
        # The plus stops SQLite from running the match again for each candidate.
        candidates = "and +f.rowid in (select version from scratch)" if closed else ""
        # The limits keep each subquery whole, so that its columns are computed once.
        return self._run(
            f"""
            insert into scratch
            select version, :weight * f / (f + {_length_factor(":average_then")})
            from (
                select version, tokens,
                    round({_length_factor(":average_now")} * share / (1 - share)) as f
                from (
                    select w.version, w.tokens,
                        bm25(f.{self.fts}) / bm25(f.{self.fts}{huge}) as share
                    from {self.rows} {candidates} limit -1 offset 0
                ) limit -1 offset 0
            ) where true
            on conflict do update set score = score + excluded.score
            """,
            match=phrase.match,
            weight=phrase.weight,
        )

    def _run(self, statement: str, **parameters: object) -> int:
        return self.store.conn.execute(statement, self.parameters | parameters).rowcount


def _length_factor(average: str) -> str:
    return f"{_K1} * ({1 - _B} + {_B} * tokens / {average})"
