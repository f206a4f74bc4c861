"""Find the rows that are equal."""

import numpy as np

from orepan._arrays import FIBONACCI, Floats2D, Integers
from orepan._jit import inline, kernel


@kernel
def group_duplicates(points: Floats2D, label: Integers, slots: Integers, first_row: Integers, group: Integers) -> int:
    """Write each row's `group` of equal rows of one label, and each group's `first_row`. Returns how many groups.

    `slots` is an empty hash table: -1s, more of them than rows, and a power of two.
    """
    n_groups = 0
    mask = len(slots) - 1
    for row in range(len(points)):
        key = np.uint64(label[row])
        for value in points[row]:
            # Equal cells must have equal bits: adding 0.0 turns -0.0 into 0.0, and every NaN counts as infinity.
            bits = np.float64(value + 0.0 if value == value else np.inf).view(np.uint64)
            key = (key ^ bits) * FIBONACCI
            key ^= key >> np.uint64(32)  # A product mixes only upward.
        slot = np.int64((key * FIBONACCI) >> np.uint64(24)) & mask
        while slots[slot] >= 0 and not _equal(points, label, row, first_row[slots[slot]]):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = n_groups
            first_row[n_groups] = row
            n_groups += 1
        group[row] = slots[slot]
    return n_groups


@inline
def _equal(points: np.ndarray, label: np.ndarray, row: int, other: int) -> bool:
    for j in range(points.shape[1]):
        a = points[row, j]
        b = points[other, j]
        if a != b and (a == a or b == b):  # Two missing cells are equal.
            return False
    return label[row] == label[other]
