"""The import baseline: `git cat-file --batch` piped into a bare FTS5 table."""

import sqlite3
import subprocess
import sys
from collections.abc import Iterator

_BLOBS = """
git log --first-parent --reverse --raw --no-abbrev --no-renames --diff-merges=first-parent \
    --format= | awk '$5 != "D" && NF { print $4 }' | git cat-file --batch --buffer
"""


def texts(repository: str) -> Iterator[tuple[str]]:
    with subprocess.Popen(_BLOBS, shell=True, cwd=repository, stdout=subprocess.PIPE) as git:
        assert git.stdout
        while heading := git.stdout.readline():
            yield (git.stdout.read(int(heading.split()[2]) + 1).decode(errors="replace"),)


if __name__ == "__main__":
    with sqlite3.connect(sys.argv[2]) as conn:
        conn.execute("create virtual table texts using fts5 (body)")
        conn.executemany("insert into texts values (?)", texts(sys.argv[1]))
