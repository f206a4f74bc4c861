"""Has a sample's mean or variance moved from another's?"""

from typing import Any

import numpy as np
from scipy import stats


def _describe(values: np.ndarray, weight: np.ndarray) -> tuple[float, float, float]:
    """The mean, the standard deviation, and Kish's effective number of rows."""
    n = weight.sum() ** 2 / (weight**2).sum()
    mean = np.average(values, weights=weight)
    return mean, np.sqrt(np.average((values - mean) ** 2, weights=weight) * n / max(n - 1, 1e-9)), n


def drift(before: np.ndarray, after: np.ndarray, weight: np.ndarray) -> dict[str, Any] | None:
    """Welch's t-test and the F-test, both two-sided. `weight` goes with `after`. None if they cannot be made."""
    before, after, weight = before[~np.isnan(before)], after[~np.isnan(after)], weight[~np.isnan(after)]
    if len(before) < 2 or len(after) < 2 or not (unit := np.ptp(before)):
        return None
    old = _describe(before / unit, np.ones(len(before)))
    new = _describe(after / unit, weight)
    if new[2] < 1.5:
        return None
    welch = stats.ttest_ind_from_stats(*new, *old, equal_var=False)
    ratio = (new[1] / old[1]) ** 2
    below = stats.f.cdf(ratio, new[2] - 1, old[2] - 1)
    return {
        "mean_before": float(old[0] * unit),
        "mean_after": float(new[0] * unit),
        "shift": float((new[0] - old[0]) / old[1]),
        "t": float(welch.statistic),
        "welch_p": float(welch.pvalue),
        "variance_ratio": float(ratio),
        "f_p": float(2 * min(below, 1 - below)),
    }
