"""All pairs of rows, and QT's candidates among them."""

import numpy as np

from orepan._arrays import floats, indices
from orepan._jit import kernel
from orepan.neighbors.kernels.distance import Ruler, measures_from


@kernel
def measure_rows(ruler: Ruler, points: np.ndarray, columns: np.ndarray, start: int, stop: int, out: np.ndarray) -> None:
    """From each of some rows to all rows, or to the later ones if `out` is condensed as SciPy wants it."""
    n = len(points)
    for i in range(start, stop):
        if len(out) == n * n:
            measures_from(ruler, points[i], columns, np.int64(0), out[i * n : (i + 1) * n])
            out[i * n + i] = 0.0
        else:
            first = i * n - i * (i + 1) // 2
            measures_from(ruler, points[i], columns, i + 1, out[first : first + n - i - 1])


@kernel
def grow_candidates(
    measures: np.ndarray,
    limit: float,
    weight: np.ndarray,
    free: np.ndarray,
    seeds: np.ndarray,
    members: np.ndarray,
    size: np.ndarray,
) -> None:
    """From each seed, add the `free` row whose farthest member is nearest, while that is within the `limit`.

    Writes the candidate's rows as bits of `members`, and its weight.
    """
    rows = indices(len(free))
    farthest = floats(len(free))
    for seed in seeds:
        for byte in range(members.shape[1]):
            members[seed, byte] = 0
        for i in range(len(free)):
            rows[i] = free[i]
            farthest[i] = 0.0
        n = len(free)
        newest = seed
        size[seed] = 0.0
        while newest >= 0:
            members[seed, newest >> 3] |= 1 << (newest & 7)
            size[seed] += weight[newest]
            line = measures[newest]
            kept = np.uint32(0)
            least = np.inf
            added = newest
            newest = -1
            for i in range(n):
                row = rows[i]
                far = max(farthest[i], line[row])
                rows[kept] = row
                farthest[kept] = far
                stays = (far <= limit) & (row != added)
                kept += np.uint32(stays)
                if far < least and stays:
                    least = far
                    newest = np.int64(row)
            n = np.int64(kept)


@kernel
def weigh_neighbours(measures: np.ndarray, limit: float, weight: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Add the weight of each of `rows` to all rows within the `limit` of it."""
    for row in rows:
        line = measures[row]
        own = weight[row]
        for i in range(len(out)):
            out[i] += own if line[i] <= limit else 0.0
