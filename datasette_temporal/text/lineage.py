"""Which of an older text's lines each line of a newer one comes from, however it is wrapped."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from . import diffs, reading
from .paragraphs import Paragraph, differing, lead_up, paragraphs
from .wording import reads_alike


class Sources(NamedTuple):
    lines: dict[int, range]  # by position in the newer text, the old lines that hold its words
    # Those that were marked up anew or link elsewhere. As in git, such a line is its editor's.
    retouched: set[int]

    def source(self, at: int) -> range | None:
        """None for a line that is new or retouched."""
        return None if at in self.retouched else self.lines.get(at)

    def untouched(self) -> dict[int, range]:
        return {at: lines for at, lines in self.lines.items() if at not in self.retouched}

    def kept(self) -> set[int]:
        """The old lines whose words are still there."""
        return {at for lines in self.lines.values() for at in lines}


class _Placed(NamedTuple):
    line: int
    paragraph: Paragraph

    def among(self, lines: Sequence[str]) -> Sequence[str]:
        return lines[self.line : self.line + self.paragraph.text.count("\n") + 1]


def sources(
    old: Sequence[str],
    new: Sequence[str],
    above: Callable[[], str] = str,
    wanted: Container[int] | None = None,
) -> Sources:
    """Where these are only a part of their pages, `above` gives the text before them.

    With `wanted`, only `source` can be relied on, and only for those lines of `new`.
    """
    pairs = diffs.common(old, new) if old else []
    found = Sources({b: range(a, a + 1) for a, b in pairs}, set())
    if len(pairs) in (len(old), len(new)):
        return found
    texts, paired = ("\n".join(old), "\n".join(new)), ({a for a, _ in pairs}, set(found.lines))
    alike = _with_the_same_words("", texts, paired)
    if (alike or any(map(reading.has_distant_effect, texts))) and (lead := lead_up(above())):
        alike = _with_the_same_words(lead, texts, paired)
    for was, now in alike:
        # One that was only moved is its editor's, as it is to git.
        if was.among(old) == now.among(new):
            continue
        within = _pair_lines(was, now)
        # Rendering is the dear part, so it is spared where either verdict gives the same answer.
        if wanted is not None and all(
            within.source(at) == found.source(at) for at in within.lines if at in wanted
        ):
            continue
        if reads_alike([was.paragraph], [now.paragraph]):
            found.lines.update(within.lines)
            found.retouched.update(within.retouched)
    return found


def _with_the_same_words(
    lead: str, texts: tuple[str, str], paired: tuple[set[int], set[int]]
) -> list[tuple[_Placed, _Placed]]:
    """Among the paragraphs that have a line which is not paired."""
    old, new = (lead + text for text in texts)
    start, *ends = differing(old, new)
    sides: list[list[_Placed]] = [[], []]
    for side, text, end, known in zip(sides, (old, new), ends, paired, strict=True):
        line, at = 0, len(lead)
        for each in paragraphs(text, True, max(start, at), end):
            line, at = line + text.count("\n", at, each.start), each.start
            if not known.issuperset(range(line, line + each.text.count("\n") + 1)) and each.words:
                side.append(_Placed(line, each))
    before, after = ([" ".join(each.paragraph.words) for each in side] for side in sides)
    return [(sides[0][a], sides[1][b]) for a, b in diffs.common(before, after)]


def _pair_lines(was: _Placed, now: _Placed) -> Sources:
    found = Sources({}, set())
    old_ends, new_ends = was.paragraph.line_ends, now.paragraph.line_ends
    if old_ends == new_ends:
        lines = zip(was.paragraph.text.split("\n"), now.paragraph.text.split("\n"), strict=True)
        for at, (old, new) in enumerate(lines):
            found.lines[now.line + at] = range(was.line + at, was.line + at + 1)
            found.retouched.update([now.line + at] * (old.split() != new.split()))
        return found
    for at, (start, end) in enumerate(zip([0, *new_ends], new_ends, strict=False), now.line):
        last = bisect_left(old_ends, end)
        first = min(bisect_right(old_ends, start), last)
        found.lines[at] = range(was.line + first, was.line + last + 1)
    known = {address for _, address in was.paragraph.addresses}
    found.retouched.update(now.line + at for at, to in now.paragraph.addresses if to not in known)
    return found
