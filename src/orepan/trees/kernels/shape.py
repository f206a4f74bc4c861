"""Passes over a tree's shape."""

import numpy as np

from orepan._jit import kernel


@kernel
def breadth_first(first_child: np.ndarray, n_children: np.ndarray, order: np.ndarray) -> int:
    """List the nodes that the root reaches, level by level, and return how many."""
    order[0], done, n = 0, 0, 1
    while done < n:
        node = order[done]
        done += 1
        for child in range(first_child[node], first_child[node] + n_children[node]):
            order[n] = child
            n += 1
    return n


@kernel
def sum_up(parent: np.ndarray, values: np.ndarray) -> None:
    """Add each node's value to all of its ancestors."""
    for node in range(len(parent) - 1, 0, -1):
        values[parent[node]] += values[node]
