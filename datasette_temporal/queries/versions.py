"""Find versions by number, id or key, and read their text."""

import hashlib
import json
import re
import uuid
from collections.abc import Collection, Generator, Iterable
from contextlib import closing
from typing import Any
from urllib.parse import quote_plus

from ..core.errors import Missing, TemporalError
from ..core.instants import Instant, iso
from ..core.model import Document, InferredMove, Version
from ..core.windows import chain_order, ending_by, holds
from ..store.state import Store
from ..text import diffs, names
from ..text.fields import json_object
from ..text.links import stem_hash
from . import credits, purges

# Over `windows w`, the arguments of `credits.recording` and the tables that they come from.
_RECORDING = (
    "c.hash, coalesce(d.author, c.author), c.subject, c.number <= g.credited_to, g.commit_url"
)
_WANTED = """
    json_each(:numbers) wanted
    cross join windows w on w.version = wanted.value
    cross join documents d on d.version = w.version
    left join commits c on c.number = w.recorded_by
    left join repositories g on g.scope = w.scope
"""
_VERSIONS = f"""
    select w.version, w.chain, w.successor, w.tokens, w.id, w.key, s.name, d.title,
        w.valid_from, w.valid_to, {ending_by("w")}, coalesce(n.id, w.missing_successor),
        w.end_unknown, w.expires_at, w.archived_at, w.edited_at,
        (
            select json_group_array(e.name) from entity_links l
            join entities e on e.entity = l.entity where l.version = w.version
        ),
        {_RECORDING},
        r.hash, r.author, r.subject, r.number <= g.credited_to, g.commit_url, m.version, m.kept
    from {_WANTED}
    cross join scopes s on s.scope = w.scope
    left join windows n on n.version = w.successor
    left join commits r on r.number = w.retracted_by
    left join moves m on m.version = w.version
"""


def load(store: Store, numbers: Iterable[int | None]) -> dict[int | None, Version]:
    """The versions with these numbers, in the same order. None has none. No text is read."""
    wanted = [number for number in dict.fromkeys(numbers) if number is not None]
    rows = store.rows(_VERSIONS, numbers=json.dumps(wanted), now=store.now_us) if wanted else []
    found = {row[0]: row for row in rows}
    from_git = [row[0] for row in rows if row[17] or row[22]]
    credited = credits.of_versions(store, from_git) if from_git else {}
    present = store.in_time(number for number in wanted if number in found)
    return {n: _version(store, found[n], credited.get(n, [])) for n in present}


def load_one(store: Store, number: int) -> Version:
    return load(store, [number])[number]


def authorship(
    store: Store, numbers: Collection[int]
) -> dict[int, tuple[str, Instant | None, credits.Lines]]:
    """Each version's id and start, and who wrote its lines, at a third of the cost of `load`."""
    credited = credits.of_versions(store, numbers)
    rows = store.rows(
        f"select w.version, w.id, w.valid_from, {_RECORDING} from {_WANTED}",
        numbers=json.dumps(list(numbers)),
    )
    found = {}
    for number, version_id, start, *recording in store.in_time(rows):
        own = credited.get(number, [])
        origin = credits.of_version(credits.recording(*recording), own)
        found[number] = version_id, Instant.or_none(start), credits.Lines(origin, own)
    return found


def _version(store: Store, row: Any, credited: list[credits.Credit]) -> Version:
    number, chain, successor, tokens, version_id, key, scope, title, start, end = row[:10]
    ending, superseded_by, end_unknown, expires_at, archived_at, edited_at, tags = row[10:17]
    is_move, kept = row[27:29]
    return Version(
        id=version_id,
        key=key,
        scope=scope,
        title=" ".join(title.split()),
        valid_from=Instant.or_none(start),
        valid_to=Instant.or_none(end),
        superseded_by=superseded_by,
        ending=ending,
        end_unknown=bool(end_unknown),
        entities=sorted(json.loads(tags)),
        expires_at=Instant.or_none(expires_at),
        archived_at=Instant.or_none(archived_at),
        possibly_edited_in_place_at=Instant.or_none(edited_at),
        **vars(credits.of_version(credits.recording(*row[17:22]), credited)),
        inferred_move=InferredMove(kept) if is_move else None,
        url=f"{store.home}/page?id={quote_plus(version_id, safe=':/')}",
        number=number,
        chain=chain,
        successor=successor,
        tokens=tokens,
        valid_from_us=start,
        valid_to_us=end,
        retracted_by=credits.of_removal(credits.recording(*row[22:27]), credited),
        is_named=not store.layout.keys_are_ids,
        is_planned=start is not None and start > store.now_us,
    )


def authorities(store: Store, numbers: list[int]) -> dict[int, float]:
    return dict(
        store.rows(
            """
            select d.version, d.authority
            from json_each(:numbers) cross join documents d on d.version = value
            """,
            numbers=json.dumps(numbers),
        )
    )


def text(store: Store, number: int) -> tuple[str, str]:
    """A version's header and body."""
    store.check_time()
    header, body = store.row("select header, body from documents where version = :v", v=number)
    return header, body


def header(store: Store, number: int) -> str:
    return str(store.value("select header from documents where version = :v", v=number))


def frontmatter(store: Store, number: int) -> dict[str, Any]:
    return json_object(
        store.value("select frontmatter from documents where version = :v", v=number)
    )


def field_changes(store: Store, old: int, new: int) -> list[diffs.FieldChange]:
    return diffs.field_changes(frontmatter(store, old), frontmatter(store, new))


def file_sha256(store: Store, number: int) -> str | None:
    """None where the version was never a file."""
    return store.value("select sha256 from documents where version = :v", v=number)


def sha256(store: Store, number: int, body: str | None = None) -> str:
    """Of the imported file's bytes, or else of the body, which the caller may have at hand."""
    if recorded := file_sha256(store, number):
        return recorded
    return hashlib.sha256((text(store, number)[1] if body is None else body).encode()).hexdigest()


def document(store: Store, number: int) -> Document:
    header, body = text(store, number)
    fields, digest = frontmatter(store, number), sha256(store, number, body)
    return Document(header=header, body=body, frontmatter=fields, sha256=digest)


def by_id(store: Store, version_id: str) -> Version:
    spellings = [version_id, version_id.strip(), version_id.strip().lower()]
    if re.fullmatch("[0-9a-f]{32}", spellings[-1]):
        spellings.append(str(uuid.UUID(spellings[-1])))
    for spelling in dict.fromkeys(spellings):
        number = store.value(
            f"select version from windows w where id = :id and {store.in_scope('w')}", id=spelling
        )
        if number is not None:
            return load_one(store, number)
    raise Missing(f"There is no version with the id {version_id!r}.")


def by_key(store: Store, key: str, as_of: int) -> Version:
    """The version that held `key` at the instant, else the last that did."""
    tidy = names.tidy_path(key)
    for spelling in dict.fromkeys((key, tidy)):
        if rows := _holders(store, spelling, as_of):
            rivals = [row for row in rows if row[1] == rows[0][1]]
            found = list(load(store, [row[0] for row in rivals]).values())
            if len(found) > 1:
                scopes = ", ".join(sorted(version.scope for version in found))
                raise TemporalError(f"{key!r} is in several scopes. Add scope= one of: {scopes}.")
            return found[0]
    similar = store.column(
        f"select distinct key from windows w where stem = :stem and {store.in_scope('w')} limit 5",
        stem=stem_hash(tidy),
    )
    hint = f" Did you mean {' or '.join(map(repr, similar))}?" if similar else ""
    raise Missing(
        purges.qualified(store, f"No page has ever been recorded under the key {key!r}.") + hint
    )


def _holders(store: Store, key: str, as_of: int) -> list[Any]:
    """Each scope's best version for the key, and whether it holds; those that do come first."""
    return store.rows(
        f"""
        select version, held from (
            select version, coalesce({holds("w")}, 0) as held, row_number() over (
                partition by scope
                order by {holds("w")} desc, {holds("w")} and key = :key desc,
                    valid_from <= :as_of desc, valid_from desc, version desc
            ) as place
            from windows w where stem in (:stem, :old_stem) and {store.in_scope("w")}
                and (key = :key or {names.composed_sql("key")} = :composed)
        )
        where place = 1 order by held desc
        """,
        key=key,
        composed=names.composed(key),
        stem=stem_hash(key),
        old_stem=stem_hash(f"{key}.md"),  # release 0.1.0 took .mdx for part of the name
        as_of=as_of,
    )


def page_at(store: Store, key: str, as_of: int) -> Version:
    """What stood under `key` at the instant. Raises Missing, with the cause, if nothing did."""
    known = by_key(store, key, as_of)
    held = known if known.holds(as_of) else in_chain_at(store, known.chain, as_of)
    if held and (held is known or store.layout.keys_are_ids):
        return held
    if held:
        cause = f"that page was at {held.key!r} then"
    elif known.valid_from_us is None or known.valid_from_us > as_of:
        first = store.value("select min(valid_from) from windows where chain = :c", c=known.chain)
        cause = (
            f"that page was first recorded at {iso(first)}" if first else "its time is unreadable"
        )
    elif known.end_unknown or known.valid_to_us is None:
        cause = f"it was {known.ending}, with its end unknown"
    elif known.ending == "unreadable":
        cause = f"it was still there at {iso(known.valid_to_us)}, but unreadable from then"
    else:
        cause = f"it was {known.ending} at {iso(known.valid_to_us)}"
    raise NotHeld(
        f"Nothing was recorded under {key!r} at {iso(as_of)}: {cause}.", known, as_of, held
    )


class NotHeld(Missing):
    """The key is known, but nothing stood under it at the instant."""

    def __init__(self, message: str, nearest: Version, as_of: int, held: Version | None) -> None:
        super().__init__(message)
        self.nearest, self.as_of = nearest, as_of
        self.held = held  # the same page then, under another key


def chain_numbers(store: Store, chain: int) -> list[int]:
    oldest_first = f"select version from windows w where chain = :chain order by {chain_order('w')}"
    return store.column(oldest_first, chain=chain)


def in_chain_at(store: Store, chain: int, as_of: int) -> Version | None:
    number = _newest_in_chain(store, chain, holds("w"), as_of=as_of)
    return load(store, [number]).get(number)


def last_begun(store: Store, chain: int, as_of: int) -> Version | None:
    number = _newest_in_chain(store, chain, "valid_from <= :as_of", as_of=as_of)
    return load(store, [number]).get(number)


def survivors(store: Store, found: Iterable[Version]) -> dict[int, Version | None]:
    """By each version's number, the one of its chain that stands now."""
    known = {version.number: version for version in found}
    standing = {
        number: number
        if version.holds(store.now_us)
        else _newest_in_chain(store, version.chain, holds("w"), as_of=store.now_us)
        for number, version in known.items()
    }
    loaded = load(store, set(standing.values()) - known.keys()) | known
    return {number: loaded.get(survivor) for number, survivor in standing.items()}


def trails_off(store: Store, chain: int) -> bool:
    """For a chain with no version standing: whether the record leaves open that one does."""
    return bool(
        store.value(
            f"""
            select ending = 'unreadable' or missing_successor is not null or exists (
                select 1 from windows where chain = :chain and valid_from is null
            )
            from windows w where chain = :chain and coalesce(valid_from, 0) <= :now
            order by {chain_order("w", "desc")} limit 1
            """,
            chain=chain,
            now=store.now_us,
        )
    )


def _newest_in_chain(store: Store, chain: int, condition: str, **parameters: int) -> int | None:
    order = "version desc" if store.layout.numbered_in_order else chain_order("w", "desc")
    return store.value(
        f"""
        select version from windows w indexed by windows_chain
        where chain = :chain and {condition} order by {order} limit 1
        """,
        chain=chain,
        **parameters,
    )


def _predecessor(version: str) -> str:
    return f"select version from windows where successor = {version} order by valid_from desc"


def _before_unreadable(version: str) -> str:
    return f"""
        select iif(p.ending = 'unreadable', p.version, null) from windows p
        where p.chain = (select chain from windows where version = {version})
            and p.version < {version} order by p.version desc limit 1
    """


def predecessor(store: Store, number: int) -> int | None:
    return store.value(_predecessor(":v"), v=number)


def before_unreadable(store: Store, number: int) -> int | None:
    """The last version that could be read, if this one is the first to be readable again."""
    return store.value(_before_unreadable(":v"), v=number)


def ancestors(store: Store, number: int) -> Generator[int, None, None]:
    """Nearest first and each once, across any time in which the page was unreadable."""
    older = f"coalesce(({_predecessor('newer')}), ({_before_unreadable('newer')}))"
    line = f"""
        with recursive line (newer) as (select ? union select {older} from line)
        select newer from line where newer not null limit -1 offset 1
    """
    with closing(store.conn.execute(line, [number])) as rows:
        yield from (row[0] for row in rows)


def keys_before_moves(store: Store, numbers: list[int]) -> dict[int, str]:
    """By number, the old key of each of these versions that a move made."""
    moved = """
        select successor, w.key from json_each(:numbers) cross join windows w on successor = value
        where ending = 'moved'
    """
    return dict(store.rows(moved, numbers=json.dumps(numbers)))
