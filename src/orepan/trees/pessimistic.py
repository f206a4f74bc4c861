"""C4.5's two ways of simplifying a grown tree."""

from statistics import NormalDist

import numpy as np

from orepan.trees.kernels import pessimistic as kernel
from orepan.trees.kernels.layout import Nodes, Rows
from orepan.trees.kernels.walk import Walk
from orepan.trees.ranking import Training
from orepan.trees.tree import Tree

_COLLAPSE_SLACK = 0.001


def collapse(tree: Tree) -> Tree:
    """Cut every subtree that makes no fewer training errors than its root."""
    return tree.cut(tree.over_leaves(tree.errors) >= tree.errors - _COLLAPSE_SLACK)


def prune_pessimistically(tree: Tree, training: Training, rows: Rows, confidence: float, raising: bool) -> Tree:
    """Prune by the upper confidence limit on each leaf's errors. `rows` are those that grew the tree."""
    confidence = float(np.float32(confidence))  # as J48 holds it
    nodes = Nodes(*(field.copy() for field in tree.nodes))
    start, stop, unknown, path = np.zeros((4, len(tree)), np.int64)
    stop[0] = len(rows.index)
    weight = np.zeros(training.columns.shape[1])
    weight[rows.index] = rows.weight
    branch, spare = np.empty((2, len(rows.index)), np.uint32)
    walk = Walk(training.columns, rows.index.copy(), weight, branch, spare, start, stop, unknown, np.zeros(len(tree)))
    job = kernel.Pruning(
        label=training.ranked.target.astype(np.uint32),
        counts=np.zeros_like(tree.summary),
        errors=np.zeros(len(tree)),
        path=path,
        trial=np.zeros(tree.summary.shape[1]),
        confidence=confidence,
        z=NormalDist().inv_cdf(1 - confidence),
        raising=bool(raising),
        complete=not any(np.isnan(training.columns[j]).any() for j in np.unique(nodes.column[~tree.is_leaf])),
    )
    kernel.prune(nodes, walk, job)
    return Tree.reachable(nodes, job.counts, regression=False)
