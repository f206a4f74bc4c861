"""Blur, shuffle or split the training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan._settings import RANDOM_STATE, Setting
from orepan.data.dense import moments
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.prepare.base import COLUMNS, NUMBERS, RowStep, StepTable
from orepan.prepare.ranking import classes_of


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

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        random = np.random.default_rng(self.random_state)
        X = rows.X.copy()
        y = rows.y
        size = 0.1 * (not self.wrong) if self.size is None else self.size
        for column in chosen if size else ():
            values = column.encode(X[column.name])
            deviation = moments(values[~np.isnan(values)], None)[1]
            X[column.name] = values + size * deviation * random.standard_normal(len(X))
        if self.wrong:
            if y is None or not rows.has_classes or y.nunique() < 2:
                raise OrepanError("Only a target of two classes or more can be made wrong.")
            codes, classes = pd.factorize(y)
            changed = random.permutation(np.flatnonzero(codes >= 0))[: round(self.wrong * (codes >= 0).sum())]
            y = y.copy()
            y.iloc[changed] = classes[(codes[changed] + random.integers(1, len(classes), len(changed))) % len(classes)]
        return StepTable(X, y, rows.weight)


@dataclass(eq=False, repr=False)
class Shuffle(RowStep):
    """Put the rows in a random order."""

    random_state: int | None = 0

    settings = (RANDOM_STATE,)

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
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

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        n = len(rows)
        size = round(self.share * len(rows))
        held = np.arange(n) >= n - size
        if self.shuffle:
            order = np.random.default_rng(self.random_state).permutation(n)
            strata = np.zeros(n) if rows.y is None else classes_of(rows.y, rows.has_classes)
            held[order[np.argsort(strata[order], kind="stable")]] = np.diff((np.arange(n + 1) * size + n // 2) // n) > 0
        self.held_out_ = np.flatnonzero(held)
        return rows.take(np.flatnonzero(~held))
