"""Find what a source is beside its pages: an Obsidian vault, a GitHub wiki, or a site."""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..core.errors import TemporalError
from ..text.addresses import GITHUB, Habitat, Setting, place
from . import site_files
from .repository import Difference, Entry, Repository

VAULT_FOLDER = ".obsidian"
_OWNER_AND_NAME = re.compile(r"github\.com[:/]([\w.-]+/[\w.-]+)$")


@dataclass(frozen=True)
class Habitats:
    vaults: frozenset[str] = frozenset()  # folders
    root: str = ""
    is_wiki: bool = False
    settings: frozenset[Setting] = frozenset()
    twins: frozenset[str] = frozenset()  # the places of pages that are not Markdown

    def of(self, key: str) -> Habitat:
        site = _nearest(key, (setting.folder for setting in self.settings))
        return Habitat(
            _nearest(key, self.vaults),
            self.root,
            self.is_wiki,
            frozenset(setting for setting in self.settings if setting.folder == site),
            place(key) if place(key) in self.twins else None,
        )


NONE = Habitats()


def of_sources(rows: Iterable[tuple[str, str, str]]) -> dict[str, Habitats]:
    """As far as each scope's recorded source, with its name and path, can tell."""
    return {scope: Habitats(root=path, is_wiki=is_wiki(name)) for scope, name, path in rows}


def is_wiki(name_or_url: str) -> bool:
    return bool(_wiki(name_or_url))


def _wiki(name_or_url: str) -> set[Setting]:
    """Its repository, with the owner if that is told."""
    name = name_or_url.lower().rstrip("/").removesuffix(".git")
    if not name.endswith(".wiki"):
        return set()
    found = _OWNER_AND_NAME.search(name := name.removesuffix(".wiki"))
    return {Setting(GITHUB, "", found[1] if found else posixpath.basename(name))}


def of_folder(source: Path, path: str, keys: Iterable[str]) -> Habitats:
    folders = _above({path, *map(posixpath.dirname, keys)})
    wiki = _wiki(source.resolve().name)
    settings, twins = set(wiki), set()
    for folder in folders | {posixpath.join(folder, "config/_default") for folder in folders}:
        for file in _files(source / folder):
            key = posixpath.join(folder, file.name)
            if file.name.endswith(site_files.OTHER_PAGES):
                twins.add(place(key))
            elif file.name in site_files.CONFIGURATIONS:
                with suppress(OSError), Path(file).open("rb") as stream:
                    settings.update(site_files.settings(key, stream.read(site_files.MOST_BYTES)))
    vaults = _vaults(source, folders)
    settings = {setting for setting in settings if setting.folder in folders}
    return Habitats(vaults, path, bool(wiki), frozenset(settings), frozenset(twins))


def _files(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry for entry in entries if entry.is_file(follow_symlinks=False)]
    return []


def _vaults(source: Path, folders: set[str]) -> frozenset[str]:
    return frozenset(folder for folder in folders if (source / folder / VAULT_FOLDER).is_dir())


def of_repository(
    repo: Repository,
    source: Path,
    path: str,
    head: str,
    since: str | None,
    trees: Iterable[list[Difference]],
) -> Habitats:
    """An earlier import has looked as far as `since`, and `trees` is what each later commit did.

    Many people keep .obsidian out of git, or take it out, so the work tree and the past count too.
    """
    folders = repo.folders(head)
    on_disk = _vaults(source, _above({path, *folders}))
    vaults = {posixpath.dirname(f) for f in folders if posixpath.basename(f) == VAULT_FOLDER}
    for folder in _above({path}) - vaults - on_disk:
        if repo.ever_had(head, posixpath.join(folder, VAULT_FOLDER, ""), since):
            vaults.add(folder)
    wiki = _wiki(repo.remote()) or _wiki(source.resolve().name)
    endings = (*site_files.OTHER_PAGES, *site_files.CONFIGURATIONS)
    written = {new for tree in trees for _, new in tree if new.path.endswith(endings)}
    past, twins = _site(repo, written)
    present, present_twins = _site(repo, repo.files(head, "", *endings))
    settings = past | wiki | {setting for setting in present if setting.folder in ("", *folders)}
    return Habitats(on_disk | vaults, path, bool(wiki), settings, twins | present_twins)


def _site(repo: Repository, files: Iterable[Entry]) -> tuple[frozenset[Setting], frozenset[str]]:
    """The settings and the twins among them."""
    files = [file for file in files if file.kind == "file"]
    twins = {place(file.path) for file in files if file.path.endswith(site_files.OTHER_PAGES)}
    read = [file for file in files if posixpath.basename(file.path) in site_files.CONFIGURATIONS]
    settings = set[Setting]()
    if read:
        # A partial clone may lack these files, and have every page.
        with suppress(TemporalError), closing(repo.contents(read, site_files.MOST_BYTES)) as found:
            for file, (_, content) in zip(read, found, strict=True):
                settings.update(site_files.settings(file.path, content))
    return frozenset(settings), frozenset(twins)


def _nearest(key: str, folders: Iterable[str]) -> str | None:
    around = (folder for folder in folders if not folder or key.startswith(f"{folder}/"))
    return max(around, key=len, default=None)


def _above(folders: set[str]) -> set[str]:
    """With the folders themselves, and the top."""
    parents = {str(parent) for folder in folders for parent in PurePosixPath(folder).parents}
    return (folders | parents | {""}) - {"."}
