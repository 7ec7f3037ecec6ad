"""A store that a release wrote must open, whole, in every later one. Never regenerate these."""

import shutil
from pathlib import Path

import pytest

from .support import Site, day, execute, pick, temporal, write_files


async def test_a_store_from_0_1_0(tmp_path):
    fixture = Path(__file__).with_name("fixtures") / "native-0.1.0.db"
    site = Site(shutil.copy(fixture, tmp_path / "old.db"))
    for _ in ("as released", "after a write by this release"):
        assert pick(
            await site.rows("chain", key="notes/db.md"), "id", "valid_to", "ending", "subject"
        ) == [
            ("530e44314fe9fbb1", day(2), "replaced", "Start"),
            ("f24b097c63528ca1", day(3), "moved", "Migrate"),
            ("ca8f4930ba181b22", None, "current", "Tidy"),
        ]
        for word in ("postgres", "failover", "障害"):
            assert await site.keys(word, as_of=day(1)) == ["db.md"]
        page = await site.json("page", key="gone.md", as_of=day(1))
        assert pick(page["backlinks"], "key", "type") == [("db.md", "fixes")]
        overview = await site.json()
        assert "gone.md" in overview["warnings"][0] and "purged" in overview["notes"][0]
        temporal("check", site.path)
        temporal(
            "import", write_files(tmp_path / "more", {"a.md": "a"}), site.path, "--scope", "more"
        )


@pytest.mark.parametrize("upgrade", ["migrate", "import"])
async def test_a_packed_store_in_the_second_format(tmp_path, upgrade):
    fixture = Path(__file__).with_name("fixtures") / "native-002.db"
    site = Site(shutil.copy(fixture, tmp_path / "old.db"))
    for _ in ("as it was written", "after an upgrade"):
        assert await site.keys("backup", as_of=day(1)) == ["backups.md", "restore.md"]
        assert await site.keys("weeks", as_of=day(1)) == ["backups.md"]
        assert await site.keys("weeks", as_of=day(2)) == []
        assert pick(await site.rows("chain", key="backups.md"), "valid_to", "subject") == [
            (day(2), "Start"),
            (None, "Keep longer"),
        ]
        temporal("check", site.path)
        if upgrade == "migrate":
            temporal("migrate", site.path)
        else:
            more = write_files(tmp_path / "more", {"a.md": "a"})
            temporal("import", more, site.path, "--scope", "more")
    assert ("003_stems",) in execute(site.path, "select name from _sqlite_migrations")
