"""One pass of fuzzy c-means."""

import numpy as np

from orepan._arrays import Floats, Floats2D, floats
from orepan._jit import kernel
from orepan.networks.kernels.units import dot

_BLOCK = 256  # rows at a time: the innermost loops run over them, and vectorise


@kernel
def fuzzy_pass(
    columns: Floats2D, weight: Floats, start: int, stop: int, centres: Floats2D, m: float, sums: Floats2D
) -> float:
    """One step of Bezdek's alternation, for the rows from `start` to `stop`. Returns their share of the objective.

    A row pulls on a centre by its weight times u^m, for its membership u. `sums` is centres x (columns + 1), and gains
    the pulls times the values, and then the pulls alone. The next centres are the quotients.
    """
    n_centres, n_columns = centres.shape
    squares = floats(n_centres * _BLOCK).reshape(n_centres, -1)
    pulls = floats(n_centres * _BLOCK).reshape(n_centres, -1)
    nearest = floats(_BLOCK)
    total = floats(_BLOCK)
    ones = floats(_BLOCK)
    objective = 0.0
    for first in range(start, stop, _BLOCK):
        n = min(_BLOCK, stop - first)
        block_weight = weight[first:]
        for i in range(n):
            nearest[i] = np.inf
            total[i] = 0.0
            ones[i] = 1.0

        # The squared distances.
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
                nearest[i] = min(nearest[i], square[i])

        # The memberships are `pull / total`. Ratios to the nearest centre cannot overflow, however near m is to 1.
        for c in range(n_centres):
            pull = pulls[c]
            square = squares[c]
            for i in range(n):
                pull[i] = nearest[i] / square[i]
            if m != 2.0:  # The usual m needs no power, which is slow.
                for i in range(n):
                    pull[i] = pull[i] ** (1 / (m - 1))
            for i in range(n):
                total[i] += pull[i]

        # The sums. From here on, `total` is the factor that a row has for all centres: weight / total^m.
        for i in range(n):
            total[i] = block_weight[i] * (1 / (total[i] * total[i]) if m == 2.0 else total[i] ** -m)
        for c in range(n_centres):
            pull = pulls[c]
            square = squares[c]
            for i in range(n):  # The m-th power is the (m - 1)-th, which is the ratio, times one more.
                pull[i] *= nearest[i] / square[i] * total[i]
            for j in range(n_columns):
                sums[c, j] += dot(pull, columns[j, first:], n)
            sums[c, n_columns] += dot(pull, ones, n)
            objective += dot(pull, square, n)
    return objective
