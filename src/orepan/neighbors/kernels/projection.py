"""Project rows to short float32 vectors whose distance is a lower bound on that of the rows.

The search compares projections, which is quick, and measures exactly only the rows that they cannot rule out.
For any two rows, in terms of measures:

    measure(projection a, projection b) + penalty a + penalty b <= measure(a, b)

A row's *penalty* is what its missing cells are sure to add to every measure from it.
"""

from typing import NamedTuple

import numpy as np

from orepan._jit import inline, kernel, step
from orepan.neighbors.kernels.distance import SQUARES, MetricArrays, root

# Allowances for rounding: in the sums, in storing a projection as float32, and in computing it.
_RELATIVE_SLACK = 1e-4
_SLACK_PER_NORM = 1e-6
_ABSOLUTE_SLACK = 1e-13
_LARGEST_BOUND = 1e37  # finite in float32, so that infinity can mark what is absent


class Projector(NamedTuple):
    """A linear map from rows to projections."""

    middle: np.ndarray  # for each column: where a missing number falls
    limit: np.ndarray  # numbers are clipped this far from the middle, so that none is too far from a missing one
    missing_penalty: np.ndarray  # for each column: what a missing cell adds to its row's penalty
    basis: np.ndarray  # lines x dimensions: a number scales its column's line, and a category is its own line
    origin: np.ndarray  # subtracted from every projection, as float32 is finest near 0


@step
def project(
    arrays: MetricArrays, projector: Projector, point: np.ndarray, sums: np.ndarray, projection: np.ndarray
) -> tuple[float, float]:
    """Write the `projection`, and return the row's penalty and the projection's L1 norm. `sums` is scratch space."""
    penalty = 0.0
    for k in range(len(sums)):
        sums[k] = -projector.origin[k]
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
        direction = projector.basis[line]
        for k in range(len(sums)):
            sums[k] += amount * direction[k]
    norm = 0.0
    for k in range(len(sums)):
        projection[k] = sums[k]
        norm += abs(sums[k])
    return penalty, norm


@kernel
def project_all(
    arrays: MetricArrays, projector: Projector, points: np.ndarray, projections: np.ndarray, penalty: np.ndarray
) -> None:
    sums = projector.origin.copy()
    for i in range(len(points)):
        penalty[i] = project(arrays, projector, points[i], sums, projections[i])[0]


@inline
def projected_bound(arrays: MetricArrays, measure: float, norm: float) -> float:
    """The most that two projections can seem apart, if their rows are within `measure` and one has this `norm`."""
    distance = (root(arrays, measure) + _SLACK_PER_NORM * norm + _ABSOLUTE_SLACK) * (1 + _RELATIVE_SLACK)
    return min(distance * distance if arrays.power == SQUARES else distance, _LARGEST_BOUND)
