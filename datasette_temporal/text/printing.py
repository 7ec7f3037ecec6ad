"""Wording that the terminal, the pages and the reports share."""

import re

# Control characters, direction overrides and stray surrogates. Tab and line feed are harmless.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Stored text must not be able to move the cursor, recolour a terminal or reorder a line."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
