"""A snapshot plus the changes gives the later snapshot, however messy the history."""

import random
import uuid
from collections import Counter

import pytest

from datasette_temporal.core.instants import DAY_US
from datasette_temporal.core.model import Audience
from datasette_temporal.queries import changes
from datasette_temporal.queries.filters import Filter
from datasette_temporal.queries.paging import Paging
from datasette_temporal.queries.snapshot import snapshot
from datasette_temporal.queries.visibility import Lens
from datasette_temporal.store.reader import open_file

from .builders import AiMemory, Mnemo, as_us, declare
from .support import Site, day, execute, pick, script, temporal

COLUMNS = {"table": "r", "key": "k", "text": "b", "start": "t", "end": "e", "successor": "n"}
TABLE = "create table r (id text primary key, k, b, t, e, n, tags)"
LAST_DAY = 6


def messy_history(rng):
    """Rows of number, key, first day, last day, successor and tag, in no order."""
    rows = []
    for number in range(1, 41):
        start = rng.randint(2, LAST_DAY)
        end = rng.choice([None, start, start, start - 1, rng.randint(start, LAST_DAY), LAST_DAY])
        rows.append([number, rng.choice(["a/x", "a/y", "b/x"]), start, end, None, rng.choice("pq")])
    for row in rows:
        later = [other[0] for other in rows[row[0] :]]
        adjoining = [number for number in later if rows[number - 1][2] == row[3]]
        row[4] = rng.choice(rng.choice([adjoining, adjoining, later, [99], [None]]) or [None])
    rng.shuffle(rows)
    return rows


def declared(path, rows, **unused):
    script(path, TABLE)
    for number, key, start, end, successor, tag in rows:
        values = (number, key, day(start), end and day(end), successor, tag)
        execute(path, "insert into r values (?, ?, 'text', ?, ?, ?, ?)", *values)
    options = {"--time" if name == "start" else f"--{name}": c for name, c in COLUMNS.items()}
    options = [f"{name}={c}" for name, c in options.items() if name[2:] not in unused]
    temporal("migrate", path, *options, "--tags=tags")


def mnemo(path, rows):
    memory = Mnemo(path)
    for number, _, start, end, successor, tag in rows:
        archived = day(3) if number % 7 == 0 else None
        memory.add(str(number), day(start), tags=[tag], archived_at=archived)
        memory.close(str(number), end and day(end), successor)


def ai_memory(path, rows):
    memory = AiMemory(path)
    ids = {
        number: uuid.UUID(memory.write(day(start), key, "text", [tag], "ab"[number % 5 == 0])).bytes
        for number, key, start, _, _, tag in rows
    }
    memory.sql("update pages set supersedes = null")
    for number, _, _, end, successor, _ in rows:
        close = "update pages set valid_to = ?1, is_latest = ?1 is null where id = ?2"
        memory.sql(close, end and as_us(day(end)), ids[number])
        memory.sql("update pages set supersedes = ? where id = ?", ids[number], ids.get(successor))


def folded(*arguments):
    return changes.folded(*arguments, "", changes.changes(*arguments))


def every_row(question, *arguments):
    rows, token = [], ""
    while token is not None:
        listing = question(*arguments, Paging(7, token))
        listing = getattr(listing, "listing", listing)
        rows, token = rows + listing.rows, listing.next
    return rows


def assert_law(store, only, start, end):
    def held(at):
        return {v.id for v in every_row(snapshot, store, Lens(at, "include"), only)}

    def passes(version):
        return version.key.startswith(only.prefix) and only.entity in ("", *version.entities)

    state, listed = held(start), every_row(changes.changes, store, start, end, only)
    for change in listed:
        if change.old and passes(change.old):
            assert change.old.valid_to_us == change.at_us
            state.remove(change.old.id)
        if change.new and passes(change.new):
            assert change.new.valid_from_us == change.at_us
            state.add(change.new.id)
    assert state == held(end)

    counted = Counter()
    for row in every_row(folded, store, start, end, only):
        counts = row.counts if isinstance(row, changes.Bulk) else {row.change: 1}
        counted.update({(row.at_us, change): count for change, count in counts.items()})
    assert counted == Counter((change.at_us, change.change) for change in listed)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "build",
    [
        declared,
        lambda *a: declared(*a, end=0),
        lambda *a: declared(*a, successor=0),
        mnemo,
        ai_memory,
    ],
    ids=["declared", "no end", "no successor", "mnemo", "ai-memory"],
)
def test_a_snapshot_plus_the_changes_is_the_later_snapshot(tmp_path, build, seed):
    rng, path, copy = random.Random(seed), tmp_path / "s.db", tmp_path / "copy.db"
    build(path, messy_history(rng))
    temporal("import", path, copy)
    days = [as_us(day(1)) + n * DAY_US for n in range(LAST_DAY + 1)]
    for file in (path, copy):
        with open_file(file, Audience.OWNER) as store:
            for scope in ("", store.scopes[0].name):
                for only in (Filter(), Filter(entity="p"), Filter(prefix="a/")):
                    for start, end in ((days[0], days[-1]), sorted(rng.sample(days, 2))):
                        assert_law(store.within(scope), only, start, end)


async def test_a_successor_that_starts_later_is_added_then(tmp_path):
    path = script(
        tmp_path / "t.db",
        f"""{TABLE}; insert into r values
        ('v1', 'k', 'one', 20260101, 20260102, 'v2', ''), ('v2', 'k', 'two', 20260108, null, null, '')
        """,
    )
    site, note = Site(path, config=declare("t", **COLUMNS)), f"does not start until {day(8)}"
    rows = await site.rows("changes", **{"from": day(1)})
    assert pick(rows, "at", "change", "old_id", "new_id", "note") == [
        (day(2), "replaced", "v1", None, f"Its successor {note}."),
        (day(8), "added", None, "v2", None),
    ]
    assert await site.rows("changes", to=day(10), **{"from": day(5)}) == rows[1:]
    assert note in await site.text("changes") and note in await site.text("changes.md")
    assert "gap_before_successor" in pick((await site.json("check"))["findings"], "kind")
