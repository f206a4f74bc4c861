"""What the networks share: they learn from dense columns, and answer with a score for each class."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import is_classifier, is_regressor

from orepan._settings import RANDOM_STATE, Setting
from orepan._threads import one_blas_thread
from orepan.data.classifier import Classifier
from orepan.data.dense import DenseEncoder, moments
from orepan.data.estimator import TakesGroups
from orepan.data.limits import Limits
from orepan.data.model import Model
from orepan.data.regressor import Regressor
from orepan.data.sections import CurvesSection, LearningCurves, LearningSection, Section
from orepan.data.target import encode_classes, encode_numbers
from orepan.data.wild import tamed_frame
from orepan.io.values import label
from orepan.networks.rows import DenseRows
from orepan.networks.sections import Responder

SCALE = Setting("scale", "Turn numbers into z-scores inside the model.", bool)
COMMON = (SCALE, RANDOM_STATE)

_CELLS_AT_ONCE = 2_000_000
_NARROWEST = 500  # A batch is sized for at least this width, because a network's layers may be wider than its input.
# The size of the sample for permutation importance.
_FEWEST_SHUFFLED_ROWS = 50
_SHUFFLED_ROWS = 500
_SHUFFLED_CELLS = 50_000
_LIMITING_ROWS = 5_000


@dataclass(eq=False, repr=False, kw_only=True)
class Network(TakesGroups, Model):
    """The base of all networks.

    Parameters
    ----------
    scale : bool, default=True
        Turn numbers into z-scores inside the model. In either case, categories are one-hot encoded and a missing number
        becomes its column's mean.
    random_state : int or None, default=0
    """

    scale: bool = True
    random_state: int | None = 0

    settings: ClassVar[tuple[Setting, ...]] = COMMON
    _uses_date_parts: ClassVar[bool] = True  # Prototypes and maps show whole rows, and go without.

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train the network. Where it holds out rows for validation, each of the `groups` stays together."""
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
        self._dense = DenseEncoder.learn(frame, weight, self.scale, self._uses_date_parts)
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

    def _in_batches(self, X: Any, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`function` of the dense rows, a few at a time."""
        columns = self._encode(X)
        batches = row_batches(max(columns.shape[1], 1), len(self._dense))  # No rows still give the answer's shape.
        return np.concatenate([function(self._dense.expand(columns[:, batch])) for batch in batches])

    def _importances(self, answer: Callable[[np.ndarray], np.ndarray], rows: DenseRows) -> np.ndarray:
        """Permutation importance: each column's share of how far the answers move when its values are shuffled."""
        random = np.random.default_rng(0)
        source = self.schema_.source[self._dense.source]
        size = max(_FEWEST_SHUFFLED_ROWS, min(_SHUFFLED_ROWS, _SHUFFLED_CELLS // self.n_features_in_))
        points, others = rows.points[random.choice(len(rows), (2, size), p=rows.weight / rows.weight.sum())]
        usual = answer(points)
        moved = np.empty(self.n_features_in_)
        for j in range(self.n_features_in_):
            in_column = source == j  # All dense columns of a category change together.
            shuffled = points + in_column * (others - points)
            moved[j] = np.abs(answer(shuffled) - usual).mean()
        return moved / (moved.sum() or 1.0)

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return [self._curves_section(X), self._learning_section()]

    def _curves_section(self, X: pd.DataFrame) -> CurvesSection:
        return CurvesSection(self._responder().responses(X, self.feature_importances_))

    def _responder(self) -> Responder:
        if self._classes is None:
            return Responder(self.schema_.given, [(self.target_name_, None)], self.predict)
        class_order = self._classes.tolist()
        outputs: list[tuple[str, int | None]] = [(label(name), class_order.index(name)) for name in self.classes_]
        return Responder(self.schema_.given, outputs, self.predict_proba)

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


class NetworkClassifier(Classifier, Network):
    def _scores(self, points: np.ndarray) -> np.ndarray:
        """Rows x classes: their log probabilities, up to a constant."""
        raise NotImplementedError

    def _probabilities(self, points: np.ndarray) -> np.ndarray:
        return softmax(self._scores(points), axis=1)

    def _likeliest(self, X: Any) -> np.ndarray:
        winner = self._in_batches(X, lambda points: self._probabilities(points).argmax(axis=1))
        return self._classes[winner]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, in the order of `classes_`."""
        return self._in_batches(X, self._probabilities)[:, np.argsort(self._classes)]


class NetworkRegressor(Regressor, Network):
    """It learns the target as z-scores."""

    def _standardised(self, rows: DenseRows) -> DenseRows:
        self._centre, self._spread = moments(rows.target, rows.weight)
        return replace(rows, target=(rows.target - self._centre) / (self._spread or 1.0))

    def _set_limits(self, rows: DenseRows) -> None:
        fitted = self._centre + self._spread * self._scores(rows.points[:: 1 + len(rows) // _LIMITING_ROWS])
        self._limits = Limits.of(rows.target, rows.weight, fitted)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        """Rows x 1: z-scores."""
        raise NotImplementedError

    def _answers(self, points: np.ndarray) -> np.ndarray:
        return self._limits.clip(self._centre + self._spread * self._scores(points)[:, 0])

    def predict(self, X: Any) -> np.ndarray:
        """Each row's expected value."""
        return self._in_batches(X, self._answers)

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"scale": [self._centre, self._spread], "limits": self._limits.to_state()}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._centre, self._spread = checked(stored["scale"], 2).tolist()
        self._limits = Limits.from_state(stored["limits"])
        return super().from_state(stored)


def row_batches(n_rows: int, width: int) -> Iterator[slice]:
    """Slices of rows that keep temporary arrays small."""
    size = max(1, _CELLS_AT_ONCE // max(width, _NARROWEST))
    return (slice(start, start + size) for start in range(0, n_rows, size))


def fit_sharpness(scores: np.ndarray, rows: DenseRows) -> float:
    """Temperature scaling: the factor that best turns scores into the log probabilities of the rows' classes."""
    smoothing = 1 / (len(rows) + 2)  # of the labels: it keeps the factor finite when every row is right

    def cross_entropy(log_factor: float) -> float:
        log_proba = log_softmax(np.exp(log_factor) * scores, axis=1)
        of_true_class = log_proba[np.arange(len(rows)), rows.target]
        return -((1 - smoothing) * of_true_class + smoothing * log_proba.mean(axis=1)) @ rows.weight

    best = minimize_scalar(cross_entropy, bounds=(-3, 6), options={"xatol": 0.05})
    return float(np.exp(best.x))


def checked(stored: Any, *shape: int) -> np.ndarray:
    """A copy of finite numbers from a model file, in the given shape. -1 is any length but 0."""
    array = np.array(stored, float, order="C")
    fits = array.ndim == len(shape) and all(wanted in (n, -1) for n, wanted in zip(array.shape, shape, strict=True))
    if not (fits and array.size and np.isfinite(array).all()):
        raise ValueError("an array does not fit the model")
    return array
