"""The best threshold on a sorted column, at constant cost for each row.

A block of rows goes through several short loops. In one long loop, the waits for memory would not overlap, and
the logarithms would not vectorise.
"""

from typing import NamedTuple

import numpy as np

from orepan._jit import inline, step
from orepan.trees.engine.kernels.impurity import least_side, purity, term, xlogx, xlogx_in_place
from orepan.trees.engine.kernels.layout import BLOCK, MISSING_RANK, POSITION, Block, Cut, Policy, Search, Tally

# The fields of `Block.best`. A score must exceed the first where no cut is allowed, and the second where one is.
# They are looked up in memory, so that the only jump in a scan is the rare one to a better cut.
NEVER, BAR, SCORE, PLACE, ON_LEFT = range(5)


class _Scan(NamedTuple):
    known: float
    least: float  # on each side
    margin: float


@step
def scan_sorted(entries: np.ndarray, weight: np.ndarray, tally: Tally, search: Search, policy: Policy) -> Cut:
    label = tally.label
    right = tally.known
    table = tally.xlogx
    block = tally.block
    best = tally.block.best
    amount = weight if search.channels > 1 else tally.amount

    for channel in range(search.channels):
        right[channel] = tally.total[channel]
    n = len(weight)
    known = search.weight
    while n > 0 and entries[n - 1] >> 32 == MISSING_RANK:
        n -= 1
        row = entries[n] & POSITION
        right[label[row]] -= amount[row]
        known -= weight[row]

    terms = 0.0
    for channel in range(search.channels):
        tally.left[channel] = 0.0
        tally.terms[channel] = term(right[channel], policy.entropy, table)
        terms += tally.terms[channel]

    scan = _Scan(known, least_side(policy, known, False), search.margin)
    sums = (0.0, 0.0, terms, np.int64(0))
    best[NEVER] = np.inf
    best[BAR] = -np.inf
    best[SCORE] = -np.inf
    best[PLACE] = 0.0
    best[ON_LEFT] = 0.0
    for start in range(0, n - 1, BLOCK):
        size = min(BLOCK, n - 1 - start)
        for i in range(size):
            row = entries[np.uint64(start + i)] & POSITION
            block.label[i] = label[row]
            block.amount[i] = amount[row]
            block.weight[i] = weight[row]
        if policy.entropy:
            sums = _by_entropy(entries, start, size, tally, scan, sums)
        else:
            sums = _by_squares(entries, start, size, tally, scan, sums)

    at = np.int64(best[PLACE])
    gain = best[SCORE] - purity(terms, known, policy.entropy, table)
    branches = xlogx(best[ON_LEFT], table) + xlogx(known - best[ON_LEFT], table) if policy.gain_ratio else 0.0
    return Cut(gain, float(sums[3]), entries[at] >> 32, entries[at + 1] >> 32, known, branches)


# The weight on the left, the terms of the left and the right side, and the cuts tried.
Sums = tuple[float, float, float, int]


@inline
def _by_squares(entries: np.ndarray, start: int, size: int, tally: Tally, scan: _Scan, sums: Sums) -> Sums:
    (on_left, sum_left, sum_right, tried), block = sums, tally.block
    for i in range(size):
        own = block.label[i]
        moved = block.amount[i]
        before = tally.left[own]
        after = tally.left[own] = before + moved
        on_left += block.weight[i]
        on_right = scan.known - on_left
        sum_left += moved * (before + after)
        sum_right -= moved * (2.0 * tally.known[own] - (before + after))
        allowed = _may_cut(entries, start + i, on_left, scan)
        tried += allowed
        if sum_left * on_right + sum_right * on_left > block.best[allowed] * abs(on_left * on_right):
            _keep(block, sum_left / on_left + sum_right / on_right, start + i, on_left, scan)
    return on_left, sum_left, sum_right, tried


@inline
def _by_entropy(entries: np.ndarray, start: int, size: int, tally: Tally, scan: _Scan, sums: Sums) -> Sums:
    """The terms of both sides are summed as one."""
    (on_left, _, terms, tried), block, sides = sums, tally.block, tally.block.sides
    for i in range(size):
        own = block.label[i]
        at = 4 * (i & BLOCK - 1)
        on_left += block.amount[i]
        after = tally.left[own] = tally.left[own] + block.amount[i]
        sides[at] = after
        sides[at + 1] = tally.known[own] - after
        sides[at + 2] = on_left
        sides[at + 3] = scan.known - on_left
        block.weight[i] = on_left
    xlogx_in_place(sides[: 4 * size + 7 & -8])
    for i in range(size):
        own = block.label[i]
        at = 4 * (i & BLOCK - 1)
        both = sides[at] + sides[at + 1]
        terms += both - tally.terms[own]
        tally.terms[own] = both
        score = terms - (sides[at + 2] + sides[at + 3])
        allowed = _may_cut(entries, start + i, block.weight[i], scan)
        tried += allowed
        if score > block.best[allowed]:
            _keep(block, score, start + i, block.weight[i], scan)
    return on_left, 0.0, terms, tried


@inline
def _may_cut(entries: np.ndarray, at: int, on_left: float, scan: _Scan) -> int:
    differ = (entries[np.uint64(at)] ^ entries[np.uint64(at + 1)]) > POSITION
    return np.int64(differ & (min(on_left, scan.known - on_left) >= scan.least))


@inline
def _keep(block: Block, score: float, at: int, on_left: float, scan: _Scan) -> None:
    block.best[BAR] = score + scan.margin
    block.best[SCORE] = score
    block.best[PLACE] = at
    block.best[ON_LEFT] = on_left
