"""The learners that a table can be reduced for: our methods, and scikit-learn's usual ones."""

import warnings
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
from sklearn.utils.validation import has_fit_parameter

from orepan.errors import OrepanError, quote, suggest
from orepan.table.dense import Dense
from orepan.workflows.registry import methods

_OUTSIDE = {
    "svm": (SVC(), SVR()),
    "random-forest": (RandomForestClassifier(), RandomForestRegressor()),
    "logistic": (LogisticRegression(max_iter=1_000), Ridge()),
    "mlp": (MLPClassifier(), MLPRegressor()),
    "knn": (None, KNeighborsRegressor(1)),
}
_ALIASES = {"1nn": "knn", "1-nn": "knn", "logreg": "logistic", "linear": "logistic"}
_MOST_SVM_ROWS = 100_000


@dataclass(eq=False, repr=False)
class OnDenseColumns(BaseEstimator):
    """A scikit-learn learner on z-scores and one-hot columns. A numeric target is standardised too."""

    estimator: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        self.dense_, self.estimator_ = Dense.learn(X, weight), clone(self.estimator)
        if is_classifier(self.estimator):
            self.classes_, target = np.unique(np.asarray(y), return_inverse=True)
            self.estimator_ = self.estimator_ if len(self.classes_) > 1 else DummyClassifier()
        else:
            self.centre_, self.spread_ = np.average(y, weights=weight), np.std(y) or 1.0
            target = (y - self.centre_) / self.spread_
        weights = {"sample_weight": sample_weight} if has_fit_parameter(self.estimator, "sample_weight") else {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.estimator_.fit(self.dense_.encode(X), target, **weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        predicted = self.estimator_.predict(self.dense_.encode(X))
        return self.classes_[predicted] if is_classifier(self.estimator) else self.centre_ + self.spread_ * predicted


def find_learner(name: str, regression: bool, n_rows: int, seed: int, n_jobs: int | None) -> tuple[str, Any]:
    """Its usual name, and a new estimator."""
    key, own = name.strip().lower(), methods()
    key = key if key in own else _ALIASES.get(key, key)
    if (outside := _OUTSIDE.get(key, (None, None))[regression]) is None:
        if key not in own:
            raise OrepanError(f"There is no learner {quote(name)}. {suggest(key, own | _OUTSIDE)}")
        return key, own[key].build(regression, {}, seed, n_jobs)
    if key == "svm" and n_rows > _MOST_SVM_ROWS:
        raise OrepanError(
            f"An SVM on all {n_rows:,} rows would take hours; the limit is {_MOST_SVM_ROWS:,}. "
            "Use --method summarize --for logistic, whose rows suit an SVM too."
        )
    wanted = {"random_state": seed} | ({} if key == "logistic" else {"n_jobs": n_jobs or -1})
    return key, OnDenseColumns(
        clone(outside).set_params(**{k: v for k, v in wanted.items() if k in outside.get_params()})
    )
