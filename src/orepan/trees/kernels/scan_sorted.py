"""The best threshold on a sorted column, at constant cost for each row."""

import numpy as np

from orepan._jit import step
from orepan.trees.kernels.impurity import least_side, purity, term, xlogx
from orepan.trees.kernels.layout import MISSING_RANK, POSITION, Cut, Policy, Search, Tally


@step
def scan_sorted(entries: np.ndarray, weight: np.ndarray, tally: Tally, search: Search, policy: Policy) -> Cut:
    label, amount, left, right, table = tally.label, tally.amount, tally.left, tally.known, tally.xlogx
    left_terms, right_terms = tally.terms[0], tally.terms[1]
    entropy = policy.entropy

    for channel in range(search.channels):
        right[channel] = tally.total[channel]
    n, known = len(weight), search.weight
    while n > 0 and entries[n - 1] >> 32 == MISSING_RANK:
        n -= 1
        row = entries[n] & POSITION
        right[label[row]] -= amount[row]
        known -= weight[row]

    sum_left = sum_right = 0.0
    for channel in range(search.channels):
        left[channel] = left_terms[channel] = 0.0
        right_terms[channel] = term(right[channel], entropy, table)
        sum_right += right_terms[channel]
    unsplit = purity(sum_right, known, entropy, table)

    least = least_side(policy, known, False)
    best, best_at, best_left, tried = -np.inf, 0, 0.0, 0
    on_left = 0.0
    for i in range(n - 1):
        entry = entries[i]
        row = entry & POSITION
        own, moved = label[row], amount[row]
        before = left[own]
        after = before + moved
        left[own] = after
        on_left += weight[row]
        on_right = known - on_left
        if entropy:
            new_left, new_right = xlogx(after, table), xlogx(right[own] - after, table)
            sum_left += new_left - left_terms[own]
            sum_right += new_right - right_terms[own]
            left_terms[own], right_terms[own] = new_left, new_right
        else:
            sum_left += moved * (before + after)
            sum_right -= moved * (2.0 * right[own] - before - after)
        if (entry ^ entries[i + 1]) > POSITION and on_left >= least and on_right >= least:
            tried += 1
            score = purity(sum_left, on_left, entropy, table) + purity(sum_right, on_right, entropy, table)
            if score > best + search.margin:
                best, best_at, best_left = score, i, on_left

    branches = xlogx(best_left, table) + xlogx(known - best_left, table) if policy.gain_ratio else 0.0
    low, high = entries[best_at] >> 32, entries[best_at + 1] >> 32
    return Cut(best - unsplit, float(tried), low, high, known, branches)
