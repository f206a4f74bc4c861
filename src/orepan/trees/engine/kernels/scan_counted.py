"""The best test on a counted column, from the node's histogram.

Indices in the inner loops are cast to unsigned, which spares Numba's check for a negative index.
"""

import numpy as np

from orepan._jit import inline, part, step, summing
from orepan.trees.engine.kernels.impurity import least_side, purity, term, xlogx
from orepan.trees.engine.kernels.layout import EACH, ONE, SMALL, Cut, NodeRows, NodeStats, Policy, Ranked, Workspace

# With more than two classes no single order of categories is sure to hold the best subset. They are
# ordered by their share of each class in turn, for at most this many of the heaviest classes.
MOST_ORDERS = 8
_WIDE = 8  # classes, from which vector sums pay
_MOST_DOUBLINGS = 1000  # keeps the number of subsets a finite float


@inline
def fill_histogram(table: Ranked, rows: NodeRows, work: Workspace, channels: int, first: int, stop: int) -> None:
    """Count a range of the counted columns at once: a row's bins share a cache line, and never hit the same cell."""
    bins = table.bins
    cells = work.cells
    bin_weight = work.bin_weight
    width = np.uint64(channels)
    amounts = rows.weight if table.n_classes else work.amount
    if table.n_classes and len(rows.index) * (stop - first) > 2 * table.n_bins * channels:
        # With many more cells to count than bins, a bin's weight is cheaper as the sum of its classes.
        for i in range(len(rows.index)):
            row = rows.index[i]
            label = np.uint64(work.label[i])
            weight = rows.weight[i]
            for slot in range(np.uint64(first), np.uint64(stop)):
                cells[bins[row, slot] * width + label] += weight
        for bin_ in range(np.uint64(table.n_bins)):
            for channel in range(width):
                bin_weight[bin_] += cells[bin_ * width + channel]
        return
    for i in range(len(rows.index)):
        row = rows.index[i]
        label = np.uint64(work.label[i])
        amount = amounts[i]
        weight = rows.weight[i]
        for slot in range(np.uint64(first), np.uint64(stop)):
            bin_ = bins[row, slot]
            cells[bin_ * width + label] += amount
            bin_weight[bin_] += weight


@part
def scan_counted(table: Ranked, column: int, work: Workspace, stats: NodeStats, policy: Policy) -> Cut:
    """Search one column, and leave its part of the histogram empty for the next node."""
    first = table.first_bin[column]
    channels = stats.channels
    missing = first + table.n_values[column]
    n_present = 0
    # Every bin is written, and the count moves on only past one with rows: no jump to mispredict.
    for bin_ in range(np.uint64(first), np.uint64(missing)):
        work.present[np.uint64(n_present)] = bin_
        n_present += work.bin_weight[bin_] > 0.0
    present = work.present[:n_present]

    known = stats.weight - work.bin_weight[missing]
    terms = 0.0
    for channel in range(channels):
        work.known[channel] = work.total[channel] - work.cells[np.uint64(missing * channels + channel)]
        terms += term(work.known[channel], policy.entropy, work.xlogx)

    if n_present < 2:
        cut = Cut(0.0, 0.0, 0, 0, known, 0.0)
    elif not table.nominal[column]:
        cut = _best_prefix(present, known, least_side(policy, known, False), work, stats, policy)
        low_rank = present[cut.low - 1] - first
        high_rank = present[cut.low] - first
        cut = Cut(cut.gain, cut.tried, low_rank, high_rank, known, cut.branches)
    elif policy.nominal_test == EACH:
        cut = _each_category(present, known, work, stats, policy)
    else:
        cut = _best_subset(present, first, known, work, stats, policy)

    # Clearing only the bins that were used keeps a small node cheap, however many values the column has.
    work.present[n_present] = missing
    for bin_ in work.present[: n_present + 1]:
        work.bin_weight[bin_] = 0.0
        start = np.uint64(bin_ * channels)
        for channel in range(np.uint64(channels)):
            work.cells[start + channel] = 0.0
    # As in C4.5, the gain is measured on the rows that have the column.
    gain = cut.gain - purity(terms, known, policy.entropy, work.xlogx)
    return Cut(gain, cut.tried, cut.low, cut.high, known, cut.branches)


@inline
def _best_prefix(
    order: np.ndarray, known: float, least: float, work: Workspace, stats: NodeStats, policy: Policy
) -> Cut:
    """The best way to send the first `low` bins of `order` left. Its `gain` still includes the parent's purity."""
    cells = work.cells
    left = work.left
    lookup = work.xlogx
    entropy = policy.entropy
    channels = stats.channels
    for channel in range(channels):
        left[channel] = 0.0
    best_score = -np.inf
    best_size = 1
    best_left = 0.0
    tried = 0
    on_left = 0.0
    for i in range(len(order) - 1):
        on_left += work.bin_weight[order[i]]
        start = np.uint64(order[i] * channels)
        sum_left = sum_right = 0.0
        if not entropy and channels >= _WIDE:
            sum_left, sum_right = _add_squares(cells[start : start + np.uint64(channels)], left, work.known)
        else:
            for channel in range(channels):
                amount = left[channel] + cells[start + np.uint64(channel)]
                left[channel] = amount
                sum_left += term(amount, entropy, lookup)
                sum_right += term(work.known[channel] - amount, entropy, lookup)
        on_right = known - on_left
        if on_left >= least and on_right >= least:
            tried += 1
            score = purity(sum_left, on_left, entropy, lookup) + purity(sum_right, on_right, entropy, lookup)
            # The margin gives a tie to the first cut, whatever the rounding.
            if score > best_score + stats.margin:
                best_score = score
                best_size = i + 1
                best_left = on_left
    branches = xlogx(best_left, lookup) + xlogx(known - best_left, lookup) if policy.gain_ratio else 0.0
    return Cut(best_score, float(tried), best_size, 0, known, branches)


@summing
def _add_squares(cells: np.ndarray, left: np.ndarray, known: np.ndarray) -> tuple[float, float]:
    """Move a bin to the left, and return both sides' sums of squares. Their rounding is within the tolerance."""
    sum_left = sum_right = 0.0
    for channel in range(len(cells)):
        left[channel] += cells[channel]
        sum_left += left[channel] ** 2
        sum_right += (known[channel] - left[channel]) ** 2
    return sum_left, sum_right


@step
def _each_category(present: np.ndarray, known: float, work: Workspace, stats: NodeStats, policy: Policy) -> Cut:
    """The test with a branch for each category. C4.5 admits it if two branches reach `min_leaf`."""
    score = branches = 0.0
    n_heavy = 0
    for bin_ in present:
        terms = 0.0
        for channel in range(stats.channels):
            terms += term(work.cells[bin_ * stats.channels + channel], policy.entropy, work.xlogx)
        weight = work.bin_weight[bin_]
        score += purity(terms, weight, policy.entropy, work.xlogx)
        branches += xlogx(weight, work.xlogx)
        n_heavy += weight >= policy.min_leaf - SMALL
    return Cut(score, 1.0 if n_heavy >= 2 else 0.0, 0, 0, known, branches)


@step
def _best_subset(
    present: np.ndarray, first: int, known: float, work: Workspace, stats: NodeStats, policy: Policy
) -> Cut:
    """Leave the lighter side's categories in `work.members`; the heavier side takes all others.

    For two classes, or numbers, the best subset is a prefix of the categories in the order of their class
    share, or mean (Breiman and others 1984).
    """
    n_present = len(present)
    channels = stats.channels
    least = least_side(policy, known, True)
    one_against_rest = policy.nominal_test == ONE
    best = Cut(-np.inf, 0.0, 0, 0, known, 0.0)
    if one_against_rest:
        n_orders = n_present
    elif channels <= 2:
        n_orders = 1
    else:
        n_orders = channels
    for turn in range(n_orders):
        if one_against_rest:
            # Each category in turn comes first, and only the cut after it is tried.
            present[0], present[turn] = present[turn], present[0]
        elif channels <= MOST_ORDERS or _heavier_classes(work.known[:channels], turn) < MOST_ORDERS:
            for bin_ in present:
                work.key[bin_] = work.cells[bin_ * channels + turn] / work.bin_weight[bin_]
            _sort(present, work.key)
        else:
            continue
        cut = _best_prefix(present[: 2 if one_against_rest else n_present], known, least, work, stats, policy)
        if cut.gain > best.gain + stats.margin:
            on_left = 0.0
            for bin_ in present[: cut.low]:
                on_left += work.bin_weight[bin_]
            first_is_lighter = 2.0 * on_left <= known + SMALL
            side = present[: cut.low] if one_against_rest or first_is_lighter else present[cut.low :]
            for i in range(len(side)):
                work.members[first + i] = side[i] - first
            # The order finds the best of all subsets, so the search is charged for all of them.
            offered = float(n_present) if one_against_rest else 2.0 ** min(n_present - 1, _MOST_DOUBLINGS) - 1.0
            best = Cut(cut.gain, offered, len(side), n_present, known, cut.branches)
    return best


@step
def _heavier_classes(weights: np.ndarray, channel: int) -> int:
    """How many classes outweigh `channel`. Of equal ones, the earlier counts as heavier."""
    heavier = 0
    for other in range(len(weights)):
        heavier += weights[other] > weights[channel] or (weights[other] == weights[channel] and other < channel)
    return heavier


@step
def _sort(items: np.ndarray, key: np.ndarray) -> None:
    """Shell's sort, by key and then by item. NumPy's would allocate, and add seconds of compiling."""
    gap = len(items)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 12 else 1
        for i in range(gap, len(items)):
            item = items[i]
            j = i
            while j >= gap and (key[items[j - gap]], items[j - gap]) > (key[item], item):
                items[j] = items[j - gap]
                j -= gap
            items[j] = item
