"""Fit one candidate on one split, and measure it."""

import time
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from orepan._threads import one_blas_thread
from orepan.data.dataset import Dataset
from orepan.evaluation.metrics import ClassificationScore, RegressionScore, losses, score
from orepan.evaluation.splitters import Splitter
from orepan.evaluation.validation import Predictions, placed, predict_held_out
from orepan.prepare.base import StepTable
from orepan.prepare.chain import apply_steps, fit_learner, fit_steps, innermost
from orepan.trials.reduction import Plan, dataset_after, fit_to_reduction

Result = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Task:
    data: Dataset
    splitter: Splitter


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


def run_splits(task: Task, pipeline: Pipeline, keys: list[tuple[int, int, int]]) -> list[Result]:
    """On one thread, so that no number depends on where it was computed."""
    with one_blas_thread():
        return [_run(task, pipeline.for_repeat(key[0]), *task.splitter.rows(key)) for key in keys]


def _run(task: Task, pipeline: Pipeline, train_rows: np.ndarray, test_rows: np.ndarray) -> Result:
    started = time.perf_counter()
    train = task.data.take(train_rows)
    steps, rows = fit_steps(pipeline.steps, StepTable.of(train))
    model = clone(pipeline.learner)
    n_kept = len(rows)
    shift = None
    if pipeline.plan:
        prepared = dataset_after(rows, train)
        reduced = pipeline.plan.apply(prepared)[0]
        fit_to_reduction(model, prepared, reduced)
        n_kept = len(reduced)
    else:
        fit_learner(model, rows, weighted=False)
    trained = time.perf_counter()
    test = task.data.take(test_rows)
    predictions = predict_held_out(model, replace(test, X=apply_steps(steps, test.X)), train)
    seconds = {"fit_seconds": trained - started, "predict_seconds": time.perf_counter() - trained}

    if pipeline.plan and not train.regression:
        shift = _mean_shift(prepared, reduced)
    predictions = placed(predictions, task.data, task.splitter, test_rows)
    scores = _numbers(predictions, task) if train.regression else _classes(predictions)
    size, parts = size_of(model)
    return scores | {"size": size, "parts": parts, "kept": n_kept / len(train), "shift": shift} | seconds


def _numbers(predictions: Predictions, task: Task) -> Result:
    if not np.isfinite(predictions.predicted).all():
        raise ValueError("a prediction is not a number")
    found = score(predictions)
    assert isinstance(found, RegressionScore)
    result = {
        "rows": len(predictions),
        "r_squared": found.value if np.ptp(predictions.actual) else None,
        "mean_absolute_error": found.mean_absolute_error,
        "baseline": found.baseline,
    }
    if task.splitter.tests_every_row:
        # The mean of these, by rows, is the R squared of all folds together. A small fold's own is too unsteady.
        result |= {"pooled_r_squared": 1 - float(losses(predictions).mean() / task.data.target.var()), "baseline": 0.0}
    return result


def _classes(predictions: Predictions) -> Result:
    found = score(predictions)
    assert isinstance(found, ClassificationScore)
    n_classes = len(predictions.classes)
    return {
        "rows": len(predictions),
        "accuracy": found.value,
        "balanced_accuracy": found.balanced_accuracy,
        "auc": found.auc,
        "baseline": found.baseline,
        "class_rows": np.bincount(predictions.actual, minlength=n_classes).tolist(),
        "class_hits": np.bincount(predictions.actual, 1 - losses(predictions), n_classes).tolist(),
    }


def _mean_shift(whole: Dataset, reduced: Dataset) -> float | None:
    """How far the reduced rows' unweighted class means lie from the true ones, in the classes' standard deviations."""
    if not (numeric := [name for name, dtype in whole.X.dtypes.items() if dtype.kind == "f"]):
        return None
    before, after = (data.X[numeric].groupby(np.asarray(data.y)) for data in (whole, reduced))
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
