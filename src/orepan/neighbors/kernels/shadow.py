"""A row's *shadow*: a short float32 vector such that two shadows are never farther apart than their rows.

The search compares shadows, which is quick, and measures exactly only the rows that they cannot rule out.
"""

from typing import NamedTuple

import numpy as np

from orepan._jit import inline, kernel, step
from orepan.neighbors.kernels.distance import SQUARES, Ruler, root

# Allowances for rounding: in the sums, in storing a shadow as float32, and in casting it.
_RELATIVE = 1e-4
_OF_SIZE = 1e-6
_ABSOLUTE = 1e-13
_FARTHEST = 1e37  # finite, so that infinity can mark what is absent


class Lamp(NamedTuple):
    """What casts shadows."""

    middle: np.ndarray  # for each column: where a missing number falls
    limit: np.ndarray  # numbers are clipped this far from the middle, so that none is too far from a missing one
    blur: np.ndarray  # what a missing cell adds to every measure from its row
    basis: np.ndarray  # lines x dimensions: a number scales its column's line, and a category is its own line
    origin: np.ndarray


@step
def cast(ruler: Ruler, lamp: Lamp, point: np.ndarray, work: np.ndarray, shadow: np.ndarray) -> tuple[float, float]:
    """Write the shadow, and return its blur and its size."""
    blur = size = 0.0
    for k in range(len(work)):
        work[k] = -lamp.origin[k]
    for j in range(len(point)):
        if point[j] != point[j]:
            blur += lamp.blur[j]
            continue
        line = ruler.first[j]
        amount = 1.0
        if ruler.nominal[j]:
            line += np.int64(point[j])
        else:
            amount = max(-lamp.limit[j], min(lamp.limit[j], (point[j] - lamp.middle[j]) * ruler.scale[j]))
        direction = lamp.basis[line]
        for k in range(len(work)):
            work[k] += amount * direction[k]
    for k in range(len(work)):
        shadow[k] = work[k]
        size += abs(work[k])
    return blur, size


@kernel
def cast_all(ruler: Ruler, lamp: Lamp, points: np.ndarray, shadows: np.ndarray, blur: np.ndarray) -> None:
    work = lamp.origin.copy()
    for i in range(len(points)):
        blur[i] = cast(ruler, lamp, points[i], work, shadows[i])[0]


@inline
def reach(ruler: Ruler, measure: float, size: float) -> float:
    """The most that shadows can seem apart, if their rows are within `measure` and one has this size."""
    distance = (root(ruler, measure) + _OF_SIZE * size + _ABSOLUTE) * (1 + _RELATIVE)
    return min(distance * distance if ruler.power == SQUARES else distance, _FARTHEST)
