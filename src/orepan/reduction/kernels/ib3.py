"""IB3's one pass. Each stored row has a *classification record*: its successes and its attempts."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Flags, Floats, Integers, floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.box_tree import BoxTree, new_workspace, switch_off, switch_on
from orepan.neighbors.kernels.distance import measure
from orepan.neighbors.kernels.search import NO_ROW, nearest, within

_DROPPED = -1.0  # in the place of a lower bound on accuracy, and below every real one


class IB3Inputs(NamedTuple):
    order: Integers
    draws: Floats  # for each step, a random number below 1 that picks a stored row while none is acceptable
    n_seeds: int  # the first rows, which are stored untested
    z_accept: float
    z_drop: float


@step
def wilson_bound(successes: float, trials: float, z: float) -> float:
    """The upper end of Wilson's score interval for a proportion, or with a negative z the lower end."""
    if trials == 0:
        return 1.0 if z > 0 else 0.0
    share = successes / trials
    spread = z * math.sqrt(share * (1 - share) / trials + z * z / (4 * trials * trials))
    return (share + z * z / (2 * trials) + spread) / (1 + z * z / trials)


@kernel
def ib3(stored_tree: BoxTree, acceptable_tree: BoxTree, label: Integers, inputs: IB3Inputs, acceptable: Flags) -> None:
    """Mark the rows that are `acceptable` after the pass. Both trees start with every row off."""
    n_rows = len(label)
    points = stored_tree.points
    workspace = new_workspace(stored_tree)
    neighbours = integers(n_rows)
    measures = floats(n_rows)
    successes = floats(n_rows)
    attempts = floats(n_rows)
    accuracy_low = floats(n_rows)  # at z_accept
    stored = integers(n_rows)
    n_stored = 0
    class_count = floats(label.max() + 1)
    frequency_high = floats(len(class_count))  # at z_accept
    for i in range(n_rows):
        row = inputs.order[i]
        n_seen = i + 1.0
        class_count[label[row]] += 1
        misclassified = True
        if i >= inputs.n_seeds and n_stored:
            # Classify by the nearest acceptable row, or by a random stored one if there is none.
            if not nearest(acceptable_tree, workspace, points[row], NO_ROW, neighbours[:1], measures[:1]):
                neighbours[0] = stored[np.int64(inputs.draws[i] * n_stored)]
                measures[0] = measure(stored_tree.arrays, points[row], points[neighbours[0]])
            misclassified = label[neighbours[0]] != label[row]

            # Update the record of every stored row that is at least as near, and drop the significantly poor.
            n_found = within(stored_tree, workspace, points[row], NO_ROW, measures[0], neighbours, measures)
            for other in neighbours[:n_found]:
                successes[other] += label[other] == label[row]
                attempts[other] += 1
                accuracy_low[other] = wilson_bound(successes[other], attempts[other], -inputs.z_accept)
                frequency_low = wilson_bound(class_count[label[other]], n_seen, -inputs.z_drop)
                accuracy_high = wilson_bound(successes[other], attempts[other], inputs.z_drop)
                if accuracy_high < frequency_low:
                    switch_off(stored_tree, other)
                    accuracy_low[other] = _DROPPED
        if misclassified:
            switch_on(stored_tree, row)
            stored[n_stored] = row
            n_stored += 1

        # Every row moves the class frequencies, so any stored row may become acceptable, or cease to be.
        for c in range(len(class_count)):
            frequency_high[c] = wilson_bound(class_count[c], n_seen, inputs.z_accept)
        n_staying = 0
        for other in stored[:n_stored]:
            is_acceptable = accuracy_low[other] > frequency_high[label[other]]
            if is_acceptable != acceptable[other]:
                acceptable[other] = is_acceptable
                if is_acceptable:
                    switch_on(acceptable_tree, other)
                else:
                    switch_off(acceptable_tree, other)
            # The list closes up without a branch: the next row overwrites a dropped one.
            stored[n_staying] = other
            n_staying += accuracy_low[other] > _DROPPED
        n_stored = n_staying
