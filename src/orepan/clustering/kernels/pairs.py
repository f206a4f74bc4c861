"""All pairs of rows, and QT's candidates among them."""

import numpy as np

from orepan._arrays import floats, indices
from orepan._jit import kernel
from orepan.neighbors.kernels.distance import MetricArrays, measures_from


@kernel
def measure_rows(
    arrays: MetricArrays, points: np.ndarray, columns: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    """From each of some rows to all rows, or to the later ones if `out` is condensed as SciPy wants it."""
    n = len(points)
    for i in range(start, stop):
        if len(out) == n * n:
            measures_from(arrays, points[i], columns, np.int64(0), out[i * n : (i + 1) * n])
            out[i * n + i] = 0.0  # A missing cell would put a row at a distance from itself.
        else:
            first = i * n - i * (i + 1) // 2
            measures_from(arrays, points[i], columns, i + 1, out[first : first + n - i - 1])


@kernel
def grow_candidates(
    measures: np.ndarray,
    limit: float,
    weight: np.ndarray,
    free: np.ndarray,
    seeds: np.ndarray,
    members: np.ndarray,
    candidate_weight: np.ndarray,
) -> None:
    """From each seed, add the `free` row whose farthest member is nearest, while that is within the `limit`.

    Writes each seed's row of `members`, which has a bit for each row, and its `candidate_weight`.
    """
    # The first n of these are the rows that could still join, each with the measure to its farthest member.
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
        candidate_weight[seed] = 0.0
        while newest >= 0:
            members[seed, newest >> 3] |= 1 << (newest & 7)
            candidate_weight[seed] += weight[newest]
            from_row = measures[newest]
            kept = np.uint32(0)
            least = np.inf
            added = newest
            newest = -1
            for i in range(n):
                row = rows[i]
                to_farthest = max(farthest[i], from_row[row])
                # That measure only grows, so a row beyond the limit is dropped for good. Each row is written, and
                # only the count depends on the test, which spares a branch that cannot be predicted.
                rows[kept] = row
                farthest[kept] = to_farthest
                stays = (to_farthest <= limit) & (row != added)
                kept += np.uint32(stays)
                if to_farthest < least and stays:  # Strictly less, so a tie goes to the lower row.
                    least = to_farthest
                    newest = np.int64(row)
            n = np.int64(kept)


@kernel
def weigh_neighbours(measures: np.ndarray, limit: float, weight: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Add the weight of each of `rows` to all rows within the `limit` of it."""
    for row in rows:
        from_row = measures[row]
        row_weight = weight[row]
        for i in range(len(out)):
            out[i] += row_weight if from_row[i] <= limit else 0.0
