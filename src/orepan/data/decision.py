"""How a classifier's probabilities become its answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from orepan._json import Json
from orepan._settings import Setting
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.values import label, same_values

CLASS_WEIGHT = Setting("class_weight", "What it costs to miss a row of each class.", dict, choices=("balanced", None))

RARE_BELOW = 1 / 3  # of the rows, in all classes but the commonest
_TIE_BREAK = 1 + 1e-9  # At the cut-off itself, the costlier class is the answer.


@dataclass(frozen=True)
class Decision:
    """The answer is the class with the largest probability times cost (Elkan 2001). Classes go by their labels."""

    positive: str | None = None  # the class whose risk is reported
    costs: Mapping[str, float] | None = None  # of missing a row, by class; 1 for a class that is left out

    @classmethod
    def of(cls, y: pd.Series, weight: np.ndarray | None, class_weight: Any = None) -> "Decision":
        """Of two classes, the rarer is positive."""
        rows = class_rows(y, weight)
        return cls(_rarer(rows), _costs_from(class_weight, rows))

    def asked(self, classes: Iterable[object], positive: str | None, miss_cost: float | None) -> "Decision":
        """With the user's own positive class, and what missing it costs beside a false alarm."""
        decision = self if positive is None else replace(self, positive=_find(positive, classes, "--positive"))
        if miss_cost is None:
            return decision
        if not 0 < miss_cost < inf:
            raise OrepanError(
                f"--miss-cost must be above 0, not {miss_cost:g}: 8 means a miss costs eight false alarms."
            )
        if decision.positive is None:
            raise OrepanError("--miss-cost needs the class that must not be missed. Name it with --positive.")
        return replace(decision, costs={decision.positive: miss_cost})

    def weights(self, classes: Iterable[object]) -> np.ndarray | None:
        """A factor for each class's probability, or None where the likeliest class is the answer."""
        costs = np.array([(self.costs or {}).get(label(name), 1.0) for name in classes])
        if costs.min() == costs.max():
            return None
        return np.where(costs == costs.min(), 1.0, costs / costs.min() * _TIE_BREAK)

    def place_of_positive(self, classes: Iterable[object]) -> int | None:
        labels = list(map(label, classes))
        return labels.index(self.positive) if self.positive in labels else None

    def to_state(self) -> Json:
        # Pairs, as a class may have any name.
        return {"positive": self.positive, "costs": list(self.costs.items()) if self.costs else None}

    @classmethod
    def from_state(cls, stored: Json) -> "Decision":
        costs = {str(name): float(cost) for name, cost in stored["costs"] or ()}
        if not all(0 < cost < inf for cost in costs.values()):
            raise ValueError("a cost is not positive")
        return cls(None if stored["positive"] is None else str(stored["positive"]), costs or None)


def class_rows(y: pd.Series, weight: np.ndarray | None) -> dict[str, float]:
    """The rows of each class that has any, by its label."""
    codes, classes = pd.factorize(y)
    return dict(zip(map(label, classes), np.bincount(codes, weight).tolist(), strict=True))


def has_rare_class(rows: Iterable[float]) -> bool:
    """Then always answering the commonest class is hard to beat in accuracy, and says nothing."""
    sizes = list(rows)
    return len(sizes) > 1 and max(sizes) > (1 - RARE_BELOW) * sum(sizes)


def _rarer(rows: Mapping[str, float]) -> str | None:
    """On a tie it is the last in sorted order, such as yes, true or 1."""
    return min(sorted(rows, reverse=True), key=rows.__getitem__) if len(rows) == 2 else None


def _find(typed: object, classes: Iterable[object], option: str) -> str:
    labels = list(map(label, classes))
    (place,) = same_values([label(typed)], labels)
    if place < 0:
        raise OrepanError(f"{option} names {quote(typed)}, which is no class. {suggest(label(typed), labels)}")
    return labels[place]


def _costs_from(class_weight: Any, rows: Mapping[str, float]) -> dict[str, float] | None:
    CLASS_WEIGHT.check(class_weight)
    if class_weight is None:
        return None
    if class_weight == "balanced":
        return {name: max(rows.values()) / n_rows for name, n_rows in rows.items()}
    # A fold may lack a class, so an unknown one is a mistake only if some class is left without a weight.
    places = same_values(list(map(label, class_weight)), list(rows))
    is_complete = len(set(places) - {-1}) == len(rows)
    return {
        _find(name, rows, "class_weight"): _positive_number(cost)
        for (name, cost), place in zip(class_weight.items(), places, strict=True)
        if place >= 0 or not is_complete
    }


def _positive_number(given: object) -> float:
    number = pd.to_numeric(given, errors="coerce") if isinstance(given, str | Real) else np.nan
    if not 0 < number < inf:
        raise OrepanError(f"Each class_weight must be a number above 0, not {quote(given)}.")
    return float(number)
