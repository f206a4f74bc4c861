"""What a node holds, and which test splits it."""

import math

import numpy as np

from orepan._jit import step
from orepan.trees.kernels.impurity import xlogx
from orepan.trees.kernels.layout import EACH, SMALL, Policy, Ranked, Rows, Search, Tally
from orepan.trees.kernels.scan_counted import fill_histogram, scan_counted
from orepan.trees.kernels.scan_sorted import scan_sorted

AVERAGE_SLACK = 0.001  # C4.5 admits gains this far below the average

# The fields of a row of `candidates`. Gain is per unit of weight, and -inf where a column offers no test.
GAIN, RATIO, LOW, HIGH = range(4)


@step
def tally_classes(table: Ranked, rows: Rows, tally: Tally, policy: Policy, summary: np.ndarray) -> Search:
    """Write the weight of each class to `summary`. No channels means that the node is pure."""
    weight = heaviest = 0.0
    for i in range(len(rows.index)):
        tally.label[i] = np.uint32(table.target[rows.index[i]])
        tally.amount[i] = rows.weight[i]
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
def tally_numbers(table: Ranked, rows: Rows, tally: Tally, policy: Policy, summary: np.ndarray) -> Search:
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
    summary[0], summary[1] = origin + offset, squared_error
    return Search(1 if squared_error > 0.0 else 0, weight, policy.tolerance * squared_error)


@step
def score_columns(
    table: Ranked, rows: Rows, tally: Tally, search: Search, policy: Policy, candidates: np.ndarray
) -> None:
    """Write each column's best test to `candidates`."""
    fill_histogram(table, rows, tally, search.channels)
    for column in range(len(table.slot)):
        if table.counted[column]:
            cut = scan_counted(table, column, tally, search, policy)
        else:
            cut = scan_sorted(rows.entries[table.slot[column]], rows.weight, tally, search, policy)
        gain, unknown = cut.gain, search.weight - cut.known
        if cut.tried == 0.0 or (unknown > SMALL and len(rows.index) > policy.most_copies * search.weight):
            gain = -np.inf
        elif not (table.nominal[column] and policy.nominal_test == EACH):
            if policy.search_cost > 0.0:
                gain -= policy.search_cost * math.log2(cut.tried)
            # A test that gains nothing can open the way for the next (as in XOR), but not if it also
            # had to pay, or would copy rows down both branches.
            if gain <= search.margin and (policy.search_cost > 0.0 or unknown > SMALL):
                gain = -np.inf
        candidates[column, GAIN] = gain / search.weight
        candidates[column, LOW], candidates[column, HIGH] = cut.low, cut.high
        if policy.gain_ratio:
            split_info = xlogx(search.weight, tally.xlogx) - cut.branches - xlogx(unknown, tally.xlogx)
            candidates[column, RATIO] = gain / split_info if split_info > SMALL else 0.0


@step
def choose_column(table: Ranked, search: Search, policy: Policy, candidates: np.ndarray) -> int:
    """The winner among `candidates`, the first on a tie, or -1."""
    winner = -1
    if not policy.gain_ratio:
        best = -np.inf
        for column in range(len(candidates)):
            if candidates[column, GAIN] > best + search.margin / search.weight:
                winner, best = column, candidates[column, GAIN]
        return winner

    total, valid = 0.0, 0
    for column in range(len(candidates)):
        many = table.nominal[column] and table.n_values[column] >= policy.many_values
        if candidates[column, GAIN] > -np.inf and not many:
            total += candidates[column, GAIN]
            valid += 1
    best = 0.0
    for column in range(len(candidates) if valid else 0):
        good = candidates[column, GAIN] >= total / valid - AVERAGE_SLACK
        if good and candidates[column, RATIO] > best + policy.tolerance:
            winner, best = column, candidates[column, RATIO]
    return winner
