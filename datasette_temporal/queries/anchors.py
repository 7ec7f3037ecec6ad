"""Instants named by an event: `at:ID`, `before 41992ae2d8`, or words that need a choice."""

import re
from dataclasses import dataclass
from datetime import UTC, tzinfo

from ..core.errors import TemporalError
from ..core.instants import iso
from ..core.typed_instants import NotAnInstant, parse_instant
from ..store.state import Store
from . import events

_ANCHOR = re.compile(r"(at|before)\s*:\s*(.+)", re.IGNORECASE)
_EVENT_LEADS = ("before", "at", "after", "when", "during")
_LED = re.compile(rf"(?:just |right )?({'|'.join(_EVENT_LEADS)}|as of|as at) (.+)", re.IGNORECASE)
_SHORTEST_PREFIX = 7
# Without a colon, a plain word stays a word and 9 may be an hour, whatever ids there are.
_LIKE_AN_ID = re.compile(rf"(?=.*\d|[a-f]+$)\S{{{_SHORTEST_PREFIX},}}", re.IGNORECASE)
_LIKE_A_HASH = re.compile(rf"(?=.*\d)(?=.*[a-f])[0-9a-f]{{{_SHORTEST_PREFIX},}}", re.IGNORECASE)
_CHOICES_AT_ONCE = 12


@dataclass(frozen=True)
class _Phrase:
    lead: str
    subject: str
    is_anchor: bool = False

    @property
    def side(self) -> str:
        return "before" if self.lead == "before" else "at"


class NeedsChoice(TemporalError):
    """Words such as "before the migration" could mean several events, so none is assumed."""

    def __init__(self, store: Store, text: str, parameter: str, skipped: int = 0) -> None:
        phrase = _split(text)
        found = events.matching(store, phrase.subject, slice(skipped, skipped + _CHOICES_AT_ONCE))
        self.text, self.parameter, self.total = text, parameter, found.total
        self.choices = {f"{phrase.side}:{event.name}": event for event in found.events}
        self.skipped, offered = skipped, skipped + len(found.events)
        self.next_skip = offered if offered < found.total else None
        advice = (
            "No version matches those words, nor does any commit subject that the store keeps, "
            "which may not be all of them. Use a date such as 2026-07-01, or before:ID."
        )
        if found.total:
            example = next(iter(self.choices), f"{phrase.side}:ID")
            advice = f"Pick one of the matches, such as {example}."
        if found.total > len(found.events):
            size = "Over " * found.is_partial + f"{found.total:,}"
            advice += f" {size} match; the best come first, and more words narrow them."
        super().__init__(f"{text[:200]!r} names an event, not an instant. {advice}")


def resolve(store: Store, text: str, zone: tzinfo = UTC, parameter: str = "as_of") -> int:
    phrase = _split(text)
    is_before = phrase.lead == "before"
    if name := _named_record(store, phrase):
        return _recorded_at(store, name) - is_before
    try:
        instant = parse_instant(phrase.subject, zone)
    except NotAnInstant:
        if phrase.lead not in _EVENT_LEADS or not any(map(str.isalpha, phrase.subject)):
            raise
        raise NeedsChoice(store, text, parameter) from None
    if phrase.lead in ("after", "when"):
        raise TemporalError(
            f"{text[:200]!r} is no one instant. Leave out {phrase.lead!r} for the start of a "
            "period, or write 'end of' for its end."
        )
    return instant - is_before


def caveat(store: Store, text: str, instant: int) -> str | None:
    """What the reader should know about how `text` became `instant`."""
    phrase = _split(text)
    name = _named_record(store, phrase)
    is_record = name is not None
    notes = [
        _on_digits(store, phrase, is_record),
        name and _on_merged(store, name, phrase.lead == "before"),
        is_record and _on_shared_second(store, instant, phrase.lead == "before"),
    ]
    return " ".join(note for note in notes if note) or None


def _split(text: str) -> _Phrase:
    if anchor := _ANCHOR.fullmatch(text.strip()):
        return _Phrase(anchor[1].lower(), anchor[2], is_anchor=True)
    if led := _LED.fullmatch(" ".join(text.split())):
        return _Phrase(led[1].lower(), led[2])
    return _Phrase("", text.strip())


def _named_record(store: Store, phrase: _Phrase) -> str | None:
    """The id or commit that the phrase names, if it is not a date or an event."""
    name = phrase.subject
    if phrase.is_anchor:
        return name
    if called := re.fullmatch(r"(?:commit|version) (\S+)", name, re.IGNORECASE):
        name = called[1]
    if not (_LIKE_AN_ID.fullmatch(name) or (called and name.isdigit())):
        return None
    date = None if called else _as_date(name)
    if date is None:
        return name if _times(store, name) or _LIKE_A_HASH.fullmatch(name) else None
    if phrase.lead and name.isdigit() and _times(store, name) not in ([], [date]):
        raise TemporalError(
            f"{name!r} is a date, and also begins an id or a commit. "
            f"Write {phrase.side}:{name} for that, or the date like {iso(date)[:19]}Z."
        )
    return None


def _as_date(text: str) -> int | None:
    try:
        return parse_instant(text)
    except TemporalError:
        return None


def _on_digits(store: Store, phrase: _Phrase, is_record: bool) -> str | None:
    digits = phrase.subject
    if phrase.is_anchor or not digits.isdigit():
        return None
    if is_record:
        return f"{digits} is read as an id or a commit, not as a date."
    if _times(store, digits):
        return f"{digits} is read as a date. For the id or commit, write {phrase.side}:{digits}."
    if phrase.lead and len(digits) >= _SHORTEST_PREFIX:
        return f"{digits} is read as a date, since no id or commit on record begins with it."
    return None


def _on_shared_second(store: Store, instant: int, is_before: bool) -> str | None:
    """Commits of one second share an instant, so an anchor cannot stand between them."""
    sharing = store.value(
        f"""
        select count(*) from commits c
        where at = :at and subject is not null and {store.in_scope("c")}
        """,
        at=instant + is_before,
    )
    side = "before" if is_before else "after"
    return (
        f"{sharing} commits share that second, and this is {side} all of them."
        if sharing > 1
        else None
    )


def _on_merged(store: Store, name: str, is_before: bool) -> str | None:
    if _own_times(store, name) or not (merges := _merges(store, name)):
        return None
    _, commit, merge = merges[0]
    return (
        f"Commit {commit[:12]} was made on a branch, and recorded by the merge {merge[:12]}. This "
        f"is {'just before' if is_before else 'the instant of'} that merge, so it has "
        f"{'none' if is_before else 'all'} of the commits that the merge brought in."
    )


def _merges(store: Store, name: str) -> list[tuple[int, str, str]]:
    """For merged commits that begin with `name`: when they were recorded, and by which merge."""
    return store.rows(
        f"""
        select c.at, w.hash, c.hash from writers w cross join commits c on c.number = w.recorded_by
        where w.hash between :id and :id || '~' and length(:id) >= {_SHORTEST_PREFIX}
            and {store.in_scope("c")}
        """,
        id=name.lower(),
    )


def _times(store: Store, name: str) -> list[int | None]:
    return _own_times(store, name) or list({row[0] for row in _merges(store, name)})


def _own_times(store: Store, name: str) -> list[int | None]:
    times = store.column("select valid_from from windows w where id = :id", id=name)
    if not times and len(name) >= _SHORTEST_PREFIX:
        times = store.column(
            """
            select valid_from from windows w where id between :id and :beyond
            union select at from commits where hash between :id and :beyond limit 2
            """,
            id=name.lower(),
            beyond=name.lower() + "~",
        )
    return times


def _recorded_at(store: Store, name: str) -> int:
    times = _times(store, name)
    if len(times) > 1:
        raise TemporalError(f"{name!r} begins several ids or commits. Give more of it.")
    if not times:
        raise TemporalError(
            f"{name!r} is not a version id or a commit that the store has recorded. "
            f"Give it whole, or its first {_SHORTEST_PREFIX} characters or more."
        )
    if times[0] is None:
        raise TemporalError(f"The store's time for version {name!r} cannot be read.")
    return times[0]
