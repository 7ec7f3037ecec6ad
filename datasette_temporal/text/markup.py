"""Find the markup in a stretch of Markdown, for a snippet to leave out.

A snippet must keep its place in the text, and parsing one would cost more than the search did.
"""

import re

from .reading import BREAKING, IN_A_LINE
from .verbatim import MATHS

_REACH = 600
_LONGEST_ROW = 5_000
_ADDRESS = r"\((?:[^()\n]|\([^()\n]*+\))*+\)"
_FENCE = r"^[ \t>]*+(?:```|~~~)[^`\n]*+`*+$"
_CODE = re.compile(_FENCE, re.MULTILINE)
# Where there is a group, it is the part that stays.
_MARKUP = re.compile(
    # Most characters begin no markup, and trying each kind on them is slow.
    r"(?:(?=[`$|\[~!*_<{-])|^)(?:"
    + "|".join(
        [
            r"``?([^`\n]++)``?",
            f"(?=\\$)({MATHS})",
            r"^[ \t>]*+(?:[-=*_|: \t]{3,}+\r?$|\[[^\]^\n]++\]:[ \t]*+(?:https?:|[./])\S*+)",
            r"^[ \t>]*+(?:#{1,6}|[-*+](?: ++\[[ xX]\])?|\[![\w-]++\][+-]?)(?=\s)|^[ \t]*+>++",
            r"^[ \t]*+\||\|[ \t]*+\r?$|\|",
            r"\[\^[\w-]++\](?::(?= ))?|\[(?<=\d[.)] \[)[ xX]\](?= )",
            r'^[ \t]*+(?:(?:!!!|\?\?\?\+?) *+[\w-]++|===[!+]{0,2}(?= ++"))(?: ++"([^"\n]*+)")?',
            r"~~(?=\S)([^~\n]++)(?<=\S)~~",
            r"!?\[\[([^\[\]\n]++)\]\]",
            rf"!?\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\]{_ADDRESS}",
            r"(?<![\w*])\*{1,3}+(?=[^\s*/])([^*]++)(?<=\S)\*{1,3}+(?!\w)",
            r"(?<!\w)_(?=\w)([^_\n]++)_(?!\w)",
            rf"</?(?:{IN_A_LINE}|{BREAKING}|t(?:head|body)|section|figure)(?:\s[^<>]*+)?/?>",
            r"""\{% *+(?!include)\w++ ++"([^"{}]++)" *+%\}""",
            r"<!--|-->|\{%[^{}]*+\}|\{\{[<%][^{}]*+\}\}|\{:[^{}\n]*+\}",
        ]
    )
    + ")",
    re.MULTILINE,
)
_AS_WRITTEN = (1, 2)  # the groups of code and maths
_ROW = re.compile(r"[ \t>]*+\|")
_BETWEEN_CELLS = re.compile(r"(?<=[^\n])(?<!^> )\|(?![ \t]*+\r?$)", re.MULTILINE)
_SEPARATES = re.compile(rf"</?(?:{BREAKING})\b")

Span = tuple[int, int]


def spans(text: str, start: int, end: int) -> list[Span]:
    """In order: all that touch the stretch, and some beside it. Code keeps all but its fences."""
    at = text.rfind("\n", 0, max(start - _REACH // 4, 0)) + 1
    at, end = max(at, start - _REACH), min(end + _REACH, len(text))
    in_code = (text.count("```", 0, at) + text.count("~~~", 0, at)) % 2
    found: list[Span] = []
    for fence in _CODE.finditer(text, at, end):
        found += [] if in_code else _in_prose(text, at, fence.start())
        found.append(fence.span())
        at, in_code = fence.end(), not in_code
    return found if in_code else found + _in_prose(text, at, end)


def without(text: str, start: int, end: int, hidden: list[Span]) -> str:
    parts = []
    for first, last in hidden:
        if last > start and first < end:
            parts += [text[start:first], _in_place_of(text, first, last)]
            start = last
    return "".join(parts) + text[start:end]


def _in_place_of(text: str, first: int, last: int) -> str:
    if last == first + 1 and _BETWEEN_CELLS.match(text, first):
        return " · "
    return " " if _SEPARATES.match(text, first) else ""


def _parts_cells(text: str, at: int) -> bool:
    before = text[max(at - _LONGEST_ROW, 0) : at].rpartition("\n")[2]
    return not before.endswith("\\") and bool(_ROW.match(f"{before}|"))


def _in_prose(text: str, start: int, end: int, is_inner: bool = False) -> list[Span]:
    found = []
    for match in _MARKUP.finditer(text, start, end):
        if match.lastindex:
            first, last = match.span(match.lastindex)
            inner = [] if match.lastindex in _AS_WRITTEN else _in_prose(text, first, last, True)
            found += [(match.start(), first), *inner, (last, match.end())]
        elif match[0] != "|" or not is_inner and _parts_cells(text, match.start()):
            found.append(match.span())
    return found
