"""Without a write-ahead log, a writer waits for every reader. Leave it a gap.

SQLite would keep new readers out for it, but not those of a process that is reading already. Nor
does it tell them that a writer is waiting. Most writers show by their journal; for the others,
readers leave a gap now and then.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, time

MOMENT_SECONDS = 0.1
_PATIENCE_SECONDS = 1
# A transaction that has been idle for longer is not taken to be waiting to commit.
_IDLE_SECONDS = 3
_LOOK_SECONDS = 0.01


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._starts: list[float] = []  # of the reads in hand
        self._unbroken_since = self._last_end = 0.0
        self._journal: Path | None = None

    @contextmanager
    def reading(self, file: str) -> Iterator[None]:
        with self._changed:
            self._journal = Path(f"{file}-journal") if file else None
            until = monotonic() + _PATIENCE_SECONDS
            while self._owes_writer() or (self.is_overdue() and monotonic() < until):
                self._changed.wait(_LOOK_SECONDS)
            start = monotonic()
            if not self._starts:
                self._unbroken_since = start
            self._starts.append(start)
        try:
            yield
        finally:
            with self._changed:
                self._starts.remove(start)
                self._last_end = monotonic()
                self._changed.notify_all()

    def _owes_writer(self) -> bool:
        """For a little after the last read, since a brief statement may be in hand elsewhere."""
        is_held = self._starts or monotonic() - self._last_end < MOMENT_SECONDS / 2
        return bool(is_held) and self.sees_writer()

    def is_overdue(self) -> bool:
        """Whether readers have been handing the file on. They seldom wait for a slow one."""
        if not self._starts:
            return False
        oldest = min(self._starts)
        are_quick = monotonic() - oldest < MOMENT_SECONDS
        return oldest - self._unbroken_since >= (MOMENT_SECONDS if are_quick else _PATIENCE_SECONDS)

    def sees_writer(self) -> bool:
        try:
            found = self._journal and self._journal.stat()
        except OSError:
            return False
        return bool(found and found.st_size and abs(time() - found.st_mtime) < _IDLE_SECONDS)


class Lookout:
    """For one question, which is to stop once it has had some moments and a writer is waiting."""

    def __init__(self, turns: Turns, moments: int) -> None:
        self.has_seen_writer = False
        self._turns, self._next_look = turns, monotonic() + moments * MOMENT_SECONDS

    def __call__(self) -> bool:
        if not self.has_seen_writer and monotonic() >= self._next_look:
            self._next_look = monotonic() + _LOOK_SECONDS
            self.has_seen_writer = self._turns.sees_writer()
        return self.has_seen_writer
