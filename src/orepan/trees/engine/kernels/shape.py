"""Passes over a tree's shape."""

import numpy as np

from orepan._jit import kernel
from orepan.trees.engine.kernels.layout import SMALL


@kernel
def breadth_first(first_child: np.ndarray, n_children: np.ndarray, order: np.ndarray) -> int:
    """List the nodes that the root reaches, level by level, and return how many."""
    order[0] = 0
    done = 0
    n = 1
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


@kernel
def likeliest(summary: np.ndarray, weight: np.ndarray, parent: np.ndarray, label: np.ndarray) -> None:
    """Each node's first class with the largest share, rounding errors aside. An empty leaf has its parent's."""
    for node in range(len(label)):
        most = 0.0
        own = 0
        for count in summary[node]:
            most = max(most, count)
        while summary[node, own] < most - SMALL * weight[node]:
            own += 1
        label[node] = own if weight[node] > SMALL or not node else label[parent[node]]
