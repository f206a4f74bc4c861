"""The price of a leaf at which cost-complexity pruning removes each test, in O(n log n).

A test pays for itself if its gain, with that of the tests below it worth keeping, exceeds the price of
their leaves. So take groups of tests by falling gain per leaf. A group whose parent's price is still
open must stand or fall with it, and joins it; otherwise its gain per leaf is its price.
"""

import heapq

import numpy as np

from orepan._jit import kernel


@kernel
def weakest_links(parent: np.ndarray, gain: np.ndarray, leaves: np.ndarray, price: np.ndarray) -> None:
    """Write each test's `price`, which starts as NaN. `gain` and `leaves` (that it adds) are used up."""
    group = np.zeros(len(parent), np.int64)
    heap = [(0.0, 0) for _ in range(0)]
    for node in range(len(parent)):
        group[node] = node
        if leaves[node] > 0.0:
            heapq.heappush(heap, (-gain[node] / leaves[node], node))
    while len(heap):
        _, node = heapq.heappop(heap)
        if group[node] != node or price[node] == price[node]:
            continue  # Joining only raises a group's worth, so its older entries come out later.
        above = parent[node]
        while above >= 0 and group[above] != above:
            group[above] = group[group[above]]
            above = group[above]
        if above < 0 or price[above] == price[above]:
            price[node] = gain[node] / leaves[node]
        else:
            group[node] = above
            gain[above] += gain[node]
            leaves[above] += leaves[node]
            heapq.heappush(heap, (-gain[above] / leaves[above], above))
    for node in range(1, len(parent)):
        if leaves[node] > 0.0 and not price[node] <= price[parent[node]]:
            price[node] = price[parent[node]]
