"""Which columns a model needs for rows that it has not seen (permutation importance; Breiman 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.classifier import gives_probabilities
from orepan.data.dataset import Dataset
from orepan.evaluation.validation import class_probabilities

MOST_COLUMNS = 40
_MOST_PREDICTIONS = 40_000
_MOST_CELLS = 10_000_000
_FEWEST_DRAWS = 200  # a small table's rows are drawn several times, each with another value
_BEYOND_CHANCE = 1.5  # standard errors


@dataclass(frozen=True)
class Importance:
    column: str
    share: float


class PermutationImportance:
    """Gathers, split by split, how much the loss rises when a held-out row gets another row's value in one column.

    The loss is the squared error, of the number or of the probabilities (Brier's score).
    """

    def __init__(self, data: Dataset, columns: Sequence[str], n_splits: int, seed: int) -> None:
        self._data = data
        self._columns = list(columns[:MOST_COLUMNS])
        self._random = np.random.default_rng(seed)
        n_copies = len(self._columns) + 1
        affordable = min(_MOST_PREDICTIONS, _MOST_CELLS // data.X.shape[1]) // n_copies
        self._n_draws = max(1, min(affordable, max(len(data), _FEWEST_DRAWS)) // n_splits)
        self._rises: list[np.ndarray] = []

    def add(self, fitted: Any, test: Dataset) -> None:
        if not self._columns:
            return
        drawn = np.resize(self._random.permutation(len(test)), self._n_draws)
        n_copies = len(self._columns) + 1
        # All copies go through one call of predict. The last stays as it is.
        copies = test.X.iloc[np.tile(drawn, n_copies)].reset_index(drop=True)
        # Values come from the whole table: within a few patients, or one period, a column may hardly vary.
        donors = self._random.integers(len(self._data), size=self._n_draws)
        for k, name in enumerate(self._columns):
            copies[name] = _with_part(copies[name], k * self._n_draws, self._data.X[name].iloc[donors])
        loss = _squared_errors(fitted, copies, np.tile(test.target[drawn], n_copies), test).reshape(n_copies, -1)
        self._rises.append(loss[:-1] - loss[-1])

    def result(self) -> list[Importance]:
        """The columns whose rise is more than chance, with their shares of it, the largest first."""
        if not self._rises:
            return []
        rises = np.hstack(self._rises)
        rises /= np.abs(rises).max() or 1.0
        mean = rises.mean(axis=1)
        error = rises.std(axis=1) / np.sqrt(rises.shape[1])
        clear = np.flatnonzero(mean > _BEYOND_CHANCE * error + 1e-12)
        ranked = clear[np.argsort(-mean[clear], kind="stable")]
        return [Importance(self._columns[j], float(mean[j] / mean[clear].sum())) for j in ranked]


def _with_part(values: pd.Series, start: int, part: pd.Series) -> pd.Series:
    if values.dtype != part.dtype:  # A test file has its own list of categories.
        values = values.astype(object)
        part = part.astype(object)
    array = values.array.copy()
    array[start : start + len(part)] = part.array
    return pd.Series(array, dtype=values.dtype)


def _squared_errors(fitted: Any, X: pd.DataFrame, target: np.ndarray, test: Dataset) -> np.ndarray:
    if test.regression:
        return (fitted.predict(X) - target) ** 2
    if not gives_probabilities(fitted):
        return 2.0 * (test.classes.get_indexer(fitted.predict(X)) != target)
    errors = class_probabilities(fitted, X, test.classes)
    errors[np.arange(len(X)), target] -= 1
    return (errors**2).sum(axis=1)
