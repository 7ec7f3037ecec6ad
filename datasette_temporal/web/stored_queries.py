"""The six stored queries.

Each calls temporal_answer(), which runs the routes' own queries. Static SQL could not refresh
the tables derived from a live store, resolve an anchor, or name a bad instant.
"""

import json
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from datasette.utils import tilde_decode

from ..errors import TemporalError
from ..functions import json_object
from ..instants import iso, iso_or_none
from ..model import Listing, Version
from ..queries import chain, entity_leg, fts_leg, search, snapshot, timeline, versions
from ..queries.filters import Filter
from ..queries.paging import Paging
from ..store.reader import Store, require_index
from ..text import fts_query
from . import permissions, served
from .question import Question
from .served import Served

Rows = list[tuple[Version, dict[str, Any]]]

_VERSION_COLUMNS = (
    "id",
    "key",
    "scope",
    "title",
    "valid_from",
    "valid_to",
    "ending",
    "superseded_by",
)
_AT = ("as_of", "provisional")
_CANDIDATES = search.candidate_count(search.DEFAULT_LIMIT)


@dataclass(frozen=True)
class StoredQuery:
    title: str
    description: str
    parameters: tuple[str, ...]
    columns: tuple[str, ...]  # beside a version's
    rows: Callable[[Question, Paging], Rows]


def _entities(asked: Question, paging: Paging) -> Rows:
    matched = entity_leg.mentioned(asked.store, asked.text("q"))
    hits = entity_leg.rank(asked.store, matched, asked.lens(), _CANDIDATES)
    found = versions.load(asked.store, [hit.version for hit in hits])
    return [
        (found[hit.version], {"weight": hit.weight, "matched_entities": hit.names}) for hit in hits
    ]


def _fts(asked: Question, paging: Paging) -> Rows:
    query = fts_query.translate(asked.text("q"), require_index(asked.store).dialect)
    scores = dict(fts_leg.rank(asked.store, query, asked.lens(), "as_of", _CANDIDATES))
    found = versions.load(asked.store, scores)
    return [(found[number], {"score": score}) for number, score in scores.items()]


def _search(asked: Question, paging: Paging) -> Rows:
    return [
        (
            hit.version,
            {"snippet": hit.snippet, "score": hit.explain.score, "now": hit.now and hit.now.id},
        )
        for hit in search.search(asked.store, asked.text("q"), asked.lens()).hits
    ]


def _snapshot(asked: Question, paging: Paging) -> Rows:
    return _plain(snapshot.snapshot(asked.store, asked.lens(), Filter(), paging).listing)


def _chain(asked: Question, paging: Paging) -> Rows:
    if not asked.names_a_page():
        return []
    return _plain(chain.chain(asked.store, *asked.chain_member(), paging).listing)


def _history(asked: Question, paging: Paging) -> Rows:
    found = timeline.timeline(asked.store, asked.text("entity"), paging)
    return [(version, {"basis": found.basis}) for version in found.listing.rows]


def _plain(listing: Listing[Version]) -> Rows:
    return [(version, {}) for version in listing.rows]


_ASKS = ("q", "as_of", "scope")
QUERIES = {
    "as_of_search": StoredQuery(
        "As of: search",
        "Both legs at an instant, fused.",
        _ASKS,
        ("snippet", "score", "now", *_AT),
        _search,
    ),
    "as_of_entities": StoredQuery(
        "As of: entity leg",
        "Versions linked at an instant to the entities that q names.",
        _ASKS,
        ("weight", "matched_entities", *_AT),
        _entities,
    ),
    "as_of_fts": StoredQuery(
        "As of: text leg", "Full-text matches at an instant, by BM25.", _ASKS, ("score", *_AT), _fts
    ),
    "as_of_snapshot": StoredQuery(
        "As of: snapshot",
        "Every version that held at an instant, newest first.",
        ("as_of", "scope"),
        _AT,
        _snapshot,
    ),
    "version_chain": StoredQuery(
        "History of a page",
        "Its versions, oldest first. Give an id or a key.",
        ("id", "key", "as_of", "scope"),
        (),
        _chain,
    ),
    "entity_history": StoredQuery(
        "History of an entity",
        "The versions that carried it, oldest first.",
        ("entity", "scope"),
        ("basis",),
        _history,
    ),
}


def register_function(conn: sqlite3.Connection, store: Served) -> None:
    # One row more than Datasette shows, so that it marks a longer answer as truncated.
    paging = Paging(store.db.ds.max_returned_rows + 1)

    def temporal_answer(name: str, arguments: str, private: object) -> str:
        given = {
            key: str(value) for key, value in json_object(arguments).items() if value is not None
        }
        try:
            rows = store.read_now(
                lambda opened: _answer(opened, QUERIES[name], given, paging),
                given.get("scope", "").strip(),
                private == 1,
            )
        except TemporalError as error:
            # SQLite would report an exception as "user-defined function raised exception".
            return json.dumps({"error": str(error).replace("'", "’")})
        return json.dumps({"rows": rows})

    conn.create_function("temporal_answer", 3, temporal_answer)


def _answer(store: Store, query: StoredQuery, given: dict[str, str], paging: Paging) -> list[Any]:
    asked = Question(store, given)
    rows = query.rows(asked, paging)
    as_of = asked.resolved.get("as_of")
    at = (
        {"as_of": iso(as_of), "provisional": store.is_provisional(as_of)}
        if isinstance(as_of, int)
        else {}
    )
    # An array for each row, since SQLite parses it again for each column.
    return [
        [
            *(version.id, version.key, version.scope, version.title),
            *(iso_or_none(version.valid_from_us), iso_or_none(version.valid_to_us)),
            *(version.ending, version.superseded_by),
            *((extra | at)[column] for column in query.columns),
            _caveats(version),
        ]
        for version, extra in rows
    ]


def _caveats(version: Version) -> str | None:
    said = [f"{label} {iso(at)}" for label, at in version.marks.items()]
    return "; ".join(["end unknown"] * version.end_unknown + said) or None


def _sql(name: str, query: StoredQuery, access: str) -> str:
    arguments = ", ".join(f"'{parameter}', :{parameter}" for parameter in query.parameters)
    columns = ",\n".join(
        f"  json_extract(row.value, '$[{place}]') as {column}"
        for place, column in enumerate((*_VERSION_COLUMNS, *query.columns, "caveats"))
    )
    return f"""with answer as materialized (
  select temporal_answer('{name}', json_object({arguments}), {access}) as json
)
select
{columns}
-- An error is not a JSON path, so SQLite stops and quotes it.
from answer, json_each(answer.json, coalesce(json_extract(answer.json, '$.error'), '$.rows')) row"""


def access_parameter(datasette: Any) -> Callable[[str, Any], Awaitable[int]]:
    """`:_temporal_private`, which a visitor cannot set: 1 for someone who sees every scope."""

    async def private(key: str, request: Any) -> int:
        store = await served.find(datasette, tilde_decode(request.url_vars["database"]))
        if not store:
            return 0
        # Derive the store's tables now, while the query's own time limit is not yet running.
        with suppress(TemporalError):
            await store.read(lambda opened: None)
        return int(permissions.sees_private(datasette, request.actor, store))

    return private


async def install(datasette: Any) -> None:
    await remove(datasette)
    for store, layout in await served.readable(datasette):
        for name, query in QUERIES.items():
            if await datasette.get_query(store.db.name, name) is None:  # else it is the operator's
                await datasette.add_query(
                    store.db.name,
                    name,
                    _sql(name, query, "1" if layout.indexed else ":_temporal_private"),
                    title=query.title,
                    description=query.description,
                    source=permissions.QUERY_SOURCE,
                    is_trusted=True,
                )


async def remove(datasette: Any) -> None:
    """With --internal, stored queries outlive the process, and even the plugin."""
    ours = await datasette.get_internal_database().execute(
        "select database_name, name from queries where source = ?", [permissions.QUERY_SOURCE]
    )
    for database, name in ours.rows:
        await datasette.remove_query(database, name, source=permissions.QUERY_SOURCE)
