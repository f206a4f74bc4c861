"""scikit-learn's usual learners, made to take raw tables."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from orepan.data.classifier import Classifier, gives_probabilities
from orepan.data.decision import Decision
from orepan.data.dense import DenseEncoder
from orepan.data.limits import Limits
from orepan.data.model import Model, Size, size_of
from orepan.data.regressor import Regressor
from orepan.data.wild import tamed_frame
from orepan.errors import OrepanError
from orepan.io.frames import as_frame


@dataclass(eq=False, repr=False)
class _OnDenseColumns(Model):
    """`estimator` gets z-scores and one-hot columns. It cannot be saved, as a model file holds no pickle."""

    estimator: Any = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def _fit_estimator(self, estimator: Any, X: Any, target: np.ndarray, sample_weight: np.ndarray | None) -> None:
        frame = tamed_frame(as_frame(X))
        self.dense_ = DenseEncoder.learn(frame, np.ones(len(frame)) if sample_weight is None else sample_weight)
        options = {"random_state": self.random_state, "n_jobs": self.n_jobs or -1}
        known = estimator.get_params()
        self.estimator_ = clone(estimator).set_params(**{key: value for key, value in options.items() if key in known})
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.estimator_.fit(self.dense_.encode(frame), target, **weights)

    def _dense_rows(self, X: Any) -> np.ndarray:
        return self.dense_.expand(self._encode(X))

    def size(self) -> Size | None:
        return size_of(self.estimator_)


@dataclass(eq=False, repr=False)
class DenseClassifier(Classifier, _OnDenseColumns):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.decision_ = Decision.of(pd.Series(np.asarray(y)), sample_weight, self.class_weight)
        if self.decision_.costs and not gives_probabilities(self):
            raise OrepanError(f"{type(self.estimator).__name__} gives no probabilities, so it takes no class_weight.")
        classes, target = np.unique(np.asarray(y), return_inverse=True)
        # Most of scikit-learn's learners refuse a single class, which a fold of a small table may have.
        self._fit_estimator(self.estimator if len(classes) > 1 else DummyClassifier(), X, target, sample_weight)
        self._set_schema(self.dense_.schema, pd.Series(y).name or "y", classes)
        return self

    def _likeliest(self, X: Any) -> np.ndarray:
        return self.classes_[self.estimator_.predict(self._dense_rows(X))]

    @available_if(lambda self: gives_probabilities(self.estimator))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(self._dense_rows(X))


class DenseRegressor(Regressor, _OnDenseColumns):
    """The target is standardised too."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.centre_ = np.average(y, weights=np.ones(len(y)) if sample_weight is None else sample_weight)
        self.spread_ = np.std(y) or 1.0
        self._fit_estimator(self.estimator, X, (y - self.centre_) / self.spread_, sample_weight)
        self._set_schema(self.dense_.schema, pd.Series(y).name or "y", None)
        self.limits_ = Limits.of(np.asarray(y, float), np.ones(len(y)))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.limits_.clip(self.centre_ + self.spread_ * self.estimator_.predict(self._dense_rows(X)))
