"""The best of some scored versions, in order."""

import json

from ..core.arrays import Array, np
from ..store import arrays
from ..store.state import Store

# Rounding makes a tie of scores that differ only by the order in which they were summed.
_DIGITS = 13
_SLACK = 10.0 ** (1 - _DIGITS)
_SAMPLE_SHARE = 32


def best(
    store: Store, places: Array, scores: Array, count: int, then: Array | None = None
) -> Array:
    """Positions among `places`. A score of 0 is no hit.

    Ties go to the higher `then`, then by key and id.
    """
    # The best of a sample are no better than the best of all, and much quicker to find.
    near = _contenders(scores, scores[::_SAMPLE_SHARE], count)
    near = near[_contenders(scores[near], scores[near], count)]
    merits = [-each[near].round(_DIGITS) for each in (then, scores) if each is not None]
    known = arrays.versions(store)
    by_key = known.key_order[places[near]]
    ranked = np.lexsort([by_key, *merits])
    if not by_key.all():
        is_unsorted = by_key[ranked] == 0
        ranked = ranked[is_unsorted | (np.cumsum(~is_unsorted) <= count)]
        by_key = _sort_keys(store, known.numbers[places[near[ranked]]])
        ranked = ranked[np.lexsort([by_key, *(merit[ranked] for merit in merits)])]
    return near[ranked[:count]]


def _contenders(scores: Array, sample: Array, count: int) -> Array:
    least = np.partition(sample, -count)[-count] - _SLACK if len(sample) > count else 0
    return np.flatnonzero(scores >= least if least > 0 else scores > 0)


def _sort_keys(store: Store, numbers: Array) -> Array:
    in_order = store.column(
        """
        select j.key from json_each(:numbers) j cross join windows w on w.version = j.value
        order by w.key, w.id, w.version
        """,
        numbers=json.dumps(numbers.tolist()),
    )
    return np.argsort(in_order)
