"""Agglomeration of rows that have weights, which SciPy's linkage does not take."""

import math

import numpy as np

from orepan._arrays import Floats, Floats2D, floats, integers
from orepan._jit import inline, kernel, step

AVERAGE, WARD, CENTROID = range(3)


@inline
def _condensed(n: int, a: int, b: int) -> int:
    """The index of a pair in SciPy's condensed list."""
    low = min(a, b)
    high = max(a, b)
    return low * n - low * (low + 1) // 2 + high - low - 1


@inline
def _lance_williams(rule: int, to_a: float, to_b: float, between: float, n_a: float, n_b: float, n_c: float) -> float:
    """The distance from a cluster of weight `n_c` to the union of two of weights `n_a` and `n_b`."""
    if rule == AVERAGE:
        return (n_a * to_a + n_b * to_b) / (n_a + n_b)
    if rule == WARD:
        square = ((n_a + n_c) * to_a**2 + (n_b + n_c) * to_b**2 - n_c * between**2) / (n_a + n_b + n_c)
    else:
        square = (n_a * to_a**2 + n_b * to_b**2 - n_a * n_b / (n_a + n_b) * between**2) / (n_a + n_b)
    return math.sqrt(max(square, 0.0))


@step
def _find_neighbour(
    distances: np.ndarray, weight: np.ndarray, row: int, neighbour: np.ndarray, min_distance: np.ndarray
) -> None:
    """Find the nearest of the later clusters."""
    min_distance[row] = np.inf
    for other in range(row + 1, len(weight)):
        if weight[other] and distances[_condensed(len(weight), row, other)] < min_distance[row]:
            neighbour[row] = other
            min_distance[row] = distances[_condensed(len(weight), row, other)]


@kernel
def link_weighted(distances: Floats, weight: Floats, rule: int, merges: Floats2D) -> None:
    """Write SciPy's linkage matrix, as if each row came `weight` times. `distances` and `weight` are used up.

    This is Müllner's generic algorithm (2011). `min_distance` is a lower bound on each cluster's distance to a later
    one. The union of two clusters takes the later one's slot, and a weight of 0 marks an empty slot.
    """
    n = len(weight)
    neighbour = integers(n)
    min_distance = floats(n)
    cluster_id = integers(n)  # SciPy's: the rows, and then the merges in order
    size = floats(n)
    for row in range(n):
        if rule == WARD:  # A weighted row is already a cluster, and Ward's distance grows with the sizes.
            for other in range(row + 1, n):
                harmonic_mean = 2 * weight[row] * weight[other] / (weight[row] + weight[other])
                distances[_condensed(n, row, other)] *= math.sqrt(harmonic_mean)
        cluster_id[row] = row
        size[row] = 1
        _find_neighbour(distances, weight, row, neighbour, min_distance)
    for done, merge in enumerate(merges):
        a = min_distance.argmin()
        # A bound that a merge has made stale is renewed only when it comes up as the smallest.
        while not weight[neighbour[a]] or distances[_condensed(n, a, neighbour[a])] != min_distance[a]:
            _find_neighbour(distances, weight, a, neighbour, min_distance)
            a = min_distance.argmin()
        b = neighbour[a]
        between = min_distance[a]
        for row in range(n):
            if weight[row] and row != a and row != b:
                to_a = distances[_condensed(n, row, a)]
                to_b = distances[_condensed(n, row, b)]
                to_union = _lance_williams(rule, to_a, to_b, between, weight[a], weight[b], weight[row])
                distances[_condensed(n, row, b)] = to_union
                if row < b and to_union < min_distance[row]:
                    neighbour[row] = b
                    min_distance[row] = to_union
        merge[0] = min(cluster_id[a], cluster_id[b])
        merge[1] = max(cluster_id[a], cluster_id[b])
        merge[2] = between
        merge[3] = size[a] + size[b]
        weight[b] = weight[a] + weight[b]
        cluster_id[b] = n + done
        size[b] = merge[3]
        weight[a] = 0.0
        min_distance[a] = np.inf
        _find_neighbour(distances, weight, b, neighbour, min_distance)
