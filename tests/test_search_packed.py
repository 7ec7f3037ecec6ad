"""A store that keeps numbers packed answers as the same store does without them."""

import random
import shutil

import pytest

from datasette_temporal import open_store
from datasette_temporal.ingest import packing, packing_words

from .support import day, execute, script, temporal, write_files

WORDS = ["pool", "pools", "pooled", "poolside", "pond", "drain", "drains", "disk", "lag", "zebra"]
QUESTIONS = ["pool", "drains disk", "po*", "pool NOT lag", "title:pool", '"pond"', "zebra", "new"]
PAGES = 8300  # more than a block


def text(rng):
    weights = [1 / rank**3 for rank in range(1, len(WORDS) + 1)]
    paragraphs = (rng.choices(WORDS, weights, k=rng.randint(1, 5)) for _ in range(2))
    return "\n\n".join(map(" ".join, paragraphs))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    rng, folder = random.Random(1), tmp_path_factory.mktemp("packed")
    pages = {f"{n}.md": text(rng) for n in range(PAGES)} | {"0.md": "hushword " * 3}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "_LEAST_PASSAGES", 1)
        temporal("import", write_files(folder / "wiki", pages), folder / "wiki.db", "--at", day(1))
    return folder


@pytest.fixture
def store(built, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_LEAST_PASSAGES", 1)
    return shutil.copyfile(built / "wiki.db", tmp_path / "wiki.db")


def answers(path):
    with open_store(path) as opened:
        return [
            [(row.id, row.score) for row in opened.text_leg(q, as_of=day(at)).rows]
            for q in QUESTIONS
            for at in (1, 3)
        ]


def assert_packed_and_right(store):
    assert execute(store, "select distinct kind from packed_blocks") == [("reach",), ("windows",)]
    last = execute(store, "select max(passage) from passages")
    assert execute(store, "select counted_until from packed_extent") == last
    assert ("pool",) in execute(store, "select term from packed_counts")
    assert ("pool",) in execute(store, "select stem from packed_stems")
    newest = execute(store, "select max(version) from windows")
    assert execute(store, "select last_version from packed_extent") == newest
    assert execute(store, "select count(*) from packed_order") == [(1,)]
    bare = shutil.copyfile(store, store.with_name("bare.db"))
    script(bare, "delete from packed_blocks; delete from packed_extent")
    found = answers(store)
    assert found == answers(bare) and sum(map(bool, found)) > 12


def test_packed_numbers_follow_imports_and_purges(store, built):
    rng = random.Random(2)
    for at in (2, 3):
        edits = {f"{n}.md": text(rng) + " new" for n in rng.sample(range(1, PAGES), 40)}
        # These keep passages of earlier imports, and the new pages sort among the old.
        for n in rng.sample(range(1, PAGES), 40):
            edits[f"{n}.md"] = (built / "wiki" / f"{n}.md").read_text() + "\n\npools lag"
        edits |= {f"{n}-{at}.md": "pool\n\npool" for n in range(10, 30)}
        temporal("import", write_files(built / "wiki", edits), store, "--at", day(at))
    assert_packed_and_right(store)
    temporal("check", store)
    temporal("purge", store, "0.md", "--yes")
    assert_packed_and_right(store)
    temporal("check", store)


def test_a_purge_leaves_no_packed_word(store, monkeypatch):
    monkeypatch.setattr(packing_words, "_COMMON_SHARE", 10**9)
    monkeypatch.setattr(packing_words, "_FEWEST_PASSAGES", 1)
    execute(store, "delete from packed_extent")
    temporal("purge", store, "1.md", "--yes")
    assert ("hushword",) in execute(store, "select term from packed_counts")
    assert ("hushword",) in execute(store, "select stem from packed_stems")
    temporal("purge", store, "0.md", "--yes")
    assert b"hushword" not in store.read_bytes()


def test_an_edit_by_another_program_is_seen(store):
    with open_store(store) as opened:
        assert opened.search("hushword").rows
        execute(store, "update windows set valid_to = valid_from + 1 where key = '0.md'")
        assert not opened.search("hushword").rows


def test_a_key_that_another_program_changes_takes_its_new_place_in_a_tie(store):
    with open_store(store) as opened:
        tied = opened.text_leg("pool", limit=2).rows
        assert tied[0].score == tied[1].score
        execute(store, f"update windows set key = 'z.md' where id = '{tied[0].id}'")
        assert opened.text_leg("pool", limit=1).rows[0].id == tied[1].id


def test_a_git_history_is_packed_the_same_at_once_and_commit_by_commit(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_LEAST_PASSAGES", 1)
    monkeypatch.setattr(packing, "_GROWTH_FOR_WORDS", 1000)
    monkeypatch.setattr(packing_words, "_FEWEST_PASSAGES", 1)
    rng, path = random.Random(3), tmp_path / "steps.db"
    pages = {"all.md": [" ".join(WORDS)]}
    repo.commit(day(1), {"all.md": pages["all.md"][0]})
    temporal("import", repo.path, path)
    for at in range(2, 26):
        key = f"{rng.randrange(4)}.md"
        paragraphs = pages.setdefault(key, [])
        paragraphs.insert(rng.randint(0, len(paragraphs)), text(rng))
        if len(paragraphs) > 2:
            del paragraphs[rng.randrange(len(paragraphs))]
        is_removed = len(paragraphs) > 1 and (repo.path / key).exists() and rng.random() < 0.2
        repo.commit(day(at), {key: None if is_removed else "\n\n".join(paragraphs)})
        if rng.random() < 0.6:
            temporal("import", repo.path, path)
    temporal("import", repo.path, path)
    stepwise = dict(execute(path, "select stem, numbers from packed_stems"))
    at_once = dict(execute(repo.store(), "select stem, numbers from packed_stems"))
    assert {"pool", "drain"} <= stepwise.keys() and stepwise.items() <= at_once.items()


@pytest.mark.parametrize(
    "damage, named",
    [
        ("update packed_blocks set block = 1 where kind = 'windows'", "block 1 of windows"),
        (
            "update packed_counts set numbers = (select numbers from packed_counts where term = 'pools') where term = 'pool'",
            "counts of pool",
        ),
        ("update packed_blocks set numbers = x'00'", "malformed"),
        ("update packed_stems set stem = 'zebra' where stem = 'pool'", "the stem zebra"),
        (
            "update packed_order set numbers = (select numbers from packed_stems where stem = 'pool')",
            "order of keys",
        ),
    ],
)
def test_check_finds_wrong_numbers(store, damage, named):
    execute(store, damage)
    with open_store(store) as opened:
        assert named in repr(opened.check())
