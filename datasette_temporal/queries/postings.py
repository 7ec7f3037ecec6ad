"""Which versions hold a phrase, how often, and which satisfy a whole query."""

from collections.abc import Hashable
from functools import cached_property, reduce

from ..core.arrays import Array, np
from ..db import columns
from ..store import arrays, index
from ..store.postings import Postings, overlaid
from ..store.state import Store
from ..text.query_tree import Near, Node, Operation, Phrase
from . import row_counts

# Searching for more than one in this many of the places is slower than making a table of them.
_SEARCHED_SHARE = 30


class Among:
    """Some of the versions, chosen by a mask."""

    def __init__(self, store: Store, mask: Array) -> None:
        self.store, self.mask = store, mask
        self.places = np.flatnonzero(mask)
        self._end = int(self.places[-1]) + 1 if len(self.places) else 0

    def counts(self, leaf: Phrase | Near) -> tuple[Array | slice, Array]:
        """Which of `places` may hold it, and how often each of those does."""
        self.store.check_time()
        found = of(self.store, leaf)
        near = found.places[: found.places.searchsorted(np.int32(self._end))].astype(np.intp)
        here = np.flatnonzero(self.mask.take(near))
        which, counts = self._positions(near.take(here)), found.counts.take(here)
        if found.every is None:
            return which, counts
        return slice(None), overlaid(found.every.take(self.places), which, counts)

    def _positions(self, places: Array) -> Array:
        if len(places) * _SEARCHED_SHARE < len(self.places):
            return self.places.searchsorted(places)
        return self._position_of_each.take(places).astype(np.intp)

    @cached_property
    def _position_of_each(self) -> Array:
        positions = np.empty(self._end, np.int32)
        positions[self.places] = np.arange(len(self.places), dtype=np.int32)
        return positions

    def satisfy(self, node: Node) -> Array:
        """For each of `places`. AND and NOT apply to the whole version, a phrase to one row."""
        if not isinstance(node, Operation):
            which, counts = self.counts(node)
            holds = np.zeros(len(self.places), bool)
            holds[which] = counts > 0
            return holds
        parts = map(self.satisfy, node.parts)
        if node.operator == "NOT":
            return reduce(lambda kept, unwanted: kept & ~unwanted, parts)
        return reduce(np.logical_and if node.operator == "AND" else np.logical_or, parts)


def ever_matching(store: Store, node: Node) -> Array:
    """A mask of the versions that satisfy the query, whenever they held."""
    return Among(store, np.ones(len(arrays.versions(store)), bool)).satisfy(node)


def of(store: Store, leaf: Phrase | Near) -> Postings:
    leaf, key = _identified(store, leaf)
    return store.cache.peek(key) or store.cache.recent(key, lambda: _fetch(store, leaf))


def keep(store: Store, phrase: Phrase) -> None:
    """Have them at hand until the store changes."""
    leaf, key = _identified(store, phrase)
    if key not in store.cache:
        store.cache.keep(key, _fetch(store, leaf))


def _identified(store: Store, leaf: Phrase | Near) -> tuple[Phrase | Near, Hashable]:
    """Normalized, and with a key that is the same for whatever the index takes to be the same."""
    if isinstance(leaf, Near):
        return leaf, leaf
    (phrase,) = row_counts.normalized(store, [leaf])
    if phrase.stems or phrase.is_in_pairs:
        return phrase, phrase
    (terms,) = index.terms(store, [phrase.text])
    return phrase, (*terms, phrase.is_prefix, phrase.columns)


def from_index(store: Store, leaf: Phrase | Near) -> Postings:
    """A phrase must have been `normalized`."""
    return (arrays.reach(store) or arrays.numbering(store)).postings(row_counts.counts(store, leaf))


def from_packed(store: Store, stem: str) -> Postings | None:
    packed = "select numbers from packed_stems where stem = :stem order by first_row"
    parts = store.column(packed, stem=stem)
    return arrays.numbering(store).postings(map(columns.unpack_pair, parts)) if parts else None


def _fetch(store: Store, leaf: Phrase | Near) -> Postings:
    stems = leaf.stems if isinstance(leaf, Phrase) and not leaf.columns else ()
    return (from_packed(store, *stems) if len(stems) == 1 else None) or from_index(store, leaf)
