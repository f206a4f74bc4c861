"""What a node holds, and which test splits it."""

import math

import numpy as np

from orepan._jit import inline, part, step
from orepan.trees.engine.kernels.impurity import purity, term, xlogx
from orepan.trees.engine.kernels.layout import EACH, SMALL, Cut, NodeRows, NodeStats, Policy, Ranked, Workspace
from orepan.trees.engine.kernels.scan_counted import fill_histogram, scan_counted
from orepan.trees.engine.kernels.scan_sorted import scan_sorted

CHANCE_BITS = 0.72  # for each degree of freedom: 1 / (2 ln 2), from the G-test
AVERAGE_SLACK = 0.001  # C4.5 admits gains this far below the average

# The fields of a row of `candidates`. Gain is per unit of weight, and -inf where a column offers no test.
GAIN, RATIO, LOW, HIGH, CHARGE, TRIED, FIELDS = range(7)


@inline
def summarise_classes(table: Ranked, rows: NodeRows, work: Workspace, policy: Policy, summary: np.ndarray) -> NodeStats:
    """Write the weight of each class to `summary`. No channels means that the node is pure."""
    weight = heaviest = 0.0
    for i in range(len(rows.index)):
        work.label[i] = np.uint32(table.target[rows.index[i]])
        summary[work.label[i]] += rows.weight[i]
    # Renumber the classes that occur. `present` is idle until the scans, and holds the new numbers.
    channels = 0
    for label in range(table.n_classes):
        work.present[label] = channels
        if summary[label] > 0.0:
            work.total[channels] = summary[label]
            channels += 1
            weight += summary[label]
            heaviest = max(heaviest, summary[label])
    if weight - heaviest < policy.min_errors:
        return NodeStats(0, weight, 0.0)
    for i in range(len(rows.index)):
        work.label[i] = work.present[work.label[i]]
    return NodeStats(channels, weight, policy.tolerance * weight)


@step
def summarise_numbers(table: Ranked, rows: NodeRows, work: Workspace, policy: Policy, summary: np.ndarray) -> NodeStats:
    """Write the mean and the squared error to `summary`. No channels means that the node is pure."""
    origin = table.target[rows.index[0]]  # Equal targets then give their own value as the mean, exactly.
    weight = offset = 0.0
    for i in range(len(rows.index)):
        weight += rows.weight[i]
        offset += rows.weight[i] * (table.target[rows.index[i]] - origin)
    offset /= weight
    # A second pass, about the mean: sums of raw squares would cancel where the mean is large.
    total_distance = squared_error = 0.0
    for i in range(len(rows.index)):
        distance = table.target[rows.index[i]] - origin - offset
        work.label[i] = 0
        work.amount[i] = rows.weight[i] * distance
        total_distance += work.amount[i]
        squared_error += work.amount[i] * distance
    work.total[0] = total_distance
    summary[0] = origin + offset
    summary[1] = squared_error
    return NodeStats(1 if squared_error > 0.0 else 0, weight, policy.tolerance * squared_error)


@part
def score_columns(
    table: Ranked, rows: NodeRows, work: Workspace, stats: NodeStats, policy: Policy, candidates: np.ndarray
) -> None:
    """Write each column's best test to `candidates`."""
    if not policy.max_features:
        fill_histogram(table, rows, work, stats.channels, np.int64(0), table.bins.shape[1])
    for column in range(len(table.slot)):
        work.column_order[column] = column
        candidates[column, GAIN] = -np.inf
    seed = rows.seed
    usable = 0
    best = -1
    for turn in range(len(table.slot)):
        if policy.max_features:
            # One step of a Fisher-Yates shuffle. The seed's top 32 bits, as a fraction, pick among the columns that are
            # left.
            seed = next_seed(seed, np.int64(0))
            other = turn + (((seed >> 31) * (len(table.slot) - turn)) >> 32)
            work.column_order[turn], work.column_order[other] = work.column_order[other], work.column_order[turn]
        column = work.column_order[turn]
        _score_column(table, column, rows, work, stats, policy, candidates[column])
        if policy.max_features and candidates[column, GAIN] > -np.inf:
            # Only the best so far stays, so that a tie goes to the first drawn and not to the first column.
            better = best < 0 or candidates[column, GAIN] > candidates[best, GAIN] + stats.margin / stats.weight
            loser = column
            if better:
                loser = best
                best = column
            if loser >= 0:
                candidates[loser, GAIN] = -np.inf
            # A column that offers no test does not count, so a node is a leaf only if no column can split it.
            usable += 1
            if usable == policy.max_features:
                return


@inline
def next_seed(seed: int, branch: int) -> int:
    """SplitMix64 (Steele and others 2014), less its sign bit."""
    bits = np.uint64(seed) + np.uint64(branch + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1))


@part
def _score_column(
    table: Ranked, column: int, rows: NodeRows, work: Workspace, stats: NodeStats, policy: Policy, candidate: np.ndarray
) -> None:
    """Find a column's best test, and write its gain, net of any charge, and its gain ratio to `candidate`."""
    slot = table.slot[column]
    if table.counted[column]:
        if policy.max_features:
            fill_histogram(table, rows, work, stats.channels, slot, slot + 1)
        cut = scan_counted(table, column, work, stats, policy)
    else:
        cut = scan_sorted(rows.entries[slot, rows.first_entry :], rows.weight, work, stats, policy)
    gain = cut.gain
    charge = 0.0
    unknown = stats.weight - cut.known
    copies_rows = unknown > SMALL and not policy.missing_branch
    if unknown > SMALL and policy.missing_branch and cut.tried:
        gain += _gain_of_knowing(work, stats, cut.known, policy)
    too_many_copies = copies_rows and len(rows.index) > policy.most_copies * stats.weight
    if cut.tried == 0.0 or too_many_copies:
        gain = -np.inf
    elif not (table.nominal[column] and policy.nominal_test == EACH):
        # C4.5's release 8 subtracts the bits that it takes to name one of the cuts (Quinlan 1996).
        charge = policy.search_cost * math.log2(cut.tried) if policy.search_cost else 0.0
        # The charge makes the race between columns fair, so a lone column pays none.
        if table.nominal[column] and table.n_values[column] >= policy.charged_from and len(table.slot) > 1:
            charge += _gain_by_chance(table, rows, work, stats, cut, policy)
        gain -= charge
        # A test that gains nothing can open the way for the next (as in XOR), but not if it also
        # had to pay, or would copy rows down both branches.
        if gain <= stats.margin and (policy.search_cost > 0.0 or charge > 0.0 or copies_rows):
            gain = -np.inf
    candidate[GAIN] = gain / stats.weight
    candidate[CHARGE] = charge / stats.weight
    candidate[TRIED] = cut.tried
    candidate[LOW] = cut.low
    candidate[HIGH] = cut.high
    if policy.gain_ratio:
        # Split information counts the rows that lack the column as one more branch.
        split_info = xlogx(stats.weight, work.xlogx) - cut.branches - xlogx(unknown, work.xlogx)
        candidate[RATIO] = gain / split_info if split_info > SMALL else 0.0


@step
def _gain_by_chance(
    table: Ranked, rows: NodeRows, work: Workspace, stats: NodeStats, cut: Cut, policy: Policy
) -> float:
    """About the most that the best subset gains if the categories are noise.

    Among n rows, k categories explain (k - 1) / (n - 1) of the impurity by chance, as in an analysis of variance.
    Rows count singly here: a row that a forest drew twice is no more evidence.
    """
    if table.n_classes:
        terms = 0.0
        for channel in range(stats.channels):
            terms += term(work.total[channel], policy.entropy, work.xlogx)
        impurity = -purity(terms, stats.weight, policy.entropy, work.xlogx)
        if policy.entropy:
            # Chance gains as many bits where a class is rare, though there are fewer to gain.
            impurity = max(impurity, CHANCE_BITS * stats.weight)
        else:
            impurity += stats.weight  # the part of the Gini index that `purity` leaves out
    else:
        impurity = stats.margin / policy.tolerance  # the squared error, which the margin was scaled by
    n_categories = cut.high
    return impurity * (n_categories - 1) / max(len(rows.index) - 1, 1)


@step
def _gain_of_knowing(work: Workspace, stats: NodeStats, known: float, policy: Policy) -> float:
    """The gain of parting the rows that have the column, which a scan leaves in `work.known`, from the rest."""
    known_terms = missing_terms = all_terms = 0.0
    for channel in range(stats.channels):
        known_terms += term(work.known[channel], policy.entropy, work.xlogx)
        missing_terms += term(work.total[channel] - work.known[channel], policy.entropy, work.xlogx)
        all_terms += term(work.total[channel], policy.entropy, work.xlogx)
    known_purity = purity(known_terms, known, policy.entropy, work.xlogx)
    missing_purity = purity(missing_terms, stats.weight - known, policy.entropy, work.xlogx)
    return known_purity + missing_purity - purity(all_terms, stats.weight, policy.entropy, work.xlogx)


@inline
def choose_column(table: Ranked, stats: NodeStats, policy: Policy, candidates: np.ndarray) -> int:
    """The winner among `candidates`, the first on a tie, or -1."""
    winner = -1
    if not policy.gain_ratio:
        best = -np.inf
        for column in range(len(candidates)):
            if candidates[column, GAIN] > best + stats.margin / stats.weight:
                winner = column
                best = candidates[column, GAIN]
        return winner

    # C4.5's rule: the highest gain ratio among the tests of at least average gain. The ratio alone would
    # favour a test that splits off almost nothing.
    total_gain = 0.0
    n_averaged = 0
    for column in range(len(candidates)):
        many_valued = table.nominal[column] and table.n_values[column] >= policy.many_values
        if candidates[column, GAIN] > -np.inf and not many_valued:
            total_gain += candidates[column, GAIN]
            n_averaged += 1
    if not n_averaged:
        return winner
    least_gain = total_gain / n_averaged - AVERAGE_SLACK
    best = policy.least_ratio
    for column in range(len(candidates)):
        if candidates[column, GAIN] >= least_gain and candidates[column, RATIO] > best + policy.tolerance:
            winner = column
            best = candidates[column, RATIO]
    return winner
