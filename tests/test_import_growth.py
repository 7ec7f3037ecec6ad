"""The work of importing and of comparing with the source is in proportion to the history."""

from benchmarks import history, stores
from datasette_temporal.ingest import crediting
from datasette_temporal.ingest.repository import Repository

from .support import temporal


def imported(folder, versions):
    source, store = folder / f"{versions}.git", folder / f"{versions}.db"
    stores.write_git(
        source, (each for each in history.events(versions, 1) if len(each.body) < 9000)
    )
    temporal("import", source, store)
    return source, store


def test_an_import_compares_each_commits_trees_once(tmp_path, monkeypatch):
    compared, real = [], Repository.differences

    def differences(repo, steps, path):
        compared.extend(steps)
        return real(repo, steps, path)

    monkeypatch.setattr(Repository, "differences", differences)
    imported(tmp_path, 100)
    assert len(compared) == len(set(compared)) >= 10


def test_authors_are_checked_in_linear_time(tmp_path, monkeypatch):
    steps, real = [], crediting.record

    def record(conn, *rest):
        steps.append([])
        conn.set_progress_handler(lambda: steps[-1].append(1), 100)
        real(conn, *rest)

    pairs = [imported(tmp_path, versions) for versions in (100, 400)]
    monkeypatch.setattr(crediting, "record", record)
    for source, store in pairs:
        temporal("check", store, "--source", source)
    assert 0 < len(steps[1]) < 6 * len(steps[0])
