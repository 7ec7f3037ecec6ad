"""One history, kept in every layout, must give the same answers."""

import hashlib
import json

import pytest

from .builders import ERAS, AiMemory, Mnemo, declare
from .support import Repo, Site, day, execute, pick, script, temporal

# Day, page, text (None removes it) and tags. A test knows a version by its text's first word.
HISTORY = [
    (1, "db", "v1 we use postgres\nkept line", ["postgres"]),
    (2, "dns", "d1 the resolver is badger", ["network"]),
    (3, "db", "v2 we use postgres with a pooler\nkept line", ["postgres"]),
    (4, "dns", None, []),
    (5, "db", "v3 we migrated to sqlite\nkept line", ["sqlite"]),
    (6, "tls", "t1 renew on lynx", ["network"]),
]
# In these eras a removal leaves no time behind but a tombstone's.
DECAYING = ERAS[:2]


def native(folder):
    repo = Repo(folder / "wiki")
    for number, page, text, tags in HISTORY:
        repo.commit(
            day(number), {f"{page}.md": text and f"---\ntags: {json.dumps(tags)}\n---\n{text}"}
        )
    return repo.store(), {}


def ai_memory(folder, era):
    memory = AiMemory(folder / "memory.db", era)
    for number, page, text, tags in HISTORY:
        if text:
            memory.write(day(number), f"{page}.md", text, tags)
        else:
            memory.retire(day(number), f"{page}.md", tombstone=era in DECAYING)
    return memory.path, {}


def mnemo(folder):
    memory, latest = Mnemo(folder / "memories.db"), {}
    for number, page, text, tags in HISTORY:
        at = f"2026-01-{number:02}T07:00:00+07:00"
        name = text and memory.add(text[:2], at, text, tags)
        memory.close(latest.get(page), at, name)
        latest[page] = name
    return memory.path, {}


def declared(folder):
    path = script(
        folder / "dimension.db",
        """
        create table "my rows" (page, "the text", labels, since, until);
        create virtual table words using fts5 ("the text", content='my rows');
        """,
    )
    for number, page, text, tags in HISTORY:
        at = 1_767_139_200 + number * 86_400
        execute(
            path,
            'update "my rows" set until = ? where page = ? and until = ?',
            at,
            page,
            "9999-12-31",
        )
        if text:
            execute(
                path,
                'insert into "my rows" values (?, ?, ?, ?, ?)',
                page,
                text,
                ",".join(tags),
                at,
                "9999-12-31",
            )
    execute(path, "insert into words (words) values ('rebuild')")
    return path, declare(
        "dimension",
        table="my rows",
        key="page",
        text="the text",
        tags="labels",
        start="since",
        end="until",
        fts="words",
    )


BUILDERS = {"native": native, "mnemo": mnemo, "declared": declared}
BUILDERS |= {era: lambda folder, era=era: ai_memory(folder, era) for era in ERAS}


@pytest.fixture(
    scope="module",
    params=[(name, copied) for name in BUILDERS for copied in (False, True)],
    ids=str,
)
def built(request, tmp_path_factory):
    (name, copied), folder = request.param, tmp_path_factory.mktemp("layout")
    path, config = BUILDERS[name](folder)
    before = hashlib.sha256(path.read_bytes()).digest()
    (folder / "config.json").write_text(json.dumps(config))
    temporal("check", path, "--config", folder / "config.json")
    if copied:
        temporal("import", path, folder / "copy.db", "--config", folder / "config.json")
    yield name, *((folder / "copy.db", {}) if copied else (path, config))
    assert hashlib.sha256(path.read_bytes()).digest() == before


@pytest.fixture
async def site(built):
    name, path, config = built
    site = Site(path, config=json.loads(json.dumps(config)), actor={"id": "root"})
    site.ids = {
        body[:2]: id for id, body in await site.sql("select id, body from temporal_versions")
    }
    site.names = lambda rows, field="id": [
        {id: name for name, id in site.ids.items()}.get(row[field]) for row in rows
    ]
    site.removal, site.follows_chains = (
        "decayed" if name in DECAYING else "retracted",
        name == "mnemo",
    )
    return site


async def test_snapshots_at_each_boundary(site):
    for at, expected in {
        "2025-12-31T23:59:59.999999Z": [],
        day(1): ["v1"],
        "2026-01-02T23:59:59.999999Z": ["d1", "v1"],
        day(3): ["v2", "d1"],
        day(4): ["v2"],
        "": ["t1", "v3"],
    }.items():
        answer = await site.json("snapshot", as_of=at)
        assert (site.names(answer["rows"]), answer["total"]) == (expected, len(expected))
        assert site.names(await site.rows("snapshot", as_of=at, limit=1)) == expected
        assert site.names(await site.stored("as_of_snapshot", as_of=at)) == expected
        assert answer["provisional"] == (at == "")
    assert (await site.json("snapshot", as_of="2020"))["earliest"] == day(1)
    assert site.names(await site.rows("snapshot", as_of=day(3), entity="Network")) == ["d1"]
    overview = await site.json()
    assert pick([overview], "versions", "first_recorded", "last_recorded") == [(5, day(1), day(6))]


async def test_search(site):
    (hit,) = await site.rows("search", q="were we on postgres?", as_of=day(2), explain=1)
    assert site.names([hit]) + site.names([hit], "now") == ["v1", "v3"]
    assert hit["explain"]["rrf"] == {"entity": 1 / 61, "fts": 1 / 61}
    assert "<mark>postgres</mark>" in hit["snippet"]
    assert await site.keys("postgres") == []
    assert pick(await site.rows("search", q="badger", as_of=day(3)), "now") == [None]
    for name in ("as_of_search", "as_of_fts", "as_of_entities"):
        assert site.names(await site.stored(name, q="postgres", as_of=day(3))) == ["v2"]


async def test_chains(site):
    chain = await site.json("chain", id=site.ids["v1"], as_of=day(4))
    assert site.names(chain["rows"], "superseded_by") == ["v2", "v3", None]
    assert site.names([chain["then"], chain["now"]]) == ["v2", "v3"]
    assert site.names(await site.rows("chain", key=chain["now"]["key"], limit=1)) == [
        "v1",
        "v2",
        "v3",
    ]
    assert site.names(await site.stored("version_chain", id=site.ids["v2"])) == ["v1", "v2", "v3"]
    page = await site.json("page", key=chain["now"]["key"], as_of=day(2))
    assert page["version"]["body"] == HISTORY[0][2]
    removed = await site.json("chain", id=site.ids["d1"])
    assert (removed["then"]["ending"], removed["now"]) == (site.removal, None)


async def test_timelines_and_entities(site):
    expected = ["v1", "v2", "v3"] if site.follows_chains else ["v1", "v2"]
    assert site.names(await site.rows("timeline", entity="Postgres", limit=1)) == expected
    assert site.names(await site.stored("entity_history", entity="postgres")) == expected
    by_text = await site.json("timeline", entity="pooler")
    assert (site.names(by_text["rows"]), by_text["basis"]) == (["v2"], "text")
    counts = await site.rows("entities", as_of=day(3), limit=1)
    assert pick(counts, "name", "count") == [("network", 1), ("postgres", 1)]
    links = "select entity, valid_from, valid_to from temporal_entity_links order by valid_from_us"
    assert (await site.sql(links))[:2] == [
        ("postgres", day(1), day(3)),
        ("network", day(2), day(4)),
    ]


async def test_changes_phrase_diff_and_blame(site):
    rows = await site.rows("changes", limit=1, to=day(5), **{"from": day(1)})
    assert pick(rows, "at", "change") == [
        (day(2), "added"),
        (day(3), "replaced"),
        (day(4), site.removal),
        (day(5), "replaced"),
    ]
    assert site.names(rows, "old_id") + site.names(rows, "new_id") == [
        None,
        "v1",
        "d1",
        "v2",
        "d1",
        "v2",
        None,
        "v3",
    ]
    intervals = await site.rows("phrase", q="USE postgres", limit=1)
    assert (intervals[0]["from"], intervals[-1]["to"], intervals[-1]["ended"]) == (
        day(1),
        day(5),
        "removed",
    )
    assert await site.rows("phrase", q="use postgre") == []
    (changed, _) = (await site.json("diff", a=site.ids["v1"], b=site.ids["v2"]))["blocks"]
    assert [s["text"] for s in changed["segments"] if s["op"] == "insert"] == [
        "v2",
        " with a pooler",
    ]
    assert site.names(await site.rows("blame", id=site.ids["v3"])) == ["v3", "v1"]


async def test_anchors_and_every_page(site):
    v2 = site.ids["v2"]
    assert (await site.json("snapshot", as_of=f"at:{v2}"))["as_of"] == day(3)
    assert (await site.json("snapshot", as_of=f"before:{v2}"))[
        "as_of"
    ] == "2026-01-02T23:59:59.999999Z"
    for route, parameters in {
        "search": {"q": "postgres", "as_of": day(3), "explain": 1},
        "search.md": {"q": "postgres", "as_of": day(3)},
        "snapshot": {"as_of": day(3)},
        "page": {"id": v2},
        "chain": {"id": v2},
        "chain.md": {"id": v2},
        "timeline": {"entity": "postgres"},
        "changes": {},
        "changes.md": {},
        "phrase": {"q": "pooler"},
        "phrase.md": {"q": "pooler"},
        "diff": {"a": v2, "b": site.ids["t1"]},
        "blame": {"id": v2},
    }.items():
        assert v2 in await site.text(route, **parameters), route
    assert "No findings" in await site.text("check")
