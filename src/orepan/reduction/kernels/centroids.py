"""The centres of groups of rows."""

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.distance import MetricArrays


@step
def centroid(
    arrays: MetricArrays, points: np.ndarray, weight: np.ndarray, rows: np.ndarray, tally: np.ndarray, out: np.ndarray
) -> None:
    """Weighted means of the known numbers, and modes with the first category on a tie.

    `tally` is scratch space with a place for each category. It must be zeros, and is left so.
    """
    for j in range(len(out)):
        centre = np.nan  # the mode so far, or the first known number
        total = 0.0  # the weight of that mode, or of all known numbers
        deviations = 0.0
        for row in rows:
            value = points[row, j]
            if value != value:  # NaN
                continue
            if arrays.nominal[j]:
                category = np.int64(value)
                tally[category] += weight[row]
                if tally[category] > total or (tally[category] == total and value < centre):
                    centre = value
                    total = tally[category]
            else:
                if not total:  # Summing deviations from the first value keeps the mean of equal values exact.
                    centre = value
                total += weight[row]
                deviations += weight[row] * (value - centre)
        out[j] = centre + deviations / total if total else np.nan
        if arrays.nominal[j]:
            # A group often has fewer rows than the tally has places, so only those that were used are cleared.
            for row in rows:
                if points[row, j] == points[row, j]:
                    tally[np.int64(points[row, j])] = 0.0


@kernel
def centroids(arrays: MetricArrays, points: Floats2D, weight: Floats, group: Integers, out: Floats2D) -> None:
    """Write each group's centroid. A group without rows keeps what it has in `out`."""
    start = integers(len(out) + 2)
    order = integers(len(group))
    tally = floats(arrays.first_line[-1])
    # A counting sort. `start[g + 1]` is where group g is filled, so it ends as the start of group g + 1.
    for g in group:
        start[g + 2] += 1
    for g in range(len(out)):
        start[g + 2] += start[g + 1]
    for row in range(len(group)):
        order[start[group[row] + 1]] = row
        start[group[row] + 1] += 1

    for g in range(len(out)):
        if start[g + 1] > start[g]:
            centroid(arrays, points, weight, order[start[g] : start[g + 1]], tally, out[g])
