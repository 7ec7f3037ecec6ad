"""Turn a Markdown file's bytes into what a store records about it."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..instants import stored_instant
from ..text import entities, frontmatter, links, ranking, words
from .forms import index_columns

MOST_BYTES = 16 * 1024 * 1024

_NULLS = ("", "~", "null", "Null", "NULL")
_EXPIRY_FIELDS = ("expires_at", "expirydate", "expiry_date", "expires")
_FENCE_OR_HEADING = re.compile(
    r"^ {0,3}(?:(?P<fence>```+|~~~+)(?P<info>.*)|(?P<level>#{1,6})[ \t]+(?P<atx>\S.*)"
    r"|(?P<setext>\S.*)\n {0,3}==+[ \t]*$)",
    re.MULTILINE,
)
_HEADING_REACH = 20_000
_JSON = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class Page:
    title: str
    header: str
    body: str
    frontmatter: str  # JSON
    forms: str
    plain: bool
    sha256: str
    authority: float
    expires_at_us: int | None
    entities: list[str]
    links: set[tuple[str, str]]  # type and target
    warnings: list[str]


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def read_page(key: str, content: bytes) -> Page:
    text = content.decode("utf-8-sig", errors="replace")
    header, body, read = frontmatter.split(text)
    fields = _by_name(read.fields)
    warnings = [read.warning] if read.warning else []
    replacement = "\N{REPLACEMENT CHARACTER}"
    if replacement in text and text.count(replacement) > content.count(replacement.encode()):
        warnings.append("it is not valid UTF-8, so some bytes were replaced; save it as UTF-8")
    elif "\0" in text:
        warnings.append("it holds NUL characters, as UTF-16 does; save it as UTF-8")
    expiry = _scalar(fields, *_EXPIRY_FIELDS)
    expires_at = stored_instant(expiry, bare_date_at_end=True) if expiry else None
    if expiry and expires_at is None:
        warnings.append(
            f"the expiry {expiry[:60]!r} is not a date like 2026-08-01, so it is ignored"
        )
    stem = posixpath.splitext(posixpath.basename(key))[0]
    title = " ".join((_scalar(fields, "title") or _heading(body) or stem).split())
    tags = _names(fields, "tags", "tag")
    for nested in _values(fields, "taxonomies", "taxonomy"):
        tags += _names(_by_name(nested), "tags", "tag")
    forms, plain = index_columns(title, key, header, body)
    return Page(
        title=title,
        header=header,
        body=body,
        frontmatter=_JSON.encode(read.fields),
        forms=forms,
        plain=plain,
        sha256=hashlib.sha256(content).hexdigest(),
        authority=ranking.authority(
            key,
            _scalar(fields, "kind").lower(),
            _scalar(fields, "tier").lower() or "semantic",
            _scalar(fields, "pinned").lower() in ("true", "yes", "on") or key.startswith("_slots/"),
            tags,
        ),
        expires_at_us=expires_at,
        entities=entities.names(_names(fields, "entities", "entity") + tags),
        links={(links.REFERENCES, target) for target in links.body_targets(key, body)}
        | set(_relations(key, fields)),
        warnings=warnings,
    )


def _by_name(fields: object) -> dict[str, list[Any]]:
    """The values that are set, under keys that match in any letter case."""
    named: dict[str, list[Any]] = {}
    for key, value in fields.items() if isinstance(fields, dict) else ():
        if value not in _NULLS:
            named.setdefault(key.strip().lower().replace("-", "_"), []).append(value)
    return named


def _values(fields: dict[str, list[Any]], *names: str) -> list[Any]:
    return [value for name in names if name in fields for value in fields[name]]


def _scalar(fields: dict[str, list[Any]], *names: str) -> str:
    for value in _values(fields, *names):
        if isinstance(value, str):
            return value.strip()
    return ""


def _names(fields: dict[str, list[Any]], *names: str) -> list[str]:
    found = [name for value in _values(fields, *names) for name in entities.split_tags(value)]
    return [name for name in found if name not in _NULLS]


def _relations(key: str, fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for relations in _values(fields, "relations"):
        for kind, targets in relations.items() if isinstance(relations, dict) else ():
            for target in targets if isinstance(targets, list) else [targets]:
                if isinstance(target, str) and target not in _NULLS:
                    yield kind.strip().lower(), links.relation_target(key, target)


def _heading(body: str) -> str:
    """The first top-level heading outside code, or else the first of any level."""
    fence, fallback = "", ""
    for match in _FENCE_OR_HEADING.finditer("\n".join(words.lines(body[:_HEADING_REACH]))):
        if fence:
            if (match["fence"] or "").startswith(fence) and not match["info"].strip():
                fence = ""
        elif match["fence"]:
            fence = "" if "`" in match["info"] else match["fence"]
        else:
            text = re.sub(r" #+$", "", (match["atx"] or match["setext"]).rstrip())
            if match["level"] in (None, "#"):
                return text
            fallback = fallback or text
    return fallback
