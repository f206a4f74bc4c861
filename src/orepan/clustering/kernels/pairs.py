"""The measures between all pairs of rows."""

from orepan._arrays import Floats, Floats2D
from orepan._jit import kernel
from orepan.neighbors.kernels.distance import MetricArrays, measures_from


@kernel
def measure_rows(arrays: MetricArrays, points: Floats2D, columns: Floats2D, start: int, stop: int, out: Floats) -> None:
    """From each of some rows to the later ones. `out` is condensed as SciPy wants it."""
    n = len(points)
    for i in range(start, stop):
        first = i * n - i * (i + 1) // 2
        measures_from(arrays, points[i], columns, i + 1, out[first : first + n - i - 1])
