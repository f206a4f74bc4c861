"""The best test on a counted column, from the node's histogram."""

import numpy as np

from orepan._jit import inline, step, summing
from orepan.trees.engine.kernels.impurity import least_side, purity, term, xlogx
from orepan.trees.engine.kernels.layout import EACH, ONE, SMALL, Cut, NodeRows, Policy, Ranked, Search, Tally

# With more than two classes no single order of categories is sure to hold the best subset. They are
# ordered by their share of each class in turn, for at most this many of the heaviest classes.
MOST_ORDERS = 8
_WIDE = 8  # classes, from which vector sums pay


@inline
def fill_histogram(table: Ranked, rows: NodeRows, tally: Tally, channels: int, first: int, stop: int) -> None:
    """Count a range of the counted columns at once: a row's bins share a cache line, and never hit the same cell."""
    bins = table.bins
    cells = tally.cells
    bin_weight = tally.bin_weight
    width = np.uint64(channels)
    amounts = rows.weight if table.n_classes else tally.amount
    if table.n_classes and len(rows.index) * (stop - first) > 2 * table.n_bins * channels:
        # With many more cells to count than bins, a bin's weight is cheaper as the sum of its classes.
        for i in range(len(rows.index)):
            row = rows.index[i]
            label = np.uint64(tally.label[i])
            weight = rows.weight[i]
            for slot in range(np.uint64(first), np.uint64(stop)):
                cells[bins[row, slot] * width + label] += weight
        for at in range(np.uint64(table.n_bins)):
            for channel in range(width):
                bin_weight[at] += cells[at * width + channel]
        return
    for i in range(len(rows.index)):
        row = rows.index[i]
        label = np.uint64(tally.label[i])
        amount = amounts[i]
        weight = rows.weight[i]
        for slot in range(np.uint64(first), np.uint64(stop)):
            at = bins[row, slot]
            cells[at * width + label] += amount
            bin_weight[at] += weight


@inline
def scan_counted(table: Ranked, column: int, tally: Tally, search: Search, policy: Policy) -> Cut:
    """Search one column, and leave its part of the histogram empty for the next node."""
    first = table.first_bin[column]
    channels = search.channels
    missing = first + table.n_values[column]
    n = 0
    for at in range(np.uint64(first), np.uint64(missing)):
        tally.present[np.uint64(n)] = at
        n += tally.bin_weight[at] > 0.0
    present = tally.present[:n]

    known = search.weight - tally.bin_weight[missing]
    terms = 0.0
    for channel in range(channels):
        tally.known[channel] = tally.total[channel] - tally.cells[np.uint64(missing * channels + channel)]
        terms += term(tally.known[channel], policy.entropy, tally.xlogx)

    if n < 2:
        cut = Cut(0.0, 0.0, 0, 0, known, 0.0)
    elif not table.nominal[column]:
        cut = _best_prefix(present, known, least_side(policy, known, False), tally, search, policy)
        cut = Cut(cut[0], cut[1], present[cut.low - 1] - first, present[cut.low] - first, known, cut[5])
    elif policy.nominal_test == EACH:
        cut = _each_category(present, known, tally, search, policy)
    else:
        cut = _best_subset(present, first, known, tally, search, policy)

    tally.present[n] = missing
    for at in tally.present[: n + 1]:
        tally.bin_weight[at] = 0.0
        start = np.uint64(at * channels)
        for channel in range(np.uint64(channels)):
            tally.cells[start + channel] = 0.0
    gain = cut.gain - purity(terms, known, policy.entropy, tally.xlogx)
    return Cut(gain, cut.tried, cut.low, cut.high, known, cut.branches)


@inline
def _best_prefix(order: np.ndarray, known: float, least: float, tally: Tally, search: Search, policy: Policy) -> Cut:
    """The best way to send the first `low` bins of `order` left. Its `gain` is a bare score."""
    cells = tally.cells
    left = tally.left
    table = tally.xlogx
    entropy = policy.entropy
    channels = search.channels
    for channel in range(channels):
        left[channel] = 0.0
    best = -np.inf
    best_size = 1
    best_left = 0.0
    tried = 0
    on_left = 0.0
    for i in range(len(order) - 1):
        on_left += tally.bin_weight[order[i]]
        start = np.uint64(order[i] * channels)
        sum_left = sum_right = 0.0
        if not entropy and channels >= _WIDE:
            sum_left, sum_right = _add_squares(cells[start : start + np.uint64(channels)], left, tally.known)
        for channel in range(channels if entropy or channels < _WIDE else 0):
            amount = left[channel] + cells[start + np.uint64(channel)]
            left[channel] = amount
            sum_left += term(amount, entropy, table)
            sum_right += term(tally.known[channel] - amount, entropy, table)
        on_right = known - on_left
        if on_left >= least and on_right >= least:
            tried += 1
            score = purity(sum_left, on_left, entropy, table) + purity(sum_right, on_right, entropy, table)
            if score > best + search.margin:
                best = score
                best_size = i + 1
                best_left = on_left
    branches = xlogx(best_left, table) + xlogx(known - best_left, table) if policy.gain_ratio else 0.0
    return Cut(best, float(tried), best_size, 0, known, branches)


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
def _each_category(present: np.ndarray, known: float, tally: Tally, search: Search, policy: Policy) -> Cut:
    score = branches = 0.0
    heavy = 0
    for at in present:
        terms = 0.0
        for channel in range(search.channels):
            terms += term(tally.cells[at * search.channels + channel], policy.entropy, tally.xlogx)
        weight = tally.bin_weight[at]
        score += purity(terms, weight, policy.entropy, tally.xlogx)
        branches += xlogx(weight, tally.xlogx)
        heavy += weight >= policy.min_leaf - SMALL
    return Cut(score, 1.0 if heavy >= 2 else 0.0, 0, 0, known, branches)


@step
def _best_subset(present: np.ndarray, first: int, known: float, tally: Tally, search: Search, policy: Policy) -> Cut:
    """Leave the lighter side's categories in `tally.members`; the heavier side takes all others."""
    n = len(present)
    channels = search.channels
    least = least_side(policy, known, True)
    singles = policy.nominal_test == ONE
    best = Cut(-np.inf, 0.0, 0, 0, known, 0.0)
    for turn in range(n if singles else 1 if channels <= 2 else channels):
        if singles:
            present[0], present[turn] = present[turn], present[0]
        elif channels <= MOST_ORDERS or _heavier_classes(tally.known[:channels], turn) < MOST_ORDERS:
            for at in present:
                tally.key[at] = tally.cells[at * channels + turn] / tally.bin_weight[at]
            _sort(present, tally.key)
        else:
            continue
        cut = _best_prefix(present[: 2 if singles else n], known, least, tally, search, policy)
        if cut.gain > best.gain + search.margin:
            on_left = 0.0
            for at in present[: cut.low]:
                on_left += tally.bin_weight[at]
            side = present[: cut.low] if singles or 2.0 * on_left <= known + SMALL else present[cut.low :]
            for i in range(len(side)):
                tally.members[first + i] = side[i] - first
            offered = float(n) if singles else 2.0 ** min(n - 1, 1000) - 1.0
            best = Cut(cut.gain, offered, len(side), n, known, cut.branches)
    return best


@step
def _heavier_classes(weights: np.ndarray, own: int) -> int:
    heavier = 0
    for other in range(len(weights)):
        heavier += weights[other] > weights[own] or (weights[other] == weights[own] and other < own)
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
