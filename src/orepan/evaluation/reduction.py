"""What a reduction costs a learner, and the choice of a reduction, each on held-out rows."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from orepan._threads import one_blas_thread, thread_map
from orepan.errors import OrepanError
from orepan.evaluation.folds import make_folds
from orepan.prepare.base import Rows
from orepan.prepare.chain import apply_steps, fit_steps
from orepan.reduction.reduced_classifier import fit_on_reduced

_SMALL_TABLE = 3_000  # up to here every quarter is held out in turn
_MOST_HELD_OUT, _MOST_TO_CHOOSE_ON = 20_000, 100_000
_STRIDE = 2
_CURVE, _MOST_CURVE_ROWS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2), 2_000
_NEAR = 1.5  # times
_SHARES = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70]) / 100

Weighted = tuple[pd.DataFrame, pd.Series, np.ndarray | None]


@dataclass(frozen=True, eq=False)
class Plan:
    """A reducer by name. With `keep`, its last step that takes a size gets that one."""

    name: str
    reducer: Any
    keep: float | None = None

    @property
    def sized(self) -> bool:
        return any(hasattr(step, "keep") for step in self.reducer.steps)

    def at(self, keep: float | None) -> "Plan":
        return Plan(self.name, self.reducer, keep)

    def apply(self, rows: Weighted) -> tuple[Weighted, np.ndarray | None]:
        """The reduced rows, and their numbers if they were selected."""
        reducer = clone(self.reducer)
        if self.keep is not None:
            [step for step in reducer.steps if hasattr(step, "keep")][-1].set_params(keep=self.keep)
        X, y = reducer.fit_resample(*rows)
        if not len(y):
            raise OrepanError(f"With these settings, {self.name} keeps no rows. Leave keep_classes on.")
        return (X, y, reducer.sample_weight_), getattr(reducer, "sample_indices_", None)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`merit` is 1 or 0 for each held-out row; or in regression such that its mean is R squared."""

    merit: np.ndarray
    predicted: np.ndarray
    rows: Weighted
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True, eq=False)
class Split:
    learner: Any
    train: Weighted
    X_test: pd.DataFrame
    y_test: pd.Series
    independent: float = 1.0  # the share of the rows that are not copies of others

    @cached_property
    def whole(self) -> Outcome:
        return self.outcome(self.train)

    def prepared(self, steps: Sequence[Any]) -> "Split":
        """With the steps fitted on the training rows alone."""
        fitted, train = prepare_rows(steps, self.train)
        return Split(self.learner, train, apply_steps(fitted, self.X_test), self.y_test, self.independent)

    def reduced(self, plan: Plan) -> Outcome:
        return self.outcome(plan.apply(self.train)[0])

    def outcome(self, rows: Weighted) -> Outcome:
        started = time.perf_counter()
        model = fit_on_reduced(clone(self.learner), self.train, rows)
        fitted = time.perf_counter()
        predicted = model.predict(self.X_test)
        seconds = fitted - started, time.perf_counter() - fitted
        y = self.y_test.to_numpy()
        if self.train[1].dtype.kind != "f":
            return Outcome((predicted == y).astype(float), predicted, rows, *seconds)
        spread = np.mean((y - np.average(self.train[1], weights=self.train[2])) ** 2)
        return Outcome(1 - (y - predicted) ** 2 / (spread or 1.0), predicted, rows, *seconds)


def prepare_rows(steps: Sequence[Any], rows: Weighted) -> tuple[list[Any], Weighted]:
    """The fitted steps, and the rows after them."""
    fitted, after = fit_steps(steps, Rows(*rows))
    return fitted, (after.X, after.y, after.weight)


def hold_out(learner: Any, rows: Weighted, seed: int, most_rows: int | None = None) -> list[Split]:
    """A quarter of the rows, or each quarter of a small table. Training is cut to `most_rows`."""
    X, y, weight = rows
    folds, splits = make_folds(X, y, seed, count=max(4, len(y) // _MOST_HELD_OUT)), []
    for fold in range(folds.count if len(y) <= _SMALL_TABLE else 1):
        test = folds.of_row == fold
        train = ~test if most_rows is None else ~test & (folds.of_row <= max(1, most_rows * folds.count // len(y)))
        own = X[train], y[train], None if weight is None else weight[train]
        splits.append(Split(learner, own, X[test], y[test], folds.n_independent / len(y)))
    return splits


def loss_of(whole: np.ndarray, reduced: np.ndarray, independent: float) -> tuple[float, float]:
    """The mean merit lost, and its standard error over the paired rows."""
    return float((whole - reduced).mean()), float(
        (whole - reduced).std() / np.sqrt(max(len(whole) * independent - 1, 1))
    )


@dataclass(frozen=True)
class Choice:
    plan: Plan
    scores: dict[str, float]  # of the candidates, at that size


def choose(
    learner: Any, rows: Weighted, plans: Sequence[Plan], max_loss: float | None, seed: int, step: Callable[[], None]
) -> Choice:
    """The best of `plans`. With `max_loss`, at the smallest share that loses no more."""
    if len(plans) == 1 and max_loss is None:
        return Choice(plans[0], {})
    splits = hold_out(learner, rows, seed + 1, _MOST_TO_CHOOSE_ON)

    def best_at(keep: float | None) -> tuple[Choice, np.ndarray]:
        merits = {}
        for plan in plans:
            merits[plan.name] = np.concatenate([split.reduced(plan.at(keep)).merit for split in splits])
            step()
        best = max(plans, key=lambda plan: merits[plan.name].mean())
        return Choice(best.at(keep), {name: float(merit.mean()) for name, merit in merits.items()}), merits[best.name]

    if max_loss is None:
        return best_at(plans[0].keep)[0]
    whole, shares = np.concatenate([split.whole.merit for split in splits]), usable_shares(rows[1])

    def passing(share: float) -> Choice | None:
        """The best of several tries flatters itself, so it must pass with a margin."""
        choice, merit = best_at(float(share))
        loss, error = loss_of(whole, merit, splits[0].independent)
        return choice if loss + min(error, max_loss / 2) <= max_loss else None

    # Scores need not rise with size, so the search climbs: in strides, and then over the last stride's rungs.
    for start in range(0, len(shares), _STRIDE):
        *skipped, last = shares[start : start + _STRIDE]
        if found := passing(last):
            return next(filter(None, map(passing, skipped)), found)
    return Choice(plans[-1].at(1.0), {})


def size_curve(
    splits: list[Split],
    plan: Plan,
    known: list[Outcome] | None,
    threads: int,
    start: Callable[[int], Callable[[], None]],
) -> list[list[float]]:
    """Shares of the rows, each with its score. The `known` outcomes stand in for the shares near their own.

    `start` is told how many shares there are, and returns what to call after each.
    """
    y = splits[0].train[1]

    def point(outcomes: list[Outcome]) -> list[float]:
        return [len(outcomes[0].rows[1]) / len(y), float(np.concatenate([own.merit for own in outcomes]).mean())]

    points, fewest = [point(known)] if known else [], 2 if y.dtype.kind == "f" else y.nunique() + 1
    shares = [
        share
        for share in _CURVE
        if fewest <= share * len(y) <= _MOST_CURVE_ROWS
        and not any(own / _NEAR < share < own * _NEAR for own, _ in points)
    ]
    step = start(len(shares))

    def measure(share: float) -> list[float]:
        outcomes = [split.reduced(plan.at(share)) for split in splits]
        step()
        return point(outcomes)

    # Both are set for the whole process, so no thread may be the one to restore them.
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        points += thread_map(measure, shares[::-1], threads)
    return sorted(points)


def usable_shares(y: pd.Series) -> np.ndarray:
    return _SHARES[_SHARES * len(y) >= (2 if y.dtype.kind == "f" else y.nunique())]
