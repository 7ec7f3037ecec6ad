import random
import threading
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from datasette_temporal.core.model import Audience
from datasette_temporal.db import sql
from datasette_temporal.queries import common_words, postings
from datasette_temporal.queries.filters import Filter
from datasette_temporal.queries.search import Request, search, text_leg
from datasette_temporal.queries.visibility import Lens
from datasette_temporal.store import arrays, cache
from datasette_temporal.store.postings import Numbering
from datasette_temporal.store.reader import Reader, open_file

from .builders import AiMemory


@pytest.mark.parametrize("holding", [0, 1, 4, 150])
def test_a_row_counts_for_each_version_that_it_reaches(tmp_path, holding):
    rng, memory, chains = random.Random(holding), AiMemory(tmp_path / "memory.db"), {}
    for number in range(1, 161):
        memory.write(number, key := f"{rng.randrange(9)}.md", "text")
        chains.setdefault(key, []).append(number)
    reached, given = {}, []
    for row in rng.sample(range(1000), 200):
        chain = rng.choice(list(chains.values()))
        first = rng.randrange(len(chain))
        reached[row] = chain[first : rng.randint(first + 1, len(chain))]
        last = reached[row][-1]
        given.append(f"({row}, {chain[first]}, {'null' if last == chain[-1] else last})")
    counts = {row: rng.randint(1, 5) for row in [*rng.sample(list(reached), holding), 1001]}
    expected = Counter()
    for row, count in counts.items():
        expected.update(dict.fromkeys(reached.get(row, ()), count))
    with open_file(memory.path, Audience.OWNER) as store:
        store.rows(f"create temp view index_reach (row, first, last) as values {','.join(given)}")
        layout = replace(store.layout, fts=replace(store.layout.fts, reach="as above"))
        reach = arrays.reach(replace(store, layout=layout))
        places, sums = reach.spread(np.array(list(counts)), np.array(list(counts.values())))
        numbers = arrays.versions(store).numbers
        assert dict(zip(numbers[places], sums, strict=True)) == expected
        every = reach.sums([(np.array(list(counts)), np.array(list(counts.values())))])
        assert every.tolist() == [expected[number] for number in numbers]


def test_connections_share_a_cache_until_a_write(repo):
    repo.commit("2026-01-01T00:00:00Z", {"a.md": "one"})
    path = repo.store()
    with closing(Reader(lambda: sql.connect(path))) as reader:
        with reader.open(Audience.OWNER) as first, reader.open(Audience.OWNER) as second:
            assert first.conn is not second.conn and first.cache is second.cache
        with closing(sql.connect(path, "rw")) as writer:
            writer.execute("update windows set expires_at = 5")
        with reader.open(Audience.OWNER) as third:
            assert third.cache is not first.cache


def test_the_cache_lets_go_of_what_was_used_longest_ago():
    held, made = cache.Cache(), []

    def ask(key):
        held.recent(key, lambda: made.append(key) or np.zeros(cache._MOST_BYTES // 3, np.uint8))

    for key in "abacab":
        ask(key)
    assert made == list("abcb")


def test_a_restriction_leaves_no_trace_in_a_visitors_scores(tmp_path):
    rng, words = random.Random(3), ["pool", "pools", "drain", "drained", "disk", "lag", "x"]
    whole, bare = AiMemory(tmp_path / "whole.db"), AiMemory(tmp_path / "bare.db")
    for at in range(1, 60):
        project, text = rng.choice(["open", "closed"]), " ".join(rng.choices(words, k=at % 9 + 1))
        page = f"{rng.randrange(12)}.md", text, rng.sample(words, 2)
        for memory in (whole, bare) if project == "open" else (whole,):
            memory.write(at, *page, project=project)

    def scores(reader, audience):
        with reader.open(audience) as store:
            return [
                [(hit.version.key, hit.explain, hit.snippet) for hit in search(store, asked).hits]
                for q in ("pool drain disk", '"pool drain" lag', "dr* NOT lag")
                for asked in (Request(q, Lens(40)), Request(q, Lens(40), stats="current"))
            ]

    with closing(Reader(lambda: sql.connect(whole.path))) as reader:
        before = scores(reader, Audience.VISITOR)
        whole.project("closed", "restricted")
        assert scores(reader, Audience.OWNER) == before
        after = scores(reader, Audience.VISITOR)
    with closing(Reader(lambda: sql.connect(bare.path))) as reader:
        assert before != after == scores(reader, Audience.VISITOR)


def _served_ahead(path):
    reader = Reader(lambda: sql.connect(path), work_ahead=common_words.fetch_next)
    reader.pool.prepare(Audience.OWNER)
    reader.pool.settle()
    return closing(reader)


def _scores(reader, text):
    with reader.open(Audience.OWNER) as store:
        return text_leg(store, Request(text, Lens(store.now_us)), 20)


def test_common_words_are_fetched_ahead_and_dropped_by_a_write(tmp_path, monkeypatch):
    monkeypatch.setattr(common_words, "_FEWEST_HOLDERS", 5)
    memory = AiMemory(tmp_path / "memory.db")
    for number in range(1, 13):
        memory.write(number, f"{number}.md", "pool " * 60 * number + "drain" * (number == 3))
    with closing(Reader(lambda: sql.connect(memory.path))) as plain:
        expected = _scores(plain, "pooled")
    assert len({score for _, score in expected}) == 12  # so counts past one byte are whole
    fetched, fetch = [], postings.from_index
    monkeypatch.setattr(postings, "from_index", lambda *of: fetched.append(of[1]) or fetch(*of))
    with _served_ahead(memory.path) as reader:
        assert [leaf.stems for leaf in fetched] == [("pool",)]
        assert _scores(reader, "pooled") == expected and len(fetched) == 1
        memory.write(13, "1.md", "emptied")
        assert len(_scores(reader, "pooled")) == 11


def test_work_ahead_gives_way_to_a_question(tmp_path):
    memory, has_begun = AiMemory(tmp_path / "memory.db"), threading.Event()
    memory.write(1, "a.md", "pool")

    def without_end(store):
        has_begun.set()
        return True

    with closing(Reader(lambda: sql.connect(memory.path), work_ahead=without_end)) as reader:
        reader.pool.prepare(Audience.OWNER)
        has_begun.wait()
        assert len(_scores(reader, "pool")) == 1


@pytest.mark.parametrize("share", [0.01, 0.1, 0.3, 1])
def test_counts_of_any_size_and_spread_are_kept_whole(share):
    rng, expected = random.Random(share), Counter()
    parts = [{n: rng.choice([1, 255, 256, 70_000]) for n in range(0, 900, 3)} for _ in range(2)]
    parts = [{n: count for n, count in part.items() if rng.random() < share} for part in parts]
    for part in parts:
        expected.update({n // 6: count for n, count in part.items() if n % 6 == 0})
    given = [(np.array(list(part), int), np.array(list(part.values()), int)) for part in parts]
    places, counts = Numbering(np.arange(0, 900, 6)).postings(given).sparse
    assert list(zip(places, counts, strict=True)) == sorted(expected.items())


def test_a_folder_has_the_same_versions_whether_or_not_they_were_sorted(tmp_path):
    rng, memory, keys = random.Random(1), AiMemory(tmp_path / "memory.db"), {}
    starts = ["a/", "a/b/", "a-", "a0/", "A/", "a/é/", "b/", "", "é/"]
    with closing(Reader(lambda: sql.connect(memory.path))) as reader:
        for number in range(1, 61):
            keys[number] = f"{rng.choice(starts)}{number}.md"
            memory.write(number, keys[number], "text")
            if number < 40 or number % 10:
                continue
            with reader.open(Audience.OWNER) as store:
                known = arrays.versions(store)
                assert known.key_order.all() == (number == 40)
                for folder in ("a/", "a/b/", "A/", "b/", "0/", "z/"):
                    found = known.numbers[Filter(prefix=folder).passes(store)].tolist()
                    assert found == [n for n, key in keys.items() if key.startswith(folder)]
