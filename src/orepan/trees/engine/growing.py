"""Grow a tree in pieces on a pool of threads, and join the pieces."""

from collections.abc import Callable
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from orepan._threads import pool
from orepan.trees.engine.kernels import grow as kernel
from orepan.trees.engine.kernels.layout import THRESHOLD, NodeRows, Nodes, Policy, Ranked
from orepan.trees.engine.pieces import grow_piece
from orepan.trees.engine.ranking import CELLS_WORTH_THREADS, Training
from orepan.trees.engine.thresholds import on_whole_dates
from orepan.trees.engine.tree import Tree

NO_DEPTH_LIMIT = 2**62
_PIECES_PER_THREAD = 4
_CELLS_PER_PIECE = 50_000_000  # about a quarter of a second, after which Ctrl-C is heard

# From the columns' values, and the places in them on either side of each cut, to thresholds.
Placement = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class _Placed(NamedTuple):
    """A piece whose root stands for the node `node` of the piece `parent`."""

    records: np.ndarray
    members: np.ndarray
    parent: int
    node: int


def grow_tree(
    training: Training, rows: NodeRows, policy: Policy, placement: Placement, threads: int, dtype: type = float
) -> Tree:
    """The whole tree that `policy` grows on `rows`, with its summary as `dtype`."""
    records, members = _join(_grow_pieces(training.ranked, rows, policy, threads))
    fields = np.ascontiguousarray(records[:, : kernel.WEIGHT].T, dtype=np.int64)
    test = fields[kernel.TEST]
    column = fields[kernel.COLUMN] if training.tested is None else training.tested[fields[kernel.COLUMN]]
    cuts = np.flatnonzero(test == THRESHOLD)
    low = fields[kernel.LOW_RANK, cuts]
    high = fields[kernel.HIGH_RANK, cuts]
    threshold = np.zeros(len(records))
    threshold[cuts] = place_thresholds(training, column[cuts], low, high, placement)
    nodes = Nodes(
        test=test,
        column=column,
        first_child=fields[kernel.FIRST_CHILD],
        n_children=fields[kernel.N_CHILDREN],
        first_member=fields[kernel.FIRST_MEMBER],
        n_members=fields[kernel.N_MEMBERS],
        on_missing=fields[kernel.ON_MISSING],
        threshold=threshold,
        weight=records[:, kernel.WEIGHT].copy(),
        members=members,
    )
    summary: np.ndarray = records[:, kernel.SUMMARY :].astype(dtype, copy=False)
    # The standard order makes the tree the same, in whatever order the threads finished.
    return Tree.reachable(nodes, summary, regression=not training.ranked.n_classes)


def place_thresholds(
    training: Training, column: int | np.ndarray, low: np.ndarray, high: np.ndarray, placement: Placement
) -> np.ndarray:
    """For cuts between the ranks `low` and `high`, of one column or of one each."""
    low = low + training.first_value[column]
    high = high + training.first_value[column]
    thresholds = placement(training.values, low, high)
    dated = training.schema.dated[column]
    return np.where(dated, on_whole_dates(thresholds, training.values[low]), thresholds) if dated.any() else thresholds


def _grow_pieces(table: Ranked, root: NodeRows, policy: Policy, threads: int) -> list[_Placed]:
    n_columns = len(table.slot)
    budget = _CELLS_PER_PIECE // n_columns
    if threads == 1 or len(root.index) * n_columns <= CELLS_WORTH_THREADS:
        return _grow_in_turn(table, root, policy, budget)
    return _grow_on_threads(table, root, policy, budget, threads)


def _grow_in_turn(table: Ranked, root: NodeRows, policy: Policy, budget: int) -> list[_Placed]:
    pieces: list[_Placed] = []
    waiting = [(root, 0, 0)]
    while waiting:
        rows, parent, node = waiting.pop()
        records, members, deferred = grow_piece(table, rows, policy, len(root.index), budget, rows is not root)
        waiting += [(child_rows, len(pieces), child) for child, child_rows in deferred]
        pieces.append(_Placed(records, members, parent, node))
    return pieces


def _grow_on_threads(table: Ranked, root: NodeRows, policy: Policy, budget: int, threads: int) -> list[_Placed]:
    most_rows = len(root.index) // (_PIECES_PER_THREAD * threads)
    pieces: list[_Placed] = []
    finished: SimpleQueue = SimpleQueue()
    with pool(threads) as executor:

        def start(rows: NodeRows, parent: int, node: int) -> None:
            future = executor.submit(grow_piece, table, rows, policy, most_rows, budget, rows is not root)
            future.add_done_callback(lambda done: finished.put((done, parent, node)))

        start(root, 0, 0)
        n_started = 1
        while len(pieces) < n_started:
            done, parent, node = finished.get()
            records, members, deferred = done.result()
            n_started += len(deferred)
            while deferred:  # Popped, so that the list does not keep the rows alive.
                child, rows = deferred.pop()
                start(rows, len(pieces), child)
            pieces.append(_Placed(records, members, parent, node))
    return pieces


def _join(pieces: list[_Placed]) -> tuple[np.ndarray, np.ndarray]:
    """One list of records, with each piece's root copied to the node that it stands for."""
    if len(pieces) == 1:
        return pieces[0].records, pieces[0].members
    offsets = []
    n_nodes = 0
    n_members = 0
    for records, members, _, _ in pieces:
        offsets.append(n_nodes)
        records[:, kernel.FIRST_CHILD] += n_nodes
        records[:, kernel.FIRST_MEMBER] += n_members
        n_nodes += len(records)
        n_members += len(members)
    joined = np.concatenate([piece.records for piece in pieces])
    stood_for = [offsets[piece.parent] + piece.node for piece in pieces]
    joined[stood_for] = joined[offsets]
    return joined, np.concatenate([piece.members for piece in pieces])
