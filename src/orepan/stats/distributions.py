"""Fit a family of distributions, and test the fit by Pearson's chi-square."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.stats.histograms import Histogram, edges_for, known_values, resolution

_COARSE = 0.1  # standard deviations: a larger rounding step is allowed for

Fitted = tuple[dict[str, float], Any]  # the parameters, and SciPy's frozen distribution


def _require(holds: Any, family: str, what: str) -> None:
    if not holds:
        raise OrepanError(f"The {family} family needs {what}.")


def _normal(x: np.ndarray) -> Fitted:
    return {"mean": x.mean(), "sd": x.std(ddof=1)}, stats.norm(x.mean(), x.std(ddof=1))


def _lognormal(x: np.ndarray) -> Fitted:
    _require(x.min() > 0, "log-normal", "values above 0")
    mean = np.log(x).mean()
    sd = np.log(x).std(ddof=1)
    return {"mean of logs": mean, "sd of logs": sd}, stats.lognorm(sd, scale=np.exp(mean))


def _exponential(x: np.ndarray) -> Fitted:
    _require(x.min() >= 0, "exponential", "values of 0 or more")
    return {"mean": x.mean()}, stats.expon(scale=x.mean())


def _gamma(x: np.ndarray) -> Fitted:
    _require(x.min() >= 0, "gamma", "values of 0 or more")
    shape = (x.mean() / x.std(ddof=1)) ** 2  # By moments: a 0 has no likelihood, and a huge shape no precision.
    if x.min() > 0 and shape < 1e6:
        shape = stats.gamma.fit(x / x.mean(), floc=0)[0]
    return {"shape": shape, "scale": x.mean() / shape}, stats.gamma(shape, scale=x.mean() / shape)


def _uniform(x: np.ndarray) -> Fitted:
    margin = np.diff(np.unique(x)).mean() / 2  # The extremes of a sample fall short of the true ones.
    low = x.min() - margin
    high = x.max() + margin
    return {"low": low, "high": high}, stats.uniform(low, high - low)


def _poisson(x: np.ndarray) -> Fitted:
    _require(x.min() >= 0 and not (x % 1).any() and x.max() < 1e15, "Poisson", "counts: whole numbers of 0 or more")
    return {"mean": x.mean()}, stats.poisson(x.mean())


FAMILIES: dict[str, Callable[[np.ndarray], Fitted]] = {
    "normal": _normal,
    "log-normal": _lognormal,
    "exponential": _exponential,
    "gamma": _gamma,
    "uniform": _uniform,
    "poisson": _poisson,
}


@dataclass(frozen=True, eq=False)
class DistributionFit:
    """A fitted distribution, with Pearson's chi-square test of the fit.

    Attributes
    ----------
    family : str
        The family's name.
    parameters : dict
        The fitted parameters, by name.
    distribution : frozen SciPy distribution
        The fitted distribution.
    edges : ndarray
        The edges of the test's bins. The first and the last bin are open-ended.
    observed, expected : ndarray
        The count in each bin, in the data and under the fit.
    chi2 : float
        The test statistic.
    dof : int
        Its degrees of freedom.
    p_value : float
        Under 0.05, it rejects the family. A larger value does not prove the family. It is NaN if there are too few
        bins.
    """

    family: str
    parameters: dict[str, float]
    distribution: Any
    edges: np.ndarray
    observed: np.ndarray
    step: float = 0.0  # to which the values were rounded, where that is coarse beside their spread

    def below(self, x: Any) -> Any:
        """The fitted share of values that are less than `x`."""
        return self.distribution.cdf(np.ceil(x) - 1 if self.family == "poisson" else x)

    @property
    def expected(self) -> np.ndarray:
        return self.observed.sum() * np.diff([0, *self.below(self.edges[1:-1]), 1])

    @property
    def chi2(self) -> float:
        return float(((self.observed - self.expected) ** 2 / np.maximum(self.expected, 1e-100)).sum())

    @property
    def dof(self) -> int:
        return max(0, len(self.observed) - 1 - len(self.parameters))

    @property
    def p_value(self) -> float:
        return float(stats.chi2.sf(self.chi2, self.dof))

    def critical_value(self, significance: float = 0.05) -> float:
        """The value of `chi2` above which the test rejects the family at this level."""
        return float(stats.chi2.isf(significance, self.dof))

    def probability(self, at_least: float | None = None, at_most: float | None = None) -> float:
        """The fitted share of values within the bounds that are given."""
        if self.step:  # A value stands for half a step on either side.
            if at_least is not None:
                at_least = (np.ceil(round(at_least / self.step, 9)) - 0.5) * self.step
            if at_most is not None:
                at_most = (np.floor(round(at_most / self.step, 9)) + 0.5) * self.step
        upper = 1.0 if at_most is None else self.distribution.cdf(at_most)
        lower = 0.0 if at_least is None else self.below(at_least)
        return max(0.0, float(upper - lower))

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name} {value:.5g}" for name, value in self.parameters.items())
        return f"{self.family} ({parameters}): chi2 = {self.chi2:.4g} on {self.dof} dof, p = {self.p_value:.3g}"


def find_family(name: str) -> str:
    key = name.strip().lower().replace("_", "-").replace("lognormal", "log-normal")
    if key not in FAMILIES:
        raise OrepanError(f"There is no family {quote(name)}. {suggest(key, FAMILIES)}")
    return key


def fit_distribution(
    values: Any, family: str = "normal", edges: Any = None, width: float | None = None, bins: int | None = None
) -> DistributionFit:
    """Fit a family of distributions, and test the fit by Pearson's chi-square.

    Give at most one of `edges`, `width` and `bins`. Neighbouring bins are merged until each holds five values.

    Parameters
    ----------
    values : array
        The numbers. Missing ones are left out.
    family : str, default="normal"
        "normal", "log-normal", "exponential", "gamma", "uniform" or "poisson".
    edges : array, optional
        The edges of the test's bins.
    width : float, optional
        The width of a bin.
    bins : int, optional
        The number of bins.

    Returns
    -------
    DistributionFit

    Examples
    --------
    >>> from orepan.datasets import load_taxi
    >>> fit = fit_distribution(load_taxi()["km"], width=7)
    >>> fit, round(fit.probability(at_least=40), 3)
    (normal (mean 36.53, sd 19.294): chi2 = 0.4387 on 7 dof, p = 1, 0.429)
    """
    family = find_family(family)
    values = known_values(values)
    _require(values.std() > 0, family, "values that differ")
    edges = edges_for(values, edges, width, bins)
    counts, _ = np.histogram(values.clip(edges[0], edges[-1]), edges)  # The outer bins are open-ended.
    merged = Histogram(edges, counts).merged()
    parameters, distribution = FAMILIES[family](values)
    plain = {name: float(value) for name, value in parameters.items()}
    step = resolution(values)
    if family == "poisson" or step <= _COARSE * values.std():  # Counts are exact, not rounded.
        step = 0.0
    return DistributionFit(family, plain, distribution, merged.edges, merged.counts, step)
