"""The entity leg: versions linked, at the instant, to names that the query mentions."""

import json
from dataclasses import dataclass

from ..core.arrays import Array, look_up, np
from ..core.windows import holds
from ..db import columns
from ..store import arrays
from ..store.state import Store
from ..text import entities
from ..text.fts_query import FtsQuery
from . import leaders, postings
from .filters import Filter
from .visibility import Lens


@dataclass(frozen=True)
class EntityHit:
    version: int
    weight: float
    names: list[str]


def mentioned(store: Store, query: FtsQuery) -> dict[int, str]:
    """The names of the entities that the query matches, by number."""
    every_name = store.cache.kept(
        "entity names", lambda: store.value("select json_group_array(name) from entities")
    )
    # Most words name nothing, and this is much quicker than a scan of the table.
    tokens = [token for token in entities.query_tokens(query) if token in every_name]
    if not tokens:
        return {}
    contains = " or ".join("instr(name, ?)" for _ in tokens)
    # By name, since the order in which weights are summed shows in their last digits.
    rows = store.conn.execute(
        f"""
        select entity, name from entities e where ({contains}) and {store.in_scope("e")}
        order by name
        """,
        tokens,
    )
    return {number: name for number, name in rows if entities.matches(name, tokens)}


def admitted(store: Store, query: FtsQuery, only: Filter, places: Array) -> Array:
    """Whether each of these versions meets what the query and the filter require."""
    is_admitted = only.passes(store)[places] if only else np.ones(len(places), bool)
    if query.strict:
        is_admitted &= postings.ever_matching(store, query.tree)[places]
    return is_admitted


def rank(store: Store, query: FtsQuery, lens: Lens, only: Filter, count: int) -> list[EntityHit]:
    """A version weighs the sum of 1/n over its matched entities, n being the entity's links."""
    matched = mentioned(store, query)
    if not matched:
        return []
    known = arrays.versions(store)
    entity, numbers = columns.select(
        store.conn,
        ["m.key", "l.version"],
        f"json_each(:matched) m cross join entity_links l on l.entity = m.value and {holds('l')}",
        matched=json.dumps(list(matched)),
        as_of=lens.as_of,
    )
    linked, is_there = look_up(known.numbers, numbers)
    entity = entity[is_there]
    places, which = np.unique(linked[is_there], return_inverse=True)
    weights = np.bincount(which, 1 / np.bincount(entity)[entity])
    kept = admitted(store, query, only, places) & ~np.isin(places, lens.hides(store))
    best = leaders.best(store, places, weights * kept, count, np.bincount(which))
    hits = {
        at: EntityHit(int(known.numbers[places[at]]), float(weights[at]), [])
        for at in best.tolist()
    }
    names, of_hits = list(matched.values()), np.isin(which, best)
    for at, position in zip(which[of_hits].tolist(), entity[of_hits].tolist(), strict=True):
        hits[at].names.append(names[position])
    return list(hits.values())
