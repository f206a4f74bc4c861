"""Give every class as many rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan._settings import RANDOM_STATE, Setting
from orepan.data.dense import MOST_DENSE_CELLS, DenseEncoder
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.prepare.base import RowStep, StepTable


@dataclass(eq=False, repr=False)
class Balance(RowStep):
    """Give every class as many rows, through imbalanced-learn.

    "over" repeats rows of the smaller classes, and "under" drops rows of the larger. "smote" adds rows between
    neighbours of a class, found on z-scores (Chawla and others 2002); each takes the categories of the nearer one.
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
        from imblearn.over_sampling import RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        if not rows.has_classes or (label := pd.factorize(rows.y)[0]).min() < 0:
            raise OrepanError("Balancing needs a class in every row. Discretize the target, or drop rows without one.")
        if len(sizes := np.bincount(label)) < 2:
            return rows
        if self.method != "under" and sizes.max() * len(sizes) * rows.X.shape[1] > MOST_DENSE_CELLS:
            raise OrepanError(f"That would make {sizes.max() * len(sizes):,} rows. Use method=under.")
        if self.method == "smote":
            balanced = self._smote(rows, label, sizes)
        else:
            sampler = (RandomOverSampler if self.method == "over" else RandomUnderSampler)(
                random_state=self.random_state
            )
            balanced = rows.take(np.sort(sampler.fit_resample(np.arange(len(rows))[:, None], label)[0][:, 0]))
        if balanced.weight is None:
            return balanced
        label = pd.factorize(balanced.y)[0]
        totals = np.bincount(label, balanced.weight)
        return StepTable(balanced.X, balanced.y, balanced.weight * (totals.mean() / np.maximum(totals, 1e-300))[label])

    def _smote(self, rows: StepTable, label: np.ndarray, sizes: np.ndarray) -> StepTable:
        from imblearn.over_sampling import SMOTE

        dense = DenseEncoder.learn(rows.X, rows.weights)
        parts = []
        firsts = []
        for own in np.flatnonzero(sizes < sizes.max()):
            members = np.flatnonzero(label == own)
            points = dense.encode(rows.X.iloc[members if len(members) > 1 else members.repeat(2)])
            smote = SMOTE(
                sampling_strategy={1: len(points) + sizes.max() - sizes[own]},
                k_neighbors=min(self.n_neighbors, len(points) - 1),
                random_state=self.random_state,
            )
            # It wants to see a second class, which plays no part.
            made = smote.fit_resample(np.vstack([points[:1], points]), np.arange(1 + len(points)).clip(max=1))[0]
            parts.append(dense.decode(made[1 + len(points) :]))
            firsts += [members[0]] * len(parts[-1])
        if not parts:
            return rows
        whole = rows.take(np.append(np.arange(len(rows)), firsts))
        X = self.schema_.decode(np.vstack([self.schema_.points(rows.X), *parts]))
        index = rows.X.index.append(pd.RangeIndex(-1, -1 - len(firsts), -1))
        assert whole.y is not None
        return StepTable(X.set_axis(index), whole.y.set_axis(index), whole.weight)
