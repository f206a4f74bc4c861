"""Walk a tree depth first with a set of rows, regrouping them in place so that memory stays linear.

A node's rows are `index[start:stop]`. Those with its column missing sit just before the branch being
walked, with their weights scaled by that branch's share, and move on to the next branch afterwards.
"""

from typing import NamedTuple

import numpy as np

from orepan._jit import step
from orepan.trees.engine.kernels.layout import BLEND, SMALL, Nodes
from orepan.trees.engine.kernels.route import branch_of


class Walk(NamedTuple):
    columns: np.ndarray
    index: np.ndarray  # for each row
    weight: np.ndarray
    branch: np.ndarray
    spare: np.ndarray
    start: np.ndarray  # for each node
    stop: np.ndarray
    unknown: np.ndarray  # how many of its rows lack its column
    share: np.ndarray  # of its parent's known weight


@step
def enter(nodes: Nodes, walk: Walk, node: int) -> int:
    """Group a node's rows by branch, and return its first child, ready to be walked."""
    first = nodes.first_child[node]
    n_children = nodes.n_children[node]
    values = walk.columns[nodes.column[node]]
    start = walk.start[node]
    stop = walk.stop[node]
    for child in range(first, first + n_children):
        walk.stop[child] = 0
        walk.share[child] = 0.0
    unknown = 0
    for i in range(start, stop):
        row = walk.spare[i] = walk.index[i]
        branch = branch_of(nodes, node, values[row]) if values[row] == values[row] else nodes.on_missing[node]
        if branch != BLEND:
            child = walk.branch[i] = first + branch
            walk.stop[child] += 1
            walk.share[child] += walk.weight[row]
        else:
            walk.branch[i] = 0
            walk.index[start + unknown] = row
            unknown += 1
    walk.unknown[node] = unknown

    known = 0.0
    at = start + unknown
    for child in range(first, first + n_children):
        known += walk.share[child]
        walk.stop[child], at = at, at + walk.stop[child]
    for i in range(start, stop):
        if walk.branch[i]:
            walk.index[walk.stop[walk.branch[i]]] = walk.spare[i]
            walk.stop[walk.branch[i]] += 1
    for child in range(first, first + n_children):
        walk.share[child] = walk.share[child] / known if known > SMALL else 1.0 / n_children
    _lend(walk, first, start, unknown)
    return first


@step
def leave(nodes: Nodes, walk: Walk, node: int, child: int) -> int:
    """Finish with `child`, and return the next child of `node`, ready to be walked, or -1."""
    unknown = walk.unknown[node]
    stop = walk.stop[child]
    if unknown:
        values = walk.columns[nodes.column[node]]
        lent = walk.share[child] > SMALL
        at = stop
        for i in range(stop - 1, walk.start[child] - (0 if lent else unknown) - 1, -1):
            row = walk.index[i]
            if values[row] != values[row]:
                at -= 1
                walk.index[i] = walk.index[at]
                walk.index[at] = row
                walk.weight[row] /= walk.share[child] if lent else 1.0
    if child + 1 == nodes.first_child[node] + nodes.n_children[node]:
        return -1
    _lend(walk, child + 1, stop - unknown, unknown)
    return child + 1


@step
def _lend(walk: Walk, child: int, start: int, unknown: int) -> None:
    """Give `child` its share of the unknown rows, which begin at `start`."""
    if walk.share[child] <= SMALL:
        walk.start[child] = start + unknown
        return
    walk.start[child] = start
    for i in range(start, start + unknown):
        walk.weight[walk.index[i]] *= walk.share[child]
