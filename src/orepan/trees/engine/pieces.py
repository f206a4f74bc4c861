"""One call of the kernel that grows a tree: the space that it works in, and what it leaves."""

from functools import cache
from typing import NamedTuple

import numpy as np

from orepan.trees.engine.kernels import grow as kernel
from orepan.trees.engine.kernels.choose import FIELDS
from orepan.trees.engine.kernels.layout import BLOCK, EACH, Block, NodeRows, Policy, Ranked, Spare, Workspace

_MOST_RECORD_CELLS = 2**21
_FEWEST_FREE_PLACES = 64


class Piece(NamedTuple):
    records: np.ndarray
    members: np.ndarray
    deferred: list[tuple[int, NodeRows]]  # the nodes that are left for other calls


class Searched(NamedTuple):
    candidates: np.ndarray  # each column's best test
    members: np.ndarray  # from each nominal column's first bin on, its best subset
    children: list[tuple[int, NodeRows]]  # of the best of all, numbered from 1


def grow_piece(table: Ranked, rows: NodeRows, policy: Policy, most_rows: int, budget: int, owns_rows: bool) -> Piece:
    """Grow from a node until `kernel.grow` stops. Rows that the caller `owns` may be overwritten."""
    return _grow(table, rows, policy, most_rows, budget, owns_rows)[0]


def search_node(table: Ranked, rows: NodeRows, policy: Policy) -> Searched:
    """What the engine sees at one node."""
    piece, candidates, members = _grow(table, rows, policy, most_rows=0, budget=0, owns_rows=False)
    return Searched(candidates, members, piece.deferred)


def _grow(
    table: Ranked, rows: NodeRows, policy: Policy, most_rows: int, budget: int, owns_rows: bool
) -> tuple[Piece, np.ndarray, np.ndarray]:
    n_rows = len(rows.index)
    blends = not policy.missing_branch and table.has_missing.any()
    n_places = 2 * n_rows + _FEWEST_FREE_PLACES if blends else n_rows
    # One more branch is for missing values.
    most_branches = 1 + int(table.n_values.max(where=table.nominal, initial=2) if policy.nominal_test == EACH else 2)
    work = _workspace(table, n_rows)
    while True:
        room = rows if owns_rows and not blends else _copied(rows, n_places)
        spare = _spare(table, n_rows, n_places, most_branches)
        out = _output(table, rows, most_branches)
        n_nodes, n_members, n_stacked, lacking = kernel.grow(table, room, policy, work, spare, out, most_rows, budget)
        if n_nodes > 1 or not lacking:
            break
        n_places = 2 * (n_places + lacking)  # Not even the root's children had room.
    deferred = [(node, _within(room, *fields)) for node, *fields in out.stack[:n_stacked].tolist()]
    records = out.records[:n_nodes]
    if owns_rows or deferred:  # It is one of many pieces, which must not each keep all their space.
        records = records.copy()
    return Piece(records, out.members[:n_members].copy(), deferred), out.candidates, work.members


def _within(room: NodeRows, start: int, stop: int, depth: int, seed: int) -> NodeRows:
    first_entry = room.first_entry + start
    return NodeRows(room.index[start:stop], room.weight[start:stop], room.entries, depth, seed, first_entry)


def _copied(rows: NodeRows, n_places: int) -> NodeRows:
    n_rows = len(rows.index)
    entries = np.empty((len(rows.entries), n_places), np.int64)
    room = NodeRows(np.empty(n_places, np.uint32), np.empty(n_places), entries, rows.depth, rows.seed)
    room.index[:n_rows] = rows.index
    room.weight[:n_rows] = rows.weight
    entries[:, :n_rows] = rows.entries[:, rows.first_entry : rows.first_entry + n_rows]
    return room


def _workspace(table: Ranked, n_rows: int) -> Workspace:
    channels = max(table.n_classes, 1)
    n_bins = table.n_bins
    return Workspace(
        label=np.empty(n_rows, np.uint32),
        amount=np.empty(n_rows),
        total=np.zeros(channels),
        known=np.zeros(channels),
        left=np.zeros(channels),
        terms=np.zeros(channels),
        block=Block(np.zeros(BLOCK, np.uint32), np.zeros(BLOCK), np.zeros(BLOCK), np.zeros(4 * BLOCK), np.zeros(5)),
        cells=np.zeros(n_bins * channels),
        bin_weight=np.zeros(n_bins),
        present=np.zeros(n_bins + channels, np.uint32),
        key=np.zeros(n_bins),
        members=np.zeros(n_bins, np.uint32),
        column_order=np.zeros(len(table.slot), np.int64),
        xlogx=_xlogx_table(),
    )


def _spare(table: Ranked, n_rows: int, n_places: int, most_branches: int) -> Spare:
    return Spare(
        branch=np.empty(n_rows, np.int64),
        place=np.empty(n_rows, np.uint32),
        outside=np.empty(table.n_bins, np.int64),
        size=np.zeros(most_branches + 1, np.int64),
        share=np.zeros(most_branches + 1),
        start=np.zeros(most_branches + 1, np.int64),
        index=np.empty(n_places, np.uint32),
        weight=np.empty(n_places),
        entries=np.empty(n_places + 1, np.int64),  # The last place lets a partition write without asking.
    )


def _output(table: Ranked, root: NodeRows, most_branches: int) -> kernel.Output:
    n_rows = len(root.index)
    width = kernel.SUMMARY + (table.n_classes or 2)
    n_records = min(2 * n_rows, _MOST_RECORD_CELLS // width) + 4 * most_branches
    records = np.empty((n_records, width))
    records[0] = 0.0
    stack = np.empty((n_records, kernel.STACK_FIELDS), np.int64)
    stack[0] = 0, 0, n_rows, root.depth, root.seed
    members = np.empty(n_records + 2 * table.n_bins, np.int64)
    return kernel.Output(records, members, stack, candidates=np.zeros((len(table.slot), FIELDS)))


@cache
def _xlogx_table() -> np.ndarray:
    x = np.arange(2.0**16)
    return x * np.log2(np.maximum(x, 1.0))
