"""The history of one passage: Then, Changed and Now for a paragraph instead of a page."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from ..core.errors import TemporalError
from ..core.instants import Instant
from ..core.model import Absence, Origin, Version
from ..core.records import given_with, internal
from ..queries import credits, passage_choice, search, versions
from ..queries import passage as passage_query
from ..queries.paging import Paging
from ..queries.passage import Began, Ended, History
from ..queries.passage_choice import Choice
from ..queries.passage_trail import Sighting
from ..queries.quotations import Quotation
from ..queries.visibility import Lens
from ..store.state import Store
from ..text import diffs
from ..text.setting import State
from .one_page import by_id
from .page_history import Segment
from .parameters import About, AsOf, Id, Key, Limit, Next, Scope, Words, Zone, required
from .results import MaybeTooEarly, Timed, When, absent, when, when_or_now

Reset = passage_query.Reset
LineNumber = Annotated[int, About("Instead of q, a line of that version's body.", most=10**9)]


@dataclass(frozen=True)
class Move:
    at: Instant | None
    key: str


@dataclass(frozen=True, kw_only=True)
class UnderChange:
    """The same words came to stand under something else."""

    at: Instant | None
    id: str
    under: list[str]
    author: str | None
    other_authors: list[str]
    may_be_merger: bool = given_with("may_be_merger")
    commit: str | None
    subject: str | None


@dataclass(frozen=True, kw_only=True)
class Wording:
    """A stretch during which the passage's words stayed the same."""

    wording: int  # its place among them all, from 1
    text: str
    state: State | None
    under: list[str]
    key: str
    scope: str
    from_: Instant | None
    to: Instant | None
    first_id: str
    last_id: str
    author: str | None
    other_authors: list[str]
    merged_by: str | None
    may_be_merger: bool = given_with("may_be_merger")
    commit: str | None
    subject: str | None
    began: Began
    ended: Ended
    removed_by: str | None
    removed_in: str | None
    end_unknown: bool
    possibly_edited_in_place_at: Instant | None
    loose: bool
    kept: float | None
    moves: list[Move]
    under_changes: list[UnderChange]
    diff: list[Segment]
    nearest: str | None = given_with("nearest")
    quoted: Quotation = internal()  # where `text` and `key` are from
    writer: Origin = internal()
    found: passage_query.Wording = internal()

    @property
    def number(self) -> int:
        return self.wording - 1


@dataclass(frozen=True)
class Other:
    """Another paragraph that matches the question."""

    id: str
    line: int
    opening: str
    key: str = internal()


@dataclass(frozen=True, kw_only=True)
class Passage(Timed, MaybeTooEarly):
    as_of: Instant
    total: int = 0
    then: Wording | None = None
    then_id: str | None = None
    now: Wording | None = None
    now_id: str | None = None
    now_unknown: bool = False
    rows: list[Wording]
    next: str | None = None
    others: list[Other]
    # The wording that held then, or else the last that had, and the one after it.
    before: Wording | None = internal(default=None)
    after: Wording | None = internal(default=None)
    last: Wording | None = internal(default=None)  # that had begun by now
    difference: list[diffs.Segment] = internal(default_factory=list)  # between then and now
    resets: list[Reset] = internal(default_factory=list)  # of `then`, since then


def passage(
    store: Store,
    q: Words = "",
    *,
    as_of: AsOf = None,
    tz: Zone = "",
    id: Id = "",
    key: Key = "",
    line: LineNumber = 0,
    limit: Limit = 100,
    next: Next = None,
    scope: Scope = "",
) -> Passage:
    """The paragraph that answered a question at an instant, and each wording that it has had."""
    if not line:
        required("q", q, "parental leave weeks")
    elif q or not (id or key):
        raise TemporalError("line goes with id or key, and instead of q.")
    named, at = _named(store, id, key, as_of, tz)
    choices, absence = _choose(store, search.Request(q, Lens(at.us)), named, line)
    if not choices:
        return Passage(**at.timed(store), **absent(absence), rows=[], others=[])
    chosen, *others = choices
    history = History(store, chosen.version, chosen.answer)
    then = history.run_of_start() if id and not as_of else history.at(at.us)
    if chosen.is_doubtful:
        doubt = (
            "The paragraph has fewer than half of the question's words, so it may not answer it."
        )
        at = replace(at, caveats=(*at.caveats, doubt))
    return replace(
        _told(store, history, at, then, Paging(limit, next or "")),
        others=[
            Other(o.version.id, o.line, o.answer.paragraph.opening, o.version.key) for o in others
        ],
    )


def _named(store: Store, id: str, key: str, as_of: object, tz: str) -> tuple[Version | None, When]:
    """With a key, the page's version at the instant, or else its nearest."""
    given = when(store, str(as_of or ""), tz)
    version = by_id(store, id, key) if id or key else None
    if version:
        return version, given or When(version.valid_from_us or store.now_us)
    at = given or when_or_now(store, None, tz)
    if not key:
        return None, at
    known = versions.by_key(store, key, at.us)
    if known.holds(at.us):
        return known, at
    held = versions.in_chain_at(store, known.chain, at.us)
    return held or versions.last_begun(store, known.chain, at.us) or known, at


def _choose(
    store: Store, request: search.Request, named: Version | None, line: int
) -> tuple[list[Choice], Absence]:
    if named and line:
        reason = f"The body of that version has no paragraph at or after line {line}."
        return passage_choice.at_line(store, named, line), Absence(reason, None)
    if named:
        reason = f"No paragraph of version {named.id} of {named.key} has any of these words."
        return passage_choice.among(store, request, [named]), Absence(reason, None)
    found = search.search(store, request, passage_choice.MOST_PAGES_READ)
    reason = "The best pages match only by title, path or frontmatter. A search lists them."
    choices = passage_choice.among_hits(store, request, [hit.version for hit in found.hits])
    return choices, found.absence or Absence(reason, None)


def _told(
    store: Store, history: History, at: When, held: tuple[int, Sighting] | None, paging: Paging
) -> Passage:
    total, standing = len(history.runs), history.at(store.now_us)
    (start,) = paging.position(0)
    if not 0 <= start < total:
        raise paging.invalid()
    shown = range(start, min(start + paging.limit, total))
    before = held[0] if held else history.last_begun(at.us)
    after = 0 if before is None else before + 1
    last = standing[0] if standing else history.last_begun(store.now_us)
    wanted = {*shown, before, last, after if after < total else None}
    rows = {n: _row(n, history.wording(n)) for n in sorted(n for n in wanted if n is not None)}

    def as_it_stood(sighting: tuple[int, Sighting] | None) -> Wording | None:
        if not sighting:
            return None
        quoted = history.quote(sighting[1])
        row, under = rows[sighting[0]], sighting[1].text.setting.under
        return replace(row, text=quoted.text, under=under, key=quoted.version.key, quoted=quoted)

    then, now = as_it_stood(held), as_it_stood(standing)
    final = None if last is None else rows[last]
    return Passage(
        **at.timed(store),
        total=total,
        then=then,
        then_id=then.quoted.version.id if then else None,
        now=now,
        now_id=now.quoted.version.id if now else None,
        now_unknown=not now
        and (not final or final.ended in passage_query.UNCERTAIN or bool(final.nearest)),
        rows=[rows[number] for number in shown],
        next=str(shown.stop) if shown.stop < total else None,
        others=[],
        before=None if before is None else rows[before],
        after=rows.get(after),
        last=final,
        resets=history.resets_after(*held) if held else [],
        difference=passage_query.difference(held[1], standing[1])
        if held and standing and held[0] != standing[0]
        else [],
    )


def _credit(by: Origin) -> dict[str, Any]:
    """The fields that a wording and an UnderChange share."""
    shared = ("author", "may_be_merger", "commit", "subject")
    return {"other_authors": by.co_authors} | {name: getattr(by, name) for name in shared}


def _under_change(reset: Reset) -> UnderChange:
    version = reset.version
    return UnderChange(at=version.valid_from, id=version.id, under=reset.under, **_credit(reset.by))


def _row(number: int, found: passage_query.Wording) -> Wording:
    first, writer = found.first.version, credits.together(found.writers)
    is_removed = found.ended in ("removed", "retracted") and not found.ender.may_be_merger
    return Wording(
        wording=number + 1,
        text=found.first.text,
        state=found.setting.state,
        under=found.setting.under,
        key=first.key,
        scope=first.scope,
        from_=first.valid_from,
        to=found.last.valid_to,
        first_id=first.id,
        last_id=found.last.id,
        **_credit(writer),
        merged_by=writer.merged_by,
        began=found.began,
        ended=found.ended,
        removed_by=found.ender.author if is_removed else None,
        removed_in=(found.ender.written_in or found.ender.commit) if is_removed else None,
        end_unknown=found.last.end_unknown,
        possibly_edited_in_place_at=first.possibly_edited_in_place_at,
        loose=found.is_loose,
        kept=None if found.kept is None else round(found.kept, 2),
        moves=[Move(each.valid_from, each.key) for each in found.moves],
        under_changes=[_under_change(each) for each in found.resets],
        diff=[Segment(*part) for part in found.changes],
        nearest=found.nearest.text if found.nearest else None,
        quoted=found.first,
        writer=writer,
        found=found,
    )
