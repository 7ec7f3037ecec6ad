"""What changed between two instants, oldest first.

Take a snapshot and, change by change, remove `old` and add `new`: that gives the later snapshot.
"""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Literal

from ..core.errors import TemporalError
from ..core.instants import FAR_US, iso
from ..core.model import Listing, Origin, Version
from ..store.state import Store
from . import authors, twins, versions
from .filters import Filter
from .paging import Paging, token

# More changes than this at one instant are a bulk edit.
FOLD_ABOVE = 12


@dataclass(frozen=True)
class Change:
    at_us: int
    change: Literal["added", "replaced", "moved", "retracted", "decayed", "unreadable"]
    old: Version | None
    new: Version | None  # only one that starts at this instant
    subject: Version  # the new version, or else the old
    note: str | None  # why a version ends with no new one, or where its text went
    position: tuple[int, int, int]

    @property
    def origin(self) -> Origin:
        return self.new.origin if self.new else self.subject.retracted_by


@dataclass(frozen=True)
class Bulk:
    """All the changes of one instant, counted."""

    at_us: int
    counts: dict[str, int]
    origins: list[Origin]


def changes(
    store: Store, start: int, end: int, only: Filter, paging: Paging, author: str = ""
) -> Listing[Change]:
    events = _Events(store, start, end, only, author)
    rows = events.after(paging.position(start, FAR_US, 1), paging.limit + 1)
    return paging.listing(_load(store, rows), lambda change: change.position)


def folded(
    store: Store,
    start: int,
    end: int,
    only: Filter,
    paging: Paging,
    author: str,
    listed: Listing[Change],
) -> Listing[Change | Bulk]:
    """Go on from `changes`. A bulk edit is one row, unless its instant alone was asked for."""
    if end - start <= 1:
        return Listing(list(listed.rows), listed.next)
    events = _Events(store, start, end, only, author)
    loaded = {change.position: change for change in listed.rows}
    position = paging.position(start, FAR_US, 1)
    rows: list[Any] = list(loaded)
    may_go_on = listed.next is not None
    found: list[Any] = []
    while rows and len(found) < paging.limit:
        at = rows[0][0]
        together = rows[: bisect_right(rows, at, key=itemgetter(0))]
        if len(together) > FOLD_ABOVE or len(together) < len(rows) or not may_go_on:
            found += [events.bulk(at)] if len(together) > FOLD_ABOVE else together
            position = (at, FAR_US, 1)
        # The last instant may have more changes than were fetched.
        if not (rows := rows[len(together) :]) and may_go_on:
            wanted = max(paging.limit - len(found), 0) + FOLD_ABOVE + 1
            rows = events.after(position, wanted)
            may_go_on = len(rows) == wanted
    fresh = [row for row in found if not isinstance(row, Bulk) and row[:3] not in loaded]
    loaded |= {change.position: change for change in _load(store, fresh)}
    shown = [row if isinstance(row, Bulk) else loaded[row[:3]] for row in found]
    return Listing(shown, token(position) if rows else None)


class _Events:
    """Rows of a position (instant, place, step), the version, the change and the new version.

    A version that starts as its predecessor ends appears as that one's end. Step 0 is an addition.
    """

    def __init__(self, store: Store, start: int, end: int, only: Filter, author: str) -> None:
        if end < start:
            raise TemporalError(f"from ({iso(start)}) is after to ({iso(end)}). Swap them.")
        self.store, self.start, self.end, self.only = store, start, end, only
        self.author, self.parameters = author, {**only.parameters, "author": author}
        self.in_window = self._selects()
        if only and (listed := only.listed(store)):
            # Few versions pass the filter, so they are looked up and the window is not scanned.
            self.in_window = self._selects(
                ending=f"""(
                    select version from {listed}
                    union select p.version from {listed} s join windows p on p.successor = s.version
                ) s cross join windows w on w.version = s.version""",
                starting=f"{listed} s cross join windows w on w.version = s.version",
            )

    def _selects(
        self,
        ending: str = "windows w indexed by windows_end",
        starting: str = "windows w indexed by windows_start",
    ) -> tuple[str, str]:
        in_scope, passes = self.store.in_scope("w"), self.only.condition
        ended_by = begun_by = "1"
        if self.author:
            ended_by = f"iif(n.version is null, {authors.removed('w')}, {authors.wrote('n')})"
            begun_by = authors.wrote("w")
        ends = f"""
            select w.valid_to as at, {self._turn("version", "w.version")} as place,
                {self._turn("step", "1")} as step, w.version, w.ending as change, n.version as new,
                coalesce(n.recorded_by, w.retracted_by) as commit_number
            from {ending} left join windows n on {self._hands_over("w", "n")}
            where w.valid_to between :first and :last and {in_scope} and {_is_dated("w")}
                and ({passes("w")} or {passes("n")}) and {ended_by}
        """
        starts = f"""
            select w.valid_from as at, w.version as place, 0 as step, w.version, 'added' as change,
                null as new, w.recorded_by as commit_number
            from {starting}
            where w.valid_from between :first and :last and {in_scope} and {passes("w")}
                and {_is_dated("w")}
                and not exists (select 1 from windows p where {self._hands_over("p", "w")})
                and {begun_by}
        """
        return ends, starts

    def _hands_over(self, old: str, new: str) -> str:
        """Whether the one version starts exactly as the other, which names it, ends."""
        return f"""
            {old}.successor = {new}.version and +{old}.valid_to = +{new}.valid_from
            and {_is_dated(old)} and {_is_dated(new)}
            and {self.store.in_scope(old)} and {self.store.in_scope(new)}
            and not {_closes_circle(old)}
        """

    def _turn(self, column: str, usual: str) -> str:
        """An empty window must end after the change that began it, however rows are numbered.

        So it takes the place of the highest number that leads to it, some steps further on.
        """
        return f"""
            case when w.valid_from = w.valid_to
                and exists (select 1 from windows where successor < version)
            then (
                with recursive leading (version, step) as (
                    select w.version, 1
                    union all
                    select p.version, step + 1 from leading l
                    cross join windows e on e.version = l.version and +e.valid_from = w.valid_to
                    cross join windows p on {self._hands_over("p", "e")}
                )
                select {column} from leading order by version desc limit 1
            ) else {usual} end
        """

    def after(self, position: tuple[int, ...], count: int) -> list[Any]:
        at, place, step = position
        last, rows = self.end, []
        for events in self.in_window:
            rows += self.store.rows(
                f"""
                select * from ({events}) where (+at, place, step) > (:at, :place, :step)
                order by at, place, step limit :count
                """,
                first=max(at + (place == FAR_US), self.start + 1),
                last=last,
                at=at,
                place=place,
                step=step,
                count=count,
                **self.parameters,
            )
            # Starts beyond a full page of ends could not be shown, and they can be far apart.
            last = rows[-1][0] if len(rows) >= count else last
        return sorted(rows, key=lambda row: row[:3])[:count]

    def bulk(self, at: int) -> Bulk:
        rows = self.store.rows(
            f"""
            select count(*), e.commit_number, e.at, e.place, e.step, e.version, e.change, e.new,
                null
            from ({" union all ".join(self._selects())}) e
            group by e.commit_number, e.change, (
                select writer from credits where version = coalesce(e.new, e.version)
                    and role = iif(e.step and e.new is null, 'removed', 'wrote')
            )
            """,
            first=at,
            last=at,
            **self.parameters,
        )
        counts: Counter[str] = Counter()
        for row in rows:
            counts[row[6]] += row[0]
        samples = _load(self.store, [row[2:] for row in rows if row[1]])
        # A sample's co-authors need not be those of the changes that it stands for.
        origins = (replace(change.origin, co_authors=[]) for change in samples)
        return Bulk(at, dict(counts), list(dict.fromkeys(origins)))


def _is_dated(alias: str) -> str:
    """A window with no start, or one that ends before it starts, neither begins nor ends."""
    return f"+{alias}.valid_from <= coalesce({alias}.valid_to, {FAR_US})"


def _closes_circle(alias: str) -> str:
    """Empty windows of one instant can point round in a circle. It is cut at its highest number."""
    return f"""
        case when {alias}.valid_from = {alias}.valid_to and {alias}.successor <= {alias}.version
        then exists (
            with recursive onward (version) as (
                select {alias}.successor
                union
                select o.successor from onward cross join windows o using (version)
                where o.version < {alias}.version
                    and +o.valid_from = {alias}.valid_to and +o.valid_to = {alias}.valid_to
            )
            select 1 from onward where version = {alias}.version
        ) else 0 end
    """


def _load(store: Store, rows: list[Any]) -> list[Change]:
    found = versions.load(store, [number for row in rows for number in (row[3], row[5])])
    unjoined = [found[row[3]].successor for row in rows if row[2] and row[5] is None]
    found |= versions.load(store, unjoined)
    carried_on = twins.notes(store, (found[row[3]] for row in rows if row[2]))
    loaded = []
    for at, place, step, number, change, successor, _ in rows:
        old, new = (found[number], found.get(successor)) if step else (None, found[number])
        note = _why_no_new(old, found.get(old.successor)) if old and not new else None
        note = note or (carried_on.get(number) if old else None)
        loaded.append(Change(at, change, old, new, new or found[number], note, (at, place, step)))
    return loaded


def _why_no_new(old: Version, successor: Version | None) -> str | None:
    if not successor:
        return "Its successor is not in the store." if old.superseded_by else None
    start, end = successor.valid_from_us, successor.valid_to_us
    if start is None or (end is not None and end < start):
        return "Its successor holds at no instant."
    if successor.scope != old.scope and start == old.valid_to_us:
        return "Its successor is in another scope."
    if start == old.valid_to_us:
        return "Its successors lead back to it."
    if old.valid_to_us is not None and start < old.valid_to_us:
        return f"Its successor had already started, at {iso(start)}."
    return f"Its successor does not start until {iso(start)}."
