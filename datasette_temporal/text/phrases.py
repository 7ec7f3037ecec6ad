"""Whether a text holds a phrase: whole words in order, as written or as it reads once rendered."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from . import clues, reading, symbols, words

# Room for the markup among the words that the clue leaves out.
_ROOM_FOR_EACH_CHARACTER = 10
_LEAST_ROOM = 300
_FURTHEST_BLANK_LINE = 2000
_REMEMBERED = 256
_BLANK_LINES = ("\n\n", "\n\r\n")
_BLANK_LINE = re.compile("|".join(_BLANK_LINES))
# Pasted with a line, a bullet or a heading's level is no part of what it says.
_LINE_MARK = re.compile(r"\A\s*(?:\*|##+) +")
_LINE_END = re.compile(r"\n")
_SPACE = re.compile(r"\s")


class Match(NamedTuple):
    text: str  # the paragraphs around it, as written or as they read
    start: int
    end: int


class Phrase:
    """A quick pattern finds a few of its words, and only the paragraphs there are examined.

    Verdicts are remembered by paragraph, since most versions repeat those of the one before.
    """

    def __init__(self, typed: str, check_time: Callable[[], None] = lambda: None) -> None:
        """`typed` must have a word."""
        self._typed = typed = _LINE_MARK.sub("", unicodedata.normalize("NFC", typed))
        self._check_time = check_time
        tokens = words.tokens(typed)
        self._pattern = _whole_words(tokens)
        self._own = own = next(self._pattern.finditer(typed))
        self._gaps = _gaps(own)
        self._leading = symbols.between(typed, 0, own.start())
        self._trailing = symbols.between(typed, own.end(), len(typed))
        self._bound = _bound(own)
        self._clue = clue = clues.choose(tokens)
        left_out = len(" ".join(tokens)) - len(" ".join(clue))
        left_out += len(self._leading + self._trailing)
        self._room = left_out and _LEAST_ROOM + _ROOM_FOR_EACH_CHARACTER * left_out
        self._as_written = lru_cache(_REMEMBERED)(self._match)
        self._as_read = lru_cache(_REMEMBERED)(lambda lines: self._match(reading.read(lines)))

    def find(self, text: str) -> Match | None:
        places = []
        for start, end in self.places(text):
            if found := self._as_written(text[start:end]):
                return found
            places.append((start, end))
        for start, end in places:
            self._check_time()
            if found := self._as_read(reading.stretch(text, start, end)):
                return found
        return None

    def is_written_in(self, text: str) -> bool:
        return self._match(text) is not None

    @property
    def reach(self) -> int:
        """How many characters from its clue the text that decides a match can lie."""
        return self._room + 2 * _FURTHEST_BLANK_LINE

    def may_depend_on(self, edited: str, surroundings: str) -> bool:
        """Whether an edit can change what `find` says, given the text within `reach` of it."""
        is_near = any(locator.search(surroundings) for locator in self._locators)
        return is_near or reading.has_distant_effect(edited)

    @cached_property
    def _locators(self) -> list[re.Pattern[str]]:
        # Compiling takes milliseconds, and often no version is proposed.
        return clues.patterns(self._clue)

    def places(self, text: str) -> Iterator[tuple[int, int]]:
        for locator in self._locators:
            covered = 0
            for hit in locator.finditer(text):
                self._check_time()
                if min(hit.end() + self._room, len(text)) > covered:
                    place = _paragraphs(text, hit.start() - self._room, hit.end() + self._room)
                    covered = place[1]
                    yield place

    def _match(self, text: str) -> Match | None:
        text = unicodedata.normalize("NFC", text)
        at = 0
        while found := self._pattern.search(text, at):
            if self._agrees(found):
                return self._with_its_symbols(found)
            self._check_time()
            at = found.start() + 1
        return None

    def _agrees(self, found: re.Match[str]) -> bool:
        text, start, end = found.string, found.start(), found.end()
        if not _stands_apart(found) or _bound(found) != self._bound:
            return False
        for theirs, ours in zip(_gaps(found), self._gaps, strict=True):
            if "".join(symbols.without_other_pictures(theirs, ours)) != "".join(ours):
                return False
        before, after = _edges(found)
        leading = symbols.between(text, before, start) if self._leading else []
        trailing = symbols.between(text, end, after) if self._trailing else []
        return (
            leading[-len(self._leading) :] == self._leading
            and trailing[: len(self._trailing)] == self._trailing
        )

    def _with_its_symbols(self, found: re.Match[str]) -> Match:
        text, start, end = found.string, found.start(), found.end()
        leading = self._typed[: self._own.start()].lstrip() if self._leading else ""
        trailing = self._typed[self._own.end() :].rstrip() if self._trailing else ""
        start -= len(leading) if text.endswith(leading, 0, start) else 0
        end += len(trailing) if text.startswith(trailing, end) else 0
        return Match(text, start, end)


def _whole_words(tokens: list[str]) -> re.Pattern[str]:
    """Its groups are the gaps between the words."""
    # A character of an unspaced script is a word whatever stands beside it.
    spaced = [not words.has_unspaced(token) for token in tokens]
    gaps = [r"([\W_]++)" if left and right else r"([\W_]*+)" for left, right in pairwise(spaced)]
    rest = "".join(gap + token for gap, token in zip(gaps, tokens[1:], strict=True))
    # Looking behind only after the first word is found is several times faster. `_stands_apart`
    # looks for the other letters, as a class of them all takes milliseconds to compile.
    start = f"(?<![a-z0-9].{{{len(tokens[0])}}})" if spaced[0] else ""
    end = "(?![a-z0-9])" if spaced[-1] else ""
    return re.compile(tokens[0] + start + rest + end, re.IGNORECASE)


def _stands_apart(found: re.Match[str]) -> bool:
    """Whether neither of its ends is within a longer word."""
    text, start, end = found.string, found.start(), found.end()
    edges = text[start - 1 : start + 1] if start else "", text[end - 1 : end + 1]
    return not any(len(two) == 2 and two.isalnum() and not words.has_unspaced(two) for two in edges)


def _gaps(found: re.Match[str]) -> list[list[str]]:
    return [symbols.between(found.string, *found.span(n + 1)) for n in range(found.re.groups)]


def _bound(found: re.Match[str]) -> tuple[str, str]:
    text = found.string
    return symbols.bound_before(text, found.start()), symbols.bound_after(text, found.end())


def _edges(found: re.Match[str]) -> tuple[int, int]:
    """Where the previous word ends and the next begins."""
    text, before, after = found.string, found.start(), found.end()
    while before and not text[before - 1].isalnum():
        before -= 1
    while after < len(text) and not text[after].isalnum():
        after += 1
    return before, after


def _paragraphs(text: str, start: int, end: int) -> tuple[int, int]:
    """Widened to blank lines, or else to spaces, so that no word and little markup is cut."""
    start = max(0, start)
    earliest, latest = max(0, start - _FURTHEST_BLANK_LINE), end + _FURTHEST_BLANK_LINE
    opening = max(text.rfind(blank, earliest, start) for blank in _BLANK_LINES)
    if opening < 0 < earliest:
        space = _LINE_END.search(text, earliest, start) or _SPACE.search(text, earliest, start)
        opening = space.start() if space else earliest
    closing = _BLANK_LINE.search(text, end, latest) or _SPACE.search(text, latest, 2 * latest - end)
    return max(0, opening), closing.start() if closing else min(2 * latest - end, len(text))
