"""What the networks share: they learn from dense columns, and answer with a score for each class."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin, is_classifier, is_regressor

from orepan._settings import RANDOM_STATE, Setting
from orepan._threads import one_blas_thread
from orepan.data.dense import DenseEncoder
from orepan.data.estimator import TakesGroups
from orepan.data.model import (
    Model,
)
from orepan.data.sections import (
    CurvesSection,
    LearningCurves,
    LearningSection,
    Section,
)
from orepan.data.target import encode_classes, encode_numbers
from orepan.data.wild import tamed_frame
from orepan.io.values import label
from orepan.networks.rows import DenseRows
from orepan.networks.sections import Responder

SCALE = Setting("scale", "Turn numbers into z-scores inside the model.", bool)
COMMON = (SCALE, RANDOM_STATE)

_CELLS_AT_ONCE = 2_000_000
_SHUFFLED_ROWS = 500
_SHUFFLED_CELLS = 50_000


@dataclass(eq=False, repr=False, kw_only=True)
class Network(TakesGroups, Model):
    """The base of all networks.

    Parameters
    ----------
    scale : bool, default=True
        Work on z-scores. Either way a category is a column of 0 and 1, and a missing number is its column's mean.
    random_state : int, default=0
    """

    scale: bool = True
    random_state: int | None = 0

    settings: ClassVar[tuple[Setting, ...]] = COMMON

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with one label in `groups` stay on one side where the network sets rows aside to validate."""
        if is_classifier(self) or is_regressor(self):
            frame, y, weight = self._training_rows(X, y, sample_weight)
            target = encode_classes(y) if is_classifier(self) else encode_numbers(y)
            name = target.name
            values = target.values
            classes = target.classes
        else:
            frame, weight = self._inputs(X, sample_weight)
            frame = frame[weight > 0]
            weight = weight[weight > 0]
            name = ""
            values = np.zeros(len(weight))
            classes = None
        frame = tamed_frame(frame)
        self._dense = DenseEncoder.learn(frame, weight, self.scale)
        self._set_schema(self._dense.schema, name, classes)
        values = values.astype(float if classes is None else np.int64)
        rows = DenseRows(self._dense.encode(frame), values, weight, self._training_groups(X, sample_weight, groups))
        with one_blas_thread():
            self._learn(rows.evened(), np.random.default_rng(self.random_state))
        return self

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        raise NotImplementedError

    def _learned(self) -> dict[str, Any]:
        """What `_learn` found, for a model file."""
        raise NotImplementedError

    def _restore(self, stored: dict[str, Any]) -> None:
        raise NotImplementedError

    def _each_part(self, X: Any, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`function` of the dense rows, a few at a time."""
        columns = self._encode(X)
        parts = in_parts(max(columns.shape[1], 1), len(self._dense))
        return np.concatenate([function(self._dense.expand(columns[:, part])) for part in parts])

    def _importances(self, answer: Callable[[np.ndarray], np.ndarray], rows: DenseRows) -> np.ndarray:
        """Each column's share of how far the answers move when its values are shuffled."""
        random = np.random.default_rng(0)
        source = self._dense.source
        size = max(50, min(_SHUFFLED_ROWS, _SHUFFLED_CELLS // self.n_features_in_))
        points, others = rows.points[random.choice(len(rows), (2, size), p=rows.weight / rows.weight.sum())]
        usual = answer(points)
        moved = np.array(
            [
                np.abs(answer(points + (source == j) * (others - points)) - usual).mean()
                for j in range(self.n_features_in_)
            ]
        )
        return moved / (moved.sum() or 1.0)

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return [self._curves_section(X), self._learning_section()]

    def _curves_section(self, X: pd.DataFrame) -> CurvesSection:
        return CurvesSection(self._responder().responses(X, self.feature_importances_))

    def _responder(self) -> Responder:
        if self._classes is None:
            return Responder(self.schema_, [(self.target_name_, None)], self.predict)
        places = self._classes.tolist()
        return Responder(
            self.schema_, [(label(name), places.index(name)) for name in self.classes_], self.predict_proba
        )

    def _learning_section(self) -> LearningSection:
        """A single value is no curve."""
        return LearningSection(self._learning_curves() if len(self.learning_curve_) > 1 else None)

    def _learning_curves(self) -> LearningCurves:
        return LearningCurves("passes", 1, "loss", {"training rows": self.learning_curve_.tolist()})

    def to_state(self) -> dict[str, Any]:
        return self._schema_state() | {"dense": self._dense.to_state()} | self._learned()

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, is_classifier(self))
        self._dense = DenseEncoder.from_state(stored["dense"], self.schema_)
        self._restore(stored)
        return self


class NetworkClassifier(ClassifierMixin, Network):
    def _scores(self, points: np.ndarray) -> np.ndarray:
        """Rows x classes: the logarithms of their chances, up to a constant."""
        raise NotImplementedError

    def _probabilities(self, points: np.ndarray) -> np.ndarray:
        return softmax(self._scores(points), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        winner = self._each_part(X, lambda points: self._probabilities(points).argmax(axis=1))
        return self._classes[winner]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows x `classes_`."""
        return self._each_part(X, self._probabilities)[:, np.argsort(self._classes)]


def in_parts(n_rows: int, width: int) -> Iterator[slice]:
    size = max(1, _CELLS_AT_ONCE // max(width, 500))
    return (slice(start, start + size) for start in range(0, n_rows, size))


def fit_sharpness(scores: np.ndarray, rows: DenseRows) -> float:
    """The factor that makes scores the log chances of the rows' classes. One made-up error keeps it finite."""
    doubt = 1 / (len(rows) + 2)

    def loss(power: float) -> float:
        logs = log_softmax(np.exp(power) * scores, axis=1)
        return -((1 - doubt) * logs[np.arange(len(rows)), rows.target] + doubt * logs.mean(axis=1)) @ rows.weight

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 6), options={"xatol": 0.05}).x))


def checked(stored: Any, *shape: int) -> np.ndarray:
    """A copy of finite numbers from a model file, in the given shape. -1 is any length but 0."""
    array = np.array(stored, float, order="C")
    fits = array.ndim == len(shape) and all(
        wanted in (n, -1) and n for n, wanted in zip(array.shape, shape, strict=True)
    )
    if not (fits and np.isfinite(array).all()):
        raise ValueError("an array does not fit the model")
    return array
