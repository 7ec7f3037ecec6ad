"""Link recorded versions to entities, for as long as they hold."""

import json
from collections.abc import Mapping

from ..db.driver import sqlite3

_NAMED = """
    json_each(?) given cross join windows w on w.version = cast(given.key as integer)
    cross join json_each(given.value) named
"""


def add(conn: sqlite3.Connection, names: Mapping[int, list[str]]) -> None:
    """`names` is by version."""
    given = [json.dumps(names, ensure_ascii=False)]
    conn.execute(
        f"insert or ignore into entities (name, scope) select named.value, scope from {_NAMED}",
        given,
    )
    conn.execute(
        f"""
        insert or ignore into entity_links select version, entity, valid_from, valid_to
        from {_NAMED} cross join entities e on (e.name, e.scope) = (named.value, w.scope)
        """,
        given,
    )
