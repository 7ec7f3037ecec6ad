"""Tables that would give wrong answers are stopped, and tidy ones that resemble them are not."""

import pytest

from .support import Site, day, execute, pick, script, temporal
from .test_event_logs import OPTIONS, held, proposal, served, table


def refusal(path, *more):
    return temporal("migrate", path, *OPTIONS, *more, status=1)


async def test_sql_servers_numbered_operations(tmp_path):
    path = table(tmp_path, ', "__$operation"', ("a", "x", day(1), 2), ("a", "x", day(2), 1))
    assert "--deleted '__$operation=1'" in refusal(path)
    assert await held(served(path, deleted="__$operation=1"), day(3)) == {}


async def test_two_names_for_a_removal(tmp_path):
    rows = [(key, "x", day(1), "create") for key in "abc"]
    path = table(
        tmp_path, ", op", *rows, ("a", "x", day(2), "delete"), ("b", "x", day(2), "destroy")
    )
    assert "--deleted op=delete,destroy" in refusal(path, "--deleted", "op=delete")
    temporal("migrate", path, *OPTIONS, "--deleted", "op=delete,destroy")
    assert await held(Site(path), day(3)) == {"c": "x"}


@pytest.mark.parametrize(
    "column, values, said",
    [
        ("is_current", [0, 0], "last rows are marked is_current=0"),
        ("is_active", [0, 0], "last rows are marked is_active=0"),
        ("row_end", [None, day(3)], "--end row_end"),
        ("SysEndTime", [None, day(3)], "--end SysEndTime"),
        ("end_date", [day(2), day(3)], "--end end_date"),
        ("tenant_id", ["acme", "zen"], "--scope tenant_id"),
        ("orgId", [1, 2], "--scope orgId"),
    ],
)
async def test_a_sign_stops_migrate_and_warns_in_configuration(tmp_path, column, values, said):
    path = table(tmp_path, f", {column}", *(("a", "x", day(n), v) for n, v in enumerate(values, 1)))
    assert said in refusal(path)
    assert said in (await served(path).json("snapshot"))["caveats"][0]


@pytest.mark.parametrize(
    "column, values",
    [
        ("is_current", [0, 0, 1]),
        ("is_active", [0, 0, 1]),
        ("active", [3, 1, 0]),
        ("end_date", [day(9), day(9), day(9)]),
        ("assigned_to", ["ann", "bo", 7]),
        ("row_end", [day(2), day(3), "9999-12-31"]),
        ("tenant_id", ["acme", "acme", "acme"]),
        ("event", ["page.created", "comment.deleted", "page.undeleted"]),
        ("event", ["PageCreated", "TagRemoved", "DeleteRequested"]),
        ("change", ["first draft", "removed a typo", "old link deleted"]),
        ("operation", [1, 2, 1]),
        ("old_b", [None, "x", "x"]),
    ],
)
async def test_a_table_that_only_resembles_one(tmp_path, column, values):
    path = table(tmp_path, f", {column}", *(("a", "x", day(n), v) for n, v in enumerate(values, 1)))
    temporal("migrate", path, *OPTIONS)
    assert "caveats" not in await Site(path).json("snapshot")


async def test_a_log_of_old_text(tmp_path):
    path = script(
        tmp_path / "t.db",
        f"""
        create table log (page_id, at, old_body);
        insert into log values (1, '{day(1)}', 'one'), (1, '{day(2)}', 'two')
        """,
    )
    declared = ["--table", "log", "--key", "page_id", "--time", "at", "--text", "old_body"]
    for options in (declared, declared[:2]):
        assert "one revision behind" in temporal("migrate", path, *options, status=1)
    script(path, "alter table log add new_body; update log set new_body = 'after ' || old_body")
    assert "--text new_body" in temporal("migrate", path, *declared, status=1)
    temporal(*proposal(path, "log"))
    assert await held(Site(path), day(3)) == {"1": "after two"}


@pytest.mark.parametrize("row, status", [("old", 1), ("new", 0)])
def test_a_trigger_that_logs_the_old_text(tmp_path, row, status):
    path = script(
        table(tmp_path, "", ("a", "x", day(1))),
        f"""
        create table pages (k, b);
        create trigger log after update on pages when old.b != new.b begin
            insert into r values (old.k, {row}.b, datetime('now'));
        end
        """,
    )
    assert ("revision behind" in temporal("migrate", path, *OPTIONS, status=status)) == bool(status)


async def test_who_wrote_and_deleted_a_row_in_place_and_in_a_copy(tmp_path):
    rows = [("a", "x", day(1), "+", "ann"), ("a", "x", day(2), "-", "bo")]
    path = table(tmp_path, ", op, who", *rows, ("b", "y", day(3), "+", "cy"))
    temporal("migrate", path, *OPTIONS, "--deleted", "op=-", "--author", "who")
    site = Site(path)
    assert pick(await site.rows("changes"), "author") == ["ann", "bo", "cy"]
    execute(path, "insert into r values ('b', 'y', ?, '-', 'bo')", day(4))
    temporal("import", path, tmp_path / "copy.db")
    for each in (site, Site(tmp_path / "copy.db")):
        rows = await each.rows("changes", author="bo")
        assert pick(rows, "key", "change", "author") == [(k, "retracted", "bo") for k in "ab"]
        assert pick(await each.rows("changes"), "author") == ["ann", "bo", "cy", "bo"]
        assert pick(await each.rows("changes", author="ann"), "change") == ["added"]
        assert pick(await each.rows("blame", key="b", as_of=day(3)), "author") == ["cy"]
    temporal("check", tmp_path / "copy.db")
