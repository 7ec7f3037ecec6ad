"""Write one generated history as a git repository and in each layout that is read in place."""

import hashlib
import json
import subprocess
import uuid
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby
from pathlib import Path

from datasette_temporal.core.instants import SECOND_US, to_datetime
from datasette_temporal.db.driver import sqlite3

from .history import Event

_PROJECT = b"p" * 16

# The parts of each schema that a reader touches, with the indexes that its program creates.
_AI_MEMORY = f"""
create table workspaces (id blob primary key, name text, created_at integer);
create table projects (id blob primary key, workspace_id blob, name text, created_at integer);
insert into workspaces values (x'{_PROJECT.hex()}', 'bench', 0);
insert into projects values (x'{_PROJECT.hex()}', x'{_PROJECT.hex()}', 'wiki', 0);
create table pages (
    id blob primary key, workspace_id blob, project_id blob, path text, title text, tier text,
    body text, frontmatter_json text, is_latest integer, supersedes blob, pinned integer,
    created_at integer, updated_at integer, superseded_at integer, path_search text,
    expires_at integer, valid_from integer, valid_to integer
);
create index idx_pages_supersedes on pages (supersedes) where supersedes is not null;
create index idx_pages_validity on pages (workspace_id, project_id, valid_from, valid_to);
create table entities (
    id blob primary key, workspace_id blob, project_id blob, name text, created_at integer,
    unique (workspace_id, project_id, name)
);
create table entity_page_links (
    entity_id blob, page_id blob, valid_from integer, superseded_at integer,
    primary key (entity_id, page_id)
);
create index idx_entity_page_links_page on entity_page_links (page_id);
create virtual table pages_fts using fts5 (
    title, body, path_search, content='pages', content_rowid='rowid',
    tokenize="unicode61 remove_diacritics 2 tokenchars '/_-'"
);
"""
_MNEMO = """
create table memories (
    id text primary key, content text, category text default 'general', tags text,
    created_at text, updated_at text, last_accessed text, archived_at datetime,
    valid_from datetime, valid_to datetime, superseded_by text
);
create virtual table memories_fts using fts5 (
    id unindexed, content, category unindexed, tags, content=memories, content_rowid=rowid,
    tokenize='porter unicode61'
);
"""
_MEM0 = """
create table history (
    id text primary key, memory_id text, old_memory text, new_memory text, event text,
    created_at datetime, updated_at datetime, is_deleted integer, actor_id text, role text
);
"""
# mem0 keeps a sentence for each memory, where the others keep a page.
_FACT_LENGTH = 100


def _open(path: Path, schema: str) -> closing[sqlite3.Connection]:
    conn = sqlite3.connect(path)
    conn.executescript(f"pragma journal_mode = off; pragma cache_size = -500000; {schema}")
    return closing(conn)


def _uuid(number: int | None) -> bytes | None:
    """Ordered by time, as UUIDv7 is."""
    if number is None:
        return None
    return number.to_bytes(6) + hashlib.blake2b(number.to_bytes(6), digest_size=10).digest()


def write_ai_memory(path: Path, history: Iterable[Event]) -> None:
    with _open(path, _AI_MEMORY) as conn, conn:
        for event in history:
            at, page, previous = event.at_us, _uuid(event.number), _uuid(event.previous)
            conn.execute(
                "update pages set is_latest = 0, valid_to = ? where id = ?", [at, previous]
            )
            conn.execute(
                "update entity_page_links set superseded_at = ? where page_id = ?", [at, previous]
            )
            if page is None:
                continue
            spaced = event.key.replace("/", " ").replace(".", " ")
            conn.execute(
                """
                insert into pages values (
                    :id, :project, :project, :key, :title, 'semantic', :body, :frontmatter, 1,
                    :previous_id, 0, :at_us, :at_us, null, :path_search, null, :at_us, null
                )
                """,
                vars(event)
                | {
                    "id": page,
                    "project": _PROJECT,
                    "frontmatter": json.dumps({"tags": event.tags} if event.tags else {}),
                    "previous_id": previous,
                    "path_search": f"{spaced} {spaced.replace('-', ' ')}",
                },
            )
            for tag in event.tags:
                entity = tag.encode().ljust(16)
                conn.execute(
                    "insert or ignore into entities values (?, ?, ?, ?, ?)",
                    [entity, _PROJECT, _PROJECT, tag, at],
                )
                conn.execute(
                    "insert into entity_page_links values (?, ?, ?, null)", [entity, page, at]
                )
        conn.execute("insert into pages_fts (pages_fts) values ('rebuild')")


def write_mnemo(path: Path, history: Iterable[Event]) -> None:
    with _open(path, _MNEMO) as conn, conn:
        for event in history:
            at, row = to_datetime(event.at_us).isoformat(), _uuid(event.number)
            name = row and row[::-1].hex()  # mnemo's ids are random
            conn.execute(
                "update memories set valid_to = ?, superseded_by = ? where rowid = ?",
                [at, name, event.previous],
            )
            if name:
                conn.execute(
                    "insert into memories values (?, ?, 'fact', ?, ?, ?, ?, null, ?, null, null)",
                    [
                        name,
                        event.body[:5000],
                        json.dumps(event.tags),
                        at,
                        at,
                        at,
                        event.previous and at,
                    ],
                )
        conn.execute("insert into memories_fts (memories_fts) values ('rebuild')")


def write_mem0(path: Path, history: Iterable[Event]) -> None:
    standing: dict[str, tuple[str, str]] = {}  # each memory's creation time and text
    with _open(path, _MEM0) as conn, conn:
        for number, event in enumerate(history):
            at = to_datetime(event.at_us).isoformat()
            created, old = standing.pop(event.key, (at, None))
            new = event.body[:_FACT_LENGTH] if event.number else None
            if new is not None:
                standing[event.key] = created, new
            kind = "DELETE" if new is None else "UPDATE" if old else "ADD"
            conn.execute(
                "insert into history values (?, ?, ?, ?, ?, ?, ?, ?, null, null)",
                [
                    _scattered_id(number),
                    _scattered_id(event.key),
                    old,
                    new,
                    kind,
                    created,
                    at,
                    new is None,
                ],
            )


def _scattered_id(name: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, str(name)))


def write_revisions(path: Path, history: Iterable[Event]) -> None:
    schema = "create table revisions (id integer primary key, slug, saved_at, tags, body)"
    with _open(path, schema) as conn, conn:
        conn.executemany(
            "insert into revisions values (?, ?, ?, ?, ?)",
            (
                (e.number, e.key, to_datetime(e.at_us).isoformat(), json.dumps(e.tags), e.body)
                for e in history
                if e.number
            ),
        )


def write_git(path: Path, history: Iterable[Event]) -> None:
    subprocess.run(["git", "init", "--quiet", "--bare", "-b", "main", path], check=True)
    with subprocess.Popen(
        ["git", "-C", path, "fast-import", "--quiet"], stdin=subprocess.PIPE
    ) as git:
        assert git.stdin
        for at, changes in groupby(history, lambda event: event.at_us):
            who = f"Bench <bench@example.com> {at // SECOND_US} +0000"
            script = [f"commit refs/heads/main\ncommitter {who}\ndata 4\nEdit"]
            for event in changes:
                text = (
                    f"---\ntitle: {event.title}\ntags: [{', '.join(event.tags)}]\n---\n{event.body}"
                )
                write = f"M 100644 inline {event.key}\ndata {len(text)}\n{text}"
                script.append(write if event.number else f"D {event.key}")
            git.stdin.write("\n".join([*script, ""]).encode())
