"""What each commit does to pages, worked out from its trees."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from . import markdown, moves, stand_ins
from .events import Change, text_of, with_content
from .repository import Content, Difference, Entry, Reader, Repository, Step

_EMPTY_BLOBS = {hashlib.new(kind, b"blob 0\0").hexdigest() for kind in ("sha1", "sha256")}


class Edit(NamedTuple):
    change: Change  # still without its page
    file: Entry | None = None  # where to read that

    def read(self, contents: Iterator[Content]) -> Change:
        return with_content(self.change, *next(contents)) if self.file else self.change


def of_commits(repo: Repository, steps: list[Step], path: str) -> Generator[list[Edit], None, None]:
    with closing(repo.differences(steps, path)) as trees:
        yield from of_trees(repo, steps, trees, path)


def of_trees(
    repo: Repository, steps: list[Step], trees: Iterable[list[Difference]], path: str
) -> Generator[list[Edit], None, None]:
    """`trees` has the differences of each step."""
    with repo.reader(markdown.MOST_BYTES) as read:
        for (_, parent), differences in zip(steps, trees, strict=True):
            # Few commits need the whole tree, which grows with the repository.
            pages = partial(_pages_at, repo, parent, path)
            yield _edits(differences, moves_in(differences, read, pages))


def _pages_at(repo: Repository, commit: str | None, path: str) -> dict[str, Entry]:
    files = repo.files(commit, path, *markdown.SUFFIXES) if commit else []
    return {file.path: file for file in files if is_page(file)}


def is_page(entry: Entry) -> bool:
    return entry.kind == "file" and markdown.is_markdown(entry.path)


def moves_in(
    differences: list[Difference], read: Reader, pages_before: Callable[[], Mapping[str, Entry]]
) -> dict[str, moves.Move]:
    removed = {old.path: old for old, new in differences if is_page(old) and not is_page(new)}
    added = {new.path: new for old, new in differences if is_page(new) and not is_page(old)}
    if not removed or not added:
        return {}
    pages_before = cache(pages_before)

    def side(files: Mapping[str, Entry]) -> moves.Side:
        def texts(keys: Iterable[str]) -> Iterator[str]:
            wanted = (files.get(key) or pages_before()[key] for key in keys)
            return (text_of(*content) for content in read(wanted))

        blobs = {key: "" if file.blob in _EMPTY_BLOBS else file.blob for key, file in files.items()}
        return moves.Side(blobs, texts)

    return moves.find(side(removed), side(added), pages_before)


def _edits(differences: list[Difference], moved: dict[str, moves.Move]) -> list[Edit]:
    others = {new.path: new.kind for _, new in differences if new.kind and not is_page(new)}
    vacated = {move.old_key for move in moved.values()}
    edits, stood_for = [], {}
    for old, new in differences:
        if is_page(new):
            if (old.kind, old.blob) != (new.kind, new.blob):  # else only its mode changed
                edits.append(Edit(Change(new.path, None, *moved.get(new.path, ())), new))
        elif is_page(old):
            if old.path not in vacated:
                edits.append(Edit(Change(old.path, skipped=stand_ins.why_absent(old.path, others))))
        elif key := stand_ins.page_behind(new.path):
            stood_for[key] = Change(key, skipped=stand_ins.why_absent(key, others))
        elif not new.kind and markdown.is_markdown(old.path):  # a link or a submodule went
            stood_for[old.path] = Change(old.path)
    edits.sort(key=lambda edit: bool(edit.file))  # so that the writer knows what has just gone
    edited = vacated | {edit.change.key for edit in edits}
    return edits + [
        Edit(replace(change, unless_held=True))
        for key, change in stood_for.items()
        if key not in edited
    ]
