"""From counts by row of the index to counts by version.

A version's *place* is its position in order of number.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Self

from ..core.arrays import Array, joined, look_up, np, ranges

Counts = tuple[Array, Array]  # rows or places, and a count for each

# Where more than one version in this many has a count, one for each is quicker to use.
_DENSE_SHARE = 5
_BYTE = 255


@dataclass(frozen=True)
class Postings:
    """How often each version holds something, whenever it held."""

    places: Array  # rising
    counts: Array
    # If it is common, a byte for every version. `places` are then those whose count needs more.
    every: Array | None = None

    @classmethod
    def of(cls, places: Array, counts: Array, every: Array | None = None) -> Self:
        narrow = np.min_scalar_type(int(counts.max(initial=0)))
        return cls(places.astype(np.int32), counts.astype(narrow), every)

    @classmethod
    def of_sums(cls, sums: Array) -> Self:
        """From a count for every version."""
        if np.count_nonzero(sums) <= len(sums) // _DENSE_SHARE:
            places = np.flatnonzero(sums > 0)
            return cls.of(places, sums.take(places))
        places, every = np.flatnonzero(sums > _BYTE), sums.astype(np.uint8)
        every[places] = _BYTE
        return cls.of(places, sums.take(places), every)

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in vars(self).values() if each is not None)

    @property
    def sparse(self) -> Counts:
        if self.every is None:
            return self.places, self.counts
        places = np.flatnonzero(self.every)
        large = places.searchsorted(self.places)
        return places, overlaid(self.every.take(places), large, self.counts)


def overlaid(small: Array, at: Array, large: Array) -> Array:
    if len(at):
        small = small.astype(large.dtype)
        small[at] = large
    return small


@dataclass(frozen=True)
class Numbering:
    """For rows that are versions."""

    numbers: Array  # rising

    def postings(self, parts: Iterable[Counts]) -> Postings:
        """A row may come in several parts."""
        unread, read, size = iter(parts), [], 0
        for part in unread:
            read.append(part)
            size += len(part[0])
            if size > self._most_sorted:
                return Postings.of_sums(self.sums(chain(read, unread)))
        rows, counts = read[0] if len(read) == 1 else joined(read, "i8", "i4")
        return Postings.of(*_merged(*self.spread(rows, counts)))

    @property
    def _most_sorted(self) -> int:
        """With more rows than this, a pass over every version is quicker than a sort."""
        return len(self.numbers) // _DENSE_SHARE

    def spread(self, rows: Array, counts: Array) -> Counts:
        """To counts by place, in no order. A row of no version here is left out."""
        return _among(self.numbers, rows, counts)

    def sums(self, parts: Iterable[Counts]) -> Array:
        """For every place."""
        sums = np.zeros(len(self.numbers), np.int32)
        for rows, counts in parts:
            np.add.at(sums, *self.spread(rows, counts.astype(np.int32)))
        return sums


@dataclass(frozen=True)
class Reach(Numbering):
    """For rows that each count for a stretch of one chain. See `FullText.reach`."""

    by_chain: Array  # places, chain by chain
    positions: Array  # of each place in `by_chain`
    rows: Array  # rising
    # Each row's start, and just past its end. Side by side, one read of memory fetches both.
    stretches: Array

    @classmethod
    def of(cls, numbers: Array, chains: Array, parts: Iterable[list[Array]]) -> Self:
        """A part has rows, with the first and last version of each. A last of -1 is open."""
        by_chain = np.argsort(chains, kind="stable").astype(np.int32)
        positions = np.empty_like(by_chain)
        positions[by_chain] = np.arange(len(numbers))
        lengths = np.unique(chains, return_counts=True)[1]
        chain_ends = np.repeat(np.cumsum(lengths).astype(np.int32), lengths)

        def stretches(rows: Array, first: Array, last: Array) -> tuple[Array, Array]:
            places, is_there = look_up(numbers, first)
            starts, last = positions[places[is_there]], last[is_there]
            closed_ends = positions[look_up(numbers, last)[0]] + 1
            ends = np.where(last < 0, chain_ends[starts], closed_ends)
            return rows[is_there], np.stack([starts, ends], axis=1)

        rows, edges = joined((stretches(*part) for part in parts), "i8", "i4")
        return cls(numbers, by_chain, positions, rows, edges.reshape(-1, 2))

    @property
    def _most_sorted(self) -> int:
        return len(self.numbers) // 24

    def spread(self, rows: Array, counts: Array) -> Counts:
        edges, steps = self._steps(rows, counts)
        order = np.argsort(edges)
        edges, sums = edges.take(order), np.cumsum(steps.take(order))[:-1]
        lengths = np.diff(edges)
        held = np.flatnonzero((sums > 0) & (lengths > 0))
        lengths = lengths.take(held)
        places = self.by_chain.take(ranges(edges.take(held), lengths))
        return places, np.repeat(sums.take(held), lengths)

    def sums(self, parts: Iterable[Counts]) -> Array:
        steps = np.zeros(len(self.numbers) + 1, np.int32)
        for part in parts:
            np.add.at(steps, *self._steps(*part))
        return np.cumsum(steps, out=steps).take(self.positions)

    def _steps(self, rows: Array, counts: Array) -> Counts:
        """Positions at which the sum changes, and by how much."""
        found, counts = _among(self.rows, rows, counts)
        steps = np.stack([counts, -counts], axis=1, dtype=np.int32)
        return self.stretches.take(found, axis=0).ravel(), steps.ravel()


def _among(known: Array, rows: Array, counts: Array) -> Counts:
    found, is_there = look_up(known, rows)
    return (found, counts) if is_there.all() else (found[is_there], counts[is_there])


def _merged(places: Array, counts: Array) -> Counts:
    """In order, each place once."""
    if (places[1:] > places[:-1]).all():
        return places, counts
    places, which = np.unique(places, return_inverse=True)
    return places, np.bincount(which, counts)
