"""C4.5's error-based pruning, with subtree raising."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Indices, Integers
from orepan._jit import kernel, step
from orepan.trees.engine.kernels.layout import LEAF, SMALL, Nodes
from orepan.trees.engine.kernels.walk import Walk, enter, leave

LENIENCE = 0.1  # C4.5 takes the simpler tree unless it is worse by more than this many errors


KEPT, CUT, RAISED = range(3)

# The fields of a line of `Pruning.verdicts`. From COUNTS on: the node's class weights.
NODE, VERDICT, HEAVIEST, AS_LEAF, AS_TREE, AS_RAISED, COUNTS = range(7)


class Pruning(NamedTuple):
    label: Indices  # each row's class
    counts: Floats2D  # nodes x classes, rewritten as rows are redistributed
    errors: Floats  # for each finished node, the estimate for its subtree
    path: Integers  # room for the nodes from the root down to the one in hand
    trial: Floats  # room for the counts of one leaf
    confidence: float
    z: float  # the normal quantile of 1 - confidence
    raising: bool
    complete: bool  # no cell is missing
    verdicts: Floats2D  # room to record each decision, after a first line that counts them; or none


@step
def estimated_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit on the errors of a leaf (Quinlan 1993, chapter 4)."""
    if weight < SMALL:
        return 0.0
    e = max(errors, 1.0)
    extra = max(weight - e, 0.0)
    if e + 0.5 < weight:
        # Wilson's upper bound on the error rate, with a continuity correction of half an error.
        f = (e + 0.5) / weight
        spread = math.sqrt(f / weight - f * f / weight + z * z / (4 * weight * weight))
        extra = weight * (f + z * z / (2 * weight) + z * spread) / (1 + z * z / weight) - e
    if errors < 1.0:
        # The normal approximation fails here. With no error the binomial limit is exact; up to one, interpolate.
        extra_at_zero = weight * (1.0 - confidence ** (1.0 / weight))
        extra = extra_at_zero + errors * (extra - extra_at_zero)
    return errors + extra


@kernel
def prune(nodes: Nodes, walk: Walk, job: Pruning) -> None:
    """Prune bottom up, rewriting `nodes` and `job.counts`. Nodes that are cut off stay, unreachable."""
    depth = 0
    node = 0
    while True:
        # Go down to the first leaf that is not finished. A path stands in for recursion, as depth has no limit.
        while nodes.test[node] != LEAF:
            job.path[depth] = node
            depth += 1
            node = enter(nodes, walk, node)
        for k in range(job.counts.shape[1]):
            job.counts[node, k] = 0.0
        _count(walk, job, node, job.counts[node])
        nodes.weight[node], job.errors[node] = _as_leaf(job, job.counts[node])
        # Go up, settling each node whose last child is finished, until a sibling is left to visit.
        while True:
            if depth == 0:
                return
            parent = job.path[depth - 1]
            node = leave(nodes, walk, parent, node)
            if node >= 0:
                break
            depth -= 1
            node = parent
            if _settle(nodes, walk, job, node, depth):
                break  # A branch was raised into this node, which must be pruned again.


@step
def _settle(nodes: Nodes, walk: Walk, job: Pruning, node: int, depth: int) -> bool:
    """Keep a node whose children are finished, make it a leaf, or raise a branch and return True."""
    first = nodes.first_child[node]
    as_tree = 0.0
    heaviest = first
    for k in range(job.counts.shape[1]):
        job.counts[node, k] = 0.0
    for child in range(first, first + nodes.n_children[node]):
        as_tree += job.errors[child]
        if nodes.weight[child] >= nodes.weight[heaviest] - SMALL:  # the last on a tie, as in J48
            heaviest = child
        for k in range(job.counts.shape[1]):
            job.counts[node, k] += job.counts[child, k]
    nodes.weight[node], as_leaf = _as_leaf(job, job.counts[node])
    as_raised = _if_raised(nodes, walk, job, node, heaviest, depth) if job.raising else np.inf

    job.errors[node] = as_tree
    if as_leaf <= min(as_tree, as_raised) + LENIENCE + SMALL:
        verdict = CUT
    elif as_raised <= as_tree + LENIENCE + SMALL:
        verdict = RAISED
    else:
        verdict = KEPT
    if len(job.verdicts) and job.verdicts[0, 0] + 1 < len(job.verdicts):
        job.verdicts[0, 0] += 1
        line = job.verdicts[np.int64(job.verdicts[0, 0])]
        line[NODE] = node
        line[VERDICT] = verdict
        line[HEAVIEST] = heaviest
        line[AS_LEAF] = as_leaf
        line[AS_TREE] = as_tree
        line[AS_RAISED] = as_raised
        for k in range(job.counts.shape[1]):
            line[COUNTS + k] = job.counts[node, k]
    if verdict == CUT:
        nodes.test[node] = LEAF
        nodes.n_children[node] = 0
        job.errors[node] = as_leaf
    elif verdict == RAISED:
        for field in (nodes.test, nodes.column, nodes.first_child, nodes.n_children, nodes.on_missing):
            field[node] = field[heaviest]
        nodes.threshold[node] = nodes.threshold[heaviest]
        nodes.first_member[node] = nodes.first_member[heaviest]
        nodes.n_members[node] = nodes.n_members[heaviest]
    return verdict == RAISED


@step
def _if_raised(nodes: Nodes, walk: Walk, job: Pruning, top: int, node: int, top_depth: int) -> float:
    """The estimate for the subtree at `node` on all rows of its parent, `top`."""
    start = walk.start[top]
    stop = walk.stop[top]
    if job.complete:
        # The branch's own rows reach the same leaves as before, where they are already counted. They are
        # swapped to the end of the range, and only the others are walked.
        branch_start = walk.start[node]
        branch_stop = walk.stop[node]
        for i in range(min(branch_stop - branch_start, stop - branch_stop)):
            inside = branch_start + i
            outside = stop - 1 - i
            walk.index[inside], walk.index[outside] = walk.index[outside], walk.index[inside]
        stop -= branch_stop - branch_start
    walk.start[node] = start
    walk.stop[node] = stop

    depth = top_depth
    total = 0.0
    while True:
        if walk.start[node] == walk.stop[node]:
            # No row is walked here, so the subtree has either just its counted rows, or none.
            total += job.errors[node] if job.complete else 0.0
        elif nodes.test[node] != LEAF:
            job.path[depth] = node
            depth += 1
            node = enter(nodes, walk, node)
            continue
        else:
            for k in range(len(job.trial)):
                job.trial[k] = job.counts[node, k] if job.complete else 0.0
            _count(walk, job, node, job.trial)
            total += _as_leaf(job, job.trial)[1]
        while True:
            if depth == top_depth:
                return total
            node = leave(nodes, walk, job.path[depth - 1], node)
            if node >= 0:
                break
            depth -= 1
            node = job.path[depth]


@step
def _count(walk: Walk, job: Pruning, node: int, counts: np.ndarray) -> None:
    for row in walk.index[walk.start[node] : walk.stop[node]]:
        counts[job.label[row]] += walk.weight[row]


@step
def _as_leaf(job: Pruning, counts: np.ndarray) -> tuple[float, float]:
    """The weight of a leaf with these class counts, and its estimated errors."""
    total = heaviest = 0.0
    for count in counts:
        total += count
        heaviest = max(heaviest, count)
    return total, estimated_errors(total, total - heaviest, job.confidence, job.z)
