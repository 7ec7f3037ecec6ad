"""Read recorded pages again, once their source turns out to be a vault, a wiki or a site."""

import json
from dataclasses import replace

from ..db.driver import sqlite3
from ..db.progress import tracked
from ..store import ledger
from ..text import linking, links, titles
from ..text.passages import cut
from . import tagging, texts
from .habitats import Habitats
from .link_ranges import LinkRanges

_OF_SCOPE = "windows w join scopes s using (scope) where s.name = :scope"


def adopt(conn: sqlite3.Connection, scope: str, found: Habitats) -> Habitats:
    """What is now known of the scope. Nothing is forgotten. The caller owns the transaction."""
    marks = conn.execute(
        """
        select distinct l.type, l.target
        from link_ranges l cross join windows w on w.version = l.first_version
        cross join scopes s on s.scope = w.scope where l.stem = ? and s.name = ?
        """,
        [linking.HABITAT_STEM, scope],
    ).fetchall()
    vaults = frozenset(folder for kind, folder in marks if kind == linking.VAULT)
    twins = frozenset(place for kind, place in marks if kind == linking.TWIN)
    known = linking.habitat_of(marks)
    before = Habitats(vaults, found.root, known.is_wiki, known.settings, twins)
    now = Habitats(
        vaults | found.vaults,
        found.root,
        known.is_wiki or found.is_wiki,
        known.settings | found.settings,
        twins | found.twins,
    )
    if now != before:
        # Most twins are no page's, and so are new to every import.
        only_twins = replace(now, twins=twins) == before
        named = "and stem in (select value from json_each(:stems))" if only_twins else ""
        stems = [links.stem_hash(place) for place in ("index", "_index", *now.twins - twins)]
        pages = conn.execute(
            f"select distinct chain, key from {_OF_SCOPE} {named}",
            {"scope": scope, "stems": json.dumps(stems)},
        )
        chains = sorted({chain for chain, key in pages if now.of(key) != before.of(key)})
        if chains:
            _read_again(conn, chains, now)
    return now


def _read_again(conn: sqlite3.Connection, chains: list[int], habitats: Habitats) -> None:
    reader, ranges = linking.Linking(), LinkRanges(conn)
    for chain in tracked(chains, len(chains), "Titles"):
        conn.execute("delete from link_ranges where chain = ?", [chain])
        numbers = conn.execute("select version from windows where chain = ? order by 1", [chain])
        for (version,) in numbers.fetchall():
            key, title, frontmatter, body = conn.execute(
                "select key, title, frontmatter, body from versions where version = ?", [version]
            ).fetchone()
            habitat = habitats.of(key)
            rows, tags = reader.read(key, frontmatter, cut(body), habitat)
            ranges.add(chain, version, rows)
            tagging.add(conn, {version: tags})
            if (wanted := titles.title_in(habitat, key, title)) != title:
                texts.retitle(conn, version, wanted)
    ledger.rebuild(conn)
