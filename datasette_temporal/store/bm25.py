"""FTS5's BM25. A phrase that a row holds f times adds weight * f / (f + damping)."""

import math

from ..core.arrays import Array

_K1, _B = 1.2, 0.75
_LEAST_IDF = 1e-6


def weight(rows: int, holders: int) -> float:
    idf = math.log((rows - holders + 0.5) / (holders + 0.5))
    return (idf if idf > 0 else _LEAST_IDF) * (_K1 + 1)


def damping(lengths: Array, average_length: float) -> Array:
    return _K1 * (1 - _B + _B * lengths / average_length)
