"""Record who wrote the versions of a scope, once their commits are in the store.

It works from what the store holds, so it serves a new import, an upgraded store and a changed
.mailmap alike, and says nothing of a purged page.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, islice
from typing import NamedTuple

from ..core.errors import TemporalError
from ..db import sql
from ..db.driver import sqlite3
from ..db.progress import tracked
from ..text import words
from . import branches, forges, purged_pages
from .repository import COMMITS_PER_PROCESS, Repository
from .second_process import SecondProcess

_SHALLOW = "this clone does not reach back far enough; run git fetch --unshallow."


class _Row(NamedTuple):
    version: int
    role: str
    commit: str
    lines: str | None = None


class _Made(NamedTuple):
    """What a commit recorded: by key, each version that it began or closed for good."""

    begun: dict[str, int]
    old_keys: dict[str, str]
    closed: dict[str, int]


def credit(
    conn: sqlite3.Connection, repo: Repository, scope_name: str, known_until: str | None
) -> tuple[int, list[str]]:
    """How many versions that the store had by that commit changed authors, and any notice."""
    try:
        with sql.transaction(conn):
            return _credit(conn, repo, scope_name, known_until), []
    except TemporalError as error:
        return 0, [f"Who wrote some versions is not recorded yet, because {error}"]


def _credit(
    conn: sqlite3.Connection, repo: Repository, scope_name: str, known_until: str | None
) -> int:
    scope, done, named_by, url = conn.execute(
        """
        select scope, coalesce(credited_to, 0), mailmap, commit_url
        from scopes left join repositories using (scope) where name = ?
        """,
        [scope_name],
    ).fetchone()
    recorded = "select hash, number from commits where scope = ? and hash not null order by number"
    numbers: dict[str, int] = dict(conn.execute(recorded, [scope]))
    first, last = next(iter(numbers)), next(reversed(numbers))
    if not repo.resolve(last):
        return 0
    mailmap, known = repo.mailmap(last), numbers.get(known_until or "", 0)
    starts_again = mailmap != named_by and (not done or repo.resolve(first))
    cited = _names(conn, scope, known) if starts_again or done < known else None
    if starts_again:
        _forget(conn, scope)
        done, named_by = 0, mailmap
    purged, keeps_any_subject = purged_pages.load(conn), _may_keep_any_subject(conn, scope)
    for since, due in _stretches(numbers, done):
        parents = repo.parents(next(reversed(due)), since)
        record(conn, repo, scope, due, parents, mailmap, keeps_any_subject, purged)
    conn.execute(
        "replace into repositories values (?, ?, ?, ?)",
        [scope, numbers[last], named_by, forges.commit_url(repo.remote()) or url],
    )
    return len({row[0] for row in cited ^ _names(conn, scope, known)}) if cited else 0


def _names(conn: sqlite3.Connection, scope: int, until: int) -> set[tuple[int, bool, str]]:
    """Everyone who is named for writing or removing a version, up to that commit."""
    rows = conn.execute(
        """
        with acts as (
            select version, 0 as removes, recorded_by as number from windows where scope = :scope
            union all select version, 1, retracted_by from windows where scope = :scope
        )
        select a.version, a.removes, c.author, w.author, w.co_authors
        from acts a join commits c using (number)
        left join credits r on r.version = a.version and (r.role in ('removed', 'closed')) = removes
        left join writers w using (writer) where a.number <= :until
        """,
        {"scope": scope, "until": until},
    )
    return {(row[0], row[1], name) for row in rows for name in row[2:] if name}


def _stretches(numbers: dict[str, int], done: int) -> Iterator[tuple[str | None, dict[str, int]]]:
    """The commits after `done`, few enough at a time to hold, and the one before each lot."""
    since = next((commit for commit, number in numbers.items() if number == done), None)
    later = ((commit, number) for commit, number in numbers.items() if number > done)
    while due := dict(islice(later, COMMITS_PER_PROCESS)):
        yield since, due
        since = next(reversed(due))


def _forget(conn: sqlite3.Connection, scope: int) -> None:
    theirs = "writers where recorded_by in (select number from commits where scope = ?)"
    conn.execute(f"delete from credits where writer in (select writer from {theirs})", [scope])
    conn.execute(f"delete from {theirs}", [scope])


def record(
    conn: sqlite3.Connection,
    repo: Repository,
    scope: int,
    due: dict[str, int],
    parents: branches.Parents,
    mailmap: str,
    keeps_any_subject: bool = False,
    purged: purged_pages.PurgedPages | None = None,
) -> None:
    if not due.keys() <= parents.keys():
        raise TemporalError(_SHALLOW)
    # What lies behind the first commit was not imported, so no later merge brings it in.
    merges = branches.brought_in(parents, [*_line_behind(parents, next(iter(due))), *due])
    merges = {merge: brought for merge, brought in merges.items() if merge in due}
    made = _made(conn, scope, due)
    cut_off = {commit for commit, older in parents.items() if not older and repo.is_cut_off(commit)}
    rows = [row for commit in cut_off & made.keys() for row in _whole(made[commit], commit, True)]
    asked = [
        branches.Merge([merge, *brought], made[merge].old_keys, bool(made[merge].closed))
        for merge, brought in merges.items()
        if merge in made
    ]
    with closing(SecondProcess()) as second:
        found = branches.trace(repo, parents, asked, second)
        for branch in tracked(found, len(asked), "Merges") if asked else ():
            rows += _of_branch(conn, branch, made[branch.merge.commits[0]], cut_off)

    credited = {row.commit for row in rows}
    every = {*due, *(commit for brought in merges.values() for commit in brought)}
    findable = every if keeps_any_subject else set()
    said = describe(repo, sorted(credited | made.keys() | findable), mailmap)
    conn.executemany(
        "update commits set subject = ? where number = ?",
        ((said[commit][1], due[commit]) for commit in findable & due.keys() - made.keys()),
    )
    conn.executemany(
        "update commits set author = ?1 where number = ?2 and author is not ?1",
        ((said[commit][0], due[commit]) for commit in made),
    )
    for commit in made.keys() - merges.keys() - cut_off:
        if said[commit][2]:
            rows += _whole(made[commit], commit)
            credited.add(commit)
    writers = {}
    for recorder, number in due.items():
        for commit in [*reversed(merges.get(recorder, ())), *{recorder} & credited]:
            author, subject, co_authors = said.get(commit, (None, None, None))
            if commit not in credited:
                author, subject, co_authors = None, subject if commit in findable else None, None
            if subject and purged and purged.is_any_named_in(subject):
                subject = None
            writers[commit] = conn.execute(
                "insert into writers values (null, ?, ?, ?, ?, ?)",
                [number, commit, author, subject, co_authors],
            ).lastrowid
    conn.executemany(
        "insert into credits values (?, ?, ?, ?)",
        ((row.version, row.role, writers[row.commit], row.lines) for row in rows),
    )


def _may_keep_any_subject(conn: sqlite3.Connection, scope: int) -> bool:
    """Also that of a commit which changed no page, so that its words can name an instant.

    With --path it may be about files that were left out, and after a purge about that page.
    """
    withheld = """
        select 1 from sources join scopes s on s.name = sources.scope
        where s.scope = ? and path != '' union all select 1 from purged
    """
    return conn.execute(withheld, [scope]).fetchone() is None


def _line_behind(parents: branches.Parents, commit: str) -> list[str]:
    line = []
    while parents[commit] and (commit := parents[commit][0]) in parents:
        line.append(commit)
    return line[::-1]


def _made(conn: sqlite3.Connection, scope: int, due: dict[str, int]) -> dict[str, _Made]:
    made: dict[str, _Made] = defaultdict(lambda: _Made({}, {}, {}))
    hashes = {number: commit for commit, number in due.items()}
    for version, key, old_key, recorded_by, retracted_by in conn.execute(
        """
        select version, key, (select key from windows where successor = w.version),
            recorded_by, retracted_by
        from windows w where scope = :scope
            and (recorded_by between :first and :last or retracted_by between :first and :last)
        """,
        {"scope": scope, "first": min(hashes), "last": max(hashes)},
    ):
        if commit := hashes.get(recorded_by):
            made[commit].begun[key] = version
            made[commit].old_keys[key] = old_key or key
        if commit := hashes.get(retracted_by):
            made[commit].closed[key] = version
    return dict(made)


def _whole(made: _Made, commit: str, is_unsure: bool = False) -> Iterator[_Row]:
    role = "recorded" if is_unsure else "wrote"
    yield from (_Row(version, role, commit) for version in made.begun.values())
    yield from (_Row(version, "removed", commit) for version in made.closed.values())


def _of_branch(
    conn: sqlite3.Connection, branch: branches.Traced, made: _Made, cut_off: set[str]
) -> Iterator[_Row]:
    commits, removers = branch.merge.commits, branch.removers
    merge = commits[0]
    for key, version in made.closed.items():
        is_unsure = key not in removers and not cut_off.isdisjoint(commits)
        yield _Row(version, "closed" if is_unsure else "removed", removers.get(key, merge))
    for key, found in branch.credits.items():
        version = made.begun[key]
        # A shallow clone's oldest commit seems to have written all that it has.
        if cut_off & found.shares.keys():
            yield _Row(version, "recorded", merge)
            continue
        chief = max(found.shares, key=found.shares.__getitem__, default=merge)
        yield _Row(version, "wrote", chief)
        others = {*found.shares, *found.lines.values()} - {chief}
        runs = _runs(found.lines, _header_lines(conn, version)) if others else {}
        for commit in others:
            if found.shares[commit] or commit in runs:
                role = "helped" if found.shares[commit] else "touched"
                yield _Row(version, role, commit, json.dumps(runs.get(commit, [])))
        yield from _listing(conn, version, "worded", found.worded, version)
        if found.cut and (others or None in found.cut.values()):
            for (older,) in conn.execute(
                "select version from windows where successor = ?", [version]
            ):
                known = {line: commit for line, commit in found.cut.items() if commit}
                yield from _listing(conn, version, "cut", known, older)
                unknown = dict.fromkeys(found.cut.keys() - known.keys(), merge)
                yield from _listing(conn, version, "lost", unknown, older)


def _listing(
    conn: sqlite3.Connection, version: int, role: str, commits: dict[int, str], lines_of: int
) -> Iterator[_Row]:
    for commit, runs in _runs(commits, _header_lines(conn, lines_of)).items() if commits else ():
        yield _Row(version, role, commit, json.dumps(runs))


def _header_lines(conn: sqlite3.Connection, version: int) -> int:
    (header,) = conn.execute("select header from versions where version = ?", [version]).fetchone()
    return len(words.lines(header))


def _runs(writers: dict[int, str], header_lines: int) -> dict[str, list[tuple[int, int]]]:
    in_body = sorted(at for at in writers if at >= header_lines)
    runs = defaultdict(list)
    for (commit, _), run in groupby(enumerate(in_body), lambda n: (writers[n[1]], n[1] - n[0])):
        lines = [at - header_lines + 1 for _, at in run]
        runs[commit].append((lines[0], lines[-1]))
    return runs


def describe(
    repo: Repository, commits: list[str], mailmap: str
) -> dict[str, tuple[str, str, str | None]]:
    """Each commit's author, subject and co-authors."""
    said = {}
    for start in range(0, len(commits), COMMITS_PER_PROCESS):
        some = repo.commits(commits[start : start + COMMITS_PER_PROCESS], mailmap)
        names = repo.names(sorted({each for raw in some for each in raw.co_authors}), mailmap)
        for raw in some:
            others = dict.fromkeys(names[each] for each in raw.co_authors)
            co_authors = "\n".join(name for name in others if name and name != raw.author)
            said[raw.hash] = raw.author, raw.subject, co_authors or None
    return said
