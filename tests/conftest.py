import subprocess

import pytest

from datasette_temporal import demo

from .support import GIT_ENV, Repo, Site, shared


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "wiki")


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.db"
    demo.build(path)
    return path


@pytest.fixture
def demo_site(demo_store):
    return Site(demo_store)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A real history, cloned and imported once."""
    made = {}

    def imported(name):
        if name not in made:
            bundle, path = shared(f"corpora/{name}.bundle"), tmp_path_factory.mktemp(name) / name
            subprocess.run(["git", "clone", "--quiet", bundle, path], check=True, env=GIT_ENV)
            made[name] = Repo(path), Repo(path).store(name=f"{name}.db")
        return made[name]

    return imported
