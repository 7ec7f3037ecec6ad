"""How one page came to be: its chain, a diff and blame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from ..core.instants import Instant
from ..core.model import Document, Version
from ..core.records import given_with, internal
from ..queries import blame as blame_query
from ..queries import chain as chain_query
from ..queries import check, credits, destinations, related, twins, versions
from ..queries import diff as diff_query
from ..queries.blame import Line as Line
from ..queries.chain import Step as Step
from ..queries.coverage import warnings_about
from ..queries.paging import Paging
from ..queries.quotations import Quotation
from ..store.state import Store
from ..text import diffs
from .one_page import Link, by_id, links_in_time, named_version
from .parameters import About, AsOf, Id, Key, Limit, Next, Scope, Unasked, Zone
from .results import Result, Timed, when, when_or_now

_MOST_OFFERED = 500


@dataclass(frozen=True, kw_only=True)
class Revision(Version):
    changed_fields: list[diffs.FieldChange]


@dataclass(frozen=True, kw_only=True)
class Chain(Timed):
    as_of: Instant | None = given_with("as_of", default=None)
    total: int
    then: Version | None
    now: Version | None
    now_unknown: bool
    faults: list[check.Finding]
    rows: list[Revision]
    next: str | None
    found: chain_query.Chain = internal()


def chain(
    store: Store,
    key: Key = "",
    *,
    id: Id = "",
    as_of: AsOf = None,
    tz: Zone = "",
    limit: Limit = 100,
    next: Next = None,
    scope: Scope = "",
) -> Chain:
    """The versions of one page, oldest first, with the one that held then and the one now."""
    member = by_id(store, id, key)
    at = when(store, as_of, tz)
    if not member:
        at = at or when_or_now(store, None, tz)
        member = versions.by_key(store, key, at.us)
    found = chain_query.chain(store, member, at.us if at else None, Paging(limit, next or ""))
    steps = chain_query.steps(store, found, compare_text=False)
    rows = [
        Revision(
            **vars(row), changed_fields=steps[row.number].fields if row.number in steps else []
        )
        for row in found.listing.rows
    ]
    return Chain(
        **(at.timed(store) if at else {}),
        total=found.length,
        then=found.then,
        now=found.now,
        now_unknown=not found.now and versions.trails_off(store, member.chain),
        faults=found.faults,
        rows=rows,
        next=found.listing.next,
        found=found,
    )


@dataclass(frozen=True)
class Story:
    """What a chain's page and report tell beside its versions."""

    steps: dict[int, Step]
    change: chain_query.Change | None  # None if the page had not begun by the instant
    carried_on: str | None  # where the text of a page that was retracted went
    quoted: dict[int, Quotation]  # what differs between then and now, by their numbers
    histories: dict[str, list[chain_query.Held]]
    warnings: list[str]
    documents: dict[int, Document]  # of then and now
    differences: list[diffs.Block] | None  # between them; None if they are too long to compare
    offered: list[tuple[str, int | None]]  # every version, to compare; none if they are too many
    since: int | None
    later: list[Link] | None  # pages that came to link to it after `since`


def story(store: Store, result: Chain, values: Mapping[str, Any]) -> Story:
    found, then, now = result.found, result.then, result.now
    # Without an instant in the past, "later" is everything since the page was first recorded.
    since = found.first.valid_from_us
    if then and then.ending != "current":
        since = result.as_of.us if result.as_of else then.valid_from_us
    ended = then or found.ended_before
    change = chain_query.first_change(store, ended) if ended else None
    return Story(
        change=change,
        carried_on=twins.notes(store, [change.ended]).get(change.ended.number) if change else None,
        quoted=chain_query.reworded(store, then, now) if then and now and then != now else {},
        steps=chain_query.steps(store, found, compare_text=True),
        histories=chain_query.field_histories(store, found),
        warnings=warnings_about(store, found.last.scope, found.last.key),
        documents={v.number: versions.document(store, v.number) for v in (then, now) if v},
        differences=_differences(store, then, now) if then and now and then != now else [],
        offered=chain_query.dated_ids(store, found.first.chain)
        if found.length <= _MOST_OFFERED
        else [],
        since=since,
        later=[]
        if since is None
        else links_in_time(related.later, destinations.Resolver(store, since), then or found.last),
    )


def _differences(store: Store, then: Version, now: Version) -> list[diffs.Block] | None:
    try:
        blocks = diff_query.diff(store, then, now).blocks
    except diffs.TooLong:
        return None
    return [block for block in blocks if block.kind == "changed"]


@dataclass(frozen=True)
class Segment:
    op: diffs.Op
    text: str


@dataclass(frozen=True)
class Block:
    kind: str
    line: int
    file_line: int  # the same line, counted from the top of the newer file
    lines: int
    segments: list[Segment]


@dataclass(frozen=True, kw_only=True)
class Diff(Result):
    a: Version
    b: Version
    identical: bool
    moved: bool  # they are one page, under two keys
    fields: list[diffs.FieldChange]
    blocks: list[Block]
    header_blocks: list[Block]
    found: diff_query.Diff = internal()


def diff(
    store: Store,
    a: Annotated[str, About("The older version's id.")] = "",
    b: Annotated[str, About("The newer version's id.")] = "",
    *,
    chain: Annotated[
        str, About("Any id of a page. a and b then number its versions, from 1.", is_exact=True)
    ] = "",
    scope: Scope = "",
) -> Diff:
    """What differs between two versions, word by word."""
    if not (a and b):
        raise Unasked("This needs the parameters a and b, each a version's id.")
    member = versions.by_id(store, chain) if chain else None
    old, new = (
        chain_query.at_place(store, member, each) if member else versions.by_id(store, each)
        for each in (a, b)
    )
    found = diff_query.diff(store, old, new)
    return Diff(
        a=found.a,
        b=found.b,
        identical=found.identical,
        moved=old.is_named and old.chain == new.chain and old.key != new.key,
        fields=found.fields,
        blocks=_blocks(found.blocks, found.header_lines),
        header_blocks=_blocks(found.header_blocks, 0),
        found=found,
    )


def _blocks(found: list[diffs.Block], above: int) -> list[Block]:
    return [
        Block(
            each.kind,
            each.line,
            above + each.line,
            each.lines,
            [Segment(*part) for part in each.segments],
        )
        for each in found
    ]


@dataclass(frozen=True, kw_only=True)
class Blame(Timed):
    as_of: Instant
    version: Version
    rows: list[Line]


def blame(
    store: Store,
    key: Key = "",
    *,
    id: Id = "",
    as_of: AsOf = None,
    tz: Zone = "",
    scope: Scope = "",
) -> Blame:
    """For each line of a version's body, who wrote it and the version that brought it."""
    version, at = named_version(store, id, key, as_of, tz)
    rows = blame_query.blame(store, version)
    if any(row.may_be_merger for row in rows):
        at = replace(at, caveats=(*at.caveats, credits.MAY_BE_MERGER))
    return Blame(**at.timed(store), version=version, rows=rows)


def bringers(store: Store, result: Blame, values: object) -> dict[int | None, Version]:
    """By number, the versions that brought its lines."""
    return versions.load(store, (row.number for row in result.rows))
