"""The points of given lines, by ridge Newton steps with a line search."""

from typing import NamedTuple

import numpy as np

from orepan._threads import in_chunks
from orepan.additive.search.losses import Loss

_ROWS_IN_CACHE = 4_096
_MOST_HALVINGS = 12
_CONJUGATE_STEPS = 6


class Fit(NamedTuple):
    points: np.ndarray  # lines x outputs; the first line is the constant
    mean: np.ndarray  # rows x outputs
    objective: float  # the deviance and the ridge


def grams_of(design: np.ndarray, hessian: np.ndarray, threads: int = 1) -> np.ndarray:
    """Outputs x lines x lines, for a `design` of lines x rows."""
    roots = np.sqrt(hessian.T, dtype=design.dtype, order="C")

    def of_part(rows: slice) -> np.ndarray:
        scaled = (design[:, rows] * root[rows] for root in roots)
        return np.array([part @ part.T for part in scaled], float)

    return np.sum(in_chunks(of_part, design.shape[1], threads, _ROWS_IN_CACHE), axis=0)


def by_row(design: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (design.T @ points.astype(design.dtype)).astype(float, copy=False)


def by_line(design: np.ndarray, load: np.ndarray) -> np.ndarray:
    return (design @ load.astype(design.dtype)).astype(float, copy=False)


def fit_at(design: np.ndarray, loss: Loss, ridge: np.ndarray, points: np.ndarray) -> Fit:
    deviance, mean = loss.deviance(by_row(design, points))
    return Fit(points, mean, deviance + float((ridge @ points**2).sum()))


def improved(design: np.ndarray, loss: Loss, ridge: np.ndarray, fit: Fit, n_steps: int, tolerance: float) -> Fit:
    """After `n_steps`, or after one that saved less deviance than the `tolerance`."""
    for _ in range(n_steps):
        direction = _direction(design, loss, ridge, fit)
        for _ in range(_MOST_HALVINGS):
            trial = fit_at(design, loss, ridge, fit.points + direction)
            if trial.objective <= fit.objective:
                break
            direction /= 2
        else:
            break
        saved = fit.objective - trial.objective
        fit = trial
        if saved < tolerance or loss.is_quadratic:
            break
    return fit


def _direction(design: np.ndarray, loss: Loss, ridge: np.ndarray, fit: Fit) -> np.ndarray:
    gradient, hessian = loss.derivatives(fit.mean)
    residual = by_line(design, gradient) - ridge[:, None] * fit.points
    inverses = np.linalg.inv(grams_of(design, hessian) + np.diag(ridge + 1e-9))

    def solved_by_class(load: np.ndarray) -> np.ndarray:
        return np.einsum("kst,tk->sk", inverses, load)

    if len(inverses) == 1:
        return solved_by_class(residual)

    # The classes' points depend on each other. Conjugate gradients find that without the whole Hessian.
    direction = np.zeros_like(residual)
    heading = solved_by_class(residual)
    remaining = np.vdot(residual, heading)
    for _ in range(_CONJUGATE_STEPS):
        moved = by_row(design, heading)
        moved -= np.einsum("ik,ik->i", fit.mean, moved)[:, None]
        curved = by_line(design, loss.weight * fit.mean * moved) + (ridge[:, None] + 1e-9) * heading
        curvature = np.vdot(heading, curved)
        if remaining < 1e-3 or curvature <= 0:
            break
        direction += remaining / curvature * heading
        residual -= remaining / curvature * curved
        solved = solved_by_class(residual)
        previous = remaining
        remaining = np.vdot(residual, solved)
        heading = solved + remaining / previous * heading
    return direction - direction.mean(axis=1, keepdims=True)  # Adding the same to every class changes nothing.
