"""How far a predicted number may be off. `orepan.conformal` measures it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orepan._json import Json
from orepan.data.limits import Limits

COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Intervals:
    """At each `predicted` value, how far the interval reaches. Between two of them it is interpolated."""

    predicted: np.ndarray  # ascending
    below: np.ndarray
    above: np.ndarray
    limits: Limits
    spread: Any = None  # a regressor whose answer multiplies the reach, where the errors depend on columns too

    def around(self, predicted: np.ndarray, rows: pd.DataFrame | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper ends. Without the rows, they are those of a usual one."""
        factor = 1.0 if self.spread is None or rows is None else self.spread.predict(rows)
        lower = self.limits.clip(predicted - factor * np.interp(predicted, self.predicted, self.below))
        upper = self.limits.clip(predicted + factor * np.interp(predicted, self.predicted, self.above))
        return np.minimum(lower, predicted), np.maximum(upper, predicted)

    def to_state(self) -> Json:
        reach = np.array([self.predicted, self.below, self.above])
        return {"reach": reach, "limits": self.limits.to_state(), "spread": self.spread}

    @classmethod
    def from_state(cls, stored: Json) -> "Intervals":
        reach = np.array(stored["reach"], float)
        predicted, below, above = reach
        if not (len(predicted) and np.isfinite(reach).all() and (np.diff(predicted) > 0).all()):
            raise ValueError("the intervals do not add up")
        if (spread := stored["spread"]) is not None:
            spread.predict(spread.columns_needed().blank(1))  # A part that does not fit shows now.
        return cls(predicted, below, above, Limits.from_state(stored["limits"]), spread)
