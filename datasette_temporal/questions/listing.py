"""Questions that list what a store held or recorded: snapshot, changes, entities and names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from ..core.instants import FAR_US, Instant
from ..core.model import InferredMove, Listing, Origin, Version
from ..core.records import internal
from ..queries import authors, credits, entity_counts, purges, suggestions
from ..queries import changes as changes_query
from ..queries import snapshot as snapshot_query
from ..queries.filters import Filter
from ..queries.paging import Paging
from ..queries.visibility import Lens
from ..store.state import Store
from .parameters import About, After, Archived, AsOf, Entity, Limit, Next, Prefix, Scope, UpTo, Zone
from .results import MaybeEmpty, MaybeTooEarly, Timed, When, absent, when, when_or_now


@dataclass(frozen=True, kw_only=True)
class Snapshot(Timed, MaybeTooEarly):
    as_of: Instant
    total: int
    rows: list[Version]
    next: str | None


def snapshot(
    store: Store,
    *,
    as_of: AsOf = None,
    tz: Zone = "",
    entity: Entity = "",
    prefix: Prefix = "",
    archived: Archived = "as_of",
    limit: Limit = 50,
    next: Next = None,
    scope: Scope = "",
) -> Snapshot:
    """Every page that the store held at an instant, newest first."""
    at = when_or_now(store, as_of, tz)
    found = snapshot_query.snapshot(
        store, Lens(at.us, archived), Filter.of(store, entity, prefix), Paging(limit, next or "")
    )
    return Snapshot(
        **at.timed(store),
        **absent(found.absence),
        total=found.total,
        rows=found.listing.rows,
        next=found.listing.next,
    )


@dataclass(frozen=True, kw_only=True)
class _Event:
    at: Instant
    change: str
    key: str
    old_key: str | None
    old_id: str | None
    new_id: str | None
    note: str | None  # why a version ends with no new one, or where its text went
    scope: str
    title: str
    end_unknown: bool
    planned: bool  # it lies in the future
    possibly_edited_in_place_at: Instant | None


@dataclass(frozen=True, kw_only=True)
class Change(Origin, _Event):
    inferred_move: InferredMove | None
    found: changes_query.Change = internal()


@dataclass(frozen=True, kw_only=True)
class Changes(Timed, MaybeEmpty):
    from_: Instant | None
    to: Instant
    rows: list[Change]
    next: str | None


def changes(
    store: Store,
    *,
    from_: After = None,
    to: UpTo = None,
    tz: Zone = "",
    entity: Entity = "",
    prefix: Prefix = "",
    author: Annotated[str, About("Only what this person wrote, helped to write or removed.")] = "",
    limit: Limit = 100,
    next: Next = None,
    scope: Scope = "",
) -> Changes:
    """Every addition, edit, move and removal between two instants, oldest first."""
    start, end = when(store, from_, tz, "from"), when_or_now(store, to, tz, "to")
    only = Filter.of(store, entity, prefix)
    listing = changes_query.changes(
        store, start.us if start else -FAR_US, end.us, only, Paging(limit, next or ""), author
    )
    caveats = (start.caveats if start else ()) + end.caveats
    if author and credits.are_lacking(store):
        caveats += (credits.MAY_BE_MERGER,)
    return Changes(
        from_=Instant.of(start.us) if start else None,
        **When(end.us, caveats).timed(store, "to"),
        rows=[_change(store, row) for row in store.in_time(listing.rows)],
        next=listing.next,
        reason=None if listing.rows or next else _why_none(store, start, end, only, author),
    )


def _why_none(store: Store, start: When | None, end: When, only: Filter, author: str) -> str:
    if start and start.us == end.us:
        return (
            "from and to are the same instant, so nothing lies between them. A day or a month "
            "means its start: for all of it, write to as, say, end of July 2026."
        )
    narrowed = {"to a page with the entity": only.entity, "under": only.prefix, "by": author}
    such = "".join(f" {label} {name!r}" for label, name in narrowed.items() if name)
    return (
        only.unknown(store)
        or (author and authors.unknown(store, author))
        or f"No change{such} was recorded in this window."
    )


def _change(store: Store, found: changes_query.Change) -> Change:
    old, subject = found.old, found.subject
    return Change(
        at=Instant.of(found.at_us),
        change=found.change,
        key=subject.key,
        old_key=old.key if old else None,
        old_id=old.id if old else None,
        new_id=found.new.id if found.new else None,
        note=found.note,
        scope=subject.scope,
        title=subject.title,
        end_unknown=bool(old and old.end_unknown),
        planned=found.at_us > store.now_us,
        possibly_edited_in_place_at=subject.possibly_edited_in_place_at,
        **vars(found.origin),
        inferred_move=found.new.inferred_move if found.new else None,
        found=found,
    )


def folded(
    store: Store, result: Changes, values: Mapping[str, Any]
) -> Listing[changes_query.Change | changes_query.Bulk]:
    """For a reader, a bulk edit is one row."""
    return changes_query.folded(
        store,
        result.from_.us if result.from_ else -FAR_US,
        result.to.us,
        Filter.of(store, values["entity"], values["prefix"]),
        Paging(values["limit"], values["next"] or ""),
        values["author"],
        Listing([row.found for row in result.rows], result.next),
    )


@dataclass(frozen=True, kw_only=True)
class Entities(Timed, MaybeTooEarly):
    as_of: Instant
    rows: list[entity_counts.EntityCount]
    next: str | None


def entities(
    store: Store,
    q: Annotated[str, About("Only names that contain this.")] = "",
    *,
    as_of: AsOf = None,
    tz: Zone = "",
    limit: Limit = 100,
    next: Next = None,
    scope: Scope = "",
) -> Entities:
    """The entities and tags in use at an instant, most used first."""
    at = when_or_now(store, as_of, tz)
    listing = entity_counts.entity_counts(store, at.us, q, Paging(limit, next or ""))
    absence = None if listing.rows or next else entity_counts.absence(store, at.us, q)
    return Entities(**at.timed(store), **absent(absence), rows=listing.rows, next=listing.next)


@dataclass(frozen=True, kw_only=True)
class Suggestions(MaybeEmpty):
    rows: list[suggestions.Suggestion]
    more: bool


def suggest(
    store: Store,
    q: Annotated[str, About("Part of a name, in any letter case.")] = "",
    *,
    kind: Annotated[suggestions.Kind, About("What the names are of.")] = "page",
    limit: Limit = 20,
    scope: Scope = "",
) -> Suggestions:
    """Names of pages, folders or entities that were on record at any instant."""
    rows = suggestions.suggestions(store, kind, q, limit + 1)
    reason = None if rows else purges.qualified(store, f"No {kind} on record has such a name.")
    return Suggestions(rows=rows[:limit], more=len(rows) > limit, reason=reason)
