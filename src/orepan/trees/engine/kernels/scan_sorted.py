"""The best threshold on a sorted column, at constant cost for each row.

A block of rows goes through several short loops. In one long loop, the waits for memory would not overlap, and
the logarithms would not vectorise.
"""

from typing import NamedTuple

import numpy as np

from orepan._jit import inline, step
from orepan.trees.engine.kernels.impurity import least_side, purity, term, xlogx, xlogx_in_place
from orepan.trees.engine.kernels.layout import BLOCK, MISSING_RANK, POSITION, Block, Cut, NodeStats, Policy, Workspace

# The fields of `Block.best`. A score must exceed the first where no cut is allowed, and the second where one is.
# They are looked up in memory, so that the only jump in a scan is the rare one to a better cut.
NEVER, BAR, SCORE, PLACE, ON_LEFT = range(5)


class _Scan(NamedTuple):
    known: float
    least: float  # on each side
    margin: float


@step
def scan_sorted(entries: np.ndarray, weight: np.ndarray, work: Workspace, stats: NodeStats, policy: Policy) -> Cut:
    """Move the rows from right to left in the order of their values, and score each cut on the way."""
    label = work.label
    known_total = work.known
    lookup = work.xlogx
    block = work.block
    best = work.block.best
    # A node that is searched has two classes at least, so one channel means regression.
    amount = weight if stats.channels > 1 else work.amount

    for channel in range(stats.channels):
        known_total[channel] = work.total[channel]
    # Rows that lack the column come last, and take no part in the gain.
    n_known = len(weight)
    known = stats.weight
    while n_known > 0 and entries[n_known - 1] >> 32 == MISSING_RANK:
        n_known -= 1
        row = entries[n_known] & POSITION
        known_total[label[row]] -= amount[row]
        known -= weight[row]

    terms = 0.0
    for channel in range(stats.channels):
        work.left[channel] = 0.0
        work.terms[channel] = term(known_total[channel], policy.entropy, lookup)
        terms += work.terms[channel]

    scan = _Scan(known, least_side(policy, known, False), stats.margin)
    sums = (0.0, 0.0, terms, np.int64(0))  # A bare 0 would be a literal type, and compile the scans twice.
    best[NEVER] = np.inf
    best[BAR] = -np.inf
    best[SCORE] = -np.inf
    best[PLACE] = 0.0
    best[ON_LEFT] = 0.0
    # No cut follows the last row, so it never moves.
    for start in range(0, n_known - 1, BLOCK):
        size = min(BLOCK, n_known - 1 - start)
        for i in range(size):
            row = entries[np.uint64(start + i)] & POSITION
            block.label[i] = label[row]
            block.amount[i] = amount[row]
            block.weight[i] = weight[row]
        if policy.entropy:
            sums = _by_entropy(entries, start, size, work, scan, sums)
        else:
            sums = _by_squares(entries, start, size, work, scan, sums)

    at = np.int64(best[PLACE])
    gain = best[SCORE] - purity(terms, known, policy.entropy, lookup)
    branches = xlogx(best[ON_LEFT], lookup) + xlogx(known - best[ON_LEFT], lookup) if policy.gain_ratio else 0.0
    _, _, _, tried = sums
    low_rank = entries[at] >> 32
    high_rank = entries[at + 1] >> 32
    return Cut(gain, float(tried), low_rank, high_rank, known, branches)


# The weight on the left, the terms of the left and the right side, and the cuts tried.
Sums = tuple[float, float, float, int]


@inline
def _by_squares(entries: np.ndarray, start: int, size: int, work: Workspace, scan: _Scan, sums: Sums) -> Sums:
    """Scan one block by Gini index or squared error."""
    on_left, sum_left, sum_right, tried = sums
    block = work.block
    for i in range(size):
        channel = block.label[i]
        moved = block.amount[i]
        before = work.left[channel]
        after = work.left[channel] = before + moved
        on_left += block.weight[i]
        on_right = scan.known - on_left
        # One channel changes, and after^2 - before^2 = moved * (before + after). Likewise on the right.
        sum_left += moved * (before + after)
        sum_right -= moved * (2.0 * work.known[channel] - (before + after))
        allowed = _may_cut(entries, start + i, on_left, scan)
        tried += allowed
        # The score is compared with both sides multiplied by its denominators, so only a better cut divides.
        if sum_left * on_right + sum_right * on_left > block.best[allowed] * abs(on_left * on_right):
            _keep_as_best(block, sum_left / on_left + sum_right / on_right, start + i, on_left, scan)
    return on_left, sum_left, sum_right, tried


@inline
def _by_entropy(entries: np.ndarray, start: int, size: int, work: Workspace, scan: _Scan, sums: Sums) -> Sums:
    """Scan one block by entropy. The terms of both sides are summed as one."""
    on_left, _, terms, tried = sums
    block = work.block
    sides = block.sides
    # First gather the four numbers whose x log x each cut needs. The mask changes no index: it shows the
    # compiler that none is negative.
    for i in range(size):
        channel = block.label[i]
        at = 4 * (i & (BLOCK - 1))
        on_left += block.amount[i]
        after = work.left[channel] = work.left[channel] + block.amount[i]
        sides[at] = after
        sides[at + 1] = work.known[channel] - after
        sides[at + 2] = on_left
        sides[at + 3] = scan.known - on_left
        block.weight[i] = on_left  # `sides` is about to be overwritten, and the last loop needs this.
    padded = (4 * size + 7) & -8  # up to a multiple of eight, for whole vectors
    xlogx_in_place(sides[:padded])
    for i in range(size):
        channel = block.label[i]
        at = 4 * (i & (BLOCK - 1))
        both = sides[at] + sides[at + 1]
        terms += both - work.terms[channel]
        work.terms[channel] = both
        score = terms - (sides[at + 2] + sides[at + 3])
        allowed = _may_cut(entries, start + i, block.weight[i], scan)
        tried += allowed
        if score > block.best[allowed]:
            _keep_as_best(block, score, start + i, block.weight[i], scan)
    return on_left, 0.0, terms, tried


@inline
def _may_cut(entries: np.ndarray, at: int, on_left: float, scan: _Scan) -> int:
    """1 if a cut may follow the entry `at`, else 0: an index into `Block.best`."""
    # Ranks are the high bits. `&` stands for `and`, which would be a jump.
    ranks_differ = (entries[np.uint64(at)] ^ entries[np.uint64(at + 1)]) > POSITION
    return np.int64(ranks_differ & (min(on_left, scan.known - on_left) >= scan.least))


@inline
def _keep_as_best(block: Block, score: float, at: int, on_left: float, scan: _Scan) -> None:
    block.best[BAR] = score + scan.margin
    block.best[SCORE] = score
    block.best[PLACE] = at
    block.best[ON_LEFT] = on_left
