"""Radial units, and what a least-squares layer over them says of their width and of each column's worth."""

from typing import NamedTuple

import numpy as np

from orepan.networks.distances import squared_distances
from orepan.networks.rows import DenseRows

_LEAST_STRETCH = 0.05  # so that a column can come back
_POWER = 0.3  # of the mean squared slope; 0.5 would trust one noisy fit fully


class RadialUnits(NamedTuple):
    centres: np.ndarray
    stretch: np.ndarray  # a factor on each column, in distances
    width: float
    basis: str

    def activations(self, points: np.ndarray) -> np.ndarray:
        """Rows x centres."""
        square = squared_distances(points * self.stretch, self.centres * self.stretch) / self.width**2
        if self.basis == "gaussian":
            return np.exp(-np.minimum(square, 200) / 2)  # The floor keeps far rows' values from underflowing.
        return 1 / np.sqrt(1 + square)


class RidgeFit(NamedTuple):
    units: RadialUnits
    error: float  # by leave-one-out
    ridge: float
    weights: np.ndarray  # centres x outputs
    left_out: np.ndarray  # rows x outputs: those for each row when it is left out


def best_ridge(units: RadialUnits, rows: DenseRows, n_outputs: int, ridges: np.ndarray) -> RidgeFit:
    """The fit with the least leave-one-out error.

    scikit-learn's RidgeCV would decompose all rows, where the small Gram matrix is enough.
    """
    hidden = units.activations(rows.points)
    wanted = rows.wanted(n_outputs)
    root_weight = np.sqrt(rows.weight)[:, None]
    design = (hidden - np.average(hidden, axis=0, weights=rows.weight)) * root_weight
    target = (wanted - np.average(wanted, axis=0, weights=rows.weight)) * root_weight
    # Along its eigenvectors the Gram matrix is diagonal, so one decomposition serves every ridge.
    eigenvalues, eigenvectors = np.linalg.eigh(design.T @ design)
    design = design @ eigenvectors
    squares = design**2
    moments = design.T @ target
    fits = []
    for ridge in ridges.tolist():
        inverse = 1 / (eigenvalues.clip(0) + ridge)
        weights = inverse[:, None] * moments
        residuals = (target - design @ weights) / root_weight
        leverage = squares @ inverse + rows.weight / rows.weight.sum()  # The second part is the intercept's.
        # Leaving a row out divides its residual by 1 less its leverage.
        left_out = wanted - residuals / (1 - leverage).clip(1e-9)[:, None]
        squared_error = (((left_out.clip(0, 1) if rows.has_classes else left_out) - wanted) ** 2).sum(axis=1)
        fits.append(RidgeFit(units, float(rows.weight @ squared_error), ridge, eigenvectors @ weights, left_out))
    return min(fits, key=lambda fit: fit.error)


def stretch_by_slopes(fit: RidgeFit, rows: DenseRows, source: np.ndarray) -> np.ndarray:
    """A stretch for each column that grows with the outputs' slope along it (Radhakrishnan and others 2024).

    The values of a category, which have one `source`, share theirs.
    """
    units = fit.units
    hidden = units.activations(rows.points)
    steepness = hidden if units.basis == "gaussian" else hidden**3
    squared_slopes = np.zeros(len(source))
    for weights in fit.weights.T:
        pull = steepness * weights
        slopes = (pull @ units.centres - pull.sum(axis=1)[:, None] * rows.points) * units.stretch**2
        squared_slopes += rows.weight @ slopes**2
    if not squared_slopes.any():
        return units.stretch
    by_column = (np.bincount(source, squared_slopes) / np.bincount(source))[source]
    return np.maximum((by_column / by_column.max()) ** _POWER, _LEAST_STRETCH)
