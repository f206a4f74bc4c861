"""The alpha at which cost-complexity pruning removes each test, in O(n log n) (Breiman and others 1984).

Alpha is the cost of a leaf. A test stays if its gain, with that of the tests below it worth keeping, exceeds
alpha times the leaves that they add. So take groups of tests by falling gain per leaf. A group whose parent's
alpha is still open must stand or fall with it, and joins it; otherwise its gain per leaf is its alpha.
"""

import numpy as np

from orepan._arrays import Floats, Integers
from orepan._jit import lean_kernel, step

_OUT = -np.inf  # the worth of a node that names no open group


def weakest_links(parent: np.ndarray, gain: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """Each test's alpha, and NaN for a leaf. `gain` and `leaves` (that it adds) are used up."""
    n_nodes = len(parent)
    n_places = 1 << n_nodes.bit_length()
    worth = np.full(n_places, _OUT)
    np.divide(gain, leaves, out=worth[:n_nodes], where=leaves > 0)
    # A knock-out tournament finds the best group, and compiles much faster than `heapq`. The winner of each match is
    # at half the place of its two players, so the champion is at 1.
    winner = np.tile(np.arange(n_places), 2)
    alpha = np.full(n_nodes, np.nan)
    _settle_groups(parent, gain, leaves, np.arange(n_nodes), worth, winner, alpha)
    return alpha


@lean_kernel
def _settle_groups(
    parent: Integers, gain: Floats, leaves: Floats, group: Integers, worth: Floats, winner: Integers, alpha: Floats
) -> None:
    """`group` is a union-find forest, in which a group is named by its top node."""
    for match in range(len(worth) - 1, 0, -1):
        _play(match, worth, winner)
    while worth[winner[1]] > _OUT:
        node = winner[1]
        above = parent[node]
        while above >= 0 and group[above] != above:
            group[above] = group[group[above]]  # path halving
            above = group[above]
        if above < 0 or not np.isnan(alpha[above]):
            alpha[node] = worth[node]
        else:
            group[node] = above
            gain[above] += gain[node]
            leaves[above] += leaves[node]
            _replay(above, gain[above] / leaves[above], worth, winner)
        _replay(node, _OUT, worth, winner)
    # A test that joined a group still has NaN, which fails the comparison, and takes its parent's alpha.
    for node in range(1, len(parent)):
        if leaves[node] > 0.0 and not alpha[node] <= alpha[parent[node]]:
            alpha[node] = alpha[parent[node]]


@step
def _play(match: int, worth: np.ndarray, winner: np.ndarray) -> None:
    """A tie goes to the earlier node."""
    first = winner[2 * match]
    second = winner[2 * match + 1]
    winner[match] = first if worth[first] >= worth[second] else second


@step
def _replay(node: int, new_worth: float, worth: np.ndarray, winner: np.ndarray) -> None:
    worth[node] = new_worth
    match = (len(worth) + node) >> 1
    while match:
        _play(match, worth, winner)
        match >>= 1
