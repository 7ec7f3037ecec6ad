"""The folder of generated stores. Each is built once and then reused."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import changelog, history, measure, search_engine, stores

LAYOUTS = ("native", "ai-memory", "mnemo", "declared")
DECLARE = (
    "--table",
    "revisions",
    "--key",
    "slug",
    "--time",
    "saved_at",
    "--text",
    "body",
    "--tags",
    "tags",
)
_WRITERS = {
    "git": stores.write_git,
    "ai-memory": stores.write_ai_memory,
    "mnemo": stores.write_mnemo,
    "mem0": stores.write_mem0,
    "revisions": stores.write_revisions,
}


@dataclass(frozen=True)
class Workspace:
    folder: Path
    corpora: Path
    seed: int

    def generated(self, kind: str, size: int) -> Path:
        suffix = "" if kind in ("git", "changelog", "tantivy") else ".db"
        path = self.folder / f"{kind}-{size}-{self.seed}{suffix}"
        if not path.exists():
            draft = self.fresh("draft")
            if kind == "native":
                measure.temporal(
                    "import", self.generated("git", size), draft := self.fresh("new.db")
                )
            elif kind == "declared":
                source = self.generated("revisions", size)
                measure.temporal("migrate", source, *DECLARE, "--output", draft)
            elif kind == "tantivy":
                search_engine.write(draft, lambda: history.events(size, self.seed))
            elif kind == "changelog":
                stores.write_git(draft, changelog.events(size, self.seed))
            else:
                _WRITERS[kind](draft, history.events(size, self.seed))
            draft.rename(path)
        return path

    def repository(self, name: str) -> Path | None:
        path, bundle = self.folder / name, self.corpora / f"{name}.bundle"
        if bundle.exists() and not path.exists():
            subprocess.run(["git", "clone", "--quiet", bundle, path], check=True)
        return path if path.exists() else None

    def imported(self, repository: Path) -> Path:
        path = repository.with_suffix(".db")
        measure.temporal("import", repository, path)
        return path

    def fresh(self, name: str) -> Path:
        """A path with nothing at it."""
        for leftover in self.folder.glob(f"{name}*"):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        return self.folder / name
