"""Selectors that keep rows until every row has a kept one nearby: LSBo and LeaveOutNeighbors."""

import heapq

import numpy as np

from orepan._arrays import Flags, Floats, Integers, floats, integers
from orepan._jit import kernel
from orepan.neighbors.kernels.box_tree import BoxTree, new_workspace, switch_off, switch_on
from orepan.neighbors.kernels.search import NO_ROW, nearest, within

_COVERED = -1  # in the place of a row's count


@kernel
def cover_borders(tree: BoxTree, order: Integers, radius: Floats, kept: Flags) -> None:
    """Keep each row of `order` that has no kept row nearer than its `radius`. `tree` has the kept rows on."""
    workspace = new_workspace(tree)
    neighbour = integers(1)
    measures = floats(1)
    for row in order:
        n_found = nearest(tree, workspace, tree.points[row], NO_ROW, neighbour, measures)
        if not (n_found and measures[0] < radius[row]):
            switch_on(tree, row)
            kept[row] = True


@kernel
def keep_densest(tree: BoxTree, radius: float, n_nearby: Integers, kept: Flags) -> None:
    """Keep the row with most others within `radius`, switch them all off, and repeat. `tree` starts with all on."""
    workspace = new_workspace(tree)
    neighbours = integers(len(kept))
    measures = floats(len(kept))
    heap = [(-np.float64(n_nearby[row]), row) for row in range(len(kept))]
    heapq.heapify(heap)
    while len(heap):
        negated_count, row = heapq.heappop(heap)
        if n_nearby[row] == _COVERED:
            continue
        # Counts only shrink, so a row's is brought up to date only when it comes to the top of the heap.
        n_found = within(tree, workspace, tree.points[row], row, radius, neighbours, measures)
        if n_found < -negated_count:
            heapq.heappush(heap, (-np.float64(n_found), row))
            continue
        kept[row] = True
        neighbours[n_found] = row  # It is switched off with them.
        for covered in neighbours[: n_found + 1]:
            switch_off(tree, covered)
            n_nearby[covered] = _COVERED
