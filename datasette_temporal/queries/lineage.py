"""The line of versions that runs through one of them, and the passages in which they differ."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from ..core.windows import chain_order
from ..store.state import Store
from . import versions
from .walk import Walk

_BODIES_KEPT = 4


class Link(NamedTuple):
    version: int
    chain: int
    successor: int | None
    valid_from: int | None
    valid_to: int | None
    ending: str

    def runs_into(self, later: "Link") -> bool:
        """Whether the page went from one to the other with no time between."""
        is_gap = None not in (self.valid_to, later.valid_from) and (
            (self.valid_to or 0) < (later.valid_from or 0)
        )
        return self.successor == later.version and not is_gap


class Step(NamedTuple):
    source: Link
    target: Link
    left: list[str]  # the passages that `target` lacks, or has in another place
    came: list[str]
    left_at: list[int]  # their positions among the passages of `source`
    came_at: list[int]  # and of `target`

    def shifted(self, at: int) -> int:
        """The position in `target` of a passage that stayed."""
        at -= bisect_left(self.left_at, at)
        for other in self.came_at:
            at += other <= at
        return at


class Lineage:
    """Where a chain forks or joins, it takes the branch that the version is on."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._chains: dict[int, list[Link]] = {}
        self._walk: Walk | None = None
        self.body = lru_cache(_BODIES_KEPT)(self._body)

    def link(self, number: int) -> Link:
        return Link(
            *self._store.row(
                f"select {', '.join(Link._fields)} from windows where version = :v", v=number
            )
        )

    def beyond(self, start: Link, forwards: bool) -> list[Link]:
        """Nearest first, across gaps in which the page was removed or unreadable."""
        links = self._links(start.chain)
        place = {link.version: at for at, link in enumerate(links)}
        before = {link.successor: link for link in links}
        found = {start.version: start}
        link: Link | None = start
        while link:
            at = place[link.version]
            if forwards:
                near = links[place[link.successor]] if link.successor in place else None
                apart = links[at + 1] if at + 1 < len(links) and link.ending != "current" else None
                link = near or (apart if apart and apart.version not in before else None)
            else:
                apart = links[at - 1] if at and links[at - 1].ending != "current" else None
                link = before.get(link.version) or (
                    apart if apart and not apart.successor else None
                )
            if not link or link.version in found:
                break
            found[link.version] = link
        return list(found.values())[1:]

    def steps(self, start: Link, forwards: bool) -> Iterator[Step]:
        for source, target in pairwise([start, *self.beyond(start, forwards)]):
            walk = self._walk = self._walk or Walk(self._store, source.version)
            if walk.number != source.version:
                walk.to(source.version)
            gone, came = walk.to(target.version)
            texts = [text for _, text in gone], [text for _, text in came]
            yield Step(source, target, *texts, [at for at, _ in gone], [at for at, _ in came])

    def positions(self, *offsets: int) -> list[int]:
        """Of the passages at these offsets in the target of the latest step. -1 is before all."""
        assert self._walk
        starts = list(accumulate(map(len, self._walk.passages), initial=0))
        return [bisect_right(starts, offset) - 1 for offset in offsets]

    def reach(self, position: int, characters: int) -> int:
        """How many passages, on either side of one in that target, it takes to hold so many."""
        assert self._walk
        passages, most = self._walk.passages, 0
        for side in (range(position - 1, -1, -1), range(position + 1, len(passages))):
            lengths = accumulate(len(passages[at]) for at in side)
            most = max(most, 1 + sum(1 for _ in takewhile(characters.__ge__, lengths)))
        return most

    def at_the_same_instant(self, link: Link, forwards: bool, most: int) -> list[Link] | None:
        """Other pages' versions that began as it ended, or the reverse. None if there are more."""
        theirs, ours = ("valid_from", "valid_to") if forwards else ("valid_to", "valid_from")
        rows = self._store.rows(
            f"""
            select {", ".join(f"o.{name}" for name in Link._fields)}
            from windows w cross join windows o on o.{theirs} = w.{ours}
            where w.version = :v and +o.scope = w.scope and +o.chain != w.chain limit :most + 1
            """,
            v=link.version,
            most=most,
        )
        return None if len(rows) > most else [Link(*row) for row in rows]

    def _body(self, number: int) -> str:
        if self._walk and self._walk.number == number:
            return "".join(self._walk.passages)
        return versions.text(self._store, number)[1]

    def _links(self, chain: int) -> list[Link]:
        if chain not in self._chains:
            rows = self._store.rows(
                f"""
                select {", ".join(Link._fields)} from windows w
                where chain = :chain order by {chain_order("w")}
                """,
                chain=chain,
            )
            self._chains[chain] = [Link(*row) for row in rows]
        return self._chains[chain]
