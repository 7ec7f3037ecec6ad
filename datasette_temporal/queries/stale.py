"""The pages that, at an instant, still linked to a page that had been removed."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice

from ..core.model import Listing, Version
from ..core.windows import chain_order, holds
from ..store.state import Store
from . import versions
from .destinations import REMOVED, Resolver
from .directory import ENTRY, IS_LINK, Entry, Written
from .filters import Filter
from .paging import Paging


@dataclass(frozen=True)
class StaleLink:
    source: Version
    removed: Version  # the last version of the page that it cites
    since_us: int


def stale(store: Store, as_of: int, only: Filter, paging: Paging) -> Listing[StaleLink]:
    """By the citing page's key, with one row for each page that it cites."""
    resolver = Resolver(store, as_of)
    found = list(islice(_citations(resolver, only, paging), paging.limit + 1))
    loaded = versions.load(store, (entry.version for pair in found for entry in pair))
    rows = [
        StaleLink(loaded[source.version], loaded[gone.version], _since(resolver, source, gone))
        for source, gone in store.in_time(found)
    ]
    return paging.listing(rows, lambda row: (row.source.number, row.removed.number))


def _citations(resolver: Resolver, only: Filter, paging: Paging) -> Iterator[tuple[Entry, Entry]]:
    store, directory = resolver.store, resolver.directory
    last, last_removed = paging.position(-1, -1)
    last_key = store.value("select key from windows where version = :v", v=last)
    if paging.token and last_key is None:
        raise paging.invalid()
    stems = directory.stems_of(_removed(store, resolver.as_of))
    rows = store.rows(
        f"""
        select {ENTRY}, l.type, l.scope, l.target
        from page_links l cross join windows w on w.version = l.version
        where l.stem in (select value from json_each(:stems)) and {IS_LINK} and {holds("w")}
            and {store.in_scope("w")} and {only.condition("w")}
            and (w.key, w.version) >= (:last_key, :last)
        order by w.key, w.version
        """,
        stems=json.dumps(list(stems)),
        as_of=resolver.as_of,
        last_key=last_key or "",
        last=last,
        **only.parameters,
    )
    for source, listed in groupby(store.in_time(rows), lambda row: Entry(*row[:6])):
        made = {link for row in listed for link in directory.confirmed(source, row[6:], stems)}
        for gone in sorted({page for link in made if (page := _gone(resolver, source, link))}):
            if source.version != last or gone.version > last_removed:
                yield source, gone


def _removed(store: Store, as_of: int) -> list[int]:
    """Chains that had ended by then, less those that had plainly come back."""
    return store.column(
        """
        select distinct chain from windows w not indexed
        where ending in ('retracted', 'decayed') and valid_to <= :as_of and (
            select +valid_from > w.valid_from and +valid_from <= :as_of from windows
            where chain = w.chain and version > w.version order by version limit 1
        ) is not true
        """,
        as_of=as_of,
    )


def _gone(resolver: Resolver, source: Entry, link: Written) -> Entry | None:
    lead = resolver.follow(source, link[2], link[1])
    return lead.page if lead.state == REMOVED else None


def _broken_from(
    resolver: Resolver, source: Entry, gone: Entry, stems: frozenset[int]
) -> int | None:
    """When the first of a version's links to the page stopped leading anywhere, if it has any."""
    made = resolver.directory.links_of(source, stems)
    leads = (resolver.follow(source, target, scope) for _, scope, target in made)
    return min((to.since for to in leads if (to.state, to.page) == (REMOVED, gone)), default=None)


def _since(resolver: Resolver, source: Entry, gone: Entry) -> int:
    """From when the page has, without a break, had a link to it that led nowhere."""
    stems = resolver.directory.stems_of([gone.chain])
    since = max(source.valid_from, _broken_from(resolver, source, gone, stems) or source.valid_from)
    earlier = resolver.store.conn.execute(
        f"""
        select {ENTRY} from windows w where chain = ? and valid_from < valid_to
            and valid_to between ? and ? order by {chain_order("w", "desc")}
        """,
        [source.chain, gone.valid_to, since],
    )
    with closing(earlier):
        for older in resolver.store.in_time(map(Entry._make, earlier)):
            if older.valid_to != since:
                break
            broken = _broken_from(resolver, older, gone, stems)
            if broken is None or broken >= since:
                break
            since = max(older.valid_from, broken)
    return since
