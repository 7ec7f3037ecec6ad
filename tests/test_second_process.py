"""A large import gives links and merges to a second process, and must end as if it had not."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from datasette_temporal.core.errors import TemporalError
from datasette_temporal.ingest import branches, link_reading, sources
from datasette_temporal.ingest.second_process import SecondProcess

from .support import Repo, day, dump, execute, temporal


@pytest.fixture
def repo(tmp_path):
    """A vault whose pages come in by merges, with links and tags that change."""
    repo = Repo(tmp_path / "vault")
    repo.commit(day(1), {".obsidian/app.json": "{}", "gone.md": "Soon gone. #old"})
    for n in range(2, 8):
        repo.git("checkout", "-b", f"side{n}")
        page = f"---\ntags: [t{n % 3}]\n---\nSee [[p{n}]] and [it](gone.md). #inline{n % 2}\n"
        repo.commit(day(n), {"a.md": page, f"p{n}.md": f"Back to [[a]], {n} times.\n"})
        repo.commit(
            day(n),
            {"a.md": f"{page}\nMore, in café {n}.\n"} | ({"gone.md": None} if n == 5 else {}),
        )
        repo.git("checkout", "main")
        repo.git("merge", "--no-ff", "--no-commit", f"side{n}")
        repo.commit(day(n), {})
    return repo


@pytest.fixture
def at_once(monkeypatch):
    def begin():
        monkeypatch.setattr(link_reading, "_VERSIONS_READ_HERE", 2)
        monkeypatch.setattr(link_reading, "_VERSIONS_PER_CALL", 2)
        monkeypatch.setattr(branches, "_WORK_PER_LOT", 1)
        monkeypatch.setattr(branches, "_LOTS_TRACED_HERE", 0)
        monkeypatch.setattr("concurrent.futures.Future.cancel", lambda future: False)

    return begin


def test_the_store_is_the_same(repo, at_once, tmp_path, monkeypatch):
    alone = repo.store()
    assert execute(alone, "select count(*) from credits where role = 'removed'") == [(1,)]
    assert execute(alone, "select count(*) from entities where name like 'inline_'") == [(2,)]
    # What stands in the working folder is never run.
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    at_once()
    assert dump(repo.store(name="shared.db")) == dump(alone)


def test_it_runs_no_start_up_hook(repo, at_once, tmp_path, monkeypatch):
    alone, ran = dump(repo.store()), tmp_path / "ran"
    (tmp_path / "sitecustomize.py").write_text(f"print('hello'); open({str(ran)!r}, 'w')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)  # as `python -m` does with the working folder
    at_once()
    assert dump(repo.store(name="shared.db")) == alone and not ran.exists()


def test_its_death_is_told_and_loses_nothing(repo, at_once, tmp_path, monkeypatch):
    whole, store = dump(repo.store()), tmp_path / "cut.db"
    at_once()
    with monkeypatch.context() as patch:
        submit = SecondProcess.submit
        patch.setattr(SecondProcess, "submit", lambda self, *_: submit(self, os._exit, 1))
        assert "second process stopped" in temporal("import", repo.path, store, status=1)
    assert execute(store, "select count(*) from windows") == [(0,)]
    temporal("import", repo.path, store)
    assert dump(store) == whole


def test_an_error_comes_back_as_itself(tmp_path):
    with closing(SecondProcess()) as second:
        failed = second.submit(sources.plan, tmp_path / "absent", tmp_path / "store.db")
        assert second.submit(os.getpid).result() != os.getpid()
        with pytest.raises(TemporalError, match="absent does not exist"):
            failed.result()


def test_it_ends_with_a_parent_that_is_killed():
    program = f"""
import os, subprocess
from {SecondProcess.__module__} import SecondProcess
# It gets our standard error, which so stays open for as long as it lives.
subprocess.DEVNULL = None
print(SecondProcess().submit(os.getpid).result(), flush=True)
os.kill(os.getpid(), {signal.SIGKILL})
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGKILL and int(done.stdout) and not done.stderr
