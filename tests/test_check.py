import json
import shutil
from dataclasses import replace

import pytest

from datasette_temporal.queries import check

from .builders import AiMemory, Mnemo
from .support import Site, day, execute, pick, script, temporal

FIRST = "(select min(version) from windows where key = 'notes/db.md')"
LAST = FIRST.replace("min", "max")


def findings(path):
    before = path.read_bytes()
    report = json.loads(temporal("check", path, "--json", status=1))
    assert path.read_bytes() == before
    assert all(finding["effect"] for finding in report["findings"])
    return dict(pick(report["findings"], "kind", "ids"))


@pytest.mark.parametrize(
    "damage, kind",
    [
        (
            f"update windows set valid_to = valid_from - 1 where version = {FIRST}",
            "inverted_window",
        ),
        (
            f"update windows set valid_to = valid_to + 9 where version = {FIRST}",
            "overlapping_windows",
        ),
        (f"update windows set valid_to = null where version = {FIRST}", "wrongly_open"),
        (f"update entity_links set valid_to = null where version = {FIRST}", "link_window"),
        (f"update windows set successor = 9999 where version = {FIRST}", "dangling_pointer"),
        (f"update windows set successor = {LAST} where version = {FIRST}", "fork"),
        (f"update windows set successor = {FIRST} where version = {LAST}", "cycle"),
        (
            f"update passage_texts set title = 'Basedata' where passage = (select head from contents where version = {FIRST})",
            "fts_out_of_step",
        ),
        (
            f"delete from passages_fts_docsize where id = (select head from contents where version = {FIRST})",
            "fts_out_of_step",
        ),
    ],
)
async def test_planted_damage_in_a_native_store(demo_store, tmp_path, damage, kind):
    path = shutil.copy(demo_store, tmp_path / "damaged.db")
    [(damaged,)] = execute(path, f"select id from windows where version = {FIRST}")
    execute(path, damage)
    found = findings(path)
    assert damaged in found[kind]
    site = Site(path)
    assert dict(pick((await site.json("check"))["findings"], "kind", "ids")) == found
    assert damaged in await site.text("check")
    assert damaged in await site.text("chain", id=damaged)


def test_totals_that_were_left_behind(demo_store, tmp_path):
    path = shutil.copy(demo_store, tmp_path / "damaged.db")
    execute(path, "delete from ledger where period = (select min(period) from ledger)")
    assert findings(path) == {"totals": ["scope default"]}


def test_damage_in_ai_memory(tmp_path):
    memory = AiMemory(tmp_path / "memory.db")
    old, new, other = (
        memory.write(day(n), path, "text", ["tag"]) for n, path in ((1, "a"), (2, "a"), (3, "b"))
    )
    memory.sql(
        "update pages set supersedes = (select id from pages where rowid = 1) where rowid = 3"
    )
    memory.sql("update pages set is_latest = 0 where rowid = 2")
    memory.sql("update entity_page_links set superseded_at = valid_from where rowid = 1")
    memory.sql("update pages set body = 'other' where rowid = 3")
    found = findings(memory.path)
    assert sorted(found.pop("fork")) == sorted([old, new, other])
    assert found == {"wrongly_open": [new], "link_window": [old], "fts_out_of_step": [other]}


def test_damage_in_mnemo(tmp_path):
    memory = Mnemo(tmp_path / "memories.db")
    memory.add("open", day(1), superseded_by="next")
    memory.add("next", day(2))
    memory.add("backwards", day(5), valid_to=day(4))
    memory.add("timeless", "soon")
    memory.add("gone", day(1))
    script(memory.path, "delete from memories where id = 'gone'")
    assert findings(memory.path) == {
        "inverted_window": ["backwards"],
        "wrongly_open": ["open"],
        "overlapping_windows": ["open", "next"],
        "unreadable_time": ["timeless"],
        "fts_out_of_step": ["index row 5"],
    }


async def test_a_check_that_runs_out_of_time_says_what_it_left(demo_store, monkeypatch):
    from datasette_temporal.core.errors import OutOfTime

    def too_slow(*arguments):
        raise OutOfTime

    monkeypatch.setattr("datasette_temporal.queries.index_check._differently_indexed", too_slow)
    site = Site(demo_store)
    assert (await site.json("check"))["unfinished"] == ["fts_out_of_step"]
    assert "Not finished" in await site.text("check")


async def test_junk_and_a_lost_predecessor_in_ai_memory(tmp_path):
    memory = AiMemory(tmp_path / "memory.db")
    junk, orphan = (memory.write(day(1), path, "wombat") for path in "ab")
    memory.sql("update pages set valid_from = 'junk' where rowid = 1")
    memory.sql("update pages set supersedes = randomblob(16) where rowid = 2")
    assert findings(memory.path) == {"unreadable_time": [junk], "dangling_pointer": [orphan]}
    temporal("import", memory.path, tmp_path / "copy.db")
    for path in (memory.path, tmp_path / "copy.db"):
        assert await Site(path).keys("wombat") == ["b"]
        assert junk in (await Site(path).json())["warnings"][0]


async def test_a_large_store_is_given_only_the_checks_that_fit(demo_store, monkeypatch):
    costs = {"overlapping_windows": 1e9, "fork": 1e9}
    rules = [replace(rule, us_per_version=costs.get(rule.kind, 0)) for rule in check.RULES]
    monkeypatch.setattr(check, "RULES", rules)
    report = await Site(demo_store).json("check")
    assert report["unfinished"] == list(costs)
    assert "overlapping_windows, fork" in report["covered"]
    assert "datasette temporal check DB" in report["covered"]
    assert json.loads(temporal("check", demo_store, "--json"))["unfinished"] == []


async def test_a_visitor_cannot_tell_from_a_check_that_a_scope_is_restricted(repo, tmp_path):
    repo.commit(day(1), {"a.md": "text"})
    alone, both = tmp_path / "alone.db", tmp_path / "both.db"
    for store, scope in ((alone, "open"), (both, "open"), (both, "closed")):
        temporal("import", repo.path, store, "--scope", scope)
    execute(both, "update scopes set restricted = 1 where name = 'closed'")
    assert await Site(both).json("check") == await Site(alone).json("check")
