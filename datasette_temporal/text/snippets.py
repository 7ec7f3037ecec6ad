"""Pick the passage that shows why a version matched.

FTS5's snippet() is quadratic in a row's matches, cannot be interrupted, and does not see the
joined and spaced-out forms, so passages are chosen here. They never affect which rows match.
"""

import html
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

from . import words

_LENGTH = 220
_LEAD = 60
_MATCHES_CONSIDERED = 12
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
_SHORTEST_STEM = 4


def patterns(phrases: Iterable[str], stemmed: bool = False) -> list[re.Pattern[str]]:
    """One pattern for each distinct FTS5 phrase, to run over folded text."""
    sources = (_pattern(phrase, stemmed) for phrase in phrases)
    return [re.compile(source) for source in dict.fromkeys(sources) if source]


def passage(text: str, wanted: list[re.Pattern[str]]) -> str | None:
    """Escaped HTML with <mark> around the matches, or None if the text has none."""
    folded = _fold(text)
    found = sorted(
        (match.start(), match.end(), number)
        for number, pattern in enumerate(wanted)
        for match in islice(pattern.finditer(folded), _MATCHES_CONSIDERED)
    )
    if not found:
        return None

    def variety(first: int) -> int:
        return len({number for at, _, number in found if 0 <= at - first < _LENGTH - _LEAD})

    first = max((at for at, _, _ in found), key=variety)
    start, end = _bounds(text, first)
    marks = sorted(
        (match.start(), -match.end())
        for pattern in wanted
        for match in pattern.finditer(folded, start, end + 1)
    )
    parts, position = [], start
    for at, negative_end in marks:
        if position <= at < end:
            until = min(-negative_end, end)
            parts += [html.escape(text[position:at]), f"<mark>{html.escape(text[at:until])}</mark>"]
            position = until
    return _framed("".join(parts) + html.escape(text[position:end]), start, text[end : end + 2])


def opening(body: str, summary: object = None) -> str:
    """Escaped HTML for a version that matched by something other than its text."""
    if isinstance(summary, str) and summary.strip():
        text = summary
    else:
        top = words.lines(body[:600])
        prose = [line for line in top if not re.fullmatch(r"\s*(#+ .*|[-*_ ]*)", line)]
        text = " ".join(re.sub(r"^\s*[-*+] ", "", line) for line in prose or top)
    _, end = _bounds(text, 0)
    return _framed(html.escape(text[:end]), 0, text[end : end + 2])


def _pattern(phrase: str, stemmed: bool) -> str:
    tokens = words.tokens(_fold(phrase))
    if not tokens:
        return ""
    if stemmed:
        source = r"[^\W_]*[\W_]+".join(t[: max(_SHORTEST_STEM, len(t) - 3)] for t in tokens)
    else:
        source = r"[\W_]*".join(f"[{words.HYPHENS}]?".join(token) for token in tokens)
    if words.has_unspaced(phrase):
        return source
    # The boundary test follows the first letter so that the engine can skip ahead to it.
    ending = r"[^\W_]*" if stemmed or phrase.endswith("*") else r"(?![a-z0-9])"
    return f"{source[0]}(?<![a-z0-9].){source[1:]}{ending}"


def _fold(text: str) -> str:
    """Lower case without accents, character for character, so that offsets carry over."""
    if not text.isascii():
        text = _ACCENTED.sub(lambda match: unicodedata.normalize("NFD", match[0])[0], text)
    return text.lower()


def _bounds(text: str, first: int) -> tuple[int, int]:
    """A stretch around `first`, cut at spaces where there are any."""
    start = max(0, first - _LEAD)
    if start and (space := re.search(r"\s", text[start:first])):
        start += space.end()
    end = min(len(text), start + _LENGTH)
    if end < len(text) and (last := text.rfind(" ", end - 30, end)) > first:
        end = last
    return start, end


def _framed(markup: str, start: int, following: str) -> str:
    return ("…" if start else "") + " ".join(markup.split()) + ("…" if following.strip() else "")
