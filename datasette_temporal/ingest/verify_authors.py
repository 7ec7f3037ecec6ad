"""Work out again who wrote a scope's versions, and compare that with what the store says."""

from collections import defaultdict
from contextlib import closing, suppress
from typing import Any

from ..core.errors import TemporalError
from ..db.driver import sqlite3
from ..store.state import Store
from . import crediting, people
from .repository import Repository

# What crediting reads, with how to fill it, and what it writes.
_READ = {
    "commits (number integer primary key, author, subject)": """
        select number, null, null from commits where scope = :scope
    """,
    # Without a type, the index of successors would not be used for a comparison with a version.
    """windows (
        version integer primary key, scope, key, successor integer, recorded_by, retracted_by
    )""": """
        select version, scope, key, successor, recorded_by, retracted_by
        from windows where scope = :scope
    """,
    "versions (version integer primary key, header)": """
        select version, header from windows cross join documents using (version)
        where scope = :scope
    """,
}
_WRITTEN = """
    create table writers (
        writer integer primary key, recorded_by, hash, author, subject, co_authors
    );
    create table credits (version, role, writer, lines);
    create index successors on windows (successor);
"""
_CREDITS = """
    select version, role, hash, lines, author, co_authors, subject
    from credits join windows using (version) left join writers using (writer) where scope = :scope
"""
_UNSURE = ("recorded", "closed")

Credits = dict[tuple[Any, ...], str | None]  # with each, its subject


def compare(store: Store, repo: Repository, scope: int) -> tuple[list[str], int]:
    """The ids that differ, and how many versions' writers could not be compared."""
    credited_to, mailmap = store.row(
        """
        select coalesce(max(credited_to), 0), coalesce(max(mailmap), '')
        from repositories where scope = :scope
        """,
        scope=scope,
    )
    commits = store.rows(
        """
        select number, hash, author, subject from commits
        where scope = :scope and hash not null order by number
        """,
        scope=scope,
    )
    due = {commit: number for number, commit, *_ in commits if number <= credited_to}
    misdescribed = _misdescribed(repo, commits, mailmap, credited_to)
    stored = _by_version(store.rows(_CREDITS, scope=scope))
    derived = _derive(store, repo, scope, due, mailmap)
    wrong, uncompared = [], 0
    for version, named, *made_by in store.rows(
        "select version, id, recorded_by, retracted_by from windows where scope = :scope",
        scope=scope,
    ):
        said, found = stored[version], derived[version] if derived is not None else {}
        is_unsure = derived is None or any(credit[0] in _UNSURE for credit in (*said, *found))
        uncompared += is_unsure or (made_by[0] or 0) > credited_to
        if not misdescribed.isdisjoint(made_by) or not (is_unsure or _agree(said, found)):
            wrong.append(named)
    return wrong, uncompared


def _agree(said: Credits, found: Credits) -> bool:
    """A purge may take a subject back."""
    return said.keys() == found.keys() and all(said[each] in (None, found[each]) for each in said)


def _misdescribed(repo: Repository, commits: list[Any], mailmap: str, credited_to: int) -> set[int]:
    hashes = [row[1] for row in commits]
    named = crediting.describe(repo, hashes, mailmap)
    as_written = crediting.describe(repo, [row[1] for row in commits if row[0] > credited_to], "")
    wrong = set()
    for number, commit, author, subject in commits:
        name, said, _ = named[commit]
        # Release 0.1.0 kept an address that was given as a name.
        plain = people.name_of(author or "")
        is_theirs = name == author or (commit in as_written and as_written[commit][0] == plain)
        if not is_theirs or subject not in (None, said):
            wrong.add(number)
    return wrong


def _derive(
    store: Store, repo: Repository, scope: int, due: dict[str, int], mailmap: str
) -> dict[int, Credits] | None:
    if not due:
        return None
    with closing(sqlite3.connect(":memory:")) as scratch, suppress(TemporalError):
        for table, select in _READ.items():
            scratch.execute(f"create table {table}")
            insert = f"insert into {table.split()[0]} values (?{', ?' * table.count(',')})"
            scratch.executemany(insert, store.conn.execute(select, {"scope": scope}))
        scratch.executescript(_WRITTEN)
        parents = repo.parents(next(reversed(due)), None)
        crediting.record(scratch, repo, scope, due, parents, mailmap)
        return _by_version(scratch.execute(_CREDITS, {"scope": scope}).fetchall())
    return None


def _by_version(rows: list[Any]) -> dict[int, Credits]:
    found: dict[int, Credits] = defaultdict(dict)
    for version, *credit, subject in rows:
        found[version][tuple(credit)] = subject
    return found
