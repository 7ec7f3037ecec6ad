"""Keep Python's cycle collector out of work that makes many small objects and drops few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 100_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """A full collection visits all of a server's objects, which takes longer than most answers.

    The setting is the whole process's. Where threads overlap, only the one that raised it puts it
    back, so it never stays raised.
    """
    usual = gc.get_threshold()
    raises = 0 < usual[0] < _OBJECTS_PER_COLLECTION
    if raises:
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        if raises:
            gc.set_threshold(*usual)
