"""Confidence intervals."""

from math import sqrt
from statistics import NormalDist

# of intervals, and of tests
LEVEL = 0.95
SIGNIFICANCE = 0.05


def z_score(level: float = LEVEL) -> float:
    """How many standard errors either side of the mean hold this share of a normal distribution."""
    return NormalDist().inv_cdf(0.5 + level / 2)


def wilson_interval(successes: float, trials: float, level: float = LEVEL) -> tuple[float, float]:
    """The confidence interval for a proportion (Wilson 1927).

    Parameters
    ----------
    successes : float
        The number of successes.
    trials : float
        The number of trials.
    level : float, default=0.95
        The confidence level.

    Returns
    -------
    tuple of float
        The lower and the upper end.

    Examples
    --------
    >>> [round(bound, 3) for bound in wilson_interval(75, 100, level=0.8)]
    [0.691, 0.801]
    """
    if trials <= 0:
        return 0.0, 1.0
    z = z_score(level)
    share = min(max(successes / trials, 0.0), 1.0)
    centre = share + z * z / (2 * trials)
    spread = z * sqrt(share * (1 - share) / trials + z * z / (4 * trials * trials))
    scale = 1 + z * z / trials
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)
