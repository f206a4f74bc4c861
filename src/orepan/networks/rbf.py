"""A network of radial basis functions."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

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
_MOST_CELLS = 30_000_000  # of rows x centres, for the output layer


class RidgeFit(NamedTuple):
    error: float  # by leave-one-out
    ridge: float
    left_out: np.ndarray  # rows x classes: the outputs for each row when it is left out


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
        self._centres = self._choose_centres(rows, random)
        sample = rows.sample(_CHOOSING_ROWS, random)
        self.width_, best = self._choose_width(sample)

        rows = rows.sample(_MOST_CELLS // len(self._centres), random)
        self._fit_output_layer(rows, best.ridge, random)
        self._sharpness = 1.0  # `_scores` reads it.
        # Outputs for rows that were left out are not overconfident, so they calibrate better.
        scores = best.left_out if self.output == "ridge" else self._scores(sample.points)
        self._sharpness = fit_sharpness(scores, sample)
        self.feature_importances_ = self._importances(self._probabilities, rows)

    def _choose_width(self, sample: DenseRows) -> tuple[float, RidgeFit]:
        """The width and the ridge with the least leave-one-out error, of those that the settings allow."""
        _, distance = two_nearest(sample.points, self._centres)
        typical_distance = float(np.median(distance.mean(axis=1))) or 1.0
        if self.width:
            factors: tuple[float, ...] = (self.width,)
        elif self.output == "ridge":
            factors = _WIDTHS
        else:
            factors = _WIDTHS[:1]
        ridges = _RIDGES if self.ridge is None else np.array([self.ridge])
        fits = {}
        for factor in factors:
            width = factor * typical_distance
            fits[width] = _best_ridge(self._activations(sample.points, width), sample, len(self._classes), ridges)
        best_width = min(fits, key=lambda width: fits[width].error)
        return best_width, fits[best_width]

    def _fit_output_layer(self, rows: DenseRows, ridge: float, random: np.random.Generator) -> None:
        self._layer = Perceptron([len(self._centres), len(self._classes)], "linear", self.output)
        weights, bias, _ = self._layer.layers[0]
        # Centring keeps the bias out of the ridge. The mean is folded into the bias at the end.
        hidden = self._activations(rows.points, self.width_)
        mean = np.average(hidden, axis=0, weights=rows.weight)
        hidden -= mean
        if self.output == "ridge":
            one_hot = rows.target[:, None] == np.arange(len(bias))
            weighted_target = one_hot * rows.weight[:, None]
            gram = hidden.T @ (hidden * rows.weight[:, None]) + ridge * np.eye(len(weights))
            weights[:] = np.linalg.solve(gram, hidden.T @ weighted_target)
            bias[:] = weighted_target.sum(axis=0) / rows.weight.sum()
            self.learning_curve_ = np.empty(0)
        else:
            # The delta rule is stable only for rates below about one over the squared length of its input.
            squared_length = max(float((hidden**2).sum(axis=1).mean()), 1.0)
            rate = (2 if self.output == "sigmoid" else 0.2) / squared_length
            bias[:] = -np.log(len(bias)) if self.output == "sigmoid" else 0.0
            schedule = Schedule(rate, momentum=0.9, weight_decay=0.0, batch_size=32, n_epochs=self.n_epochs)
            curves, _ = self._layer.train(DenseRows(hidden, rows.target, rows.weight), None, schedule, random)
            self.learning_curve_ = curves[:, 0]
        bias -= mean @ weights

    def _choose_centres(self, rows: DenseRows, random: np.random.Generator) -> np.ndarray:
        total = self.n_centers or min(_USUAL_MOST, max(len(rows) / _ROWS_PER_CENTRE, 4))
        # Classes share the centres by the root of their weight, which favours the small ones.
        share = np.sqrt(np.bincount(rows.target, rows.weight))
        edges = np.rint(np.cumsum([0, *share]) * total / share.sum()).astype(np.int64)
        centres = class_centres(rows, np.maximum(np.diff(edges), 1), self.start, random)[0]
        if self.start == "random" or self.n_centers:
            return centres
        # A centre that is one row fits only that row's noise, and would put the row in the model.
        apart = two_nearest(centres, rows.points)[1][:, 0] > 1e-6 * rows.points.std(axis=0).max()
        return centres[apart] if apart.sum() >= len(share) * 2 else centres

    def _activations(self, points: np.ndarray, width: float) -> np.ndarray:
        """Rows x centres."""
        square = squared_distances(points, self._centres) / width**2
        if self.basis == "gaussian":
            return np.exp(-np.minimum(square, 200) / 2)  # The floor keeps far rows' values from underflowing.
        return 1 / np.sqrt(1 + square)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._sharpness * self._layer.scores(self._activations(points, self.width_))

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


def _best_ridge(hidden: np.ndarray, rows: DenseRows, n_classes: int, ridges: np.ndarray) -> RidgeFit:
    """The fit with the least leave-one-out error.

    scikit-learn's RidgeCV would decompose all rows, where the small Gram matrix is enough.
    """
    one_hot = (rows.target[:, None] == np.arange(n_classes)).astype(float)
    root_weight = np.sqrt(rows.weight)[:, None]
    design = (hidden - np.average(hidden, axis=0, weights=rows.weight)) * root_weight
    target = (one_hot - np.average(one_hot, axis=0, weights=rows.weight)) * root_weight
    # Along its eigenvectors the Gram matrix is diagonal, so one decomposition serves every ridge.
    eigenvalues, eigenvectors = np.linalg.eigh(design.T @ design)
    design = design @ eigenvectors
    squares = design**2
    moments = design.T @ target
    fits = []
    for ridge in ridges.tolist():
        inverse = 1 / (eigenvalues.clip(0) + ridge)
        residuals = (target - design @ (inverse[:, None] * moments)) / root_weight
        leverage = squares @ inverse + rows.weight / rows.weight.sum()  # The second part is the intercept's.
        # Leaving a row out divides its residual by 1 less its leverage.
        left_out = one_hot - residuals / (1 - leverage).clip(1e-9)[:, None]
        squared_error = ((left_out.clip(0, 1) - one_hot) ** 2).sum(axis=1)
        fits.append(RidgeFit(float(rows.weight @ squared_error), ridge, left_out))
    return min(fits, key=lambda fit: fit.error)
