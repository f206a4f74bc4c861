"""Cross-validation that copies of a row cannot flatter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from orepan.stats.folds import copies, deal_folds


@dataclass(frozen=True, eq=False)
class Folds:
    of_row: np.ndarray
    count: int
    n_independent: int  # rows, with the copies of one counted once


def make_folds(X: pd.DataFrame, y: pd.Series, seed: int, count: int | None = None) -> Folds:
    """Stratified folds: ten, or fewer for a large table. Copies of a row share their fold."""
    _, first, group = np.unique(copies(X, y), return_index=True, return_inverse=True)
    count = min(len(first), count or (10 if len(y) <= 20_000 else 5 if len(y) <= 200_000 else 3))
    strata = y.to_numpy() if y.dtype.kind == "f" else y.cat.codes.to_numpy()
    return Folds(deal_folds(strata[first], count, np.random.default_rng(seed))[group], count, len(first))


def seen_before(X: pd.DataFrame, y: pd.Series, X_test: pd.DataFrame, y_test: pd.Series) -> np.ndarray:
    """The test rows that are copies of training rows, beyond chance."""
    group = copies(pd.concat([X, X_test[X.columns]], ignore_index=True), pd.Series([*y, *y_test], name=y.name))
    return np.isin(group[len(y) :], group[: len(y)])


def predict_held_out(
    estimator: Any, X: pd.DataFrame, y: pd.Series, folds: Folds, on_fold: Callable[[], None] = lambda: None
) -> np.ndarray:
    """Each row's prediction by a copy of `estimator` that was fitted on the other folds."""
    predicted = np.empty(len(y), float if y.dtype.kind == "f" else object)
    for fold in range(folds.count):
        test = folds.of_row == fold
        predicted[test] = clone(estimator).fit(X[~test], y[~test]).predict(X[test])
        on_fold()
    return predicted
