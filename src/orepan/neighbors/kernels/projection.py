"""Project rows to short float32 vectors whose distance is a lower bound on that of the rows.

The search compares projections, which is quick, and measures exactly only the rows that they cannot rule out.
For any two rows, in terms of measures:

    measure(projection a, projection b) + penalty a + penalty b <= measure(a, b)

A row's *penalty* is what its missing cells are sure to add to every measure from it.
"""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Singles2D, floats
from orepan._jit import inline, kernel, summing
from orepan.neighbors.kernels.distance import SQUARES, MetricArrays, root
from orepan.neighbors.kernels.vectors import VECTOR_SIZE, add_scaled, store_vector, zero_vector

# Allowances for rounding: in the sums, in storing a projection as float32, and in computing it.
_RELATIVE_SLACK = 1e-4
_SLACK_PER_NORM = 1e-6
_ABSOLUTE_SLACK = 1e-13
_LARGEST_BOUND = 1e37  # finite in float32, so that infinity can mark what is absent


class Projector(NamedTuple):
    """A linear map from rows to projections."""

    middle: Floats  # for each column: where a missing number falls
    limit: Floats  # numbers are clipped this far from the middle, so that none is too far from a missing one
    missing_penalty: Floats  # for each column: what a missing cell adds to its row's penalty
    # Lines x dimensions, padded to whole vectors. A number scales its column's line, and a category is its own line.
    basis: Floats2D
    origin: Floats  # subtracted from every projection, as float32 is finest near 0


@inline
def project(
    arrays: MetricArrays, projector: Projector, point: np.ndarray, sums: np.ndarray, projection: np.ndarray
) -> tuple[float, float]:
    """Write the `projection`, and return the row's penalty and the projection's L1 norm. `sums` is scratch space."""
    width = len(sums)
    penalty = 0.0
    for start in range(0, width, VECTOR_SIZE):
        total = zero_vector()
        penalty = 0.0
        for j in range(len(point)):
            if point[j] != point[j]:  # NaN
                penalty += projector.missing_penalty[j]
                continue
            line = arrays.first_line[j]
            amount = 1.0
            if arrays.nominal[j]:
                line += np.int64(point[j])
            else:
                scaled = (point[j] - projector.middle[j]) * arrays.scale[j]
                amount = max(-projector.limit[j], min(projector.limit[j], scaled))
            total = add_scaled(total, amount, projector.basis, line * width + start)
        store_vector(total, sums, start)
    for k in range(len(projection)):
        projection[k] = sums[k] - projector.origin[k]
    return penalty, _norm(projection)


@summing
def _norm(projection: np.ndarray) -> float:
    norm = 0.0
    for k in range(len(projection)):
        norm += abs(projection[k])
    return norm


@kernel
def project_all(
    arrays: MetricArrays, projector: Projector, points: Floats2D, projections: Singles2D, penalty: Floats
) -> None:
    sums = floats(projector.basis.shape[1])
    for i in range(len(points)):
        penalty[i] = project(arrays, projector, points[i], sums, projections[i])[0]


@inline
def projected_bound(arrays: MetricArrays, measure: float, norm: float) -> float:
    """The most that two projections can seem apart, if their rows are within `measure` and one has this `norm`."""
    distance = (root(arrays, measure) + _SLACK_PER_NORM * norm + _ABSOLUTE_SLACK) * (1 + _RELATIVE_SLACK)
    return min(distance * distance if arrays.power == SQUARES else distance, _LARGEST_BOUND)
