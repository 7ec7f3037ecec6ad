import json
import shutil

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from datasette_temporal.ingest.markdown import MOST_BYTES, read_page
from datasette_temporal.text import frontmatter

from .support import Site, day, pick, shared, temporal, write_files

CLEAN = "---\ntitle: Café drill\ntags:\n  - on call\n  - DB\nexpires_at: 2026-08-01\n---\n# Other\n"


async def test_the_reference_files(tmp_path):
    folder = shutil.copytree(shared("markdown"), tmp_path / "notes", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    temporal("import", folder, tmp_path / "notes.db", "--at", day(1))
    site = Site(tmp_path / "notes.db")
    warned = {warning.split(": ")[0] for warning in (await site.json())["warnings"]}
    for name, wanted in json.loads((folder / "expected.json").read_text()).items():
        version = (await site.json("page", key=name))["version"]
        assert version["title"] in [wanted["title"], *wanted.get("also_accept_titles", [])]
        assert version["entities"] in [wanted["entities"], *wanted.get("also_accept_entities", [])]
        assert (name in warned) == wanted.get("warning", False), name
        assert await site.keys(wanted["word"], as_of=wanted.get("live_at", day(2))) == [name]
        if "expired_at" in wanted:
            assert await site.keys(wanted["word"], as_of=wanted["expired_at"]) == []


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN,
        CLEAN.replace("\n", "  \n"),
        CLEAN.replace("  - ", "\t- "),
        CLEAN.replace("  - ", "\xa0\xa0-\xa0"),
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace("title:", "TITLE :").replace("tags", "Tags"),
        CLEAN.replace("\n---\n", "\n...\n"),
        CLEAN.replace("\n  - on call\n  - DB", " on call; DB"),
        CLEAN.replace("\n  - on call\n  - DB", " on call，DB"),
        CLEAN.replace("2026-08-01", "1 August 2026"),
        CLEAN.replace("2026-08-01", "2026/8/1"),
        CLEAN.replace("expires_at", "Expires-At"),
        CLEAN.replace("---", " ---"),
        CLEAN.replace("title: ", "title："),
        CLEAN.replace("\n  - on call\n  - DB", " #on call, #DB"),
        CLEAN.replace("tags:", "shared: &a").replace("expires", "tags: *a\nexpires"),
        '+++\r\ntitle = "Café drill"\r\ntags = ["on call", "DB"]\r\nexpires_at = 2026-08-01\r\n+++\r\n',
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved):
    page = read_page("a.md", saved.encode())
    assert (page.title, page.entities, page.warnings) == ("Café drill", ["on call", "db"], [])
    assert page.expires_at_us == 1_785_628_799_999_999
    assert page.header + page.body == saved.removeprefix("\ufeff")


@pytest.mark.parametrize(
    "content, cause",
    [
        (CLEAN.encode("utf-16"), "not valid UTF-8"),
        (CLEAN.encode("cp1252"), "not valid UTF-8"),
        ("plain text".encode("utf-16-le"), "UTF-8"),
        (b"---\nexpires_at: 03/04/2026\n---\n", "03/04/2026"),
        (b"---\ntags: a\ntags: b\n---\n", "tags twice"),
        (b"---\ntitle Foo\ntags: [x]\n---\n", "not valid YAML"),
        (b"+++\ntitle = oops\n+++\n", "not valid TOML"),
        (b"---\na: " + b"[" * 51 + b"]" * 51 + b"\n---\n", "50 deep"),
        (b"---\na: " + b"[" * 100_000 + b"\n---\n", "nest"),
        (b"+++\na = " + b"[" * 5000 + b"\n+++\n", "50 deep"),
        (b"+++\n" + b"a." * 50_000 + b"a = 1\n+++\n", "50 deep"),
        (b"---\na: " + b"x" * 300_000 + b"\n---\n", "longer than"),
        (
            b"---\na0: &a0 [x]\n"
            + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40))
            + b"---\n",
            "expands past",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(content, cause):
    assert cause in " ".join(read_page("a.md", content).warnings)


def test_one_bad_line_costs_only_itself():
    page = read_page("a.md", b"---\ntitle: Outage: disk full\nstatus: Final\ntags: [a, b]\n---\n")
    assert json.loads(page.frontmatter) == {
        "title": "Outage: disk full",
        "status": "Final",
        "tags": ["a", "b"],
    }


async def test_an_oversized_file_is_skipped_named_and_counted(repo):
    repo.commit(day(1), {"grows.md": "small", "fine.md": "fine"})
    repo.commit(day(2), {"grows.md": "x " * MOST_BYTES, "next.md": "after it"})
    site = Site(repo.store())
    assert sorted(pick(await site.rows("snapshot"), "key")) == ["fine.md", "next.md"]
    assert "grows.md: skipped" in (await site.json())["warnings"][0]
    assert "Skipped files and rows: 1 (`grows.md`)" in await site.text("search.md", q="small")
    assert "larger than the limit" in await site.text("chain", key="grows.md")


async def test_odd_names_and_empty_files(tmp_path, repo):
    names = [
        "a b.md",
        "50% #1.md",
        "-dash.md",
        "é/ü.MD",
        "q?.markdown",
        'say "hi".md',
        "line\nbreak.md",
        " lead.md",
    ]
    repo.commit(day(1), dict.fromkeys(names, ""))
    folder = write_files(tmp_path / "folder", dict.fromkeys(names, ""))
    temporal("import", folder, tmp_path / "folder.db")
    for store in (repo.store(), tmp_path / "folder.db"):
        site = Site(store)
        assert sorted(pick(await site.rows("snapshot"), "key")) == sorted(names)
        for name in names:
            assert (await site.json("page", key=name))["version"]["body"] == ""
            await site.text("blame", key=name)


SCALARS = st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=8)
FIELDS = st.dictionaries(
    SCALARS.filter(lambda key: key != "<<"), SCALARS | st.lists(SCALARS, max_size=3), min_size=1
)
NOISE = [
    "---",
    "+++",
    "\n",
    "\r\n",
    "a",
    ":",
    " ",
    "[",
    "]",
    "{",
    "&x",
    "*x",
    "!!",
    '"',
    "\\ud800",
    "-",
    "=",
    "\0",
    "tags",
    "title",
    "#",
    "?",
    "<<",
]


@seed(3)
@settings(max_examples=200, deadline=None, database=None)
@given(FIELDS, st.sampled_from(["\n", "\r\n"]))
def test_what_yaml_writes_is_read_back(fields, line_end):
    text = f"---\n{yaml.safe_dump(fields, allow_unicode=True)}---\nbody\n".replace("\n", line_end)
    _, body, read = frontmatter.split(text)
    assert (read.fields, body) == (fields, f"body{line_end}")


@seed(4)
@settings(max_examples=1000, deadline=None, database=None)
@given(st.sampled_from(["---", "+++"]), st.lists(st.sampled_from(NOISE), max_size=14).map("".join))
def test_no_frontmatter_loses_text(rule, inside):
    text = f"{rule}\n{inside}\n{rule}\nbody"
    page = read_page("a.md", text.encode())
    assert page.header + page.body == text
    assert isinstance(json.loads(page.frontmatter.encode()), dict)
