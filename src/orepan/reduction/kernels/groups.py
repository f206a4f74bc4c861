"""What the splitting methods ask about one group of rows."""

import math

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import allocating, inline, kernel, step
from orepan.neighbors.kernels.distance import SQUARES, SUM, Ruler, measure, measures_from, root
from orepan.reduction.kernels.centroids import centroid, centroids

_SLACK = 1 + 1e-9  # for rounding in the triangle inequality
_MOST_ROUNDS = 100


@allocating
def _columns(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    columns = floats(len(rows) * points.shape[1]).reshape(-1, len(rows))
    for i in range(len(rows)):
        for j in range(points.shape[1]):
            columns[j, i] = points[rows[i], j]
    return columns


@kernel
def radii(
    ruler: Ruler, points: np.ndarray, weight: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> tuple[bool, float]:
    """Write each row's distance to the centroid. Returns whether any two rows differ, and a *margin*.

    Categories that are only equal or not have no centre, and would make every radius long. They are left out of
    the radii, and the margin is the most that they add to a measure.
    """
    centre = floats(points.shape[1])
    varies = integers(points.shape[1])
    centroid(ruler, points, weight, rows, floats(ruler.first[-1]), centre)
    for row in range(len(rows)):
        for j in range(len(centre)):
            a = points[rows[0], j]
            b = points[rows[row], j]
            varies[j] |= a != b and (a == a or b == b)
            centre[j] = b if ruler.nominal[j] and not ruler.profile.shape[1] else centre[j]
        out[row] = root(ruler, measure(ruler, centre, points[rows[row]]))
    differ = False
    margin = 0.0
    for j in range(len(centre)):
        differ |= varies[j] > 0
        if varies[j] and ruler.nominal[j] and not ruler.profile.shape[1]:
            margin = _joined(ruler, margin, ruler.cap[j])
    return differ, margin


@inline
def _joined(ruler: Ruler, measured: float, distance: float) -> float:
    """A measure, with the distance in further columns."""
    if ruler.power == SQUARES:
        return measured + distance * distance
    return measured + distance if ruler.power == SUM else max(measured, distance)


@kernel
def split_widest(
    ruler: Ruler, points: np.ndarray, rows: np.ndarray, radius: np.ndarray, margin: float, far: np.ndarray
) -> float:
    """The measure between the two farthest rows. Sets `far` for the rows nearer to the second of them.

    `rows` come by falling `radius`. No pair is farther apart than its two radii and the margin, so most are skipped.
    """
    columns = _columns(points, rows)
    apart = floats(len(rows))
    other = floats(len(rows))
    widest = -1.0
    first = rows[0]
    second = rows[0]
    stop = len(rows)
    for i in range(len(rows)):
        while stop > i + 1 and _joined(ruler, margin, radius[i] + radius[stop - 1]) * _SLACK < widest:
            stop -= 1
        if stop <= i + 1:
            break
        measures_from(ruler, points[rows[i]], columns, i + 1, apart[: stop - i - 1])
        for j in range(i + 1, stop):
            if apart[j - i - 1] >= widest:
                low = min(rows[i], rows[j])
                high = max(rows[i], rows[j])
                if apart[j - i - 1] > widest or (low, high) < (first, second):
                    widest = apart[j - i - 1]
                    first = low
                    second = high
    measures_from(ruler, points[first], columns, np.int64(0), apart)
    measures_from(ruler, points[second], columns, np.int64(0), other)
    for i in range(len(rows)):
        far[i] = rows[i] == second or (rows[i] != first and other[i] < apart[i])
    return widest


@step
def _total_distance(ruler: Ruler, measures: np.ndarray) -> float:
    for i in range(len(measures) if ruler.power == SQUARES else 0):
        measures[i] = math.sqrt(measures[i])
    total = 0.0
    for value in measures:
        total += value
    return total


@kernel
def sum_distances(
    ruler: Ruler, points: np.ndarray, rows: np.ndarray, class_end: np.ndarray, first: int, stride: int
) -> tuple[float, float]:
    """From every `stride`-th row to the later ones: the sums within its class, and between classes.

    `rows` come class by class, and `class_end` is where each one's class ends.
    """
    columns = _columns(points, rows)
    apart = floats(256)
    inside = 0.0
    between = 0.0
    for start in range(0, len(rows), len(apart)):  # A strip at a time stays in the cache.
        stop = min(start + len(apart), len(rows))
        for i in range(first, stop - 1, stride):
            begin = max(start, i + 1)
            measures_from(ruler, points[rows[i]], columns, begin, apart[: stop - begin])
            own = max(0, min(class_end[i], stop) - begin)
            inside += _total_distance(ruler, apart[:own])
            between += _total_distance(ruler, apart[own : stop - begin])
    return inside, between


@kernel
def settle(ruler: Ruler, points: np.ndarray, weight: np.ndarray, group: np.ndarray) -> None:
    """k-means from the centroids of `group`, which it rewrites. A tie goes to the lower group."""
    centres = floats((group.max() + 1) * points.shape[1]).reshape(-1, points.shape[1])
    everyone = integers(len(group))
    nearest = integers(len(group))
    apart = floats(len(group))
    least = floats(len(group))
    for i in range(len(group)):
        everyone[i] = i
    columns = _columns(points, everyone)
    for _ in range(_MOST_ROUNDS):
        centroids(ruler, points, weight, group, centres)
        for own in range(len(centres)):
            measures_from(ruler, centres[own], columns, np.int64(0), apart)
            for i in range(len(group)):
                nearer = own == 0 or apart[i] < least[i]
                nearest[i] = own if nearer else nearest[i]
                least[i] = apart[i] if nearer else least[i]
        moved = False
        for i in range(len(group)):
            moved |= group[i] != nearest[i]
            group[i] = nearest[i]
        if not moved:
            return
