"""Exact distances between rows of mixed columns.

A *measure* is a distance before its root is taken. It is rounded to 36 bits, so that distances which
are equal on paper, such as 5.1 - 5.0 and 5.0 - 4.9, are tied.
"""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Flags, Floats, Floats2D, Integers
from orepan._jit import inline, kernel, step

# how the columns' distances are combined
SQUARES = 2
SUM = 1
MAXIMUM = 0

_DROPPED_BITS = 16


class MetricArrays(NamedTuple):
    """A metric as arrays. Rows hold numbers and category codes, with NaN where a cell is missing."""

    power: int
    nominal: Flags  # for each column
    scale: Floats  # the factor on the difference of two known values
    cap: Floats  # the most that two known values can be apart; it makes all unequal categories equally far
    to_missing: Floats  # how far a missing value is from any other
    first_line: Integers  # where each column begins in `profile`; a nominal one has a line for each category
    profile: Floats2D  # lines x classes: the class shares that HVDM compares, or no classes


@inline
def rounded(measure: float) -> float:
    # Floats of one sign order as their bits do, so rounding the integer rounds the float.
    half = 1 << (_DROPPED_BITS - 1)
    bits = np.float64(measure).view(np.int64) + half
    return np.int64((bits >> _DROPPED_BITS) << _DROPPED_BITS).view(np.float64)


@inline
def root(arrays: MetricArrays, measure: float) -> float:
    return math.sqrt(measure) if arrays.power == SQUARES else measure


@inline
def _cell_distance(a: float, b: float, scale: float, cap: float, to_missing: float) -> float:
    distance = abs(a - b) * scale
    return to_missing if distance != distance else min(distance, cap)  # NaN if either is missing


@inline
def _between_profiles(arrays: MetricArrays, column: int, a: float, b: float) -> float:
    """The squared value difference of two categories, as HVDM has it."""
    if a != a or b != b:
        return arrays.to_missing[column] ** 2
    line_a = arrays.first_line[column] + np.int64(a)
    line_b = arrays.first_line[column] + np.int64(b)
    total = 0.0
    for k in range(arrays.profile.shape[1]):
        total += (arrays.profile[line_a, k] - arrays.profile[line_b, k]) ** 2
    return total


@inline
def measure(arrays: MetricArrays, a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        distance = _cell_distance(a[j], b[j], arrays.scale[j], arrays.cap[j], arrays.to_missing[j])
        if arrays.profile.shape[1] and arrays.nominal[j]:
            total += _between_profiles(arrays, j, a[j], b[j])
        elif arrays.power == SQUARES:
            total += distance * distance
        elif arrays.power == SUM:
            total += distance
        else:
            total = max(total, distance)
    return rounded(total)


@step
def measures_from(arrays: MetricArrays, point: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray) -> None:
    """`measure` from one point to `len(out)` rows from `start`. Stored as columns x rows, they vectorise."""
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(len(point)):
        values = columns[j, start:]
        value = point[j]
        scale = arrays.scale[j]
        cap = arrays.cap[j]
        to_missing = arrays.to_missing[j]
        # The choice is made outside the loops over the rows, which then have no branch.
        if arrays.profile.shape[1] and arrays.nominal[j]:
            for i in range(len(out)):
                out[i] += _between_profiles(arrays, j, value, values[i])
        elif arrays.power == SQUARES:
            for i in range(len(out)):
                distance = _cell_distance(value, values[i], scale, cap, to_missing)
                out[i] += distance * distance
        else:
            for i in range(len(out)):
                distance = _cell_distance(value, values[i], scale, cap, to_missing)
                out[i] = out[i] + distance if arrays.power == SUM else max(out[i], distance)
    for i in range(len(out)):
        out[i] = rounded(out[i])


@kernel
def measure_pairs(arrays: MetricArrays, points: Floats2D, others: Floats2D, partner: Integers, out: Floats) -> None:
    """From each point to `others[partner]`."""
    for i in range(len(points)):
        out[i] = measure(arrays, points[i], others[partner[i]])
