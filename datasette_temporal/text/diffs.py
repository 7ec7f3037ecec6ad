"""Compare texts by line and by word, in time and memory that stay bounded."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import Any, Literal

from ..core.errors import TemporalError
from . import words

MOST_LINES = 200_000
_LONGEST_COMPARED_BY_WORD = 100_000
# The matcher keeps one bit for each pair of items, so this is 12 MB.
_MOST_PAIRS = 100_000_000
# Sharing less than this, two passages read better whole than as confetti.
_LEAST_SHARED = 0.3
_CONTEXT_LINES = 2
_LINE_END = re.compile(r"\r\n?|\n")

Op = Literal["equal", "delete", "insert"]
Segment = tuple[Op, str]


class TooLong(TemporalError):
    pass


@dataclass(frozen=True)
class Block:
    kind: Literal["changed", "context", "folded"]
    line: int  # where it starts in the newer text
    lines: int
    segments: list[Segment]


@dataclass(frozen=True)
class FieldChange:
    field: str
    old: Any  # None if the field was absent
    new: Any


def field_changes(old: dict[str, Any], new: dict[str, Any]) -> list[FieldChange]:
    return [
        FieldChange(field, old.get(field), new.get(field))
        for field in old | new
        # As JSON, since Python takes 1 and true for equal.
        if len({json.dumps(side.get(field), sort_keys=True) for side in (old, new)}) > 1
    ]


def comparable_lines(text: str) -> list[str]:
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise TooLong(f"Texts of more than {MOST_LINES:,} lines are not compared.")
    return words.lines(text)


def common(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The positions, in order, of the items that `old` and `new` keep in common."""
    # An item on one side alone can never pair up, and dropping it first shrinks the problem.
    numbers = {item: number for number, item in enumerate(set(old) & set(new))}
    if not numbers:
        return []
    left = [at for at, item in enumerate(old) if item in numbers]
    right = [at for at, item in enumerate(new) if item in numbers]
    runs = _runs([numbers[old[at]] for at in left], [numbers[new[at]] for at in right], 0, 0)
    return [
        pair
        for a, b, size in runs
        for pair in zip(left[a : a + size], right[b : b + size], strict=True)
    ]


def blocks(old_text: str, new_text: str, is_hurried: Callable[[], bool]) -> list[Block]:
    """A word-level diff, with long unchanged runs folded. In a hurry it goes by lines.

    The segments spell `old_text` without the insertions, and `new_text` without the deletions.
    A line whose end alone differs counts as unchanged, though its segments tell the difference.
    """
    stretches = list(_stretches(_with_ends(old_text), _with_ends(new_text), _without_end))
    found: list[Block] = []
    line = 1
    for number, (same, before, after) in enumerate(stretches):
        if same:
            lead = _CONTEXT_LINES if number else 0
            trail = _CONTEXT_LINES if number < len(stretches) - 1 else 0
            found += _unchanged(before, after, line, lead, trail)
        else:
            compare = _whole if is_hurried() else by_word
            segments = compare("".join(before), "".join(after))
            found.append(Block("changed", line, len(after), segments))
        line += len(after)
    return found


def on_one_line(segments: list[Segment]) -> list[Segment]:
    """For an excerpt. Line ends are marked, and beside changed words new spacing is let pass."""
    kept: list[Segment] = []
    for op, text in segments:
        if op == "insert" and kept and kept[-1][0] == "delete" and (kept[-1][1] + text).isspace():
            kept[-1] = "equal", text
        else:
            kept.append((op, text))
    shown = segments if all(op == "equal" for op, _ in kept) else _merged(kept)
    if shown and shown[-1][0] == "equal":
        shown = [*shown[:-1], ("equal", _without_end(shown[-1][1]))]
    return [(op, _LINE_END.sub(" ⏎ ", text)) for op, text in shown if text]


def _with_ends(text: str) -> list[str]:
    parts = zip_longest(comparable_lines(text), _LINE_END.findall(text), fillvalue="")
    return [line + end for line, end in parts]


def _without_end(line: str) -> str:
    return line.rstrip("\r\n")


def _merged(segments: list[Segment]) -> list[Segment]:
    runs = groupby((segment for segment in segments if segment[1]), lambda segment: segment[0])
    return [(op, "".join(text for _, text in run)) for op, run in runs]


def _runs(old: list[int], new: list[int], a: int, b: int) -> Iterator[tuple[int, int, int]]:
    # Imported here because it would add a twentieth to Datasette's start-up.
    from rapidfuzz.distance import Indel

    if len(old) * len(new) <= _MOST_PAIRS:
        for run in Indel.opcodes(old, new).as_matching_blocks():
            yield a + run.a, b + run.b, run.size
        return
    old_cut, new_cut = _cut(old, new)
    yield from _runs(old[:old_cut], new[:new_cut], a, b)
    yield from _runs(old[old_cut:], new[new_cut:], a + old_cut, b + new_cut)


def _cut(old: list[int], new: list[int]) -> tuple[int, int]:
    """Where to halve two long sequences: at an item near the middle that each holds once."""
    in_old, in_new = Counter(old), Counter(new)
    for at in range(len(old) // 2, len(old) * 3 // 4):
        if in_old[old[at]] == in_new[old[at]] == 1:
            return at, new.index(old[at])
    return len(old) // 2, len(new) // 2


def _stretches(
    old: list[str], new: list[str], compared: Callable[[str], str]
) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Alternating stretches: whether they compare the same, and each side's items."""
    pairs = common(list(map(compared, old)), list(map(compared, new)))
    old_at = new_at = old_from = new_from = 0
    for a, b in [*pairs, (len(old), len(new))]:
        changed = (a, b) != (old_at, new_at)
        if (changed or b == len(new)) and (same := new[new_from:new_at]):
            yield True, old[old_from:old_at], same
        if changed:
            yield False, old[old_at:a], new[new_at:b]
            old_from, new_from = a, b
        old_at, new_at = a + 1, b + 1


def _unchanged(
    old: list[str], lines: list[str], line: int, lead: int, trail: int
) -> Iterator[Block]:
    def block(kind: Literal["context", "folded"], start: int, end: int) -> Block:
        return Block(
            kind, line + start, end - start, _by_line_end(old[start:end], lines[start:end])
        )

    if len(lines) <= lead + trail + _CONTEXT_LINES:
        yield block("context", 0, len(lines))
        return
    end = len(lines) - trail
    parts = block("context", 0, lead), block("folded", lead, end), block("context", end, len(lines))
    yield from (part for part in parts if part.lines)


def _by_line_end(old: list[str], new: list[str]) -> list[Segment]:
    if old == new:
        return [("equal", "".join(new))]
    segments: list[Segment] = []
    for before, after in zip(old, new, strict=True):
        shared = after if before == after else _without_end(after)
        segments += [("equal", shared), *_whole(before[len(shared) :], after[len(shared) :])]
    return _merged(segments)


def _whole(old_text: str, new_text: str) -> list[Segment]:
    segments: list[Segment] = [("delete", old_text), ("insert", new_text)]
    return [segment for segment in segments if segment[1]]


def by_word(old_text: str, new_text: str) -> list[Segment]:
    if max(len(old_text), len(new_text)) > _LONGEST_COMPARED_BY_WORD:
        return _whole(old_text, new_text)
    piece = rf"[{words.UNSPACED}]|[^\W{words.UNSPACED}]+(?:[.'’]\w+)*|\s+|."
    old, new = re.findall(piece, old_text), re.findall(piece, new_text)
    # All spacing pairs up, so that words stay paired when their lines are wrapped again.
    segments = _joined_across_spaces(list(_stretches(old, new, str.strip)))
    shared = sum(len(text.strip("\r\n")) for op, text in segments if op == "equal")
    if shared < _LEAST_SHARED * min(len(old_text), len(new_text)):
        return _whole(old_text, new_text)
    return segments


def _joined_across_spaces(stretches: list[tuple[bool, list[str], list[str]]]) -> list[Segment]:
    """A space that two changes happen to share does not split them."""
    segments: list[Segment] = []
    old: list[str] = []
    new: list[str] = []
    for number, (same, before, after) in enumerate(stretches):
        if same and not (before == after == [" "] and 0 < number < len(stretches) - 1):
            segments += _whole("".join(old), "".join(new))
            for was, now in zip(before, after, strict=True):
                segments += [("equal", now)] if was == now else _whole(was, now)
            old, new = [], []
        else:
            old += before
            new += after
    return _keeping_line_ends(_merged(segments + _whole("".join(old), "".join(new))))


def _keeping_line_ends(segments: list[Segment]) -> list[Segment]:
    """A line end may have been paired with a space, though both sides of the change close on it."""
    kept: list[Segment] = []
    for is_equal, run in groupby(segments, lambda segment: segment[0] == "equal"):
        parts = list(run)
        if not is_equal:
            old, new = (
                "".join(t for op, t in parts if op == side) for side in ("delete", "insert")
            )
            end = next((e for e in ("\r\n", "\n") if old.endswith(e) and new.endswith(e)), "")
            parts = [*_whole(old.removesuffix(end), new.removesuffix(end)), ("equal", end)]
        kept += parts
    return _merged(kept)
