"""Replace a column's values by their ranks."""

import numpy as np

from orepan._arrays import FIBONACCI, Floats, Indices, Integers, Integers2D
from orepan._jit import lean_kernel
from orepan.trees.engine.kernels.layout import MISSING_RANK, POSITION

SLOTS = 4096  # of the hash table in `few_values`; the spare last slot stands for a missing cell
_SHIFT = np.uint64(52)  # keeps log2(SLOTS) bits


@lean_kernel
def few_values(column: Floats, most: int, value_in: Floats, slot_of: Indices) -> bool:
    """Hash a column into `value_in` (all NaN at first), giving up at over `most` distinct values."""
    n_distinct = 0
    for row in range(len(column)):
        value = column[row] + 0.0  # turns -0.0 into 0.0
        slot = SLOTS
        if not np.isnan(value):
            slot = np.int64(np.float64(value).view(np.uint64) * FIBONACCI >> _SHIFT)
            while value_in[slot] != value:
                if not np.isnan(value_in[slot]):  # taken by another value: linear probing
                    slot = (slot + 1) % SLOTS
                elif n_distinct == most:
                    return False
                else:
                    value_in[slot] = value
                    n_distinct += 1
        slot_of[row] = slot
    return True


@lean_kernel
def pack_entries(column: Floats, order: Integers, entries: Integers, values: Floats) -> int:
    """Write a column's entries and its distinct `values`, and count those. `order` ends with the missing."""
    n_distinct = 0
    last = np.nan
    for i in range(len(order)):
        value = column[order[i]]
        if np.isnan(value):
            entries[i] = MISSING_RANK << 32 | order[i]
            continue
        n_distinct += value != last  # true at the first value, as nothing equals NaN
        values[n_distinct - 1] = last = value
        entries[i] = (n_distinct - 1) << 32 | order[i]
    return n_distinct


@lean_kernel
def select_entries(entries: Integers2D, place: Integers, selected: Integers2D) -> None:
    """Copy the entries of the rows whose new `place` is not negative."""
    for slot in range(len(entries)):
        n_selected = 0
        for i in range(len(place)):
            row = entries[slot, i] & POSITION
            # Every entry is written, and the count moves on only past a wanted one: no jump to mispredict.
            selected[slot, n_selected] = entries[slot, i] - row + place[row]
            n_selected += place[row] >= 0
