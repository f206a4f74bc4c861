"""One pass of fuzzy c-means."""

import numpy as np

from orepan._arrays import floats
from orepan._jit import kernel
from orepan.networks.kernels.units import dot

_BLOCK = 256


@kernel
def fuzzy_pass(
    columns: np.ndarray, weight: np.ndarray, start: int, stop: int, centres: np.ndarray, m: float, sums: np.ndarray
) -> float:
    """Add the rows' pulls to `sums` (centres x columns, and then their total), and return their objective."""
    n_centres, n_columns = centres.shape
    squares = floats(n_centres * _BLOCK).reshape(n_centres, -1)
    pulls = floats(n_centres * _BLOCK).reshape(n_centres, -1)
    least = floats(_BLOCK)
    total = floats(_BLOCK)
    ones = floats(_BLOCK)
    objective = 0.0
    for first in range(start, stop, _BLOCK):
        n = min(_BLOCK, stop - first)
        own_weight = weight[first:]
        for i in range(n):
            least[i] = np.inf
            total[i] = 0.0
            ones[i] = 1.0
        for c in range(n_centres):
            square = squares[c]
            for i in range(n):
                square[i] = 1e-300  # so that a row on a centre belongs to it alone
            for j in range(n_columns):
                values = columns[j, first:]
                centre = centres[c, j]
                for i in range(n):
                    square[i] += (values[i] - centre) * (values[i] - centre)
            for i in range(n):
                least[i] = min(least[i], square[i])
        for c in range(n_centres):  # Ratios to the nearest centre cannot overflow, however near m is to 1.
            pull = pulls[c]
            square = squares[c]
            for i in range(n):
                pull[i] = least[i] / square[i]
            for i in range(0 if m == 2.0 else n):
                pull[i] = pull[i] ** (1 / (m - 1))
            for i in range(n):
                total[i] += pull[i]
        for i in range(n):
            total[i] = own_weight[i] * (1 / (total[i] * total[i]) if m == 2.0 else total[i] ** -m)
        for c in range(n_centres):
            pull = pulls[c]
            square = squares[c]
            for i in range(n):  # The m-th power is the (m - 1)-th, which is the ratio, times one more.
                pull[i] *= least[i] / square[i] * total[i]
            for j in range(n_columns):
                sums[c, j] += dot(pull, columns[j, first:], n)
            sums[c, n_columns] += dot(pull, ones, n)
            objective += dot(pull, square, n)
    return objective
