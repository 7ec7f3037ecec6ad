"""Which versions an instant shows, and how many."""

from dataclasses import dataclass, replace

from ..core import instants
from ..core.arrays import Array, np
from ..core.model import Absence, Archived
from ..core.windows import holds
from ..store import arrays
from ..store.blocks import NEVER
from ..store.ledger import PERIOD_BITS
from ..store.schema import CAN_HIDE
from ..store.state import Store
from . import purges


@dataclass(frozen=True)
class Lens:
    """An instant, and what is hidden at it. Its SQL takes :as_of."""

    as_of: int
    archived: Archived = "as_of"
    hide_expired: bool = False

    def with_expiry(self) -> "Lens":
        return replace(self, hide_expired=True)

    def unhidden(self, at: str = ":as_of") -> str:
        conditions = {
            "as_of": [f"(w.archived_at is null or w.archived_at > {at})"],
            "exclude": ["w.archived_at is null"],
            "include": ["1"],
        }[self.archived]
        if self.hide_expired:
            conditions.append(f"(w.expires_at is null or w.expires_at > {at})")
        return " and ".join(conditions)

    def visible(self, store: Store) -> str:
        """A condition on `windows w` or `spans w`."""
        return f"{holds('w')} and {self.unhidden()} and {store.in_scope('w')}"

    def hides(self, store: Store) -> Array:
        """The places of the versions that are not `unhidden`."""
        known = arrays.versions(store)
        archived_by = {"as_of": self.as_of, "exclude": NEVER - 1, "include": -NEVER}
        is_hidden = known.archived_at <= archived_by[self.archived]
        return known.hideable[is_hidden | self.hide_expired & (known.expires_at <= self.as_of)]

    def shows(self, store: Store) -> Array:
        """`visible`, as a mask."""
        known = arrays.versions(store)
        mask, (surely, maybe) = np.zeros(len(known), bool), known.begun(self.as_of)
        np.greater(known.valid_to[:maybe], self.as_of, out=mask[:maybe])
        mask[surely:maybe] &= known.valid_from[surely:maybe] <= self.as_of
        mask[self.hides(store)] = False
        return mask if store.whole else mask & in_scope(store)

    def ever_visible(self, store: Store) -> str:
        """A version that is visible at all is visible when its window opens."""
        opens = "(w.valid_to is null or w.valid_to > w.valid_from)"
        return f"{opens} and {self.unhidden('w.valid_from')} and {store.in_scope('w')}"


def in_scope(store: Store) -> Array:
    """A mask of the versions in the scopes that were chosen."""
    return np.isin(arrays.versions(store).scope, [scope.number for scope in store.scopes])


def first_surely_visible(store: Store, mask: Array) -> int:
    """When the first of these versions that holds for a while, and is never hidden, begins."""
    known = arrays.versions(store)
    mask = mask & (known.valid_to > known.valid_from)
    mask[known.hideable] = False
    return int(known.valid_from.min(where=mask, initial=NEVER))


@dataclass(frozen=True)
class Totals:
    versions: int
    tokens: int
    last_version: int  # no visible version has a higher number


def totals(store: Store, lens: Lens) -> Totals:
    """Whole periods come from the ledger, and only the last one from the windows."""
    in_scope = store.in_scope("w")
    period = lens.as_of >> PERIOD_BITS
    return Totals(
        *store.row(
            f"""
            select coalesce(sum(versions), 0), coalesce(sum(tokens), 0), coalesce(max(last), 0)
            from (
                select sum(started - ended) as versions, sum(tokens) as tokens,
                    max(last_version) as last
                from ledger w where period < :period and {in_scope}
                union all
                select count(*), sum(tokens), max(version) from windows w indexed by windows_start
                where valid_from >= :start and {holds("w")} and {in_scope}
                union all
                select -count(*), -sum(tokens), 0 from windows w indexed by windows_end
                where valid_to between :start and :as_of and valid_from < :start and {in_scope}
                union all
                select -count(*), -sum(tokens), 0 from windows w indexed by windows_hidden
                where {CAN_HIDE} and {holds("w")} and not ({lens.unhidden()}) and {in_scope}
            )
            """,
            as_of=lens.as_of,
            period=period,
            start=period << PERIOD_BITS,
        )
    )


def absence(
    store: Store,
    lens: Lens,
    candidates: str,
    what: str,
    also_at: int | None = None,
    **parameters: object,
) -> Absence:
    """Explain why none of `candidates`, a FROM and WHERE over `windows w`, is visible.

    `also_at` is an instant at which the answer is known to have rows for another reason.
    """
    first = store.first_recorded_us
    if first is not None and lens.as_of < first:
        visible_at = store.value(
            f"""
            select w.valid_from from {candidates} and w.valid_from is not null
                and {lens.ever_visible(store)} order by w.valid_from limit 1
            """,
            **parameters,
        )
        reason = f"This instant is before recording began, at {instants.iso(first)}."
        return Absence(reason, instants.earliest([visible_at, also_at]))
    visible_at, expired, archived, undated, recorded = store.row(
        f"""
        select min(w.valid_from) filter (where {lens.ever_visible(store)}),
            max(w.expires_at <= :as_of) filter (where {holds("w")}),
            max(w.archived_at is not null) filter (where {holds("w")}),
            max(w.valid_from is null or w.valid_from <= :as_of and w.valid_to <= :as_of
                and (select end_unknown from windows where version = w.version)),
            count(*)
        from {candidates} and {store.in_scope("w")}
        """,
        as_of=lens.as_of,
        **parameters,
    )
    earliest = instants.earliest([visible_at, also_at])
    if first is None and not recorded:
        reason = purges.qualified(store, "Nothing has been recorded here yet.")
    elif expired and lens.hide_expired:
        reason = f"Every {what} had expired by this instant."
    elif archived:
        reason = f"Every {what} is hidden as archived; archived=include shows them."
    elif undated:
        reason = (
            f"No {what} is known to hold at this instant, but one with its end unknown or its "
            "time unreadable may have."
        )
    elif earliest is None and recorded:
        reason = f"Every {what} is on record only with an empty window, expired or archived."
    elif earliest is None:
        here = "" if store.whole else " in this scope"
        reason = purges.qualified(store, f"No {what} is on record{here} at any instant.")
    elif earliest <= lens.as_of:
        unreadable = store.value(
            f"""
            select 1 from {candidates} and {store.in_scope("w")} and w.valid_to <= :as_of
                and (select ending from windows where version = w.version) = 'unreadable'
            """,
            as_of=lens.as_of,
            **parameters,
        )
        fate = "replaced or removed, or become unreadable," if unreadable else "replaced or removed"
        reason = f"Every {what} had been {fate} by this instant."
    else:
        reason = purges.qualified(store, f"No {what} had been recorded yet.")
    return Absence(reason, earliest)
