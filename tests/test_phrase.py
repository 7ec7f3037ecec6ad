import random
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from datasette_temporal.core.instants import FAR_US, now_us
from datasette_temporal.core.model import Audience
from datasette_temporal.queries.finder import Finder
from datasette_temporal.queries.search import Request, search
from datasette_temporal.queries.visibility import Lens
from datasette_temporal.store.reader import open_file
from datasette_temporal.text.phrases import Phrase

from .builders import ERAS, AiMemory, Mnemo, declare
from .support import Repo, Site, day, execute, pick, script

SAME = [
    ("Because Google Calendar is a", "Because [Google Calendar](https://g.co/a/b?c=d) is a"),
    ("see the guide first", 'see the [guide]({{ "/a b/" | url }}){:target="_blank"} first'),
    ("see the guide first", 'see the [guide]({% page "/x/" %} "A title") first'),
    ("see the guide first", 'see <a href="{{ "/x" | url }}">the guide</a> first'),
    ("see the guide first", "see the [guide][ref] first\n\n[ref]: a.md"),
    ("see the guide first", "see [[docs/setup|the guide]] first"),
    ("sick leave policy", "[sick](leave.md) leave policy"),
    ("read Foo then", "read [Foo](https://w.org/Foo_(bar)) then"),
    ("you must not deploy", "you **must** _not_ `deploy`"),
    ("you **must** not", "you must not"),
    ("* drain the pool", "- drain the pool"),
    ("drain the pool", "> > drain\r\n> > the\r\n> > pool"),
    ("drain the pool", '"Drain", the\npool.'),
    ("drain the pool", "```sh\n# drain the\n# pool\n```"),
    ("drain the pool", "1. Then:\n\n    [drain](a.md) the<br>pool"),
    ("drain the pool", "drain&nbsp;the <!-- big --> pool"),
    ("owner ops", "| a | b |\n|---|---|\n| owner | ops |"),
    ("load > 80", "load &gt; 80"),
    ("load > 80", "`load`>**80**"),
    ("R & D", "R&amp;D"),
    ("use C#", r"use C\#."),
    ("use C++", "Use **C++**, always"),
    ("use C", "use C, or C++"),
    ("use C", "use C++ or use C"),
    ("at -5 degrees", "at \N{MINUS SIGN}5 degrees"),
    ("5-10 days", "5 \N{EN DASH} 10 days"),
    ("costs 5%", "costs 5 %"),
    ("in 2021", "in 2021-06."),
    ("20 tokens", "EIP-20 tokens"),
    ("load", "load>80"),
    ("don't", "DON’T"),
    ("ship it today", "ship it 🚀 today"),
    ("2^8 slots", "2<sup>8</sup> slots"),
    ("école café", "E\u0301cole cafe\u0301"),
    ("主库故障", "当[主库](db.md)**故障**时"),
]
IN_PIECES = [
    ("the endpoints", "the [endpoint](https://example.com/api/v1)s"),
    ("unbelievable", "un**believ**able"),
    ("ENd = PNd", "EN<sub>d</sub> = PN<sub>d</sub>"),
    ("école café", "&Eacute;cole caf&#233;"),
]
DIFFERENT = [
    ("load > 80", "load < 80"),
    ("load > 80", "load >= 80"),
    ("load > 80", "load &lt; 80"),
    ("load >", "load >= 80"),
    ("> 80", "< 80"),
    ("load 80", "load > 80"),
    ("load 80", "```\nload\n> 80\n```"),
    ("use C++", "use C#"),
    ("use C", "use C++"),
    ("use C", r"use C\+\+"),
    ("use C", "use `C`#"),
    ("a != b", "a = b"),
    ("a * b", "a / b"),
    ("if ready", "if !ready"),
    ("rm -rf", "rm rf"),
    ("5 degrees", "-5 degrees"),
    ("5 degrees", "&minus;5 degrees"),
    ("5 each", "$5 each"),
    ("$5 each", "€5 each"),
    ("$5 each", "-$5 each"),
    ("up 5", "up 5%"),
    ("1.5 days", "1,5 days"),
    ("1-5 days", "1, 5 days"),
    ("5 days", "1.5 days"),
    ("5 days", ".5 days"),
    ("pay 1", "pay 1,000"),
    ("we can", "we can't"),
    ("28 slots", "2<sup>8</sup> slots"),
    ("resume", "resume\u0301"),
    ("rm now", "rm <file> now"),
    ("x 0 is", "x[0][1] is"),
    ("see it now", "`see [it](a.md) now`"),
    ("see it now", "```\nfirst\n\nsee [it](a.md) now\n```"),
    ("backups ✅", "backups ❌"),
]


@pytest.mark.parametrize("phrase, text", SAME + IN_PIECES)
def test_a_phrase_is_found_as_written_or_as_it_reads(phrase, text):
    assert Phrase(phrase).find(text)


@pytest.mark.parametrize("phrase, text", DIFFERENT)
def test_a_symbol_that_changes_the_meaning_must_match(phrase, text):
    assert Phrase(phrase).find(phrase)
    assert not Phrase(phrase).find(text)


def test_marked_up_words_match_exactly_when_the_rendered_page_has_them():
    rng, parser = random.Random(1), MarkdownIt()
    styles = ["{}", "{}", "**{}**", "_{}_", "`{}`", "[{}](x/y.md)", "<b>{}</b>", "[{}][r]"]
    for _ in range(150):
        page = "> " + "".join(
            rng.choice(styles).format(rng.choice(["red", "green", "blue"]))
            + rng.choice([" ", ", ", "\n> ", "&nbsp;"])
            for _ in range(12)
        )
        page += "\n\n[r]: z.md"
        shown = re.findall(r"\w+", unescape(re.sub("<[^>]*>", "", parser.render(page))))
        phrase = " ".join(rng.choices(["red", "green", "blue"], k=rng.randint(2, 5)))
        assert bool(Phrase(phrase).find(page)) == (phrase in " ".join(shown)), (phrase, page)


def test_a_match_is_found_anywhere_in_a_long_unbroken_list():
    lines = ["- use C++ for [this](a.md)"] * 400
    phrase = Phrase("use C for this")
    assert not phrase.find("\n".join(lines))
    for at in range(0, 400, 37):
        assert phrase.find("\n".join([*lines[:at], "- use C for [this](a.md)", *lines[at:]]))


def native(folder, rounds):
    repo = Repo(folder / "wiki")
    for number, pages in enumerate(rounds, 1):
        repo.commit(day(number), pages)
    return Site(repo.store())


def ai_memory(folder, rounds):
    memory = AiMemory(folder / "memory.db", ERAS[-1])
    for number, pages in enumerate(rounds, 1):
        for key, text in pages.items():
            memory.write(day(number), key, text, [])
    return Site(memory.path)


def mnemo(folder, rounds):
    memory = Mnemo(folder / "memories.db")
    for number, pages in enumerate(rounds, 1):
        for key, text in pages.items():
            name = memory.add(f"{key}{number}", day(number), text, [])
            memory.close(f"{key}{number - 1}", day(number), name)
    return Site(memory.path)


def declared(folder, rounds):
    path = script(folder / "cms.db", "create table revisions (slug, body, at)")
    for number, pages in enumerate(rounds, 1):
        for key, text in pages.items():
            execute(path, "insert into revisions values (?, ?, ?)", key, text, day(number))
    return Site(path, config=declare("cms", table="revisions", key="slug", text="body", start="at"))


@pytest.mark.parametrize("build", [native, ai_memory, mnemo, declared])
async def test_an_edit_ends_a_phrase_only_if_it_changes_what_it_says(tmp_path, build):
    cases = SAME + IN_PIECES + DIFFERENT
    site = build(
        tmp_path, [{f"{n}.md": case[side] for n, case in enumerate(cases)} for side in (0, 1)]
    )
    for n, (phrase, text) in enumerate(cases):
        rows = await site.rows("phrase", q=phrase)
        ours = [row for row in rows if row["key"].startswith(f"{n}.md")]
        ended = "removed" if (phrase, text) in DIFFERENT else "still there"
        assert (ours[0]["from"], ours[-1]["ended"]) == (day(1), ended), (phrase, text)


@pytest.mark.parametrize("build", [native, ai_memory, mnemo, declared])
async def test_a_phrase_that_was_never_written_plainly_is_found(tmp_path, build):
    cases = SAME + (IN_PIECES if build is not declared else [])
    site = build(tmp_path, [{f"{n}.md": text for n, (_, text) in enumerate(cases)}])
    for n, (phrase, text) in enumerate(cases):
        keys = pick(await site.rows("phrase", q=phrase), "key")
        assert any(key.startswith(f"{n}.md") for key in keys), (phrase, text)


async def test_versions_that_the_index_misses_do_not_break_an_interval(tmp_path):
    hidden = "**d**r**a**i**n** it"
    texts = [hidden, "drain it", f"{hidden} now", "drain it now", "fill it"]
    site = native(tmp_path, [{"a.md": text, "b.md": "Drain it"} for text in texts])
    assert sorted(pick(await site.rows("phrase", q="drain it", limit=1), "key", "from", "to")) == [
        ("a.md", day(1), day(5)),
        ("b.md", day(1), None),
    ]


async def test_the_quoted_passage_is_the_real_match(tmp_path):
    text = "Never use C++ here.\n\n" + "Filler. " * 80 + "\n\nWe [use](a.md) C# <daily>."
    site = native(tmp_path, [{"a.md": text}])
    page = await site.text("phrase", q="use C#")
    assert "We <mark>use C#</mark> &lt;daily&gt;." in page
    assert "Never" not in page + await site.text("phrase.md", q="use C#")


async def test_an_end_that_is_only_planned_is_still_there(tmp_path):
    path = script(
        tmp_path / "cms.db",
        """
        create table revisions (slug, body, at, until);
        insert into revisions values
            ('a', 'the rule', '2026-01-01', '2999-01-01'),
            ('b', 'the rule', '2026-01-02', '2999-01-01'), ('b', 'gone', '2999-01-01', null),
            ('c', 'the rule', '2026-01-03', '2026-01-04');
        """,
    )
    columns = {"table": "revisions", "key": "slug", "text": "body", "start": "at", "end": "until"}
    rows = await Site(path, config=declare("cms", **columns)).rows("phrase", q="the rule")
    assert pick(rows, "ended") == ["still there", "still there", "retracted"]


async def test_a_page_that_cannot_be_read_has_not_lost_the_phrase(tmp_path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    site = native(tmp_path, [{"a.md": text} for text in ("the rule", pointer, "the rule again")])
    assert pick(await site.rows("phrase", q="the rule"), "began", "ended") == [
        ("first recorded", "unreadable"),
        ("readable again", "still there"),
    ]
    assert "unreadable" in await site.text("phrase", q="the rule")


def test_a_finder_is_right_whatever_runs_before_it_is_read(demo_store):
    def holders(finder):
        return list(finder.holders((-FAR_US, -FAR_US)))

    with open_file(demo_store, Audience.OWNER) as store:
        alone = holders(Finder(store, "connection pool"))
        finder = Finder(store, "connection pool")
        other = holders(Finder(store, "failover"))
        assert search(store, Request("database", Lens(now_us()))).hits
        assert holders(finder) == alone != other
        assert alone


@pytest.mark.parametrize(
    "written, asked",
    [
        ("Send two [résumé](r.md)s.", "two résumés"),
        ("Без [бюджет](b.md)а", "без бюджета"),
        ("[Überweisung](a.md)sbetrag", "Überweisungsbetrag"),
        ("πολύ**τιμ**ος χρόνος", "πολύτιμος"),
    ],
)
async def test_markup_may_cut_a_word_of_any_alphabet(repo, written, asked):
    repo.commit(day(1), {"cut.md": written})
    repo.commit(day(2), {"whole.md": asked})
    rows = await Site(repo.store()).rows("phrase", q=asked)
    assert [(row["key"], row["from"]) for row in rows] == [("cut.md", day(1)), ("whole.md", day(2))]
