"""What the splitting methods ask about one group of rows."""

import math

import numpy as np

from orepan._arrays import Flags, Floats, Floats2D, Integers, floats, integers
from orepan._jit import allocating, inline, kernel, step
from orepan.neighbors.kernels.distance import SQUARES, SUM, MetricArrays, measure, measures_from, root
from orepan.reduction.kernels.centroids import centroid, centroids

_SLACK = 1 + 1e-9  # for rounding in the triangle inequality
_MOST_ROUNDS = 100  # of k-means
_STRIP_ROWS = 256  # so many stay in the cache while every earlier row is measured against them


@allocating
def _columns(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rows as columns x rows, which `measures_from` takes."""
    columns = floats(len(rows) * points.shape[1]).reshape(-1, len(rows))
    for i in range(len(rows)):
        for j in range(points.shape[1]):
            columns[j, i] = points[rows[i], j]
    return columns


@kernel
def radii(arrays: MetricArrays, points: Floats2D, weight: Floats, rows: Integers, out: Floats) -> tuple[bool, float]:
    """Write each row's distance to the centroid. Returns whether any two rows differ, and a *margin*.

    Categories that are only equal or not have no centre, and would make every radius long. They are left out of
    the radii, and the margin is the most that they add to a measure.
    """
    centre = floats(points.shape[1])
    varies = integers(points.shape[1])
    centroid(arrays, points, weight, rows, floats(arrays.first_line[-1]), centre)
    for i in range(len(rows)):
        for j in range(len(centre)):
            first = points[rows[0], j]
            value = points[rows[i], j]
            varies[j] |= first != value and (first == first or value == value)  # Two missing cells are equal.
            if arrays.nominal[j] and not arrays.profile.shape[1]:
                centre[j] = value  # A known category then adds nothing to the radius.
        out[i] = root(arrays, measure(arrays, centre, points[rows[i]]))
    differ = False
    margin = 0.0
    for j in range(len(centre)):
        differ |= varies[j] > 0
        if varies[j] and arrays.nominal[j] and not arrays.profile.shape[1]:
            margin = _extended(arrays, margin, arrays.cap[j])
    return differ, margin


@inline
def _extended(arrays: MetricArrays, measured: float, distance: float) -> float:
    """A measure, extended by the distance in further columns."""
    if arrays.power == SQUARES:
        return measured + distance * distance
    return measured + distance if arrays.power == SUM else max(measured, distance)


@kernel
def split_widest(
    arrays: MetricArrays, points: Floats2D, rows: Integers, radius: Floats, margin: float, far: Flags
) -> float:
    """The measure between the two farthest rows. Sets `far` for the rows nearer to the second of them.

    `rows` come by falling `radius`. No pair is farther apart than its two radii and the margin, so most are skipped.
    """
    columns = _columns(points, rows)
    measures = floats(len(rows))
    to_second = floats(len(rows))
    diameter = -1.0
    first = rows[0]
    second = rows[0]
    stop = len(rows)
    for i in range(len(rows)):
        # Radii fall and the diameter grows, so a row that is ruled out as a partner stays so.
        while stop > i + 1 and _extended(arrays, margin, radius[i] + radius[stop - 1]) * _SLACK < diameter:
            stop -= 1
        if stop <= i + 1:
            break
        measures_from(arrays, points[rows[i]], columns, i + 1, measures[: stop - i - 1])
        for j in range(i + 1, stop):
            measured = measures[j - i - 1]
            if measured >= diameter:
                low = min(rows[i], rows[j])
                high = max(rows[i], rows[j])
                if measured > diameter or (low, high) < (first, second):  # A tie goes to the lower row numbers.
                    diameter = measured
                    first = low
                    second = high

    to_first = measures
    measures_from(arrays, points[first], columns, np.int64(0), to_first)
    measures_from(arrays, points[second], columns, np.int64(0), to_second)
    for i in range(len(rows)):
        # The two ends are placed by number: with missing cells, a row is not at distance 0 from itself.
        far[i] = rows[i] == second or (rows[i] != first and to_second[i] < to_first[i])
    return diameter


@step
def _total_distance(arrays: MetricArrays, measures: np.ndarray) -> float:
    """It overwrites the measures."""
    if arrays.power == SQUARES:  # The roots have a loop of their own, which vectorises where a sum in order cannot.
        for i in range(len(measures)):
            measures[i] = math.sqrt(measures[i])
    total = 0.0
    for value in measures:
        total += value
    return total


@kernel
def sum_distances(
    arrays: MetricArrays, points: Floats2D, rows: Integers, class_end: Integers, first: int, stride: int
) -> tuple[float, float]:
    """From every `stride`-th row to the later ones: the sums within its class, and between classes.

    `rows` come class by class, and `class_end` is where each one's class ends.
    """
    columns = _columns(points, rows)
    measures = floats(_STRIP_ROWS)
    inside = 0.0
    between = 0.0
    for start in range(0, len(rows), len(measures)):
        stop = min(start + len(measures), len(rows))
        for i in range(first, stop - 1, stride):
            begin = max(start, i + 1)
            measures_from(arrays, points[rows[i]], columns, begin, measures[: stop - begin])
            n_same_class = max(0, min(class_end[i], stop) - begin)
            inside += _total_distance(arrays, measures[:n_same_class])
            between += _total_distance(arrays, measures[n_same_class : stop - begin])
    return inside, between


@kernel
def k_means(arrays: MetricArrays, points: Floats2D, weight: Floats, group: Integers) -> None:
    """k-means from the centroids of `group`, which it rewrites. A tie goes to the lower group."""
    centres = floats((group.max() + 1) * points.shape[1]).reshape(-1, points.shape[1])
    all_rows = integers(len(group))
    nearest = integers(len(group))
    measures = floats(len(group))
    least = floats(len(group))
    for i in range(len(group)):
        all_rows[i] = i
    columns = _columns(points, all_rows)
    for _ in range(_MOST_ROUNDS):
        centroids(arrays, points, weight, group, centres)
        for g in range(len(centres)):
            measures_from(arrays, centres[g], columns, np.int64(0), measures)
            for i in range(len(group)):
                # Selects, not an `if`, so that the loop vectorises.
                nearer = g == 0 or measures[i] < least[i]
                nearest[i] = g if nearer else nearest[i]
                least[i] = measures[i] if nearer else least[i]
        moved = False
        for i in range(len(group)):
            moved |= group[i] != nearest[i]
            group[i] = nearest[i]
        if not moved:
            return
