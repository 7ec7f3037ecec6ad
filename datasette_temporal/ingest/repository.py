"""Read a git repository with plumbing commands that nothing in it can configure."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from ..core.errors import TemporalError
from . import people
from .stand_ins import Kind

# No user or system settings, no substitute history, no index (which could start a file-system
# monitor), and no protocol (by which a partial clone would run a command to fetch).
_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_SETTINGS = (
    *("core.fsmonitor=false", f"core.attributesFile={os.devnull}", "core.bare=true"),
    # Left alone, git maps whole packs into memory.
    *("core.packedGitLimit=64m", "core.packedGitWindowSize=4m", "core.deltaBaseCacheLimit=48m"),
)
# Trees lie all over a large pack, and with less git spends most of its time mapping it again.
_ROOM_FOR_TREES = ("-c", "core.packedGitLimit=192m", "-c", "core.packedGitWindowSize=1m")
# git keeps every tree that it has read, so a long history is shared among several processes.
COMMITS_PER_PROCESS = 4000
_CHUNK_BYTES = 1 << 16
_PIPE_BYTES = 1 << 20
_BLOBS_ASKED_AHEAD = 60
_KINDS: dict[str, Kind] = {"10": "file", "12": "symbolic link", "16": "submodule"}
_PARTIAL_CLONE = (
    "If this is a partial clone, run git fetch --refetch --no-filter in it, or clone it again "
    "without --filter."
)

Content = tuple[int, bytes]
Step = tuple[str, str | None]  # a commit and its first parent
Difference = tuple["Entry", "Entry"]
Reader = Callable[[Iterable["Entry"]], Iterator[Content]]


@dataclass(frozen=True)
class RawCommit:
    hash: str
    committed_s: int | None
    author: str
    subject: str
    co_authors: list[str]  # as people.contacts gives them


class Entry(NamedTuple):
    """What a tree has at a path. `kind` is None if it has nothing."""

    path: str
    kind: Kind | None
    blob: str


def steps_of(line: list[str], parent: str | None) -> list[Step]:
    return list(zip(line, [parent, *line], strict=False))


def git_dir(source: Path) -> Path | None:
    """Only a repository's own top folder counts, so a parent's history is never picked up."""
    if (source / ".git").exists():
        return source / ".git"
    is_bare = (source / "HEAD").is_file() and (source / "objects").is_dir()
    return source if is_bare else None


class Repository:
    def __init__(self, directory: Path, scratch: Path) -> None:
        """`scratch` is an empty folder, which stands in for the work tree."""
        git = shutil.which("git")
        if not git:
            raise TemporalError("Importing a repository needs git, which is not on the PATH.")
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        self._command = [git, f"--git-dir={directory.resolve()}", *settings]
        self._scratch = scratch
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            **_ENVIRONMENT,
            "GIT_INDEX_FILE": str(scratch / "index"),
            "GIT_GRAFT_FILE": str(scratch / "grafts"),
        }

    def resolve(self, ref: str) -> str | None:
        with self._run(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", ok=(0, 1)
        ) as git:
            found = git.output.read().decode().strip()
        return found if found.isalnum() else None

    def branches(self) -> list[str]:
        with self._run("for-each-ref", "--count=10", "--format=%(refname:short)") as git:
            return git.output.read().decode(errors="replace").split()

    def has_substitute_history(self) -> bool:
        """Whether git log would follow replace refs or grafts, which are ignored here."""
        with self._run("for-each-ref", "--count=1", "refs/replace/") as git:
            if git.output.read():
                return True
        grafts = self.common_dir() / "info" / "grafts"
        return grafts.is_file() and grafts.stat().st_size > 0

    def common_dir(self) -> Path:
        """Where the refs are, which for a linked work tree is in another folder."""
        with self._run("rev-parse", "--git-common-dir") as git:
            return Path(os.fsdecode(git.output.read().removesuffix(b"\n")))

    def branch(self) -> str | None:
        """The one that is checked out, by its full name."""
        with self._run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)) as git:
            return os.fsdecode(git.output.read().strip()) or None

    def is_cut_off(self, commit: str) -> bool:
        """Whether a commit that has no parent here names one, as in a shallow clone."""
        with self._run("cat-file", "commit", commit) as git:
            return b"\nparent " in git.output.read().partition(b"\n\n")[0]

    def ever_had(self, head: str, path: str, since: str | None = None) -> bool:
        line = [head, f"^{since}"] if since else [head]
        with self._run("rev-list", "-1", "--first-parent", *line, "--", f":(literal){path}") as git:
            return bool(git.output.read())

    def folders(self, commit: str) -> list[str]:
        with self._run("ls-tree", "-r", "-d", "-z", "--name-only", commit) as git:
            return [name.decode(errors="backslashreplace") for name in _split(git.output)]

    def is_ancestor(self, commit: str, head: str) -> bool:
        if not self.resolve(commit):
            return False
        with self._run("rev-list", "-1", commit, f"^{head}", "--") as git:
            return not git.output.read()

    def first_parent_line(self, head: str) -> list[str]:
        with self._run("rev-list", "--first-parent", "--reverse", head, "--") as git:
            return git.output.read().decode().split()

    def parents(self, head: str, since: str | None) -> dict[str, list[str]]:
        """Of each commit that `head` reaches and `since` does not, children first."""
        limits = [head, f"^{since}"] if since else [head]
        with self._run("rev-list", "--parents", "--topo-order", *limits, "--") as git:
            return {row[0]: row[1:] for row in (line.decode().split() for line in git.output)}

    def commits(self, line: list[str], mailmap: str = "") -> list[RawCommit]:
        """`mailmap` is the blob by which authors are named."""
        fields = "--format=%x00%ct%x00%aN%x00%s%x00%b%x00"
        options = ("--no-walk=unsorted", "--stdin", "--encoding=UTF-8", fields)
        with (
            _lines_as_file(line) as names,
            self._run(*_naming_by(mailmap), "rev-list", *options, stdin=names) as git,
        ):
            parts = git.output.read().decode(errors="replace").split("\0") if line else []
        return [
            RawCommit(
                commit,
                int(time) if time.isdecimal() else None,
                people.name_of(author),
                subject,
                people.contacts(message),
            )
            for commit, time, author, subject, message in zip(
                line, *(parts[field::5] for field in range(1, 5)), strict=True
            )
        ]

    def mailmap(self, commit: str) -> str:
        """The blob of its .mailmap, or nothing."""
        files = self.files(commit, ".mailmap", ".mailmap")
        return next((f.blob for f in files if (f.path, f.kind) == (".mailmap", "file")), "")

    def names(self, contacts: list[str], mailmap: str) -> dict[str, str]:
        mapped = contacts
        if mailmap and contacts:
            with (
                _lines_as_file(contacts) as asked,
                self._run(*_naming_by(mailmap), "check-mailmap", "--stdin", stdin=asked) as git,
            ):
                mapped = [line.decode(errors="replace").strip() for line in git.output]
        return dict(zip(contacts, map(people.name_of, mapped), strict=True))

    def remote(self) -> str:
        """The address of origin, or of the only remote. It may hold a credential."""
        with self._run("config", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1)) as git:
            rows = git.output.read().decode(errors="replace").splitlines()
        urls = dict(row.partition(" ")[::2] for row in reversed(rows))
        return urls.popitem()[1] if len(urls) == 1 else urls.get("remote.origin.url", "")

    def files(self, commit: str, path: str, *suffixes: str) -> list[Entry]:
        under = [f":(literal){path}"] if path else []
        endings, found = tuple(suffix.encode() for suffix in suffixes), []
        with self._run("ls-tree", "-r", "-z", commit, "--", *under) as git:
            for record in _split(git.output):
                if record.lower().endswith(endings):
                    about, _, name = record.partition(b"\t")
                    mode, _, blob = about.decode().split()
                    found.append(_entry(name, mode, blob))
        return found

    def differences(self, steps: list[Step], path: str) -> Generator[list[Difference], None, None]:
        """For each commit, what differs under `path` from its first parent. It reads no file."""
        for start in range(0, len(steps), COMMITS_PER_PROCESS):
            yield from self._diff(steps[start : start + COMMITS_PER_PROCESS], path)

    def _diff(self, steps: list[Step], path: str) -> Iterator[list[Difference]]:
        options = ("--no-renames", "--", *([f":(literal){path}"] if path else []))
        with (
            _lines_as_file(f"{commit} {older or ''}".strip() for commit, older in steps) as pairs,
            self._run(
                *_ROOM_FOR_TREES,
                *("diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-abbrev"),
                *("--no-ext-diff", "--no-textconv", "--ignore-submodules=none", *options),
                stdin=pairs,
            ) as git,
        ):
            parts = _split(git.output)
            next(parts, None)  # the first commit's hash
            found: list[Difference] = []
            for part in parts:
                if part.startswith(b":"):
                    found.append(_entries(part, parts))
                else:
                    yield found
                    found = []
        # Only now that git has ended well is the last commit known to be whole.
        yield found

    def contents(self, files: Iterable[Entry], most_bytes: int) -> Generator[Content, None, None]:
        """Each file's size, and its bytes unless there are more than `most_bytes`."""
        with self.reader(most_bytes) as read:
            yield from read(files)

    @contextmanager
    def reader(self, most_bytes: int) -> Iterator[Reader]:
        """`contents`, to call many times for one process. Read each answer to its end."""
        with self._run("cat-file", "--batch", stdin=subprocess.PIPE) as git:

            def read(files: Iterable[Entry]) -> Iterator[Content]:
                assert git.input
                unasked = iter(files)
                # Asking ahead keeps git busy, and so few requests cannot fill the pipe.
                while asked := list(islice(unasked, _BLOBS_ASKED_AHEAD)):
                    git.input.write("".join(f"{file.blob}\n" for file in asked).encode())
                    git.input.flush()
                    yield from (_read_blob(git, file, most_bytes) for file in asked)

            yield read

    @contextmanager
    def _run(
        self,
        *arguments: str,
        stdin: IO[bytes] | int = subprocess.DEVNULL,
        ok: tuple[int, ...] = (0,),
    ) -> Iterator["_Git"]:
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                [*self._command, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=_CHUNK_BYTES,
                pipesize=_PIPE_BYTES,
                cwd=self._scratch,
                env=self._environment,
            ) as process,
        ):
            assert process.stdout
            git = _Git(process.stdin, process.stdout, errors)
            try:
                yield git
            except BaseException:
                process.kill()
                raise
            process.communicate()
            if process.returncode not in ok:
                raise git.failure()


@dataclass(frozen=True)
class _Git:
    input: IO[bytes] | None
    output: IO[bytes]
    errors: IO[bytes]

    def failure(self, cause: str = "") -> TemporalError:
        self.errors.seek(0)
        said = " ".join(self.errors.read(1000).decode(errors="replace").split())
        parts = [cause, said and f"git said: {said.rstrip('.')}."]
        if "missing" in cause or "promisor" in said:
            parts.insert(1, _PARTIAL_CLONE)
        return TemporalError(f"git could not read the repository: {' '.join(filter(None, parts))}")


def _naming_by(mailmap: str) -> tuple[str, ...]:
    """Whichever mailmap the clone's own settings name is passed over."""
    return "-c", f"mailmap.file={os.devnull}", "-c", f"mailmap.blob={mailmap}"


def _read_blob(git: _Git, file: Entry, most_bytes: int) -> Content:
    heading = git.output.readline().split()
    if len(heading) != 3:
        raise git.failure(f"a version of {file.path} (blob {file.blob[:12]}) is missing.")
    size, content = int(heading[2]), b""
    if size <= most_bytes:
        content = git.output.read(size)
    else:
        for start in range(0, size, _CHUNK_BYTES):
            git.output.read(min(_CHUNK_BYTES, size - start))
    if git.output.read(1) != b"\n":
        raise git.failure(f"a version of {file.path} (blob {file.blob[:12]}) is cut short.")
    return size, content


def _entries(record: bytes, paths: Iterator[bytes]) -> Difference:
    old_mode, new_mode, old_blob, new_blob, _ = record[1:].decode().split()
    path = next(paths, b"")
    return _entry(path, old_mode, old_blob), _entry(path, new_mode, new_blob)


def _entry(path: bytes, mode: str, blob: str) -> Entry:
    return Entry(path.decode(errors="backslashreplace"), _KINDS.get(mode[:2]), blob)


@contextmanager
def _lines_as_file(lines: Iterable[str]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.writelines(f"{line}\n".encode() for line in lines)
        file.seek(0)
        yield file


def _split(stream: IO[bytes]) -> Iterator[bytes]:
    """The NUL-terminated parts of a stream."""
    rest = b""
    while chunk := stream.read(_CHUNK_BYTES):
        *parts, rest = (rest + chunk).split(b"\0")
        yield from parts
