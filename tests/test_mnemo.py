import json
import subprocess

import pytest

from .builders import Mnemo
from .support import DATASETTE, Site, day, execute, pick, sample, shared, temporal


@pytest.fixture
def expected():
    return json.loads(shared("stores/mnemo-small.expected.json").read_text())


@pytest.fixture(params=["in place", "copied"])
def small(request, tmp_path):
    path = sample("mnemo-small", tmp_path)
    temporal("import", path, tmp_path / "copy.db")
    yield Site(path if request.param == "in place" else tmp_path / "copy.db")
    assert path.read_bytes() == shared("stores/mnemo-small.db").read_bytes()


@pytest.fixture
def memory(tmp_path):
    return Mnemo(tmp_path / "memories.db")


async def test_the_reference_instants(small, expected):
    for case in expected["as_of"]:
        then = case["real_time_ids"] + case["hidden_archived_later"]
        for archived, ids in {
            "": then,
            "exclude": case["real_time_ids"],
            "include": then + case["hidden_archived_already"],
        }.items():
            answer = await small.json("snapshot", as_of=case["as_of"], archived=archived, limit=100)
            assert (sorted(pick(answer["rows"], "id")), answer["total"]) == (sorted(ids), len(ids))


async def test_the_reference_chains_and_timelines(small, expected):
    for chain in expected["chains"]:
        rows = await small.rows("chain", key=chain["ids"][-1])
        assert (pick(rows, "id"), rows[-1]["ending"]) == (chain["ids"], chain["end"])
    for history in expected["history"]:
        rows = await small.rows("timeline", entity=history["name"])
        assert set(pick(rows, "id")) >= {*history["mnemo_ids"], *history["unlinked_chain_members"]}
        for row in rows:
            chain = await small.rows("chain", id=row["id"])
            assert any(history["name"].lower() in version["entities"] for version in chain)
    assert (await small.json("timeline", entity="Ledger"))["neighbours"]


@pytest.mark.parametrize("name, versions", [("mnemo-small", 60), ("mnemo-pre003", 10)])
def test_datasette_starts_despite_vec0(tmp_path, name, versions):
    command = [*DATASETTE, sample(name, tmp_path), "--get", f"/{name}/-/temporal.json"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert json.loads(done.stdout)["versions"] == versions


async def test_times_are_instants_and_unreadable_ones_are_listed(memory):
    memory.add("a", "2026-03-01 09:00:00", valid_to="2026-03-02T01:00+09:00", superseded_by="b")
    memory.add("b", day(1), valid_from=1772380800)
    memory.add("words", "last tuesday")
    memory.add("year", day(1), valid_from="2026")
    memory.add("end", day(1), valid_to="later")
    site = Site(memory.path)
    held = [
        pick(await site.rows("snapshot", as_of=f"2026-03-01T{at}Z"), "id")
        for at in ("08:59", "15:59", "16:00")
    ]
    assert held == [[], ["a"], ["b"]]
    overview = await site.json()
    assert overview["versions"] == 5
    assert [warning.split(":")[0] for warning in overview["warnings"]] == ["end", "words", "year"]
    for name in ("words", "end"):
        for route in ("page", "chain", "chain.md", "blame"):
            assert name in await site.text(route, id=name)


async def test_a_row_edited_in_place_says_so_wherever_it_is_shown(tmp_path):
    memory = Mnemo(tmp_path / "old.db", validity=False)
    memory.add("a", day(1), "some fact", ["tag"], updated_at=day(9), commit_sha="feedfacefeedface")
    site = Site(memory.path)
    for route, parameters in {
        "search": {"q": "fact"},
        "snapshot": {},
        "page": {"id": "a"},
        "chain": {"id": "a"},
        "timeline": {"entity": "tag"},
        "phrase": {"q": "fact"},
        "changes": {},
        "blame": {"id": "a"},
        "diff": {"a": "a", "b": "a"},
    }.items():
        page, answer = (
            await site.text(route, **parameters),
            await site.text(f"{route}.json", **parameters),
        )
        assert "possibly edited in place" in page and f'edited_in_place_at": "{day(9)}' in answer
        assert "feedface" not in page + answer
    assert "possibly edited in place" in await site.text("search.md", q="fact")
    assert pick(await site.stored("as_of_snapshot"), "caveats") == [
        f"possibly edited in place {day(9)}"
    ]
    assert "rebuilt from version history" in await site.text("timeline", entity="tag")


async def test_broken_chains_are_shown_for_what_they_are(memory):
    memory.add("lost", day(1), valid_to=day(2), superseded_by="nowhere")
    memory.add("self", day(1), valid_to=day(1), superseded_by="self")
    memory.add("ping", day(1), valid_to=day(3), superseded_by="pong")
    memory.add("pong", day(3), valid_to=day(4), superseded_by="ping")
    memory.add("old", day(1), valid_to=day(7), superseded_by="left")
    memory.add("left", day(7), valid_from=day(7))
    memory.add("right", day(7), valid_from=day(7))
    site = Site(memory.path)
    for name, fault in {
        "lost": "dangling_pointer",
        "self": "cycle",
        "ping": "cycle",
        "old": "fork",
    }.items():
        assert pick((await site.json("chain", id=name))["faults"], "kind") == [fault]
        assert fault.replace("_", " ").capitalize() in await site.text("chain", id=name)
        assert len(await site.rows("blame", id=name)) == 1
    endings = dict(pick(await site.rows("phrase", q="fact"), "key", "ended"))
    assert (len(endings), endings["lost"]) == (7, "successor missing")
    assert "nowhere" in await site.text("chain.md", id="lost")


async def test_a_multi_tenant_store_is_refused(tmp_path):
    memory = Mnemo(tmp_path / "d1.db", extra=", sub text")
    memory.add("a", day(1), sub="alice")
    site = Site(memory.path)
    assert "multi-tenant" in await site.error("snapshot")
    assert (await site.get("/memories.json", _as_of=day(2))).status_code == 400
    assert "not supported" in temporal("import", memory.path, tmp_path / "copy.db", status=1)


async def test_datasettes_own_search_works(memory):
    memory.add("a", day(1), "about ledgers")
    memory.add("b", day(1), "about lunch")
    assert pick(await Site(memory.path).stored("memories", _search="ledger"), "id") == ["a"]
    assert execute(
        memory.path, "select count(*) from sqlite_master where name like 'temporal%'"
    ) == [(0,)]


async def test_views_and_the_table_filter_follow_an_upgrade_while_served(tmp_path):
    memory = Mnemo(tmp_path / "old.db", validity=False)
    memory.add("a", day(1), updated_at=day(2))
    site = Site(memory.path, settings={"num_sql_threads": 1})
    assert "1 possibly edited in place" in (await site.get("/memories", _as_of=day(5))).text
    temporal("migrate", memory.path)
    memory.close("a", day(3))
    assert await site.sql("select ending from temporal_versions") == [("retracted",)]
    assert await site.stored("memories", _as_of=day(5)) == []
