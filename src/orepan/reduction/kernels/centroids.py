"""The centres of groups of rows."""

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.distance import Ruler


@step
def centroid(
    ruler: Ruler, points: np.ndarray, weight: np.ndarray, rows: np.ndarray, tally: np.ndarray, out: np.ndarray
) -> None:
    """Weighted means of the known numbers, and modes with the first category on a tie. `tally` stays zeros."""
    for j in range(len(out)):
        centre = np.nan
        total = 0.0
        moved = 0.0
        for row in rows:
            value = points[row, j]
            if value != value:
                continue
            if ruler.nominal[j]:
                tally[np.int64(value)] += weight[row]
                if tally[np.int64(value)] > total or (tally[np.int64(value)] == total and value < centre):
                    centre = value
                    total = tally[np.int64(value)]
            else:
                centre = centre if total else value  # Sums from the first value keep equal values exact.
                total += weight[row]
                moved += weight[row] * (value - centre)
        out[j] = centre + moved / total if total else np.nan
        for row in rows[: len(rows) * ruler.nominal[j]]:
            if points[row, j] == points[row, j]:
                tally[np.int64(points[row, j])] = 0.0


@kernel
def centroids(ruler: Ruler, points: np.ndarray, weight: np.ndarray, group: np.ndarray, out: np.ndarray) -> None:
    """A group without rows keeps what it has in `out`."""
    start = integers(len(out) + 2)
    order = integers(len(group))
    tally = floats(ruler.first[-1])
    for own in group:
        start[own + 2] += 1
    for own in range(len(out)):
        start[own + 2] += start[own + 1]
    for row in range(len(group)):
        order[start[group[row] + 1]] = row
        start[group[row] + 1] += 1
    for own in range(len(out)):
        if start[own + 1] > start[own]:
            centroid(ruler, points, weight, order[start[own] : start[own + 1]], tally, out[own])
