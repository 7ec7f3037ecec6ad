"""The paragraphs of a body, as a reader counts them.

Blank lines are a matter of formatting in places, so these differ from the stored passages: a
heading stands alone, and a short list is one paragraph with the sentence that leads into it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

from . import reading, words
from .passages import LONG_BLOCK_CHARS, cut, shared_ends
from .stop_words import STOP_WORDS

Kind = Literal["prose", "heading", "item", "list", "code"]

_LINE = re.compile(r"[^\r\n]+")
_OPENER = re.compile(
    r"(?P<indent>[ \t]*+)(?:(?P<fence>```+(?=[^`]*$)|~~~+)|(?P<heading>#{1,6}[ \t])"
    r"|(?P<rule>(?:=+|--+)[ \t]*$)|(?P<bullet>[-*+][ \t]|\|)|(?P<number>\d{1,9})[.)][ \t])"
)
_UNSEEN = re.compile(
    r"\]\((?:[^()]|\([^()]*+\))*+\)|^ {0,3}\[[^\]^]++\]:\s*+\S+|</?(?:a|img|br|span|div)\b[^<>]*+>"
    r"|^[ \t]*+\d{1,2}[.)][ \t]",
    re.MULTILINE,
)
_LABEL = re.compile(r"[-*+|\s]*+([^:|\n]{1,60}?)(?::[\s*]| [-\u2013\u2014=] |\|)")
_INDENTED = re.compile(r"(?: {4}|\t)[ \t]*+(?![<>|]|[-*+][ \t]|\d+[.)][ \t]|```|~~~)\S")
_OPENING_CHARS = 60
_STEM_CHARS = 6


@dataclass(frozen=True)
class Paragraph:
    text: str  # as written
    start: int  # in the body
    kind: Kind
    heading: str = ""  # the nearest above it

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def seen(self) -> str:
        """Roughly what a reader sees, at a fraction of the cost of rendering."""
        return self.text if self.kind == "code" else _UNSEEN.sub("] ", self.text)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(words.tokens(self.seen.casefold()))

    @property
    def indent(self) -> int:
        return len(self.text[: len(self.text) - len(self.text.lstrip())].expandtabs(4))

    @property
    def line_ends(self) -> list[int]:
        """How many of its words have gone by at the end of each line."""
        seen = self.text
        if self.kind != "code":
            seen = _UNSEEN.sub(lambda unseen: " " + "\n" * unseen[0].count("\n"), seen)
        return list(accumulate(len(words.tokens(line)) for line in seen.casefold().split("\n")))

    @property
    def addresses(self) -> list[tuple[int, str]]:
        """Where its links lead, each with its line, from 0."""
        return [
            (self.text.count("\n", 0, unseen.start()), "".join(unseen[0].split()))
            for unseen in _UNSEEN.finditer(self.text)
            if not unseen[0].lstrip()[0].isdigit()
        ]

    @cached_property
    def terms(self) -> Counter[str]:
        """The words that say what it is about, without their endings."""
        telling = [word for word in self.words if word not in STOP_WORDS] or self.words
        return Counter(w.removesuffix("s")[:_STEM_CHARS] if w.isalpha() else w for w in telling)

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(zip(self.words, self.words[1:], strict=False))

    @property
    def opening(self) -> str:
        start = " ".join(self.seen[: 4 * _OPENING_CHARS].replace("] ", "]").split())
        start = re.sub(r"[][*`]", "", start).strip()
        is_cut = len(start) > _OPENING_CHARS
        return f"{start[:_OPENING_CHARS].rsplit(' ', 1)[0]}…" if is_cut else start

    @cached_property
    def label(self) -> tuple[str, ...]:
        """What a definition, a setting or a table's row begins with."""
        found = _LABEL.match(self.seen)
        return tuple(words.tokens(found[1].casefold())) if found else ()

    @property
    def can_grow(self) -> bool:
        """Whether a list item that is added after a blank line could become part of it."""
        return self.kind == "list" or _leads_in(self)


def paragraphs(body: str, by_item: bool, start: int = 0, end: int | None = None) -> list[Paragraph]:
    """With `by_item`, each item of a list and each row of a table is a paragraph."""
    found: list[Paragraph] = []
    heading = _heading_before(body, start)
    fence = reading.stretch(body, start, start).fence
    is_in_list = None
    for passage in cut(body[start:end]):
        if fence or not _INDENTED.match(passage):
            parts, fence = _parts(passage, fence)
            is_in_list = None
        else:
            is_in_list = _ends_in_a_list(body, start) if is_in_list is None else is_in_list
            if is_in_list or not all(line[0] in " \t" for line in _LINE.findall(passage)):
                parts, fence = _parts(passage, fence)
            else:
                parts = [(0, len(passage), "code")]
        joined = list(parts if by_item else _with_lists_whole(parts))
        for first, last, kind in joined:
            each = Paragraph(passage[first:last].rstrip(), start + first, kind, heading)
            if kind == "heading":
                heading = _title(each.text)
            if each.text:
                found.append(each)
        start += len(passage)
    return found if by_item else list(_with_short_lists_joined(body, found))


def differing(old: str, new: str, around: Paragraph | None = None) -> tuple[int, int, int]:
    """The start, and each body's end, of a stretch of whole blocks outside which they are alike."""
    if len(old) <= LONG_BLOCK_CHARS:
        return 0, len(old), len(new)
    start, tail = (len(old), len(old)) if around and old == new else shared_ends(old, new)
    if around:
        start, tail = min(start, around.start), min(tail, len(old) - around.end)
    # With room for a list on either side, and for neighbours to tell the place by.
    blank = "\r\n\r\n" if "\r\n" in old[:LONG_BLOCK_CHARS] else "\n\n"
    start = max(old.rfind(blank, 0, max(start - LONG_BLOCK_CHARS, 0)), 0)
    end = old.find(blank, len(old) - tail + LONG_BLOCK_CHARS)
    tail = len(old) - end if end >= 0 else 0
    return start, len(old) - tail, len(new) - tail


def lead_up(text: str) -> str:
    """A line that decides as `text` does whether what follows is code. Empty if none is needed."""
    if fence := reading.stretch(text, len(text), len(text)).fence:
        return f"{fence}\n"
    return "- item\n\n" if _ends_in_a_list(text, len(text)) else ""


def _ends_in_a_list(body: str, end: int) -> bool:
    """Whether indented lines at `end` would continue an item, a note or an element."""
    is_in_block = False
    while end > 0:
        start = body.rfind("\n", 0, end - 1) + 1
        line, end = body[start:end], start
        if begins_with_item(line) or line.startswith(("<", "[^", "!!!", "???", ":")):
            return True
        if is_in_block and not line.strip():
            break
        is_in_block = is_in_block or not line[0].isspace()
    return False


def line_at(text: str, offset: int) -> int:
    """From 1."""
    ends = (text.count(end, 0, offset) for end in ("\n", "\r", "\r\n"))
    return 1 + next(ends) + next(ends) - next(ends)


def line_start(text: str, line: int) -> int | None:
    ends = (end.end() for end in re.finditer(r"\r\n?|\n", text))
    start = 0 if line == 1 else next((at for n, at in enumerate(ends, 2) if n == line), len(text))
    return start if start < len(text) else None


def begins_with_item(text: str) -> bool:
    opener = _OPENER.match(text)
    return bool(opener and (opener["bullet"] or opener["number"]))


_Part = tuple[int, int, Kind]


def _parts(passage: str, fence: str) -> tuple[list[_Part], str]:
    """Also the fence of the code block that is open at its end."""
    parts: list[_Part] = []
    is_open = False
    numbered: set[int] = set()
    for line in _LINE.finditer(passage):
        opener = _OPENER.match(line[0])
        mark = opener.lastgroup if opener else None
        kind: Kind | None = None
        if fence:
            kind = None if is_open else "code"
            if opener and (opener["fence"] or "").startswith(fence):
                fence = fence if line[0][opener.end() :].strip() else ""
        elif opener and mark == "fence":
            kind, fence = "code", opener["fence"]
        elif mark == "heading":
            kind = "heading"
        elif mark == "rule" and is_open and parts[-1][2] == "prose":
            parts[-1] = (parts[-1][0], line.end(), "heading")
        elif mark == "bullet":
            kind = "item"
        elif opener and mark == "number":
            # Otherwise it is a sentence that was wrapped just before its last word, a number.
            if not is_open or opener["number"] == "1" or len(opener["indent"]) in numbered:
                kind = "item"
                numbered.add(len(opener["indent"]))
        elif not is_open:
            kind = "prose"
        if kind:
            parts.append((line.start(), line.end(), kind))
        else:
            parts[-1] = (parts[-1][0], line.end(), parts[-1][2])
        is_open = bool(fence) or parts[-1][2] not in ("heading", "code")
    return parts, fence


def _with_lists_whole(parts: list[_Part]) -> Iterator[_Part]:
    start = None
    for (first, last, kind), following in zip(parts, [*parts[1:], None], strict=False):
        if kind != "item":
            yield first, last, kind
            continue
        start = first if start is None else start
        if not following or following[2] != "item":
            yield start, last, "list"
            start = None


def _leads_in(paragraph: Paragraph) -> bool:
    return paragraph.kind == "prose" and paragraph.text.rstrip("*_").endswith((":", "\uff1a"))


def _with_short_lists_joined(body: str, found: list[Paragraph]) -> Iterator[Paragraph]:
    """A long one stays in its parts, since any other cut would shift with each new item."""
    starts = [
        at
        for at, each in enumerate(found)
        if not (at and each.kind == "list" and found[at - 1].can_grow)
    ]
    for first, stop in pairwise([*starts, len(found)]):
        start, end = found[first].start, found[stop - 1].end
        if stop - first > 1 and end - start <= LONG_BLOCK_CHARS:
            yield replace(found[first], text=body[start:end], kind="list")
        else:
            yield from found[first:stop]


def _title(heading: str) -> str:
    return " ".join(heading.strip("#=- \t\r\n").split())


def _heading_before(body: str, start: int) -> str:
    at = body.rfind("\n#", 0, start) + 1
    line = _LINE.match(body, at) if start else None
    return _title(line[0]) if line and line[0].startswith("#") else ""
