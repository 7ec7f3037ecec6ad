"""Import a repository's first-parent line."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice, tee
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.errors import TemporalError
from ..core.instants import DAY_US, SECOND_US, iso, now_us
from ..db.driver import sqlite3
from ..db.progress import tracked
from . import catch_up, crediting, edits, habitats, markdown, repository, writer
from .events import Change, Commit, Event
from .repository import COMMITS_PER_PROCESS, Difference, RawCommit, Repository, Step, steps_of
from .spool import spooled
from .target import open_native

_Trees = Iterator[list[Difference]]  # what each commit changed


def import_git(source: Path, store: Path, scope: str, ref: str | None, path: str) -> writer.Outcome:
    directory = repository.git_dir(source)
    assert directory
    with TemporaryDirectory() as scratch:
        repo = Repository(directory, Path(scratch))
        head = _head(repo, source, ref)
        if path and not repo.ever_had(head, f"{path}/"):
            raise TemporalError(f"No commit has a folder {path}, so --path would import nothing.")
        with open_native(store, create=True) as conn:
            return _import(conn, repo, source, scope, head, path)


def _head(repo: Repository, source: Path, ref: str | None) -> str:
    if ref:
        names = (f"refs/{kind}/{ref}" for kind in ("heads", "remotes", "tags"))
        meanings = {name: commit for name in names if (commit := repo.resolve(name))}
        if len(set(meanings.values())) > 1:
            raise TemporalError(
                f"{ref!r} is ambiguous in {source}: a branch and a tag, or two branches, have that "
                f"name. Give --ref one of: {', '.join(meanings)}."
            )
    if head := repo.resolve(ref or "HEAD"):
        return head
    if not (known := repo.branches()):
        raise TemporalError(f"The repository {source} has no commits yet.")
    raise TemporalError(
        f"{ref or 'HEAD'!r} names no commit in {source}. Give --ref one of: {', '.join(known)}."
    )


def _import(
    conn: sqlite3.Connection, repo: Repository, folder: Path, scope: str, head: str, path: str
) -> writer.Outcome:
    before = writer.progress(conn, scope)
    new, notices = _new_commits(conn, repo, scope, head, before)
    # A repository is known by its history, so any clone of it is the same source.
    name = folder.resolve().name
    source = writer.Source("git", name, before.source.identity if before.source else new[0], path)
    writer.require_same_source(before, source, scope)
    steps = steps_of(new, before.last_hash)
    # Comparing trees is most of git's work in a large repository, so it is done only once.
    with (
        closing(repo.differences(steps, path)) as compared,
        spooled(tracked(compared, len(steps), "Trees") if steps else ()) as trees,
    ):
        # Release 0.1.0 kept no such row, and did not look for a vault.
        looked = "select 1 from repositories join scopes using (scope) where name = ?"
        since = before.last_hash if conn.execute(looked, [scope]).fetchone() else None
        unseen = trees()
        if since != before.last_hash:
            unseen = repo.differences(steps_of(repo.first_parent_line(head), None), path)
        found = habitats.of_repository(repo, folder, path, head, since, unseen)
        missed = catch_up.events(conn, repo, scope, before, path)
        with closing(missed), closing(_events(repo, steps, trees(), before, path)) as events:
            outcome = writer.write(conn, scope, source, chain(missed, events), found)
    recredited, problems = crediting.credit(conn, repo, scope, before.last_hash)
    notices += problems
    if not before.source and not outcome.versions:
        notices.append("No commit so far has a file ending in .md, .markdown or .mdx.")
    if before.source and repo.resolve(f"{source.identity}^"):
        notices.append(
            "The repository now has older history than this store, which began from a shallow "
            "clone. The past cannot be added to: import into a new store, or another --scope."
        )
    if repo.has_substitute_history():
        notices.append(
            "The repository has replace refs or grafts, which were ignored: the store holds the "
            "commits as they were made, and git log may show another history. To record that "
            "one, make it permanent in a spare clone with git filter-repo, and import the clone."
        )
    return replace(outcome, notices=outcome.notices + notices, recredited=recredited)


def _new_commits(
    conn: sqlite3.Connection, repo: Repository, scope: str, head: str, before: writer.Progress
) -> tuple[list[str], list[str]]:
    """The commits still to import, and anything to tell the user about that."""
    if head == before.last_hash:
        return [], []
    line = repo.first_parent_line(head)
    if not before.source or not before.last_hash:
        return line, []
    if before.last_hash in line:
        return line[line.index(before.last_hash) + 1 :], []
    if _is_recorded(conn, scope, head):
        return [], ["The store already goes past that commit."]
    raise _diverged(conn, repo, scope, line, before.last_hash)


def _is_recorded(conn: sqlite3.Connection, scope: str, commit: str) -> bool:
    found = "select 1 from commits join scopes using (scope) where hash = ? and name = ?"
    return conn.execute(found, [commit, scope]).fetchone() is not None


def _diverged(
    conn: sqlite3.Connection, repo: Repository, scope: str, line: list[str], last_hash: str
) -> TemporalError:
    last = f"the last commit imported, {last_hash[:12]}"
    if repo.is_ancestor(last_hash, line[-1]):
        cause = (
            f"The first-parent line was rewritten: a merge, such as git pull makes, has put "
            f"{last}, on a side branch."
        )
    elif any(_is_recorded(conn, scope, commit) for commit in line):
        cause = f"The history was rewritten, or this is another branch: it lacks {last}."
    elif repo.is_cut_off(line[0]):
        cause = f"This shallow clone does not reach back to {last}; run git fetch --unshallow."
    else:
        cause = (
            f"The scope {scope!r} holds another source, or its history was rewritten from the "
            "first commit: the two share no commit."
        )
    return TemporalError(
        f"{cause} Answers already cited must not change, so nothing was imported. "
        "To keep both, use another --scope or a new store."
    )


def _events(
    repo: Repository, steps: list[Step], trees: _Trees, before: writer.Progress, path: str
) -> Generator[Event, None, None]:
    parent_at, now = before.last_at_us, now_us()
    with closing(_commits(repo, steps, trees, path)) as commits:
        for raw, changes in tracked(commits, len(steps), "Commits") if steps else ():
            at, warning = _date(raw, parent_at, now)
            if parent_at is None and repo.is_cut_off(raw.hash):
                warning = (
                    f"This is a shallow clone: its history begins at commit {raw.hash[:12]}, "
                    f"{iso(at)}, and pages shown as added then may be older."
                )
            yield Commit(at, raw.hash, raw.hash, raw.author, raw.subject, warning)
            yield from changes
            parent_at = at


def _commits(
    repo: Repository, steps: list[Step], trees: _Trees, path: str
) -> Generator[tuple[RawCommit, Iterator[Change]], None, None]:
    """Each commit with its changes, which must be read before the next is taken."""
    for start in range(0, len(steps), COMMITS_PER_PROCESS):
        stretch = steps[start : start + COMMITS_PER_PROCESS]
        line = [commit for commit, _ in stretch]
        with closing(edits.of_trees(repo, stretch, islice(trees, len(line)), path)) as planned:
            due, ahead = tee(planned)
            files = (edit.file for made in ahead for edit in made if edit.file)
            with closing(repo.contents(files, markdown.MOST_BYTES)) as contents:
                for raw, made in zip(repo.commits(line), due, strict=True):
                    yield raw, (edit.read(contents) for edit in made)


def _date(commit: RawCommit, parent_at: int | None, now: int) -> tuple[int, str | None]:
    at = None if commit.committed_s is None else commit.committed_s * SECOND_US
    if at is None:
        fault = "has no readable date"
    elif at > now + DAY_US:
        fault = "is dated more than a day in the future"
    elif parent_at is not None and at < parent_at:
        fault = f"is dated {iso(at)}, before its parent"
    else:
        return at, None
    at, whose = (now, "the import's") if parent_at is None else (parent_at, "its parent's")
    return at, f"Commit {commit.hash[:12]} {fault}, so it takes {whose} time, {iso(at)}."
