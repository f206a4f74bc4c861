"""Order rows as the leaves of a k-d tree, so that the box around each block is small."""

import numpy as np

from orepan._arrays import Integers, Singles2D, floats
from orepan._jit import kernel, step
from orepan.neighbors.kernels.box_tree import BOX_DIMENSIONS
from orepan.neighbors.kernels.simd import BLOCK_SIZE

_SAMPLE_ROWS = 64  # from which a range's widest dimension is judged; a range that is cut has more


@kernel
def sort_kd(projections: Singles2D, order: Integers, leaf_size: int) -> None:
    """Permute `order` by cutting it again and again along its widest dimension, down to `leaf_size` rows."""
    key = floats(len(order))
    ranges = [(0, len(order))]
    while len(ranges):
        start, stop = ranges.pop()
        if stop - start <= leaf_size:
            continue
        # Cut between two of the largest subtrees that fit, so that no block of any level straddles the cut.
        subtree_size = BLOCK_SIZE
        while subtree_size * BLOCK_SIZE < stop - start:
            subtree_size *= BLOCK_SIZE
        n_subtrees = (stop - start + subtree_size - 1) // subtree_size
        middle = start + n_subtrees // 2 * subtree_size
        widest = _widest_dimension(projections, order[start:stop])
        for i in range(start, stop):
            key[i] = projections[order[i], widest]
        _quickselect(key, order, start, stop, middle)
        ranges.append((start, middle))
        ranges.append((middle, stop))


@step
def _widest_dimension(projections: np.ndarray, rows: np.ndarray) -> int:
    """The dimension with most variance in an even sample of the rows."""
    stride = len(rows) // _SAMPLE_ROWS
    widest = 0
    most_scatter = -1.0
    for k in range(min(projections.shape[1], BOX_DIMENSIONS)):
        total = 0.0
        squares = 0.0
        for i in range(_SAMPLE_ROWS):
            # Taken from the first row, so that the two terms of the scatter do not cancel.
            value = np.float64(projections[rows[i * stride], k] - projections[rows[0], k])
            total += value
            squares += value * value
        scatter = squares - total * total / _SAMPLE_ROWS
        if scatter > most_scatter:
            widest = k
            most_scatter = scatter
    return widest


@step
def _quickselect(key: np.ndarray, order: np.ndarray, start: int, stop: int, place: int) -> None:
    """Permute both arrays so that no key before `place` is larger than one from there on."""
    while start < place < stop:
        pivot = key[(start + stop) // 2]
        cut = _partition(key, order, start, stop, pivot)
        if cut == start:  # The pivot is the least key, so its equals go first.
            cut = _partition(key, order, start, stop, np.nextafter(pivot, np.inf))
            if cut > place or cut == start:
                return
        if place < cut:
            stop = cut
        else:
            start = cut


@step
def _partition(key: np.ndarray, order: np.ndarray, start: int, stop: int, bound: float) -> int:
    """Put the keys below `bound` first, and return where they end."""
    cut = np.uint64(start)  # An unsigned index spares Numba's test for a negative one.
    for i in range(np.uint64(start), np.uint64(stop)):
        # Always swapping, and adding the comparison, leaves no jump to mispredict.
        value = key[i]
        row = order[i]
        row_at_cut = order[cut]
        key[i] = key[cut]
        key[cut] = value
        order[i] = row_at_cut
        order[cut] = row
        cut += np.uint64(value < bound)
    return np.int64(cut)
