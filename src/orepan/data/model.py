"""The contract of a fitted model: what reports, `predict`, `explain`, exports and the workbench may ask of it.

Every question has a default answer, so a new method overrides only those that it can answer better.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from orepan.data.decision import Decision
from orepan.data.estimator import TableEstimator
from orepan.data.explanation import Explanation
from orepan.data.intervals import Intervals
from orepan.data.missing import Markers
from orepan.data.reasons import main_reasons
from orepan.data.schema import Schema
from orepan.data.sections import Section
from orepan.errors import OrepanError
from orepan.io.column import Column

CONFIDENCE_DIGITS = 6
NOT_EXPLAINED = "only trees, forests, rule lists, scorecards and linear models explain their answers."


@dataclass(frozen=True)
class Size:
    """The size of a model: how many parts a reader would have to take in.

    Parameters
    ----------
    count : int
        The number of parts.
    unit : str
        What they are, in the plural, such as "leaves", "rules" or "terms".

    Examples
    --------
    >>> Size(7, "leaves").nouns
    ('leaf', 'leaves')
    """

    count: int
    unit: str  # in the plural: leaves, rules, rows, terms

    @property
    def nouns(self) -> tuple[str, str]:
        """For one part, and for several."""
        return "leaf" if self.unit == "leaves" else self.unit.removesuffix("s"), self.unit


class Obstacle(Enum):
    """Why a form can be read, but does not compute the model's answers from raw rows."""

    STEPS = auto()  # preparation changes the values first
    OWN_TESTS = auto()  # it calls the user's functions
    SKETCH = auto()  # it only imitates the model


@dataclass(frozen=True, eq=False, kw_only=True)
class ExportForm:
    """A model as exports need it. The forms of trees and rules are in `trees.forms`, and so on."""

    schema: Schema
    columns: list[Column]  # those that it reads
    target: str
    classes: np.ndarray | None  # in the order that breaks ties
    markers: Markers
    obstacles: frozenset[Obstacle] = frozenset()
    decision: Decision = Decision()  # noqa: RUF009
    intervals: Intervals | None = None


class Model(TableEstimator):
    """The base of every estimator that answers for new rows.

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> model = CARTClassifier().fit(pd.DataFrame({"age": [20, 30, 60, 70], "legs": 2}), list("aabb"))
    >>> isinstance(model, Model), model.size(), model.columns_used()
    (True, Size(count=2, unit='leaves'), ['age'])
    """

    def describe(self, X: pd.DataFrame) -> list[Section]:
        """What it learned from the rows `X`, in the order of the report."""
        return []

    def size(self) -> Size | None:
        """The number of its parts, such as leaves or rules, or None if it has no such measure."""
        return None

    def columns_needed(self) -> Schema:
        """The columns that new rows must have."""
        return self.schema_.given

    def columns_used(self) -> list[str]:
        """The columns that its answers depend on."""
        return self.schema_.sources_of(set(self._columns_read()))

    def reliance(self) -> np.ndarray | None:
        """How much it relied on each column in training, if it knows."""
        return None

    def answers(self, X: Any) -> dict[str, np.ndarray]:
        """The columns that `orepan predict` adds."""
        answers = {"prediction": self.predict(X)}
        if is_classifier(self):
            answered = pd.Index(self.classes_).get_indexer(answers["prediction"])
            answers["confidence"] = self.predict_proba(X)[np.arange(len(answered)), answered].round(CONFIDENCE_DIGITS)
        return answers

    def reasons(self, X: Any, positive: int | None = None) -> np.ndarray:
        """A line of text for each row: what raises its number, or its probability of `classes_[positive]` or else of
        its answer."""
        needed = self.columns_needed()
        rows = needed.select(self._new_rows(X)).set_axis(needed.names, axis=1)
        if not is_classifier(self):
            first = np.zeros(len(rows), np.int64)
            return main_reasons(lambda rows: self.predict(rows)[:, None], rows, self.columns_used(), first)
        answered = pd.Index(self.classes_).get_indexer(self.predict(rows))
        of_class = answered if positive is None else np.full(len(rows), positive)
        return main_reasons(self.predict_proba, rows, self.columns_used(), of_class)

    @property
    def explains(self) -> bool:
        """Whether `explain` is available."""
        return type(self).explain is not Model.explain

    def explain(self, X: Any) -> list[Explanation]:
        """For each row, why it gets its answer."""
        raise OrepanError(NOT_EXPLAINED)

    def export_form(self) -> ExportForm | None:
        """The model in the form that exports read, or None if it cannot be exported."""
        return None

    def _form_basis(self) -> dict[str, Any]:
        """The fields that every `ExportForm` has."""
        read = set(self._columns_read())
        return {
            "schema": self.schema_,
            "columns": [column for column in self.schema_.columns if column.name in read],
            "target": self.target_name_,
            "classes": self._classes,
            "markers": self.markers,
        }


# A plug-in, or the learner inside a wrapper, may be any scikit-learn estimator. These ask a `Model`, and fall back on
# scikit-learn's conventions for the others.


def sections_of(estimator: Any, X: pd.DataFrame) -> list[Section]:
    return estimator.describe(X) if isinstance(estimator, Model) else []


def columns_used_by(estimator: Any, names: Sequence[str]) -> list[str]:
    return estimator.columns_used() if isinstance(estimator, Model) else list(names)


def form_of(estimator: Any) -> ExportForm | None:
    return estimator.export_form() if isinstance(estimator, Model) else None


def size_of(estimator: Any) -> Size | None:
    if isinstance(estimator, Model):
        return estimator.size()
    for attribute, (unit, measure) in _SCIKIT_LEARN_SIZES.items():
        if hasattr(estimator, attribute):
            return Size(int(measure(getattr(estimator, attribute))), unit)
    return None


_SCIKIT_LEARN_SIZES: dict[str, tuple[str, Callable[[Any], int]]] = {
    "estimators_": ("leaves", lambda members: sum((size_of(member) or Size(0, "")).count for member in members)),
    "get_n_leaves": ("leaves", lambda method: method()),
    "n_samples_fit_": ("rows", int),
    "support_": ("rows", len),
    "coefs_": ("weights", lambda layers: sum(weights.size for weights in layers)),
    "coef_": ("weights", np.size),
}
