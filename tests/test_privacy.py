import uuid

import pytest

from .builders import SECRET, AiMemory, Mnemo, declare
from .support import QUERIES, Site, day, execute, pick, sample, script, temporal


@pytest.fixture
def memory(tmp_path):
    memory = AiMemory(tmp_path / "memory.db")
    page = memory.write(
        day(1), "open.md", "redis notes", ["redis"], last_modified_by={"name": SECRET}
    )
    memory.project("people", "restricted")
    hidden = memory.write(
        day(2), f"{SECRET}.md", f"redis {SECRET} open", ["redis", SECRET], "people"
    )
    link = "insert into links values (?, null, 'acme', ?, ?, 'fixes')"
    memory.sql(link, uuid.UUID(page).bytes, "people", f"{SECRET}.md")
    memory.sql(link, uuid.UUID(hidden).bytes, "infra", "open.md")
    return memory


async def sweep(site, hidden_ids):
    """Everything a visitor can fetch. No request names the secret, so no echo can have it."""
    tables = [
        name
        for (name,) in execute(site.path, "select name from sqlite_master where type = 'table'")
    ]
    paths = ["", ".json", ".db", "/-/schema", "/-/queries.json", "/sqlite_master.json"]
    paths += [
        f"/{table}{end}"
        for table in tables
        for end in (
            "",
            ".json?_size=max&_labels=on",
            ".csv",
            "/1.json",
            "/-/schema",
            ".json?_search=zq*&_searchmode=raw",
        )
    ]
    paths += [f"/-/query.json?sql=select+*+from+{table}" for table in tables]
    paths += [
        "/pages.json?_where=1",
        '/workspaces.json?_through={"table":"projects","column":"name","value":"x"}',
    ]
    routes = [
        "",
        "/snapshot?limit=1000",
        "/changes?limit=1000",
        "/entities",
        "/check",
        "/search?q=zq*+redis&limit=100",
        "/search?q=x&as_of=before+the+redis",
        "/timeline?entity=redis",
        "/phrase?q=redis",
        "/snapshot?scope=nope",
    ]
    shown = pick((await site.json("snapshot"))["rows"], "id")[:3]
    routes += [
        f"/{route}?id={id}" for route in ("page", "chain", "blame") for id in hidden_ids[:3] + shown
    ]
    routes += [f"/diff?a={id}&b={shown[0]}" for id in hidden_ids[:3]]
    for route in routes:
        name, _, query = route.partition("?")
        paths += [f"/-/temporal{name}{form}?{query}" for form in ("", ".json", ".md")]
    hidden = hidden_ids[0] if hidden_ids else ""
    paths += [
        f"/{name}.json?q=zq*+redis&entity=redis&id={hidden}&_temporal_private=1" for name in QUERIES
    ]
    responses = {path: await site.get(path) for path in paths}
    for path in (
        "/",
        "/-/databases.json",
        "/-/jump?q=",
        f"/_memory/-/query.json?sql=select+*+from+[{site.path.stem}].users",
    ):
        responses[path] = await site.datasette.client.get(path)
    assert not [path for path, response in responses.items() if response.status_code == 500]
    return {path: response.content.lower() for path, response in responses.items()}


@pytest.mark.parametrize(
    "name", ["own", "v55", "v61", "v62", "v100", "v100 migrated", "v100 immutable"]
)
async def test_nothing_private_reaches_a_visitor(tmp_path, memory, name):
    path = memory.path if name == "own" else sample(f"ai-memory-{name.split()[0]}", tmp_path)
    if "migrated" in name:
        temporal("migrate", path, "--output", path := tmp_path / "migrated.db")
    restricted = name == "own" or "v100" in name
    owner = Site(path, actor={"id": "root"})
    hidden = [
        id
        for (id,) in await owner.sql("select id from temporal_versions where scope = 'acme/people'")
    ]
    assert SECRET in str(await owner.sql("select * from users"))
    site = Site(path, crossdb=True, **({"immutables": [str(path)]} if "immutable" in name else {}))
    secrets = [SECRET.encode()] + [b"people"] * restricted
    fetched = await sweep(site, hidden if restricted else [])
    assert [
        path for path, content in fetched.items() if any(secret in content for secret in secrets)
    ] == []
    assert await site.keys("redis") and await site.stored("as_of_search", q="redis")
    assert (await site.json())["versions"] == (await owner.json())["versions"] - len(
        hidden
    ) * restricted
    assert (await site.get("/pages.json")).status_code == 403


async def test_the_owner_and_an_operator_see_everything(memory):
    owner = Site(memory.path, actor={"id": "root"})
    for site in (
        owner,
        Site(memory.path, config=declare("memory", protect="False")),
        Site(
            memory.path,
            config={
                "plugins": {"datasette-temporal": {"protect": False}},
                "databases": {"memory": {"title": "x"}},
            },
        ),
    ):
        assert await site.sql("select count(*) from temporal_versions") == [(2,)]
        assert (
            len(await site.keys("redis")) == len(await site.stored("as_of_search", q="redis")) == 2
        )
    owner.datasette.root_enabled = False
    assert await owner.keys("redis") == ["open.md"]
    overview = await Site(memory.path).text()
    assert "--root" in overview and "protect: false" in overview and "temporal import" in overview


async def test_a_project_restricted_while_serving_is_hidden_at_once(memory):
    memory.project("people", "open")
    site = Site(memory.path)
    assert len(await site.keys("redis")) == 2
    memory.project("people", "restricted")
    memory.sql("create table later (secret)")
    assert await site.keys("redis") == ["open.md"]
    assert [(await site.get(f"/{table}.json")).status_code for table in ("pages", "later")] == [
        403,
        403,
    ]


def test_a_copy_has_nothing_private_in_its_bytes(memory, tmp_path):
    for source in (memory.path, sample("ai-memory-v100", tmp_path)):
        temporal("import", source, copy := tmp_path / f"{source.stem}-copy.db")
        content = copy.read_bytes().lower()
        assert b"redis" in content
        assert not any(
            word.encode() in content for word in (SECRET, "people", str(tmp_path).lower())
        )


@pytest.mark.parametrize("level", ["instance", "database", "table"])
@pytest.mark.parametrize("layout", ["native", "ai-memory", "mnemo"])
async def test_an_allow_block_governs_routes_and_stored_queries(
    tmp_path, demo_store, memory, layout, level
):
    path, table = {
        "native": (demo_store, "versions"),
        "ai-memory": (memory.path, "pages"),
        "mnemo": (Mnemo(tmp_path / "m.db").path, "memories"),
    }[layout]
    config = {"allow": {"id": "ada"}}
    if level == "table":
        config = {"tables": {table: config}}
    if level != "instance":
        config = {"databases": {path.stem: config}}
    site = Site(path, config=config)
    for site.actor, status in ((None, 403), ({"id": "bob"}, 403), ({"id": "ada"}, 200)):
        for route in (
            "/-/temporal",
            "/-/temporal/snapshot.json",
            "/-/temporal/changes.md",
            "/as_of_snapshot.json",
        ):
            assert (await site.get(route)).status_code == status, route
        home = await site.datasette.client.get("/", actor=site.actor)
        assert ("/-/temporal" in home.text) == (status == 200)
    if layout == "ai-memory":
        assert (await site.get("/pages.json")).status_code == 403


async def test_default_deny(demo_store):
    site = Site(demo_store, default_deny=True)
    assert [(await site.get(path)).status_code for path in ("/-/temporal", "/as_of_snapshot")] == [
        403,
        403,
    ]


async def test_a_file_that_becomes_a_store_while_served_is_protected(tmp_path):
    site = Site(
        script(tmp_path / "late.db", "create table first (x)"), settings={"num_sql_threads": 1}
    )
    assert await site.sql("select 1") == [(1,)]
    AiMemory(site.path)
    assert (await site.get("/users.json")).status_code == 403
    execute(site.path, "alter table pages rename is_latest to renamed_by_an_upgrade")
    assert [
        (await site.get(path)).status_code for path in ("/users.json", "/-/query?sql=select+1")
    ] == [403, 403]


async def test_a_copy_promises_no_author_that_it_left_out(memory, tmp_path):
    assert "owner only" in (await Site(memory.path).rows("snapshot"))[0]["author"]
    temporal("import", memory.path, tmp_path / "copy.db")
    assert not (await Site(tmp_path / "copy.db").rows("snapshot"))[0].get("author")
