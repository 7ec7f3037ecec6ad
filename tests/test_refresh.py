"""After any writes, what a reader has kept up to date equals what a new one derives."""

import random
from contextlib import closing
from dataclasses import replace

import pytest

from datasette_temporal.core.model import Audience
from datasette_temporal.db import sql
from datasette_temporal.db.driver import sqlite3
from datasette_temporal.store import arrays, derive, index, temporary_index
from datasette_temporal.store.reader import Reader

from .builders import ERAS, AiMemory, Mem0, Mnemo, as_us
from .support import Repo, day, execute, script, temporal

WORDS = ["ant", "bee", "cat", "dog", "eel"]  # of one length
PAGES = ["a", "b", "c", "A", "d"]


def text(rng):
    return " ".join(rng.choices(WORDS, k=3))


def tags(rng):
    return rng.sample(WORDS, rng.randrange(3))


def moment(rng):
    return f"{day(rng.randint(1, 9))[:10]}T{rng.choice(['00', '07', '23'])}:00:00Z"


def ai_memory(folder, era):
    memory = AiMemory(folder / "memory.db", era)
    memory.project("shut", "restricted")

    def write(rng):
        project, page = rng.choice(["infra", "web", "shut"]), f"{rng.choice(PAGES)}.md"
        if rng.random() < 0.15:
            memory.retire(moment(rng), page, project, rng.random() < 0.5)
        elif rng.random() < 0.1:
            memory.project(project, rng.choice(["open", "restricted"]))
        else:
            memory.write(moment(rng), page, text(rng), tags(rng), project, rng.random() < 0.7)

    def values(rng):
        at = as_us(moment(rng))
        return {"expires_at": at, "superseded_at": at, "valid_to": "soon", "name": text(rng)}

    tables = ["pages"] * 5 + ["projects", *["entities", "entity_page_links"] * (era != ERAS[0])]
    return memory.path, None, write, tables, values, {"supersedes": "id"}


def mnemo(folder, kind):
    memory = Mnemo(folder / "memory.db", kind != "old", extra=", text_raw, subject")
    script(
        memory.path,
        """
        create table memory_entities (id text primary key, name text);
        create table memory_entity_links (memory_id text, entity_id text);
        insert into memory_entities values ('e1', 'Ant'), ('e2', 'Yak');
        """,
    )
    names = []

    def write(rng):
        at, name = moment(rng), f"m{len(names)}"
        memory.add(name, at, text(rng), tags(rng), subject=rng.choice([None, None, "ann", "bo"]))
        names.append(name)
        if kind != "old" and rng.random() < 0.7:  # perhaps to a row that is yet to come
            memory.close(rng.choice(names), at, rng.choice([name, name, f"m{len(names)}", None]))
        if rng.random() < 0.3:
            link = rng.choice(names), rng.choice(["e1", "e2"])
            execute(memory.path, "insert into memory_entity_links values (?, ?)", *link)
        if kind == "compressed" and rng.random() < 0.4:
            memory.compress(rng.choice(names), moment(rng), text(rng))

    def values(rng):
        return {"archived_at": moment(rng), "category": "_standing", "created_at": "soon"}

    tables = ["memories"] * 4 + ["memory_entities", "memory_entity_links"]
    return memory.path, None, write, tables, values, {"superseded_by": "id"}


def mem0(folder, _):
    memory = Mem0(folder / "history.db")

    def write(rng):
        body = text(rng) if rng.random() < 0.8 else None
        memory.write(moment(rng) if rng.random() < 0.8 else None, rng.choice(PAGES), body)

    return memory.path, None, write, ["history"], lambda rng: {"updated_at": "soon"}, {}


DECLARED = {
    "plain": ("id integer primary key, page", {}),
    "indexed": ("id integer primary key, page text", {}),
    "no case": ("id, page text collate nocase", {"successor": "next", "end": "until"}),
    "pointers": ("id integer primary key, page", {"successor": "next", "scope": "team"}),
    "log": ("id, page", {"deleted": "op=-", "scope": "team", "tz": "Asia/Tokyo"}),
    "two-part key": ("id, page", {"end": "until"}),
    "view": ("id, page", {"table": "shown", "successor": "next"}),
}


def declared(folder, kind):
    columns, more = DECLARED[kind]
    key = ", primary key (page, id)" * (kind == "two-part key")
    path = script(
        folder / "wiki.db",
        f"""
        create table revisions ({columns}, body, labels, at, until, next, team, op {key});
        create view shown as select * from revisions;
        """,
    )
    settings = {"table": "revisions", "key": "page", "text": "body", "start": "at"}
    settings |= {"tags": "labels", **more}
    if kind == "indexed":
        temporal(
            "migrate",
            path,
            *["--table", "revisions", "--key", "page", "--time", "at", "--text", "body"],
        )

    def write(rng):
        execute(
            path,
            "insert or replace into revisions values (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(rng.randint(1, 40), rng.choice([*PAGES, 1, 1.0]), text(rng), ",".join(tags(rng))),
            *(moment(rng), rng.choice([None, moment(rng)]), rng.choice([None, rng.randint(1, 30)])),
            *(rng.choice(["ops", "ops", "web", None]), rng.choice("~~~-")),
        )

    def values(rng):
        return {"at": "soon", "until": "soon", "page": rng.choice([" ", 1, 1.0]), "team": "new"}

    return path, None if kind == "indexed" else settings, write, ["revisions"], values, {}


def native(folder, _):
    repo, commits = Repo(folder / "wiki"), []

    def write(rng):
        commits.append(repo.commit(day(len(commits) + 1), {f"{rng.choice('ab')}.md": text(rng)}))
        temporal("import", repo.path, folder / "wiki.db", "--scope", rng.choice(["one", "two"]))
        restrict = "update scopes set restricted = ? where name = 'two'"
        execute(folder / "wiki.db", restrict, rng.random() < 0.5)

    return folder / "wiki.db", None, write, [], None, {}


def tamper(rng, path, table, values, pointers):
    """What no program that owns the store would do, but any could."""
    with closing(sqlite3.connect(path)) as conn, conn:
        rowids = [row[0] for row in conn.execute(f"select rowid from {table}")]
        if not rowids:
            return
        one, other = rng.choice(rowids), rng.choice(rowids)
        column = rng.choice([row[1] for row in conn.execute(f"pragma table_info({table})")])

        def read(rowid, name=column):
            return conn.execute(f"select {name} from {table} where rowid = ?", [rowid]).fetchone()[
                0
            ]

        def put(rowid, value, name=column):
            conn.execute(f"update or ignore {table} set {name} = ? where rowid = ?", [value, rowid])

        choice = rng.random()
        if choice < 0.15:  # the last, so that its rowid is used again
            conn.execute(f"delete from {table} where rowid = ?", [rng.choice([one, max(rowids)])])
        elif choice < 0.2:
            put(one, max(rowids) + 2, "rowid")
        elif column in pointers:
            put(one, read(other, pointers[column]))
        elif column in ("body", "content", "new_memory"):
            put(one, text(rng))
        elif choice < 0.55 and column in values:
            put(one, values[column])
        elif choice < 0.65 and column not in ("id", "name", "path"):
            put(one, None)
        elif column != "id":
            first, second = read(one), read(other)
            put(one, second)
            put(other, first)
        for name in {"pages_fts", "memories_fts"} & sql.table_names(conn):
            conn.execute(f"insert into {name} ({name}) values ('rebuild')")


def contents(store):
    """By name, since scopes and entities are numbered as they are met."""
    scopes = dict(store.rows("select scope, name from scopes"))
    entities = dict(store.rows("select entity, json_array(name, scope) from entities"))
    found = {}
    for table in ("scopes", "windows", "spans", "ledger", "entities", "entity_links"):
        cursor = store.conn.execute(f"select * from {table}")
        rows = [dict(zip([c[0] for c in cursor.description], row, strict=True)) for row in cursor]
        for row in rows:
            row["scope"] = scopes.get(row.get("scope"))
            row["entity"] = entities.get(row.get("entity"), "").rpartition(",")[0]
        found[table] = sorted(map(repr, rows))
    for view in ("documents", "warnings", "caveats", "index_is_behind"):
        found[view] = sorted(map(repr, store.rows(f"select * from {view}")))
    known = arrays.versions(store)
    known = replace(known, scope=arrays.np.array([scopes[number] for number in known.scope]))
    found |= {name: column.tolist() for name, column in vars(known).items()}
    # A refresh leaves new versions out of the order of keys, and must keep the others in it.
    order = dict(zip(found["numbers"], found.pop("key_order"), strict=True))
    by_key = store.column("select version from windows order by key, id, version")
    kept = [order[number] for number in by_key if order[number]]
    assert kept == sorted(kept)
    if store.has_index:
        found["words"] = store.rows(f"select * from {index.vocabulary(store, 'instance')}")
    return found


STORES = [
    *((ai_memory, era) for era in ERAS),
    *((mnemo, kind) for kind in ("versioned", "old", "compressed")),
    (mem0, ""),
    *((declared, kind) for kind in DECLARED),
    (native, ""),
]


@pytest.mark.parametrize("make, kind", STORES)
def test_refreshed_equals_fresh(tmp_path, monkeypatch, make, kind, seed=1):
    rng, caught_up = random.Random(seed), []
    path, settings, write, tables, values, pointers = make(tmp_path, kind)
    catch_up = derive.Derived.catch_up
    monkeypatch.setattr(derive, "_LINKED_AT_ONCE", 3)
    monkeypatch.setattr(
        derive.Derived, "catch_up", lambda self: caught_up.append(catch_up(self)) or caught_up[-1]
    )
    write(rng)
    with closing(Reader(lambda: sql.connect(path), settings)) as reader:
        for step in range(40 if tables else 5):
            for _ in range(rng.randint(1, 3)):
                if rng.random() < 0.04:
                    script(path, "vacuum")
                elif tables and step > 3 and rng.random() < 0.6:
                    tamper(rng, path, rng.choice(tables), values(rng), pointers)
                else:
                    write(rng)
            for audience in Audience if make in (ai_memory, native) else [Audience.OWNER]:
                with reader.open(audience) as store:
                    refreshed = contents(store)
                # This one makes no copies: it derives from the file itself.
                fresh = Reader(lambda: sql.connect(path), settings, writes="impossible")
                with closing(fresh), fresh.open(audience) as store:
                    assert refreshed == contents(store), (step, audience)
    with closing(Reader(lambda: sql.connect(path), settings)) as reader:
        compared_with_fresh(reader, path, settings)  # which derives it all from its copies
    if tables and kind != "view":
        assert len(list(filter(None, caught_up))) > 10


def compared_with_fresh(reader, path, settings):
    fresh = Reader(lambda: sql.connect(path), settings, writes="impossible")
    with reader.open(Audience.OWNER) as store, closing(fresh), fresh.open(Audience.OWNER) as other:
        assert (found := contents(store)) == contents(other)
    return found


@pytest.mark.parametrize(
    "make, kind, column", [(mem0, "", "new_memory"), (declared, "plain", "body")]
)
def test_text_passes_the_limit_and_comes_back(tmp_path, monkeypatch, make, kind, column):
    path, settings, write, (table,), *_ = make(tmp_path, kind)
    rng = random.Random(1)
    for _ in range(8):
        write(rng)
    monkeypatch.setattr(temporary_index, "MOST_BYTES", 1000)
    one = f"select max(rowid) from {table} where {column} is not null"
    with closing(Reader(lambda: sql.connect(path), settings)) as reader:
        for length in (600, 10, 700, 650, 1001, 1002, 600):
            execute(path, f"update {table} set {column} = ? where rowid = ({one})", "x" * length)
            assert ("words" in compared_with_fresh(reader, path, settings)) == (length < 1000)


def test_an_index_that_falls_behind_or_text_that_goes_is_noticed(tmp_path):
    path, settings, *_ = declared(tmp_path, "indexed")
    script(
        path,
        """
        insert into revisions (id, page, body, at, team) values
            (1, 'a', 'ant', '2026-01-01', 'x'), (2, 'a', null, '2026-01-02', 'y'),
            (3, 'a', 'bee', '2026-01-03', null);
        update revisions set body = 'cat' where id = 2;
        """,
    )
    with closing(Reader(lambda: sql.connect(path), settings)) as reader:
        for write, is_behind, has_caveat in (
            ("select 1", False, False),
            ("update revisions_temporal_fts set body = 'dog' where rowid = 1", True, False),
            ("update revisions set body = 'eel' where id = 1", False, False),
            ("update revisions set body = null where id = 2", False, True),
            ("delete from revisions_temporal_fts where rowid = 3", True, True),
            ("delete from revisions where id > 1", False, False),
        ):
            script(path, write)
            found = compared_with_fresh(reader, path, settings)
            assert (any(found["index_is_behind"]), any(found["caveats"])) == (is_behind, has_caveat)
