"""What all kernels share: a hash multiplier, and new arrays, as each spelling of `np.zeros` costs compile time."""

import numpy as np

from orepan._jit import allocating

FIBONACCI = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, a multiplier that spreads keys well


@allocating
def floats(n: int) -> np.ndarray:
    return np.zeros(n, np.float64)


@allocating
def integers(n: int) -> np.ndarray:
    return np.zeros(n, np.int64)


@allocating
def indices(n: int) -> np.ndarray:
    """Unsigned, so that indexing with them needs no check for a negative index."""
    return np.zeros(n, np.uint32)


@allocating
def with_room(array: np.ndarray, needed: int) -> np.ndarray:
    """An array of floats, or a larger copy of it, of at least the `needed` length."""
    if needed <= len(array):
        return array
    larger = floats(2 * needed)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger
