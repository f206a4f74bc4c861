"""What the networks share: they learn from dense columns, and answer with a score for each class."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin, is_classifier, is_regressor

from orepan._settings import RANDOM_STATE, Setting
from orepan._threads import one_blas_thread
from orepan.networks.rows import Rows
from orepan.table.dense import Dense
from orepan.table.estimator import TableEstimator, TakesGroups
from orepan.table.target import encode_classes, encode_numbers
from orepan.table.wild import tamed_frame

SCALE = Setting("scale", "Turn numbers into z-scores inside the model.", bool)
COMMON = (SCALE, RANDOM_STATE)

_CELLS_AT_ONCE = 2_000_000
_SHUFFLED_ROWS, _SHUFFLED_CELLS = 500, 50_000


@dataclass(eq=False, repr=False, kw_only=True)
class Network(TakesGroups, TableEstimator):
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
            name, values, classes = target.name, target.values, target.classes
        else:
            frame, weight = self._inputs(X, sample_weight)
            frame, weight = frame[weight > 0], weight[weight > 0]
            name, values, classes = "", np.zeros(len(weight)), None
        frame = tamed_frame(frame)
        self._dense = Dense.learn(frame, weight, self.scale)
        self._remember(self._dense.schema, name, classes)
        values = values.astype(float if classes is None else np.int64)
        rows = Rows(self._dense.encode(frame), values, weight, self._training_groups(X, sample_weight, groups))
        with one_blas_thread():
            self._learn(rows.evened(), np.random.default_rng(self.random_state))
        return self

    def _learn(self, rows: Rows, random: np.random.Generator) -> None:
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

    def _importances(self, answer: Callable[[np.ndarray], np.ndarray], rows: Rows) -> np.ndarray:
        """Each column's share of how far the answers move when its values are shuffled."""
        random, source = np.random.default_rng(0), self._dense.source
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

    def to_state(self) -> dict[str, Any]:
        return self._remembered() | {"dense": self._dense.to_state()} | self._learned()

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._recall(stored, is_classifier(self))
        self._dense = Dense.from_state(stored["dense"], self.schema_)
        self._restore(stored)
        return self


class NetworkClassifier(ClassifierMixin, Network):
    def _scores(self, points: np.ndarray) -> np.ndarray:
        """Rows x classes: the logarithms of their chances, up to a constant."""
        raise NotImplementedError

    def _chances(self, points: np.ndarray) -> np.ndarray:
        return softmax(self._scores(points), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        winner = self._each_part(X, lambda points: self._chances(points).argmax(axis=1))
        return self._classes[winner]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows x `classes_`."""
        return self._each_part(X, self._chances)[:, np.argsort(self._classes)]


def in_parts(n_rows: int, width: int) -> Iterator[slice]:
    size = max(1, _CELLS_AT_ONCE // max(width, 500))
    return (slice(start, start + size) for start in range(0, n_rows, size))


def fit_sharpness(scores: np.ndarray, rows: Rows) -> float:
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
