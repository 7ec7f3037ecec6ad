"""Tell what kind of source a path is, and import it."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..core.errors import TemporalError
from ..core.garbage import collecting_seldom
from ..core.model import DEFAULT_SCOPE
from ..db.files import exclusive
from . import markdown, repository
from .copy import copy_store
from .folder import import_folder
from .git import import_git
from .table import Table, import_table
from .target import scope_as_stored
from .writer import Outcome

Kind = Literal["git", "folder", "table", "store"]


@dataclass(frozen=True)
class Import:
    """A source, a store, and options that fit them."""

    kind: Kind
    source: Path
    store: Path
    scope: str
    ref: str | None
    path: str
    at: int | None
    table: Table | None
    declared: Mapping[str, Any] | None

    def run(self) -> Outcome:
        with exclusive(self.store), collecting_seldom():
            if self.table:
                return import_table(self.table, self.store, self.scope, self.at)
            if self.kind == "store":
                return copy_store(self.source, self.store, self.declared)
            if self.kind == "git":
                return import_git(self.source, self.store, self.scope, self.ref, self.path)
            return import_folder(self.source, self.store, self.scope, self.at, self.path)


def plan(
    source: Path,
    store: Path,
    *,
    ref: str | None = None,
    path: str | None = None,
    at: int | None = None,
    scope: str | None = None,
    table: str | None = None,
    key: Sequence[str] = (),
    text: str | None = None,
    declared: Mapping[str, Any] | None = None,
) -> Import:
    if not source.exists():
        raise TemporalError(f"{source} does not exist. Nothing was recorded or retracted.")
    if source.is_file() and (
        markdown.is_markdown(source.name) or source.suffix.lower() == ".bundle"
    ):
        raise TemporalError(
            f"{source} is a single file. Give a folder, a repository (git clone makes one from "
            "a bundle) or an SQLite store."
        )
    kind: Kind
    rows = None
    if table is not None or key or text is not None:
        if not (table and key and text):
            raise TemporalError("Observing a table takes all of --table, --key and --text.")
        _refuse("a table", ref=ref, path=path)
        keys = tuple(name.strip() for names in key for name in names.split(","))
        kind, rows = "table", Table(source, table, keys, text)
    elif not source.is_dir():
        kind = "store"
        _refuse("a store, which is copied whole", ref=ref, path=path, at=at, scope=scope)
    elif repository.git_dir(source):
        kind = "git"
        _refuse("a git repository, whose commits carry their own times", at=at)
    else:
        kind = "folder"
        _refuse("a folder that is not the top of a git repository", ref=ref)
    scope = DEFAULT_SCOPE if scope is None else scope.strip()
    if not scope:
        raise TemporalError("--scope needs a name.")
    scope = scope_as_stored(store, scope)
    return Import(kind, source, store, scope, ref, _inner_path(path or ""), at, rows, declared)


def _refuse(what: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise TemporalError(f"--{name} does not apply to {what}.")


def _inner_path(path: str) -> str:
    tidy = posixpath.normpath(path.replace("\\", "/"))
    if tidy.startswith("/") or tidy.split("/")[0] == "..":
        raise TemporalError(f"--path {path} must be a folder inside the source, such as docs.")
    return "" if tidy == "." else tidy
