"""Send a node's rows down its branches, in place, keeping every sorted column in order.

The children take their parent's places, one after another. A row whose branch is BLEND goes to every child that has
rows, with that child's share of its weight, so then they reach beyond the parent's end.
"""

import numpy as np

from orepan._jit import inline, step
from orepan.trees.engine.kernels.layout import BLEND, EACH, MISSING_RANK, POSITION, THRESHOLD, NodeRows, Ranked, Spare


@inline
def assign_branches(
    table: Ranked, rows: NodeRows, column: int, test: int, low: int, on_missing: int, spare: Spare
) -> None:
    """Write each row's branch, or `on_missing`."""
    branch = spare.branch
    slot = table.slot[column]
    if not table.counted[column]:
        entries = rows.entries[slot, rows.first_entry :]
        for i in range(len(rows.index)):
            rank = entries[i] >> 32
            branch[entries[i] & POSITION] = on_missing if rank == MISSING_RANK else rank > low
        return
    first_bin = table.first_bin[column]
    n_values = table.n_values[column]
    for i in range(len(rows.index)):
        rank = table.bins[rows.index[i], slot] - first_bin
        if rank == n_values:
            branch[i] = on_missing
        elif test == THRESHOLD:
            branch[i] = rank > low
        elif test == EACH:
            branch[i] = rank
        else:
            branch[i] = spare.outside[rank]


@inline
def place_rows(weight: np.ndarray, n_branches: int, spare: Spare) -> int:
    """Number the rows within their branches, write where each child starts, and return where the last one ends.

    The unknown rows come first, so that a row has the same place in every child that it reaches.
    """
    branch = spare.branch
    place = spare.place
    size = spare.size[: n_branches + 1]  # BLEND indexes the last element.
    share = spare.share[: n_branches + 1]
    for b in range(n_branches + 1):
        size[b] = 0
        share[b] = 0.0
    for i in range(len(weight)):
        place[i] = size[branch[i]]
        size[branch[i]] += 1
    n_unknown = size[BLEND]
    if n_unknown:
        for i in range(len(weight)):
            share[branch[i]] += weight[i]
            place[i] += 0 if branch[i] == BLEND else n_unknown
        known = 0.0
        for b in range(n_branches):
            known += share[b]
        for b in range(n_branches):
            share[b] /= known
    for b in range(n_branches):
        spare.start[b + 1] = spare.start[b] + (size[b] + n_unknown if size[b] else 0)
    return spare.start[n_branches]


@inline
def move_rows(index: np.ndarray, weight: np.ndarray, n_rows: int, n_branches: int, spare: Spare) -> None:
    """The first `n_rows` of `index` and `weight` are the parent's."""
    start = spare.start
    for i in range(n_rows):
        branch = spare.branch[i]
        if branch != BLEND:
            to = np.uint64(start[np.uint64(branch)] + spare.place[i])
            spare.index[to] = index[i]
            spare.weight[to] = weight[i]
            continue
        for b in range(n_branches):
            if start[b + 1] > start[b]:
                spare.index[start[b] + spare.place[i]] = index[i]
                spare.weight[start[b] + spare.place[i]] = weight[i] * spare.share[b]
    for i in range(start[n_branches]):
        index[i] = spare.index[i]
        weight[i] = spare.weight[i]


@step
def halve_entries(entries: np.ndarray, first: int, n_rows: int, spare: Spare) -> None:
    """`spread_entries` for two branches, which both have rows."""
    place = spare.place
    to_right = spare.entries
    for i in range(n_rows):
        # All that an entry needs, in one look: its new place, and a bit for each side. BLEND sets both.
        place[i] = place[i] << 2 | (spare.branch[i] != 0) << 1 | (spare.branch[i] != 1)
    for slot in range(len(entries)):
        line = entries[slot, first:]
        n_left = n_right = np.uint64(0)
        # Write each entry to both sides and advance only where it belongs: no jump to mispredict.
        # The left side's writes never get ahead of the reads.
        for i in range(n_rows):
            row = line[i] & POSITION
            packed = np.int64(place[row])
            line[n_left] = to_right[n_right] = line[i] - row + (packed >> 2)
            n_left += np.uint64(packed & 1)
            n_right += np.uint64((packed >> 1) & 1)
        after_left = line[n_left:]
        for i in range(np.int64(n_right)):
            after_left[i] = to_right[i]


@step
def spread_entries(entries: np.ndarray, first: int, n_rows: int, n_branches: int, spare: Spare) -> None:
    """Copy each entry, with its new place, to every child that it reaches."""
    start = spare.start
    cursor = spare.size
    for slot in range(len(entries)):
        line = entries[slot, first:]
        for b in range(n_branches):
            cursor[b] = start[b]
        for i in range(n_rows):
            row = line[i] & POSITION
            branch = spare.branch[row]
            for b in range(max(branch, 0), n_branches if branch == BLEND else branch + 1):
                if start[b + 1] > start[b]:
                    spare.entries[cursor[b]] = line[i] - row + spare.place[row]
                    cursor[b] += 1
        for i in range(start[n_branches]):
            line[i] = spare.entries[i]
