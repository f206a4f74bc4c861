"""Put numbers on a common scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from orepan._settings import Setting
from orepan.data.dense import LARGEST, moments
from orepan.data.wild import wild_cells
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.prepare.base import COLUMNS, NUMBERS, Changes, ColumnStep, StepTable


@dataclass(eq=False, repr=False)
class Scale(ColumnStep):
    """Rescale numeric columns.

    Missing cells stay missing. Wild values (extreme outliers) do not set the scale, so they fall outside it.

    Parameters
    ----------
    method : {"minmax", "zscore", "softmax", "sigmoid"}, default="minmax"
        The scale. "softmax" is the logistic function of the z-score z, and "sigmoid" that of `steepness` * (z -
        `shift`).
    low : float, optional
        The lower end of the result, unless that is a z-score. By default it is 0, or 0.1 for "sigmoid".
    high : float, optional
        The upper end of the result, unless that is a z-score. By default it is 1, or 0.9 for "sigmoid".

    Examples
    --------
    >>> Scale(low=-1).fit_transform([[2], [3], [6]]).ravel()
    array([-1. , -0.5,  1. ])
    """

    method: str = "minmax"
    low: float | None = None
    high: float | None = None
    steepness: float = 1.0
    shift: float = 0.0

    suits = NUMBERS
    settings = (
        Setting("method", "Which scale.", choices=("minmax", "zscore", "softmax", "sigmoid")),
        Setting("low", "The least result: 0, or 0.1 for sigmoid.", float, choices=(None,)),
        Setting("high", "The greatest result: 1, or 0.9 for sigmoid.", float, choices=(None,)),
        Setting("steepness", "For sigmoid: the factor on the z-score.", float, 1e-6),
        Setting("shift", "For sigmoid: the z-score that goes to the middle.", float),
        COLUMNS,
    )

    @property
    def _interval(self) -> tuple[float, float]:
        low, high = (0.1, 0.9) if self.method == "sigmoid" else (0.0, 1.0)
        if self.low is not None:
            low = self.low
        if self.high is not None:
            high = self.high
        return low, high

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        low, high = self._interval
        if not low < high:
            raise OrepanError("The scale's low must be less than its high.")
        if self.method == "zscore" and (self.low, self.high) != (None, None):
            raise OrepanError("A z-score has no low or high. Use minmax or sigmoid.")
        scales = []
        for column in chosen:
            halves = self._encoded(rows.X, column.name) / 2  # Their range cannot overflow.
            tame = ~np.isnan(halves) & ~wild_cells(halves)
            halves = halves[tame]
            weight = rows.weights[tame]
            if self.method == "minmax" and len(halves):
                centre = halves.min()
                spread = np.ptp(halves)
            else:
                centre, spread = moments(halves, weight)
            scales.append([column.name, float(centre), float(spread) or 0.5])  # A constant column is only shifted.
        return {"halves": scales}

    def _changes(self, X: pd.DataFrame) -> Changes:
        changes = {}
        low, high = self._interval
        for name, centre, spread in self.learned_["halves"]:
            with np.errstate(over="ignore"):
                values = ((self._encoded(X, name) / 2 - centre) / spread).clip(-LARGEST, LARGEST)
            if self.method == "softmax":
                values = expit(values)
            elif self.method == "sigmoid":
                values = expit(self.steepness * (values - self.shift))
            if self.method != "zscore":
                values = low * (1 - values) + high * values  # In this form, both ends are exact.
            changes[name] = {name: values}
        return changes
