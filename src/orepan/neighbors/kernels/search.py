"""The exact search for one query at a time. Of rows at equal distance, the lower number is the nearer."""

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, Integers2D, floats, integers
from orepan._jit import inline, kernel, step
from orepan.neighbors.kernels.box_tree import BoxTree, Workspace, new_workspace
from orepan.neighbors.kernels.distance import measure
from orepan.neighbors.kernels.projection import project, projected_bound
from orepan.neighbors.kernels.simd import (
    BLOCK_BITS,
    BLOCK_SIZE,
    POSITION_MASK,
    VISITED,
    key_of,
    least_key,
    scan_boxes,
    scan_projections,
)

NO_ROW = -1
_LARGEST_RADIUS = 1.7e308  # finite, as an infinite radius asks `_search` for the k nearest


@inline
def insert_neighbour(neighbours: np.ndarray, measures: np.ndarray, row: int, to_row: float) -> None:
    """Insert a row into a sorted list of the nearest, if it is near enough. Empty places hold NO_ROW."""
    place = len(neighbours)
    while place and (
        measures[place - 1] > to_row
        or neighbours[place - 1] == NO_ROW
        or (measures[place - 1] == to_row and neighbours[place - 1] > row)
    ):
        place -= 1
        if place + 1 < len(neighbours):
            neighbours[place + 1] = neighbours[place]
            measures[place + 1] = measures[place]
    if place < len(neighbours):
        neighbours[place] = row
        measures[place] = to_row


@step
def _search(
    tree: BoxTree,
    workspace: Workspace,
    point: np.ndarray,
    skip: int,
    radius: float,
    neighbours: np.ndarray,
    measures: np.ndarray,
) -> int:
    """With a finite `radius`, every row within it. Otherwise the `len(neighbours)` nearest, in order.

    It is branch and bound: depth first, and the nearest box first. The keys of each level serve as the stack.
    """
    arrays = tree.arrays
    projection = workspace.projection
    top = len(tree.level_start)
    k_nearest = radius == np.inf
    penalty, norm = project(arrays, tree.projector, point, workspace.sums, projection)
    # No box or row whose key is above the limit can be within the radius.
    limit = key_of(projected_bound(arrays, radius, norm) - penalty)
    if k_nearest:
        for i in range(len(neighbours)):
            neighbours[i] = NO_ROW
            measures[i] = np.inf
    n_found = 0
    level = top
    block = 0
    descending = True
    while level <= top:
        keys = workspace.keys[level]
        # A block is scanned once, on the way down. On the way back up, its keys are still there.
        if descending and level:
            node = tree.level_start[level - 1] + block
            scan_boxes(tree.low[node], tree.high[node], projection, keys, limit, arrays.power)
        elif descending:
            scan_projections(tree.projections[block], tree.offset[block], projection, keys, limit, arrays.power)
        key = least_key(keys)
        descending = key <= limit and level > 0
        if key > limit:  # Nothing that is left in this block is near enough.
            level = level + 1
            block = block >> BLOCK_BITS
            continue
        position = key & POSITION_MASK
        keys[position] = VISITED
        if descending:
            level = level - 1
            block = block * BLOCK_SIZE + position
            continue

        row = tree.row[block * BLOCK_SIZE + position]
        to_row = measure(arrays, point, tree.points[row]) if row != skip else np.nan  # NaN is within no radius.
        if to_row <= radius and k_nearest:
            insert_neighbour(neighbours, measures, row, to_row)
            n_found = min(n_found + 1, len(neighbours))
            radius = measures[len(neighbours) - 1]  # infinite until the list is full
            limit = key_of(projected_bound(arrays, radius, norm) - penalty)
        elif to_row <= radius:
            neighbours[n_found] = row
            measures[n_found] = to_row
            n_found += 1
    return n_found


@inline
def nearest(
    tree: BoxTree, workspace: Workspace, point: np.ndarray, skip: int, neighbours: np.ndarray, measures: np.ndarray
) -> int:
    """Write the `len(neighbours)` nearest rows other than `skip`, nearest first, and return how many there are."""
    # Without the cast, Numba would compile `_search` once more for the literal NO_ROW.
    return _search(tree, workspace, point, np.int64(skip), np.inf, neighbours, measures)


@inline
def within(
    tree: BoxTree,
    workspace: Workspace,
    point: np.ndarray,
    skip: int,
    radius: float,
    neighbours: np.ndarray,
    measures: np.ndarray,
) -> int:
    """Write every row whose measure is at most `radius`, in no order, and return how many. All must have room."""
    return _search(tree, workspace, point, np.int64(skip), min(radius, _LARGEST_RADIUS), neighbours, measures)


@kernel
def nearest_to_each(
    tree: BoxTree, queries: Floats2D, order: Integers, skip_self: bool, neighbours: Integers2D, measures: Floats2D
) -> None:
    """For the queries in `order`. With `skip_self` they are the tree's rows, and each is left out of its search."""
    workspace = new_workspace(tree)
    for i in order:
        skip = i if skip_self else NO_ROW
        nearest(tree, workspace, queries[i], skip, neighbours[i], measures[i])


@kernel
def count_nearer(tree: BoxTree, order: Integers, radius: Floats, n_inside: Integers, n_covering: Integers) -> None:
    """For the rows in `order`, count in `n_inside` the others nearer than `radius`, and add 1 to their `n_covering`."""
    workspace = new_workspace(tree)
    neighbours = integers(len(radius))
    measures = floats(len(radius))
    for i in order:
        n_found = within(tree, workspace, tree.points[i], i, radius[i], neighbours, measures)
        for j in range(n_found):
            inside = measures[j] < radius[i]  # `within` also gives the rows exactly at the radius.
            n_inside[i] += inside
            n_covering[neighbours[j]] += inside
