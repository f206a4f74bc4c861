"""Chang's merges, each checked against the training rows that it could change.

A row's *owner* is its nearest prototype. A merge can change the owner of the rows that the pair owns, and of the
rows that are nearer to the merged prototype than to their owner. No other row needs a look.
"""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Flags, Floats, Integers, Integers2D, floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.box_tree import BoxTree, Workspace, move, new_workspace, switch_off
from orepan.neighbors.kernels.distance import measure
from orepan.neighbors.kernels.projection import project, projected_bound
from orepan.neighbors.kernels.search import NO_ROW, nearest
from orepan.neighbors.kernels.simd import BLOCK_SIZE, POSITION_MASK, VISITED, least_key, scan_projections
from orepan.reduction.kernels.centroids import centroid

_KEY_OF_ZERO = POSITION_MASK  # the largest key of a sum that is at most 0


class ChangState(NamedTuple):
    training: BoxTree  # its offsets are set so that a prototype which could win a row scores at most 0 there
    prototypes: BoxTree  # prototype i starts as row i, and keeps its class
    label: Integers
    merge_weight: Floats  # how much each prototype counts in the mean of a pair
    weight: Floats  # the rows that it stands for; 0 once it is gone
    owner: Integers  # for each row
    to_owner: Floats  # the measure to it
    norm: Floats  # of the row's projection


@kernel
def initialise(state: ChangState) -> None:
    """Fill `norm`, and set the offsets from the first owners."""
    workspace = new_workspace(state.training)
    tree = state.training
    for row in range(len(state.label)):
        state.norm[row] = project(tree.arrays, tree.projector, tree.points[row], workspace.sums, workspace.projection)[
            1
        ]
        _set_owner(state, row, state.owner[row], state.to_owner[row])


@step
def _set_owner(state: ChangState, row: int, owner: int, to_owner: float) -> None:
    state.owner[row] = owner
    state.to_owner[row] = to_owner
    # Each row has a radius of its own. Taking it off the offset lets one scan test 64 rows against 0.
    slot = state.training.slot[row]
    bound = projected_bound(state.training.arrays, to_owner, state.norm[row])
    state.training.offset[slot // BLOCK_SIZE, slot % BLOCK_SIZE] = state.training.penalty[row] - bound


@step
def _rows_it_may_win(state: ChangState, workspace: Workspace, point: np.ndarray, out: np.ndarray) -> int:
    """List the rows that may be as near to `point` as to their owner, and return how many."""
    tree = state.training
    keys = workspace.keys[0]
    projection = workspace.projection
    n_rows = 0
    project(tree.arrays, tree.projector, point, workspace.sums, projection)
    for block in range(len(tree.projections)):
        scan_projections(tree.projections[block], tree.offset[block], projection, keys, _KEY_OF_ZERO, tree.arrays.power)
        key = least_key(keys)
        while key <= _KEY_OF_ZERO:
            position = key & POSITION_MASK
            keys[position] = VISITED
            out[n_rows] = tree.row[block * BLOCK_SIZE + position]
            key = least_key(keys)
            n_rows = n_rows + 1
    return n_rows


@kernel
def merge_pairs(state: ChangState, pairs: Integers2D, has_merged: Flags) -> int:
    """Merge each pair into its first member, unless one `has_merged` or a row would turn wrong. Returns how many."""
    prototypes = state.prototypes
    points = state.training.points
    label = state.label
    n_rows = len(state.label)
    workspace = new_workspace(prototypes)
    neighbours = integers(2)
    measures = floats(2)
    merged = floats(points.shape[1])
    tally = floats(prototypes.arrays.first_line[-1])
    n_merged = 0
    # The rows that the pair owns, and then those that it may win. A row can be in both parts.
    affected = integers(2 * n_rows)
    new_owner = integers(2 * n_rows)
    to_new_owner = floats(2 * n_rows)
    for pair in pairs:
        a = pair[0]
        b = pair[1]
        if has_merged[a] or has_merged[b]:
            continue
        centroid(prototypes.arrays, prototypes.points, state.merge_weight, pair, tally, merged)
        n_owned = 0
        for row in range(n_rows):
            if state.owner[row] == a or state.owner[row] == b:
                affected[n_owned] = row
                n_owned += 1

        # Try the merge: each affected row goes to the merged prototype, or to its nearest outside the pair.
        i = 0
        n_affected = n_owned
        harmless = True
        while harmless and i <= n_affected:
            if i == n_owned:  # Only if the pair's own rows are safe is it worth looking at the others.
                n_affected += _rows_it_may_win(state, workspace, merged, affected[n_owned:])
            if i < n_affected:
                row = affected[i]
                rival = state.owner[row]
                to_rival = state.to_owner[row]
                if i < n_owned:
                    rival = n_rows  # If only the pair is left, this loses even a tie.
                    to_rival = np.inf
                    # The search skips a, so at most one of the two nearest is b.
                    n_found = nearest(prototypes, workspace, points[row], a, neighbours, measures)
                    for j in range(n_found):
                        if neighbours[j] != b:
                            rival = neighbours[j]
                            to_rival = measures[j]
                            break
                elif rival in (a, b):  # The first part has settled this row, so it is passed over.
                    rival = NO_ROW
                    to_rival = -1.0
                to_merged = measure(prototypes.arrays, points[row], merged)
                if (to_merged, a) < (to_rival, rival):
                    new_owner[i] = a
                    to_new_owner[i] = to_merged
                else:
                    new_owner[i] = rival
                    to_new_owner[i] = to_rival
                if rival != NO_ROW and label[state.owner[row]] == label[row]:  # A row that was right must stay so.
                    harmless = label[new_owner[i]] == label[row]
            i += 1
        if not harmless:
            continue

        for i in range(n_affected):
            if new_owner[i] != NO_ROW:
                _set_owner(state, affected[i], new_owner[i], to_new_owner[i])
        move(prototypes, workspace, a, merged)
        switch_off(prototypes, b)
        state.weight[a] = state.weight[a] + state.weight[b]
        state.weight[b] = 0.0
        has_merged[a] = True
        has_merged[b] = True
        n_merged += 1
    return n_merged
