"""From a sum to an answer."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import expit, softmax

from orepan._json import Json
from orepan.data.limits import Limits

POINTS_TO_DOUBLE_ODDS = 20  # as on most credit scorecards
POINTS_TO_DOUBLE_VALUE = 100
LARGEST_EXPONENT = 100.0


class Scale(StrEnum):
    """What a sum stands for."""

    VALUE = "value"
    LOG_VALUE = "log value"
    LOG_ODDS = "log odds"  # of the second class, or one sum for each of more classes


@dataclass(frozen=True)
class Link:
    scale: Scale
    per_point: float = 1.0  # on a logarithmic scale: what a point adds to the natural logarithm
    base: float = 1.0  # the value at no points
    limits: Limits = Limits()  # noqa: RUF009

    @classmethod
    def of_odds(cls) -> "Link":
        return cls(Scale.LOG_ODDS, math.log(2) / POINTS_TO_DOUBLE_ODDS)

    @classmethod
    def of_log_value(cls, base: float) -> "Link":
        return cls(Scale.LOG_VALUE, math.log(2) / POINTS_TO_DOUBLE_VALUE, base)

    def answers(self, sums: np.ndarray) -> np.ndarray:
        """From rows x outputs to rows x classes, or to rows x 1 for a number."""
        if self.scale is Scale.VALUE:
            return self.limits.clip(sums)
        logarithms = self.per_point * sums
        if self.scale is Scale.LOG_VALUE:
            return self.limits.clip(self.base * np.exp(logarithms.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT)))
        if sums.shape[1] == 1:
            return expit(np.hstack([-logarithms, logarithms]))
        return softmax(logarithms, axis=1)

    def to_state(self) -> Json:
        return {"scale": self.scale.value, "per_point": self.per_point, "base": self.base} | {
            "limits": self.limits.to_state()
        }

    @classmethod
    def from_state(cls, stored: Json, classifies: bool) -> "Link":
        numbers = float(stored["per_point"]), float(stored["base"])
        link = cls(Scale(stored["scale"]), *numbers, Limits.from_state(stored["limits"]))
        if classifies != (link.scale is Scale.LOG_ODDS) or not all(0 < number < math.inf for number in numbers):
            raise ValueError("the link does not fit the target")
        return link


def n_outputs_for(classes: np.ndarray | None) -> int:
    """Of two classes, the log odds of the second say all."""
    return 1 if classes is None or len(classes) <= 2 else len(classes)
