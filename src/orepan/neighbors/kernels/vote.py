"""The vote of the nearest rows."""

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.box_tree import BoxTree, Workspace, new_workspace
from orepan.neighbors.kernels.search import NO_ROW, nearest, within

_WEIGHT_TOLERANCE = 1e-9  # absolute, as weights are counts of rows


@step
def majority(label: np.ndarray, neighbours: np.ndarray, without: int, k: int) -> int:
    """The reducers' vote, of the first `k` neighbours other than `without`. A tie goes to the nearer.

    It is NO_ROW if there are no voters.
    """
    stop = 0
    n_voters = 0
    while stop < len(neighbours) and neighbours[stop] != NO_ROW and n_voters < k:
        n_voters += neighbours[stop] != without
        stop += 1
    winner = NO_ROW
    most_votes = 0
    # Counting by pairs needs no array of classes, and k is small.
    for row in neighbours[:stop]:
        votes = 0
        for other in neighbours[:stop]:
            votes += other != without and label[other] == label[row]
        if row != without and votes > most_votes:
            winner = label[row]
            most_votes = votes
    return winner


@kernel
def majorities(label: np.ndarray, neighbours: np.ndarray, k: int, out: np.ndarray) -> None:
    for i in range(len(neighbours)):
        out[i] = majority(label, neighbours[i], np.int64(NO_ROW), k)


@step
def _voters(
    tree: BoxTree,
    workspace: Workspace,
    weight: np.ndarray,
    k: int,
    query: np.ndarray,
    neighbours: np.ndarray,
    measures: np.ndarray,
) -> tuple[int, float]:
    """The rows found, and the radius within which they vote: that of the row that brings the weight to k."""
    # The one row more shows whether a tie goes on, and light rows may call for many more.
    n_wanted = k + 1
    radius = np.inf
    while True:
        n_found = nearest(tree, workspace, query, NO_ROW, neighbours[:n_wanted], measures[:n_wanted])
        total_weight = 0.0
        for j in range(n_found):
            total_weight += weight[neighbours[j]]
            if total_weight >= k - _WEIGHT_TOLERANCE:
                radius = min(radius, measures[j])
        if radius < np.inf or n_found < n_wanted:
            break
        n_wanted *= 2
    if n_found == n_wanted and measures[n_found - 1] == radius:  # More rows may be tied at the radius.
        n_found = within(tree, workspace, query, NO_ROW, radius, neighbours, measures)
    return n_found, radius


@kernel
def average(
    tree: BoxTree, target: np.ndarray, weight: np.ndarray, k: int, queries: np.ndarray, out: np.ndarray
) -> None:
    """The voters' weighted mean."""
    workspace = new_workspace(tree)
    neighbours = integers(len(target))
    measures = floats(len(target))
    for i in range(len(queries)):
        n_found, radius = _voters(tree, workspace, weight, k, queries[i], neighbours, measures)
        total_weight = 0.0
        for j in range(n_found):
            if measures[j] <= radius:
                total_weight += weight[neighbours[j]]
                out[i] += weight[neighbours[j]] * target[neighbours[j]]
        out[i] /= total_weight


@kernel
def vote(
    tree: BoxTree,
    label: np.ndarray,
    weight: np.ndarray,
    k: int,
    queries: np.ndarray,
    votes: np.ndarray,
    winner: np.ndarray,
) -> None:
    """The classifier's vote. A tie goes to the class with the nearest row, and then to the lower label."""
    workspace = new_workspace(tree)
    neighbours = integers(len(label))
    measures = floats(len(label))
    to_class = floats(votes.shape[1])  # the measure to each class's nearest voter
    for i in range(len(queries)):
        n_found, radius = _voters(tree, workspace, weight, k, queries[i], neighbours, measures)
        for c in range(len(to_class)):
            to_class[c] = np.inf
        for j in range(n_found):
            if measures[j] <= radius:
                voted = label[neighbours[j]]
                votes[i, voted] += weight[neighbours[j]]
                to_class[voted] = min(to_class[voted], measures[j])

        best = 0
        for c in range(1, len(to_class)):
            lead = votes[i, c] - votes[i, best]
            if lead > _WEIGHT_TOLERANCE or (lead >= -_WEIGHT_TOLERANCE and to_class[c] < to_class[best]):
                best = c
        winner[i] = best
