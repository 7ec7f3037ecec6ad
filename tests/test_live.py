"""A store that is served while its own program writes to it."""

import asyncio
import stat
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

import pytest

from datasette_temporal.adapters.web import served, watch
from datasette_temporal.core.errors import OutOfTime
from datasette_temporal.core.model import Audience
from datasette_temporal.db import sql
from datasette_temporal.db.driver import sqlite3
from datasette_temporal.queries import check, coverage
from datasette_temporal.store import arrays, chains, derive, ledger, turns
from datasette_temporal.store.reader import Reader, open_file

from .builders import SECRET, AiMemory, Mem0, Mnemo
from .every_layout import LAYOUTS, build
from .support import Site, day, execute, script, temporal

OWNER = Audience.OWNER


@pytest.fixture
def memory(tmp_path):
    memory = Mnemo(tmp_path / "memory.db")  # which has no write-ahead log
    memory.add("a", day(1), "postgres")
    return memory


@pytest.fixture
def reader(memory):
    with closing(Reader(lambda: sql.connect(memory.path))) as reader:
        yield reader


def ids(store):
    return store.column("select id from windows join documents using (version) order by id")


def during_deriving(monkeypatch, action):
    join_all = chains.join_all
    monkeypatch.setattr(chains, "join_all", lambda conn: (action(conn), join_all(conn)))


def test_readers_overlap_and_each_keeps_its_state(memory, reader):
    execute(memory.path, "pragma journal_mode = wal")
    with reader.open(OWNER) as first:
        memory.add("b", day(2))
        with reader.open(OWNER) as second:
            assert (ids(first), ids(second)) == (["a"], ["a", "b"])


def test_an_unrelated_write_derives_nothing(memory, reader, monkeypatch):
    with reader.open(OWNER) as store:
        known = arrays.versions(store)
    monkeypatch.delattr(ledger, "rebuild")
    monkeypatch.delattr(ledger, "refresh")
    script(memory.path, "create table log as select 1; update memories set last_accessed = 'now'")
    with reader.open(OWNER) as store:
        assert arrays.versions(store) is known


def test_a_writer_is_not_held_while_everything_is_derived(memory, reader, monkeypatch):
    def write(conn):
        with closing(sqlite3.connect(memory.path, timeout=0)) as writer, writer:
            writer.execute("update memories set id = 'b'")

    during_deriving(monkeypatch, write)
    with reader.open(OWNER) as store:
        assert ids(store) == ["b"]


def test_readers_who_hand_the_file_on_leave_a_gap(monkeypatch):
    now, taking = [0], turns.Turns()
    monkeypatch.setattr(turns, "monotonic", lambda: now[0])
    with ExitStack() as first, ExitStack() as second:
        first.enter_context(taking.reading(""))
        now[0] = 0.5
        second.enter_context(taking.reading(""))
        assert not taking.is_overdue()
        first.close()
        assert taking.is_overdue()
        now[0] = 0.7  # it has proved slow, and no writer is in sight
        assert not taking.is_overdue()
    assert not taking.is_overdue()


ENDLESS = "with recursive n (i) as (select 1 union all select i from n) select max(i) from n"


def slow_in_sql(store):
    store.rows(ENDLESS)


def slow_in_python(store):
    deque(store.in_time(count()), 0)


def making_do(store):
    with suppress(OutOfTime):
        slow_in_python(store)


@pytest.mark.parametrize("slow", [slow_in_sql, slow_in_python, making_do])
@pytest.mark.parametrize("journal", ["delete", "truncate"])
def test_a_slow_question_lets_a_writer_in_and_starts_again(memory, slow, journal):
    def write():
        with closing(sqlite3.connect(memory.path, timeout=20)) as writer:
            writer.execute(f"pragma journal_mode = {journal}")
            with writer:
                writer.execute("update memories set id = 'b'")

    def question(store):
        if (found := ids(store)) == ["a"]:
            if not writes:
                writes.append(threads.submit(write))
            slow(store)
        return found

    reader, writes = Reader(lambda: sql.connect(memory.path), time_limit_ms=30_000), []
    with closing(reader), ThreadPoolExecutor() as threads:
        assert reader.answer(OWNER, question) == ["b"]
    writes[0].result()


def test_a_question_outlasts_a_writer_that_never_pauses(reader, monkeypatch):
    monkeypatch.setattr(turns, "MOMENT_SECONDS", 0.001)
    monkeypatch.setattr(turns.Turns, "sees_writer", lambda self: True)
    attempts, reader.seconds = [], 30

    def question(store):
        attempts.append(1)
        return sum(store.in_time(range(300_000)))

    assert reader.answer(OWNER, question) == sum(range(300_000)) and len(attempts) > 1


def test_entities_are_derived_in_short_statements(memory, reader, monkeypatch):
    """SQLite locks the file for a statement that has json_each, whatever it reads."""
    memory.add("b", day(2), "text", ["bee"])
    memory.add("c", day(3), "text", ["cat"])
    monkeypatch.setattr(derive, "_LINKED_AT_ONCE", 2)
    statements = []
    during_deriving(monkeypatch, lambda conn: conn.set_trace_callback(statements.append))
    with reader.open(OWNER) as store:
        assert sum("insert into named_links" in each for each in statements) == 2
        assert sorted(store.column("select name from entities")) == ["bee", "cat"]


def test_catching_up_that_is_cut_short_loses_nothing(memory, reader, monkeypatch):
    with reader.open(OWNER):
        refresh = ledger.refresh
    memory.add("b", day(2))
    monkeypatch.delattr(ledger, "rebuild")
    monkeypatch.setattr(
        ledger, "refresh", lambda conn, _: (conn.interrupt(), ledger.add(conn, 0, []))
    )
    with pytest.raises(OutOfTime), reader.open(OWNER):
        pass
    monkeypatch.setattr(ledger, "refresh", refresh)
    with reader.open(OWNER) as store:
        assert (ids(store), store.scopes[0].versions) == (["a", "b"], 2)


def temporary_files():
    found = {}
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if link.is_file() and "memory.db" not in str(link.readlink()):
                found[link] = str(link.readlink())
    return found


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_what_is_on_disk_is_private_unlinked_and_has_no_body(tmp_path):
    memory, before = Mnemo(tmp_path / "memory.db"), temporary_files()
    script(
        memory.path,
        f"""
        with recursive n (i) as (select 1 union all select i + 1 from n limit 3000)
        insert into memories (id, content, created_at)
        select i || hex(zeroblob(2000)), '{SECRET}', '2026-01-01' from n
        """,
    )
    if ("TEMP_STORE=3",) in execute(memory.path, "pragma compile_options"):
        pytest.skip("this build of SQLite keeps temporary tables in memory")
    with open_file(memory.path, OWNER):
        made = dict(temporary_files().items() - before.items())
        assert made
        for link, name in made.items():
            assert name.endswith("(deleted)") and stat.S_IMODE(link.stat().st_mode) == 0o600
            assert SECRET.encode() not in link.read_bytes()


def test_no_connection_keeps_what_was_purged(tmp_path):
    memory = Mem0(tmp_path / "history.db")
    memory.write(day(1), "kept", "postgres")
    memory.write(day(2), SECRET, SECRET)

    def holds_it(conn):
        listed = "select name from {}.sqlite_master where sql like 'create table%'"
        tables = [
            f"{schema}.{sql.quote(name)}"
            for schema in ("temp", "seen")
            for (name,) in conn.execute(listed.format(schema))
        ]
        return any(SECRET in str(conn.execute(f"select * from {t}").fetchall()) for t in tables)

    with closing(Reader(lambda: sql.connect(memory.path))) as reader:
        with reader.open(OWNER) as first, reader.open(OWNER) as second:
            assert holds_it(first.conn) and holds_it(second.conn)
        execute(memory.path, "delete from history where memory_id != 'kept'")
        with reader.open(OWNER):
            pass
        reader.pool.settle()
        assert not holds_it(first.conn) and not holds_it(second.conn)


def test_a_visitor_cannot_read_the_copies(tmp_path):
    memory = AiMemory(tmp_path / "memory.db")
    memory.project("shut", "restricted")
    with closing(Reader(lambda: sql.connect(memory.path))) as reader:
        for number in (1, 2):
            memory.write(day(number), SECRET, "text", project="shut")
            with reader.open(Audience.VISITOR) as store:
                assert ids(store) == []
                with pytest.raises(sqlite3.DatabaseError, match="prohibited"):
                    store.rows("select path from seen.pages")


async def test_a_page_shows_progress_while_json_waits(memory, monkeypatch):
    has_begun, may_finish = threading.Event(), threading.Event()
    during_deriving(monkeypatch, lambda conn: (has_begun.set(), may_finish.wait(30)))
    monkeypatch.setattr(served, "PAGE_PATIENCE_SECONDS", 0)
    site = Site(memory.path)
    await site.datasette.start_background_tasks()
    assert await asyncio.to_thread(has_begun.wait, 30)  # though nobody has asked
    waiting = asyncio.gather(site.json("snapshot"), site.text("snapshot"))
    browser = {"headers": {"Accept": "text/html"}}
    page = await site.datasette.client.get("/memory/-/temporal/snapshot", **browser)
    assert (page.status_code, page.headers["refresh"]) == (503, "1")
    assert "Step 3 of 7" in page.text and not waiting.done()
    may_finish.set()
    answer, text = await waiting
    assert len(answer["rows"]) == 1 and "postgres" in text
    page = await site.datasette.client.get("/memory/-/temporal/snapshot", **browser)
    assert "postgres" in page.text


async def test_a_write_as_the_file_is_looked_at_is_not_taken_for_a_new_file(memory, monkeypatch):
    site, look, late = Site(memory.path), watch.look, ["c"]
    await site.json()

    def look_after_a_write(*arguments):
        if late:
            memory.add(late.pop(), day(3), "x" * 9000)
        return look(*arguments)

    monkeypatch.setattr(watch, "look", look_after_a_write)
    memory.add("b", day(2))
    assert [(await site.json())["versions"] for _ in range(2)] == [3, 3]
    assert (await served.find(site.datasette, "memory")).file.reopenings == 0


async def test_shutdown_stops_deriving(memory, monkeypatch):
    has_begun = threading.Event()
    during_deriving(monkeypatch, lambda conn: (has_begun.set(), conn.execute(ENDLESS)))
    site, before = Site(memory.path), set(threading.enumerate())
    await site.datasette.start_background_tasks()
    assert await asyncio.to_thread(has_begun.wait, 30)
    (worker,) = (each for each in set(threading.enumerate()) - before if each.name == "temporal")
    await site.datasette.invoke_shutdown()
    worker.join(30)
    assert not worker.is_alive()


def steps(conn, work):
    """SQLite's own count, in hundreds, which no other load on the machine changes."""
    counted = []
    conn.set_progress_handler(lambda: counted.append(1), 100)
    return work(), len(counted)


def test_activity_and_warnings_with_many_scopes_in_one_period(tmp_path):
    rows = """
        create table r (k, b, t, team);
        with recursive n (i) as (select 0 union all select i + 1 from n limit 1500)
        insert into r select i, '', 1767225600 + i * 12, i % 750 from n
    """
    settings = {"table": "r", "key": "k", "text": "b", "start": "t", "scope": "team"}
    with open_file(script(tmp_path / "r.db", rows), OWNER, settings) as store:
        found, cost = steps(store.conn, lambda: coverage.activity(store, 10))
        assert [count for _, count in found] == [150] * 10 and cost < 2000
        assert [count for _, count in coverage.activity(store.within("7"), 3)] == [1, 0, 1]
        coverage.coverage(store)
        asked = []
        store.conn.set_trace_callback(asked.append)
        coverage.coverage(store)
        assert asked and not [statement for statement in asked if "from warnings" in statement]


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_a_left_join_works_out_only_the_rows_it_needs(layout, tmp_path, monkeypatch):
    from datasette_temporal.adapters.sql import functions

    printed, iso = [], functions._iso
    monkeypatch.setattr(functions, "_iso", lambda us: printed.append(us) or iso(us))
    site = build(layout, tmp_path)
    row, *others = await site.sql("select * from temporal_versions")
    printed.clear()
    joined = f"""
        select v.* from json_each(json_array('{row[0]}', 'nothing')) j
        left join temporal_versions v on v.id = j.value
    """
    assert list(map(list, await site.sql(joined))) == [list(row), [None] * len(row)]
    assert others and len(printed) == 2


async def test_the_check_page_leaves_the_slow_checks_to_the_command(demo_store, monkeypatch):
    monkeypatch.setattr(check, "MOST_WORDS_READ", 10)
    report = await Site(demo_store).json("check")
    assert report["unfinished"] == ["wrong_hash", "wrong_fields", "packed", "fts_out_of_step"]
    assert "index was not compared" in report["covered"] and "SHA" not in report["covered"]
    assert report["covered"].endswith("datasette temporal check DB")
    assert "index was compared with the text" in temporal("check", demo_store)
