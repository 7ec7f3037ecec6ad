"""The `forms` and `plain` columns of a native store."""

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


def index_columns(title: str, key: str, header: str, body: str) -> tuple[str, bool]:
    sections = [f"{title}\n{key}\n{header}", *body.split("\n#")]
    forms, plain = zip(*map(_sections.__getitem__, sections), strict=True)
    return " ".join(filter(None, forms)), all(plain)
