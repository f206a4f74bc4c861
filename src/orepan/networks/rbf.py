"""A network of radial basis functions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan.data.model import Size
from orepan.data.sections import LearningSection
from orepan.networks.base import COMMON, NetworkClassifier, checked, fit_sharpness
from orepan.networks.centres import START, class_centres
from orepan.networks.distances import squared_distances, two_nearest
from orepan.networks.perceptron import Perceptron, Schedule
from orepan.networks.rows import DenseRows

_ROWS_PER_CENTRE = 4
_USUAL_MOST = 300
_WIDTHS = (2.0, 4.0, 8.0, 16.0)  # in typical distances from a row to its nearest centres
_RIDGES = np.logspace(-5, 2, 8)
_CHOOSING_ROWS = 3_000
_MOST_CELLS = 30_000_000


@dataclass(eq=False, repr=False)
class RBFClassifier(NetworkClassifier):
    """Units that answer to rows near their centre, and a linear layer over them (Moody and Darken 1989).

    Parameters
    ----------
    n_centers : int, optional
        By default one for every four rows, up to 300. The classes share them.
    start : {"kmeans", "random", "som"}, default="kmeans"
        Random centres are training rows, which the model then holds.
    basis : {"gaussian", "inverse-multiquadric"}, default="gaussian"
    width, ridge : float, optional
        The units' width, in typical distances from a row to its nearest centres, and the cost of large output
        weights. By default, those with the least leave-one-out error.
    output : {"ridge", "linear", "sigmoid", "step"}, default="ridge"
        Least squares; or neurons of that kind, trained by the delta rule for `n_epochs`.

    Attributes
    ----------
    centers_ : frame, or array if the columns had no names
    width_ : the width, in z-scores unless `scale` is off
    """

    n_centers: int | None = None
    start: str = "kmeans"
    basis: str = "gaussian"
    width: float | None = None
    ridge: float | None = None
    output: str = "ridge"
    n_epochs: int = 100

    settings = (
        Setting("n_centers", "How many units; none suits the table's size.", int, 1, 3_000, (None,)),
        START,
        Setting("basis", "How a unit's answer falls with distance.", choices=("gaussian", "inverse-multiquadric")),
        Setting("width", "In typical distances to a centre; none tries several.", float, 0.01, 100, (None,)),
        Setting("ridge", "The cost of large output weights; none tries several.", float, 1e-9, 1e6, (None,)),
        Setting(
            "output", "Least squares, or neurons for the delta rule.", choices=("ridge", "linear", "sigmoid", "step")
        ),
        Setting("n_epochs", "Passes of the delta rule.", int, 1, 100_000),
        *COMMON,
    )

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        self._centres = self._place(rows, random)
        sample = rows.sample(_CHOOSING_ROWS, random)
        typical = float(np.median(two_nearest(sample.points, self._centres)[1].mean(axis=1))) or 1.0
        ridges = _RIDGES if self.ridge is None else np.array([self.ridge])
        trials = []
        for width in [self.width] if self.width else _WIDTHS if self.output == "ridge" else _WIDTHS[:1]:
            self.width_ = width * typical
            trials.append((*_best_ridge(self._respond(sample.points), sample, len(self._classes), ridges), self.width_))
        _, ridge, left_out, self.width_ = min(trials, key=lambda trial: trial[0])

        rows = rows.sample(_MOST_CELLS // len(self._centres), random)
        hidden = DenseRows(self._respond(rows.points), rows.target, rows.weight)
        self._layer = Perceptron([len(self._centres), len(self._classes)], "linear", self.output)
        self._sharpness = 1.0
        weights, bias, _ = self._layer.layers[0]
        self.learning_curve_ = np.empty(0)
        mean = np.average(hidden.points, axis=0, weights=rows.weight)
        hidden.points[:] -= mean
        if self.output == "ridge":
            wanted = (rows.target[:, None] == np.arange(len(bias))) * rows.weight[:, None]
            gram = hidden.points.T @ (hidden.points * rows.weight[:, None]) + ridge * np.eye(len(weights))
            weights[:] = np.linalg.solve(gram, hidden.points.T @ wanted)
            bias[:] = wanted.sum(axis=0) / rows.weight.sum()
        else:
            rate = (2 if self.output == "sigmoid" else 0.2) / max(float((hidden.points**2).sum(axis=1).mean()), 1.0)
            bias[:] = -np.log(len(bias)) if self.output == "sigmoid" else 0.0
            curves, _ = self._layer.train(hidden, None, Schedule(rate, 0.9, 0.0, 32, self.n_epochs), random)
            self.learning_curve_ = curves[:, 0]
        bias -= mean @ weights
        scores = left_out if self.output == "ridge" else self._scores(sample.points)
        self._sharpness = fit_sharpness(scores, sample)
        self.feature_importances_ = self._importances(self._probabilities, rows)

    def _place(self, rows: DenseRows, random: np.random.Generator) -> np.ndarray:
        total = self.n_centers or min(_USUAL_MOST, max(len(rows) / _ROWS_PER_CENTRE, 4))
        share = np.sqrt(np.bincount(rows.target, rows.weight))
        edges = np.rint(np.cumsum([0, *share]) * total / share.sum()).astype(np.int64)
        centres = class_centres(rows, np.maximum(np.diff(edges), 1), self.start, random)[0]
        if self.start == "random" or self.n_centers:
            return centres
        # A centre that is one row fits only that row's noise, and would put the row in the model.
        apart = two_nearest(centres, rows.points)[1][:, 0] > 1e-6 * rows.points.std(axis=0).max()
        return centres[apart] if apart.sum() >= len(share) * 2 else centres

    def _respond(self, points: np.ndarray) -> np.ndarray:
        square = squared_distances(points, self._centres) / self.width_**2
        return np.exp(-np.minimum(square, 200) / 2) if self.basis == "gaussian" else 1 / np.sqrt(1 + square)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._sharpness * self._layer.scores(self._respond(points))

    @property
    def centers_(self) -> Any:
        check_is_fitted(self)
        return self.schema_.like_input(self._dense.decode(self._centres))

    def _learning_section(self) -> LearningSection:
        return replace(super()._learning_section(), centers=len(self.centers_))

    def size(self) -> Size:
        return Size(len(self.centers_), "units")

    def reliance(self) -> np.ndarray:
        return self.feature_importances_

    def _learned(self) -> dict[str, Any]:
        return {
            "centers": self._centres,
            "width": self.width_,
            "parameters": self._layer.parameters,
            "sharpness": self._sharpness,
            "curve": self.learning_curve_,
            "importances": self.feature_importances_,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        self._centres = checked(stored["centers"], -1, len(self._dense))
        self.width_ = float(checked(stored["width"]))
        sizes = [len(self._centres), len(self._classes)]
        self._layer = Perceptron.restored(stored["parameters"], sizes, "linear", self.output)
        self._sharpness = float(checked(stored["sharpness"]))
        self.learning_curve_ = np.array(stored["curve"], float)
        self.feature_importances_ = checked(stored["importances"], self.n_features_in_)


def _best_ridge(
    hidden: np.ndarray, rows: DenseRows, n_classes: int, ridges: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """The least leave-one-out error, its ridge, and the outputs for each row when it is left out.

    scikit-learn's RidgeCV would decompose all rows, where the small Gram matrix is enough.
    """
    wanted = 1.0 * (rows.target[:, None] == np.arange(n_classes))
    root = np.sqrt(rows.weight)[:, None]
    design, target = ((part - np.average(part, axis=0, weights=rows.weight)) * root for part in (hidden, wanted))
    strength, axes = np.linalg.eigh(design.T @ design)
    design = design @ axes
    squares = design**2
    moments = design.T @ target
    trials = []
    for ridge in ridges.tolist():
        shrink = 1 / (strength.clip(0) + ridge)
        leverage = squares @ shrink + rows.weight / rows.weight.sum()
        left_out = wanted - (target - design @ (shrink[:, None] * moments)) / root / (1 - leverage).clip(1e-9)[:, None]
        trials.append((float(rows.weight @ ((left_out.clip(0, 1) - wanted) ** 2).sum(axis=1)), ridge, left_out))
    return min(trials, key=lambda trial: trial[0])
