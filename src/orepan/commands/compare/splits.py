"""Fit one candidate on one split, and measure it."""

import time
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from orepan._threads import one_blas_thread
from orepan.catalog.reducers import Plan, fit_to_reduction
from orepan.commands.shared.preparation import dataset_after
from orepan.data.dataset import Dataset
from orepan.data.model import size_of
from orepan.evaluation.metrics import ClassificationScore, RegressionScore, losses, score
from orepan.evaluation.splitters import Splitter
from orepan.evaluation.validation import Predictions, placed, predict_held_out
from orepan.prepare.base import StepTable
from orepan.prepare.chain import apply_steps, fit_learner, fit_steps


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
        for part in (*copy.steps, *(copy.plan.steps if copy.plan else ()), copy.learner):
            seeds = {key: own for key, own in part.get_params().items() if key.endswith("random_state")}
            part.set_params(**{key: (seed + repeat) % 2**32 for key, seed in seeds.items() if isinstance(seed, int)})
        return copy


@dataclass(frozen=True, kw_only=True)
class SplitResult:
    """Up to `predict_seconds`, these are the columns of results.csv."""

    rows: int
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    auc: float | None = None
    r_squared: float | None = None
    mean_absolute_error: float | None = None
    baseline: float
    size: int | None = None
    parts: str = ""  # what the size counts
    kept: float = 1.0
    shift: float | None = None
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    # These add up over the folds, where a small fold's own score would be too unsteady.
    class_rows: list[int] | None = None
    class_hits: list[float] | None = None
    pooled_r_squared: float | None = None  # Their mean, by rows, is the R squared of all folds together.

    def value(self, measure: str) -> float | None:
        if measure == "r_squared" and self.pooled_r_squared is not None:
            return self.pooled_r_squared
        return vars(self)[measure]


def run_splits(task: Task, pipeline: Pipeline, keys: list[tuple[int, int, int]]) -> list[SplitResult]:
    """On one thread, so that no number depends on where it was computed. A key starts with its repeat."""
    with one_blas_thread():
        return [_run(task, pipeline.for_repeat(key[0]), *task.splitter.rows(key)) for key in keys]


def _run(task: Task, pipeline: Pipeline, train_rows: np.ndarray, test_rows: np.ndarray) -> SplitResult:
    started = time.perf_counter()
    train = task.data.take(train_rows)
    steps, rows = fit_steps(pipeline.steps, StepTable.of(train))
    model = clone(pipeline.learner)
    if pipeline.plan:
        prepared = dataset_after(rows, train)
        reduced = pipeline.plan.apply(prepared, pipeline.learner)[0]
        fit_to_reduction(model, prepared, reduced)
    else:
        fit_learner(model, rows, weighted=False)
    trained = time.perf_counter()

    test = task.data.take(test_rows)
    predictions = predict_held_out(model, replace(test, X=apply_steps(steps, test.X)), train)
    predicted = time.perf_counter()

    size = size_of(model)
    return replace(
        _scored(placed(predictions, task.data, task.splitter, test_rows), task),
        size=size.count if size else None,
        parts=size.unit if size else "",
        kept=len(reduced if pipeline.plan else rows) / len(train),
        shift=_mean_shift(prepared, reduced) if pipeline.plan and not train.regression else None,
        fit_seconds=trained - started,
        predict_seconds=predicted - trained,
    )


def _scored(predictions: Predictions, task: Task) -> SplitResult:
    if predictions.regression and not np.isfinite(predictions.predicted).all():
        raise ValueError("a prediction is not a number")
    found = score(predictions)
    if isinstance(found, ClassificationScore):
        n_classes = len(predictions.classes)
        return SplitResult(
            rows=len(predictions),
            accuracy=found.value,
            balanced_accuracy=found.balanced_accuracy,
            auc=found.auc,
            baseline=found.baseline,
            class_rows=np.bincount(predictions.actual, minlength=n_classes).tolist(),
            class_hits=np.bincount(predictions.actual, 1 - losses(predictions), n_classes).tolist(),
        )
    assert isinstance(found, RegressionScore)
    pools = task.splitter.tests_every_row
    return SplitResult(
        rows=len(predictions),
        r_squared=found.value if np.ptp(predictions.actual) else None,
        mean_absolute_error=found.mean_absolute_error,
        baseline=0.0 if pools else found.baseline,
        pooled_r_squared=1 - float(losses(predictions).mean() / task.data.target.var()) if pools else None,
    )


def _mean_shift(whole: Dataset, reduced: Dataset) -> float | None:
    """How far the reduced rows' unweighted class means lie from the true ones, in the classes' standard deviations."""
    if not (numeric := [name for name, dtype in whole.X.dtypes.items() if dtype.kind == "f"]):
        return None
    before, after = (data.X[numeric].groupby(np.asarray(data.y)) for data in (whole, reduced))
    shifts = ((after.mean() - before.mean()).abs() / before.std()).to_numpy()
    return float(shifts[np.isfinite(shifts)].mean()) if np.isfinite(shifts).any() else None
