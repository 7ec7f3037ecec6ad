"""The full-text leg: BM25 over the versions that an instant shows.

bm25() takes its statistics from the whole present index, so the same question would rank
differently next week, and restricted text would move a visitor's scores. So only whole numbers
are taken from the index: how often a version holds a phrase.
"""

from collections import Counter
from dataclasses import replace
from typing import Literal

from ..core.arrays import np
from ..store import arrays, bm25
from ..store.state import Store, require_index
from ..text.fts_query import FtsQuery
from . import leaders, row_counts
from .filters import Filter
from .postings import Among
from .visibility import Lens

Stats = Literal["as_of", "current"]


def rank(
    store: Store, query: FtsQuery, lens: Lens, only: Filter, stats: Stats, count: int
) -> list[tuple[int, float]]:
    """The best `count` versions and their scores."""
    require_index(store)
    lens, tokens = lens.with_expiry(), arrays.versions(store).tokens
    visible = Among(store, lens.shows(store))
    if not (query.phrases and len(visible.places)):
        return []
    lengths = tokens.take(visible.places)
    corpus = _current(store, lens) if stats == "current" else visible
    corpus_lengths = lengths if corpus is visible else tokens.take(corpus.places)
    # Once every page has been removed, the present has no statistics to give.
    if not corpus_lengths.any():
        corpus, corpus_lengths = visible, lengths
    size, total = len(corpus_lengths), int(corpus_lengths.sum(dtype=np.int64))
    if not total:
        return []
    average, scores = total / size, np.zeros(len(lengths))
    # The order of a sum shows in its last digits, so nothing but the query may decide it.
    asked = Counter(query.phrases)
    phrases = row_counts.normalized(store, list(asked))
    for phrase, repeats in zip(phrases, asked.values(), strict=True):
        which, often = visible.counts(phrase)
        holders = np.count_nonzero(often if corpus is visible else corpus.counts(phrase)[1])
        weight = bm25.weight(size, int(holders)) * repeats
        scores[which] += bm25.scores(often, lengths[which], average, weight)
    if query.strict:
        scores *= visible.satisfy(query.tree)
    if only:
        scores *= only.passes(store).take(visible.places)
    best = leaders.best(store, visible.places, scores, count)
    numbers = arrays.versions(store).numbers[visible.places[best]]
    return list(zip(numbers.tolist(), scores[best].tolist(), strict=True))


def _current(store: Store, lens: Lens) -> Among:
    if store.layout.current_stats_include_history:
        return Among(store, np.ones(len(arrays.versions(store)), bool))
    return Among(store, replace(lens, as_of=store.now_us).shows(store))
