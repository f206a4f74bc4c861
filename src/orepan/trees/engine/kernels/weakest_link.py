"""The alpha at which cost-complexity pruning removes each test, in O(n log n) (Breiman and others 1984).

Alpha is the cost of a leaf. A test stays if its gain, with that of the tests below it worth keeping, exceeds
alpha times the leaves that they add. So take groups of tests by falling gain per leaf. A group whose parent's
alpha is still open must stand or fall with it, and joins it; otherwise its gain per leaf is its alpha.
"""

import heapq

import numpy as np

from orepan._arrays import Floats, Integers, integers
from orepan._jit import kernel


@kernel
def weakest_links(parent: Integers, gain: Floats, leaves: Floats, alpha: Floats) -> None:
    """Write each test's `alpha`, which starts as NaN. `gain` and `leaves` (that it adds) are used up."""
    group = integers(len(parent))  # a union-find forest: a group is named by its top node
    heap = [(0.0, 0) for _ in range(0)]  # empty, but of a type that Numba can infer
    for node in range(len(parent)):
        group[node] = node
        if leaves[node] > 0.0:
            heapq.heappush(heap, (-gain[node] / leaves[node], node))
    while len(heap):
        _, node = heapq.heappop(heap)
        if group[node] != node or not np.isnan(alpha[node]):
            continue  # Joining only raises a group's worth, so its older entries come out later.
        above = parent[node]
        while above >= 0 and group[above] != above:
            group[above] = group[group[above]]  # path halving
            above = group[above]
        if above < 0 or not np.isnan(alpha[above]):
            alpha[node] = gain[node] / leaves[node]
        else:
            group[node] = above
            gain[above] += gain[node]
            leaves[above] += leaves[node]
            heapq.heappush(heap, (-gain[above] / leaves[above], above))
    # A test that joined a group still has NaN, which fails the comparison, and takes its parent's alpha.
    for node in range(1, len(parent)):
        if leaves[node] > 0.0 and not alpha[node] <= alpha[parent[node]]:
            alpha[node] = alpha[parent[node]]
