"""What single passages say of a phrase, for all the versions that they are in.

A version's *position* is as in `Reach`: chain by chain, so that a passage is in a stretch of them.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

from ..core.arrays import Array, look_up, np
from ..store import arrays, index
from ..store.state import Store
from ..text import clues, words
from ..text.phrases import Phrase
from . import candidates

# Beyond its clue, a long phrase's words are asked for only while this many versions are left.
_FEW_VERSIONS = 200


@dataclass(frozen=True)
class _Rows:
    """Rows of the index, each with its first position and the one after its last."""

    numbers: Array
    starts: Array
    ends: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Array) -> "_Rows":
        return _Rows(self.numbers[chosen], self.starts[chosen], self.ends[chosen])

    def __and__(self, other: "_Rows") -> "_Rows":
        fewer, more = sorted((self, other), key=len)
        return fewer[look_up(more.numbers, fewer.numbers)[1]]

    def covered(self, size: int) -> Array:
        return _covered(self.starts, self.ends, size)


def _covered(starts: Array, ends: Array, size: int) -> Array:
    """A mask of the numbers that are in any of these ranges."""
    steps = np.bincount(starts, minlength=size + 1) - np.bincount(ends, minlength=size + 1)
    return np.cumsum(steps, out=steps)[:-1] > 0


def _texts(store: Store, rows: list[int]) -> Iterator[str]:
    # As a join, with `in` or without the cast, SQLite would scan the whole view.
    each = "select coalesce(body, header) from index_source where row = cast(value as integer)"
    texts = store.conn.execute(f"select ({each}) from json_each(?)", [json.dumps(rows)])
    return (text or "" for (text,) in store.in_time(texts))


class _Sieve:
    """Tests the text of rows, each once, and only when a version that has it is asked about."""

    def __init__(self, store: Store, rows: _Rows, test: Callable[[str], bool]) -> None:
        self._store, self._rows, self._test = store, rows, test
        self._is_read, self._passes = np.zeros((2, len(rows)), bool)

    def lets_through(self, positions: Array) -> Array:
        """For each of these rising positions, whether it has a row that passes."""
        if not len(positions):
            return np.zeros(0, bool)
        rows = self._rows
        near = np.flatnonzero((rows.starts <= positions[-1]) & (rows.ends > positions[0]))
        starts, ends = (positions.searchsorted(edge[near]) for edge in (rows.starts, rows.ends))
        if len(unread := near[(starts < ends) & ~self._is_read[near]]):
            texts = _texts(self._store, rows.numbers[unread].tolist())
            self._is_read[unread], self._passes[unread] = True, list(map(self._test, texts))
        passes = self._passes[near]
        return _covered(starts[passes], ends[passes], len(positions))


class Passages:
    def __init__(self, store: Store, phrase: Phrase, text: str, thorough: bool) -> None:
        reach = arrays.reach(store)
        assert reach
        self._store, self._phrase = store, phrase
        self._known, self._positions = arrays.versions(store), reach.positions
        size = len(self._known)

        def having(part: str) -> _Rows:
            numbers = index.matching(store, candidates.in_our_index(part, thorough))
            found, is_there = look_up(reach.rows, numbers)
            starts, ends = reach.stretches.take(found[is_there], axis=0).T
            return _Rows(numbers[is_there], starts.copy(), ends.copy())

        # A phrase can run on from one passage into the next, so each word is asked for alone.
        tokens = words.tokens(text)
        parts = clues.choose(tokens) if thorough else [text]
        rows = self._rows = {part: having(part) for part in dict.fromkeys(parts)}
        has_all = reduce(np.logical_and, (each.covered(size) for each in rows.values()))
        for word in clues.others(tokens) if thorough else ():
            if np.count_nonzero(has_all) > _FEW_VERSIONS:
                has_all &= having(word).covered(size)
        self.has_the_words = has_all.take(self._positions)  # a mask of versions
        pairs = sorted(pairwise(parts), key=lambda pair: min(len(rows[word]) for word in pair))
        self._sieves = [self._sieves_for(*pair) for pair in pairs]
        self._with_all = reduce(_Rows.__and__, rows.values())
        self._chains = self._known.chain.take(reach.by_chain.take(self._with_all.starts))
        self._untried: dict[int, _Rows] = {}  # by chain
        self._is_proven = np.zeros(size, bool)  # by position

    def sifted(self, places: Array) -> Array:
        """Those that have each word next to the following one: in one passage, or maybe in two."""
        left = np.sort(self._positions[places])
        for together, *apart in self._sieves:
            is_together = together.lets_through(left)
            others = left[~is_together]
            for sieve in apart:
                others = others[sieve.lets_through(others)]
            left = np.union1d(left[is_together], others)
        return places[look_up(left, self._positions[places])[1]]

    def prove(self, place: int) -> bool:
        """Whether one of a version's passages has the phrase as written, whatever is round it."""
        position = self._positions[place]
        if self._is_proven[position]:
            return True
        chain = self._known.chain[place]
        if chain not in self._untried:
            self._untried[chain] = self._with_all[np.flatnonzero(self._chains == chain)]
        rows = self._untried[chain]
        while len(rows):
            # The one that stays longest settles most.
            ends = rows.ends * (rows.starts <= position)
            if ends[best := ends.argmax()] <= position:
                break
            (text,) = _texts(self._store, [int(rows.numbers[best])])
            if self._phrase.is_written_in(text):
                self._is_proven[rows.starts[best] : rows.ends[best]] = True
                return True
            rows.ends[best] = 0
        return False

    def _sieves_for(self, first: str, second: str) -> list[_Sieve]:
        """For the two words together, and then for each at an edge, the rarer first."""
        sieve, rows, pair = partial(_Sieve, self._store), self._rows, clues.Pair(first, second)
        edges = [sieve(rows[first], pair.may_close), sieve(rows[second], pair.may_open)]
        order = 1 if len(rows[first]) <= len(rows[second]) else -1
        return [sieve(rows[first] & rows[second], pair.may_be_in), *edges[::order]]
