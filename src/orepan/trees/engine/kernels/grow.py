"""Grow a piece of a tree, depth first, from a stack rather than by recursion."""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats2D, Integers, Integers2D
from orepan._jit import lean_kernel, step
from orepan.trees.engine.kernels.choose import (
    HIGH,
    LOW,
    choose_column,
    next_seed,
    score_columns,
    summarise_classes,
    summarise_numbers,
)
from orepan.trees.engine.kernels.layout import (
    BLEND,
    EACH,
    SMALL,
    SUBSET,
    THRESHOLD,
    NodeRows,
    Policy,
    Ranked,
    Spare,
    Workspace,
)
from orepan.trees.engine.kernels.partition import assign_branches, halve_entries, move_rows, place_rows, spread_entries

# The fields of a node's record. From SUMMARY on: its class weights, or its mean and squared error.
TEST, COLUMN, FIRST_CHILD, N_CHILDREN, FIRST_MEMBER, N_MEMBERS, ON_MISSING, LOW_RANK, HIGH_RANK = range(9)
WEIGHT = 9
SUMMARY = 10
# The fields of a node on the stack. Its rows are at the places from START to STOP.
NODE, START, STOP, DEPTH, SEED, STACK_FIELDS = range(6)


class Output(NamedTuple):
    records: Floats2D  # The first starts as zeros.
    members: Integers  # the categories of the subset tests
    stack: Integers2D  # the nodes that are not searched yet; at first the root
    candidates: Floats2D  # each column's best test, at the last node that was searched


@lean_kernel
def grow(
    table: Ranked,
    room: NodeRows,
    policy: Policy,
    work: Workspace,
    spare: Spare,
    out: Output,
    most_rows: int,
    budget: int,
) -> tuple[int, int, int, int]:
    """Grow from the root, whose rows come first in `room`. Counts the records, members and stacked nodes.

    It stops at a node of over `most_rows` rows, or once `budget` rows have been searched. That is what spreads the
    work over threads, and lets Ctrl-C through. It also stops when `out` is full, or `room` is. The last number is the
    room that was lacking, or 0.
    """
    n_nodes = 1
    n_members = np.int64(0)
    n_stacked = 1
    while n_stacked:
        top = out.stack[n_stacked - 1]
        start = top[START]
        n_rows = top[STOP] - start
        is_full = n_nodes + len(spare.size) > len(out.records) or n_members + table.n_bins > len(out.members)
        # The root is always searched, so every call makes progress.
        if top[NODE] and (n_rows > most_rows or budget < 0 or is_full):
            break
        n_stacked -= 1
        budget -= n_rows
        index = room.index[start:]
        weight = room.weight[start:]
        rows = NodeRows(index[:n_rows], weight[:n_rows], room.entries, top[DEPTH], top[SEED], room.first_entry + start)
        record = out.records[top[NODE]]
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
        score_columns(table, rows, work, stats, policy, out.candidates)
        column = choose_column(table, stats, policy, out.candidates)
        if column < 0:
            continue

        test = np.int64(THRESHOLD)
        n_branches = np.int64(2)
        low = np.int64(out.candidates[column, LOW])
        if not table.nominal[column]:
            # Only ranks are known here. The caller places a threshold between their values.
            record[LOW_RANK] = low
            record[HIGH_RANK] = out.candidates[column, HIGH]
        elif policy.nominal_test == EACH:
            test = EACH
            n_branches = table.n_values[column]
        else:
            test = SUBSET
            record[FIRST_MEMBER] = n_members
            record[N_MEMBERS] = low
            subset = work.members[table.first_bin[column] :][:low]
            _list_members(subset, spare.outside[: table.n_values[column]], out.members[n_members:])
            n_members += low
        on_missing = np.int64(BLEND)
        if policy.missing_branch and table.has_missing[column]:
            on_missing = n_branches
            n_branches += 1
        record[ON_MISSING] = on_missing
        record[TEST] = test
        record[COLUMN] = column
        record[FIRST_CHILD] = n_nodes
        record[N_CHILDREN] = n_branches

        assign_branches(table, rows, column, test, low, on_missing, spare)
        lacking = place_rows(rows.weight, n_branches, spare) - len(index)
        if lacking > 0:
            return n_nodes, n_members, n_stacked + 1, lacking
        move_rows(index, weight, n_rows, n_branches, spare)
        if n_branches > 2:
            spread_entries(room.entries, rows.first_entry, n_rows, n_branches, spare)
        elif len(room.entries):
            halve_entries(room.entries, rows.first_entry, n_rows, spare)
        # The last child is on top, so the node in hand always has the free places after it.
        for branch in range(n_branches):
            for field in range(len(record)):
                out.records[n_nodes, field] = 0.0
            if spare.start[branch + 1] > spare.start[branch]:  # A category without rows stays an empty leaf.
                child = out.stack[n_stacked]
                child[NODE] = n_nodes
                child[START] = start + spare.start[branch]
                child[STOP] = start + spare.start[branch + 1]
                child[DEPTH] = rows.depth + 1
                child[SEED] = next_seed(rows.seed, branch + 1)
                n_stacked += 1
            n_nodes += 1
    return n_nodes, n_members, n_stacked, 0


@step
def _list_members(subset: np.ndarray, outside: np.ndarray, members: np.ndarray) -> None:
    """Marking the members and reading the marks back lists them in ascending order, as routing needs."""
    for value in range(len(outside)):
        outside[value] = 1
    for i in range(len(subset)):
        outside[subset[i]] = 0
    n_listed = 0
    for value in range(len(outside)):
        if not outside[value]:
            members[n_listed] = value
            n_listed += 1
