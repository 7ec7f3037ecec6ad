"""FTS5's BM25. A phrase that a row holds f times adds weight * f / (f + damping)."""

import math

from ..core.arrays import Array, np

_K1, _B = 1.2, 0.75
_LEAST_IDF = 1e-6


def weight(rows: int, holders: int) -> float:
    idf = math.log((rows - holders + 0.5) / (holders + 0.5))
    return (idf if idf > 0 else _LEAST_IDF) * (_K1 + 1)


def damping(lengths: Array, average_length: float) -> Array:
    found = lengths * (_K1 * _B / average_length)
    found += _K1 * (1 - _B)
    return found


def scores(counts: Array, lengths: Array, average_length: float, weight: float) -> Array:
    """Worked out in one array, since making a large one costs as much as the arithmetic."""
    found = damping(lengths, average_length)
    found += counts
    np.divide(counts, found, out=found)
    found *= weight
    return found
