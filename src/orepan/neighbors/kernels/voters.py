"""Find the voters of many queries: the nearest rows up to a weight of k, and all that are tied with the last.

A query's *home* is the block of rows that it lies in. Queries of one home need much the same blocks, so they walk the
tree as a *group*: a block is read into the cache once, and scanned for each query that it could hold a voter of.
The order of the walk depends only on the home, so no result depends on which queries are asked together.
"""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, Singles2D, floats, integers
from orepan._jit import allocating, inline, kernel, step
from orepan.neighbors.kernels.box_tree import BoxTree, new_workspace
from orepan.neighbors.kernels.distance import measure
from orepan.neighbors.kernels.projection import project, projected_bound
from orepan.neighbors.kernels.simd import (
    BLOCK_BITS,
    BLOCK_SIZE,
    POSITION_MASK,
    VISITED,
    key_of,
    least_key,
    scan_boxes,
    scan_projections,
)

WEIGHT_TOLERANCE = 1e-9  # absolute, as weights are counts of rows
_GROUP_SIZE = 32  # at most, so that their projections and a block fit in the first cache
_ROOM_FOR_TIES = 16  # at first
_NO_BLOCK = -1


class Queries(NamedTuple):
    """Each array has a line for each query."""

    points: Floats2D
    projections: Singles2D
    penalty: Floats
    norm: Floats
    home: Integers


class Group(NamedTuple):
    """The state of one group's search. Its queries are its *members*."""

    count: np.ndarray  # for each member: how many voters it has so far
    radius: np.ndarray  # for each member: the measure of its last voter, or infinity while they weigh less than k
    limit: np.ndarray  # for each member: the largest key that can be within its radius
    rows: np.ndarray  # members x room, flat: the voters, nearest first
    measures: np.ndarray  # likewise
    active: np.ndarray  # levels x members, flat: those that need the current block on each level
    n_active: np.ndarray  # for each level
    keys: np.ndarray  # (levels x members) x positions: each member's scan of the current block on each level
    centre: np.ndarray  # of the home
    centre_keys: (
        np.ndarray
    )  # levels x positions: the boxes that are still to be visited, by their distance from the centre


@kernel
def locate(tree: BoxTree, queries: Queries) -> None:
    """Fill in the other arrays from the `points`."""
    workspace = new_workspace(tree)
    keys = workspace.keys[0]
    for i in range(len(queries.points)):
        projection = queries.projections[i]
        penalty, norm = project(tree.arrays, tree.projector, queries.points[i], workspace.sums, projection)
        block = 0
        for level in range(len(tree.level_start), 0, -1):
            node = tree.level_start[level - 1] + block
            scan_boxes(tree.low[node], tree.high[node], projection, keys, VISITED, tree.arrays.power)
            block = block * BLOCK_SIZE + (least_key(keys) & POSITION_MASK)
        queries.penalty[i] = penalty
        queries.norm[i] = norm
        queries.home[i] = block


@allocating
def new_group(tree: BoxTree, n_voters: int) -> Group:
    workspace = new_workspace(tree)
    n_levels = len(workspace.keys)
    room = n_voters + _ROOM_FOR_TIES
    return Group(
        integers(_GROUP_SIZE),
        floats(_GROUP_SIZE),
        integers(_GROUP_SIZE),
        integers(_GROUP_SIZE * room),
        floats(_GROUP_SIZE * room),
        integers(n_levels * _GROUP_SIZE),
        integers(n_levels),
        np.zeros((n_levels * _GROUP_SIZE, BLOCK_SIZE), np.int32),
        workspace.projection,
        workspace.keys,
    )


@inline
def room_of(group: Group) -> int:
    """How many voters each member can hold."""
    return len(group.rows) // _GROUP_SIZE


@inline
def size_of_first_group(queries: Queries, order: np.ndarray) -> int:
    """Among the queries in `order`, which is sorted by home."""
    n = 1
    while n < min(len(order), _GROUP_SIZE) and queries.home[order[n]] == queries.home[order[0]]:
        n += 1
    return n


@step
def find_voters(tree: BoxTree, weight: np.ndarray, k: int, queries: Queries, members: np.ndarray, group: Group) -> bool:
    """Write the voters of the `members` into the `group`. Returns False if it has too little room for them.

    It is branch and bound: the home first, and then depth first, from the box that is nearest to the home.
    """
    home = queries.home[members[0]]
    top = len(tree.level_start)
    for member in range(len(members)):
        group.count[member] = 0
        group.radius[member] = np.inf
        group.limit[member] = key_of(projected_bound(tree.arrays, np.inf, 0.0))
        group.active[member] = member
        group.active[top * _GROUP_SIZE + member] = member
    group.n_active[0] = len(members)
    group.n_active[top] = len(members)
    for j in range(tree.low.shape[1]):
        box = (home >> BLOCK_BITS, j, home & POSITION_MASK)
        group.centre[j] = (tree.low[box] + tree.high[box]) / 2
    block = home
    while _scan_rows(tree, weight, k, queries, members, group, block):
        block = _next_block(tree, queries, members, group, block)
        if block == _NO_BLOCK:
            return True
    return False


@inline
def _next_block(tree: BoxTree, queries: Queries, members: np.ndarray, group: Group, previous: int) -> int:
    """Walk on to the next block of rows that a member needs. After the home, the walk starts at the root."""
    home = queries.home[members[0]]
    top = len(tree.level_start)
    descending = previous == home
    level = top if descending else 1
    block = 0 if descending else previous >> BLOCK_BITS
    while level <= top:
        if descending:
            _scan_boxes(tree, queries, members, group, level, block)
        key = least_key(group.centre_keys[level])
        descending = False
        if key == VISITED:
            level += 1
            block >>= BLOCK_BITS
            continue
        position = key & POSITION_MASK
        group.centre_keys[level, position] = VISITED
        child = block * BLOCK_SIZE + position
        if not _activate(group, level, position):
            continue
        if level > 1:
            level -= 1
            block = child
            descending = True
        elif child != home:
            return child
    return _NO_BLOCK


@inline
def _scan_boxes(tree: BoxTree, queries: Queries, members: np.ndarray, group: Group, level: int, block: int) -> None:
    """Scan a block of boxes for each active member, and queue the boxes that any of them needs."""
    node = tree.level_start[level - 1] + block
    low = tree.low[node]
    high = tree.high[node]
    queue = group.centre_keys[level]
    from_centre = group.centre_keys[0]  # Level 0 has no boxes, so its line is free.
    scan_boxes(low, high, group.centre, from_centre, VISITED, tree.arrays.power)
    for position in range(BLOCK_SIZE):
        queue[position] = VISITED
    for i in range(group.n_active[level]):
        member = group.active[level * _GROUP_SIZE + i]
        keys = group.keys[level * _GROUP_SIZE + member]
        limit = np.int32(group.limit[member])
        scan_boxes(low, high, queries.projections[members[member]], keys, limit, tree.arrays.power)
        for position in range(BLOCK_SIZE):
            # Both are read first, so that the loop has no branch, and vectorises.
            queued = queue[position]
            key = from_centre[position]
            queue[position] = key if keys[position] <= limit else queued


@inline
def _activate(group: Group, level: int, position: int) -> int:
    """On the level below, make active the members that still need the box at `position`. Returns how many."""
    n = 0
    for i in range(group.n_active[level]):
        member = group.active[level * _GROUP_SIZE + i]
        # Each is written, and only the count depends on the test, which spares a branch that cannot be predicted.
        group.active[(level - 1) * _GROUP_SIZE + n] = member
        n += group.keys[level * _GROUP_SIZE + member, position] <= group.limit[member]
    group.n_active[level - 1] = n
    return n


@inline
def _scan_rows(
    tree: BoxTree, weight: np.ndarray, k: int, queries: Queries, members: np.ndarray, group: Group, block: int
) -> bool:
    """Scan a block of rows for each active member, and measure those that may vote. False if one has no room."""
    arrays = tree.arrays
    projections = tree.projections[block]
    offset = tree.offset[block]
    keys = group.keys[0]
    for i in range(group.n_active[0]):
        member = group.active[i]
        query = members[member]
        scan_projections(projections, offset, queries.projections[query], keys, group.limit[member], arrays.power)
        while True:
            key = least_key(keys)
            if key > group.limit[member]:
                break
            position = key & POSITION_MASK
            keys[position] = VISITED
            row = tree.row[block * BLOCK_SIZE + position]
            to_row = measure(arrays, queries.points[query], tree.points[row])
            if to_row <= group.radius[member]:
                if group.count[member] == room_of(group):
                    return False
                _add_voter(group, member, weight, k, row, to_row)
                bound = projected_bound(arrays, group.radius[member], queries.norm[query])
                group.limit[member] = key_of(bound - queries.penalty[query])
    return True


@inline
def _add_voter(group: Group, member: int, weight: np.ndarray, k: int, row: int, to_row: float) -> None:
    """Insert a row that is within the radius, shrink the radius, and drop the voters that are then beyond it."""
    first = member * room_of(group)
    place = first + group.count[member]
    stop = place + 1
    while place > first and group.measures[place - 1] > to_row:
        group.rows[place] = group.rows[place - 1]
        group.measures[place] = group.measures[place - 1]
        place -= 1
    group.rows[place] = row
    group.measures[place] = to_row

    total_weight = 0.0
    for place in range(first, stop):
        total_weight += weight[group.rows[place]]
        if total_weight >= k - WEIGHT_TOLERANCE:
            group.radius[member] = group.measures[place]
            break
    while group.measures[stop - 1] > group.radius[member]:
        stop -= 1
    group.count[member] = stop - first
