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
    summarise_classes,
    summarise_numbers,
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
    Workspace,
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
    work = _workspace(table, len(root.index), xlogx)
    candidates = floats(FIELDS * len(table.slot)).reshape(-1, FIELDS)
    branch = integers(len(root.index))
    place = indices(len(root.index))
    outside = integers(table.n_bins)
    width = SUMMARY + (table.n_classes if table.n_classes else 2)
    records = floats(min(len(root.index) // 2 + 2, _FIRST_RECORDS) * width)
    members = floats(len(table.slot))
    n_nodes = 1
    n_members = 0
    branch_size = integers(3)
    branch_share = floats(3)

    stack = [(0, root)]
    deferred = [stack[0] for _ in range(0)]  # empty, but of a type that Numba can infer
    while len(stack):
        node, rows = stack.pop()
        # The root is never deferred, so every call makes progress.
        if node and (len(rows.index) > most_rows or budget < 0):
            deferred.append((node, rows))
            continue
        budget -= len(rows.index)
        record = records[node * width : (node + 1) * width]
        if table.n_classes:
            stats = summarise_classes(table, rows, work, policy, record[SUMMARY:])
        else:
            stats = summarise_numbers(table, rows, work, policy, record[SUMMARY:])
        record[WEIGHT] = stats.weight
        # A record starts as zeros, which is a LEAF, so stopping needs no writing.
        is_pure = not stats.channels
        too_light = stats.weight < 2 * policy.min_leaf - SMALL
        if is_pure or too_light or rows.depth >= policy.max_depth:
            continue
        score_columns(table, rows, work, stats, policy, candidates)
        column = choose_column(table, stats, policy, candidates)
        if column < 0:
            continue

        test = THRESHOLD
        n_branches = 2
        low = np.int64(candidates[column, LOW])
        if not table.nominal[column]:
            # Only ranks are known here. The caller places a threshold between their values.
            record[LOW_RANK] = low
            record[HIGH_RANK] = candidates[column, HIGH]
        elif policy.nominal_test == EACH:
            test = EACH
            n_branches = table.n_values[column]
        else:
            test = SUBSET
            n_in_subset = low
            record[FIRST_MEMBER] = n_members
            record[N_MEMBERS] = n_in_subset
            members = with_room(members, n_members + n_in_subset)
            # Marking the members and reading the marks back lists them in ascending order, as routing needs.
            for value in range(table.n_values[column]):
                outside[value] = 1
            for i in range(n_in_subset):
                outside[work.members[table.first_bin[column] + i]] = 0
            for value in range(table.n_values[column]):
                if not outside[value]:
                    members[n_members] = value
                    n_members += 1
        on_missing = BLEND
        if policy.missing_branch and table.has_missing[column]:
            on_missing = n_branches
            n_branches += 1
        record[ON_MISSING] = on_missing
        record[TEST] = test
        record[COLUMN] = column
        record[FIRST_CHILD] = n_nodes
        record[N_CHILDREN] = n_branches

        assign_branches(table, rows, column, test, low, outside, on_missing, branch)
        if n_branches == 2:
            left, right = halve(rows, branch, place, branch_size, branch_share)
            stack.append((n_nodes, left))
            stack.append((n_nodes + 1, right))
        else:
            for offset, child in enumerate(partition(rows, branch, n_branches, place)):
                if len(child.index):  # A category without rows stays an empty leaf.
                    stack.append((n_nodes + offset, child))
        n_nodes += n_branches
        if len(records) < n_nodes * width:
            records = with_room(records, n_nodes * width)
    grown = records[: n_nodes * width].reshape(-1, width)
    return grown, members[:n_members], deferred, (candidates, work.members)


@allocating
def _workspace(table: Ranked, n_rows: int, xlogx: np.ndarray) -> Workspace:
    channels = max(table.n_classes, 1)
    n_bins = table.n_bins
    return Workspace(
        label=indices(n_rows),
        amount=floats(n_rows),
        total=floats(channels),
        known=floats(channels),
        left=floats(channels),
        terms=floats(channels),
        block=Block(
            label=indices(BLOCK), amount=floats(BLOCK), weight=floats(BLOCK), sides=floats(4 * BLOCK), best=floats(5)
        ),
        cells=floats(n_bins * channels),
        bin_weight=floats(n_bins),
        present=indices(n_bins + channels),
        key=floats(n_bins),
        members=indices(n_bins),
        column_order=integers(len(table.slot)),
        xlogx=xlogx,
    )
