"""The one routing rule: which branch a value takes, and how a missing one blends them all."""

import numpy as np

from orepan._jit import inline, kernel, step
from orepan.trees.kernels.layout import EACH, LEAF, THRESHOLD, Nodes

BLENDED = -1  # in place of a leaf, for a row that met a missing value
_LANES = 16  # rows that descend side by side, so that one's wait for memory hides behind the others


@inline
def branch_of(nodes: Nodes, node: int, value: float) -> int:
    """The branch for a known value."""
    if nodes.test[node] == THRESHOLD:
        return np.int64(value > nodes.threshold[node])
    if nodes.test[node] == EACH:
        return np.int64(value)
    at, n = nodes.first_member[node], nodes.n_members[node]
    while n > 1:
        half = n >> 1
        at += half * (nodes.members[at + half] <= value)
        n -= half
    return np.int64(nodes.members[at] != value)


@kernel
def find_leaves(nodes: Nodes, columns: np.ndarray, leaf: np.ndarray, start: int, stop: int) -> None:
    """Write the leaf of each row from `start` to `stop`, or BLENDED. `leaf` starts as zeros."""
    for first in range(start, stop, _LANES):
        moving = nodes.test[0] != LEAF
        while moving:
            moving = False
            for row in range(first, min(first + _LANES, stop)):
                node = leaf[row]
                if node != BLENDED and nodes.test[node] != LEAF:
                    value = columns[nodes.column[node], row]
                    leaf[row] = nodes.first_child[node] + branch_of(nodes, node, value) if value == value else BLENDED
                    moving = True


@step
def reach(nodes: Nodes, columns: np.ndarray, row: int, found: np.ndarray, share: np.ndarray) -> int:
    """List every node that a row passes and the share of the row there, and return how many."""
    found[0], share[0] = 0, 1.0
    done, n = 0, 1
    while done < n:
        node, part = found[done], share[done]
        done += 1
        if nodes.test[node] == LEAF:
            continue
        value, first = columns[nodes.column[node], row], nodes.first_child[node]
        if value == value:
            found[n], share[n] = first + branch_of(nodes, node, value), part
            n += 1
            continue
        for child in range(first, first + nodes.n_children[node]):
            if nodes.weight[child] > 0.0:
                found[n], share[n] = child, part * nodes.weight[child] / nodes.weight[node]
                n += 1
    return n


@kernel
def blend(nodes: Nodes, columns: np.ndarray, rows: np.ndarray, answer: np.ndarray, out: np.ndarray) -> None:
    """Add to `out[i]` the answers of the leaves that `rows[i]` reaches, each by its share."""
    found, share = np.zeros(len(nodes.test), np.int64), np.zeros(len(nodes.test), np.float64)
    for i in range(len(rows)):
        for j in range(reach(nodes, columns, rows[i], found, share)):
            if nodes.test[found[j]] == LEAF:
                for k in range(answer.shape[1]):
                    out[i, k] += share[j] * answer[found[j], k]


@kernel
def deposit(nodes: Nodes, columns: np.ndarray, rows: np.ndarray, load: np.ndarray, out: np.ndarray) -> None:
    """Add `load[i]` to every node that `rows[i]` passes, by its share there."""
    found, share = np.zeros(len(nodes.test), np.int64), np.zeros(len(nodes.test), np.float64)
    for i in range(len(rows)):
        for j in range(reach(nodes, columns, rows[i], found, share)):
            for k in range(load.shape[1]):
                out[found[j], k] += share[j] * load[i, k]
