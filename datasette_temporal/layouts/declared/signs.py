"""Signs that a table does not mean what its declaration says, so that answers would be wrong."""

import re
import shlex
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from ...core.errors import TemporalError
from ...core.instants import DAY_US, SECOND_US, iso, now_us
from ...core.truth import truth
from ...db.driver import sqlite3
from ...db.sql import column_names, quote
from . import clocks, deletions, endings, triggers, windows
from .declaration import Declaration

TITLE_NAMES = ("title", "headline", "subject", "name")
_SCOPE_NAME = re.compile(
    r"(tenant|workspace|org|organi[sz]ation|namespace|realm|scope|site|locale|lang|language)"
    r"(_id|_key|_name|_slug|_code|_uuid)?"
)
_OLD = re.compile(r"^(old|prev|previous|prior|before)_|_(old|prev|previous|before)$")
_AS_IS = "To read it as it is anyway, give --as-is, or set as_is: true."
_BEFORE = "each row holds the text from before its change, so answers are one revision behind"
_PARTIAL = "rows keep only the columns that changed, so text vanishes after an edit to another"
# By the columns that their tables have: programs whose rows are not whole versions.
_PROGRAMS = {
    "paper_trail": ({"item_type", "item_id", "event", "object"}, _BEFORE),
    "git-history without --full-versions": ({"_item", "_version", "_item_full_hash"}, _PARTIAL),
    "sqlite-history-json": ({"timestamp", "operation", "updated_values"}, _PARTIAL),
    "sqlite-history": ({"_rowid", "_version", "_updated", "_mask"}, _PARTIAL),
}
# The furthest that a zone is ahead of UTC, and how far ahead a clock may merely be wrong.
_MOST_AHEAD_US, _SKEW_US = 14 * 3600 * SECOND_US, 5 * SECOND_US


@dataclass(frozen=True)
class Sign:
    problem: str
    setting: str | None = None  # the one that reads the table rightly, if there is one
    value: str | bool = True
    is_harmless_yet: bool = False

    @property
    def caveat(self) -> str:
        value = "true" if self.value is True else self.value
        remedy = f"; declare {self.setting}: {value} ({self.option})" if self.setting else ""
        return f"In this table {self.problem}{remedy}."

    @property
    def option(self) -> str:
        name = f"--{self.setting}".replace("_", "-")
        return name if self.value is True else f"{name} {shlex.quote(str(self.value))}"


def refuse_known_programs(conn: sqlite3.Connection, given: Mapping[str, Any]) -> None:
    table = str(given.get("table")).strip()
    if not truth(given.get("as_is")) and (known := _program(conn, table)):
        raise TemporalError(
            f"{table} cannot be read as versions. It was written by {known[0]}, where {known[1]}. "
            f"Declare a table or view that has each version's whole text. {_AS_IS}"
        )


def require_none(conn: sqlite3.Connection, declared: Declaration) -> None:
    if found := list(find(conn, declared)):
        raise refusal(declared.table, found)


def refusal(table: str, found: list[Sign]) -> TemporalError:
    lines = (
        f"- {sign.problem}. "
        + (f"Add {sign.option}" if sign.setting else "No option can repair that.")
        for sign in found
    )
    head = f"{table} would give wrong answers, so nothing was changed:"
    return TemporalError("\n".join([head, *lines, _AS_IS]))


def caveats(conn: sqlite3.Connection, declared: Declaration, textless: str = "") -> list[str]:
    return [sign.caveat for sign in find(conn, declared, textless) if not sign.is_harmless_yet]


def find(conn: sqlite3.Connection, declared: Declaration, textless: str = "") -> Iterator[Sign]:
    """`textless` selects the rowids whose text is null, for a caller that has them at hand."""
    if declared.as_is:
        return
    if known := _program(conn, declared.table):
        yield Sign(known[1])
        return
    table = _Table(conn, declared)
    yield from table.unread_removals()
    yield from list(table.unread_ends()) or table.unread_flags()
    yield from table.shared_keys()
    yield from table.last_days()
    yield from table.times_ahead()
    yield from list(table.earlier_text()) or table.missing_text(textless)


def _program(conn: sqlite3.Connection, table: str) -> tuple[str, str] | None:
    columns = set(map(str.lower, column_names(conn, table)))
    found = ((name, fault) for name, (marks, fault) in _PROGRAMS.items() if marks <= columns)
    return next(found, None)


class _Table:
    def __init__(self, conn: sqlite3.Connection, declared: Declaration) -> None:
        self.conn, self.declared = conn, declared
        self.name = f"main.{quote(declared.table)}"
        self.columns = column_names(conn, declared.table)
        self.roles = (declared.key, declared.text, declared.title, declared.start, declared.end)
        self.marks = list(deletions.find(conn, declared.table, self.roles))
        self.page = ", ".join(quote(name) for name in (declared.scope, declared.key) if name)
        self.is_removal = declared.deleted.condition if declared.deleted else "0"

    def has(self, condition: str, source: str = "") -> bool:
        select = f"select 1 from {source or self.name} where {condition} limit 1"
        return bool(self.conn.execute(select).fetchall())

    def unread_removals(self) -> Iterator[Sign]:
        for mark in self.marks:
            problem = f"rows marked {mark} look like removals, yet their pages still show"
            if self.has(f"{mark.condition} and not {self.is_removal}"):
                yield Sign(problem, "deleted", str(mark))
                return
            if mark.value is not None and not self.declared.deleted:
                problem = f"{mark.column} names operations, and a removal would go unnoticed"
                yield Sign(problem, "deleted", str(mark), is_harmless_yet=True)
                return

    def unread_ends(self) -> Iterator[Sign]:
        if self.declared.end:
            return
        for column in self.others(endings.may_be_end):
            is_end, has_passed = endings.is_end(column, self.declared.start), False
            with closing(self.histories(column)) as histories:
                for rows in histories:
                    is_end = is_end or endings.adjoin(rows)
                    has_passed |= 0 < (clocks.instant(rows[-1][1]) or 0) < now_us()
                    if is_end and has_passed:
                        yield Sign(f"pages still show after their {column}", "end", column)
                        return

    def unread_flags(self) -> Iterator[Sign]:
        """A flag says that a row is its page's latest, or else that the page is there."""
        end = windows.written_end(self.declared)
        for column in self.others(endings.is_standing_flag):
            off = deletions.Mark(column, "0")
            is_latest = endings.means_latest(column)
            if (self.declared.end and not is_latest) or not self.has(off.condition):
                continue
            if not deletions.is_flag(self.conn, self.declared.table, column):
                continue
            rows = f"""(
                select {off.condition} as is_off, lead(1) over page is null as is_last,
                    lag({off.condition}) over page as was_off, {self.is_removal} as is_read,
                    {quote(self.declared.start)} as start, {end} as ends
                from {self.name}
                window page as (partition by {self.page}
                    order by {quote(self.declared.start)}, {off.condition} = {not is_latest})
            )"""
            select = f"""
                select start, ends, not was_off from {rows}
                where is_off and not is_read and (is_last or not was_off and {not is_latest})
            """
            shown = [
                follows_live
                for start, ends, follows_live in self.conn.execute(select)
                if (clocks.instant(start) or 0) <= now_us()
                and (clocks.instant(ends) or clocks.NEVER_US) >= clocks.NEVER_US
            ]
            if any(shown) and not is_latest:
                problem = f"rows marked {off} look like removals, yet their pages still show"
                yield Sign(problem, "deleted", str(off))
            elif shown:
                yield Sign(
                    f"some pages' last rows are marked {off}, with no time at which they ended, "
                    "so those pages still show"
                )

    def shared_keys(self) -> Iterator[Sign]:
        if self.declared.scope:
            return
        for column in self.others(lambda name: _SCOPE_NAME.fullmatch(deletions.plain_name(name))):
            spread = f"""(
                select count(distinct {quote(column)}) as owners from {self.name}
                group by {self.page}
            )"""
            if self.has("owners > 1", spread):
                problem = f"one key is used under several {column}, whose rows replace each other"
                yield Sign(problem, "scope", column)
                return

    def earlier_text(self) -> Iterator[Sign]:
        """With an end column, a row of old text has a window of its own."""
        if self.declared.end:
            return
        name = deletions.plain_name(self.declared.text)
        if _OLD.search(name):
            stem = _OLD.sub("", name)
            later = {stem, f"new_{stem}", f"{stem}_new", f"after_{stem}", f"{stem}_after"}
            found = self.others(lambda column: deletions.plain_name(column) in later)
            yield Sign(_BEFORE, "text", found[0]) if found else Sign(_BEFORE)
        elif triggers.log_old_text(self.conn, self.declared):
            yield Sign(_BEFORE)

    def others(self, fits: Callable[[str], object]) -> list[str]:
        """Of the columns that the declaration gives no part."""
        taken = (*self.roles, self.declared.author, self.declared.tags)
        return [name for name in self.columns if name not in taken and fits(name)]

    def last_days(self) -> Iterator[Sign]:
        """No row ends where the next starts, and most end a day or a tick sooner."""
        if not self.declared.end or self.declared.end_inclusive is not None:
            return
        adjoining = others = 0
        with closing(self.histories(self.declared.end)) as histories:
            pairs = (pair for rows in histories for pair in pairwise(rows))
            for (start, end), (following, _) in pairs:
                if (ended := clocks.instant(end)) is None or ended > following:
                    continue
                if start < ended == following:
                    return
                if clocks.instant(end, is_last=True) == following:
                    adjoining += 1
                elif ended < following:
                    others += 1
        if adjoining and adjoining >= others:
            problem = "rows end just before their successors start, so each gap shows as a removal"
            yield Sign(problem, "end_inclusive")

    def times_ahead(self) -> Iterator[Sign]:
        if self.declared.tz:
            return
        start, now = quote(self.declared.start), now_us()
        today, tomorrow = iso(now)[:10], iso(now + DAY_US)[:10]
        recent = f"""
            select {start} from {self.name} where iif({start} glob '????-??-*',
                substr({start}, 1, 10) between '{today}' and '{tomorrow}',
                instr({start}, '{today[:4]}') or instr({start}, '{tomorrow[:4]}'))
        """
        for (value,) in self.conn.execute(recent).fetchall():
            at = clocks.instant(value) or 0
            if _SKEW_US < at - now <= _MOST_AHEAD_US and at % DAY_US and clocks.is_local(value):
                problem = "a time with no zone lies hours ahead, so times seem local, not UTC"
                yield Sign(problem, "tz", "ZONE")
                return

    def missing_text(self, textless: str) -> Iterator[Sign]:
        text = quote(self.declared.text)
        removed = " or ".join([self.is_removal, *(mark.condition for mark in self.marks)])
        lacks_text = f"_rowid_ in ({textless})" if textless else f"{text} is null"
        if not self.has(f"{lacks_text} and not ({removed})"):
            return
        for mark in self.marks:
            created = deletions.is_among(mark.column, deletions.CREATIONS)
            if self.has(created) and not self.has(f"{created} and {text} is not null"):
                yield Sign(_BEFORE)
                return
        names = (name for name in self.columns if name.lower() in TITLE_NAMES)
        title = self.declared.title or next(names, None)
        others = [name for name in self.columns if name not in self.roles]
        for column in dict.fromkeys(filter(None, [title, *others])):
            changes = f"""(
                select {text} as text, lag({text}) over page as old_text,
                    {quote(column)} as other, lag({quote(column)}) over page as old_other
                from {self.name} where not ({removed})
                window page as (partition by {self.page} order by {quote(self.declared.start)})
            )"""
            replaces_text = "text is null and old_text is not null and other != old_other"
            gives_way = "other is null and old_other is not null and text is not null"
            if self.has(replaces_text, changes) and (
                column == title or self.has(gives_way, changes)
            ):
                yield Sign(_PARTIAL)
                return

    def histories(self, end: str) -> Generator[list[tuple[int, object]], None, None]:
        """For each page, its rows' starts and written ends, oldest first."""
        written = quote(end) if self.declared.end else f"iif({self.is_removal}, null, {quote(end)})"
        select = f"""
            select {quote(self.declared.start)}, {written}, {self.page}
            from {self.name} order by {self.page}
        """
        with closing(self.conn.execute(select)) as cursor:
            for _, rows in groupby(cursor, lambda row: tuple(row)[2:]):
                read = ((clocks.instant(row[0]), row[1]) for row in rows)
                if dated := [(start, end) for start, end in read if start is not None]:
                    yield sorted(dated, key=lambda row: (row[0], row[1] is None, str(row[1])))
