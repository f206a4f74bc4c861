"""Predictions for rows that the model was not fitted on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from orepan.data.classifier import gives_probabilities
from orepan.data.dataset import Dataset
from orepan.evaluation.fitting import fit_on
from orepan.evaluation.splitters import Splitter

_BY_ROW = ("actual", "predicted", "probabilities", "baseline", "units", "rows", "period")


@dataclass(frozen=True, eq=False)
class Predictions:
    """One element for each held-out row. A class is its place in `classes`, which is empty in regression."""

    classes: pd.Index
    actual: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray | None  # rows x classes, if the model has them and they were asked for
    baseline: np.ndarray  # the answer of a model that knows only the commonest class, or the mean
    units: np.ndarray  # see Dataset.units
    rows: np.ndarray  # positions in the dataset that they come from
    period: np.ndarray | None = None  # for rows in time
    refitted: bool = False  # whether they come from several models that share most of their training rows

    def __len__(self) -> int:
        return len(self.actual)

    @property
    def regression(self) -> bool:
        return self.classes.empty

    def decided(self, weights: np.ndarray) -> "Predictions":
        """With the class of the largest probability times weight as each answer."""
        assert self.probabilities is not None
        return replace(self, predicted=((self.probabilities + 1e-300) * weights).argmax(axis=1))

    def take(self, chosen: np.ndarray) -> "Predictions":
        arrays: dict[str, Any] = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: array[chosen] for name, array in arrays.items() if array is not None})

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        def whole(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(array is None for array in arrays) else np.concatenate(arrays)

        return replace(parts[0], refitted=len(parts) > 1, **{name: whole(name) for name in _BY_ROW})


def cross_validate(
    model: Any,
    data: Dataset,
    splitter: Splitter,
    probabilities: bool = True,
    after_fit: Callable[[Any, Dataset], None] = lambda fitted, test: None,
) -> Predictions:
    """Each tested row's prediction by a copy of `model` that was fitted on the split's training rows."""
    parts = []
    for train_rows, test_rows in splitter.split():
        train = data.take(train_rows)
        test = data.take(test_rows)
        fitted = fit_on(clone(model), train)
        parts.append(placed(predict_held_out(fitted, test, train, probabilities), data, splitter, test_rows))
        after_fit(fitted, test)
    return Predictions.joined(parts)


def placed(predictions: Predictions, data: Dataset, splitter: Splitter, rows: np.ndarray) -> Predictions:
    """One split's predictions, with what the whole dataset knows of their `rows`."""
    predictions = replace(predictions, rows=rows, units=data.units[rows])
    if splitter.period is not None:
        return replace(predictions, period=splitter.period[rows])
    # Folds leave the commonest class a little short in training, which would put the baseline below chance.
    return replace(predictions, baseline=np.full(len(rows), baseline_answer(data)))


def predict_held_out(fitted: Any, test: Dataset, train: Dataset, probabilities: bool = True) -> Predictions:
    """The classes of `test` must be those of `train`, and then any others."""
    predicted = np.asarray(fitted.predict(test.X))
    shares = None
    if not test.regression:
        predicted = test.classes.get_indexer(predicted)
        if probabilities and gives_probabilities(fitted):
            shares = class_probabilities(fitted, test.X, test.classes)
    rows = np.arange(len(test))
    units = rows if test.groups is None else test.units
    baseline = np.full(len(test), baseline_answer(train))
    return Predictions(test.classes, test.target, predicted, shares, baseline, units, rows)


def class_probabilities(fitted: Any, X: pd.DataFrame, classes: pd.Index) -> np.ndarray:
    """Rows x `classes`. A class that training lacked has the probability 0."""
    shares = np.zeros((len(X), len(classes)))
    shares[:, classes.get_indexer(fitted.classes_)] = fitted.predict_proba(X)
    return shares


def baseline_answer(data: Dataset) -> float:
    """The mean, or the place of the commonest class."""
    if data.regression:
        return float(np.average(data.target, weights=data.weight))
    return int(np.bincount(data.target, data.weight).argmax())
