"""The entities that an instant has, most used first. A count is that of the entity's snapshot."""

from bisect import bisect_right
from dataclasses import dataclass, replace

from ..core.arrays import Array, look_up, np
from ..core.instants import FAR_US
from ..core.model import Absence, Listing
from ..store import arrays
from ..store.state import Store, off_the_clock
from ..text import entities, fts_query
from . import visibility
from .paging import Paging

_SELECTIVE_LENGTH = 3
_BYTES_PER_NAME = 80


@dataclass(frozen=True)
class EntityCount:
    name: str
    count: int


def entity_counts(
    store: Store, as_of: int, containing: str, paging: Paging
) -> Listing[EntityCount]:
    count, _, name = paging.token.partition("_")
    (below,) = Paging(paging.limit, count or paging.token).position(FAR_US)
    links = _links(store, entities.normalize(fts_query.checked_length(containing)))
    is_shown = visibility.Lens(as_of).shows(store).take(links.places)
    counts = np.add.reduceat(is_shown, links.starts, dtype=np.int64)
    is_later = np.arange(len(counts)) >= bisect_right(links.names, name)
    left = np.flatnonzero((counts > 0) & ((counts < below) | (counts == below) & is_later))
    most_used = left[np.argsort(-counts[left], kind="stable")][: paging.limit + 1]
    rows = [EntityCount(links.names[at], int(counts[at])) for at in most_used]
    return paging.listing(rows, lambda row: (row.count, row.name))


@dataclass(frozen=True)
class _Links:
    names: list[str]  # in order
    starts: Array  # of each name's stretch of `places`, which is never empty
    places: Array  # of the versions that have it

    @property
    def nbytes(self) -> int:
        return self.places.nbytes + _BYTES_PER_NAME * len(self.names)


def _links(store: Store, containing: str) -> _Links:
    def load() -> _Links:
        rows = store.conn.execute(
            """
            select name, cast(group_concat(version, ' ') as blob)
            from entities cross join entity_links using (entity)
            where instr(name, ?) group by name order by name
            """,
            [containing],
        ).fetchall()
        numbers = np.fromstring(b" ".join(row[1] for row in rows), np.int64, sep=" ")
        owners = np.repeat(np.arange(len(rows)), [row[1].count(b" ") + 1 for row in rows])
        places, is_there = look_up(arrays.versions(store).numbers, numbers)
        owners = owners[is_there]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        names = [rows[at][0] for at in owners[starts]]
        return _Links(names, starts, places[is_there].astype(np.int32))

    with off_the_clock(store):
        return store.cache.recent(("links by name", containing), load)


def _linked(containing: str) -> str:
    """FROM and WHERE for each version `w` with each such entity, from whichever are fewer."""
    if len(containing) >= _SELECTIVE_LENGTH:
        return """
            entities e cross join entity_links l on l.entity = e.entity
            cross join windows w on w.version = l.version where instr(name, :text)
        """
    return """
        (select 1 from entities limit 1) cross join windows w not indexed
        cross join entity_links l on l.version = w.version
        cross join entities e on e.entity = l.entity where instr(name, :text)
    """


def absence(store: Store, as_of: int, containing: str) -> Absence:
    what = "version with such an entity" if containing else "version with an entity"
    text = entities.normalize(containing)
    found = visibility.absence(
        store, visibility.Lens(as_of), _linked(containing), what, None, text=text
    )
    # Only a snapshot can be asked for what is archived.
    return replace(found, reason=found.reason.replace("; archived=include shows them", ""))
