"""Replace a column's values by their ranks."""

import numpy as np

from orepan._arrays import FIBONACCI, Bytes2D, Floats2D, Integers, Integers2D, Shorts2D
from orepan._jit import lean_kernel
from orepan.trees.engine.kernels.layout import BLOCK, MISSING_RANK, POSITION

SLOTS = 1024  # of the hash table in `few_values`
_SHIFT = np.uint64(54)  # keeps log2(SLOTS) bits
TOO_MANY = -1


@lean_kernel
def few_values(columns: Floats2D, table: Integers, distinct: Floats2D, codes: Bytes2D, n_values: Integers) -> None:
    """For each column whose `n_values` is 0, list its `distinct` values as they come, and write each cell's code.

    The code is the value's place in that list. Its last place is for missing cells, and a column with more values
    than the others can hold has TOO_MANY. `table` is room for a hash table.
    """
    most = distinct.shape[1] - 1
    for j in range(len(columns)):
        if n_values[j]:
            continue
        column = columns[j]
        values = distinct[j]
        coded = codes[j]
        for slot in range(SLOTS):
            table[slot] = most  # Its value is NaN, which equals nothing.
        n_listed = 0
        for row in range(len(column)):
            value = column[row] + 0.0  # turns -0.0 into 0.0
            if np.isnan(value):
                coded[row] = most
                continue
            at = np.float64(value).view(np.uint64) * FIBONACCI >> _SHIFT
            while values[np.uint64(table[at])] != value and table[at] != most:  # linear probing
                at = (at + np.uint64(1)) % np.uint64(SLOTS)
            if table[at] == most:
                if n_listed == most:
                    n_listed = TOO_MANY
                    break
                table[at] = n_listed
                values[n_listed] = value
                n_listed += 1
            coded[row] = table[at]
        n_values[j] = n_listed


@lean_kernel
def fill_bins(
    columns: Floats2D, codes: Bytes2D, counted: Integers, n_categories: Integers, bin_of: Integers2D, bins: Shorts2D
) -> None:
    """`bins` is rows x `counted` columns. Each of those has categories, or else codes to look up in `bin_of`."""
    for start in range(0, len(bins), BLOCK):  # A block of rows stays in the cache while all its columns are written.
        block = bins[start : start + BLOCK]
        for slot in range(len(counted)):
            j = counted[slot]
            own = bin_of[slot]
            if n_categories[j]:
                cells = columns[j, start:]
                for i in range(len(block)):
                    block[i, slot] = own[0] + (n_categories[j] if np.isnan(cells[i]) else np.int64(cells[i]))
            else:
                coded = codes[j, start:]
                for i in range(len(block)):
                    block[i, slot] = own[coded[i]]


@lean_kernel
def pack_entries(
    columns: Floats2D, chosen: Integers, entries: Integers2D, values: Floats2D, n_values: Integers
) -> None:
    """Turn the order of each `chosen` column's rows into its `entries`, and list its distinct `values`."""
    for slot in range(len(chosen)):
        column = columns[chosen[slot]]
        line = entries[slot]
        distinct = values[slot]
        n_distinct = 0
        last = np.nan
        for i in range(len(line)):
            value = column[np.uint64(line[i])]
            if np.isnan(value):
                line[i] |= MISSING_RANK << 32
                continue
            n_distinct += value != last  # true at the first value, as nothing equals NaN
            distinct[n_distinct - 1] = last = value
            line[i] |= (n_distinct - 1) << 32
        n_values[chosen[slot]] = n_distinct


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
