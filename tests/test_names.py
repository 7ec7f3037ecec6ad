"""Names are compared as people see them, whichever Unicode form is stored or typed."""

from unicodedata import normalize

import pytest

from .builders import AiMemory, Mnemo
from .support import Site, day, pick, script, temporal

FORMS = ("NFC", "NFD")
KEY, TAG, SCOPE, AUTHOR = "café/résumé.md", "sécurité", "équipe", "Zoë Brontë"


def native(repo, form):
    key, tag, scope, author = (normalize(form, each) for each in (KEY, TAG, SCOPE, AUTHOR))
    repo.commit(day(1), {key: f"---\ntags: [{tag}]\n---\npool", "cafe.md": "pool"})
    repo.git("commit", "--amend", "--no-edit", f"--author={author} <z@example.com>", at=day(1))
    return repo.store("--scope", scope), SCOPE


def declared(repo, form):
    path = repo.path / "cms.db"
    row = normalize(form, f"'{KEY}', '{day(1)}', 'pool', '{TAG}', '{SCOPE}', '{AUTHOR}'")
    script(path, f"create table r (k, at, body, tags, s, a); insert into r values ({row})")
    columns = "--table r --key k --time at --text body --tags tags --scope s --author a"
    temporal("migrate", path, *columns.split())
    return path, SCOPE


def ai_memory(repo, form):
    memory = AiMemory(repo.path / "memory.db")
    key, tag, scope = (normalize(form, each) for each in (KEY, TAG, SCOPE))
    memory.write(day(1), key, "pool", [tag], scope)
    return memory.path, f"acme/{SCOPE}"


@pytest.mark.parametrize("stored", FORMS)
@pytest.mark.parametrize("build", [native, declared, ai_memory])
async def test_every_parameter(repo, build, stored):
    path, scope = build(repo, stored)
    site, key = Site(path), normalize(stored, KEY)
    for form in FORMS:
        asked = {"prefix": "café/rés", "entity": TAG.upper(), "scope": scope}
        asked = {name: normalize(form, value) for name, value in asked.items()}
        for route, more in {"snapshot": {}, "changes": {}, "search": {"q": "pool"}}.items():
            assert pick(await site.rows(route, **asked, **more), "key") == [key], route
        assert (await site.json("page", key=normalize(form, KEY)))["version"]["key"] == key
        assert (await site.json("timeline", entity=asked["entity"]))["basis"] == "links"
        assert pick(await site.rows("entities", q=normalize(form, "sécu")), "name") == [TAG]
        assert pick(await site.rows("suggest", q=normalize(form, "RÉSU")), "name") == [key]
        assert key in pick(await site.rows("search", q=asked["entity"].lower()), "key")
        if build is not ai_memory:
            assert key in pick(await site.rows("changes", author=normalize(form, "zoë")), "key")
    assert key not in pick(await site.rows("snapshot", prefix="cafe"), "key")


@pytest.mark.parametrize("stored", FORMS)
async def test_mnemo(tmp_path, stored):
    memory = Mnemo(tmp_path / "m.db", extra=", subject text")
    memory.add("m1", day(1), tags=[normalize(stored, TAG)], subject=normalize(stored, SCOPE))
    for form in FORMS:
        asked = {"entity": normalize(form, TAG), "scope": normalize(form, SCOPE)}
        assert pick(await Site(memory.path).rows("snapshot", **asked), "id") == ["m1"]


async def test_a_key_that_changed_its_form_or_mixes_both(repo):
    old, new = (normalize(form, "é.md") for form in ("NFD", "NFC"))
    mixed = f"{old}/{new}".replace(".md/", "/")
    repo.commit(day(1), {old: "the same words", mixed: "another page"})
    repo.commit(day(3), moves={old: new})
    site = Site(repo.store())
    for typed in (old, new):
        for at, key in ((day(2), old), (day(4), new)):
            assert (await site.json("page", key=typed, as_of=at))["version"]["key"] == key
    assert (await site.json("page", key="é/é.md"))["version"]["key"] == mixed


async def test_an_import_continues_the_scope_that_looks_the_same(repo):
    repo.commit(day(1), {"a.md": "one"})
    for form in FORMS:
        store = repo.store("--scope", normalize(form, SCOPE))
    assert (await Site(store).json())["scopes"] == [SCOPE]


async def test_a_suggestion_takes_what_is_typed_literally(repo):
    repo.commit(day(1), dict.fromkeys(["a_b.md", "axb.md", "5%/x.md", "50/x.md", "É_B.md"], "x"))
    site = Site(repo.store())
    for typed, kind, expected in [
        ("_b", "page", ["a_b.md", "É_B.md"]),
        ("é_b", "page", ["É_B.md"]),
        ("5%", "folder", ["5%/"]),
    ]:
        assert pick((await site.json("suggest", q=typed, kind=kind))["rows"], "name") == expected
