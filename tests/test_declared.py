import pytest
from datasette.utils import StartupError

from .builders import declare
from .support import Site, day, pick, script

COLUMNS = {"table": "revisions", "key": "slug", "text": "body", "start": "at"}


@pytest.fixture
def revisions(tmp_path):
    return script(
        tmp_path / "cms.db",
        """
        create table revisions (id text primary key, slug, body, at, next);
        insert into revisions values
            ('b', 'home', 'second', '2026-03-02T01:00+09:00', 'c'),
            ('a', 'home', 'first', '2026-03-01 15:00:00', null),
            ('c', 'start', 'third', 1772496000000, null);
        create table plain (x);
        """,
    )


async def test_a_row_ends_where_the_next_with_its_key_starts(revisions):
    site = Site(revisions, config=declare("cms", **COLUMNS))
    assert pick(await site.rows("chain", key="home"), "id", "valid_to", "superseded_by") == [
        ("a", "2026-03-01T16:00:00.000000Z", "b"),
        ("b", None, None),
    ]
    assert "datasette temporal migrate" in await site.error("search", q="first")
    assert pick(await site.rows("phrase", q="first"), "first_id") == ["a"]
    assert "first" in await site.text("page", id="a")
    assert pick(await site.stored("revisions", _as_of="2026-03-01T15:30Z"), "id") == ["a"]


async def test_a_successor_under_another_key_is_a_move(revisions):
    site = Site(revisions, config=declare("cms", **COLUMNS, successor="next"))
    assert pick(await site.rows("chain", key="start"), "id", "ending") == [
        ("a", "replaced"),
        ("b", "moved"),
        ("c", "current"),
    ]


async def test_a_dimension_without_rowids(tmp_path):
    path = script(
        tmp_path / "dw.db",
        """
        create table prices (sku, since, until, price, primary key (sku, since)) without rowid;
        insert into prices values (7, 20260101, 20260103, 10), (7, 20260105, 99991231, 12);
        """,
    )
    site = Site(
        path,
        config=declare("dw", table="prices", key="sku", text="price", start="since", end="until"),
    )
    assert pick(await site.rows("chain", key="7"), "id", "valid_to", "ending") == [
        ("7,20260101", day(3), "retracted"),
        ("7,20260105", None, "current"),
    ]
    assert pick(await site.stored("prices", _as_of=day(6)), "price") == [12]


@pytest.mark.parametrize(
    "config",
    [
        declare(
            "cms",
            **{" Table": "REVISIONS ", "KEY": "Slug", "text": "body", "start": "at", "end": ""},
        ),
        {
            "databases": {
                "cms": {
                    "tables": {
                        "revisions": {
                            "plugins": {
                                "datasette_temporal": {"key": "slug", "text": "body", "start": "at"}
                            }
                        }
                    }
                }
            }
        },
    ],
)
async def test_configuration_as_people_write_it(revisions, config):
    assert (await Site(revisions, config=config).json())["versions"] == 3


@pytest.mark.parametrize(
    "config, named",
    [
        (declare("cms", **COLUMNS | {"table": "nope"}), "'table' is 'nope'"),
        (declare("cms", **COLUMNS | {"start": "when"}), "'start' is 'when'"),
        (declare("cms", **COLUMNS | {"text": None}), "'text' is missing"),
        (declare("cms", **COLUMNS, fts="plain"), "'fts' is 'plain'"),
        (declare("cms", **COLUMNS, titel="x"), "Did you mean 'title'"),
        (declare("cms", protect="maybe"), "'protect' is 'maybe'"),
        (declare("other", **COLUMNS), "database other"),
        ({"plugins": {"datasette-temporal": COLUMNS}}, "belongs under"),
        ({"plugins": {"datasette-temporal": ["protect"]}}, "must be a mapping"),
    ],
)
async def test_a_mistake_stops_start_up_and_names_the_key(revisions, config, named):
    with pytest.raises(StartupError, match=named):
        await Site(revisions, config=config).datasette.invoke_startup()
