"""Names on record, at any instant, that contain what has been typed so far."""

import heapq
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..store.state import Store
from ..text import names

Kind = Literal["page", "folder", "entity"]

_LONGEST_PATTERN = 200


@dataclass(frozen=True)
class Suggestion:
    name: str
    title: str | None = None  # where the name is only an id


def suggestions(store: Store, kind: Kind, typed: str, count: int) -> list[Suggestion]:
    """Those that begin with it come first, in any folder, and then the shortest."""
    wanted = _folded(typed if kind == "entity" else names.tidy_path(typed))

    if kind != "entity" and store.layout.keys_are_ids:
        titles = _titles(store, wanted) if kind == "page" else {}
        shown = {name: _folded(title or name) for name, title in titles.items()}
    else:
        titles, found = {}, _names(store, kind, wanted)
        shown = {name: text for name in found if wanted in (text := _folded(name))}
    store.check_time()
    inside = f"/{wanted}"
    ordered = (
        (inside not in text and not text.startswith(wanted), len(text), name)
        for name, text in shown.items()
    )
    return [Suggestion(name, titles.get(name)) for *_, name in heapq.nsmallest(count, ordered)]


def _folded(name: str) -> str:
    return name.lower() if name.isascii() else names.composed(name.lower())


def _names(store: Store, kind: Kind, wanted: str) -> Iterable[str]:
    if kind == "entity":
        return _offered(store, wanted, "name", "name", "entities w")
    keys = _offered(store, wanted, "key", "stem, key", "windows w")
    if kind == "page":
        return keys
    inmost = {key[: key.rfind("/") + 1] for key in keys}
    return {path[: at + 1] for path in inmost for at, letter in enumerate(path) if letter == "/"}


def _titles(store: Store, wanted: str) -> dict[str, str]:
    memories = "windows w cross join documents using (version)"
    lines = _offered(store, wanted, "key || char(10) || title", "key, title", memories)
    parts = (line.partition("\n") for line in lines)
    titled = ((key, " ".join(title.split())) for key, _, title in parts)
    return {key: title for key, title in titled if wanted in _folded(f"{key}\n{title}")}


def _offered(store: Store, wanted: str, text: str, columns: str, source: str) -> list[str]:
    """Each text that may contain `wanted`. As JSON they cross five times faster than as rows."""
    # SQLite folds the case of ASCII alone, so any other name is looked at in Python.
    may_fit = f"{text} like :pattern or length({text}) != length(cast({text} as blob))"
    fitting = f"select distinct {columns} from {source} where {store.in_scope('w')} and ({may_fit})"
    listed = f"select json_group_array({text}) from ({fitting})"
    return json.loads(store.value(listed, pattern=f"%{wanted[:_LONGEST_PATTERN]}%"))
