"""Where to cut a column into intervals. Each function takes its distinct values, ascending, and what they weigh.

It returns places: a cut at i parts the values up to place i - 1 from the rest.
"""

import numpy as np
from scipy import stats

from orepan.trees.inspection.criteria import entropy

_MOST_INTERVALS = 1_000  # that ChiMerge starts from
_MOST_CLASSES = 600  # in the MDL criterion, as 3 to a much higher power overflows


def tally(values: np.ndarray, label: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct known values, and their weight in each class."""
    known = ~np.isnan(values)
    n_classes = int(label.max(initial=0)) + 1
    distinct, place = np.unique(values[known], return_inverse=True)
    counts = np.bincount(place * n_classes + label[known], weight[known], len(distinct) * n_classes)
    return distinct, counts.reshape(-1, n_classes)


def equal_frequency(weight: np.ndarray, bins: int) -> list[int]:
    """Equal values stay together, and the bins after a crowded one share what is left."""
    total = np.cumsum(weight)
    places = [0]
    for bins_left in range(bins, 1, -1):
        start = places[-1]
        if start >= len(weight) - 1:
            break
        binned = total[start - 1] if start else 0.0
        ideal = (total[-1] - binned) / bins_left
        misses = np.abs(total[start:-1] - binned - ideal)
        places.append(start + 1 + int(misses.argmin()))
    return places[1:]


def mdl(counts: np.ndarray) -> list[int]:
    """Cut where entropy falls most, for as long as that shortens the description (Fayyad and Irani 1993)."""
    places = []
    intervals = [(0, len(counts))]
    while intervals:
        start, stop = intervals.pop()
        if stop - start < 2:
            continue
        cumulative = np.cumsum(counts[start:stop], axis=0)
        whole = cumulative[-1]
        left = cumulative[:-1]
        right = (whole - left).clip(0)
        entropy_after = (left.sum(axis=1) * entropy(left) + right.sum(axis=1) * entropy(right)) / whole.sum()
        best = int(entropy_after.round(12).argmin())  # Rounded, so that a tie goes to the first cut.
        gain = entropy(whole) - entropy_after[best]
        if gain > _least_gain(whole, left[best], right[best]):
            cut = start + best + 1
            places.append(cut)
            intervals += [(start, cut), (cut, stop)]
    return sorted(places)


def _least_gain(whole: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    """The MDL criterion, (log2(N - 1) + delta) / N, from the class weights before a cut and on its two sides."""

    def classes_times_entropy(counts: np.ndarray) -> np.ndarray:
        return np.count_nonzero(counts > 1e-9) * entropy(counts)

    n = whole.sum()
    k = min(int(np.count_nonzero(whole)), _MOST_CLASSES)
    saved = classes_times_entropy(whole) - classes_times_entropy(left) - classes_times_entropy(right)
    delta = np.log2(3.0**k - 2) - saved
    return max(1e-12, (np.log2(max(n - 1, 1)) + delta) / n)


def chi_merge(counts: np.ndarray, significance: float, most: int) -> list[int]:
    """Merge the neighbours that differ least, until all differ significantly and are few enough (Kerber 1992)."""
    if len(counts) > _MOST_INTERVALS:
        starts = np.array([0, *equal_frequency(counts.sum(axis=1), _MOST_INTERVALS)])
    else:
        starts = np.array(range(len(counts)))
    merged = np.add.reduceat(counts, starts)
    critical_value = stats.chi2.isf(significance, max(counts.shape[1] - 1, 1))
    while len(starts) > 1:
        pairs = np.stack([merged[:-1], merged[1:]], axis=1)
        differences = chi_square(pairs).round(9)
        k = int(differences.argmin())
        if differences[k] > critical_value and len(starts) <= most:
            break
        merged[k] += merged[k + 1]
        merged = np.delete(merged, k + 1, axis=0)
        starts = np.delete(starts, k + 1)
    return starts[1:].tolist()


def chi_square(counts: np.ndarray) -> np.ndarray:
    """Pearson's statistic of a table, or of a stack of them. Empty lines add nothing."""
    lines = counts.sum(axis=-1, keepdims=True)
    columns = counts.sum(axis=-2, keepdims=True)
    expected = lines * columns / np.maximum(lines.sum(axis=-2, keepdims=True), 1e-300)
    return ((counts - expected) ** 2 / np.maximum(expected, 1e-300)).sum(axis=(-2, -1))


def midpoints(distinct: np.ndarray, places: list[int]) -> list[float]:
    """For each of the `places`, the cut halfway between the two values that it parts."""
    return [shortest_cut(distinct[i - 1] / 2 + distinct[i] / 2, distinct, digits=15) for i in places]


def shortest_cut(cut: float, distinct: np.ndarray, digits: int) -> float:
    """The cut with the fewest digits, from `digits` on, at which it parts the values alike."""
    side = np.searchsorted(distinct, cut, "right")
    candidates = (float(f"{cut:.{n}g}") for n in range(digits, 18))
    return next(near for near in candidates if np.searchsorted(distinct, near, "right") == side)
