"""The learners that a table can be reduced for: our methods, and scikit-learn's usual ones."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from orepan.data.dense import DenseEncoder
from orepan.data.wild import tamed_frame
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.workflows.registry import describe_settings, method_name, methods

_OUTSIDE = {
    "svm": (SVC(), SVR()),
    "random-forest": (RandomForestClassifier(), RandomForestRegressor()),
    "logistic": (LogisticRegression(max_iter=1_000), None),
    "linear": (None, Ridge()),
    "mlp": (MLPClassifier(), MLPRegressor()),
    "knn": (None, KNeighborsRegressor(1)),
}
_ALIASES = {"1nn": "knn", "1-nn": "knn", "logreg": "logistic"}
_MOST_SVM_ROWS = 100_000


@dataclass(eq=False, repr=False)
class OnDenseColumns(BaseEstimator):
    """A scikit-learn learner on z-scores and one-hot columns. A numeric target is standardised too."""

    estimator: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        X = tamed_frame(X)
        self.dense_ = DenseEncoder.learn(X, weight)
        self.estimator_ = clone(self.estimator)
        if is_classifier(self.estimator):
            self.classes_, target = np.unique(np.asarray(y), return_inverse=True)
            self.estimator_ = self.estimator_ if len(self.classes_) > 1 else DummyClassifier()
        else:
            self.centre_ = np.average(y, weights=weight)
            self.spread_ = np.std(y) or 1.0
            target = (y - self.centre_) / self.spread_
        weights = {"sample_weight": sample_weight} if has_fit_parameter(self.estimator, "sample_weight") else {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.estimator_.fit(self.dense_.encode(X), target, **weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        predicted = self.estimator_.predict(self.dense_.encode(X))
        return self.classes_[predicted] if is_classifier(self.estimator) else self.centre_ + self.spread_ * predicted

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(self.dense_.encode(X))


def _find(name: str, regression: bool) -> tuple[str, Any]:
    """Its usual name, and scikit-learn's estimator unless it is one of our methods."""
    key = method_name(name)
    own = methods()
    key = key if key in own else _ALIASES.get(key, key)
    key = ("logistic", "linear")[regression] if key in ("logistic", "linear") and key not in own else key
    if (outside := _OUTSIDE.get(key, (None, None))[regression]) is None and key not in own:
        raise OrepanError(f"There is no learner {quote(name)}. {suggest(key, own | _OUTSIDE)}")
    return key, outside


def settings_of_learner(name: str, regression: bool) -> set[str]:
    key, outside = _find(name, regression)
    template = outside if outside is not None else methods()[key].build(regression, {}, 0, None)
    return {setting["name"] for setting in describe_settings(template)}


def find_learner(
    name: str, regression: bool, n_rows: int, seed: int, n_jobs: int | None, settings: Mapping[str, str] | None = None
) -> tuple[str, Any]:
    """Its usual name, and a new estimator."""
    key, outside = _find(name, regression)
    if outside is None:
        return key, methods()[key].build(regression, settings or {}, seed, n_jobs)
    if settings:
        raise OrepanError(f"{key} is scikit-learn's, and is used here as it comes. It takes no settings.")
    if key == "svm" and n_rows > _MOST_SVM_ROWS:
        raise OrepanError(
            f"An SVM on all {n_rows:,} rows would take hours; the limit is {_MOST_SVM_ROWS:,}. "
            "Use --method summarize --for logistic, whose rows suit an SVM too."
        )
    wanted = {"random_state": seed} | ({} if key == "logistic" else {"n_jobs": n_jobs or -1})
    return key, OnDenseColumns(
        clone(outside).set_params(**{k: v for k, v in wanted.items() if k in outside.get_params()})
    )
