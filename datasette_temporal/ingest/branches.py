"""The commits that each merge brought in, and which of them wrote what it recorded."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import accumulate, groupby, islice
from typing import NamedTuple

from ..text import lineage, words
from . import edits, markdown
from .events import text_of
from .moves import Move
from .repository import Difference, Entry, Reader, Repository, Step
from .second_process import SecondProcess

Parents = Mapping[str, list[str]]
_REMEMBERED_FILES = 8
_WORK_PER_LOT = 400  # in commits and pages
# These are traced sooner than a process starts.
_LOTS_TRACED_HERE = 2


def brought_in(parents: Parents, line: Iterable[str]) -> dict[str, list[str]]:
    """By merge, its commits. `parents` has children first, and so does each list."""
    order = {commit: place for place, commit in enumerate(parents)}
    unclaimed, found = set(parents), {}
    for commit in line:
        unclaimed.discard(commit)
        brought, due = [], parents[commit][1:]
        while due:
            if (each := due.pop()) in unclaimed:
                unclaimed.remove(each)
                brought.append(each)
                due += parents[each]
        if brought:
            found[commit] = sorted(brought, key=order.__getitem__)
    return found


@dataclass
class Credit:
    """For one version. Lines are the file's, from 0."""

    shares: Counter[str] = field(default_factory=Counter)  # how much each commit did
    lines: dict[int, str] = field(default_factory=dict)
    # Who wrote the words of a line that another then marked up or linked anew.
    worded: dict[int, str] = field(default_factory=dict)
    # By line of the file that it replaced, who took that away. None where that cannot be told.
    cut: dict[int, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class _Trace:
    """A version's new lines, on their way back through the branch."""

    key: str
    file: Entry
    before: Entry | None  # what it replaced
    # Where each stands in `file`. None until the files have been read, which is seldom needed.
    lines: dict[int, set[int]] | None = None
    # Who answers for lines that prove older than the branch: the merge, or whoever moved them.
    restorer: str = ""
    # The lines of `before` that are gone, and were so already in `file`.
    missing: frozenset[int] = frozenset()


class Branch:
    def __init__(
        self,
        commits: list[str],
        parents: Parents,
        differences: Mapping[Step, list[Difference]],
        read: Reader,
    ) -> None:
        """`commits` begins with the merge."""
        self.commits, self.parents, self.read = commits, parents, read
        self.changed = {
            step: {new.path: (old, new) for old, new in found}
            for step, found in differences.items()
        }
        self.moves: dict[Step, dict[str, Move]] = {}
        self.found: dict[str, Credit] = {}
        self.lengths: dict[str, list[int]] = {}  # of each line that is new, and 0 for the others
        self.retouchers: dict[str, dict[int, str]] = defaultdict(dict)
        self.lines_of = lru_cache(_REMEMBERED_FILES)(self._lines_of)
        self.sources = lru_cache(_REMEMBERED_FILES)(self._sources)

    def removers(self) -> dict[str, str]:
        """By key, the last commit that took the page away, or else changed it."""
        found: dict[str, str] = {}
        for commit in reversed(self.commits):
            if len(self.parents[commit]) == 1:
                changed = self.changed[commit, self.parents[commit][0]].values()
                found |= {old.path: commit for old, _ in changed if edits.is_page(old)}
        return found

    def credits(self, old_keys: Mapping[str, str]) -> dict[str, Credit]:
        """For the pages that the merge recorded, given the key that each had before."""
        merge = self.commits[0]
        recorded = self.changed[merge, self.parents[merge][0]]
        self.found = {key: Credit() for key in old_keys if key in recorded}
        # By commit and by path, what may yet be its work.
        due: dict[str, dict[str, list[_Trace]]] = defaultdict(lambda: defaultdict(list))
        for key in self.found:
            before = recorded.get(old_keys[key], recorded[key])[0]
            trace = _Trace(key, recorded[key][1], before if edits.is_page(before) else None)
            due[merge][key].append(replace(trace, restorer=merge))
        for commit in self.commits:
            if traces := due.pop(commit, None):
                self._hand_back(commit, traces, due)
        for older in due.values():
            for trace in (trace for traces in older.values() for trace in traces):
                self._settle(self._opened(trace), trace.restorer, has_written=False)
        for key, credit in self.found.items():
            for line, commit in self.retouchers.pop(key, {}).items():
                writer = credit.lines.get(line, "")
                if credit.shares[writer]:
                    credit.worded[line] = writer
                credit.lines[line] = commit
                credit.shares[commit] += 1 if line in credit.worded else self.lengths[key][line]
        return self.found

    def _hand_back(
        self, commit: str, traces: dict[str, list[_Trace]], due: dict[str, dict[str, list[_Trace]]]
    ) -> None:
        parents = self.parents[commit]
        changed = self.changed[commit, parents[0] if parents else None]
        touched = [(path, traces.pop(path)) for path in changed if path in traces]
        if traces and parents[0] not in due:
            due[parents[0]] = traces  # in one move, or a long branch would cost commits × pages
        else:
            for path, untouched in traces.items():
                due[parents[0]][path] += untouched
        for path, each in touched:
            for trace in _joined(each):
                for parent, older in self._passed_on(commit, path, trace):
                    due[parent][older.file.path].append(older)

    def _passed_on(self, commit: str, path: str, trace: _Trace) -> Iterator[tuple[str, _Trace]]:
        """As in git blame: all to a parent with the same file, or else to each what it has."""
        parents = self.parents[commit]
        for parent in parents:
            if path not in self.changed[commit, parent]:
                yield parent, trace
                return
        credit, removed = self.found[trace.key], None
        # What the merge's first parent has is not new, so it is not traced.
        for parent in parents[commit == self.commits[0] :]:
            file = self._older(commit, parent, path)
            if not file or (trace.lines is None and _same(file, trace.before)):
                continue
            trace = self._opened(trace)
            assert trace.lines is not None
            old, new = self.lines_of(file), self.lines_of(trace.file)
            found = self.sources(file, trace.file)
            sources = found.lines if len(parents) == 1 else found.untouched()
            passed, stay = defaultdict[int, set[int]](set), {}
            for at, final in trace.lines.items():
                for source in sources.get(at, ()):
                    passed[source] |= final
                if at not in sources:
                    stay[at] = final
                elif at in found.retouched:
                    for line in final - credit.lines.keys():
                        self.retouchers[trace.key].setdefault(line, commit)
            held = self._still_held(trace, file)
            missing = trace.missing - held.keys()
            taken = _taken_for_good(found, new, trace.lines, held)
            removed = taken if removed is None else {n: removed[n] for n in removed if n in taken}
            adds_nothing = not any(self.lengths[trace.key])
            if len(parents) == 1 and (adds_nothing or trace.missing):
                kept = found.kept()
                lost = sum(len(old[at].strip()) for at in range(len(old)) if at not in kept)
                credit.shares[commit] += lost if adds_nothing else bool(lost)
            if passed or missing or adds_nothing:
                is_move = file.path != path and len(parents) == 1
                restorer = commit if is_move else trace.restorer
                yield parent, _Trace(trace.key, file, trace.before, passed, restorer, missing)
            trace = replace(trace, lines=stay)
        for line, is_sure in (removed or {}).items():
            if is_sure and not credit.cut[line]:
                credit.cut[line] = commit
                credit.shares[commit] += 1
        self._settle(trace, commit, has_written=True)

    def _still_held(self, trace: _Trace, older: Entry) -> dict[int, int]:
        """Where in an older file the missing lines stand."""
        if not (trace.missing and trace.before):
            return {}
        if _same(older, trace.before):
            return {line: line for line in trace.missing}
        sources = self.sources(trace.before, older).lines
        return {line: at for at in sources for line in sources[at] if line in trace.missing}

    def _older(self, commit: str, parent: str, path: str) -> Entry | None:
        changed = self.changed[commit, parent]
        if changed[path][0].kind == "file":
            return changed[path][0]
        if (commit, parent) not in self.moves:
            self.moves[commit, parent] = edits.moves_in(list(changed.values()), self.read, dict)
        move = self.moves[commit, parent].get(path)
        return changed[move.old_key][0] if move else None

    def _opened(self, trace: _Trace) -> _Trace:
        if trace.lines is not None:
            return trace
        new = self.lines_of(trace.file)
        old = self.lines_of(trace.before) if trace.before else []
        sources = self.sources(trace.before, trace.file)
        kept, held = sources.untouched(), sources.kept()
        self.lengths[trace.key] = [len(x.strip()) * (at not in kept) for at, x in enumerate(new)]
        missing = frozenset(at for at, line in enumerate(old) if line.strip() and at not in held)
        self.found[trace.key].cut = dict.fromkeys(missing)
        lines = {at: {at} for at in range(len(new)) if at not in kept}
        return replace(trace, lines=lines, missing=missing)

    def _settle(self, trace: _Trace, commit: str, has_written: bool) -> None:
        credit = self.found[trace.key]
        if trace.lines is None:
            credit.shares[commit] += 1
            return
        # A line that was wrapped from several is the work of the last to write any of it.
        for line in set().union(*trace.lines.values()) - credit.lines.keys():
            length = self.lengths[trace.key][line]
            if has_written or length:
                credit.lines[line] = commit
                credit.shares[commit] += length * has_written

    def _sources(self, old: Entry | None, new: Entry) -> lineage.Sources:
        return lineage.sources(self.lines_of(old) if old else [], self.lines_of(new))

    def _lines_of(self, file: Entry) -> list[str]:
        (content,) = self.read([file])
        return words.lines(text_of(*content))


def _taken_for_good(
    sources: lineage.Sources, new: list[str], lasting: Container[int], held: dict[int, int]
) -> dict[int, bool]:
    """For each line, whether all that took its place lasted, or its words may have gone later."""
    anchors = sorted((lines[0], at) for at, lines in sources.lines.items() if new[at].strip())
    edges = [-1, *(at for _, at in anchors), len(new)]

    @cache
    def has_lasted(gap: int) -> bool:
        return all(
            at in lasting or not new[at].strip() for at in range(edges[gap] + 1, edges[gap + 1])
        )

    return {line: has_lasted(bisect_left(anchors, (at, 0))) for line, at in held.items()}


def _same(file: Entry, other: Entry | None) -> bool:
    return other is not None and file.blob == other.blob


def _joined(traces: list[_Trace]) -> Iterable[_Trace]:
    """Parts of one version that came by several ways go on together."""
    found: dict[str, _Trace] = {}
    for trace in traces:
        first = found.setdefault(trace.key, trace)
        if first is not trace and first.lines is not None:
            found[trace.key] = replace(first, missing=first.missing | trace.missing)
            for at, final in (trace.lines or {}).items():
                first.lines[at] = first.lines.get(at, set()) | final
    return found.values()


class Merge(NamedTuple):
    commits: list[str]  # itself, and then those that it brought in
    old_keys: dict[str, str]  # by the key of each page that it recorded
    removes_a_page: bool


class Traced(NamedTuple):
    merge: Merge
    removers: dict[str, str]
    credits: dict[str, Credit]


def trace(
    repo: Repository, parents: Parents, merges: list[Merge], second: SecondProcess
) -> Iterator[Traced]:
    """In order. This process works from the first and the other from the last, till they meet."""
    lots = list(_lots(merges))
    offers = {
        at: second.submit(_trace, repo, _parents_in(lots[at], parents), lots[at])
        for at in reversed(range(_LOTS_TRACED_HERE, len(lots)))
    }
    for at, lot in enumerate(lots):
        offer = offers.pop(at, None)
        yield from offer.result() if offer and not offer.cancel() else _trace(repo, parents, lot)


def _lots(merges: list[Merge]) -> Iterator[list[Merge]]:
    work = accumulate(len(merge.commits) + len(merge.old_keys) for merge in merges)
    for _, lot in groupby(zip(work, merges, strict=True), lambda pair: pair[0] // _WORK_PER_LOT):
        yield [merge for _, merge in lot]


def _parents_in(merges: list[Merge], parents: Parents) -> Parents:
    return {commit: parents[commit] for merge in merges for commit in merge.commits}


def _trace(repo: Repository, parents: Parents, merges: list[Merge]) -> list[Traced]:
    def steps_to(commit: str) -> list[Step]:
        return [(commit, older) for older in parents[commit]] or [(commit, None)]

    steps = [[step for commit in merge.commits for step in steps_to(commit)] for merge in merges]
    # The whole tree, since a page may have been drafted outside the folder that is imported.
    trees = repo.differences([step for each in steps for step in each], "")
    found = []
    with closing(trees), repo.reader(markdown.MOST_BYTES) as reader:
        for merge, own in zip(merges, steps, strict=True):
            differences = dict(zip(own, islice(trees, len(own)), strict=True))
            branch = Branch(merge.commits, parents, differences, reader)
            removers = branch.removers() if merge.removes_a_page else {}
            found.append(Traced(merge, removers, branch.credits(merge.old_keys)))
    return found
