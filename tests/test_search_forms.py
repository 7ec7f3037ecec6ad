import random
import re
from contextlib import closing
from itertools import pairwise

import pytest

from datasette_temporal import open_store
from datasette_temporal.core.model import Audience
from datasette_temporal.db.driver import sqlite3
from datasette_temporal.store import word_forms
from datasette_temporal.store.reader import open_file

from .builders import AiMemory, Mnemo, declare
from .support import ROOT, Repo, Site, day, pick, script, temporal

FAMILIES = [
    "policy policies",
    "police policing",
    "backup backups",
    "hope hoping hoped hopeful",
    "hop hopping hops",
    "possible possibility",
    "use used using useful us",
    "relate relational relations",
    "general generalization generate",
    "c cs",
    "café cafés cafe",
]
WORDS = " ".join(FAMILIES).split()


def random_question(rng):
    """What is typed, the FTS5 query that selects, and the one that scores."""
    a, b, c = rng.choices(WORDS, k=3)
    return rng.choice(
        [
            (a, a, a),
            (f"the {a} {b} {c}", *[f"{a} OR {b} OR {c}"] * 2),
            (f"{a}.{b}", *[f'"{a} {b}" OR "{a} {b}"'] * 2),
            (f"{a} AND {b}", f"{a} AND {b}", f"{a} OR {b}"),
            (f"{a} NOT {b}", f"{a} NOT {b}", a),
            (f"NEAR({a} {b} {c}, 6)", f"NEAR({a} {b} {c}, 6)", f"{a} OR {b} OR {c}"),
        ]
    )


def native(folder, history):
    repo = Repo(folder / "wiki")
    for at, pages in history.items():
        repo.commit(at, {f"{page}.md": f"---\ntitle: Note\n---\n{pages[page]}" for page in pages})
    return Site(repo.store()), "Note {page} md title Note"


def ai_memory(folder, history):
    memory = AiMemory(folder / "memory.db")
    for at, pages in history.items():
        for page, text in pages.items():
            memory.write(at, f"{page}.md", text)
    return Site(memory.path), "Note"


def mnemo(folder, history):
    memory, latest = Mnemo(folder / "memories.db"), {}
    for at, pages in history.items():
        for page, text in pages.items():
            name = memory.add(f"{page}.{at}", at, text)
            memory.close(latest.get(page), at, name)
            latest[page] = name
    return Site(memory.path), ""


def declared(folder, history):
    rows = (
        f"('{page}.md', '{at}', '{history[at][page]}')" for at in history for page in history[at]
    )
    path = script(
        folder / "cms.db",
        f"""
        create table r (page, at, body);
        insert into r values {", ".join(rows)};
        create virtual table f using fts5 (body, content = r);
        insert into f (f) values ('rebuild');
        """,
    )
    return Site(
        path, config=declare("cms", table="r", key="page", start="at", text="body", fts="f")
    ), ""


@pytest.mark.parametrize("build", [native, ai_memory, mnemo, declared])
async def test_plain_words_score_as_in_a_fresh_porter_index(tmp_path, build):
    rng = random.Random(build.__name__)
    history = {
        day(number): {
            f"p{page}": " ".join(rng.choices(WORDS, k=rng.randint(1, 14)))
            for page in rng.sample(range(30), 14)
        }
        for number in range(1, 5)
    }
    site, also_indexed = build(tmp_path, history)
    answered = 0
    for _ in range(60):
        at, (typed, selects, scores) = rng.choice(list(history)), random_question(rng)
        held = {
            page: history[when][page] for when in history if when <= at for page in history[when]
        }
        with closing(sqlite3.connect(":memory:")) as fresh:
            fresh.execute(
                "create virtual table f using fts5 (page unindexed, a, b, tokenize=porter)"
            )
            rows = [(page, also_indexed.format(page=page), text) for page, text in held.items()]
            fresh.executemany("insert into f values (?, ?, ?)", rows)
            scored = "select page, -bm25(f) from f(?) where +rowid in (select rowid from f(?))"
            expected = dict(fresh.execute(scored, [scores, selects]))
        rows = await site.stored("as_of_fts", q=typed, as_of=at)
        found = {row["key"].split(".")[0]: row["score"] for row in rows}
        assert found == pytest.approx(expected, rel=1e-9), typed
        answered += bool(found)
    assert answered > 40


@pytest.mark.parametrize("few", [0, 10**9])  # the forms are sought in a large store, else listed
def test_every_word_of_the_manual_finds_all_its_forms(tmp_path, monkeypatch, few):
    monkeypatch.setattr(word_forms, "_FEW_VERSIONS", few)
    text = " ".join(path.read_text() for path in (ROOT / "docs").glob("*.md")) + " ".join(WORDS)
    words = sorted(set(re.findall("[a-z0-9]+", text.lower())))
    memory = AiMemory(tmp_path / "memory.db")
    memory.write(day(1), "a.md", " ".join(words))
    with open_file(memory.path, Audience.OWNER) as store:
        families = {}
        for word, stem in word_forms.stems(store, words).items():
            families.setdefault(stem, []).append(word)
        assert len(families) > 500
        assert {stem: word_forms.indexed(store, stem) for stem in families} == families


PLURALS = {day(1): {"a": "The police said: Backups follow two policies, politely.", "b": "policy"}}


@pytest.mark.parametrize("build", [native, ai_memory, mnemo, declared])
async def test_the_snippet_marks_the_form_that_matched(tmp_path, build):
    site, _ = build(tmp_path, PLURALS)
    assert (await site.rows("search", q="backup policy"))[0]["snippet"] == (
        "The police said: <mark>Backups</mark> follow two <mark>policies</mark>, politely."
    )


@pytest.mark.parametrize("build", [native, ai_memory, declared])
async def test_quotes_and_the_setting_are_exact(tmp_path, build):
    site, _ = build(tmp_path, PLURALS)
    assert await site.keys("backup policy", words="exact") == ["b.md"]
    assert await site.keys('"policy"') == await site.keys("policy*") == ["b.md"]
    assert await site.keys("policy NOT backup") == ["b.md"]
    assert await site.keys("policies NOT backup", words="exact") == ["a.md"]
    assert pick(await site.stored("as_of_search", q="policy", words="exact"), "key") == ["b.md"]


async def test_an_index_that_stems_cannot_be_exact(tmp_path):
    site, _ = mnemo(tmp_path, PLURALS)
    (hit,) = await site.rows("search", q='"two policy"')
    assert "<mark>two policies</mark>" in hit["snippet"]
    refusal = await site.get("/-/temporal/search.json", q="policy", words="exact")
    assert refusal.status_code == 400 and "only the stems" in refusal.json()["error"]


async def test_the_entity_leg_admits_by_the_same_forms(repo):
    repo.commit(day(1), {"a.md": "---\ntags: [postgres]\n---\nbackups"})
    with open_store(repo.store()) as store:
        assert store.entity_leg("postgres NOT backup").rows == []
        assert len(store.entity_leg("postgres NOT backup", words="exact").rows) == 1


@pytest.mark.parametrize("given, stated", [({}, "forms"), ({"words": "exact"}, "exact")])
async def test_a_report_and_its_permalink_state_the_setting(tmp_path, given, stated):
    site, _ = native(tmp_path, PLURALS)
    report = (await site.get("/-/temporal/search.md", q="policy", **given)).text
    assert f"(`words={stated}`)" in report
    assert f"words={stated}" in report.split("Permalink:")[-1]
    assert (await site.json("search", q="policy", **given))["words"] == stated


def characters_and_pairs(text):
    runs = re.findall("[\u3041-\u9fff]+", text)
    return " ".join(term for run in runs for term in [*run, *map("".join, pairwise(run))])


async def test_unspaced_words_are_found_in_place_as_in_a_copy(tmp_path):
    memory = AiMemory(tmp_path / "memory.db")
    memory.sql("create virtual table pages_cjk_fts using fts5 (title, body, path_search)")
    pages = {
        "a": "数据库故障恢复流程",
        "b": "没有故事，障碍很多 redis",
        "c": "Redis故障了",
        "d": "故障",
    }
    for number, (page, text) in enumerate(pages.items(), 1):
        memory.write(day(number), f"{page}.md", text, project="closed" if page == "d" else "infra")
        indexed = number, characters_and_pairs(text)
        memory.sql("insert into pages_cjk_fts (rowid, body) values (?, ?)", *indexed)
    memory.project("closed", "restricted")
    temporal("import", memory.path, copy := tmp_path / "copy.db")
    for site in (Site(memory.path), Site(copy)):
        for typed, keys in {
            "故障": "ac",
            "障": "abc",
            '"故障恢复"': "a",
            "故障 NOT 恢复": "c",
            "title:故障": "",
            "数据库的故障怎么办？": "ac",
        }.items():
            assert sorted(await site.keys(typed)) == [f"{key}.md" for key in keys], typed
        assert await site.keys("故障", as_of=day(2)) == ["a.md"]
        assert "<mark>故障</mark>" in (await site.rows("search", q="故障"))[0]["snippet"]


async def test_authority_goes_by_the_folder_in_its_own_case(tmp_path):
    memory = AiMemory(tmp_path / "memory.db")
    expected = {
        "profile/a.md": 1.22,
        "Profile/a.md": 1.1,
        "Decisions/a.md": 1.1,
        "decisions/a.md": 1.25,
    }
    for key in expected:
        memory.write(day(1), key, "tabs")
    rows = await Site(memory.path).rows("search", q="tabs", explain=1)
    assert {row["key"]: row["explain"]["authority"] for row in rows} == expected
