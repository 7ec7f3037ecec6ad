"""Follow a paragraph from one version, forwards or backwards, to each version that has it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..store.state import Store
from ..text.following import Comparison, Found, Missed, shared
from ..text.paragraphs import Paragraph, begins_with_item, paragraphs
from ..text.passages import LONG_BLOCK_CHARS, cut
from ..text.setting import Setting, setting
from ..text.wording import reads_alike, wording
from . import versions
from .lineage import Lineage, Link, Step

_MOST_OTHER_PAGES = 1000
_CLUES = 8
_FEWEST_WORDS_TO_LEAVE_A_PAGE = 3


@dataclass(frozen=True, eq=False)
class Text:
    """A paragraph as written, or the pieces into which it was split."""

    pieces: tuple[Paragraph, ...]
    repeats: tuple[int, ...]  # how often each one's text stands in the body before it
    by_item: bool  # it is followed among the items of lists, and not among whole lists
    setting: Setting

    @classmethod
    def of(cls, body: str, pieces: list[Paragraph], by_item: bool) -> "Text":
        repeats = tuple(body.count(each.text, 0, each.start) for each in pieces)
        return cls(tuple(pieces), repeats, by_item, setting(body, pieces[0]))

    @cached_property
    def wording(self) -> tuple[str, ...]:
        return tuple(wording(self.pieces))

    @cached_property
    def whole(self) -> Paragraph:
        return replace(self.pieces[0], text="\n\n".join(each.text for each in self.pieces))

    @cached_property
    def _parts(self) -> list[str]:
        return [part.strip() for part in cut(self.whole.text)]

    @cached_property
    def _clues(self) -> list[str]:
        return sorted(set(self.whole.words), key=lambda word: (-len(word), word))[:_CLUES]

    def reads_as(self, other: "Text") -> bool:
        if self.setting.state != other.setting.state:
            return False
        return self.pieces is other.pieces or bool(reads_alike(self.pieces, other.pieces))

    def stands_as(self, other: "Text") -> bool:
        """Whether both stand under the same words."""
        return self is other or bool(reads_alike(self.setting.over, other.setting.over))

    def placed(self, body: str) -> list[Paragraph]:
        """In a version that left it alone, where other edits may have shifted it."""
        found = []
        for each, repeats in zip(self.pieces, self.repeats, strict=True):
            text = each.text if each.text in body else cut(each.text)[0].strip()
            at = body.find(text)
            for _ in range(repeats):
                at = max(at, body.find(text, at + len(text)))
            found.append(replace(each, text=text, start=at))
        return found

    def is_touched(self, step: Step, position: int | None, lineage: Lineage) -> bool:
        passages = step.left + step.came
        if any(part in passage for passage in passages for part in self._parts):
            return True
        if self.by_item or not any(each.can_grow for each in self.pieces):
            return False
        edits = zip(passages, step.left_at + step.came_at, strict=True)
        items = [at for passage, at in edits if begins_with_item(passage)]
        if not items or position is None or len(self.pieces) > 1:
            return bool(items)
        # A list that reaches further is too long to be followed whole, with the edit or without.
        longest = 2 * LONG_BLOCK_CHARS + len(self.whole.text) + sum(map(len, step.came))
        reach = lineage.reach(step.shifted(position), longest) + len(passages)
        return any(abs(at - position) <= reach for at in items)

    def may_be_in(self, text: str) -> bool:
        text = text.casefold()
        return 2 * sum(clue in text for clue in self._clues) >= len(self._clues)


@dataclass(frozen=True)
class Sighting:
    link: Link
    text: Text
    found: Found | None = None  # how it was told from the sighting before; None if untouched
    is_after_absence: bool = False
    # The positions, among the version's passages, of its heading and of itself, where known.
    section: tuple[int, int] | None = None


class Trail:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.lineage = Lineage(store)
        # By version and direction, what was there instead when it was not found beyond it.
        self.misses: dict[tuple[int, bool], tuple[Link, Missed]] = {}
        self.unsearched: set[tuple[int, bool]] = set()  # too many other pages changed at once
        # Text that came later, or on another page, and is too little like it to be taken for it.
        self.lookalikes: dict[tuple[int, bool], tuple[Link, Paragraph]] = {}

    def follow(self, start: Sighting, forwards: bool) -> Iterator[Sighting]:
        """Nearest first."""
        seen, wordings = {start.link.version}, {start.text.wording}
        onward: Sighting | None = start
        while last := onward:
            onward, is_present = None, True
            for step in self.lineage.steps(last.link, forwards):
                self._store.check_time()
                if is_present:
                    found = self.across(last, step, forwards, wordings)
                else:
                    found = self._returned(last, step, forwards)
                if is_present and not found:
                    onward = self._on_another_page(last, forwards, seen)
                    if onward:
                        break
                is_present = bool(found)
                if found:
                    seen.add(found.link.version)
                    wordings.add(found.text.wording)
                    yield (last := found)
            else:
                has_ended = not forwards or last.link.ending in ("retracted", "decayed")
                if is_present and has_ended:
                    onward = self._on_another_page(last, forwards, seen)
            if onward:
                seen.add(onward.link.version)
                yield onward

    def across(
        self, last: Sighting, step: Step, forwards: bool, known: set[tuple[str, ...]]
    ) -> Sighting | None:
        position = last.section[1] if last.section else None
        if not last.text.is_touched(step, position, self.lineage):
            alone = self._left_alone(last, step)
            # Under something else, the same words may be those of another rule.
            if alone.text.stands_as(last.text) or not alone.text.reads_as(last.text):
                return alone
        source, target = (self.lineage.body(link.version) for link in step[:2])
        # A paragraph that has become an item may be too small a part of its list to tell.
        may_be_an_item = all(piece.kind != "list" for piece in last.text.pieces)
        for by_item in sorted({last.text.by_item, last.text.by_item or may_be_an_item}):
            outcomes = [
                Comparison(source, target, by_item, self._store.check_time, piece).follow()
                for piece in last.text.placed(source)
            ]
            if found := [each for each in outcomes if isinstance(each, Found)]:
                break
        missed = [each for each in outcomes if isinstance(each, Missed)]
        if not found:
            doubt = next((each for each in missed if each.nearest), missed[0])
            self.misses[last.link.version, forwards] = step.target, doubt
            return None
        by_start = {piece.start: piece for each in found for piece in each.pieces}
        pieces = [by_start[start] for start in sorted(by_start)]
        if len(pieces) > len(last.text.pieces):
            # A merge that is undone must not leave us following its neighbour too.
            own = [each for each in pieces if tuple(wording([each])) in known]
            pieces = own if len(own) == 1 else pieces
        how = Found(
            pieces,
            is_loose=any(each.is_loose for each in found),
            is_merged=any(each.is_merged for each in found),
            is_split=any(each.is_split for each in found),
        )
        return self._sighting(step, Text.of(target, pieces, by_item), how)

    def _left_alone(self, last: Sighting, step: Step) -> Sighting:
        """Its own passage is as it was, but others may give it a new setting."""
        text = last.text
        if last.section:
            section = step.shifted(last.section[0]), step.shifted(last.section[1])
            sides = (step.left, step.left_at, last.section), (step.came, step.came_at, section)
            if not any(
                text.setting.may_change_with(
                    passage, "above" if at < first else "section" if at <= own else "below"
                )
                for passages, positions, (first, own) in sides
                for passage, at in zip(passages, positions, strict=True)
            ):
                return Sighting(step.target, text, section=section)
        body = self.lineage.body(step.target.version)
        pieces = [
            _as_it_is_now(body, each) if each.kind == "code" else each for each in text.placed(body)
        ]
        placed = replace(text, setting=setting(body, pieces[0]))
        if placed.setting.state != text.setting.state:
            pieces = [_as_it_is_now(body, each) for each in pieces]
            placed = Text.of(body, pieces, text.by_item)
        return self._sighting(step, placed)

    def _sighting(self, step: Step, text: Text, how: Found | None = None) -> Sighting:
        heading, start = text.setting.heading, text.setting.subject.start
        first, own = self.lineage.positions(heading.start if heading else -1, start)
        return Sighting(step.target, text, how, section=(first, own))

    def _returned(self, last: Sighting, step: Step, forwards: bool) -> Sighting | None:
        terms = last.text.whole.terms
        for passage in filter(last.text.may_be_in, step.came):
            if _has_most(terms, passage):
                found = self._arrival(last, forwards, step.source.version, step.target)
                return found and replace(found, is_after_absence=True)
        return None

    def _on_another_page(self, last: Sighting, forwards: bool, seen: set[int]) -> Sighting | None:
        """Only where one other page gained it in the instant in which this page lost it."""
        text = last.text
        if len(text.whole.words) < _FEWEST_WORDS_TO_LEAVE_A_PAGE:
            return None
        others = self.lineage.at_the_same_instant(last.link, forwards, _MOST_OTHER_PAGES)
        if others is None:
            self.unsearched.add((last.link.version, forwards))
        found = []
        for link in others or []:
            if link.version not in seen and text.may_be_in(self.lineage.body(link.version)):
                before = versions.predecessor(self._store, link.version)
                source = before if forwards else link.successor
                if "unreadable" not in (link.ending, last.link.ending):
                    found.append(self._arrival(last, forwards, source, link))
        places = [each for each in found if each]
        if len(places) > 1:
            self.unsearched.add((last.link.version, forwards))
        return places[0] if len(places) == 1 else None

    def _arrival(
        self, last: Sighting, forwards: bool, source: int | None, target: Link
    ) -> Sighting | None:
        text, is_same_page = last.text, last.link.chain == target.chain
        before = "" if source is None else self.lineage.body(source)
        body = self.lineage.body(target.version)
        compared = Comparison(before, body, text.by_item, self._store.check_time)
        found = compared.arrival(text.whole, is_same_page)
        if not found and len(text.pieces) > 1:
            each = (compared.arrival(piece, is_same_page) for piece in text.pieces)
            pieces = {one.pieces[0].start: one.pieces[0] for one in each if one}
            found = Found([pieces[at] for at in sorted(pieces)]) if pieces else None
        if not found and (like := compared.lookalike(text.whole)):
            self.lookalikes.setdefault((last.link.version, forwards), (target, like))
        return Sighting(target, Text.of(body, found.pieces, text.by_item), found) if found else None


def _as_it_is_now(body: str, piece: Paragraph) -> Paragraph:
    """Fences elsewhere decide whether it is code."""
    now = paragraphs(body, False, piece.start, piece.end)
    return replace(piece, kind=now[0].kind) if now else piece


def _has_most(terms: Counter[str], passage: str) -> bool:
    return 2 * shared(terms, Paragraph(passage, 0, "prose").terms) >= terms.total()
