"""For each line of a version's body, the version that brought it and who wrote it."""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate

from ..core.instants import Instant
from ..core.model import Origin, Version
from ..core.records import copied, internal
from ..store.state import Store
from ..text import diffs, lineage, words
from . import versions
from .walk import Difference, Walk

# By a line's position in a passage, the lines of the answer that hold its words.
_Traced = dict[int, tuple[int, ...]]
_Passages = list[tuple[int, str]]


@dataclass(frozen=True, kw_only=True)
class _Recorded:
    line: int  # from 1, in the body
    text: str
    id: str
    recorded: Instant | None


@dataclass(frozen=True, kw_only=True)
class Line(Origin, _Recorded):
    written_in: str | None = internal(default=None)  # a line's `commit` is the one that wrote it
    number: int = internal()  # of the version that brought it


def blame(store: Store, version: Version) -> list[Line]:
    """Follows moves and sees through wrapping. Like git, it stops where a page was brought back."""
    walk = Walk(store, version.number)
    texts = diffs.comparable_lines("".join(walk.passages))
    found = _trace(store, walk, len(texts))
    brought_by = versions.authorship(store, {number for number, _ in found.values()})
    lines: list[Line] = []
    previous = None
    for at, text in enumerate(texts):
        number, line = found[at]
        version_id, recorded, writers = brought_by[number]
        if (origin := writers.origin(line)) is previous:
            lines.append(copied(lines[-1], line=at + 1, text=text))
        else:
            by = vars(previous := origin)
            lines.append(
                Line(line=at + 1, text=text, id=version_id, recorded=recorded, number=number, **by)
            )
    return lines


def _trace(store: Store, walk: Walk, count: int) -> dict[int, tuple[int, int]]:
    tracer = _Tracer(walk.passages)
    with closing(versions.ancestors(store, walk.number)) as ancestors:
        while len(tracer.found) < count and (older := next(ancestors, None)) is not None:
            tracer.step(walk.number, walk.to(older))
    tracer.step(walk.number, Difference(list(enumerate(walk.passages)), []))
    return tracer.found


class _Tracer:
    """Its two lists run side by side with the passages of the version that has been reached."""

    def __init__(self, passages: list[str]) -> None:
        self._passages = passages  # which the walk keeps at the older side of each step
        self.lengths = [len(words.lines(text)) for text in passages]
        self.traced: list[_Traced] = [
            {at: (start + at,) for at in range(length)}
            for start, length in zip(
                accumulate(self.lengths, initial=0), self.lengths, strict=False
            )
        ]
        # For each line of the answer, its version and its number there.
        self.found: dict[int, tuple[int, int]] = {}

    def step(self, number: int, difference: Difference) -> None:
        """Go back from a version. What its predecessor lacks, it brought."""
        # Passages with as many unchanged ones before them stand in the same place.
        hunks: dict[int, tuple[_Passages, _Passages]] = defaultdict(lambda: ([], []))
        for side, passages in enumerate(difference):
            for changed, (at, text) in enumerate(passages):
                hunks[at - changed][side].append((at, text))
        # From the end, so that the positions and line numbers still to be used stay right.
        changed_before = len(difference.gone)
        for place, (newer, older) in sorted(hunks.items(), reverse=True):
            changed_before -= len(newer)
            self._replace(number, place + changed_before, newer, older)

    def _replace(self, number: int, start: int, newer: _Passages, older: _Passages) -> None:
        stop = start + len(newer)
        old = [diffs.comparable_lines(text) for _, text in older]
        passed: list[_Traced] = [{} for _ in old]
        traced, offset = {}, 0
        for at in range(start, stop):
            for line, final in self.traced[at].items():
                traced[offset + line] = final
            offset += self.lengths[at]
        if traced and older:
            homes = [(passed[n], at) for n, lines in enumerate(old) for at in range(len(lines))]
            sources = lineage.sources(
                [line for lines in old for line in lines],
                [line for _, text in newer for line in words.lines(text)],
                lambda: "".join(self._passages[: older[0][0]]),
                traced,
            )
            for at in list(traced):
                if (lines := sources.source(at)) is not None:
                    final = traced.pop(at)
                    for home, position in homes[lines.start : lines.stop]:
                        held = home.get(position)
                        home[position] = tuple({*held, *final}) if held else final
        lines_before = sum(self.lengths[:start]) if traced else 0
        for at, final in traced.items():
            # A line that was wrapped from several goes to the newest of them.
            for line in final:
                self.found.setdefault(line, (number, lines_before + at + 1))
        self.traced[start:stop], self.lengths[start:stop] = passed, map(len, old)
