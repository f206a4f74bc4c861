"""Walk a tree depth first with a set of rows, regrouping them in place so that memory stays linear.

A node's rows are `index[start:stop]`. Those with its column missing sit just before the branch being
walked, with their weights scaled by that branch's share, and move on to the next branch afterwards.
"""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Indices, Integers
from orepan._jit import step
from orepan.trees.engine.kernels.layout import BLEND, SMALL, Nodes
from orepan.trees.engine.kernels.route import branch_of


class Walk(NamedTuple):
    columns: Floats2D
    index: Indices  # for each row
    weight: Floats
    branch: Indices  # for each place in `index`: the child that it goes to, or 0 for all
    spare: Indices  # a copy of `index`, while it is regrouped
    start: Integers  # for each node
    stop: Integers
    n_unknown: Integers  # how many of its rows lack its column
    share: Floats  # of its parent's known weight


@step
def enter(nodes: Nodes, walk: Walk, node: int) -> int:
    """Group a node's rows by branch, and return its first child, ready to be walked."""
    # A counting sort: `stop` holds first each child's count, then where its next row goes, and so at last its end.
    first = nodes.first_child[node]
    n_children = nodes.n_children[node]
    values = walk.columns[nodes.column[node]]
    start = walk.start[node]
    stop = walk.stop[node]
    for child in range(first, first + n_children):
        walk.stop[child] = 0
        walk.share[child] = 0.0
    n_unknown = 0
    for i in range(start, stop):
        row = walk.spare[i] = walk.index[i]
        branch = nodes.on_missing[node] if np.isnan(values[row]) else branch_of(nodes, node, values[row])
        if branch != BLEND:
            child = walk.branch[i] = first + branch
            walk.stop[child] += 1
            walk.share[child] += walk.weight[row]
        else:
            walk.branch[i] = 0
            walk.index[start + n_unknown] = row
            n_unknown += 1
    walk.n_unknown[node] = n_unknown

    known = 0.0
    at = start + n_unknown
    for child in range(first, first + n_children):
        known += walk.share[child]
        n_rows = walk.stop[child]
        walk.stop[child] = at
        at += n_rows
    for i in range(start, stop):
        if walk.branch[i]:
            walk.index[walk.stop[walk.branch[i]]] = walk.spare[i]
            walk.stop[walk.branch[i]] += 1
    for child in range(first, first + n_children):
        walk.share[child] = walk.share[child] / known if known > SMALL else 1.0 / n_children
    _share_unknown(walk, first, start, n_unknown)
    return first


@step
def leave(nodes: Nodes, walk: Walk, node: int, child: int) -> int:
    """Finish with `child`, and return the next child of `node`, ready to be walked, or -1."""
    n_unknown = walk.n_unknown[node]
    stop = walk.stop[child]
    if n_unknown:
        values = walk.columns[nodes.column[node]]
        # The walk below has mixed the unknown rows among the child's. Gather them at its end, which is just
        # before the next child, and give them back their weight.
        was_shared = walk.share[child] > SMALL
        start = walk.start[child] if was_shared else walk.start[child] - n_unknown
        at = stop
        for i in range(stop - 1, start - 1, -1):
            row = walk.index[i]
            if np.isnan(values[row]):
                at -= 1
                walk.index[i] = walk.index[at]
                walk.index[at] = row
                if was_shared:
                    walk.weight[row] /= walk.share[child]
    if child + 1 == nodes.first_child[node] + nodes.n_children[node]:
        return -1
    _share_unknown(walk, child + 1, stop - n_unknown, n_unknown)
    return child + 1


@step
def _share_unknown(walk: Walk, child: int, start: int, n_unknown: int) -> None:
    """Give `child` its share of the unknown rows, which begin at `start`."""
    if walk.share[child] <= SMALL:  # A weight scaled to 0 could not be restored.
        walk.start[child] = start + n_unknown
        return
    walk.start[child] = start
    for i in range(start, start + n_unknown):
        walk.weight[walk.index[i]] *= walk.share[child]
