"""Grow QT's candidates: from a seed, add the free row whose farthest member is nearest, while that is within the limit.

Each pair of rows has a *level*, a byte that rises with their measure, so that 64 pairs are compared at once. A row's
level in a candidate is that of its farthest member. The *shell*, the rows of the lowest level, must be next to join.
Their order matters only if two of them rule each other out, and only then are rows measured exactly.
"""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Bytes, Bytes2D, Floats, Floats2D, Integers, floats, integers
from orepan._jit import inline, kernel, step
from orepan.clustering.kernels.bytes import first_position, larger, least, load, store, where_equal
from orepan.neighbors.kernels.distance import MetricArrays, measure, measures_from
from orepan.neighbors.kernels.simd import BLOCK_BITS, BLOCK_SIZE, POSITION_MASK

BEYOND = 255  # the level of a pair that is not within the limit, and of a row that cannot join


class Pairs(NamedTuple):
    arrays: MetricArrays
    points: Floats2D
    weight: Floats
    number: Integers  # for each row; a tie goes to the lower
    levels: Bytes2D  # rows x rows, padded to whole blocks
    ceiling: Floats  # for each level, the largest measure that it holds


class Candidates(NamedTuple):
    """Each array has a line for each seed."""

    joined: Bytes2D  # for each row: the level at which it joined, or BEYOND
    bound: Floats2D  # for each level: the weight of the members before it and of all rows that could still join
    reached: Bytes  # the level up to which the candidate is known; BEYOND if it is whole


class _Growth(NamedTuple):
    """The candidate that is being grown."""

    level: np.ndarray  # for each row; BEYOND once it is a member
    joined: np.ndarray  # as in `Candidates`
    members: np.ndarray  # for each block, a mask
    waiting: np.ndarray  # for each block, the mask of the rows that could still join
    lowest: np.ndarray  # for each block, its lowest level
    shell: np.ndarray  # the rows of the lowest level, and later those of the queue that have joined
    queue: np.ndarray  # the rows of the shell whose order matters
    farthest: np.ndarray  # for each row in the queue, the measure to its farthest member


@kernel
def fill_levels(pairs: Pairs, columns: Floats2D, limit: float, start: int, stop: int, ceiling: Floats) -> None:
    """Write the levels of the rows from `start` to `stop`, and raise `ceiling` to their measures."""
    measures = floats(len(pairs.points))
    unit = max(limit, 1e-300) / (BEYOND - 1)
    for row in range(start, stop):
        measures_from(pairs.arrays, pairs.points[row], columns, np.int64(0), measures)
        measures[row] = 0.0  # A missing cell would put a row at a distance from itself.
        levels = pairs.levels[row]
        for i in range(len(measures)):
            levels[i] = np.int32(min(measures[i] / unit, BEYOND - 1)) if measures[i] <= limit else BEYOND
        for i in range(len(measures)):
            if measures[i] > ceiling[levels[i]]:
                ceiling[levels[i]] = measures[i]


@kernel
def weigh_neighbours(levels: Bytes2D, weight: Floats, rows: Integers, out: Floats) -> None:
    """Add the weight of each of `rows` to all rows within the limit of it."""
    for row in rows:
        from_row = levels[row]
        row_weight = weight[row]
        for i in range(len(out)):
            out[i] += row_weight if from_row[i] < BEYOND else 0.0


@kernel
def forget_rows(candidates: Candidates, seeds: Integers, rows: Integers) -> None:
    """A candidate that loses some `rows` is known only up to the level at which the first of them joined."""
    for seed in seeds:
        reached = candidates.reached[seed]
        if reached:
            for row in rows:
                reached = min(reached, candidates.joined[seed, row])
            candidates.reached[seed] = reached


@kernel
def grow_candidates(pairs: Pairs, closed: Bytes, seeds: Integers, to_beat: float, out: Candidates) -> None:
    """`closed` is 0 for a free row and BEYOND for any other. A candidate stops once its bound is below `to_beat`."""
    level = closed.copy()
    members = integers(len(closed) // BLOCK_SIZE)
    waiting = integers(len(members))
    lowest_in_block = integers(len(members))
    blocks = integers(len(members))  # those that have a waiting row
    shell = integers(len(closed))
    queue = integers(len(closed))
    farthest = floats(len(closed))
    all_checksums = integers((BEYOND + 1) * len(seeds))  # levels x seeds, flat: of the members before that level
    for i, seed in enumerate(seeds):
        growth = _Growth(level, out.joined[seed], members, waiting, lowest_in_block, shell, queue, farthest)
        n_blocks, bound = _start(pairs, closed, seed, growth, blocks)
        weight = _join(pairs, growth, blocks[:n_blocks], seed, np.int64(0))
        while True:
            n_blocks, lowest, ruled_out = _survey(pairs, growth, blocks[:n_blocks])
            bound = weight if lowest == BEYOND else bound - ruled_out
            out.bound[seed, lowest] = bound
            out.reached[seed] = lowest
            checksums = all_checksums[lowest * len(seeds) :]
            checksums[i] = _checksum(growth.members)
            # Before level 0 there is only the seed, which says nothing yet.
            if lowest == BEYOND or (lowest > 0 and (bound < to_beat or _follow_twin(out, seeds, checksums, i))):
                break
            weight += _join_shell(pairs, growth, blocks[:n_blocks], lowest)


@inline
def _checksum(masks: np.ndarray) -> int:
    """It is never 0, which stands for none."""
    total = 0
    for mask in masks:
        total += mask
    return 2 * total + 1


@step
def _follow_twin(candidates: Candidates, seeds: np.ndarray, checksums: np.ndarray, i: int) -> bool:
    """If an earlier seed had the members that `seeds[i]` has now, they go on alike: copy the rest, and return True."""
    seed = seeds[i]
    level = candidates.reached[seed]
    joined = candidates.joined[seed]
    for j in range(i):
        twin = seeds[j]
        theirs = candidates.joined[twin]
        if checksums[j] == checksums[i] and _same_before(joined, theirs, level):
            for row in range(len(joined)):
                joined[row] = joined[row] if joined[row] < level else theirs[row]
            for later in range(level, BEYOND + 1):
                candidates.bound[seed, later] = candidates.bound[twin, later]
            candidates.reached[seed] = candidates.reached[twin]
            return True
    return False


@inline
def _same_before(joined: np.ndarray, others: np.ndarray, level: int) -> bool:
    differ = False
    for row in range(len(joined)):
        differ |= (joined[row] < level) != (others[row] < level)
    return not differ


@inline
def _weigh(weight: np.ndarray, block: int, mask: int) -> float:
    total = 0.0
    while mask:
        total += weight[block * BLOCK_SIZE + first_position(mask)]
        mask &= mask - 1
    return total


@inline
def _start(pairs: Pairs, closed: np.ndarray, seed: int, growth: _Growth, blocks: np.ndarray) -> tuple[int, float]:
    """Let the seed's free neighbours wait, and list their `blocks`. Returns how many those are, and their weight."""
    for row in range(len(growth.joined)):
        growth.joined[row] = BEYOND
    n_blocks = 0
    total = 0.0
    for block in range(len(blocks)):
        levels = larger(load(closed, block), load(pairs.levels[seed], block))
        store(growth.level, block, levels)
        growth.members[block] = 0
        growth.waiting[block] = ~where_equal(levels, BEYOND)
        blocks[n_blocks] = block
        n_blocks += growth.waiting[block] != 0
        total += _weigh(pairs.weight, block, growth.waiting[block])
    return n_blocks, total


@inline
def _join(pairs: Pairs, growth: _Growth, blocks: np.ndarray, row: int, level: int) -> float:
    """Make a row a member, and raise the levels of the waiting rows. Returns its weight."""
    growth.level[row] = BEYOND
    growth.joined[row] = level
    growth.members[row >> BLOCK_BITS] |= 1 << (row & POSITION_MASK)
    from_row = pairs.levels[row]
    for block in blocks:
        store(growth.level, block, larger(load(growth.level, block), load(from_row, block)))
    return pairs.weight[row]


@inline
def _survey(pairs: Pairs, growth: _Growth, blocks: np.ndarray) -> tuple[int, int, float]:
    """Put first the `blocks` that still have waiting rows.

    Returns how many those are, their lowest level, and the weight of the rows that have been ruled out since.
    """
    n_blocks = 0
    lowest = BEYOND
    ruled_out = 0.0
    for block in blocks:
        levels = load(growth.level, block)
        waiting = ~where_equal(levels, BEYOND)
        ruled_out += _weigh(pairs.weight, block, growth.waiting[block] & ~waiting & ~growth.members[block])
        growth.waiting[block] = waiting
        growth.lowest[block] = least(levels)
        lowest = min(lowest, growth.lowest[block])
        blocks[n_blocks] = block
        n_blocks += waiting != 0
    return n_blocks, lowest, ruled_out


@inline
def _find_shell(growth: _Growth, blocks: np.ndarray, level: int) -> int:
    """List the rows of this `level`, and return how many there are."""
    n = 0
    for block in blocks:
        mask = where_equal(load(growth.level, block), level) if growth.lowest[block] == level else 0
        while mask:
            growth.shell[n] = block * BLOCK_SIZE + first_position(mask)
            n += 1
            mask &= mask - 1
    return n


@inline
def _highest_level(levels: np.ndarray, rows: np.ndarray, enough: int) -> int:
    """Among `rows`, or the first that is more than `enough`."""
    highest = 0
    for row in rows:
        highest = max(highest, levels[np.uint64(row)])
        if highest > enough:
            break
    return highest


@inline
def _to_farthest_member(pairs: Pairs, growth: _Growth, row: int, level: int) -> float:
    """The exact measure, for a row of this `level`."""
    farthest = 0.0
    from_row = pairs.levels[row]
    for block, members in enumerate(growth.members):
        mask = members & where_equal(load(from_row, block), level) if members else 0
        while mask:
            member = block * BLOCK_SIZE + first_position(mask)
            farthest = max(farthest, measure(pairs.arrays, pairs.points[row], pairs.points[member]))
            if farthest == pairs.ceiling[level]:
                return farthest
            mask &= mask - 1
    return farthest


@step
def _join_shell(pairs: Pairs, growth: _Growth, blocks: np.ndarray, level: int) -> float:
    """Let the rows of the lowest `level` join, as far as the paper's rule does. Returns the weight that joined."""
    shell = growth.shell[: _find_shell(growth, blocks, level)]
    contested = False
    for row in shell:
        contested = contested or _highest_level(pairs.levels[row], shell, level) > level
    weight = 0.0
    n_queued = 0
    for row in shell:
        # A row that is nearer to all the others than they are to the members joins in any order, and changes nothing.
        if contested and _highest_level(pairs.levels[row], shell, level - 1) >= level:
            growth.queue[n_queued] = row
            n_queued += 1
        else:
            weight += _join(pairs, growth, blocks, row, level)
    return weight + _join_in_turn(pairs, growth, blocks, level, n_queued)


@inline
def _join_in_turn(pairs: Pairs, growth: _Growth, blocks: np.ndarray, level: int, n_queued: int) -> float:
    """The paper's rule, by exact measures, among the rows in the queue. Returns the weight that joined."""
    queue = growth.queue
    for row in queue[:n_queued]:
        growth.farthest[row] = _to_farthest_member(pairs, growth, row, level)
    for place in range(n_queued // 2, 0, -1):
        _sift_down(queue[:n_queued], place - 1, growth.farthest, pairs.number)
    weight = 0.0
    n_newcomers = 0
    while n_queued:
        row = queue[0]
        is_waiting = growth.level[row] == level
        # A row's measure is brought up to date only when its turn comes. If it has grown, the row waits again.
        if not (is_waiting and _has_grown(pairs, growth, row, growth.shell[:n_newcomers])):
            n_queued -= 1
            queue[0] = queue[n_queued]
            if is_waiting:
                weight += _join(pairs, growth, blocks, row, level)
                growth.shell[n_newcomers] = row
                n_newcomers += 1
        _sift_down(queue[:n_queued], np.int64(0), growth.farthest, pairs.number)
    return weight


@inline
def _has_grown(pairs: Pairs, growth: _Growth, row: int, newcomers: np.ndarray) -> bool:
    """Raise the row's `farthest` to its measures from the `newcomers`, and say whether that changed it."""
    level = growth.level[row]
    before = growth.farthest[row]
    if before < pairs.ceiling[level]:
        for newcomer in newcomers:
            if pairs.levels[row, newcomer] == level:
                to_newcomer = measure(pairs.arrays, pairs.points[row], pairs.points[newcomer])
                growth.farthest[row] = max(growth.farthest[row], to_newcomer)
    return growth.farthest[row] > before


@step
def _sift_down(heap: np.ndarray, place: int, key: np.ndarray, number: np.ndarray) -> None:
    """Restore a binary heap of rows, which has the least `key` on top, and of equal keys the lowest `number`."""
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap):
            child += _precedes(heap[child + 1], heap[child], key, number)
        if not _precedes(heap[child], heap[place], key, number):
            return
        heap[place], heap[child] = heap[child], heap[place]
        place = child


@inline
def _precedes(row: int, other: int, key: np.ndarray, number: np.ndarray) -> bool:
    return (key[row] < key[other]) | ((key[row] == key[other]) & (number[row] < number[other]))
