"""What a numeric target can be, as far as its training values show."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

# So many rows at the very end of the range show a cap, such as the top of a rating scale.
_PILED_SHARE = 0.02
_FEWEST_PILED = 5


@dataclass(frozen=True)
class Limits:
    low: float = -inf
    high: float = inf

    @classmethod
    def of(cls, target: np.ndarray, weight: np.ndarray, fitted: np.ndarray | None = None) -> "Limits":
        """A target keeps its sign, a share stays a share, and no value passes an end at which rows pile up.

        A price is not zero either. So if the model's `fitted` values cross zero, the limit is the nearest true value.
        """
        low = _floor(target, weight, fitted)
        high = -_floor(-target, weight, None if fitted is None else -fitted) + 0.0
        is_share = target.min() >= 0 and 0.5 < target.max() <= 1
        return cls(low, min(high, 1.0) if is_share else high)

    def clip(self, values: np.ndarray) -> np.ndarray:
        return values.clip(self.low, self.high)

    def to_state(self) -> list[float | None]:
        return [None if abs(bound) == inf else bound for bound in (self.low, self.high)]

    @classmethod
    def from_state(cls, stored: Any) -> "Limits":
        low, high = stored
        limits = cls(-inf if low is None else float(low), inf if high is None else float(high))
        if not limits.low <= limits.high:
            raise ValueError("the limits cross")
        return limits


def _floor(target: np.ndarray, weight: np.ndarray, fitted: np.ndarray | None) -> float:
    least = float(target.min())
    is_piled = weight[target == least].sum() >= max(_FEWEST_PILED, _PILED_SHARE * weight.sum())
    # Among a few values, every one has a pile.
    if is_piled and (least >= 0 or len(np.unique(target[:1_000])) > 1 / _PILED_SHARE):
        return least
    if least < 0:
        return -inf
    return least if fitted is not None and fitted.min() <= 0 else 0.0
