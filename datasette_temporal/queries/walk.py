"""Go from version to version, seeing only the passages that differ."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

from ..store.state import Store
from ..text import diffs
from ..text.passages import recut
from . import versions


class Difference(NamedTuple):
    """Positions and texts, in order. A passage that only changed its place is in both lists."""

    gone: list[tuple[int, str]]  # positions among the passages of the version that was left
    came: list[tuple[int, str]]  # positions among those of the version that was reached

    def __bool__(self) -> bool:
        return bool(self.gone or self.came)


class _Placement(NamedTuple):
    place: int
    first: int
    last: int
    text: str


class Walk:
    """`passages` is always cut() of the body of the version that it stands at.

    It can step to any version. Between neighbours in a chain, in either direction, a store that
    keeps passages takes time only for those that differ.
    """

    def __init__(self, store: Store, number: int) -> None:
        self._store = store
        self.number = number
        self.passages: list[str] = []  # changed in place by each step
        self._body = ""  # where passages are not kept
        self._arrangement: int | None = None
        self._places: list[int] = []
        self._by_first: list[_Placement] = []
        self._by_last: list[_Placement] = []
        self._firsts: list[int] = []
        self._lasts: list[int] = []
        self._named: set[int] = set()  # versions that the arrangement is known to have
        self.to(number)

    def to(self, number: int) -> Difference:
        self._store.check_time()
        arrangement = self._arrangement
        if number not in self._named:
            arrangement = self._store.value(
                "select arrangement from arrangements where version = :v", v=number
            )
        if arrangement is None:
            body = versions.text(self._store, number)[1]
            difference = self._replace(*recut(self.passages, self._body, body))
            self._body = body
        elif arrangement == self._arrangement:
            difference = self._shift(number)
        else:
            difference = self._replace(0, len(self.passages), self._load(arrangement, number))
        self.number = number
        return difference

    def _replace(self, start: int, stop: int, new: list[str]) -> Difference:
        old = self.passages[start:stop]
        pairs = diffs.common(old, new) if old and new else []
        stayed, held = {a for a, _ in pairs}, {b for _, b in pairs}
        self.passages[start:stop] = new
        return Difference(
            [(start + at, text) for at, text in enumerate(old) if at not in stayed],
            [(start + at, text) for at, text in enumerate(new) if at not in held],
        )

    def _load(self, arrangement: int, number: int) -> list[str]:
        rows = self._store.rows(
            """
            select place, version, coalesce(last_version, 1 << 62), text from placements
            where arrangement = :arrangement order by place
            """,
            arrangement=arrangement,
        )
        placements = list(map(_Placement._make, rows))
        self._arrangement = arrangement
        self._by_first = sorted(placements, key=attrgetter("first"))
        self._by_last = sorted(placements, key=attrgetter("last"))
        self._firsts = [each.first for each in self._by_first]
        self._lasts = [each.last for each in self._by_last]
        self._named = {*self._firsts, *self._lasts}
        standing = [each for each in placements if each.first <= number <= each.last]
        self._places = [each.place for each in standing]
        return [each.text for each in standing]

    def _shift(self, number: int) -> Difference:
        low, high = min(self.number, number), max(self.number, number)
        begun = self._by_first[bisect_right(self._firsts, low) : bisect_right(self._firsts, high)]
        ended = self._by_last[bisect_left(self._lasts, low) : bisect_left(self._lasts, high)]
        only_later = sorted([each for each in begun if each.last >= high])
        only_earlier = sorted([each for each in ended if each.first <= low])
        going, coming = (only_earlier, only_later) if number == high else (only_later, only_earlier)
        gone = [(bisect_left(self._places, each.place), each.text) for each in going]
        for at, _ in reversed(gone):
            del self._places[at], self.passages[at]
        came = []
        for each in coming:
            at = bisect_left(self._places, each.place)
            self._places.insert(at, each.place)
            self.passages.insert(at, each.text)
            came.append((at, each.text))
        return Difference(gone, came)
