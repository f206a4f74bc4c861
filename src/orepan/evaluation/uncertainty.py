"""95% intervals for what a model will score on new rows. `benchmarks/honest_scores.py` measures their coverage."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from orepan.evaluation.validation import Predictions
from orepan.stats.intervals import LEVEL, wilson_interval, z_score

# A factor on the variance, as the folds' models share most of their rows and the saved model is yet another.
# It is Nadeau and Bengio's (2003) for ten folds: 1 + 10 / 9.
_REFITTED = 2.1
_FEWEST_UNITS = 3
_WIDEST = 10.0  # the logarithm of a factor on the squared error; a wider interval says no more


def accuracy_interval(predictions: Predictions) -> tuple[float, float]:
    """Wilson's interval, on as many independent rows as would leave as much doubt (Korn and Graubard 1998)."""
    right = (predictions.actual == predictions.predicted).astype(float)
    accuracy = float(right.mean())
    n_rows = effective_rows(right, predictions.units)
    if predictions.refitted:
        n_rows /= _REFITTED
    low, high = wilson_interval(accuracy * n_rows, n_rows)
    if predictions.period is not None:
        margin = _margin_of_next(pd.Series(right).groupby(predictions.period).mean().to_numpy())
        low = max(0.0, min(low, accuracy - margin))
        high = min(1.0, max(high, accuracy + margin))
    return low, high


def auc_interval(
    auc: float, influence: np.ndarray, actual: np.ndarray, predictions: Predictions
) -> tuple[float, float]:
    """Wilson's interval for DeLong's variance, in which the rows of a unit count together (Obuchowski 1997)."""
    variance = standard_error(influence, predictions.units) ** 2
    # Where every row is placed alike, the variance says nothing, and the units of the smaller class are the evidence.
    n_trials = float(min(len(np.unique(predictions.units[rows])) for rows in (actual, ~actual)))
    if variance > 1e-15:
        n_trials = auc * (1 - auc) / variance
    if predictions.refitted:
        n_trials /= _REFITTED
    return wilson_interval(auc * n_trials, n_trials)


def r_squared_interval(predictions: Predictions, value: float) -> tuple[float, float] | None:
    """Symmetric in the logarithm of the unexplained share, whose variance comes from leaving out each unit."""
    actual = predictions.actual
    units = pd.factorize(predictions.units)[0]
    n_units = units.max() + 1
    if n_units < _FEWEST_UNITS or not np.ptp(actual):
        return None
    centred = (actual - actual.mean()) / np.ptp(actual)
    squared_errors = ((actual - predictions.predicted) / np.ptp(actual)) ** 2

    def without_each(values: np.ndarray) -> np.ndarray:
        return values.sum() - np.bincount(units, values)

    spreads = without_each(centred**2) - without_each(centred) ** 2 / without_each(np.ones(len(actual)))
    jackknife = _log_ratio(without_each(squared_errors), spreads)
    # A constant model errs as the target varies, in every unit alike; yet its mean is uncertain.
    variance = max((n_units - 1) * jackknife.var(), (1 / n_units) ** 2)
    if predictions.refitted:
        variance *= _REFITTED
    margin = _t_score(n_units) * np.sqrt(variance)
    if predictions.period is not None:
        table = pd.DataFrame({"actual": centred, "error": squared_errors}).groupby(predictions.period)
        by_period = _log_ratio(table["error"].mean().to_numpy(), table["actual"].var(ddof=0).to_numpy())
        margin = max(margin, _margin_of_next(by_period))
    factor = float(np.exp(min(margin, _WIDEST)))
    return 1 - (1 - value) * factor, 1 - (1 - value) / factor


def standard_error(values: np.ndarray, units: np.ndarray) -> float:
    """Of the mean of `values`, where the rows of a unit may go together."""
    totals = np.bincount(pd.factorize(units)[0], values - values.mean())
    return float(np.sqrt(totals @ totals * len(totals) / max(len(totals) - 1, 1)) / len(values))


def effective_rows(right: np.ndarray, units: np.ndarray) -> float:
    """As many independent rows as would leave as much doubt about the mean."""
    sizes = np.bincount(pd.factorize(units)[0])
    if len(sizes) == len(right):
        return len(right)
    # The worst case is that all rows of a unit are right or wrong together. It is assumed where nothing shows more.
    n_rows = len(right) ** 2 / float(sizes @ sizes)
    if error := standard_error(right, units):
        n_rows = min(right.var() / error**2, len(right))
    return n_rows * (z_score() / _t_score(len(sizes))) ** 2


def _margin_of_next(by_period: np.ndarray) -> float:
    """The next period will differ from the mean as the tested ones differ from each other."""
    if len(by_period) < 2:
        return 0.0
    return z_score() * float(by_period.std(ddof=1)) * (1 + 1 / len(by_period)) ** 0.5


def _log_ratio(errors: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(errors, 1e-30) / np.maximum(spreads, 1e-30))


def _t_score(n_units: int) -> float:
    return float(stdtrit(max(n_units - 1, 1), 0.5 + LEVEL / 2))
