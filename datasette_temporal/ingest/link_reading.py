"""Read new versions' links and tags while the rest of them is being written."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import cache
from typing import NamedTuple

from ..text.addresses import Habitat
from ..text.linking import Link, Linking
from .second_process import SecondProcess

# Fewer are read sooner than a process starts.
_VERSIONS_READ_HERE = 300
_VERSIONS_PER_CALL = 50


class Unlinked(NamedTuple):
    version: int
    chain: int
    entities: list[str]  # from its frontmatter
    key: str
    frontmatter: str
    passages: list[str]
    habitat: Habitat


class Linked(NamedTuple):
    version: int
    chain: int
    entities: list[str]  # with its inline tags
    links: set[Link]


class LinkReader:
    def __init__(self, second: SecondProcess) -> None:
        self._second, self._linking = second, Linking()
        self._added = 0
        self._unread: list[Unlinked] = []
        self._read: list[Future[list[Linked]]] = []

    def add(self, version: Unlinked) -> None:
        self._unread.append(version)
        self._added += 1
        if len(self._unread) == _VERSIONS_PER_CALL:
            self._start()

    def take(self) -> Iterator[Linked]:
        """Those added since this was last asked, in order. Only iterating waits for them."""
        if self._unread:
            self._start()
        calls, self._read = self._read, []
        return (version for call in calls for version in call.result())

    def _start(self) -> None:
        versions, self._unread = self._unread, []
        if self._added > _VERSIONS_READ_HERE:
            self._read.append(self._second.submit(_read_there, versions))
        else:
            self._read.append(Future())
            self._read[-1].set_result(_read(self._linking, versions))


def _read(linking: Linking, versions: Iterable[Unlinked]) -> list[Linked]:
    found = []
    for each in versions:
        links, tags = linking.read(each.key, each.frontmatter, each.passages, each.habitat)
        found.append(Linked(each.version, each.chain, each.entities + tags, links))
    return found


_linking_there = cache(Linking)


def _read_there(versions: list[Unlinked]) -> list[Linked]:
    return _read(_linking_there(), versions)
