"""Kohonen's self-organising map."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan.data.model import Size
from orepan.data.sections import LearningCurves, MapSection, Plane, Section
from orepan.errors import OrepanError
from orepan.io.values import label
from orepan.networks.base import COMMON, Network, NetworkClassifier, checked
from orepan.networks.distances import two_nearest
from orepan.networks.grid import GRIDS, NEIGHBORHOODS, Grid, neighborhood_function
from orepan.networks.kernels.som import train_online
from orepan.networks.rows import DenseRows

MOST_UNITS = 4_096
_LARGEST_USUAL_SIDE = 20
# An epoch has stages, between which the radius and the rate change.
_ONLINE_STAGES = 20
_BATCH_STAGES = 5
# An epoch has a step for each row, within these limits.
_FEWEST_STEPS_PER_UNIT = 5
_MOST_STEPS_PER_UNIT = 250
_STEPS_ALWAYS_ALLOWED = 20_000
_PCA_ROWS = 5_000
_LAST_RATE = 0.02  # a share of the first
_FIRST_RADIUS = 0.2  # of the map's side
_SHRINKING = 2.5  # the radius falls fast at first, as order comes sooner than fit
_MEASURED_ROWS = 1_000  # for the learning curve
_MOST_PLANES = 12
_PRIOR_ROWS = 1.0  # what the neighbours count for in a unit's classes
_PRIOR_RADIUS = 0.7


@dataclass(eq=False, repr=False)
class Map(Network):
    """The base of `SOM` and `SOMClassifier`.

    Attributes
    ----------
    grid_ : Grid
        The layout of the units.
    learning_curve_ : ndarray
        The quantisation error before training, and after each epoch.
    quantization_error_ : float
        The mean distance from a training row to its best-matching unit.
    topographic_error_ : float
        The share of the training rows whose two nearest units are not neighbours on the grid.
    """

    rows: int | None = None
    columns: int | None = None
    n_epochs: int = 10
    grid: str = "square"
    neighborhood: str = "gaussian"
    training: str = "online"
    learning_rate: float = 0.3
    radius: float | None = None
    final_radius: float = 0.85
    conscience: bool = False
    start: str = "pca"

    _uses_date_parts = False

    settings = (
        Setting("rows", "Rows of units; none suits the table's size.", int, 1, MOST_UNITS, (None,)),
        Setting("columns", "Columns of units; none for as many as rows.", int, 1, MOST_UNITS, (None,)),
        Setting("n_epochs", "Passes over the rows.", int, 0, 10_000),
        Setting("grid", "How the units lie.", choices=GRIDS),
        Setting("neighborhood", "How the winner's pull falls with distance.", choices=NEIGHBORHOODS),
        Setting("training", "Row by row, or all rows at once.", choices=("online", "batch")),
        Setting("learning_rate", "The first step of online training.", float, 1e-6, 1),
        Setting("radius", "The first radius, in units; none suits the map's size.", float, 0.01, choices=(None,)),
        Setting("final_radius", "The last radius. Smaller fits closer, and keeps less order.", float, 0.01),
        Setting("conscience", "In online training, frequent winners sit out.", bool),
        Setting("start", "On the first two principal components, or at random rows.", choices=("pca", "random")),
        *COMMON,
    )

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        side = self.rows or self.columns or _usual_side(len(rows))
        grid = Grid(self.grid, side, self.columns or side)
        self.grid_ = grid
        if len(grid) > MOST_UNITS:
            raise OrepanError(f"A map of {len(grid):,} units is over the limit of {MOST_UNITS:,}. Use a smaller one.")
        self._weights, curve = self.train(grid, rows, random)
        self.learning_curve_ = np.array(curve)
        nearest, distance = two_nearest(rows.points, self._weights)
        self.quantization_error_, self.topographic_error_ = self._errors(nearest, distance, rows.weight)
        self._count_hits(rows, nearest[:, 0])

    def _count_hits(self, rows: DenseRows, winner: np.ndarray) -> None:
        self._hits = np.bincount(winner, rows.weight, len(self.grid_)) / rows.weight.sum()

    def train(self, grid: Grid, rows: DenseRows, random: np.random.Generator) -> tuple[np.ndarray, list[float]]:
        """Units x dense columns, and the quantisation error before and after each epoch."""
        weights = self._initial_weights(grid, rows, random)
        ring_distance, ring = grid.rings
        excess_wins = np.zeros(len(grid) if self.conscience else 0)
        first_radius = max(self.radius or _FIRST_RADIUS * np.ptp(grid.places), self.final_radius)
        n_stages = _ONLINE_STAGES if self.training == "online" else _BATCH_STAGES
        most_steps = max(_STEPS_ALWAYS_ALLOWED, _MOST_STEPS_PER_UNIT * len(grid))
        n_steps = int(np.clip(len(rows), _FEWEST_STEPS_PER_UNIT * len(grid), most_steps))
        sample = rows.sample(_MEASURED_ROWS, random)

        curve = [_quantization_error(sample, weights)]
        for epoch_progress in np.linspace(0, 1, self.n_epochs * n_stages).reshape(-1, n_stages):
            drawn = rows.draws(max(n_steps, n_stages), random)
            for progress, stage_rows in zip(epoch_progress, np.array_split(drawn, n_stages), strict=True):
                radius = self.final_radius * (first_radius / self.final_radius) ** ((1 - progress) ** _SHRINKING)
                influence = neighborhood_function(self.neighborhood, ring_distance, radius)
                if self.training == "batch":
                    weights = _batch_step(weights, rows.sample(n_steps, random), influence[ring])
                else:
                    rate = self.learning_rate * (1 - (1 - _LAST_RATE) * progress)
                    by_input = weights.T.copy()
                    train_online(by_input, rows.points, stage_rows, rate * influence, ring, excess_wins)
                    weights = by_input.T
                if self.neighborhood == "mexican-hat":  # Its brim repels units, and would push them out of the data.
                    weights = weights.clip(sample.points.min(axis=0), sample.points.max(axis=0))
            curve.append(_quantization_error(sample, weights))
        return np.ascontiguousarray(weights), curve

    def _initial_weights(self, grid: Grid, rows: DenseRows, random: np.random.Generator) -> np.ndarray:
        if self.start == "pca":
            return _on_components(grid, rows)
        return rows.points[rows.draws(len(grid), random)]

    def _errors(self, nearest: np.ndarray, distance: np.ndarray, weight: np.ndarray | None) -> tuple[float, float]:
        """The quantisation error and the topographic error."""
        apart = ~self.grid_.adjacent(nearest[:, 0], nearest[:, 1])
        return float(np.average(distance[:, 0], weights=weight)), float(np.average(apart, weights=weight))

    def _nearest(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        side_by_side = self._in_batches(X, lambda points: np.hstack(two_nearest(points, self._weights)))
        return side_by_side[:, :2].astype(np.int64), side_by_side[:, 2:]

    def winners(self, X: Any) -> np.ndarray:
        """Each row's nearest unit. Units are numbered row by row."""
        return self._nearest(X)[0][:, 0]

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its winner, in z-scores unless `scale` is off."""
        return self._errors(*self._nearest(X), None)[0]

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest units do not touch."""
        return self._errors(*self._nearest(X), None)[1]

    def _as_grid(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self.grid_.rows, self.grid_.columns, *values.shape[1:])

    @property
    def weights_(self) -> np.ndarray:
        """Rows x columns x inputs, in the user's units. A category is its index in `schema_`."""
        check_is_fitted(self)
        return self._as_grid(self._dense.decode(self._weights))

    @property
    def units_(self) -> pd.DataFrame:
        """The units as rows of the table."""
        return self.schema_.decode(self._dense.decode(self._weights))

    @property
    def hits_(self) -> np.ndarray:
        """Rows x columns: the share of the training rows that each unit wins."""
        return self._as_grid(self._hits)

    def u_matrix(self) -> np.ndarray:
        """Rows x columns: each unit's mean distance to those that touch it. Ridges separate clusters."""
        check_is_fitted(self)
        units = np.arange(len(self.grid_))
        unit, neighbour = np.nonzero(self.grid_.adjacent(units[:, None], units))
        total = np.bincount(unit, np.linalg.norm(self._weights[unit] - self._weights[neighbour], axis=1))
        n_neighbours = np.bincount(unit) - 1  # A unit also touches itself.
        return self._as_grid(total / np.maximum(n_neighbours, 1))

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return [self.map_section(), self._learning_section()]

    def map_section(self) -> MapSection:
        """The map as a report draws it."""
        weights = self.weights_.reshape(len(self.grid_), -1)
        variances = np.bincount(self._dense.source, self._weights.var(axis=0))
        most_varied = np.sort(np.argsort(-variances, kind="stable")[:_MOST_PLANES])
        planes = []
        for j in most_varied[variances[most_varied] > 0]:
            column = self.schema_.columns[j]
            values = list(map(column.show, weights[:, j])) if column.nominal else weights[:, j].tolist()
            planes.append(Plane(column.name, column.kind.value, values))
        return MapSection(
            grid=self.grid_.kind,
            rows=self.grid_.rows,
            columns=self.grid_.columns,
            quantization_error=self.quantization_error_,
            topographic_error=self.topographic_error_,
            u_matrix=self.u_matrix().ravel().tolist(),
            hits=self.hits_.ravel().tolist(),
            planes=planes,
        )

    def _learning_curves(self) -> LearningCurves:
        return replace(super()._learning_curves(), first=0, measure="distance to the winner")

    def size(self) -> Size:
        return Size(len(self.grid_), "units")

    def _learned(self) -> dict[str, Any]:
        return {
            "weights": self._as_grid(self._weights),
            "hits": self._hits,
            "curve": self.learning_curve_,
            "errors": [self.quantization_error_, self.topographic_error_],
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        weights = checked(stored["weights"], -1, -1, len(self._dense))
        self.grid_ = Grid(self.grid, *weights.shape[:2])
        self._weights = weights.reshape(-1, len(self._dense))
        self._hits = checked(stored["hits"], len(self.grid_))
        self.learning_curve_ = checked(stored["curve"], -1)
        self.quantization_error_, self.topographic_error_ = checked(stored["errors"], 2).tolist()


def _usual_side(n_rows: int) -> int:
    n_units = 5 * n_rows**0.5
    return min(_LARGEST_USUAL_SIDE, max(2, round(n_units**0.5)))


def _quantization_error(rows: DenseRows, weights: np.ndarray) -> float:
    _, distance = two_nearest(rows.points, weights)
    return float(np.average(distance[:, 0], weights=rows.weight))


def _on_components(grid: Grid, rows: DenseRows) -> np.ndarray:
    """Weights on the plane of the first two principal components. The longer side lies along the first."""
    rows = rows.sample(_PCA_ROWS, np.random.default_rng(0))
    mean = np.average(rows.points, axis=0, weights=rows.weight)
    centred = (rows.points - mean) * np.sqrt(rows.weight / len(rows))[:, None]
    _, spread, axes = np.linalg.svd(centred, full_matrices=False)
    # A component's sign is arbitrary. Making its largest loading positive keeps the map from being mirrored.
    largest_loading = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    axes = (axes * np.sign(largest_loading * spread)[:, None])[:2]
    positions = (grid.places - grid.places.mean(axis=0)) / np.maximum(grid.places.std(axis=0), 1e-9)
    longer_side_first = np.argsort(-np.ptp(grid.places, axis=0), kind="stable")
    positions = positions[:, longer_side_first]
    return mean + positions[:, : len(axes)] @ (spread[:2, None] * axes)


def _batch_step(weights: np.ndarray, rows: DenseRows, influence: np.ndarray) -> np.ndarray:
    """Kohonen's batch rule: each unit goes to the mean of the rows, weighted by their winners' influence on it."""
    winner = two_nearest(rows.points, weights)[0][:, 0]
    sums = np.zeros(weights.shape)
    np.add.at(sums, winner, rows.points * rows.weight[:, None])
    hits = np.bincount(winner, rows.weight, len(weights))
    # Written as a step, so that a unit out of every winner's reach stays, and a negative influence repels.
    step = influence @ sums - (influence @ hits)[:, None] * weights
    return weights + step / (np.abs(influence) @ hits + 1e-300)[:, None]


class SOM(TransformerMixin, Map):
    """A self-organising map (Kohonen 1982): a grid of units, in which neighbouring units stand for similar rows.

    Parameters
    ----------
    rows : int, optional
        The height of the map. By default the map is a square of about 5 * sqrt(n) units for n rows, up to 20 x 20.
    columns : int, optional
        The width of the map. By default it equals `rows`.
    n_epochs : int, default=10
    grid : {"square", "hexagonal", "line"}, default="square"
        The layout of the units.
    neighborhood : {"gaussian", "bubble", "mexican-hat"}, default="gaussian"
        The neighbourhood function. The bubble, and the positive part of the hat, end at twice the radius.
    training : {"online", "batch"}, default="online"
    learning_rate : float, default=0.3
        The initial learning rate of online training.
    radius : float, optional
        The initial radius of the neighbourhood, in units. By default it is a fifth of the map's side.
    final_radius : float, default=0.85
        The radius at the end of training. A smaller one lowers the quantisation error and raises the topographic error.
    conscience : bool, default=False
        In online training, a unit that has won too often is left out of the competition for a while.
    start : {"pca", "random"}, default="pca"
        Initialise the units on the first two principal components, or at random rows.

    Examples
    --------
    >>> model = SOM(1, 3, final_radius=0.1).fit([[0], [0], [5], [5], [10], [10]])
    >>> model.weights_.round().ravel(), model.predict([[9]])
    (array([ 0.,  5., 10.]), array([2]))
    """

    def predict(self, X: Any) -> np.ndarray:
        """The same as `winners`."""
        return self.winners(X)

    def transform(self, X: Any) -> np.ndarray:
        """The row and the column of each row's winner."""
        return np.column_stack(np.divmod(self.winners(X), self.grid_.columns)).astype(float)


@dataclass(eq=False, repr=False)
class SOMClassifier(NetworkClassifier, Map):
    """A `SOM` that is trained without the classes. Each unit then predicts the classes of the rows that it wins.

    It has the parameters of `SOM`.

    Examples
    --------
    >>> SOMClassifier(1, 2, final_radius=0.1).fit([[0], [1], [9], [10]], list("aabb")).predict([[2], [8]]).tolist()
    ['a', 'b']
    """

    def _count_hits(self, rows: DenseRows, winner: np.ndarray) -> None:
        super()._count_hits(rows, winner)
        counts = np.zeros((len(self.grid_), len(self._classes)))
        np.add.at(counts, (winner, rows.target), rows.weight)
        distance, ring = self.grid_.rings
        # The neighbours' classes are a prior, so a unit that wins no row still has an answer.
        nearby = neighborhood_function("gaussian", distance, _PRIOR_RADIUS)[ring] @ counts + 1e-30
        counts += _PRIOR_ROWS * nearby / nearby.sum(axis=1, keepdims=True)
        self._unit_proba = counts / counts.sum(axis=1, keepdims=True)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        winner = two_nearest(points, self._weights)[0][:, 0]
        return np.log(self._unit_proba[winner] + 1e-300)

    def map_section(self) -> MapSection:
        answers = list(map(label, self.class_map().ravel()))
        return replace(super().map_section(), classes=list(map(label, self._classes)), answers=answers)

    def class_map(self) -> np.ndarray:
        """Rows x columns: each unit's answer."""
        check_is_fitted(self)
        return self._as_grid(self._classes[self._unit_proba.argmax(axis=1)])

    def _learned(self) -> dict[str, Any]:
        return super()._learned() | {"chance": self._unit_proba}

    def _restore(self, stored: dict[str, Any]) -> None:
        super()._restore(stored)
        self._unit_proba = checked(stored["chance"], len(self.grid_), len(self._classes)).clip(0, 1)
