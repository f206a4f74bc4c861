"""Agglomeration of rows that have weights, which SciPy's linkage does not take."""

import math

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import inline, kernel, step

AVERAGE, WARD, CENTROID = range(3)


@inline
def _at(n: int, a: int, b: int) -> int:
    """The place of a pair in SciPy's condensed list."""
    low = min(a, b)
    high = max(a, b)
    return low * n - low * (low + 1) // 2 + high - low - 1


@inline
def _after_merging(rule: int, to_a: float, to_b: float, between: float, a: float, b: float, own: float) -> float:
    """Lance and Williams's distance from a cluster of weight `own` to the union of two of weights `a` and `b`."""
    if rule == AVERAGE:
        return (a * to_a + b * to_b) / (a + b)
    if rule == WARD:
        square = ((a + own) * to_a**2 + (b + own) * to_b**2 - own * between**2) / (a + b + own)
    else:
        square = (a * to_a**2 + b * to_b**2 - a * b / (a + b) * between**2) / (a + b)
    return math.sqrt(max(square, 0.0))


@step
def _look_ahead(distances: np.ndarray, weight: np.ndarray, row: int, partner: np.ndarray, least: np.ndarray) -> None:
    least[row] = np.inf
    for other in range(row + 1, len(weight)):
        if weight[other] and distances[_at(len(weight), row, other)] < least[row]:
            partner[row] = other
            least[row] = distances[_at(len(weight), row, other)]


@kernel
def link_weighted(distances: np.ndarray, weight: np.ndarray, rule: int, merges: np.ndarray) -> None:
    """Write SciPy's linkage matrix, as if each row came `weight` times. `distances` and `weight` are used up.

    This is Müllner's generic algorithm (2011): `least` is a lower bound on each cluster's distance to a later one.
    """
    n = len(weight)
    partner = integers(n)
    least = floats(n)
    name = integers(n)
    size = floats(n)
    for row in range(n):
        for other in range(row + 1, n if rule == WARD else 0):
            distances[_at(n, row, other)] *= math.sqrt(2 * weight[row] * weight[other] / (weight[row] + weight[other]))
        name[row] = row
        size[row] = 1
        _look_ahead(distances, weight, row, partner, least)
    for done, merge in enumerate(merges):
        a = least.argmin()
        while not weight[partner[a]] or distances[_at(n, a, partner[a])] != least[a]:
            _look_ahead(distances, weight, a, partner, least)
            a = least.argmin()
        b = partner[a]
        between = least[a]
        for row in range(n):
            if weight[row] and row != a and row != b:
                to_a = distances[_at(n, row, a)]
                to_b = distances[_at(n, row, b)]
                apart = _after_merging(rule, to_a, to_b, between, weight[a], weight[b], weight[row])
                distances[_at(n, row, b)] = apart
                if row < b and apart < least[row]:
                    partner[row] = b
                    least[row] = apart
        merge[0] = min(name[a], name[b])
        merge[1] = max(name[a], name[b])
        merge[2] = between
        merge[3] = size[a] + size[b]
        weight[b] = weight[a] + weight[b]
        name[b] = n + done
        size[b] = merge[3]
        weight[a] = 0.0
        least[a] = np.inf
        _look_ahead(distances, weight, b, partner, least)
