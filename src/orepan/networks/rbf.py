"""A network of radial basis functions."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan.data.model import Size
from orepan.data.sections import LearningSection
from orepan.networks.base import COMMON, Network, NetworkClassifier, NetworkRegressor, checked, fit_sharpness
from orepan.networks.centres import START, class_centres
from orepan.networks.distances import two_nearest
from orepan.networks.perceptron import Perceptron, Schedule
from orepan.networks.radial import RadialUnits, RidgeFit, best_ridge, stretch_by_slopes
from orepan.networks.rows import DenseRows

_ROWS_PER_CENTRE = 4
_USUAL_MOST = 300
_WIDTHS = (2.0, 4.0, 8.0, 16.0)  # in typical distances from a row to its nearest centres
_RIDGES = np.logspace(-5, 2, 8)
_CHOOSING_ROWS = 3_000
_STRETCHING_ROUNDS = 3
_LEAST_GAIN = 0.02  # of the error, for another round
_MOST_CELLS = 30_000_000  # of rows x centres, for the output layer


@dataclass(eq=False, repr=False)
class _RBF(Network):
    n_centers: int | None = None
    start: str = "kmeans"
    basis: str = "gaussian"
    width: float | None = None
    ridge: float | None = None
    output: str = "ridge"
    n_epochs: int = 100
    relevance: bool = True

    settings: ClassVar[tuple[Setting, ...]] = (
        Setting("n_centers", "How many units; none suits the table's size.", int, 1, 3_000, (None,)),
        START,
        Setting("basis", "How a unit's answer falls with distance.", choices=("gaussian", "inverse-multiquadric")),
        Setting("width", "In typical distances to a centre; none tries several.", float, 0.01, 100, (None,)),
        Setting("ridge", "The cost of large output weights; none tries several.", float, 1e-9, 1e6, (None,)),
        Setting(
            "output", "Least squares, or neurons for the delta rule.", choices=("ridge", "linear", "sigmoid", "step")
        ),
        Setting("n_epochs", "Passes of the delta rule.", int, 1, 100_000),
        Setting("relevance", "Let the columns that matter count more in distances.", bool),
        *COMMON,
    )

    @property
    def _n_outputs(self) -> int:
        return 1 if self._classes is None else len(self._classes)

    def _train(self, rows: DenseRows, random: np.random.Generator) -> tuple[DenseRows, RidgeFit]:
        """Returns the rows that the choices were made on, and the fit that won there."""
        sample = rows.sample(_CHOOSING_ROWS, random)
        stretch = np.ones(len(self._dense))
        best = self._choose_width(self._choose_centres(rows, stretch, random), stretch, sample)
        for _ in range(_STRETCHING_ROUNDS if self.relevance else 0):
            stretch = stretch_by_slopes(best, sample, self._dense.source)
            fit = self._choose_width(self._choose_centres(rows, stretch, random), stretch, sample)
            if fit.error > (1 - _LEAST_GAIN) * best.error:
                break
            best = fit
        self._units = best.units
        self._fit_output_layer(rows.sample(_MOST_CELLS // len(best.units.centres), random), best.ridge, random)
        return sample, best

    def _choose_width(self, centres: np.ndarray, stretch: np.ndarray, sample: DenseRows) -> RidgeFit:
        """The width and the ridge with the least leave-one-out error, of those that the settings allow."""
        _, distance = two_nearest(sample.points * stretch, centres * stretch)
        typical_distance = float(np.median(distance.mean(axis=1))) or 1.0
        if self.width:
            factors: tuple[float, ...] = (self.width,)
        elif self.output == "ridge":
            factors = _WIDTHS
        else:
            factors = _WIDTHS[:1]
        ridges = _RIDGES if self.ridge is None else np.array([self.ridge])
        units = (RadialUnits(centres, stretch, factor * typical_distance, self.basis) for factor in factors)
        return min((best_ridge(own, sample, self._n_outputs, ridges) for own in units), key=lambda fit: fit.error)

    def _fit_output_layer(self, rows: DenseRows, ridge: float, random: np.random.Generator) -> None:
        self._layer = Perceptron([len(self._units.centres), self._n_outputs], "linear", self.output)
        weights, bias, _ = self._layer.layers[0]
        # Centring keeps the bias out of the ridge. The mean is folded into the bias at the end.
        hidden = self._units.activations(rows.points)
        mean = np.average(hidden, axis=0, weights=rows.weight)
        hidden -= mean
        if self.output == "ridge":
            weighted_target = rows.wanted(len(bias)) * rows.weight[:, None]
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

    def _choose_centres(self, rows: DenseRows, stretch: np.ndarray, random: np.random.Generator) -> np.ndarray:
        total = self.n_centers or min(_USUAL_MOST, max(len(rows) / _ROWS_PER_CENTRE, 4))
        label = rows.target if rows.has_classes else np.zeros(len(rows), np.int64)
        rows = DenseRows(rows.points * stretch, label, rows.weight)
        # Classes share the centres by the root of their weight, which favours the small ones.
        share = np.sqrt(np.bincount(label, rows.weight))
        edges = np.rint(np.cumsum([0, *share]) * total / share.sum()).astype(np.int64)
        centres = class_centres(rows, np.maximum(np.diff(edges), 1), self.start, random)[0]
        if self.start != "random" and not self.n_centers:
            # A centre that is one row fits only that row's noise, and would put the row in the model.
            apart = two_nearest(centres, rows.points)[1][:, 0] > 1e-6 * rows.points.std(axis=0).max()
            centres = centres[apart] if apart.sum() >= len(share) * 2 else centres
        return centres / stretch

    def _outputs(self, points: np.ndarray) -> np.ndarray:
        return self._layer.scores(self._units.activations(points))

    @property
    def width_(self) -> float:
        return self._units.width

    @property
    def centers_(self) -> Any:
        check_is_fitted(self)
        return self.schema_.like_input(self._dense.decode(self._units.centres))

    def _learning_section(self) -> LearningSection:
        return replace(super()._learning_section(), centers=len(self.centers_))

    def size(self) -> Size:
        return Size(len(self.centers_), "units")

    def reliance(self) -> np.ndarray:
        return self.feature_importances_

    def _learned(self) -> dict[str, Any]:
        return {
            "centers": self._units.centres,
            "stretch": self._units.stretch,
            "width": self.width_,
            "parameters": self._layer.parameters,
            "curve": self.learning_curve_,
            "importances": self.feature_importances_,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        centres = checked(stored["centers"], -1, len(self._dense))
        stretch = checked(stored.get("stretch", np.ones(len(self._dense))), len(self._dense))  # Format 1 has none.
        self._units = RadialUnits(centres, stretch, float(checked(stored["width"])), self.basis)
        sizes = [len(centres), self._n_outputs]
        self._layer = Perceptron.restored(stored["parameters"], sizes, "linear", self.output)
        self.learning_curve_ = np.array(stored["curve"], float)
        self.feature_importances_ = checked(stored["importances"], self.n_features_in_)


@dataclass(eq=False, repr=False)
class RBFClassifier(_RBF, NetworkClassifier):
    """A radial basis function network: local units around centres, under a linear layer (Moody and Darken 1989).

    Parameters
    ----------
    n_centers : int, optional
        The number of units, for all classes together. By default there is one for every four rows, up to 300.
    start : {"kmeans", "random", "som"}, default="kmeans"
        How the centres are placed. Random centres are training rows, which the model then holds.
    basis : {"gaussian", "inverse-multiquadric"}, default="gaussian"
        The radial basis function.
    width : float, optional
        The units' width, as a multiple of the typical distance from a row to its nearest centres. By default it is
        chosen by the leave-one-out error.
    ridge : float, optional
        The L2 penalty on the output weights. By default it is chosen by the leave-one-out error.
    output : {"ridge", "linear", "sigmoid", "step"}, default="ridge"
        "ridge" solves for the output layer by least squares. The others train neurons of that kind by the delta rule.
    n_epochs : int, default=100
        The number of passes of the delta rule.
    relevance : bool, default=True
        Give more weight in the distance to the columns that change the answer most, if that lowers the leave-one-out
        error.

    Attributes
    ----------
    centers_ : DataFrame, or ndarray if the columns had no names
        The centres, in the user's units.
    width_ : float
        The units' width, in z-scores unless `scale` is False.
    learning_curve_ : ndarray
        The loss after each epoch of the delta rule. It is empty for `output="ridge"`.
    feature_importances_ : ndarray
        Each column's share of the change in the predictions when that column is shuffled.

    Examples
    --------
    >>> X = [[x] for x in range(20)]
    >>> RBFClassifier().fit(X, ["low"] * 10 + ["high"] * 10).predict([[2], [17]]).tolist()
    ['low', 'high']
    """

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        sample, best = self._train(rows, random)
        # Outputs for rows that were left out are not overconfident, so they calibrate better.
        self._sharpness = fit_sharpness(
            best.left_out if self.output == "ridge" else self._outputs(sample.points), sample
        )
        self.feature_importances_ = self._importances(self._probabilities, rows)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._sharpness * self._outputs(points)

    def _learned(self) -> dict[str, Any]:
        return super()._learned() | {"sharpness": self._sharpness}

    def _restore(self, stored: dict[str, Any]) -> None:
        super()._restore(stored)
        self._sharpness = float(checked(stored["sharpness"]))


class RBFRegressor(_RBF, NetworkRegressor):
    """A radial basis function network for regression.

    It has the parameters and attributes of `RBFClassifier`, but `output` is only "ridge" or "linear".

    Examples
    --------
    >>> X, y = [[x] for x in range(40)], [x * x for x in range(40)]
    >>> RBFRegressor().fit(X, y).score(X, y) > 0.99
    True
    """

    settings = tuple(replace(own, choices=own.choices[:2]) if own.name == "output" else own for own in _RBF.settings)

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        self._train(self._standardised(rows), random)
        self._set_limits(rows)
        self.feature_importances_ = self._importances(self._answers, rows)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._outputs(points)
