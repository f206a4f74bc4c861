"""Fit one candidate on one split, and measure it."""

import time
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import clone

from orepan._threads import one_blas_thread
from orepan.evaluation.designs import Design
from orepan.evaluation.reduction import Plan, Weighted, prepare_rows
from orepan.prepare.base import Rows
from orepan.prepare.chain import apply_steps, fit_learner, innermost
from orepan.reduction.reduced_classifier import fit_on_reduced

Result = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Task:
    X: pd.DataFrame
    y: pd.Series
    design: Design


@dataclass(frozen=True, eq=False)
class Pipeline:
    steps: list[Any]
    plan: Plan | None
    learner: Any

    def for_repeat(self, repeat: int) -> "Pipeline":
        """Each repeat has other seeds, so that no method is judged by one lucky draw."""
        copy = deepcopy(self)
        for part in (*copy.steps, *(copy.plan.reducer.steps if copy.plan else ()), copy.learner):
            seeds = {key: own for key, own in part.get_params().items() if key.endswith("random_state")}
            part.set_params(**{key: (seed + repeat) % 2**32 for key, seed in seeds.items() if isinstance(seed, int)})
        return copy


def run_splits(task: Task, pipeline: Pipeline, splits: list[tuple[int, int]]) -> list[Result]:
    """On one thread, so that no number depends on where it was computed."""
    with one_blas_thread():
        return [_run(task, pipeline.for_repeat(split[0]), *task.design.masks(*split)) for split in splits]


def _run(task: Task, pipeline: Pipeline, train: np.ndarray, test: np.ndarray) -> Result:
    started = time.perf_counter()
    fitted, rows = prepare_rows(pipeline.steps, (task.X[train], task.y[train], None))
    model, reduced = clone(pipeline.learner), pipeline.plan.apply(rows)[0] if pipeline.plan else rows
    if pipeline.plan:
        fit_on_reduced(model, rows, reduced)
    else:
        fit_learner(model, Rows(*rows))
    trained = time.perf_counter()
    X, y = apply_steps(fitted, task.X[test]), task.y[test]
    predicted, regression = model.predict(X), y.dtype.kind == "f"
    seconds = {"fit_seconds": trained - started, "predict_seconds": time.perf_counter() - trained}
    size, parts = size_of(model)
    scores = (
        _numbers(y, predicted, task.y[train], task.y) if regression else _classes(model, X, y, predicted, task.y[train])
    )
    shift = _mean_shift(rows, reduced) if pipeline.plan and not regression else None
    return scores | {"size": size, "parts": parts, "kept": len(reduced[1]) / train.sum(), "shift": shift} | seconds


def _numbers(y: pd.Series, predicted: np.ndarray, trained_on: pd.Series, every: pd.Series) -> Result:
    """Errors are measured by the whole table's variance: that of a small fold is too unsteady."""
    unit = float(np.abs(every - every.mean()).max())
    variance, errors = float((every / unit).var(ddof=0)), (y.to_numpy() - predicted) / unit
    if not np.isfinite(errors).all():
        raise ValueError("a prediction is not a number")
    return {
        "r_squared": 1 - float(np.mean(errors**2)) / variance,
        "mean_absolute_error": float(np.abs(errors).mean()) * unit,
        "baseline": 1 - float((((y - trained_on.mean()) / unit) ** 2).mean()) / variance,
    }


def _classes(model: Any, X: pd.DataFrame, y: pd.Series, predicted: np.ndarray, trained_on: pd.Series) -> Result:
    classes, actual = y.cat.categories, y.cat.codes.to_numpy()
    right = classes.get_indexer(predicted) == actual
    rows, hits = np.bincount(actual, minlength=len(classes)), np.bincount(actual, right, len(classes))
    auc = None
    if hasattr(model, "predict_proba") and np.count_nonzero(rows) > 1:
        chances = np.zeros((len(y), len(classes)))
        chances[:, classes.get_indexer(model.classes_)] = model.predict_proba(X)
        auc = mean_auc(chances, actual)
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(np.mean(hits[rows > 0] / rows[rows > 0])),
        "auc": auc,
        "baseline": float(np.mean(actual == np.bincount(trained_on.cat.codes).argmax())),
        "class_rows": rows.tolist(),
        "class_hits": hits.tolist(),
    }


def mean_auc(chances: np.ndarray, actual: np.ndarray) -> float:
    """Of each class that is present against the rest, by Mann and Whitney's ranks.

    scikit-learn's refuses a fold that lacks a class.
    """
    present, n = np.unique(actual, return_counts=True)
    ranks = (rankdata(chances[:, present].round(12), axis=0) * (actual[:, None] == present)).sum(axis=0)
    return float(np.mean((ranks - n * (n + 1) / 2) / (n * (len(actual) - n))))


def _mean_shift(whole: Weighted, reduced: Weighted) -> float | None:
    """How far the reduced rows' unweighted class means lie from the true ones, in the classes' standard deviations."""
    if not (numeric := [name for name, dtype in whole[0].dtypes.items() if dtype.kind == "f"]):
        return None
    before, after = (X[numeric].groupby(np.asarray(y)) for X, y, _ in (whole, reduced))
    shifts = ((after.mean() - before.mean()).abs() / before.std()).to_numpy()
    return float(shifts[np.isfinite(shifts)].mean()) if np.isfinite(shifts).any() else None


def size_of(model: Any) -> tuple[int | None, str]:
    """How many parts a reader would have to take in, and what they are."""
    model = innermost(model)
    sizes = {
        "estimators_": ("leaves", lambda: sum(tree.get_n_leaves() for tree in model.estimators_)),
        "get_n_leaves": ("leaves", lambda: model.get_n_leaves()),
        "trees_": ("leaves", lambda: sum(tree.n_leaves for tree in model.trees_)),
        "clauses_": ("rules", lambda: len(model.clauses_)),
        "n_rows_": ("rows", lambda: model.n_rows_),
        "n_samples_fit_": ("rows", lambda: model.n_samples_fit_),
        "support_": ("rows", lambda: len(model.support_)),
        "prototype_labels_": ("prototypes", lambda: len(model.prototype_labels_)),
        "networks_": ("terms", lambda: sum(len(network.circuit.coef) for network in model.networks_)),
        "grid_": ("units", lambda: len(model.grid_)),
        "width_": ("units", lambda: len(model.centers_)),
        "coefs_": ("weights", lambda: sum(weights.size for weights in model.coefs_)),
        "coef_": ("weights", lambda: model.coef_.size),
    }
    return next(
        ((int(measure()), parts) for sign, (parts, measure) in sizes.items() if hasattr(model, sign)), (None, "")
    )
