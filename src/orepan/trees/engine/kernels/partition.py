"""Send a node's rows down its branches, keeping every sorted column in order."""

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import allocating, inline, step
from orepan.trees.engine.kernels.choose import next_seed
from orepan.trees.engine.kernels.layout import BLEND, EACH, MISSING_RANK, POSITION, THRESHOLD, NodeRows, Ranked


@inline
def assign_branches(
    table: Ranked,
    rows: NodeRows,
    column: int,
    test: int,
    low: int,
    outside: np.ndarray,
    on_missing: int,
    branch: np.ndarray,
) -> None:
    """Write each row's branch, or `on_missing`. For a subset, `outside` is 0 at its members and 1 elsewhere."""
    slot = table.slot[column]
    if not table.counted[column]:
        for entry in rows.entries[slot, : len(rows.index)]:
            rank = entry >> 32
            branch[entry & POSITION] = on_missing if rank == MISSING_RANK else rank > low
        return
    for i in range(len(rows.index)):
        rank = table.bins[rows.index[i], slot] - table.first_bin[column]
        if rank == table.n_values[column]:
            branch[i] = on_missing
        elif test == THRESHOLD:
            branch[i] = rank > low
        elif test == EACH:
            branch[i] = rank
        else:
            branch[i] = outside[rank]


@allocating
def _empty_child(rows: NodeRows, n_rows: int, branch: int, inherits: bool) -> NodeRows:
    """Room for the rows of one branch. A child that `inherits` takes over its parent's entries."""
    n_sorted = len(rows.entries)
    entries = rows.entries if inherits or not n_sorted else np.empty((n_sorted, n_rows + 1), np.int64)
    seed = next_seed(rows.seed, branch + 1)
    return NodeRows(np.empty(n_rows, np.uint32), np.empty(n_rows), entries, rows.depth + 1, seed)


@allocating
def halve(
    rows: NodeRows, branch: np.ndarray, place: np.ndarray, size: np.ndarray, share: np.ndarray
) -> tuple[NodeRows, NodeRows]:
    """`partition` for two branches, which both have rows. `size` and `share` are room for three numbers."""
    for b in range(3):
        size[b] = 0
        share[b] = 0.0
    n_unknown = _place_rows(rows.weight, branch, size, share, place)
    # The larger child writes over its parent's entries, unless they are the caller's or mostly idle by now.
    larger = np.int64(size[1] > size[0])
    reused = rows.depth > 0 and 2 * (size[larger] + n_unknown) > rows.entries.shape[1]
    left = _empty_child(rows, size[0] + n_unknown, np.int64(0), reused and larger == 0)
    right = _empty_child(rows, size[1] + n_unknown, np.int64(1), reused and larger == 1)
    _fill_halves(rows, branch, place, share, left, right)
    return left, right


@allocating
def partition(rows: NodeRows, branch: np.ndarray, n_branches: int, place: np.ndarray) -> list[NodeRows]:
    """Each branch's rows. Unknown ones go down every branch that has rows, with its share of the weight."""
    size = integers(n_branches + 1)
    share = floats(n_branches + 1)
    n_unknown = _place_rows(rows.weight, branch, size, share, place)
    children = [
        _empty_child(rows, size[b] + n_unknown if size[b] else 0, b, np.bool_(False)) for b in range(n_branches)
    ]

    # Spread each sorted column over one buffer, then copy its runs out.
    start = integers(n_branches + 1)
    cursor = integers(n_branches)
    for b in range(n_branches):
        start[b + 1] = start[b] + len(children[b].index)
    buffer = integers(start[n_branches])
    for slot in range(len(rows.entries)):
        _spread(rows.entries[slot, : len(rows.index)], branch, place, start, cursor, buffer)
        for b in range(n_branches):
            entries = children[b].entries
            for i in range(start[b + 1] - start[b]):
                entries[slot, i] = buffer[start[b] + i]
    # The buffer is free again, and now lists each child's known rows by their place in the parent.
    unknown_rows = integers(n_unknown)
    for i in range(len(rows.index)):
        if branch[i] == BLEND:
            unknown_rows[place[i]] = i
        else:
            buffer[start[branch[i]] + place[i]] = i
    for b in range(n_branches):
        index = children[b].index
        weight = children[b].weight
        for i in range(len(index)):
            source = unknown_rows[i] if i < n_unknown else buffer[start[b] + i]
            index[i] = rows.index[source]
            weight[i] = rows.weight[source] * (share[b] if i < n_unknown else 1.0)
    return children


@inline
def _place_rows(weight: np.ndarray, branch: np.ndarray, size: np.ndarray, share: np.ndarray, place: np.ndarray) -> int:
    """Number the rows within their branches, and return how many are unknown.

    The unknown rows come first, so that a row has the same place in every child that it reaches.
    """
    for i in range(len(weight)):  # BLEND indexes the spare last element of `size` and `share`.
        place[i] = size[branch[i]]
        size[branch[i]] += 1
        share[branch[i]] += weight[i]
    n_unknown = size[BLEND]
    known = 0.0
    if n_unknown:
        for i in range(len(weight)):
            place[i] += 0 if branch[i] == BLEND else n_unknown
        for b in range(len(share) - 1):
            known += share[b]
        for b in range(len(share) - 1):
            share[b] /= known
    return n_unknown


@inline
def _fill_halves(
    rows: NodeRows, branch: np.ndarray, place: np.ndarray, share: np.ndarray, left: NodeRows, right: NodeRows
) -> None:
    for i in range(len(rows.index)):
        at = place[i]
        # All that an entry needs, in one look: its new place, and a bit for each side. BLEND sets both.
        place[i] = at << 2 | (branch[i] != 0) << 1 | (branch[i] != 1)
        if branch[i] == BLEND:
            left.index[at] = right.index[at] = rows.index[i]
            left.weight[at] = rows.weight[i] * share[0]
            right.weight[at] = rows.weight[i] * share[1]
        else:
            index, weight = (right.index, right.weight) if branch[i] else (left.index, left.weight)
            index[at] = rows.index[i]
            weight[at] = rows.weight[i]
    # Write each entry to both sides and advance only where it belongs: no jump to mispredict.
    # A side that shares its parent's entries is safe, as its writes never get ahead of the reads.
    for slot in range(len(rows.entries)):
        source = rows.entries[slot]
        to_left = left.entries[slot]
        to_right = right.entries[slot]
        n_left = n_right = np.uint64(0)
        for i in range(len(rows.index)):
            row = source[i] & POSITION
            packed = np.int64(place[row])
            to_left[n_left] = to_right[n_right] = source[i] - row + (packed >> 2)
            n_left += np.uint64(packed & 1)
            n_right += np.uint64((packed >> 1) & 1)


@step
def _spread(
    entries: np.ndarray,
    branch: np.ndarray,
    place: np.ndarray,
    start: np.ndarray,
    cursor: np.ndarray,
    buffer: np.ndarray,
) -> None:
    """Copy each entry, with its new place, to the run in `buffer` of every child that it reaches."""
    for b in range(len(cursor)):
        cursor[b] = start[b]
    for entry in entries:
        row = entry & POSITION
        reached = range(len(cursor)) if branch[row] == BLEND else range(branch[row], branch[row] + 1)
        for b in reached:
            if start[b + 1] > start[b]:
                buffer[cursor[b]] = entry - row + place[row]
                cursor[b] += 1
