"""The measures between all pairs of rows."""

import numpy as np

from orepan._jit import kernel
from orepan.neighbors.kernels.distance import MetricArrays, measures_from


@kernel
def measure_rows(
    arrays: MetricArrays, points: np.ndarray, columns: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    """From each of some rows to the later ones. `out` is condensed as SciPy wants it."""
    n = len(points)
    for i in range(start, stop):
        first = i * n - i * (i + 1) // 2
        measures_from(arrays, points[i], columns, i + 1, out[first : first + n - i - 1])
