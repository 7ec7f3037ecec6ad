"""Narrowing a listing or a search to an entity or a folder."""

import json
import re
from bisect import bisect_left
from dataclasses import dataclass

from ..core.arrays import Array, np
from ..core.model import Absence
from ..db import columns
from ..store import arrays
from ..store.state import Store
from ..text import entities, names
from . import purges

_MOST_LISTED = 30_000


@dataclass(frozen=True)
class Filter:
    entity: str = ""
    prefix: str = ""

    @classmethod
    def of(cls, store: Store, entity: str, prefix: str) -> "Filter":
        """A folder may be typed as /notes/ or ./notes/, unless keys really begin so."""
        tidy = names.tidy_path(prefix)
        is_literal = tidy == prefix or cls(prefix=prefix)._has_keys(store)
        return cls(entity, prefix if is_literal else tidy)

    def __bool__(self) -> bool:
        return bool(self.entity or self.prefix)

    @property
    def parameters(self) -> dict[str, str]:
        prefix = names.composed(self.prefix)
        ascii_start = re.split(r"[^\0-\x7f]", prefix)[0]
        return {"entity": entities.normalize(self.entity), "prefix": prefix, "lead": ascii_start}

    @property
    def _is_ascii_folder(self) -> bool:
        """Short of a whole folder, even ASCII could end between a letter and its accent."""
        return self.prefix.isascii() and self.prefix.endswith("/")

    def condition(self, alias: str) -> str:
        conditions = ["1"]
        if self.prefix:
            conditions.append(f"+{alias}.key between :lead and :lead || char(1114111)")
            if not self._is_ascii_folder:
                key = names.composed_sql(f"{alias}.key")
                conditions.append(f"{key} between :prefix and :prefix || char(1114111)")
        if self.entity:
            conditions.append(
                f"exists (select 1 from {LINKS_TO_ENTITY} and l.version = {alias}.version)"
            )
        return " and ".join(conditions)

    def candidates(self, plan: str = "") -> str:
        """FROM and WHERE for the `windows w` that pass. `plan` steers a scan of them all."""
        source = f"windows w {plan}"
        if self.entity:
            source = f"{LINKS_TO_ENTITY} cross join windows w on w.version = l.version"
        return f"{source} where {Filter(prefix=self.prefix).condition('w')}"

    def explain(self, store: Store, absence: Absence) -> Absence:
        cause = self.unknown(store) if absence.earliest_us is None else None
        return Absence(cause, None) if cause else absence

    def unknown(self, store: Store) -> str | None:
        """Why nothing could pass at any instant, if it names what was never recorded."""
        here = "" if store.whole else " in this scope"
        if self.prefix and not self._has_keys(store):
            return purges.qualified(
                store,
                f"There is no such folder on record{here}: no key has ever started with "
                f"{self.prefix!r}.",
            )
        linked = f"select 1 from {LINKS_TO_ENTITY} and {store.in_scope('e')}"
        if self.entity and not store.value(linked, **self.parameters):
            return purges.qualified(
                store,
                f"There is no such entity on record{here}: no version has had {self.entity!r}.",
            )
        return None

    def _has_keys(self, store: Store) -> bool:
        keys = f"{Filter(prefix=self.prefix).candidates()} and {store.in_scope('w')}"
        return bool(store.value(f"select 1 from {keys} limit 1", **self.parameters))

    def passes(self, store: Store) -> Array:
        """A mask of the versions that pass."""

        def load() -> Array:
            known = arrays.versions(store)
            if self._is_ascii_folder and not self.entity:
                mask = _sorted_under(store, self.prefix)
                unsorted = known.numbers[known.key_order == 0].tolist()
                source = f"""
                    json_each(:unsorted) cross join windows w on w.version = value
                    where {self.condition("w")}
                """
                given = self.parameters | {"unsorted": json.dumps(unsorted)}
            else:
                mask = np.zeros(len(known), bool)
                source, given = self.candidates("not indexed"), self.parameters
            (numbers,) = columns.select(store.conn, ["w.version"], source, **given)
            mask[known.places(numbers)] = True
            return mask

        return store.cache.recent(self, load)

    def listed(self, store: Store) -> str | None:
        """A table of the versions that pass, unless they are too many to be worth listing."""
        table = store.working_table()
        inserted = store.conn.execute(
            f"""
            insert into {table} (version) select w.version from {self.candidates("not indexed")}
            limit {_MOST_LISTED}
            """,
            self.parameters,
        )
        return table if inserted.rowcount < _MOST_LISTED else None


def _sorted_under(store: Store, folder: str) -> Array:
    """A mask of its versions, of those whose place in the order of keys is known."""
    known = arrays.versions(store)
    in_order = np.argsort(known.key_order)[np.count_nonzero(known.key_order == 0) :]

    def side(place: int) -> int:
        compared = "(key > :folder || char(1114111)) - (key < :folder)"
        of_version = f"select {compared} from windows where version = :number"
        return int(store.value(of_version, folder=folder, number=int(known.numbers[place])))

    mask = np.zeros(len(known), bool)
    mask[in_order[bisect_left(in_order, 0, key=side) : bisect_left(in_order, 1, key=side)]] = True
    return mask


LINKS_TO_ENTITY = "entities e cross join entity_links l on l.entity = e.entity and e.name = :entity"
