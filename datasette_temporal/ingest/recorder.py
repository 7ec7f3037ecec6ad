"""Apply commits and changes to one scope's rows. The caller owns the transaction."""

import hashlib
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from ..core.instants import iso
from ..db.driver import sqlite3
from ..text.links import stem_hash
from ..text.titles import title_in
from . import purged_pages, texts, unread
from .events import Change, Commit
from .habitats import Habitats
from .link_reading import LinkReader, Unlinked
from .markdown import Page
from .texts import Content, Head, Texts

_ID_LENGTH = 16


def version_id(scope: str, seed: str, key: str, sha256: str) -> str:
    return hashlib.sha256("\0".join((scope, seed, key, sha256)).encode()).hexdigest()[:_ID_LENGTH]


class _Last(NamedTuple):
    """The last version of a page, or at a key."""

    number: int
    chain: int
    ending: str
    id: str


class Recorder:
    def __init__(
        self, conn: sqlite3.Connection, scope: str, habitats: Habitats, links: LinkReader
    ) -> None:
        self.conn, self.scope_name = conn, scope
        self.habitats, self.links = habitats, links
        conn.execute("insert or ignore into scopes (name) values (?)", [scope])
        self.scope = self._value("select scope from scopes where name = ?", scope)
        self.next_version = self._value("select coalesce(max(version), 0) + 1 from windows")
        self.texts = Texts(conn)
        self.purged = purged_pages.load(conn, lambda: texts.index(conn, self.texts.flush()))
        if self.purged:
            conn.execute("pragma secure_delete = fast")  # for a subject that is taken back
        self.unread = unread.standing(conn, scope)
        self.left_out: dict[str, None] = {}  # keys, in order
        self.with_purged_words: dict[str, None] = {}
        self.closed: list[int] = []
        self.counts: Counter[str] = Counter()
        self.warnings: list[str] = []

    def begin(self, commit: Commit) -> None:
        self.commit = commit
        self.commit_number = self.conn.execute(
            "insert into commits (scope, at, hash) values (?, ?, ?)",
            [self.scope, commit.at_us, commit.hash],
        ).lastrowid
        self.described = self.purged_went = False
        if commit.warning:
            self._warn("", "history", commit.warning)

    def apply(self, change: Change) -> None:
        source = change.moved_from or change.key
        previous = self._previous(source, change.resumes)
        is_open = previous is not None and previous.ending == "current"
        if is_open and change.unless_held:
            return
        if self.purged and self._stays_purged(self.purged, change, previous):
            return
        was_unread = source in self.unread
        for key in {source, change.key}:
            if self.unread.pop(key, None):
                unread.settle(self.conn, self.scope_name, key)
        if change.page:
            number = self.next_version
            self.next_version += 1
            if previous and is_open:
                self._close(previous.number, "moved" if change.moved_from else "replaced", number)
                if change.moved_from:
                    self.conn.execute("insert into moves values (?, ?)", [number, change.kept])
            else:
                self.counts["added"] += 1
            chain = previous.chain if previous else number
            self._insert(number, chain, change.key, change.page)
            follows = previous.number if previous and is_open else None
            self._write_text(number, chain, follows, change.key, change.page)
            return
        if previous and is_open:
            # Leaving the last text that could be read open would pass it off as the present one.
            self._close(previous.number, "unreadable" if change.skipped else "retracted", None)
            self.texts.end(previous.number)
        at = iso(self.commit.at_us)
        if change.skipped:
            page = unread.Unread(
                unread.message_for(change.skipped), previous.id if previous else ""
            )
            self._warn(change.key, "skipped", page.message)
            self.unread[change.key] = page
            unread.note(self.conn, self.scope_name, change.key, page)
            if change.moved_from:
                self._warn(source, "page", f"moved at {at}, and {page.message}")
        elif was_unread:
            self._warn(source, "page", f"no longer at this path from {at}, while still unreadable")

    def _previous(self, key: str, resumes: str | None) -> _Last | None:
        """The last version of the page that is at `key`, or that returns to it."""
        if last_id := resumes or (key in self.unread and self.unread[key].last_id):
            last = self._last("id = ?", last_id)
        else:
            last = self._last("stem = ? and key = ? and scope = ?", stem_hash(key), key, self.scope)
            if not last or last.ending == "current":
                return last
            if any(page.last_id == last.id for page in self.unread.values()):
                return None
        # After a move the path is free, and the chain goes on elsewhere.
        return last if last and last == self._last("chain = ?", last.chain) else None

    def take_closed(self) -> list[int]:
        """The versions closed since this was last asked."""
        closed, self.closed = self.closed, []
        return closed

    def _stays_purged(
        self, purged: purged_pages.PurgedPages, change: Change, previous: _Last | None
    ) -> bool:
        scope, key, page = self.scope_name, change.key, change.page
        source = change.moved_from or key
        seen = page and purged_pages.sighting(
            scope, key, self.commit.at_us, page.header, page.body, page.sha256, change.is_row
        )
        is_there = purged.stands_at(scope, source)
        if not is_there and previous and (previous.ending == "current" or source in self.unread):
            if change.moved_from:
                purged.yield_to_another(scope, key)
            if seen and purged.has_come_into(seen):
                self.with_purged_words[key] = None
            return False
        has_moved = is_there and source != key
        if has_moved:
            purged.move(scope, source, key)
        if not seen:
            if not change.skipped:
                purged.leave(scope, key)
                self.purged_went |= is_there
            if not is_there and not (change.skipped and purged.had_key(key)):
                return False
        elif self.commit.hash or not purged.is_unchanged(scope, key, seen.sha256):
            one_went = self.purged_went or change.purged_went
            if not has_moved and not purged.recognises(seen, one_went):
                purged.let_in(scope, key)
                return False
            purged.keep_out(seen)
        self.left_out[key] = None
        subject, titles = self.commit.subject, [page.title] if page else []
        if self.commit.hash:
            purged.note_names(key, titles)
        if subject and any(purged.is_named_in(subject, name, titles) for name in {source, key}):
            self.commit = replace(self.commit, subject=None)
            unsaid = "update commits set subject = null where number = ?"
            self.conn.execute(unsaid, [self.commit_number])
        return True

    def _last(self, condition: str, *parameters: object) -> _Last | None:
        row = self.conn.execute(
            f"""
            select version, chain, ending, id from windows
            where {condition} order by version desc limit 1
            """,
            parameters,
        ).fetchone()
        return _Last(*row) if row else None

    def _close(self, number: int, ending: str, successor: int | None) -> None:
        at = self.commit.at_us
        self.conn.execute(
            """
            update windows set valid_to = ?, ending = ?, successor = ?, retracted_by = ?
            where version = ?
            """,
            [at, ending, successor, None if successor else self._described_commit(), number],
        )
        self.conn.execute("update entity_links set valid_to = ? where version = ?", [at, number])
        self.closed.append(number)
        self.counts[ending] += 1

    def _insert(self, number: int, chain: int, key: str, page: Page) -> None:
        conn, at = self.conn, self.commit.at_us
        conn.execute(
            """
            insert into windows (
                version, valid_from, expires_at, scope, chain, recorded_by, stem, key, id
            ) values (?, ?, ?, ?, ?, ?, ?, ?, ?)
            """,
            [
                number,
                at,
                page.expires_at_us,
                self.scope,
                chain,
                self._described_commit(),
                stem_hash(key),
                key,
                version_id(self.scope_name, self.commit.seed, key, page.sha256),
            ],
        )
        for warning in page.warnings:
            self._warn(key, "page", warning)

    def _write_text(
        self, number: int, chain: int, follows: int | None, key: str, page: Page
    ) -> None:
        habitat = self.habitats.of(key)
        head = Head(title_in(habitat, key, page.title), key, page.frontmatter, page.header)
        content = Content(head, page.body, page.authority, page.sha256)
        passages = list(self.texts.add(number, content, follows))  # the next edit changes its list
        self.links.add(
            Unlinked(number, chain, page.entities, key, page.frontmatter, passages, habitat)
        )

    def _described_commit(self) -> int | None:
        """Whether one that touches no page keeps its subject is for `crediting` to say."""
        if not self.described:
            self.described = True
            self.conn.execute(
                "update commits set author = ?, subject = ? where number = ?",
                [self.commit.author, self.commit.subject, self.commit_number],
            )
        return self.commit_number

    def _warn(self, key: str, kind: str, message: str) -> None:
        row = [self.scope_name, key, kind, message]
        if self.conn.execute("insert or ignore into warnings values (?, ?, ?, ?)", row).rowcount:
            self.warnings.append(f"{key}: {message}" if key else message)

    def _value(self, statement: str, *parameters: object) -> Any:
        return self.conn.execute(statement, parameters).fetchone()[0]
