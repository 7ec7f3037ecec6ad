"""A phrase is followed by passages, and must come out as it would from reading every version."""

import random

import pytest

from datasette_temporal.queries import finder, phrase_passages, versions
from datasette_temporal.text import passages
from datasette_temporal.text.phrases import Phrase

from .support import Site, day, pick

WORDS = ["pool", "drain", "disk", "cache", "queue", "retry", "école", "主"]
STYLES = [
    *["{}"] * 6,
    "**{}**",
    "[{}](x/pool.md)",
    "<b>{}</b>",
    '<a href="disk"></a>{}',
    "[[queue|{}]]",
    "&nbsp;{}",
    "{} <!-- cache -->",
    "{}++",
]
GAPS = [*["\n\n"] * 4, ".\n\n## ", "\n\n---\n\n", "\n\n<br>\n\n", "\r\n\r\n", "\n\n```\n\n"]


def paragraph(rng):
    marked = (rng.choice(STYLES).format(rng.choice(WORDS)) for _ in range(rng.randint(1, 4)))
    return " ".join(marked) + rng.choice(GAPS)


@pytest.mark.parametrize("seed", range(3))
async def test_intervals_cover_exactly_the_versions_that_have_the_phrase(repo, monkeypatch, seed):
    monkeypatch.setattr(finder, "_FIRST_BATCH", 3)
    monkeypatch.setattr(phrase_passages, "_FEW_VERSIONS", 0)
    rng, states = random.Random(seed), {}
    pages = {f"{n}.md": [paragraph(rng) for _ in range(5)] for n in range(8)}
    for number in range(1, 13):
        for parts in pages.values():
            at = rng.randrange(len(parts) + 1)
            parts[at : at + rng.randint(0, 1)] = [paragraph(rng)]
        states[day(number)] = {key: "".join(parts) for key, parts in pages.items()}
        repo.commit(day(number), states[day(number)])
    site, found = Site(repo.store()), 0
    for length in [1, 2, 2, 2, 3, 3, 5] * 5:
        typed = " ".join(rng.choices(WORDS, k=length))
        rows, phrase = await site.rows("phrase", q=typed, limit=7), Phrase(typed)
        assert len(set(pick(rows, "first_id"))) == len(rows)
        for at, files in states.items():
            expected = {key for key, text in files.items() if phrase.find(text)}
            assert {r["key"] for r in rows if r["from"] <= at < (r["to"] or "9")} == expected, typed
        found += len(rows)
    assert found > 100


async def test_markup_can_be_cut_in_two_by_the_end_of_a_passage(repo):
    hidden = "".join(f"| old row {n} of a table that is no longer shown |\n" for n in range(40))
    text = f"Always drain <!--\n{hidden}| --> pools first.\n"
    assert "pools" not in passages.cut(text)[0]
    repo.commit(day(1), {"a.md": text})
    assert Phrase("drain pools").find(text)
    assert pick(await Site(repo.store()).rows("phrase", q="drain pools"), "key") == ["a.md"]


async def test_a_long_phrase_is_found_with_any_of_its_words_in_pieces(repo, monkeypatch):
    monkeypatch.setattr(phrase_passages, "_FEW_VERSIONS", 0)
    start = "Administrators investigate unexpected disconnections"
    repo.commit(day(1), {"a.md": f"{start} of [ID](http://a/b)s and [pool](c/d.md)s\n"})
    rows = await Site(repo.store()).rows("phrase", q=f"{start} of IDs and pools")
    assert pick(rows, "key") == ["a.md"]


async def test_edits_elsewhere_in_a_page_are_not_read(repo, monkeypatch):
    for number in range(1, 21):
        has, lacks = "We drain the pool.\n\n", "The pool is not a drain, or the end.\n\n"
        repo.commit(day(number), {"a.md": f"{has}Note {number}", "b.md": f"{lacks}Note {number}"})
    site, read, text = Site(repo.store()), [], versions.text
    monkeypatch.setattr(versions, "text", lambda store, n: read.append(n) or text(store, n))
    rows = await site.rows("phrase", q="drain the pool")
    assert pick(rows, "key", "from", "to") == [("a.md", day(1), None)]
    assert len(read) <= 1
