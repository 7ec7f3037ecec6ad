"""Links as they stood at an instant: where they led, what led here, and what came later."""

import json
from contextlib import closing
from dataclasses import dataclass

from ..core.instants import FAR_US
from ..core.model import Version
from ..core.windows import holds
from ..store.state import Store
from ..text import leads, links, words
from . import versions
from .destinations import Destination, Resolver
from .directory import ENTRY, IS_LINK, Entry
from .finder import Finder

MOST_LISTED = 50


@dataclass(frozen=True)
class Link:
    type: str  # a relation, or "mentions"
    version: Version


@dataclass(frozen=True)
class Relation:
    type: str
    target: str
    destination: Destination


def caveats(store: Store) -> tuple[str, ...]:
    rough = (
        "Release 0.1.0 wrote this store, and missed some links and moves, so lists of links may be "
        "short. To find them all, import again or run: datasette temporal migrate DB"
    )
    return (rough,) if store.layout.links_from == "patterns" else ()


def relations(resolver: Resolver, version: Version) -> list[Relation]:
    """The typed links that a version makes."""
    made = resolver.directory.links_of(resolver.directory.entry(version.number))
    found = []
    for kind, scope, target in made:
        if kind != links.REFERENCES or scope is not None:
            leads_to = resolver.destinations(version, [target], scope)[target]
            written = links.split(leads.halves(target)[leads_to.half or 0])[1]
            found.append(Relation(kind, written, leads_to))
    return found


def backlinks(resolver: Resolver, version: Version) -> list[Link]:
    """The versions that linked to this page at the instant. One more than MOST_LISTED at most."""
    return _linking(resolver, version, holds("w"))


def later(resolver: Resolver, version: Version) -> list[Link]:
    """Pages that came to link to this one, or to mention its file's stem, after the instant.

    Each is given as the version in which it first did. A successor often lives outside the chain.
    """
    store = resolver.store
    found = _linking(resolver, version, "w.valid_from > :as_of", first_ever=True)
    stem = links.stem(version.key)[:200]
    if store.has_index and words.tokens(stem):
        mentions: dict[int, int] = {}
        seen = {version.chain}
        finder = Finder(store, stem, thorough=False)
        for number, chain in finder.holders((resolver.as_of, FAR_US), settled=seen):
            if not finder.held_by(chain, resolver.as_of):
                mentions[chain] = number
            seen.add(chain)
            if len(mentions) > MOST_LISTED:
                break
        found += [Link("mentions", v) for v in versions.load(store, mentions.values()).values()]
    first: dict[int, Link] = {}
    for link in sorted(found, key=lambda link: (link.version.valid_from_us, link.version.number)):
        first.setdefault(link.version.chain, link)
    return list(first.values())[: MOST_LISTED + 1]


def _linking(
    resolver: Resolver, version: Version, when: str, first_ever: bool = False
) -> list[Link]:
    store, directory = resolver.store, resolver.directory
    stems = directory.stems_of([version.chain])
    cursor = store.conn.execute(
        f"""
        select {ENTRY}, l.type, l.scope, l.target, {when}
        from page_links l cross join windows w on w.version = l.version
        cross join scopes s on s.scope = w.scope
        where l.stem in (select value from json_each(:stems)) and {IS_LINK}
            and coalesce(l.scope, s.name) = :scope
            and w.chain != :chain and {"w.valid_from is not null" if first_ever else when}
        order by w.valid_from, w.version, l.type = '{links.REFERENCES}'
        """,
        {
            "stems": json.dumps(list(stems)),
            "scope": version.scope,
            "chain": version.chain,
            "as_of": resolver.as_of,
        },
    )
    seen, tried, types = set(), set(), dict[int, str]()
    with closing(cursor):
        for *row, kind, scope, target, wanted in store.in_time(cursor):
            source = Entry(*row)
            if source.chain in seen or (source.key, source.chain, target) in tried:
                continue
            tried.add((source.key, source.chain, target))
            for link in directory.confirmed(source, (kind, scope, target), stems):
                page = resolver.follow(source, link[2], link[1]).page
                if page and page.chain == version.chain:
                    seen.add(source.chain)
                    types |= {source.version: link[0]} if wanted else {}
                    break
            if len(types) > MOST_LISTED:
                break
    return [Link(types[v.number], v) for v in versions.load(store, types).values()]
