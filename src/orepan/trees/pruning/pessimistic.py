"""C4.5's two ways of simplifying a grown tree."""

from statistics import NormalDist

import numpy as np

from orepan.trees.engine.kernels import pessimistic as kernel
from orepan.trees.engine.kernels.layout import NodeRows, Nodes
from orepan.trees.engine.kernels.walk import Walk
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log, Verdict

_COLLAPSE_SLACK = 0.001  # errors, as in C4.5
_VERDICTS_PER_NODE = 3  # of room: a node is judged again after each raising
_VERDICTS = {
    kernel.KEPT: ("keep", "The subtree's estimate is the lowest, by more than 0.1."),
    kernel.CUT: ("cut", "A leaf's estimate is within 0.1 of the others, or lower."),
    kernel.RAISED: ("raise", "The heaviest branch alone is within 0.1 of the subtree, or lower. It is pruned again."),
}


def collapse(tree: Tree, log: Log | None = None) -> Tree:
    """Cut every subtree that makes no fewer training errors than its root."""
    subtree_errors = tree.over_leaves(tree.errors)
    collapsed = tree.cut(subtree_errors >= tree.errors - _COLLAPSE_SLACK)
    if log and log.recording:
        new_leaves = np.isin(tree.numbers, collapsed.numbers[collapsed.is_leaf]) & ~tree.is_leaf
        for node in np.flatnonzero(new_leaves):
            figures = {
                "training errors as a leaf": tree.errors[node],
                "training errors of the subtree": subtree_errors[node],
            }
            reason = "The subtree makes no fewer training errors than a leaf would."
            log.verdicts.append(Verdict(int(tree.numbers[node]), "cut", tree.summary[node], figures, reason))
    return collapsed


def prune_pessimistically(
    tree: Tree, training: Training, rows: NodeRows, confidence: float, raising: bool, log: Log
) -> Tree:
    """Prune by the upper confidence limit on each leaf's errors. `rows` are those that grew the tree."""
    confidence = float(np.float32(confidence))  # as J48 holds it
    nodes = Nodes(*(field.copy() for field in tree.nodes))  # The kernel rewrites them.
    n_verdicts = _VERDICTS_PER_NODE * len(tree) if log.recording else 0
    job = kernel.Pruning(
        label=training.ranked.target.astype(np.uint32),
        counts=np.zeros_like(tree.summary),
        errors=np.zeros(len(tree)),
        path=np.zeros(len(tree), np.int64),
        trial=np.zeros(tree.summary.shape[1]),
        confidence=confidence,
        z=NormalDist().inv_cdf(1 - confidence),
        raising=bool(raising),
        complete=not training.ranked.has_missing[tree.tested].any(),
        verdicts=np.zeros((n_verdicts, kernel.COUNTS + tree.summary.shape[1])),
    )
    kernel.prune(nodes, _walk_from_root(tree, training, rows), job)
    if log.recording:
        n_recorded = int(job.verdicts[0, 0])
        log.verdicts += [_verdict(tree, line) for line in job.verdicts[1 : 1 + n_recorded]]
    return Tree.reachable(nodes, job.counts, regression=False, source=tree.numbers)


def _walk_from_root(tree: Tree, training: Training, rows: NodeRows) -> Walk:
    weight = np.zeros(training.columns.shape[1])
    weight[rows.index] = rows.weight
    stop = np.zeros(len(tree), np.int64)
    stop[0] = len(rows.index)
    return Walk(
        columns=training.columns,
        index=rows.index.copy(),
        weight=weight,
        branch=np.empty(len(rows.index), np.uint32),
        spare=np.empty(len(rows.index), np.uint32),
        start=np.zeros(len(tree), np.int64),
        stop=stop,
        n_unknown=np.zeros(len(tree), np.int64),
        share=np.zeros(len(tree)),
    )


def _verdict(tree: Tree, line: np.ndarray) -> Verdict:
    """From a line that the kernel recorded."""
    figures = {"estimated errors as a leaf": line[kernel.AS_LEAF], "of the subtree": line[kernel.AS_TREE]}
    if line[kernel.AS_RAISED] < np.inf:  # It is infinite if raising is off.
        figures["of its heaviest branch, on all these rows"] = line[kernel.AS_RAISED]
    action, reason = _VERDICTS[int(line[kernel.VERDICT])]
    node = int(tree.numbers[int(line[kernel.NODE])])
    heaviest = int(tree.numbers[int(line[kernel.HEAVIEST])])
    return Verdict(node, action, line[kernel.COUNTS :], figures, reason, heaviest)
