"""Find what is broken in a store, and say what it does to answers. Nothing is written."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from ..core.errors import OutOfTime
from ..core.instants import FAR_US, SECOND_US
from ..core.windows import chain_order
from ..db.driver import sqlite3
from ..store.state import INDEX_REMEDY, Store, timeouts
from ..text.printing import count
from . import file_check, hash_check, index_check, packed_check

MOST_ROWS_NAMED = 1000
_MOST_SCOPES_NAMED = 10
_HASH_RULE = "wrong_hash"
_FIELDS_RULE = "wrong_fields"
_INDEX_RULE = "fts_out_of_step"
# These read every text. Under a time limit they are made only on a store of this many words.
_SLOW_RULES = (_HASH_RULE, _FIELDS_RULE, "packed", _INDEX_RULE)
MOST_WORDS_READ = 100_000
# The others are chosen by what they usually cost, to take no more of the time limit than this.
_SHARE_OF_THE_LIMIT = 0.5

Index = Literal["compared", "rows_only", "none", "damaged", "unfinished"]
_INDEX_SENTENCES: dict[Index, str] = {
    "compared": "The full-text index was compared with the text.",
    "rows_only": "The full-text index's rows were checked, but not its words.",
    "none": "Search relies on no stored index, so there is no full-text index to compare.",
    "damaged": "The full-text index could not be read, so it was not compared.",
    "unfinished": "The full-text index was not compared.",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    problem: str
    effect: str
    count: int
    ids: list[str]  # the first MOST_ROWS_NAMED


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    unfinished: list[str]  # the kinds that were left out, or that the time limit cut off
    scopes: list[str]  # those that were checked
    versions: int
    open_scopes_only: bool  # the asker would not be shown a restricted scope, if there were one
    index: Index
    covered: str  # all of that, in sentences


@dataclass(frozen=True)
class _Rule:
    kind: str
    problem: str
    effect: str
    # Ids, where {where} narrows `windows w`; or a function that takes that condition.
    find: str | Callable[[Store, str], list[str]]
    per_chain: bool = True
    us_per_version: float = 0  # on a native store and a modest machine


def _cycles(store: Store, where: str) -> list[str]:
    # Every cycle has a pointer that does not lead to a higher number, and few sound stores do.
    rows = store.rows(
        f"""
        select version, successor, id from windows
        where successor is not null and chain in (
            select chain from windows w where successor <= version and {where}
        )
        """
    )
    pointers: dict[int, Any] = {row[0]: row for row in rows}
    ids = []
    while pointers:
        number, row = pointers.popitem()
        path = {number: row[2]}
        while row[1] in pointers:
            row = pointers.pop(row[1])
            path[row[0]] = row[2]
        if row[1] in path:
            ids += list(path.values())[list(path).index(row[1]) :]
    return sorted(ids)


RULES = (
    _Rule(
        "inverted_window",
        "A window ends before it starts.",
        "The version holds at no instant, so snapshots and search never show it.",
        # Without coalesce(), SQLite goes by the index of ends, which is eight times slower.
        "select id from windows w where {where} and coalesce(valid_to, valid_from) < valid_from",
        us_per_version=0.1,
    ),
    _Rule(
        "wrongly_open",
        "A version that has a successor, or was retired, still has an open window.",
        "It shows at every later instant, and can pass for what stands now.",
        """
        select id from windows w where {where} and valid_to is null and valid_from is not null and (
            successor is not null or missing_successor is not null
            or exists (select 1 from retired r where r.version = w.version)
        )
        """,
        us_per_version=0.15,
    ),
    _Rule(
        "overlapping_windows",
        "Two versions of one page hold at the same instant.",
        "Snapshots and search show both; the page shows the newer.",
        f"""
        select id from (
            select id, valid_from, valid_to, lead(valid_from) over by_time as next_start,
                max(coalesce(valid_to, {FAR_US})) over (
                    by_time rows between unbounded preceding and 1 preceding
                ) as earlier_end
            from windows w where {{where}} and valid_from < coalesce(valid_to, {FAR_US})
            window by_time as (partition by chain order by {chain_order("w")})
        ) where earlier_end > valid_from or next_start < coalesce(valid_to, {FAR_US})
        """,
        us_per_version=2.1,
    ),
    _Rule(
        "gap_before_successor",
        "A version ends before its successor starts.",
        "The page shows at no instant in between, and the successor is listed as an addition.",
        """
        select w.id from windows w cross join windows n on n.version = w.successor
        where {where} and n.valid_from > max(w.valid_from, w.valid_to)
        """,
        us_per_version=0.4,
    ),
    _Rule(
        "dangling_pointer",
        "A version names a successor or predecessor that is not in the store.",
        "Its chain stops there, so what replaced it and what stands now are unknown.",
        """
        select id from windows w where {where} and (
            missing_successor is not null
            or successor is not null
                and not exists (select 1 from windows where version = w.successor)
            or exists (select 1 from dangling d where d.version = w.version)
        )
        """,
        us_per_version=0.35,
    ),
    _Rule(
        "fork",
        "A version has two successors, or two versions share one.",
        "The chain branches, so more than one version can stand at once.",
        """
        select w.id from windows w cross join windows o on o.successor = w.successor
        where {where} and o.version != w.version
        union
        select named.id from forks f join windows w on w.version = f.version
        join windows named on named.version in (f.version, f.other, w.successor) where {where}
        """,
        us_per_version=0.15,
    ),
    _Rule(
        "cycle",
        "Successor pointers lead round in a circle.",
        "The chain has no true last version; it is listed in time order.",
        _cycles,
        us_per_version=0.05,
    ),
    _Rule(
        "unreadable_time",
        "A time cannot be read.",
        "With no start or no end, the row shows at no instant.",
        """
        select distinct key from warnings
        where kind = 'time' and scope in (select name from scopes w where {where})
        union
        select id from windows w where {where} and 'text' in (typeof(valid_from), typeof(valid_to))
        """,
        per_chain=False,
        us_per_version=0.1,
    ),
    _Rule(
        "unnamed_row",
        "A row has no key, or no id of its own.",
        "It is skipped, so no answer shows it.",
        """
        select key from warnings
        where kind = 'unnamed' and scope in (select name from scopes w where {where})
        """,
        per_chain=False,
    ),
    _Rule(
        "link_window",
        "An entity link's window differs from its version's.",
        "The entity leg and the text leg find the version at different instants.",
        """
        select distinct w.id from entity_links l cross join windows w on w.version = l.version
        where {where} and (l.valid_from is not w.valid_from or l.valid_to is not w.valid_to)
        order by +w.version
        """,
        per_chain=False,
        us_per_version=1.4,
    ),
    _Rule(
        "totals",
        "The running totals disagree with the windows, which something else must have edited.",
        "Snapshot totals and ranking can be wrong. A copy made with import is counted afresh.",
        index_check.miscounted_scopes,
        per_chain=False,
        us_per_version=0.55,
    ),
    _Rule(
        _HASH_RULE,
        "A version's text does not have the SHA-256 that was recorded for it, or that is gone.",
        "It was altered after it was imported, so do not cite it. Import into a new store.",
        hash_check.mismatches,
        per_chain=False,
    ),
    _Rule(
        _FIELDS_RULE,
        "A version's title, fields, tags, labels or times do not follow from its file and commit.",
        "Something altered them, so do not cite it. Import into a new store.",
        file_check.mismatches,
        per_chain=False,
    ),
    _Rule(
        "packed",
        "The numbers that are kept packed for search disagree with the tables or the index.",
        "Search can be wrong. Empty the tables packed_blocks and packed_extent, and import again.",
        packed_check.out_of_step,
        per_chain=False,
    ),
    _Rule(
        _INDEX_RULE,
        "The full-text index does not match the text.",
        "Search can miss these versions, or find them by words they do not have. "
        "Run migrate again for a table that it indexed, or else FTS5's 'rebuild' command.",
        index_check.out_of_step,
        per_chain=False,
    ),
)
_EXTENTS = {_HASH_RULE: hash_check.covered, _FIELDS_RULE: file_check.covered}


def check(store: Store) -> Report:
    findings, unfinished = [], [rule.kind for rule in RULES]
    recomputed: list[str] = []
    with suppress(OutOfTime):  # the report says which checks did not finish
        for rule in _affordable(store):
            try:
                with timeouts():
                    findings += _apply(store, rule, store.in_scope("w"))
                    recomputed += [_EXTENTS[rule.kind](store)] if rule.kind in _EXTENTS else []
            except sqlite3.DatabaseError as error:
                findings.append(_damage(store, rule, error))
            unfinished.remove(rule.kind)
    if lost := store.layout.lost_index:
        findings.append(_index_damage(lost, "is gone, or cannot be opened"))
    scopes = [scope.name for scope in store.scopes]
    versions = sum(scope.versions for scope in store.scopes)
    index = _index_state(store, findings, unfinished)
    sentences = [_extent(store, scopes, versions), *recomputed, _INDEX_SENTENCES[index]]
    if unfinished:
        sentences.append(
            f"These checks were not made: {', '.join(unfinished)}. "
            "For all of them, run: datasette temporal check DB"
        )
    covered = " ".join(filter(None, sentences))
    return Report(findings, unfinished, scopes, versions, not store.is_for_owner, index, covered)


def _affordable(store: Store) -> list[_Rule]:
    if math.isinf(store.deadline):
        return list(RULES)
    lengths = "select total(max(tokens, 1)) from (select tokens from windows limit :most + 1)"
    is_small = store.value(lengths, most=MOST_WORDS_READ) <= MOST_WORDS_READ
    layout = store.layout
    has_nothing_to_read = not (layout.keeps_tables or (layout.fts and not layout.fts.is_temporary))
    left_us, chosen = (store.deadline - store.started) * SECOND_US * _SHARE_OF_THE_LIMIT, []
    for rule in RULES:
        cost_us = rule.us_per_version * store.size
        if cost_us <= left_us and (is_small or has_nothing_to_read or rule.kind not in _SLOW_RULES):
            chosen.append(rule)
            left_us -= cost_us
    return chosen


def _damage(store: Store, rule: _Rule, error: Exception) -> Finding:
    # SQLite's words can quote a row, which may be one that is out of the asker's sight.
    cause = f" ({error})" if store.sees_everything else ""
    if rule.kind == _INDEX_RULE and store.layout.fts:
        return _index_damage(store.layout.fts.table, f"cannot be read{cause}")
    effect = "That check was not made, and answers can fail. Try SQLite's pragma integrity_check."
    return Finding("damaged", f"The store could not be read for {rule.kind}{cause}.", effect, 0, [])


def _index_damage(table: str, fault: str) -> Finding:
    problem = f"The full-text index {table} {fault}."
    return Finding("fts_damaged", problem, f"Search cannot be relied on. {INDEX_REMEDY}", 0, [])


def _index_state(store: Store, findings: list[Finding], unfinished: list[str]) -> Index:
    if any(finding.kind == "fts_damaged" for finding in findings):
        return "damaged"
    if not store.layout.fts or store.layout.fts.is_temporary:
        return "none"
    if _INDEX_RULE in unfinished:
        return "unfinished"
    return "compared" if store.layout.fts.source else "rows_only"


def _extent(store: Store, scopes: list[str], versions: int) -> str:
    names = scopes[:_MOST_SCOPES_NAMED] + ["…"] * (len(scopes) > _MOST_SCOPES_NAMED)
    listed = f" ({', '.join(names)})" if names else ""
    sentences = [
        f"This covers {count(versions, 'version')} in {count(len(scopes), 'scope')}{listed}."
    ]
    if others := len(store.visible_scopes) - len(scopes):
        sentences.append(f"It leaves out {count(others, 'other scope')}.")
    if not store.is_for_owner:
        sentences.append("Only open scopes were checked; the owner's check covers any others.")
    return " ".join(sentences)


def in_chain(store: Store, chain: int) -> list[Finding]:
    rules = (rule for rule in RULES if rule.per_chain)
    return [finding for rule in rules for finding in _apply(store, rule, f"w.chain = {chain}")]


def _apply(store: Store, rule: _Rule, where: str) -> list[Finding]:
    find = rule.find
    ids = store.column(find.format(where=where)) if isinstance(find, str) else find(store, where)
    if not ids:
        return []
    return [Finding(rule.kind, rule.problem, rule.effect, len(ids), ids[:MOST_ROWS_NAMED])]
