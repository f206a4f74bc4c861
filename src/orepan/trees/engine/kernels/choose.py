"""What a node holds, and which test splits it."""

import math

import numpy as np

from orepan._jit import inline, step
from orepan.trees.engine.kernels.impurity import purity, term, xlogx
from orepan.trees.engine.kernels.layout import EACH, SMALL, Cut, NodeRows, Policy, Ranked, Search, Tally
from orepan.trees.engine.kernels.scan_counted import fill_histogram, scan_counted
from orepan.trees.engine.kernels.scan_sorted import scan_sorted

CHANCE_BITS = 0.72  # for each degree of freedom: 1 / (2 ln 2), from the G-test
AVERAGE_SLACK = 0.001  # C4.5 admits gains this far below the average

# The fields of a row of `candidates`. Gain is per unit of weight, and -inf where a column offers no test.
GAIN, RATIO, LOW, HIGH, CHARGE, TRIED, FIELDS = range(7)


@inline
def tally_classes(table: Ranked, rows: NodeRows, tally: Tally, policy: Policy, summary: np.ndarray) -> Search:
    """Write the weight of each class to `summary`. No channels means that the node is pure."""
    weight = heaviest = 0.0
    for i in range(len(rows.index)):
        tally.label[i] = np.uint32(table.target[rows.index[i]])
        summary[tally.label[i]] += rows.weight[i]
    channels = 0
    for label in range(table.n_classes):
        tally.present[label] = channels
        if summary[label] > 0.0:
            tally.total[channels] = summary[label]
            channels += 1
            weight += summary[label]
            heaviest = max(heaviest, summary[label])
    if weight - heaviest < policy.min_errors:
        return Search(0, weight, 0.0)
    for i in range(len(rows.index)):
        tally.label[i] = tally.present[tally.label[i]]
    return Search(channels, weight, policy.tolerance * weight)


@step
def tally_numbers(table: Ranked, rows: NodeRows, tally: Tally, policy: Policy, summary: np.ndarray) -> Search:
    """Write the mean and the squared error to `summary`. No channels means that the node is pure."""
    origin = table.target[rows.index[0]]  # Equal targets then give their own value as the mean, exactly.
    weight = offset = 0.0
    for i in range(len(rows.index)):
        weight += rows.weight[i]
        offset += rows.weight[i] * (table.target[rows.index[i]] - origin)
    offset /= weight
    total = squared_error = 0.0
    for i in range(len(rows.index)):
        distance = table.target[rows.index[i]] - origin - offset
        tally.label[i] = 0
        tally.amount[i] = rows.weight[i] * distance
        total += tally.amount[i]
        squared_error += tally.amount[i] * distance
    tally.total[0] = total
    summary[0] = origin + offset
    summary[1] = squared_error
    return Search(1 if squared_error > 0.0 else 0, weight, policy.tolerance * squared_error)


@inline
def score_columns(
    table: Ranked, rows: NodeRows, tally: Tally, search: Search, policy: Policy, candidates: np.ndarray
) -> None:
    """Write each column's best test to `candidates`."""
    if not policy.drawn:
        fill_histogram(table, rows, tally, search.channels, np.int64(0), table.bins.shape[1])
    for column in range(len(table.slot)):
        tally.deck[column] = column
        candidates[column, GAIN] = -np.inf
    seed = rows.seed
    usable = 0
    best = -1
    for turn in range(len(table.slot)):
        if policy.drawn:
            seed = next_seed(seed, np.int64(0))
            other = turn + ((seed >> 31) * (len(table.slot) - turn) >> 32)
            tally.deck[turn], tally.deck[other] = tally.deck[other], tally.deck[turn]
        column = tally.deck[turn]
        _score_column(table, column, rows, tally, search, policy, candidates[column])
        if policy.drawn and candidates[column, GAIN] > -np.inf:
            # Only the best so far stays, so that a tie goes to the first drawn and not to the first column.
            better = best < 0 or candidates[column, GAIN] > candidates[best, GAIN] + search.margin / search.weight
            loser, best = (best, column) if better else (column, best)
            if loser >= 0:
                candidates[loser, GAIN] = -np.inf
            usable += 1
            if usable == policy.drawn:
                return


@inline
def next_seed(seed: int, branch: int) -> int:
    """SplitMix64 (Steele and others 2014), less its sign bit."""
    bits = np.uint64(seed) + np.uint64(branch + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1))


@inline
def _score_column(
    table: Ranked, column: int, rows: NodeRows, tally: Tally, search: Search, policy: Policy, candidate: np.ndarray
) -> None:
    slot = table.slot[column]
    if table.counted[column]:
        if policy.drawn:
            fill_histogram(table, rows, tally, search.channels, slot, slot + 1)
        cut = scan_counted(table, column, tally, search, policy)
    else:
        cut = scan_sorted(rows.entries[slot], rows.weight, tally, search, policy)
    gain = cut.gain
    charge = 0.0
    unknown = search.weight - cut.known
    copies = unknown > SMALL and not policy.missing_branch
    if unknown > SMALL and policy.missing_branch and cut.tried:
        gain += _gain_of_knowing(tally, search, cut.known, policy)
    if cut.tried == 0.0 or (copies and len(rows.index) > policy.most_copies * search.weight):
        gain = -np.inf
    elif not (table.nominal[column] and policy.nominal_test == EACH):
        charge = policy.search_cost * math.log2(cut.tried) if policy.search_cost else 0.0
        # The charge makes the race between columns fair, so a lone column pays none.
        if table.nominal[column] and table.n_values[column] >= policy.charged_from and len(table.slot) > 1:
            charge += _gain_by_chance(table, rows, tally, search, cut, policy)
        gain -= charge
        # A test that gains nothing can open the way for the next (as in XOR), but not if it also
        # had to pay, or would copy rows down both branches.
        if gain <= search.margin and (policy.search_cost > 0.0 or charge > 0.0 or copies):
            gain = -np.inf
    candidate[GAIN] = gain / search.weight
    candidate[CHARGE] = charge / search.weight
    candidate[TRIED] = cut.tried
    candidate[LOW] = cut.low
    candidate[HIGH] = cut.high
    if policy.gain_ratio:
        split_info = xlogx(search.weight, tally.xlogx) - cut.branches - xlogx(unknown, tally.xlogx)
        candidate[RATIO] = gain / split_info if split_info > SMALL else 0.0


@step
def _gain_by_chance(table: Ranked, rows: NodeRows, tally: Tally, search: Search, cut: Cut, policy: Policy) -> float:
    """About the most that the best subset gains if the categories are noise.

    Among n rows, k categories explain (k - 1) / (n - 1) of the impurity by chance, as in an analysis of variance.
    Rows count singly here: a row that a forest drew twice is no more evidence.
    """
    if table.n_classes:
        terms = 0.0
        for channel in range(search.channels):
            terms += term(tally.total[channel], policy.entropy, tally.xlogx)
        impurity = -purity(terms, search.weight, policy.entropy, tally.xlogx)
        # Chance gains as many bits where a class is rare, though there are fewer to gain.
        impurity = max(impurity, CHANCE_BITS * search.weight) if policy.entropy else impurity + search.weight
    else:
        impurity = search.margin / policy.tolerance
    return impurity * (cut.high - 1) / max(len(rows.index) - 1, 1)


@step
def _gain_of_knowing(tally: Tally, search: Search, known: float, policy: Policy) -> float:
    """The gain of parting the rows that have the column, which a scan leaves in `tally.known`, from the rest."""
    have = lack = both = 0.0
    for channel in range(search.channels):
        have += term(tally.known[channel], policy.entropy, tally.xlogx)
        lack += term(tally.total[channel] - tally.known[channel], policy.entropy, tally.xlogx)
        both += term(tally.total[channel], policy.entropy, tally.xlogx)
    parts = purity(have, known, policy.entropy, tally.xlogx) + purity(
        lack, search.weight - known, policy.entropy, tally.xlogx
    )
    return parts - purity(both, search.weight, policy.entropy, tally.xlogx)


@inline
def choose_column(table: Ranked, search: Search, policy: Policy, candidates: np.ndarray) -> int:
    """The winner among `candidates`, the first on a tie, or -1."""
    winner = -1
    if not policy.gain_ratio:
        best = -np.inf
        for column in range(len(candidates)):
            if candidates[column, GAIN] > best + search.margin / search.weight:
                winner = column
                best = candidates[column, GAIN]
        return winner

    total = 0.0
    valid = 0
    for column in range(len(candidates)):
        many = table.nominal[column] and table.n_values[column] >= policy.many_values
        if candidates[column, GAIN] > -np.inf and not many:
            total += candidates[column, GAIN]
            valid += 1
    best = policy.least_ratio
    for column in range(len(candidates) if valid else 0):
        good = candidates[column, GAIN] >= total / valid - AVERAGE_SLACK
        if good and candidates[column, RATIO] > best + policy.tolerance:
            winner = column
            best = candidates[column, RATIO]
    return winner
