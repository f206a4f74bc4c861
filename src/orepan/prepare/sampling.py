"""Balance, blur, shuffle or split the training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan._settings import RANDOM_STATE, Setting
from orepan.errors import OrepanError
from orepan.prepare.base import COLUMNS, NUMBERS, Rows, RowStep
from orepan.prepare.ranking import classes_of
from orepan.table.dense import MOST_CELLS, Dense, moments
from orepan.table.schema import Column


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

    def _resample(self, rows: Rows, chosen: list[Column]) -> Rows:
        from imblearn.over_sampling import RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        if not rows.has_classes or (label := pd.factorize(rows.y)[0]).min() < 0:
            raise OrepanError("Balancing needs a class in every row. Discretize the target, or drop rows without one.")
        if len(sizes := np.bincount(label)) < 2:
            return rows
        if self.method != "under" and sizes.max() * len(sizes) * rows.X.shape[1] > MOST_CELLS:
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
        return Rows(balanced.X, balanced.y, balanced.weight * (totals.mean() / np.maximum(totals, 1e-300))[label])

    def _smote(self, rows: Rows, label: np.ndarray, sizes: np.ndarray) -> Rows:
        from imblearn.over_sampling import SMOTE

        dense, parts, firsts = Dense.learn(rows.X, rows.weights), [], []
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
        return Rows(X.set_axis(index), whole.y.set_axis(index), whole.weight)


@dataclass(eq=False, repr=False)
class AddNoise(RowStep):
    """Add normal noise of `size` standard deviations to numbers, and give a share `wrong` of the rows another class."""

    size: float | None = None
    wrong: float = 0.0
    random_state: int | None = 0

    suits = NUMBERS
    settings = (
        Setting("size", "In standard deviations; none is 0.1, or 0 with wrong.", float, 0, 1_000, (None,)),
        Setting("wrong", "The share of rows that get another class.", float, 0, 1),
        COLUMNS,
        RANDOM_STATE,
    )

    def _resample(self, rows: Rows, chosen: list[Column]) -> Rows:
        random, X, y = np.random.default_rng(self.random_state), rows.X.copy(), rows.y
        size = 0.1 * (not self.wrong) if self.size is None else self.size
        for column in chosen if size else ():
            column.encode(X[column.name], values := np.empty(len(X)))
            deviation = moments(values[~np.isnan(values)], None)[1]
            X[column.name] = values + size * deviation * random.standard_normal(len(X))
        if self.wrong:
            if y is None or not rows.has_classes or y.nunique() < 2:
                raise OrepanError("Only a target of two classes or more can be made wrong.")
            codes, classes = pd.factorize(y)
            changed = random.permutation(np.flatnonzero(codes >= 0))[: round(self.wrong * (codes >= 0).sum())]
            y = y.copy()
            y.iloc[changed] = classes[(codes[changed] + random.integers(1, len(classes), len(changed))) % len(classes)]
        return Rows(X, y, rows.weight)


@dataclass(eq=False, repr=False)
class Shuffle(RowStep):
    """Put the rows in a random order."""

    random_state: int | None = 0

    settings = (RANDOM_STATE,)

    def _resample(self, rows: Rows, chosen: list[Column]) -> Rows:
        return rows.take(np.random.default_rng(self.random_state).permutation(len(rows)))


@dataclass(eq=False, repr=False)
class Split(RowStep):
    """Hold out a `share` of the rows: the last, or at random and as evenly across the target as can be.

    `held_out_` has their places.
    """

    share: float = 0.25
    shuffle: bool = True
    random_state: int | None = 0

    settings = (
        Setting("share", "The share of rows to hold out.", float, 0, 1),
        Setting("shuffle", "False holds out the last rows.", bool),
        RANDOM_STATE,
    )

    def _resample(self, rows: Rows, chosen: list[Column]) -> Rows:
        n, size = len(rows), round(self.share * len(rows))
        held = np.arange(n) >= n - size
        if self.shuffle:
            order = np.random.default_rng(self.random_state).permutation(n)
            strata = np.zeros(n) if rows.y is None else classes_of(rows.y, rows.has_classes)
            held[order[np.argsort(strata[order], kind="stable")]] = np.diff((np.arange(n + 1) * size + n // 2) // n) > 0
        self.held_out_ = np.flatnonzero(held)
        return rows.take(np.flatnonzero(~held))
