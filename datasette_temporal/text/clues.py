"""Where a phrase may be: quick tests that let through every match, and some that are not."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

from . import words
from .query_tree import quoted

_MOST_WORDS = 4
_LEAST_LETTERS, _MOST_LETTERS = 4, 24
# A link's address, or a tag's attributes, stand between two words that read as neighbours.
_MOST_HIDDEN_WORDS = 40

# Markup that has letters of its own. No part runs on past the next one's opening.
_WORDY = (
    r"\](?:\([^)\]]*+(?:\)[^\s)\]]*+\)|\))|\[[^\]\[]*+\])|</?[a-z!][^<>]*+>|&#?\w++;|\{:[^{}]*+\}"
)
_GAP_PART = rf"{_WORDY}|\[\[[^\[\]|]*+\||\s++|[-=]++|[\W_]"
# These are counted, or a word inside each of many tags would send the search over all the rest.
_IN_A_GAP = rf"(?:{_GAP_PART}){{0,30}}+"
_IN_A_WORD = r"(?:\]\([^)\]]*+\)|<[^<>]*+>|&#?\w++;|[][*_`~\xad]){0,12}+"
# The two parts of any such markup, if a passage ends within it.
_LEFT_OPEN = r"(?:<[^<>]*+|\]\([^)\]]*+|\]?\[++[^\]\[]*+|\{:[^{}]*+)?"
_OPENED_EARLIER = r"(?:[^>]*+>|[^)]*+\)|[^\]]*+\]|[^}]*+\}|[^|]*+\|)?"


def choose(tokens: list[str]) -> list[str]:
    """The few neighbouring words with the most letters, which are likely the rarest."""
    runs = (tokens[at : at + _MOST_WORDS] for at in range(len(tokens)))
    return max(runs, key=lambda run: len("".join(run)))


def others(tokens: list[str]) -> list[str]:
    """The longest words outside the clue. In a shorter one, markup can hide it from an index."""
    rest = (word for word in dict.fromkeys(tokens) if word not in choose(tokens))
    long = (
        word for word in rest if word.isascii() and _LEAST_LETTERS <= len(word) <= _MOST_LETTERS
    )
    return sorted(long, key=len, reverse=True)[:_MOST_WORDS]


def patterns(clue: list[str], then: str = "") -> list[re.Pattern[str]]:
    """Between them they find the words whatever markup stands between or inside them."""
    first = clue[0][0]
    rest = _later_letters(clue[0]) + "".join(map(_after_a_gap, clue[1:]))
    if len(clue[-1]) <= _MOST_LETTERS and clue[-1].isascii():
        rest += "(?![a-z0-9])"
    rest += then
    if not first.isascii():
        return [re.compile(rf"(?:{_letter(first, entity=r'&#?[0-9a-z]++;')}){rest}", re.IGNORECASE)]
    # The engine skips ahead to one fixed character several times faster than to either of two.
    cases = dict.fromkeys([first.lower(), first.upper()])
    return [re.compile(rf"{case}(?<![a-zA-Z0-9].)(?i:{rest})") for case in cases]


class Pair:
    """Two neighbouring words, and the ways in which one passage can have a part in them."""

    def __init__(self, first: str, second: str) -> None:
        self._first, self._second = first, second

    def may_be_in(self, passage: str) -> bool:
        return any(pattern.search(passage) for pattern in self._together)

    def may_close(self, passage: str) -> bool:
        """Whether the first word can be the last that it shows."""
        return any(pattern.search(passage) for pattern in self._closing)

    def may_open(self, passage: str) -> bool:
        """Whether the second word can be the first that it shows."""
        return self._opening.match(passage) is not None

    @cached_property
    def _together(self) -> list[re.Pattern[str]]:
        return patterns([self._first, self._second])

    @cached_property
    def _closing(self) -> list[re.Pattern[str]]:
        return patterns([self._first], rf"(?:(?>{_GAP_PART}){{0,30}}?{_LEFT_OPEN}|[\W_]*+)\Z")

    @cached_property
    def _opening(self) -> re.Pattern[str]:
        return re.compile(_OPENED_EARLIER + _after_a_gap(self._second), re.IGNORECASE)


def _after_a_gap(word: str) -> str:
    return rf"(?>(?:{_IN_A_GAP}|[\W_]*+){_letter(word[0])}{_later_letters(word)})"


def _later_letters(word: str) -> str:
    spelled = "".join(_IN_A_WORD + _letter(letter) for letter in word[1:_MOST_LETTERS])
    return spelled + r"[^\W_]*+" * (len(word) > _MOST_LETTERS)


def _letter(letter: str, entity: str = "(?<=;)") -> str:
    """An entity has been passed over already, as markup."""
    if letter.isascii():
        return letter
    return f"(?:{letter}|{unicodedata.normalize('NFD', letter)}|{entity})"


def index_query(clue: list[str]) -> str:
    """For FTS5: the words near each other, or all there and some in pieces."""
    near = [_near(pair, _MOST_HIDDEN_WORDS) for pair in zip(clue, clue[1:], strict=False)]
    whole = " AND ".join(near or map(quoted, clue))
    pieces = {word: list(_in_pieces(word)) for word in clue}
    any_split = " OR ".join(way for ways in pieces.values() for way in ways)
    all_there = " AND ".join(f"({' OR '.join([quoted(w), *ways])})" for w, ways in pieces.items())
    if not any_split:
        return whole
    return f"({whole}) OR (({any_split}) AND {all_there})" if near else all_there


def _in_pieces(word: str) -> Iterator[str]:
    """As an index holds [API](api.md)s, un**believ**able and caf&eacute;."""
    if not word.isascii() and (stretches := re.findall("[a-zA-Z0-9]+", word)):
        yield f"({' AND '.join(map(quoted, stretches))})"
    if len(word) <= _MOST_LETTERS:
        for cut in range(1, len(word)):
            yield _near((word[:cut], word[cut:]), _MOST_HIDDEN_WORDS if cut > 2 else 1)
        for a, b in combinations(range(2, len(word) - 1), 2):
            yield quoted(f"{word[:a]} {word[a:b]} {word[b:]}")


def _near(pair: tuple[str, str], distance: int) -> str:
    return f"NEAR({quoted(pair[0])} {quoted(pair[1])}, {distance})"


def surest_stretch(tokens: list[str]) -> str:
    """For LIKE, which ignores case in ASCII only, while an accent can be spelled in two ways."""
    stretches = re.findall(f"[a-zA-Z0-9]+|[{words.UNSPACED}]", " ".join(tokens))
    spelled_once = (part for part in stretches if unicodedata.is_normalized("NFD", part))
    return max(spelled_once, key=len, default="")
