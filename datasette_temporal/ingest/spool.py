"""Keep what is costly to make, and too much to hold in memory, for reading more than once."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from tempfile import TemporaryFile

from ..core.model import Row

_ROWS_AT_A_TIME = 100


@contextmanager
def spooled(rows: Iterable[Row]) -> Iterator[Callable[[], Iterator[Row]]]:
    """Takes them all, and gives a function that goes over them. One pass may run at a time."""
    with TemporaryFile() as file:
        unread = iter(rows)
        while some := list(islice(unread, _ROWS_AT_A_TIME)):
            pickle.dump(some, file)
        end = file.tell()

        def again() -> Iterator[Row]:
            file.seek(0)
            while file.tell() < end:
                yield from pickle.load(file)

        yield again
