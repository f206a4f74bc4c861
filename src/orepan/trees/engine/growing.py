"""Grow a tree in pieces on a pool of threads, and join the pieces."""

from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np

from orepan._threads import pool
from orepan.trees.engine.kernels import grow as kernel
from orepan.trees.engine.kernels.layout import THRESHOLD, NodeRows, Nodes, Policy, Ranked
from orepan.trees.engine.ranking import CELLS_WORTH_THREADS, Training
from orepan.trees.engine.thresholds import on_whole_dates
from orepan.trees.engine.tree import Tree

NO_DEPTH_LIMIT = 2**62
_PIECES_PER_THREAD = 4
_CELLS_PER_PIECE = 50_000_000  # about a quarter of a second, after which Ctrl-C is heard

# From the columns' values, and the places in them on either side of each cut, to thresholds.
Placement = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# A piece's records and subsets, and the piece and node that its root stands for.
Piece = tuple[np.ndarray, np.ndarray, int, int]


def grow_tree(
    training: Training, rows: NodeRows, policy: Policy, placement: Placement, threads: int, dtype: type = float
) -> Tree:
    """The whole tree that `policy` grows on `rows`, with its summary as `dtype`."""
    records, members = _join(_grow_pieces(training.ranked, rows, policy, threads))
    test, column, first_child, n_children, first_member, n_members, on_missing, low, high = np.ascontiguousarray(
        records[:, : kernel.WEIGHT].T, dtype=np.int64
    )
    threshold = np.zeros(len(records))
    cuts = np.flatnonzero(test == THRESHOLD)
    threshold[cuts] = place_thresholds(training, column[cuts], low[cuts], high[cuts], placement)
    weight = records[:, kernel.WEIGHT].copy()
    nodes = Nodes(
        test, column, first_child, n_children, first_member, n_members, on_missing, threshold, weight, members
    )
    return Tree.reachable(
        nodes, records[:, kernel.SUMMARY :].astype(dtype, copy=False), regression=not training.ranked.n_classes
    )


def place_thresholds(
    training: Training, column: Any, low: np.ndarray, high: np.ndarray, placement: Placement
) -> np.ndarray:
    """For cuts between the ranks `low` and `high`, of one column or of one each."""
    low = low + training.first_value[column]
    high = high + training.first_value[column]
    thresholds = placement(training.values, low, high)
    dated = training.dated[column]
    return np.where(dated, on_whole_dates(thresholds, training.values[low]), thresholds) if dated.any() else thresholds


@cache
def xlogx_table() -> np.ndarray:
    x = np.arange(2.0**16)
    return x * np.log2(np.maximum(x, 1.0))


def _grow_pieces(table: Ranked, root: NodeRows, policy: Policy, threads: int) -> list[Piece]:
    n_rows = len(root.index)
    n_columns = len(table.slot)
    budget = _CELLS_PER_PIECE // n_columns
    pieces: list[Piece] = []

    if threads == 1 or n_rows * n_columns <= CELLS_WORTH_THREADS:
        waiting = [(root, 0, 0)]
        while waiting:
            rows, *origin = waiting.pop()
            records, members, left_over, _ = kernel.grow(table, rows, policy, xlogx_table(), n_rows, budget)
            waiting += [(rows, len(pieces), node) for node, rows in left_over]
            pieces.append((records, members, origin[0], origin[1]))
        return pieces

    most_rows = n_rows // (_PIECES_PER_THREAD * threads)
    finished: SimpleQueue = SimpleQueue()
    with pool(threads) as executor:

        def start(rows: NodeRows, piece: int, node: int) -> None:
            future = executor.submit(kernel.grow, table, rows, policy, xlogx_table(), most_rows, budget)
            future.add_done_callback(lambda done: finished.put((done, piece, node)))

        start(root, 0, 0)
        started = 1
        while len(pieces) < started:
            done, *origin = finished.get()
            records, members, left_over, _ = done.result()
            started += len(left_over)
            while left_over:
                node, rows = left_over.pop()
                start(rows, len(pieces), node)
            pieces.append((records, members, origin[0], origin[1]))
    return pieces


def _join(pieces: list[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """One list of records, with each piece's root copied to the node that it stands for."""
    if len(pieces) == 1:
        return pieces[0][0], pieces[0][1].astype(np.int64)
    offsets = []
    n_nodes = 0
    n_members = 0
    for records, members, _, _ in pieces:
        offsets.append(n_nodes)
        records[:, kernel.FIRST_CHILD] += n_nodes
        records[:, kernel.FIRST_MEMBER] += n_members
        n_nodes = n_nodes + len(records)
        n_members = n_members + len(members)
    joined = np.concatenate([piece[0] for piece in pieces])
    joined[[offsets[piece] + node for _, _, piece, node in pieces]] = joined[offsets]
    return joined, np.concatenate([piece[1] for piece in pieces]).astype(np.int64)
