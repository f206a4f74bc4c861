"""Grow a piece of a tree, depth first, from a stack rather than by recursion."""

import numpy as np

from orepan._arrays import floats, indices, integers, with_room
from orepan._jit import allocating, kernel
from orepan.trees.engine.kernels.choose import (
    FIELDS,
    HIGH,
    LOW,
    choose_column,
    score_columns,
    tally_classes,
    tally_numbers,
)
from orepan.trees.engine.kernels.layout import (
    BLEND,
    BLOCK,
    EACH,
    SMALL,
    SUBSET,
    THRESHOLD,
    Block,
    NodeRows,
    Policy,
    Ranked,
    Tally,
)
from orepan.trees.engine.kernels.partition import assign_branches, halve, partition

# The fields of a node's record. From SUMMARY on: its class weights, or its mean and squared error.
TEST, COLUMN, FIRST_CHILD, N_CHILDREN, FIRST_MEMBER, N_MEMBERS, ON_MISSING, LOW_RANK, HIGH_RANK = range(9)
WEIGHT = 9
SUMMARY = 10
_FIRST_RECORDS = 8_192


@kernel
def grow(
    table: Ranked, root: NodeRows, policy: Policy, xlogx: np.ndarray, most_rows: int, budget: int
) -> tuple[np.ndarray, np.ndarray, list[tuple[int, NodeRows]], tuple[np.ndarray, np.ndarray]]:
    """The records of the nodes from `root` down, their subsets, and the nodes left for other calls.

    A node is left if it has over `most_rows` rows, or once `budget` rows have been searched. That is
    what spreads the work over threads, and lets Ctrl-C through. Last come the candidates and their
    subsets at the last node searched, which with a budget of 0 is the root.
    """
    tally = _workspace(table, len(root.index), xlogx)
    candidates = floats(FIELDS * len(table.slot)).reshape(-1, FIELDS)
    branch = integers(len(root.index))
    place = indices(len(root.index))
    outside = integers(table.n_bins)
    width = SUMMARY + (table.n_classes if table.n_classes else 2)
    records = floats(min(len(root.index) // 2 + 2, _FIRST_RECORDS) * width)
    members = floats(len(table.slot))
    n_nodes = 1
    n_members = 0
    size = integers(3)
    share = floats(3)

    stack = [(0, root)]
    left_over = [stack[0] for _ in range(0)]
    while len(stack):
        node, rows = stack.pop()
        if node and (len(rows.index) > most_rows or budget < 0):
            left_over.append((node, rows))
            continue
        budget -= len(rows.index)
        record = records[node * width : (node + 1) * width]
        if table.n_classes:
            search = tally_classes(table, rows, tally, policy, record[SUMMARY:])
        else:
            search = tally_numbers(table, rows, tally, policy, record[SUMMARY:])
        record[WEIGHT] = search.weight
        if not search.channels or search.weight < 2 * policy.min_leaf - SMALL or rows.depth >= policy.max_depth:
            continue
        score_columns(table, rows, tally, search, policy, candidates)
        column = choose_column(table, search, policy, candidates)
        if column < 0:
            continue

        test = THRESHOLD
        n_branches = 2
        low = np.int64(candidates[column, LOW])
        if not table.nominal[column]:
            record[LOW_RANK] = low
            record[HIGH_RANK] = candidates[column, HIGH]
        elif policy.nominal_test == EACH:
            test = EACH
            n_branches = table.n_values[column]
        else:
            test = SUBSET
            first = n_members
            members = with_room(members, n_members + low)
            for value in range(table.n_values[column]):
                outside[value] = 1
            for i in range(low):
                outside[tally.members[table.first_bin[column] + i]] = 0
            for value in range(table.n_values[column]):
                if not outside[value]:
                    members[n_members] = value
                    n_members += 1
            record[FIRST_MEMBER] = first
            record[N_MEMBERS] = low
        unknown = n_branches if policy.missing_branch and table.gappy[column] else BLEND
        n_branches = max(n_branches, unknown + 1)
        record[ON_MISSING] = unknown
        record[TEST] = test
        record[COLUMN] = column
        record[FIRST_CHILD] = n_nodes
        record[N_CHILDREN] = n_branches

        assign_branches(table, rows, column, test, low, outside, unknown, branch)
        if n_branches == 2:
            left, right = halve(rows, branch, place, size, share)
            stack.append((n_nodes, left))
            stack.append((n_nodes + 1, right))
        else:
            for b, child in enumerate(partition(rows, branch, n_branches, place)):
                if len(child.index):
                    stack.append((n_nodes + b, child))
        n_nodes += n_branches
        if len(records) < n_nodes * width:
            records = with_room(records, n_nodes * width)
    return records[: n_nodes * width].reshape(-1, width), members[:n_members], left_over, (candidates, tally.members)


@allocating
def _workspace(table: Ranked, n_rows: int, xlogx: np.ndarray) -> Tally:
    channels = max(table.n_classes, 1)
    n_bins = table.n_bins
    return Tally(
        label=indices(n_rows),
        amount=floats(n_rows),
        total=floats(channels),
        known=floats(channels),
        left=floats(channels),
        terms=floats(channels),
        block=Block(indices(BLOCK), floats(BLOCK), floats(BLOCK), floats(4 * BLOCK), floats(5)),
        cells=floats(n_bins * channels),
        bin_weight=floats(n_bins),
        present=indices(n_bins + channels),
        key=floats(n_bins),
        members=indices(n_bins),
        deck=integers(len(table.slot)),
        xlogx=xlogx,
    )
