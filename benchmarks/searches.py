"""Search beside the spec's query and beside a search engine, turn about, on fresh questions."""

import random
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from datasette_temporal.core.instants import iso
from datasette_temporal.core.model import Audience
from datasette_temporal.db import sql
from datasette_temporal.queries import search
from datasette_temporal.queries.visibility import Lens
from datasette_temporal.store.reader import Reader
from datasette_temporal.text.fts_query import Dialect, translate

from . import history, search_engine
from .measure import Refused, Server, heading, ms, row, seconds, serving
from .targets import Pairs, report
from .workspace import Workspace

# The spec indexes whole versions, so on every layout its query runs on the ai-memory store.
_SPEC_QUERY = """
select hex(w.id), snippet(pages_fts, 1, '<mark>', '</mark>', '…', 24), rank
from pages_fts join pages w on w.rowid = pages_fts.rowid
where pages_fts match :q and w.valid_from <= cast(:t as integer)
    and (w.valid_to is null or w.valid_to > cast(:t as integer))
    and (w.expires_at is null or w.expires_at > cast(:t as integer))
order by rank limit 40
"""
_ANY, _UNCOMMON = "any words", "uncommon words"
_TARGETS = {
    ("native", 100_000, _ANY): 6,
    ("native", 1_000_000, _ANY): 20,
    ("native", 1_000_000, _UNCOMMON): 3,
    ("ai-memory", 100_000, _ANY): 5,
    ("ai-memory", 1_000_000, _ANY): 10,
}
_QUESTIONS = 200
_WARM_UP = 3  # the first requests open connections and derive tables
_CANDIDATES = 40


def measure_all(space: Workspace, sizes: list[int], rng: random.Random) -> None:
    heading("Search", "Work", "Ours", "Baseline", "Speed-up", "Median pair", "Target")
    for layout in ("native", "ai-memory"):
        for size in sizes:
            stores = space.generated(layout, size), space.generated("ai-memory", size)
            for words in (_ANY, _UNCOMMON):
                pairs = whole_search(*stores, rng, words)
                never_slower = 1 if (layout, words) == ("native", _UNCOMMON) else None
                target = _TARGETS.get((layout, size, words), never_slower)
                report(f"Whole search, {layout}, {size:,}, {words}", pairs, target)
    size = max(sizes)
    native = space.generated("native", size)
    for words in (_ANY, _UNCOMMON):
        if find_spec("tantivy"):
            pairs = text_leg(native, space.generated("tantivy", size), rng, words)
            target = 2 if (size, words) == (1_000_000, _ANY) else None
            report(f"Text leg against tantivy, {size:,}, {words}", pairs, target)
        else:
            row(f"Text leg, {words}: skipped, as the benchmark extra is not installed")
    heading(f"The costliest searches, native, {size:,}", "Question", "First", "Again", "Peak")
    costliest(native)


def _questions(rng: random.Random, words: str) -> list[tuple[str, int]]:
    count = _QUESTIONS + _WARM_UP
    return [(history.question(rng, words == _UNCOMMON), history.instant(rng)) for _ in range(count)]


def whole_search(store: Path, whole_versions: Path, rng: random.Random, words: str) -> Pairs:
    with serving(store, patient=True) as ours, serving(whole_versions, baseline=True) as theirs:
        ours.wait_until_idle()
        return [
            (
                seconds(ours.json, "/search", q=text, as_of=iso(at)),
                seconds(theirs.get, "/-/query.json", sql=_SPEC_QUERY, q=_match(text), t=at),
            )
            for text, at in _questions(rng, words)
        ][_WARM_UP:]


def _match(text: str) -> str:
    return translate(text, Dialect()).match


def text_leg(store: Path, engine: Path, rng: random.Random, words: str) -> Pairs:
    theirs = search_engine.searcher(engine, _CANDIDATES)
    with closing(Reader(lambda: sql.connect(store))) as reader:

        def ours(text: str, at: int) -> None:
            with reader.open(Audience.OWNER) as opened:
                search.text_leg(opened, search.Request(text, Lens(at)), _CANDIDATES)

        asked = _questions(rng, words)
        return [(seconds(ours, *each), seconds(theirs, *each)) for each in asked][_WARM_UP:]


def costliest(store: Path) -> None:
    """Each is the first request to a new server, with the default time limit."""
    first, second, *others = history.WORDS.items[:8]
    questions = {
        "The commonest word": {"q": first},
        "The eight commonest": {"q": " ".join([first, second, *others])},
        "A phrase of the two commonest": {"q": f'"{first} {second}"'},
        "The same two, near each other": {"q": f"NEAR({first} {second})"},
        "The commonest word's first letter": {"q": f"{first[0]}*"},
        "The commonest tag, in a folder": {"q": history.TAGS.items[0], "prefix": "notes/"},
        "The commonest word, too early": {"q": first, "as_of": "2000-01-01"},
    }
    for name, asked in questions.items():
        with serving(store) as server:
            times = [_within_limit(server, asked) for _ in range(2)]
            row(name, *times, f"{server.peak_megabytes():.0f} MB")


def _within_limit(server: Server, asked: dict[str, str]) -> str:
    try:
        return ms(seconds(server.json, "/search", **asked))
    except Refused as refusal:
        if not refusal.is_timeout:
            raise
        return "**out of time**"
