"""What every classifier shares: true probabilities, and a decision on top of them."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from orepan.data.decision import Decision
from orepan.data.model import Model


@dataclass(eq=False, repr=False)
class Classifier(ClassifierMixin, Model):
    """The base of all classifiers.

    A subclass supplies `fit` and `predict_proba`.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        What it costs to miss a row of each class. It moves the answers. Counts and probabilities stay those of the
        real rows.

    Attributes
    ----------
    decision_ : Decision
        How probabilities become a prediction: the `positive` class, and the `costs` of missing each class.
    """

    class_weight: Any = field(default=None, kw_only=True)

    decision_ = Decision()

    def decide(self, decision: Decision) -> Self:
        """Answer by this decision from now on. Nothing is fitted again."""
        self.decision_ = decision
        return self

    def recount(self, X: Any, y: Any, weight: np.ndarray) -> bool:
        """Take its counts from these rows, in place of those it was fitted on. False if it has none to replace."""
        return False

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class. Columns are matched by name; unseen categories count as missing."""
        weights = self.decision_.weights(self.classes_) if self.decision_.costs else None
        if weights is None:
            return self._likeliest(X)
        return self.classes_[(self._for_decision(X) * weights).argmax(axis=1)]

    def _likeliest(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _for_decision(self, X: Any) -> np.ndarray:
        return self.predict_proba(X)

    @property
    def _costs(self) -> np.ndarray | None:
        """The decision's factors, for the classes in the order that breaks ties."""
        return self.decision_.weights(self._classes)

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
        frame, y, weight = super()._training_rows(X, y, sample_weight)
        self.decision_ = Decision.of(y, weight, self.class_weight)
        return frame, y, weight

    def _form_basis(self) -> dict[str, Any]:
        return super()._form_basis() | {"decision": self.decision_}

    def _schema_state(self) -> dict[str, Any]:
        return super()._schema_state() | {"decision": self.decision_.to_state()}

    def _load_schema_state(self, stored: dict[str, Any], classifies: bool) -> None:
        super()._load_schema_state(stored, classifies)
        self.decision_ = Decision.from_state(stored["decision"]) if "decision" in stored else Decision()


def decision_of(estimator: Any) -> Decision:
    """Any other estimator answers with the likeliest class."""
    return estimator.decision_ if isinstance(estimator, Classifier) else Decision()


def gives_probabilities(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba")
