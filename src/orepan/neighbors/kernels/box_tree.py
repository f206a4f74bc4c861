"""A tree of bounding boxes over projections, 64 to a node. Rows can be switched off, on, and moved."""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Flags, Floats, Floats2D, Integers, Singles2D, Singles3D, floats
from orepan._jit import allocating, kernel, step
from orepan.neighbors.kernels.distance import MetricArrays
from orepan.neighbors.kernels.projection import Projector, project
from orepan.neighbors.kernels.simd import BLOCK_SIZE

BOX_DIMENSIONS = 24  # boxes bound only the first, widest ones


class BoxTree(NamedTuple):
    """Level 0 is blocks of projections. Position `i % 64` of block `i // 64` on the next level bounds block `i`."""

    arrays: MetricArrays
    projector: Projector
    points: Floats2D
    penalty: Floats  # for each row
    slot: Integers  # for each row, its place in the blocks of level 0
    row: Integers  # for each slot
    projections: Singles3D  # blocks x dimensions x positions
    offset: Singles2D  # blocks x positions: where a scan's sum starts; the row's penalty, or infinity if it is off
    low: Singles3D  # the corners of the boxes, in the blocks of all higher levels; an empty box has low > high
    high: Singles3D
    level_start: Integers  # where each level from 1 on starts in `low` and `high`


class Workspace(NamedTuple):
    """Scratch arrays for one search at a time."""

    sums: np.ndarray  # for `project`
    projection: np.ndarray  # of the query
    keys: np.ndarray  # levels x positions: the scan of the current block on each level


@allocating
def new_workspace(tree: BoxTree) -> Workspace:
    n_dimensions = len(tree.projector.origin)
    n_levels = len(tree.level_start) + 1
    return Workspace(
        floats(tree.projector.basis.shape[1]),
        np.zeros(n_dimensions, np.float32),
        np.zeros((n_levels, BLOCK_SIZE), np.int32),
    )


@step
def _fit_box(tree: BoxTree, level: int, block: int) -> None:
    """Fit the box of one block to what is switched on in it."""
    parent = tree.level_start[level] + block // BLOCK_SIZE
    position = block % BLOCK_SIZE
    for k in range(tree.low.shape[1]):
        low = np.float32(np.inf)
        high = np.float32(-np.inf)
        if level:
            node = tree.level_start[level - 1] + block
            for i in range(BLOCK_SIZE):
                low = min(low, tree.low[node, k, i])
                high = max(high, tree.high[node, k, i])
        else:
            for i in range(BLOCK_SIZE):
                if tree.offset[block, i] < np.inf:
                    low = min(low, tree.projections[block, k, i])
                    high = max(high, tree.projections[block, k, i])
        tree.low[parent, k, position] = low
        tree.high[parent, k, position] = high


@kernel
def fill_blocks(tree: BoxTree, projections: Singles2D) -> None:
    """Copy rows x dimensions into the blocks of level 0."""
    for slot, row in enumerate(tree.row):
        for k in range(projections.shape[1]):
            tree.projections[slot // BLOCK_SIZE, k, slot % BLOCK_SIZE] = projections[row, k]


@kernel
def switch_all(tree: BoxTree, on: Flags) -> None:
    """Switch each row on or off, and fit the boxes from the bottom up. Boxes and offsets must start as infinite."""
    for slot, row in enumerate(tree.row):
        tree.offset[slot // BLOCK_SIZE, slot % BLOCK_SIZE] = tree.penalty[row] if on[row] else np.inf
    n_blocks = len(tree.projections)
    for level in range(len(tree.level_start)):
        for block in range(n_blocks):
            _fit_box(tree, level, block)
        n_blocks = (n_blocks + BLOCK_SIZE - 1) // BLOCK_SIZE


@step
def switch_on(tree: BoxTree, row: int) -> None:
    """Let searches find a row. Every box above it grows to hold it."""
    row_block = tree.slot[row] // BLOCK_SIZE
    row_position = tree.slot[row] % BLOCK_SIZE
    tree.offset[row_block, row_position] = tree.penalty[row]
    block = row_block
    for start in tree.level_start:
        parent = start + block // BLOCK_SIZE
        position = block % BLOCK_SIZE
        for k in range(tree.low.shape[1]):
            value = tree.projections[row_block, k, row_position]
            tree.low[parent, k, position] = min(tree.low[parent, k, position], value)
            tree.high[parent, k, position] = max(tree.high[parent, k, position], value)
        block //= BLOCK_SIZE


@step
def switch_off(tree: BoxTree, row: int) -> None:
    """Hide a row from searches. Only the lowest box shrinks; the higher ones stay true, if loose."""
    block = tree.slot[row] // BLOCK_SIZE
    tree.offset[block, tree.slot[row] % BLOCK_SIZE] = np.inf
    _fit_box(tree, np.int64(0), block)  # Numba would compile it once more for a literal 0.


@step
def move(tree: BoxTree, workspace: Workspace, row: int, point: np.ndarray) -> None:
    """Give a row new values, and switch it on. It keeps its slot."""
    for j in range(len(point)):
        tree.points[row, j] = point[j]
    tree.penalty[row] = project(tree.arrays, tree.projector, point, workspace.sums, workspace.projection)[0]
    slot = tree.slot[row]
    for k in range(len(workspace.projection)):
        tree.projections[slot // BLOCK_SIZE, k, slot % BLOCK_SIZE] = workspace.projection[k]
    switch_on(tree, row)
