"""Tests of whether methods differ."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

from orepan.stats.intervals import LEVEL

# A factor on the variance; the papers' is 1. With that, two equally good 1-NN classifiers are called different one
# time in eight, because two rows that are each other's neighbours are right or wrong together.
CAUTION = 1.7


def corrected_error(scores: np.ndarray, overlap: float) -> float:
    """The standard error of the mean over splits that share rows. `overlap` is test rows over training rows."""
    if len(scores) < 2:
        return np.inf
    return float(np.sqrt((1 / len(scores) + overlap) * np.var(scores, ddof=1)))


def corrected_margin(scores: np.ndarray, overlap: float) -> float:
    """Half of the 95% interval."""
    return corrected_error(scores, overlap) * float(stats.t.ppf(0.5 + LEVEL / 2, max(len(scores) - 1, 1)))


def corrected_t_test(differences: np.ndarray, overlap: float, caution: float = CAUTION) -> float:
    """The two-sided p-value of the corrected resampled t-test (Nadeau and Bengio 2003; Bouckaert and Frank 2004)."""
    mean = float(np.mean(differences))
    if abs(mean) < 1e-12:
        return 1.0
    error = corrected_error(differences, overlap) * caution**0.5
    return float(2 * stats.t.sf(abs(mean) / max(error, 1e-300), max(len(differences) - 1, 1)))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjusted so that the probability of any false finding is at most the level at which they are read (Holm 1979).

    >>> holm(np.array([0.04, 0.01, 0.03]))
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def for_all_pairs(p_values: list[float], n: int) -> np.ndarray:
    """From the p-values of `combinations(range(n), 2)` to a square of Holm's."""
    square = np.ones((n, n))
    square[np.triu_indices(n, 1)] = holm(np.array(p_values))
    return np.minimum(square, square.T)


@dataclass(frozen=True, eq=False)
class Friedman:
    """Friedman's test on ranks, with Holm's for each pair and Nemenyi's critical difference (Demšar 2006)."""

    ranks: np.ndarray  # each method's mean; 1 is best
    chi2: float
    p_value: float
    pairs: np.ndarray
    critical_difference: float

    @classmethod
    def of(cls, scores: np.ndarray) -> "Friedman":
        """From tables x methods, where higher is better. SciPy's refuses two methods."""
        n, k = scores.shape
        ranks = stats.rankdata(-scores.round(12), axis=1)  # Rounded, so that equal scores tie.
        centred = ranks - (k + 1) / 2
        mean = ranks.mean(axis=0)
        # Dividing by the ranks' own sum of squares corrects for ties.
        chi2 = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1.0))
        error = np.sqrt(k * (k + 1) / (6 * n))  # of the difference between two mean ranks
        pairs = [2 * stats.norm.sf(abs(a - b) / error) for a, b in combinations(mean, 2)]
        critical = float(stats.studentized_range.ppf(LEVEL, k, np.inf) / np.sqrt(2) * error)
        return cls(mean, chi2, float(stats.chi2.sf(chi2, k - 1)), for_all_pairs(pairs, k), critical)
