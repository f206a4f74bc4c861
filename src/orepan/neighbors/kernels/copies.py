"""Find the rows that are equal."""

import numpy as np

from orepan._arrays import FIBONACCI
from orepan._jit import inline, kernel


@kernel
def number_copies(
    points: np.ndarray, label: np.ndarray, slots: np.ndarray, first: np.ndarray, copy_of: np.ndarray
) -> int:
    """Number the sets of equal rows of one label, and count them. `slots` is a hash table of a power of two -1s."""
    n = 0
    mask = len(slots) - 1
    for row in range(len(points)):
        key = np.uint64(label[row])
        for value in points[row]:
            key = (key ^ np.float64(value + 0.0 if value == value else np.inf).view(np.uint64)) * FIBONACCI
            key ^= key >> np.uint64(32)
        slot = np.int64(key * FIBONACCI >> np.uint64(24)) & mask
        while slots[slot] >= 0 and not _equal(points, label, row, first[slots[slot]]):
            slot = slot + 1 & mask
        if slots[slot] < 0:
            slots[slot] = n
            first[n] = row
            n += 1
        copy_of[row] = slots[slot]
    return n


@inline
def _equal(points: np.ndarray, label: np.ndarray, row: int, other: int) -> bool:
    for j in range(points.shape[1]):
        a = points[row, j]
        b = points[other, j]
        if a != b and (a == a or b == b):
            return False
    return label[row] == label[other]
