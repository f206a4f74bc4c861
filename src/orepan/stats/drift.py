"""Has a sample's mean or variance moved from another's?"""

from typing import NamedTuple, TypedDict

import numpy as np
from scipy import stats

_FEWEST_EFFECTIVE_ROWS = 1.5


class Drift(TypedDict):
    mean_before: float
    mean_after: float
    shift: float  # of the mean, in standard deviations of the first sample
    t: float
    welch_p: float
    variance_ratio: float
    f_p: float


class _Moments(NamedTuple):
    """In the order that `ttest_ind_from_stats` takes."""

    mean: float
    sd: float
    n: float  # Kish's effective number of rows


def _moments(values: np.ndarray, weight: np.ndarray) -> _Moments:
    n = weight.sum() ** 2 / (weight**2).sum()
    mean = np.average(values, weights=weight)
    variance = np.average((values - mean) ** 2, weights=weight) * n / max(n - 1, 1e-9)
    return _Moments(mean, np.sqrt(variance), n)


def drift(before: np.ndarray, after: np.ndarray, weight: np.ndarray) -> Drift | None:
    """Welch's t-test and the F-test, both two-sided. `weight` goes with `after`. None if they cannot be made."""
    before = before[~np.isnan(before)]
    known = ~np.isnan(after)
    after = after[known]
    if len(before) < 2 or len(after) < 2:
        return None
    unit = np.ptp(before)  # In this unit, squares neither overflow nor vanish.
    if not unit:
        return None
    old = _moments(before / unit, np.ones(len(before)))
    new = _moments(after / unit, weight[known])
    if new.n < _FEWEST_EFFECTIVE_ROWS:
        return None
    welch = stats.ttest_ind_from_stats(*new, *old, equal_var=False)
    ratio = (new.sd / old.sd) ** 2
    below = stats.f.cdf(ratio, new.n - 1, old.n - 1)
    return Drift(
        mean_before=float(old.mean * unit),
        mean_after=float(new.mean * unit),
        shift=float((new.mean - old.mean) / old.sd),
        t=float(welch.statistic),
        welch_p=float(welch.pvalue),
        variance_ratio=float(ratio),
        f_p=float(2 * min(below, 1 - below)),
    )
