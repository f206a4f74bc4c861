"""C4.5's two ways of simplifying a grown tree."""

from statistics import NormalDist

import numpy as np

from orepan.trees.engine.kernels import pessimistic as kernel
from orepan.trees.engine.kernels.layout import NodeRows, Nodes
from orepan.trees.engine.kernels.walk import Walk
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log, Verdict

_COLLAPSE_SLACK = 0.001
_VERDICTS = {
    kernel.KEPT: ("keep", "The subtree's estimate is the lowest, by more than 0.1."),
    kernel.CUT: ("cut", "A leaf's estimate is within 0.1 of the others, or lower."),
    kernel.RAISED: ("raise", "The heaviest branch alone is within 0.1 of the subtree, or lower. It is pruned again."),
}


def collapse(tree: Tree, log: Log | None = None) -> Tree:
    """Cut every subtree that makes no fewer training errors than its root."""
    below = tree.over_leaves(tree.errors)
    cut = tree.cut(below >= tree.errors - _COLLAPSE_SLACK)
    if log and log.recording:
        for node in np.flatnonzero(np.isin(tree.numbers, cut.numbers[cut.is_leaf]) & ~tree.is_leaf):
            figures = {"training errors as a leaf": tree.errors[node], "training errors of the subtree": below[node]}
            reason = "The subtree makes no fewer training errors than a leaf would."
            log.verdicts.append(Verdict(int(tree.numbers[node]), "cut", tree.summary[node], figures, reason))
    return cut


def prune_pessimistically(
    tree: Tree, training: Training, rows: NodeRows, confidence: float, raising: bool, log: Log
) -> Tree:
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
        complete=not training.ranked.gappy[tree.tested].any(),
        verdicts=np.zeros((3 * len(tree) * log.recording, 6 + tree.summary.shape[1])),
    )
    kernel.prune(nodes, walk, job)
    for line in job.verdicts[1 : 1 + int(job.verdicts[:1, 0].sum())]:
        node, verdict, heaviest = line[:3].astype(np.int64)
        names = ("estimated errors as a leaf", "of the subtree", "of its heaviest branch, on all these rows")
        figures = {name: value for name, value in zip(names, line[3:6], strict=True) if value < np.inf}
        action, reason = _VERDICTS[verdict]
        log.verdicts.append(
            Verdict(int(tree.numbers[node]), action, line[6:], figures, reason, int(tree.numbers[heaviest]))
        )
    return Tree.reachable(nodes, job.counts, False, tree.numbers)
