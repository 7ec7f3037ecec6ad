"""The columns that the native index needs beside a version's text."""

from typing import NamedTuple

from ..text import words

_MOST_REMEMBERED_CHARACTERS = 20_000_000
_CHARACTERS_PER_ENTRY = 150


class _Sections(dict[str, tuple[str, bool]]):
    """A version repeats most sections of the one before, so each is worked out once."""

    size = 0

    def __missing__(self, section: str) -> tuple[str, bool]:
        if self.size > _MOST_REMEMBERED_CHARACTERS:
            self.clear()
            self.size = 0
        self.size += len(section) + _CHARACTERS_PER_ENTRY
        self[section] = found = words.extra_forms(section), words.is_plain(section)
        return found


_sections = _Sections()


class Forms(NamedTuple):
    title_forms: str
    body_forms: str
    other_forms: str
    plain: bool


def forms_of(title: str, key: str, header: str, body: str) -> Forms:
    sections = [title, f"{key}\n{header}", *body.split("\n#")]
    (of_title, of_others, *of_body), plain = zip(*map(_sections.__getitem__, sections), strict=True)
    return Forms(of_title, " ".join(filter(None, of_body)), of_others, all(plain))
