"""The life of a word or phrase: when it was first recorded, removed and brought back."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from ..core.instants import FAR_US, now_us
from ..core.model import Listing, Origin, Version
from ..store.state import Store
from ..text import answering, snippets
from ..text.phrases import Phrase
from . import credits, versions
from .finder import Finder, checked_phrase, match_in
from .paging import Paging
from .quotations import Quotation, quotation

Began = Literal["first recorded", "brought back", "readable again", "moved", "carried over"]
Ended = Literal[
    "still there",
    "not begun",
    "removed",
    "moved",
    "carried over",
    "retracted",
    "decayed",
    "unreadable",
    "successor missing",
]
# Endings that leave no later text to look in.
_FINAL: dict[str, Ended] = {
    "retracted": "retracted",
    "decayed": "decayed",
    "unreadable": "unreadable",
}


@dataclass(frozen=True)
class Interval:
    """A stretch during which one key held the phrase."""

    first: Version
    last: Version
    began: Began
    ended: Ended
    ended_by: Version | None  # the successor of `last`, unless the phrase is still there
    ender: Origin  # who removed the phrase, or else moved or removed its page


class _Link(NamedTuple):
    version: int
    successor: int | None
    chain: int
    key: str
    valid_from: int | None
    valid_to: int | None
    ending: str

    def runs_into(self, other: "_Link") -> bool:
        return (self.key, self.valid_to) == (other.key, other.valid_from) and self != other


_COLUMNS = ", ".join(f"w.{name}" for name in _Link._fields)


def intervals(store: Store, text: str, paging: Paging) -> Listing[Interval]:
    walk = _Walk(store, Finder(store, text))
    found_in_order = walk.spans(paging.position(-FAR_US, -FAR_US))
    page = paging.listing(
        list(islice(found_in_order, paging.limit + 1)), lambda s: (s[0].valid_from, s[0].version)
    )
    spans = sorted((span for _, span in page.rows), key=lambda span: span[0].valid_from or 0)
    named = ((first.version, last.version, last.successor) for first, last, _ in spans)
    found = versions.load(store, [number for numbers in named for number in numbers])
    rows = []
    for first, last, ended in spans:
        ended_by = None if ended == "still there" else found.get(last.successor)
        ender = ended_by.origin if ended_by else found[last.version].retracted_by
        if ended_by and ended == "removed":
            ender = _remover(store, walk.finder.phrase, last.version, ended_by)
        ends = found[first.version], found[last.version]
        rows.append(Interval(*ends, walk.began(first), ended, ended_by, ender))
    return Listing(rows, page.next)


def _remover(store: Store, phrase: Phrase, last: int, ended_by: Version) -> Origin:
    credited = credits.of_lines(store, ended_by)
    if not credited.is_shared:
        return ended_by.origin
    lines = answering.lines_holding(versions.text(store, last)[1], phrase)
    return credits.together(credited.removers(lines))


def passages(store: Store, text: str, rows: list[Interval]) -> dict[int, snippets.Snippet]:
    """By the number of each interval's first version, the phrase in its place."""
    phrase = checked_phrase(store, text)
    matches = {row.first.number: match_in(store, phrase, row.first.number) for row in rows}
    return {number: snippets.around(*match) for number, match in matches.items() if match}


def paragraphs(store: Store, text: str, holders: list[Version]) -> dict[int, Quotation]:
    """By version number, the paragraph in which the phrase stands. It may stand in none."""
    phrase, found = checked_phrase(store, text), {}
    for version in {each.number: each for each in holders}.values():
        body = versions.text(store, version.number)[1]
        if not store.is_hurried() and (answer := answering.holding(body, phrase)):
            found[version.number] = quotation(version, body, [answer.paragraph])
    return found


class _Walk:
    """Follows a phrase along chains. A neighbour is always read, whatever the index says of it."""

    def __init__(self, store: Store, finder: Finder) -> None:
        self.store, self.finder, self.now = store, finder, now_us()
        self._passed: set[int] = set()  # versions within the intervals found so far

    def spans(self, after: tuple[int, ...]) -> Iterator[tuple[_Link, tuple[_Link, _Link, Ended]]]:
        """Each interval's first proposed version, which pages go by, with its two ends."""
        for number, _ in self.finder.holders(after):
            proposed = None if number in self._passed else self._link(number)
            if proposed and (first := self._first_of(proposed)):
                yield proposed, (first, *self._end(first))

    def began(self, first: _Link) -> Began:
        previous = self._link(versions.predecessor(self.store, first.version))
        if previous and previous != first and self._passes_it_on(previous):
            return "moved" if previous.ending == "moved" else "carried over"
        last_read = versions.before_unreadable(self.store, first.version)
        if last_read is not None and self.finder.holds(last_read):
            return "readable again"
        held = self.finder.held_by(first.chain, first.valid_from or 0, first.version)
        return "brought back" if held else "first recorded"

    def _end(self, first: _Link) -> tuple[_Link, Ended]:
        """The interval's last version, and how it ends. An end in the future is only a plan."""
        last, ended = self._recorded_end(first)
        if (first.valid_from or 0) > self.now:
            return last, "not begun"
        is_planned = last.valid_to is not None and last.valid_to > self.now
        return last, "still there" if is_planned else ended

    def _recorded_end(self, last: _Link) -> tuple[_Link, Ended]:
        seen = set()
        with closing(self._successors(last)) as successors:
            while last.ending != "current":
                seen.add(last.version)
                if last.ending in _FINAL:
                    return last, _FINAL[last.ending]
                following = next(successors, None)
                if following is None:
                    return last, "successor missing"
                if not self.finder.holds(following.version):
                    return last, "removed"
                if not last.runs_into(following) or following.version in seen:
                    return last, "moved" if last.ending == "moved" else "carried over"
                self._passed.add(following.version)
                last = following
        return last, "still there"

    def _successors(self, link: _Link) -> Generator[_Link, None, None]:
        """Without end, if they lead round in a circle."""
        onward = f"""
            with recursive onward as (
                select {_COLUMNS} from windows w where w.version = ?
                union all
                select {_COLUMNS} from onward o cross join windows w on w.version = o.successor
            ) select * from onward
        """
        with closing(self.store.conn.execute(onward, [link.successor])) as rows:
            yield from map(_Link._make, rows)

    def _first_of(self, link: _Link) -> _Link | None:
        """The first version of its interval, or None if an earlier one of them was proposed."""
        seen = {link}
        while (previous := self._holder_before(link)) and previous not in seen:
            if self.finder.proposes(previous.version):
                return None
            seen.add(link := previous)
        return link

    def _holder_before(self, link: _Link) -> _Link | None:
        before = (each for each in self._links("successor", link.version) if each.runs_into(link))
        return next(filter(self._passes_it_on, before), None)

    def _passes_it_on(self, link: _Link) -> bool:
        return link.ending not in _FINAL and self.finder.holds(link.version)

    def _link(self, number: int | None) -> _Link | None:
        return next(iter(self._links("version", number)), None)

    def _links(self, column: str, number: int | None) -> list[_Link]:
        rows = self.store.rows(
            f"select {_COLUMNS} from windows w where {column} = :number",
            number=number,
        )
        return [_Link(*row) for row in rows]
