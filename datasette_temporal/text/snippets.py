"""Pick the passage that shows why a version matched.

FTS5's snippet() is quadratic in a row's matches, cannot be interrupted, and does not see the
joined and spaced-out forms, so passages are chosen here. They never affect which rows match.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from html import escape
from itertools import islice, product
from os.path import commonprefix

from . import frontmatter, markup, words
from .query_tree import Phrase

_LENGTH = 220
_LEAD = 60
_MATCHES_CONSIDERED = 12
_PLACES_TRIED = 3
_MOST_MARKUP = 600
_OPENING = 2000
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
_HEADING = re.compile(r"^ {0,3}#+ .*", re.MULTILINE)
_SPACING = re.compile(r"\s(?:\s+|(?<! ))")  # any but a single space
_INNER_HYPHEN = re.compile(r"-(?<=\w-)\w")
_ADDRESS_END = re.compile(r"[)\s]")
_ENDING = re.compile("[a-z]{1,30}")

Forms = Mapping[str, list[str]]  # the other forms of each word


@dataclass(frozen=True)
class Snippet:
    text: str
    marks: tuple[tuple[int, int], ...] = ()  # where each match starts and ends in `text`
    written: "Snippet | None" = None  # the same stretch with its markup, if it had any

    def then(self, more: "Snippet") -> "Snippet":
        """With another's text after it, if it is too short to stand alone."""
        if len(self.text) > _LEAD or more.text in ("", self.text):
            return self
        return Snippet(f"{self.text} · {more.text}", self.marks)

    @property
    def html(self) -> str:
        """Escaped, with <mark> around the matches."""
        parts, position = [], 0
        for start, end in self.marks:
            parts += [
                escape(self.text[position:start]),
                f"<mark>{escape(self.text[start:end])}</mark>",
            ]
            position = end
        return "".join(parts) + escape(self.text[position:])


def tokens(phrase: Phrase) -> list[str]:
    return words.tokens(folded(phrase.text))


class Searched:
    """The texts that patterns will run over."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = folded("\n".join(texts))
        self._joined = self._text.replace("-", "") if _INNER_HYPHEN.search(self._text) else ""

    def starting_with(self, roots: Iterable[str]) -> set[str]:
        """Each root with every ending that follows it, hyphens aside."""
        found = set()
        # With no pattern for each root, since compiling one takes longer than this.
        for root, text in product(roots, (self._text, self._joined)):
            at = -1
            while (at := text.find(root, at + 1)) >= 0:
                ending = _ENDING.match(text, at + len(root))
                found.add(root + (ending[0] if ending else ""))
        return found

    def hyphenates(self, word: str) -> bool:
        return bool(self._joined) and self._joined.count(word) > self._text.count(word)


def patterns(phrases: Iterable[Phrase], forms: Forms, texts: Searched) -> list[re.Pattern[str]]:
    """One pattern for each distinct phrase, to run over folded text."""
    sources = (_pattern(phrase, forms if phrase.in_any_form else {}, texts) for phrase in phrases)
    return [re.compile(source) for source in dict.fromkeys(sources) if source]


def passage(
    text: str, wanted: list[re.Pattern[str]], showing: list[re.Pattern[str]] | None = None
) -> Snippet | None:
    """The stretch with the most of `wanted`, if any. It must have one of `showing`, if given."""
    plain = folded(text)
    # A link's address is quoted only if the words stand nowhere else.
    for in_prose in (True, False):
        found = sorted(
            (at, number)
            for number, pattern in enumerate(wanted)
            for at in islice(_starts(pattern, plain, in_prose), _MATCHES_CONSIDERED)
        )
        places = [at for at, number in found if not showing or wanted[number] in showing]
        if places or "](" not in plain:
            break
    if not places:
        return None

    counts = Counter(number for _, number in found)

    def variety(first: int) -> tuple[int, float]:
        """Of stretches with as many of the words, one with the rarer says more."""
        last = first + _LENGTH - _LEAD
        near = {number for at, number in found if first <= at < last}
        # A common word's later matches are not in `found`.
        near |= {n for n in common if wanted[n].search(plain, first, last)}
        return len(near), sum(1 / counts[number] for number in sorted(near))

    common = [n for n in counts if counts[n] == _MATCHES_CONSIDERED][:_MATCHES_CONSIDERED]
    for place in sorted(places, key=variety, reverse=True)[:_PLACES_TRIED]:
        start, end, hidden = _prose_bounds(text, place)
        if not _is_within(place, hidden):
            break
    else:  # it matched in an address or a tag, which then has to be shown
        (start, end), hidden = _bounds(text, place), []
    matches = sorted(
        (match.start(), -match.end())
        for pattern in wanted
        for match in pattern.finditer(plain, start, end + 1)
    )
    marks, position = [], start
    for at, negative_end in matches:
        if position <= at < end and not _is_within(at, hidden):
            position = min(-negative_end, end)
            marks.append((at, position))
    return _prose(text, start, end, marks, hidden)


def _starts(pattern: re.Pattern[str], text: str, in_prose: bool) -> Iterator[int]:
    for match in pattern.finditer(text):
        at = match.start()
        opens = text.rfind("](", max(at - _MOST_MARKUP, 0), at) if in_prose else -1
        if opens < 0 or _ADDRESS_END.search(text, opens, at):
            yield at


def around(text: str, start: int, end: int) -> Snippet:
    """One known match, whole, in its place."""
    first, last = _bounds(text, start)
    return _excerpt(text, first, max(last, end), [(start, end)])


def opening(body: str, summary: object = None) -> Snippet:
    """For a version that matched by something other than its text."""
    if isinstance(summary, str) and summary.strip():
        text = summary
    else:
        top = frontmatter.split(body[:_OPENING])[1]
        text = _HEADING.sub("", top).strip() or top
    start, end, hidden = _prose_bounds(text, 0)
    return _prose(text, start, end, [], hidden)


def _pattern(phrase: Phrase, forms: Forms, texts: Searched) -> str:
    choices = ({word, *forms.get(word, ())} for word in tokens(phrase))
    source = r"[\W_]*".join(_any_of(each, any(map(texts.hyphenates, each))) for each in choices)
    if not source or words.has_unspaced(phrase.text):
        return source
    # The boundary test follows the first letter so that the engine can skip ahead to it.
    ending = r"[^\W_]*" if phrase.is_prefix else r"(?![a-z0-9])"
    return f"{source[0]}(?<![a-z0-9].){source[1:]}{ending}"


def _any_of(forms: set[str], may_be_hyphenated: bool) -> str:
    """They start alike. Allowing a hyphen between any two letters is slow to compile."""
    start, gap = commonprefix(list(forms)), "-?" * may_be_hyphenated
    endings = sorted((form[len(start) :] for form in forms), reverse=True)
    either = "|".join("".join(gap + letter for letter in ending) for ending in endings)
    return gap.join(start) + (f"(?:{either})" if either else "")


def folded(text: str) -> str:
    """Lower case without accents, character for character, so that offsets carry over."""
    if not text.isascii():
        text = _ACCENTED.sub(lambda match: unicodedata.normalize("NFD", match[0])[0], text)
        for hyphen in words.HYPHENS[1:]:
            text = text.replace(hyphen, "-")
    return text.lower()


def _bounds(text: str, first: int, length: int = _LENGTH) -> tuple[int, int]:
    """A stretch around `first`, cut at spaces where there are any."""
    start = max(0, first - _LEAD)
    if start and (space := re.search(r"\s", text[start:first])):
        start += space.end()
    end = min(len(text), start + length)
    if end < len(text) and (last := text.rfind(" ", end - 30, end)) > first:
        end = last
    return start, end


def _prose_bounds(text: str, first: int) -> tuple[int, int, list[markup.Span]]:
    """A stretch that is longer by its markup, and where that is."""
    start, end = _bounds(text, first)
    hidden, more = markup.spans(text, start, end), 0
    for opens, closes in hidden:
        if closes > start and opens < end + more:
            more = min(more + closes - max(opens, start), _MOST_MARKUP)
    return *_bounds(text, first, _LENGTH + more), hidden


def _is_within(at: int, spans: list[markup.Span]) -> bool:
    return any(start <= at < end for start, end in spans)


def _prose(
    text: str, start: int, end: int, marks: list[markup.Span], hidden: list[markup.Span]
) -> Snippet:
    written = _excerpt(text, start, end, marks)
    if not hidden:
        return written
    return replace(_excerpt(text, start, end, marks, hidden), written=written)


def _excerpt(
    text: str,
    start: int,
    end: int,
    marks: list[markup.Span],
    hidden: list[markup.Span] | None = None,
) -> Snippet:
    """On one line, with an ellipsis where it is cut."""

    def until(position: int) -> str:
        shown = markup.without(text, start, position, hidden or [])
        return ("…" if start else "") + _SPACING.sub(" ", shown.lstrip())

    return Snippet(
        until(end).rstrip() + ("…" if text[end : end + 2].strip() else ""),
        tuple((len(until(first)), len(until(last).rstrip())) for first, last in marks),
    )
