"""The vote of the nearest rows."""

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.boxes import Boxes, new_probe
from orepan.neighbors.kernels.search import NOBODY, nearest, within

_SMALL = 1e-9  # weights are counts of rows


@step
def majority(label: np.ndarray, neighbours: np.ndarray, without: int, k: int) -> int:
    """The reducers' vote, of the first `k` neighbours other than `without`. A tie goes to the nearer."""
    n = counted = 0
    while n < len(neighbours) and neighbours[n] != NOBODY and counted < k:
        counted += neighbours[n] != without
        n += 1
    winner = NOBODY
    most = 0
    for row in neighbours[:n]:
        votes = 0
        for other in neighbours[:n]:
            votes += other != without and label[other] == label[row]
        if row != without and votes > most:
            winner = label[row]
            most = votes
    return winner


@kernel
def majorities(label: np.ndarray, neighbours: np.ndarray, k: int, out: np.ndarray) -> None:
    for i in range(len(neighbours)):
        out[i] = majority(label, neighbours[i], np.int64(NOBODY), k)


@kernel
def vote(
    boxes: Boxes,
    label: np.ndarray,
    weight: np.ndarray,
    k: int,
    queries: np.ndarray,
    votes: np.ndarray,
    winner: np.ndarray,
) -> None:
    """The classifier's vote: of all rows as near as the one that brings the weight to `k`.

    A tie goes to the class with the nearest row, and then to the lower label.
    """
    probe = new_probe(boxes)
    found = integers(len(label))
    measures = floats(len(label))
    closest = floats(votes.shape[1])
    for i in range(len(queries)):
        wanted = k + 1
        radius = np.inf
        while True:
            n = nearest(boxes, probe, queries[i], NOBODY, found[:wanted], measures[:wanted])
            total = 0.0
            for j in range(n):
                total += weight[found[j]]
                radius = min(radius, measures[j] if total >= k - _SMALL else np.inf)
            if radius < np.inf or n < wanted:
                break
            wanted *= 2
        if n == wanted and measures[n - 1] == radius:  # The tie may go on.
            n = within(boxes, probe, queries[i], NOBODY, radius, found, measures)
        for c in range(len(closest)):
            closest[c] = np.inf
        for j in range(n):
            if measures[j] <= radius:
                votes[i, label[found[j]]] += weight[found[j]]
                closest[label[found[j]]] = min(closest[label[found[j]]], measures[j])
        best = 0
        for c in range(1, len(closest)):
            lead = votes[i, c] - votes[i, best]
            if lead > _SMALL or (lead >= -_SMALL and closest[c] < closest[best]):
                best = c
        winner[i] = best
