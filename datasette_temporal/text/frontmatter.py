"""Split a file into frontmatter and body, and read the frontmatter as people write it.

Every scalar stays a string: a tag `3.10` or `no` means what it says.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from . import words
from .allowance import Allowance, PastLimit

MOST_CHARACTERS = 256 * 1024
MOST_EXPANDED_CHARACTERS = 1024 * 1024
# Every version stores its fields, so small files must not each be worth the whole limit.
MOST_GROWTH = 100
DEEPEST = 50
_SHORT = 2000

_OPENING = re.compile(r"\s*(---+|\+\+\++)[ \t]*(?:\r\n?|\n)")
# Each begins at the line end before the rule, which the regex engine can skip ahead to.
_CLOSING = {
    "-": re.compile(r"[\r\n] ?(?:---+|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)"),
    "+": re.compile(r"[\r\n] ?\+\+\++[ \t]*(?:\r\n?|\n|\Z)"),
}
_ENTRY = re.compile(r"^(\w[\w .-]{0,100}):", re.MULTILINE)
_WELL_KNOWN_ENTRY = re.compile(r"^\W?(?:title|tags|date|status)\W?:", re.MULTILINE | re.IGNORECASE)
_WIDE_COLON = re.compile(r"^(\w+) ?：", re.MULTILINE)
_HASHTAGS = re.compile(r"^(tags?:) +(#\w[^\n']*)$(?!\n[ -])", re.MULTILINE | re.IGNORECASE)
_TOP_LEVEL_NAME = re.compile(r"""\[{0,2}["']?(\w[\w .-]{0,100})["']?[:=\]]""")
_COMMENT = re.compile(r"(?<!\S)#.*")
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{DEEPEST + 1}}}")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class Frontmatter:
    fields: dict[str, Any] = field(default_factory=dict)
    warning: str | None = None


def split(text: str) -> tuple[str, str, Frontmatter]:
    """The header as written and the body, which together are `text`, and what the header says."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING[opening[1][0]].search(text, opening.end() - 1)
    if opening and closing:
        source = text[opening.end() : closing.start()]
        if len(source) > MOST_CHARACTERS:
            read: Frontmatter | None = _unread(f"it is longer than {MOST_CHARACTERS:,} characters")
        else:
            reader = _read_small if _stays_small(source) else _read
            read = reader(source, opening[1][0] == "+")
        if read:
            return text[: closing.end()], text[closing.end() :], read
    return "", text, Frontmatter()


def apart_from(header: str, names: Collection[str]) -> list[str]:
    """The words of a header outside the entries with these names, and every comment."""
    if not _OPENING.match(header):
        return [] if names else header.split()  # made from a table's columns, so it has no more
    kept, name = [], ""
    for line in words.lines(header.strip())[1:-1]:
        if entry := _TOP_LEVEL_NAME.match(line):
            name = entry[1].strip()
        kept += " ".join(_COMMENT.findall(line)).split() if name in names else line.split()
    return kept


def _unread(cause: str) -> Frontmatter:
    return Frontmatter(warning=f"the frontmatter was not read because {cause}")


def _stays_small(source: str) -> bool:
    """Without an alias, a short text can neither expand nor overflow the parser's stack."""
    return len(source) <= _SHORT and not ("&" in source and "*" in source)


def _room_for(source: str) -> Allowance:
    return Allowance(min(MOST_EXPANDED_CHARACTERS, MOST_GROWTH * len(source)))


def _read(source: str, is_toml: bool) -> Frontmatter | None:
    """None if what stands between the rules is prose."""
    source = "\n".join(words.lines(source))
    try:
        return _read_toml(source) if is_toml else _read_yaml(source)
    except (PastLimit, RecursionError):
        return _unread(
            f"it nests more than {DEEPEST} deep or expands past "
            f"{MOST_EXPANDED_CHARACTERS:,} characters or {MOST_GROWTH} times its length"
        )


# Most edits leave a page's frontmatter as it was.
_read_small = lru_cache(maxsize=1024)(_read)


def _read_toml(source: str) -> Frontmatter:
    # tomllib is quadratic in the parts of a dotted key.
    if _DEEP_KEY.search(source):
        raise PastLimit
    try:
        return Frontmatter(_as_text(tomllib.loads(source, parse_float=str)))
    except ValueError as error:
        return _unread(f"it is not valid TOML ({error})")


def _read_yaml(source: str) -> Frontmatter | None:
    # YAML forbids indenting with tabs, and a no-break space after a colon comes from pasting.
    if "\t" in source or "\xa0" in source:
        source = re.sub(r"^[ \t\xa0]+", lambda run: run[0].replace("\t", "  "), source, flags=re.M)
        source = re.sub("(?<![^\n :\xa0-])\xa0", " ", source)
    if "：" in source:
        source = _WIDE_COLON.sub(r"\1: ", source)
    if "#" in source:  # to YAML, `tags: #ops #oncall` is a comment
        source = _HASHTAGS.sub(r"\1 '\2'", source)
    try:
        fields = _load(source, _room_for(source))
    except (yaml.YAMLError, ValueError) as error:
        cause = getattr(error, "problem", None) or "it holds a character that YAML forbids"
        return _salvage(source, cause)
    if isinstance(fields, dict):
        repeated = [name for name, n in Counter(_ENTRY.findall(source)).items() if n > 1]
        warning = f"the frontmatter sets {repeated[0]} twice; the last counts" if repeated else None
        return Frontmatter(fields, warning)
    return _salvage(source, "a colon needs a space after it") if source.strip() else Frontmatter()


def _salvage(source: str, cause: str) -> Frontmatter | None:
    """Read each entry alone, so that one stray colon does not cost a page its tags."""
    _, *pieces = _ENTRY.split(source)
    opens_with_entry = _ENTRY.match(re.sub(r"\A(?:\s|#.*)*+", "", source))
    if not opens_with_entry and not _WELL_KNOWN_ENTRY.search(source):
        return None
    fields, room = {}, _room_for(source)
    for name, value in zip(pieces[::2], pieces[1::2], strict=True):
        try:
            fields[name.strip()] = _load(f"value: {value}", room)["value"]
        except (yaml.YAMLError, ValueError):
            fields[name.strip()] = " ".join(value.split())
    return Frontmatter(fields, f"the frontmatter is not valid YAML ({cause}); read line by line")


def _load(source: str, room: Allowance) -> Any:
    if not _stays_small(source):
        _check_limits(source, room)
    return _as_text(YAMLHandler().load(source, Loader=_LOADER))


def _check_limits(source: str, room: Allowance) -> None:
    """Measure the document from its events, before anything is built or recursed into."""
    open_nodes: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(source, Loader=_LOADER):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) + 1
            room.spend(len(event.value) + 1)
        elif isinstance(event, yaml.AliasEvent):
            room.spend(anchored.get(event.anchor, 0))
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, room.left))
            room.spend(1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, left_before = open_nodes.pop()
            anchored[anchor] = left_before - room.left
        if len(open_nodes) > DEEPEST:
            raise PastLimit


def _as_text(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str) and value.isascii():
        return value
    if depth > DEEPEST:
        raise PastLimit
    if isinstance(value, list):
        return [_as_text(item, depth + 1) for item in value]
    if isinstance(value, dict):
        fields = {_as_text(name): _as_text(item, depth + 1) for name, item in value.items()}
        return fields.pop("<<") | fields if isinstance(fields.get("<<"), dict) else fields
    if isinstance(value, bool):
        return str(value).lower()
    # A YAML escape can spell half a surrogate pair, which no database or page can hold.
    return None if value is None else str(value).encode(errors="replace").decode()
