"""What the additive estimators share: their training rows, and how a sum becomes their answer."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier

from orepan.data.classifier import Classifier
from orepan.data.estimator import TakesGroups
from orepan.data.model import Model
from orepan.data.regressor import Regressor
from orepan.data.schema import Schema
from orepan.data.target import encode_classes, encode_numbers
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.trees.engine.tree import most_likely

MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class EncodedRows:
    schema: Schema
    columns: np.ndarray  # columns x rows
    target: np.ndarray  # numbers, or indices into the classes
    n_classes: int  # 0 in regression
    weight: np.ndarray
    groups: np.ndarray | None = None  # NaN where a row's group is not known

    def __len__(self) -> int:
        return len(self.target)

    def take(self, chosen: np.ndarray, weight: np.ndarray) -> "EncodedRows":
        """The `chosen` rows, with a new weight for each."""
        groups = None if self.groups is None else self.groups[chosen]
        columns = self.columns.take(chosen, axis=1)
        return replace(self, columns=columns, target=self.target[chosen], weight=weight, groups=groups)


class Additive(TakesGroups, Model):
    """A subclass supplies `_learn` and `_answers`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from a table.

        Parameters
        ----------
        X : frame or array
            Columns of numbers, text, booleans or dates, with or without missing cells.
        y : column or array
        sample_weight : array, optional
            How many rows each row stands for. By default the column `orepan_weight`, if X has it.
        groups : array, optional
            Rows with one label, such as a patient's, are less evidence than as many separate rows.
        """
        frame, y, weight = self._training_rows(X, y, sample_weight)
        target = encode_classes(y) if is_classifier(self) else encode_numbers(y)
        n_classes = 0 if target.classes is None else len(target.classes)
        if n_classes > MOST_CLASSES:
            raise OrepanError(
                f"{quote(target.name)} has {n_classes:,} classes, and each needs a sum of its own. "
                f"The limit is {MOST_CLASSES}: use a tree or a forest."
            )
        schema = Schema.learn(frame).with_date_parts(frame)
        groups = self._training_groups(X, sample_weight, groups)
        rows = EncodedRows(schema, schema.encode(frame), target.values, n_classes, weight, groups)
        self._learn(rows, target.classes)
        self._set_schema(schema, target.name, target.classes)
        return self

    def _learn(self, rows: EncodedRows, classes: np.ndarray | None) -> None:
        raise NotImplementedError

    def _answers(self, columns: np.ndarray) -> np.ndarray:
        """Rows x classes in their own order, or rows x 1 for a number."""
        raise NotImplementedError

    def reliance(self) -> np.ndarray:
        return self.feature_importances_


class AdditiveClassifier(Classifier, Additive):
    def _probabilities(self, columns: np.ndarray) -> np.ndarray:
        return self._answers(columns) if len(self._classes) > 1 else np.ones((columns.shape[1], 1))

    def _likeliest(self, X: Any) -> np.ndarray:
        likeliest = most_likely(self._probabilities(self._encode(X)))
        return self._classes[likeliest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, in the order of `classes_`."""
        return self._probabilities(self._encode(X))[:, np.argsort(self._classes)]


class AdditiveRegressor(Regressor, Additive):
    def predict(self, X: Any) -> np.ndarray:
        """Each row's expected value. Columns are matched by name; unseen categories count as missing."""
        return self._answers(self._encode(X))[:, 0]
