"""Give every class as many rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan._settings import RANDOM_STATE, Setting
from orepan.data.dense import MOST_DENSE_CELLS, DenseEncoder
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.prepare.base import RowStep, StepTable, new_row_labels


@dataclass(eq=False, repr=False)
class Balance(RowStep):
    """Give every class the same number of rows, through imbalanced-learn.

    Parameters
    ----------
    method : {"over", "under", "smote"}
        "over" repeats rows of the smaller classes, and "under" drops rows of the larger ones. "smote" adds rows between
        neighbours of one class, which are found on z-scores (Chawla and others 2002). A new row takes the categories of
        the nearer neighbour.
    columns : None
        Not used: the step acts on whole rows.

    Examples
    --------
    >>> _, y = Balance("over").fit_resample([[1], [2], [3], [9]], list("aaab"))
    >>> sorted(y.tolist())
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    method: str = "over"
    n_neighbors: int = 5
    random_state: int | None = 0

    settings = (
        Setting("method", "Repeat rows, drop rows, or make new ones.", choices=("over", "under", "smote")),
        Setting("n_neighbors", "For smote: how many neighbours a row may be mixed with.", int, 1, 100),
        RANDOM_STATE,
    )

    @property
    def supervised(self) -> bool:
        return True

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        if not rows.has_classes or pd.isna(rows.y).any():
            raise OrepanError("Balancing needs a class in every row. Discretize the target, or drop rows without one.")
        label, _ = pd.factorize(rows.y)
        sizes = np.bincount(label)
        if len(sizes) < 2:
            return rows
        n_oversampled = sizes.max() * len(sizes)
        if self.method != "under" and n_oversampled * rows.X.shape[1] > MOST_DENSE_CELLS:
            raise OrepanError(f"That would make {n_oversampled:,} rows. Use method=under.")
        balanced = self._smote(rows, label, sizes) if self.method == "smote" else self._sample(rows, label)
        return _with_equal_class_weights(balanced)

    def _sample(self, rows: StepTable, label: np.ndarray) -> StepTable:
        from imblearn.over_sampling import RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        sampler_class = RandomOverSampler if self.method == "over" else RandomUnderSampler
        row_numbers = np.arange(len(rows))[:, None]
        sampled, _ = sampler_class(random_state=self.random_state).fit_resample(row_numbers, label)
        return rows.take(np.sort(sampled[:, 0]))

    def _smote(self, rows: StepTable, label: np.ndarray, sizes: np.ndarray) -> StepTable:
        dense = DenseEncoder.learn(rows.X, rows.weights)
        new_points = []
        templates = []  # for each new row, the row whose class and weight it takes
        for minority in np.flatnonzero(sizes < sizes.max()):
            members = np.flatnonzero(label == minority)
            if len(members) == 1:  # SMOTE needs a neighbour.
                members = members.repeat(2)
            synthetic = self._synthesize(dense.encode(rows.X.iloc[members]), sizes.max() - sizes[minority])
            new_points.append(dense.decode(synthetic))
            templates += [members[0]] * len(synthetic)
        if not new_points:
            return rows
        extended = rows.take(np.append(np.arange(len(rows)), templates))
        X = self.schema_.decode(np.vstack([self.schema_.points(rows.X), *new_points]))
        index = rows.X.index.append(new_row_labels(len(templates)))
        assert extended.y is not None
        return StepTable(X.set_axis(index), extended.y.set_axis(index), extended.weight)

    def _synthesize(self, points: np.ndarray, n_new: int) -> np.ndarray:
        """New points between neighbours among these, which are of one class."""
        from imblearn.over_sampling import SMOTE

        smote = SMOTE(
            sampling_strategy={1: len(points) + n_new},
            k_neighbors=min(self.n_neighbors, len(points) - 1),
            random_state=self.random_state,
        )
        # It wants to see a second class, so a first row of class 0 is added, which plays no part.
        X = np.vstack([points[:1], points])
        y = np.append(0, np.ones(len(points), np.int64))
        resampled, _ = smote.fit_resample(X, y)
        return resampled[len(X) :]


def _with_equal_class_weights(rows: StepTable) -> StepTable:
    """As many rows in each class are not yet a balance, if the rows have weights."""
    if rows.weight is None:
        return rows
    label, _ = pd.factorize(rows.y)
    totals = np.bincount(label, rows.weight)
    factors = totals.mean() / np.maximum(totals, 1e-300)
    return StepTable(rows.X, rows.y, rows.weight * factors[label])
