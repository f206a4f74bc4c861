"""A classifier that learns from reduced rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from orepan.data.classifier import Classifier, decision_of, gives_probabilities
from orepan.data.decision import Decision
from orepan.data.estimator import TableEstimator, TakesGroups
from orepan.data.explanation import Explanation
from orepan.data.model import ExportForm, Model, Size, form_of, sections_of, size_of
from orepan.data.sections import Section
from orepan.data.target import encode_classes
from orepan.evaluation.fitting import fit_with, weight_parameter
from orepan.neighbors import KNNClassifier
from orepan.neighbors.knn import NearestNeighbors
from orepan.reduction.base import Reducer
from orepan.reduction.chain import Chain, steps_of
from orepan.reduction.curate import Curate
from orepan.reduction.distill import Distill


def fit_on_reduced(
    estimator: Any, whole: tuple[Any, Any, Any], reduced: tuple[Any, Any, Any], groups: Any = None
) -> Any:
    """Each is X, y and weights, and `groups` are those of the reduced rows.

    k-NN keeps the metric of the whole, under which the rows were chosen. A learner that takes no weights goes without
    the reducer's, but not without the user's.
    """
    if isinstance(estimator, NearestNeighbors):
        return estimator.fit_reduced(whole, reduced)
    X, y, weight = reduced
    _, _, user_weight = whole
    user_weighted = user_weight is not None and (user_weight != 1).any()
    if not (user_weighted or weight_parameter(estimator)):
        weight = None
    return fit_with(estimator, X, y, weight, groups)


def consult(reducer: Reducer, learner: Any) -> None:
    """Give the learner to each `Curate` that has none."""
    for step in steps_of(reducer):
        if isinstance(step, Curate) and step.estimator is None:
            step.set_params(estimator=learner)


def _last_metric(reducer: Reducer) -> str:
    """The metric under which the final rows were chosen."""
    if isinstance(reducer, Chain) and reducer.steps:
        return reducer._steps()[-1].metric
    return reducer.metric


@dataclass(eq=False, repr=False)
class ReducedClassifier(Classifier, TakesGroups):
    """Reduce the training rows, then fit `estimator` on them, with their weights if it takes weights.

    Parameters
    ----------
    reducer : reducer, optional
        By default it is `Distill()`.
    estimator : classifier, optional
        By default it is `KNNClassifier()` with the reducer's metric. A `KNNClassifier` learns its metric from all rows,
        and stores only the reduced ones.

    Attributes
    ----------
    estimator_ : classifier
        The fitted classifier.
    reducer_ : reducer
        The fitted reducer. A model file does not hold it.
    n_rows_ : int
        The number of rows after the reduction.

    Examples
    --------
    >>> from orepan.reduction import Summarize
    >>> model = ReducedClassifier(Summarize(2)).fit([[0], [1], [2], [10], [11], [12]], list("aaabbb"))
    >>> model.n_rows_, model.predict([[3], [9]]).tolist()
    (2, ['a', 'b'])
    """

    reducer: Any = None
    estimator: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Reduce the rows, and fit the estimator on the result."""
        frame, y, weight = self._training_rows(X, y, sample_weight)
        target = encode_classes(y)
        reducer = Distill() if self.reducer is None else clone(self.reducer)
        for step in steps_of(reducer):
            if "task" in step.get_params(deep=False):
                step.set_params(task="classification")
        consult(reducer, self.estimator)
        X_kept, y_kept = reducer.fit_resample(frame, y, weight)
        usual = KNNClassifier(metric=_last_metric(reducer))
        estimator = usual if self.estimator is None else clone(self.estimator)
        kept = reducer.kept_rows()
        groups = self._training_groups(X, sample_weight, groups)
        kept_groups = None if groups is None or kept is None else groups[kept]
        reduced = X_kept, y_kept, reducer.sample_weight_
        self.estimator_ = fit_on_reduced(estimator, (frame, y, weight), reduced, kept_groups)
        self.reducer_ = reducer
        self.n_rows_ = len(y_kept)
        schema = self.estimator_.schema_ if isinstance(self.estimator_, TableEstimator) else reducer.schema_
        self._set_schema(schema, target.name, self.estimator_.classes_)
        costs = self.decision_.costs or decision_of(self.estimator_).costs
        return self.decide(replace(self.decision_, costs=costs))

    def decide(self, decision: Decision) -> Self:
        if isinstance(self.estimator_, Classifier):
            self.estimator_.decide(decision)
        return super().decide(decision)

    def _columns(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.schema_.select(self._new_rows(X), type(self).__name__)

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._likeliest(X) if isinstance(self.estimator_, Classifier) else super().predict(X)

    def _likeliest(self, X: Any) -> np.ndarray:
        columns = self._columns(X)
        return self.estimator_.predict(columns)

    @available_if(lambda self: self.estimator is None or gives_probabilities(self.estimator))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The estimator's probabilities, in the order of `classes_`."""
        columns = self._columns(X)
        return self.estimator_.predict_proba(columns)

    def _columns_read(self) -> Collection[str]:
        if isinstance(self.estimator_, TableEstimator):
            return self.estimator_._columns_read()
        return super()._columns_read()

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return sections_of(self.estimator_, self._columns(X))

    def size(self) -> Size | None:
        return size_of(self.estimator_)

    def answers(self, X: Any) -> dict[str, np.ndarray]:
        return self.estimator_.answers(self._columns(X)) if isinstance(self.estimator_, Model) else super().answers(X)

    def reasons(self, X: Any, positive: int | None = None) -> np.ndarray:
        if isinstance(self.estimator_, Model):
            return self.estimator_.reasons(self._columns(X), positive)
        return super().reasons(X, positive)

    @property
    def explains(self) -> bool:
        return isinstance(self.estimator_, Model) and self.estimator_.explains

    def explain(self, X: Any) -> list[Explanation]:
        return self.estimator_.explain(self._columns(X)) if self.explains else super().explain(X)

    def export_form(self) -> ExportForm | None:
        form = form_of(self.estimator_)
        return None if form is None else replace(form, markers=self.markers)

    def to_state(self) -> dict[str, Any]:
        return {"estimator": self.estimator_, "rows": self.n_rows_}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self.estimator_ = stored["estimator"]
        self.n_rows_ = int(stored["rows"])
        self.decision_ = decision_of(self.estimator_)
        self._set_schema(self.estimator_.schema_, self.estimator_.target_name_, self.estimator_.classes_)
        return self
