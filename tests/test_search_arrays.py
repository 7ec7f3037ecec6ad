import random
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from datasette_temporal.core.model import Audience
from datasette_temporal.db import sql
from datasette_temporal.queries.search import Request, search
from datasette_temporal.queries.visibility import Lens
from datasette_temporal.store import arrays, cache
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
