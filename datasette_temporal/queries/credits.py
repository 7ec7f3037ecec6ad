"""Who wrote a version and its lines, as against who recorded it.

A credit gives a commit one of these roles in a version:

    wrote     most of what is new in it, and every new line that no other credit lists
    helped    some of what is new in it, or took something away
    worded    lines that another commit then marked up or linked anew
    cut       lines of the version before it
    lost      lines of the version before it, and who took them away could not be told
    touched   only blank lines, or lines that it brought back
    recorded  it, and who wrote it could not be told
    removed   it
    closed    it, and who removed it could not be told
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ..core.model import Origin, Version
from ..store.state import Store

MAY_BE_MERGER = (
    "Who wrote some versions is not recorded. Their author is whoever made the commit that "
    "recorded them, who may only have merged them. Importing a full clone fills in the writers."
)


class Credit(NamedTuple):
    role: str
    lines: str | None
    commit: str
    author: str | None
    subject: str | None
    co_authors: str | None


def of_versions(store: Store, numbers: Iterable[int]) -> dict[int, list[Credit]]:
    found = defaultdict(list)
    for version, *credit in store.rows(
        """
        select c.version, c.role, c.lines, w.hash, w.author, w.subject, w.co_authors
        from json_each(:numbers) cross join credits c on c.version = value
        cross join writers w on w.writer = c.writer order by c.writer
        """,
        numbers=json.dumps(list(numbers)),
    ):
        found[version].append(Credit(*credit))
    return found


def are_lacking(store: Store) -> bool:
    return bool(
        store.value(f"""
            select exists (
                select 1 from commits c left join repositories g using (scope)
                where hash not null and number > coalesce(g.credited_to, 0)
                    and {store.in_scope("c")}
            ) or exists (
                select 1 from credits cross join windows w using (version)
                where role in ('recorded', 'closed') and {store.in_scope("w")}
            )
        """)
    )


def recording(commit: str | None, author: str | None, subject: str | None, *repo: Any) -> Origin:
    """A commit's own origin. `repo` is whether its writers were looked for, and its forge."""
    is_credited, forge = repo
    return Origin(
        commit=commit,
        author=author,
        subject=subject,
        written_in=commit if is_credited else None,
        commit_url=forge and commit and forge + commit,
        may_be_merger=bool(commit and not is_credited),
    )


def of_version(recorded: Origin, credits: list[Credit]) -> Origin:
    helpers = [credit for credit in credits if credit.role == "helped"]
    return _by_role(recorded, credits, "wrote", "recorded", helpers)


def of_removal(recorded: Origin, credits: list[Credit]) -> Origin:
    return _by_role(recorded, credits, "removed", "closed", [])


def _by_role(
    recorded: Origin, credits: list[Credit], sure: str, unsure: str, helpers: list[Credit]
) -> Origin:
    for credit in credits:
        if credit.role == sure:
            return _written(recorded, credit, *helpers)
        if credit.role == unsure:
            return replace(recorded, written_in=None, may_be_merger=True)
    return recorded


def _written(recorded: Origin, chief: Credit, *helpers: Credit) -> Origin:
    names = (
        name
        for credit in (chief, *helpers)
        for name in (credit.author, *(credit.co_authors or "").split("\n"))
    )
    return replace(
        recorded,
        author=chief.author,
        subject=chief.subject,
        co_authors=sorted({name for name in names if name and name != chief.author}),
        merged_by=None if chief.commit == recorded.commit else recorded.author,
        written_in=chief.commit,
    )


class Lines:
    """The origins of the lines that one version brought. Each `commit` is the one that wrote.

    Lines are the body's, from 1.
    """

    def __init__(self, of_version: Origin, credits: list[Credit]) -> None:
        self.usual = self._of_version = of_version
        self.is_shared = len(credits) > 1
        self._listed: dict[str, dict[int, Origin]] = defaultdict(dict)
        for credit in credits:
            recorded = replace(of_version, author=of_version.merged_by or of_version.author)
            origin = _at_writing(_written(recorded, credit))
            if credit.role == "wrote":
                self.usual = origin
            listed = self._listed["helped" if credit.role == "touched" else credit.role]
            for first, last in json.loads(credit.lines or "[]"):
                listed |= dict.fromkeys(range(first, last + 1), origin)

    def origin(self, line: int) -> Origin:
        return self._listed["helped"].get(line, self.usual)

    def writers(self, lines: Iterable[int]) -> list[Origin]:
        """Of their words, the chief first. There is always one."""
        found = (self._listed["worded"].get(line) or self.origin(line) for line in lines)
        return _by_share(found) or [self.usual]

    def removers(self, lines: Collection[int]) -> list[Origin]:
        """Of these lines of the version before. One with no author if that cannot be told."""
        if not self.is_shared:
            return [self.usual]
        cut, lost = self._listed["cut"], self._listed["lost"]
        found = _by_share(cut[line] for line in lines if line in cut)
        nobody = Origin(commit=self._of_version.commit, commit_url=self._of_version.commit_url)
        return found if found and lost.keys().isdisjoint(lines) else [nobody]


def _by_share(origins: Iterable[Origin]) -> list[Origin]:
    return [origin for origin, _ in Counter(origins).most_common()]


def _at_writing(origin: Origin) -> Origin:
    return replace(origin, commit=origin.written_in, commit_url=origin.written_url)


def of_lines(store: Store, version: Version) -> Lines:
    return Lines(version.origin, of_versions(store, [version.number])[version.number])


def together(origins: list[Origin]) -> Origin:
    """The first, with the others as its co-authors."""
    names = dict.fromkeys(name for each in origins for name in (each.author, *each.co_authors))
    return replace(origins[0], co_authors=[n for n in names if n and n != origins[0].author])
