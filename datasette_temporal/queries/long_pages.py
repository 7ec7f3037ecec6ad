"""Spare a phrase search from reading every version of a very long page."""

from ..store.state import Store
from ..text.phrases import Phrase
from .walk import Difference, Walk

_LEAST_TOKENS = 20_000
_MOST_PAGES = 16
_MOST_EDITS = 20


class LongPages:
    """A verdict carries over to another version if no edit between them can bear on it."""

    def __init__(self, store: Store, phrase: Phrase) -> None:
        self._store, self._phrase = store, phrase
        self._walks: dict[int, tuple[Walk, bool]] = {}

    def body_holds(self, number: int) -> bool | None:
        """None for a version that is as quick to read whole."""
        if not self._store.layout.keeps_passages:
            return None
        chain = self._store.value(
            "select chain from windows where version = :v and tokens >= :least",
            v=number,
            least=_LEAST_TOKENS,
        )
        if chain not in self._walks and (chain is None or len(self._walks) >= _MOST_PAGES):
            return None
        if chain in self._walks:
            walk, verdict = self._walks[chain]
            before = walk.passages.copy()
            difference = walk.to(number)
            if not self._matters(before, walk, difference):
                return verdict
        else:
            walk = Walk(self._store, number)
        verdict = self._phrase.find("".join(walk.passages)) is not None
        self._walks[chain] = walk, verdict
        return verdict

    def _matters(self, before: list[str], walk: Walk, difference: Difference) -> bool:
        edits = difference.gone + difference.came
        return len(edits) > _MOST_EDITS or any(
            self._phrase.may_depend_on(text, _around(passages, at, len(edits), self._phrase.reach))
            for at, text in edits
            for passages in (before, walk.passages)
        )


def _around(passages: list[str], at: int, slack: int, reach: int) -> str:
    """The other edits can have shifted a position by `slack`. `reach` is in characters."""
    start, stop = max(min(at, len(passages)) - slack, 0), min(at + slack + 1, len(passages))
    left = right = 0
    while start and left < reach:
        start -= 1
        left += len(passages[start])
    while stop < len(passages) and right < reach:
        right += len(passages[stop])
        stop += 1
    return "".join(passages[start:stop])
