"""Find the versions that hold a phrase, by reading those that are proposed."""

from bisect import bisect_left
from collections.abc import Container, Iterator
from itertools import islice

from ..core.arrays import Array, np
from ..core.errors import TemporalError
from ..core.instants import FAR_US
from ..store import arrays
from ..store.blocks import NEVER
from ..store.state import Store
from ..text import fts_query, words
from ..text.phrases import Match, Phrase
from . import candidates, versions, visibility
from .long_pages import LongPages
from .phrase_passages import Passages

# A page of answers may need few candidates or all, so they are sifted in growing batches.
_FIRST_BATCH = 1000


class Finder:
    def __init__(self, store: Store, text: str, thorough: bool = True) -> None:
        # The clock starts again after loading, which serves every later question too.
        self._store = store = arrays.ready(store)
        self.phrase = phrase = checked_phrase(store, text)
        self._known = known = arrays.versions(store)
        self._long_pages = LongPages(store, phrase)
        self._verdicts: dict[int, bool] = {}
        self._passages: Passages | None = None
        if store.has_index and arrays.reach(store):
            self._passages = Passages(store, phrase, text, thorough)
            self._is_proposed = self._passages.has_the_words
        else:
            self._is_proposed = candidates.propose(store, text, thorough)
        self._is_sifted = np.zeros(len(known), bool)
        places = np.flatnonzero(self._is_proposed & (known.valid_from != NEVER))
        self._in_order = places[np.argsort(known.valid_from[places], kind="stable")]
        self._chains = known.chain[self._in_order]

    def holds(self, number: int) -> bool:
        """Whether any version, proposed or not, holds the phrase."""
        if number not in self._verdicts:
            is_proven = self._passages and self._passages.prove(self._place(number))
            self._verdicts[number] = is_proven or self._read(number)
        return self._verdicts[number]

    def proposes(self, number: int) -> bool:
        return len(self._sifted(np.array([self._place(number)]))) > 0

    def held_by(self, chain: int, at: int, before_version: int = FAR_US) -> bool:
        """Whether a version of the chain had held the phrase by then."""
        by_then = slice(self._count_before(at, before_version))
        earlier = self._in_order[by_then][self._chains[by_then] == chain]
        return any(self.holds(number) for number, _ in self._proposed(earlier))

    def holders(
        self, after: tuple[int, ...], settled: Container[int] = ()
    ) -> Iterator[tuple[int, int]]:
        """The number and chain of each proposed version that holds the phrase, in time order.

        The chains in `settled`, to which the caller may add as it goes, are not read.
        """
        later = self._in_order[self._count_before(after[0], after[1] + 1) :]
        if not self._store.whole:
            later = later[visibility.in_scope(self._store)[later]]
        for number, chain in self._proposed(later):
            if chain not in settled and self.holds(number):
                yield number, chain

    def _place(self, number: int) -> int:
        return int(self._known.numbers.searchsorted(number))

    def _count_before(self, at: int, number: int) -> int:
        starts, numbers = self._known.valid_from, self._known.numbers
        return bisect_left(self._in_order, (at, number), key=lambda p: (starts[p], numbers[p]))

    def _proposed(self, places: Array) -> Iterator[tuple[int, int]]:
        done = 0
        while done < len(places):
            batch = places[done : _FIRST_BATCH + done * 3 // 2]
            done += len(batch)
            kept = self._sifted(batch)
            numbers, chains = self._known.numbers[kept].tolist(), self._known.chain[kept].tolist()
            yield from self._store.in_time(zip(numbers, chains, strict=True))

    def _sifted(self, places: Array) -> Array:
        fresh = places[self._is_proposed[places] & ~self._is_sifted[places]]
        if self._passages and len(fresh):
            kept = self._passages.sifted(fresh)
            self._is_sifted[fresh], self._is_proposed[fresh] = True, False
            self._is_proposed[kept] = True
        return places[self._is_proposed[places]]

    def _read(self, number: int) -> bool:
        in_body = self._long_pages.body_holds(number)
        if in_body is None:
            return match_in(self._store, self.phrase, number) is not None
        return in_body or self.phrase.find(versions.header(self._store, number)) is not None


def checked_phrase(store: Store, text: str) -> Phrase:
    tokens = words.tokens(fts_query.checked_length(text))
    if not tokens:
        raise TemporalError("A phrase needs at least one word, such as q=connection pool.")
    if len(tokens) > fts_query.MOST_PHRASES:
        raise TemporalError(f"A phrase may have {fts_query.MOST_PHRASES} words at most.")
    return Phrase(text, store.check_time)


def match_in(store: Store, phrase: Phrase, number: int) -> Match | None:
    header, body = versions.text(store, number)
    return phrase.find(body) or phrase.find(header)


def versions_with(store: Store, text: str, after: tuple[int, ...], count: int) -> list[int]:
    if not words.tokens(text):
        return []
    return [number for number, _ in islice(Finder(store, text).holders(after), count)]
