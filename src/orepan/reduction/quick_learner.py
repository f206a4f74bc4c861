"""The user's learner, as Curate consults it: quick copies, fitted on some rows and asked about others."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from orepan.data.classifier import gives_probabilities
from orepan.data.estimator import TableEstimator
from orepan.errors import IdentifierWarning
from orepan.evaluation.fitting import fit_with, weight_parameter
from orepan.reduction.rows import ReductionContext, WeightedRows

_USUAL_ROUNDS = 75  # of Boost, on a small table
_STEEPEST_RATE = 0.15  # Steeper steps make a copy err on other rows than the learner does.
_MOST_INDICATORS = 50  # of one column


class QuickLearner:
    def __init__(self, estimator: Any, rows: WeightedRows, context: ReductionContext, most_trees: int) -> None:
        self.estimator = _quicker(estimator, most_trees)
        self.rows = rows
        self.classes = context.classes
        self.y = rows.value if self.classes is None else self.classes[rows.label]
        columns = context.schema.columns
        self.X = pd.DataFrame({own.name: own.decode(rows.points[:, j]) for j, own in enumerate(columns)})
        self._may_need_numbers = not isinstance(estimator, TableEstimator)

    def answers(self, train: np.ndarray, weight: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """For the `asked` rows: numbers, or the probability of each class."""
        if self.classes is not None and not np.ptp(self.rows.label[train]):  # Many learners refuse a single class.
            return np.eye(len(self.classes))[np.full(len(asked), self.rows.label[train[0]])]
        model = self._fitted(train, weight)
        X = self.X.iloc[asked]
        if self.classes is None:
            return np.asarray(model.predict(X), float).ravel()
        places = pd.Index(self.classes)
        shares = np.zeros((len(asked), len(places)))
        if gives_probabilities(model):
            shares[:, places.get_indexer(model.classes_)] = model.predict_proba(X)
        else:
            shares[np.arange(len(asked)), places.get_indexer(model.predict(X))] = 1
        return shares

    def _fitted(self, train: np.ndarray, weight: np.ndarray) -> Any:
        assert self.y is not None
        taken = weight if weight_parameter(self.estimator) else None
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.simplefilter("ignore", IdentifierWarning)
                return fit_with(clone(self.estimator), self.X.iloc[train], self.y[train], taken)
        except (ValueError, TypeError):
            # Nothing tells beforehand whether another library's learner or pipeline takes categories and gaps.
            if not self._may_need_numbers:
                raise
            self._may_need_numbers = False
            self.X = _as_numbers(self.X)
            return self._fitted(train, weight)


def _quicker(estimator: Any, most_trees: int) -> Any:
    """An ensemble with fewer trees, which err on much the same rows."""
    settings = estimator.get_params(deep=False)
    if settings.get("n_rounds", 0) is None:  # Boost would choose for itself.
        settings["n_rounds"] = _USUAL_ROUNDS
    key = next((key for key in ("n_estimators", "n_rounds") if isinstance(settings.get(key), int)), None)
    if key is None or settings[key] <= most_trees:
        return estimator
    changes: dict[str, float] = {key: most_trees}
    if "learning_rate" in settings:
        rate = settings["learning_rate"]
        if not isinstance(rate, float):
            return estimator
        changes["learning_rate"] = max(rate, min(rate * settings[key] / most_trees, _STEEPEST_RATE))
    return clone(estimator).set_params(**changes)


def _as_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Indicators of the commonest categories, dates as years, and the median for a missing number."""
    columns = []
    for _, values in frame.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            columns += [values == category for category in values.value_counts().index[:_MOST_INDICATORS]]
            continue
        numbers = (values - values.min()) / pd.Timedelta(days=365) if values.dtype.kind == "M" else values
        columns.append(numbers.fillna(numbers.median() if numbers.count() else 0.0))
    return pd.DataFrame(np.column_stack(columns).astype(float))
