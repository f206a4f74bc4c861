"""Prediction intervals from the errors on held-out rows (split conformal prediction; Lei and others 2018).

Each error is divided by the usual error of such rows: by their predicted value, and by a small scorecard where that
leaves a clear pattern. The interval reaches as far as nine in ten of these ratios do.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.utils.validation import check_is_fitted

from orepan.additive.base import EncodedRows
from orepan.additive.scorecard import ScorecardRegressor
from orepan.additive.search.driver import fit_card
from orepan.additive.search.losses import Poisson
from orepan.data.dataset import Dataset
from orepan.data.intervals import COVERAGE, Intervals
from orepan.data.limits import Limits
from orepan.data.regressor import Regressor
from orepan.data.schema import Schema
from orepan.data.target import check_target, encode_numbers
from orepan.errors import OrepanError
from orepan.evaluation.splitters import stratified_folds
from orepan.evaluation.validation import Predictions, cross_validate
from orepan.io.frames import as_frame

_TAILS = ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)
_FOLDS = 5
_FEWEST_ROWS = 19  # With fewer, no row lies in a tail, and the errors are taken to be normal.
_MOST_BANDS = 8
_ROWS_FOR_SIZE = 40  # in a band of predicted values, to say how large its errors are
_ROWS_FOR_TAILS = 150  # and to say how far their tails reach
_ROWS_FOR_SPREAD = (200, 10_000)
_SPREAD_LINES = 6
_LARGEST_RATIO = 4.0  # for the scorecard, so that it does not chase single rows
_LEAST_SPREAD = 0.1


def fit_intervals(model: Any, X: Any, y: Any, groups: Any = None, random_state: int = 0) -> Any:
    """Give a fitted regressor its `predict_interval`, from the cross-validated errors of its copies.

    Parameters
    ----------
    model : regressor
        One of orepan's, fitted on `X` and `y`. It is changed in place.
    X : table or array
        Its training rows.
    y : array
        Their target.
    groups : array, optional
        A label for each row. A group stays in one fold.
    random_state : int, default=0
        The seed for the folds.

    Returns
    -------
    regressor
        The same model, with its `intervals_` set.

    Examples
    --------
    >>> from orepan.additive import LinearRegressor
    >>> X = np.random.default_rng(0).normal(size=(2_000, 2))
    >>> y = 10 + 3 * X[:, 0] + np.random.default_rng(1).normal(size=2_000)
    >>> lower, upper = fit_intervals(LinearRegressor().fit(X, y), X, y).predict_interval([[0, 0]])
    >>> round(lower[0]), round(upper[0])
    (8, 12)
    """
    if not isinstance(model, Regressor):
        raise OrepanError(f"Intervals are for orepan's regressors, not for {type(model).__name__}.")
    check_is_fitted(model)
    frame = as_frame(X).reset_index(drop=True)
    target = pd.Series(encode_numbers(check_target(y, len(frame))).values)
    data = Dataset(frame, target, regression=True, groups=None if groups is None else pd.Series(np.asarray(groups)))
    if not data.units.any():
        raise OrepanError("Intervals need at least two different rows, or groups, so that one can be held out.")
    predictions = cross_validate(model, data, stratified_folds(data, _FOLDS, random_state))
    model.intervals_ = intervals_of(model, data, data, predictions, random_state)
    return model


def intervals_of(
    model: Regressor, training: Dataset, tested: Dataset, predictions: Predictions, seed: int
) -> Intervals:
    """The `predictions` are for rows of `tested`, by models that had not seen them."""
    predicted = predictions.predicted
    errors = predictions.actual - predicted
    limits = Limits.of(training.target, np.ones(len(training)))
    if len(errors) < _FEWEST_ROWS:
        reach = np.array([student.ppf(_TAILS[1], len(errors)) * np.hypot.reduce(errors) / np.sqrt(len(errors))])
        return Intervals(np.zeros(1), reach, reach, limits)

    knots, bands = _bands(predicted, _ROWS_FOR_SIZE)
    size = np.array([np.abs(errors[band]).mean() for band in bands])
    size = np.maximum(size, size.max() * 1e-6 or 1.0)
    ratios = errors / np.interp(predicted, knots, size)
    spread = _spread_of(model, training, tested, predictions, ratios, seed)
    if spread is not None:
        ratios = ratios / spread.predict(tested.X.iloc[predictions.rows])

    centres, bands = _bands(predicted, _ROWS_FOR_TAILS)
    # Under this method, a new row falls beyond a quantile just as often as its level says.
    low, high = np.array([np.quantile(ratios[band], _TAILS, method="weibull") for band in bands]).T
    below = size * np.interp(knots, centres, -low).clip(0)
    above = size * np.interp(knots, centres, high).clip(0)
    return Intervals(knots, below, above, limits, spread)


def _bands(predicted: np.ndarray, fewest_rows: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Rows by their predicted value, in bands of about one size, and the ascending median of each."""
    n_bands = int(np.clip(len(predicted) // fewest_rows, 1, _MOST_BANDS))
    ranked = np.sort(predicted)
    edges = []
    start = 0
    for band in range(1, n_bands):
        # Equal values stay together, which must not leave a band short.
        stop = int(np.searchsorted(ranked, ranked[band * len(ranked) // n_bands - 1], side="right"))
        if min(stop - start, len(ranked) - stop) >= fewest_rows // 2:
            edges.append(ranked[stop - 1])
            start = stop
    of_row = np.searchsorted(edges, predicted)
    bands = [np.flatnonzero(of_row == band) for band in range(len(edges) + 1)]
    return np.array([np.quantile(predicted[band], 0.5, method="lower") for band in bands]), bands


def _spread_of(
    model: Regressor, training: Dataset, tested: Dataset, predictions: Predictions, ratios: np.ndarray, seed: int
) -> ScorecardRegressor | None:
    """A card for the size of the ratios. None if no column clearly tells it."""
    fewest, most = _ROWS_FOR_SPREAD
    chosen = np.random.default_rng(seed).permutation(len(ratios))[:most]
    sizes = np.abs(ratios[chosen]).clip(0, _LARGEST_RATIO)
    if len(chosen) < fewest or not sizes.any():
        return None
    inputs = model.columns_needed().select(training.X)
    schema = Schema.learn(inputs).with_date_parts(inputs)
    columns = schema.encode(tested.X.iloc[predictions.rows[chosen]])
    groups = None if tested.groups is None else predictions.units[chosen].astype(float)
    rows = EncodedRows(schema, columns, sizes, 0, np.ones(len(sizes)), groups)
    card = fit_card(rows, _SPREAD_LINES, {}, seed, threads=1, kind=Poisson)
    if not len(card.lines):
        return None
    spread = ScorecardRegressor(_SPREAD_LINES)
    spread.card_ = replace(card, link=replace(card.link, limits=Limits(_LEAST_SPREAD, _LARGEST_RATIO)))
    spread._set_schema(schema, "the error's factor", None)
    return spread
