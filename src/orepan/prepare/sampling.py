"""Add noise to the training rows, shuffle them, or split them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan._settings import RANDOM_STATE, Setting
from orepan.data.dense import moments
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.prepare.base import COLUMNS, NUMBERS, RowStep, StepTable
from orepan.prepare.ranking import classes_of

_DEFAULT_NOISE = 0.1  # standard deviations


@dataclass(eq=False, repr=False)
class AddNoise(RowStep):
    """Add normal noise to the numbers, and give a share of the rows another class.

    Parameters
    ----------
    size : float, optional
        The noise's standard deviation, as a multiple of each column's. By default it is 0.1, or 0 if `wrong` is given.

    Examples
    --------
    >>> _, y = AddNoise(wrong=1.0).fit_resample([[1], [2], [3], [4]], list("aabb"))
    >>> y.tolist()
    ['b', 'b', 'a', 'a']
    """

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
        size = self.size
        if size is None:
            size = 0.0 if self.wrong else _DEFAULT_NOISE
        if size:
            for column in chosen:
                values = column.encode(X[column.name])
                _, deviation = moments(values[~np.isnan(values)], None)
                X[column.name] = values + size * deviation * random.standard_normal(len(X))
        y = self._with_wrong_classes(rows, random) if self.wrong else rows.y
        return StepTable(X, y, rows.weight)

    def _with_wrong_classes(self, rows: StepTable, random: np.random.Generator) -> pd.Series:
        if rows.y is None or not rows.has_classes or rows.y.nunique() < 2:
            raise OrepanError("Only a target of two classes or more can be made wrong.")
        codes, classes = pd.factorize(rows.y)
        labelled = np.flatnonzero(codes >= 0)
        changed = random.permutation(labelled)[: round(self.wrong * len(labelled))]
        shifts = random.integers(1, len(classes), len(changed))  # never 0, so the class always changes
        y = rows.y.copy()
        y.iloc[changed] = classes[(codes[changed] + shifts) % len(classes)]
        return y


@dataclass(eq=False, repr=False)
class Shuffle(RowStep):
    """Put the rows in a random order.

    Parameters
    ----------
    columns : None
        Not used: the step acts on whole rows.

    Examples
    --------
    >>> sorted(Shuffle().fit([[1], [2], [3]], list("abc")).sample_indices_.tolist())
    [0, 1, 2]
    """

    random_state: int | None = 0

    settings = (RANDOM_STATE,)

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        return rows.take(np.random.default_rng(self.random_state).permutation(len(rows)))


@dataclass(eq=False, repr=False)
class Split(RowStep):
    """Hold out a `share` of the rows: a stratified random sample, or the last rows.

    Parameters
    ----------
    columns : None
        Not used: the step acts on whole rows.

    Attributes
    ----------
    held_out_ : ndarray
        The positions of the rows that were held out.

    Examples
    --------
    >>> Split(0.25, shuffle=False).fit([[x] for x in range(8)], list("abababab")).held_out_.tolist()
    [6, 7]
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
        n_rows = len(rows)
        size = round(self.share * len(rows))
        held = np.arange(n_rows) >= n_rows - size
        if self.shuffle:
            order = np.random.default_rng(self.random_state).permutation(n_rows)
            strata = np.zeros(n_rows) if rows.y is None else classes_of(rows.y, rows.has_classes)
            by_stratum = order[np.argsort(strata[order], kind="stable")]
            # Along that order, a row is held out wherever the rounded running share steps up.
            n_held_so_far = (np.arange(n_rows + 1) * size + n_rows // 2) // n_rows
            held[by_stratum] = np.diff(n_held_so_far) > 0
        self.held_out_ = np.flatnonzero(held)
        return rows.take(np.flatnonzero(~held))
