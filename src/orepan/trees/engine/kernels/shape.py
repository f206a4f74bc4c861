"""Passes over a tree's shape."""

from orepan._arrays import Floats, Floats2D, Integers
from orepan._jit import lean_kernel
from orepan.trees.engine.kernels.layout import SMALL


@lean_kernel
def breadth_first(first_child: Integers, n_children: Integers, order: Integers) -> int:
    """List the nodes that the root reaches, level by level, and return how many."""
    order[0] = 0
    done = 0
    n_listed = 1
    while done < n_listed:
        node = order[done]
        done += 1
        for child in range(first_child[node], first_child[node] + n_children[node]):
            order[n_listed] = child
            n_listed += 1
    return n_listed


@lean_kernel
def sum_up(parent: Integers, values: Floats) -> None:
    """Add each node's value to all of its ancestors."""
    # Children follow their parent, so going backwards finishes a node before it is added.
    for node in range(len(parent) - 1, 0, -1):
        values[parent[node]] += values[node]


@lean_kernel
def likeliest(summary: Floats2D, weight: Floats, parent: Integers, label: Integers) -> None:
    """Each node's first class with the largest share, rounding errors aside. An empty leaf has its parent's."""
    for node in range(len(label)):
        most = 0.0
        first_best = 0
        for count in summary[node]:
            most = max(most, count)
        while summary[node, first_best] < most - SMALL * weight[node]:
            first_best += 1
        label[node] = first_best if weight[node] > SMALL or not node else label[parent[node]]


@lean_kernel
def shrink(parent: Integers, weight: Floats, rows: float, answer: Floats2D) -> None:
    """Mix into each node's answer as much of its parent's, shrunk already, as that many more rows would."""
    for node in range(1, len(parent)):
        pull = rows / (weight[node] + rows)
        for k in range(answer.shape[1]):
            answer[node, k] += pull * (answer[parent[node], k] - answer[node, k])
