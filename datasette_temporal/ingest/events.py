"""What a source tells the writer: a Commit, then each Change that it makes."""

from dataclasses import dataclass

from . import markdown


@dataclass(frozen=True)
class Commit:
    at_us: int
    seed: str  # with a key, it decides a version's id
    hash: str | None = None
    author: str | None = None
    subject: str | None = None
    warning: str | None = None


@dataclass(frozen=True)
class Change:
    key: str
    page: markdown.Page | None = None  # None removes the page
    moved_from: str | None = None
    skipped: str | None = None  # why there is a file but no page
    was_purged: bool = False  # it is a purged page under a new name


Event = Commit | Change


def file_change(key: str, size: int, content: bytes, moved_from: str | None = None) -> Change:
    """`content` is not looked at when `size` is past the limit."""
    if size > markdown.MOST_BYTES:
        reason = f"skipped, because it is larger than the limit of {markdown.MOST_BYTES >> 20} MiB"
        return Change(key, None, moved_from, reason)
    return Change(key, markdown.read_page(key, content), moved_from)
