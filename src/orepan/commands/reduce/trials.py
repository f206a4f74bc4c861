"""What a reduction costs a learner, and the choice of a reduction, each on held-out rows."""

import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from orepan._threads import one_blas_thread, thread_map
from orepan.catalog.reducers import Plan, fit_to_reduction
from orepan.commands.shared.preparation import dataset_after
from orepan.data.classifier import gives_probabilities
from orepan.data.dataset import Dataset
from orepan.evaluation.credit import credit_by_row, lead_of
from orepan.evaluation.ranking import RARE_BELOW
from orepan.evaluation.splitters import one_part, stratified_folds
from orepan.evaluation.validation import Predictions, placed, predict_held_out
from orepan.prepare.base import StepTable
from orepan.prepare.chain import apply_steps, fit_steps
from orepan.reduction.rows import members_of

_SMALL_TABLE = 3_000  # up to here every quarter is held out in turn
_MOST_HELD_OUT = 20_000
_MOST_TO_CHOOSE_ON = 100_000
_HEATS = (5_000, 30_000)  # training rows
_MOST_SHARE_OF_SAMPLE = 0.05
_BEATEN = 2  # standard errors behind the best
_STRIDE = 2
_CURVE = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2)
_MOST_CURVE_ROWS = 2_000
_ROWS_PER_CURVE_ROW = 20  # in the sample that is reduced for a point
_NEAR = 1.5  # times
_SHARES = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70]) / 100


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a learner that was fitted on `rows` says of a trial's test rows."""

    predictions: Predictions
    rows: Dataset
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True, eq=False)
class Trial:
    """A learner on one split."""

    learner: Any
    train: Dataset
    test: Dataset
    place: Callable[[Predictions], Predictions] = lambda predictions: predictions  # in the table that was split
    ranked: int | None = None  # the class whose AUC is the score, if accuracy or R squared is not

    @cached_property
    def whole(self) -> Outcome:
        return self.outcome(self.train)

    def judge(self, predictions: Predictions) -> float:
        return float(credit_by_row(predictions, self.ranked).mean())

    def prepared(self, steps: Sequence[Any]) -> "Trial":
        """With the steps fitted on the training rows alone."""
        fitted, train = prepare_rows(steps, self.train)
        return replace(self, train=train, test=replace(self.test, X=apply_steps(fitted, self.test.X)))

    def on_sample(self, n_rows: int, seed: int) -> "Trial":
        """With about so many training rows, and each class in its share."""
        train = self.train
        if len(train) <= n_rows:
            return self
        random = np.random.default_rng(seed)
        classes = [np.arange(len(train))] if train.regression else members_of(train.target)
        drawn = [random.choice(rows, math.ceil(len(rows) * n_rows / len(train)), replace=False) for rows in classes]
        return replace(self, train=train.take(np.sort(np.concatenate(drawn))))

    def reduced(self, plan: Plan) -> Outcome:
        return self.outcome(plan.apply(self.train, self.learner)[0])

    def outcome(self, rows: Dataset) -> Outcome:
        started = time.perf_counter()
        model = fit_to_reduction(clone(self.learner), self.train, rows)
        fitted = time.perf_counter()
        predictions = predict_held_out(model, self.test, self.train, probabilities=self.ranked is not None)
        return Outcome(self.place(predictions), rows, fitted - started, time.perf_counter() - fitted)


def prepare_rows(steps: Sequence[Any], data: Dataset) -> tuple[list[Any], Dataset]:
    """The fitted steps, and the rows after them."""
    if not steps:
        return [], data
    fitted, after = fit_steps(steps, StepTable.of(data))
    return fitted, dataset_after(after, data)


def hold_out(learner: Any, data: Dataset, seed: int) -> list[Trial]:
    """A quarter of the rows, or each quarter of a small table."""
    if not data.units.any():  # The training part of two groups is one, which can only be split by rows.
        data = replace(data, groups=None)
    if len(data) <= _SMALL_TABLE and data.time is None:
        splitter = stratified_folds(data, 4, seed)
    else:
        splitter = one_part(data, max(4, len(data) // _MOST_HELD_OUT), seed)
    trials = []
    for train, test in splitter.split():
        place = partial(placed, data=data, splitter=splitter, rows=test)
        trials.append(Trial(learner, data.take(train), data.take(test), place))
    return trials


def pooled(outcomes: Sequence[Outcome]) -> Predictions:
    return Predictions.joined([outcome.predictions for outcome in outcomes])


def fairly_judged(trials: Sequence[Trial]) -> list[Trial]:
    """Accuracy would hardly notice the loss of a rare class, so with one of two, the score is the AUC."""
    ranked = _rare_class(trials)
    return [replace(trial, ranked=ranked) for trial in trials]


def _rare_class(trials: Sequence[Trial]) -> int | None:
    train = trials[0].train
    if train.regression or len(trials[0].test.classes) != 2 or not gives_probabilities(trials[0].learner):
        return None
    totals = np.bincount(train.target, train.weight, 2)
    shares = totals / totals.sum()
    tested = np.concatenate([trial.test.target for trial in trials])
    return int(shares.argmin()) if 0 < shares.min() < RARE_BELOW and np.ptp(tested) else None


@dataclass(frozen=True)
class Choice:
    plan: Plan
    scores: dict[str, float]  # of the candidates, at that size


def choose(outer: Trial, plans: Sequence[Plan], max_loss: float | None, seed: int, step: Callable[[], None]) -> Choice:
    """The best of `plans` within the training rows. With `max_loss`, at the smallest share that loses no more."""
    if len(plans) == 1 and max_loss is None:
        return Choice(plans[0], {})
    trials = [replace(own, ranked=outer.ranked) for own in hold_out(outer.learner, outer.train, seed + 1)]
    if max_loss is None:
        return _race(trials, plans, seed, step)
    trials = [trial.on_sample(_MOST_TO_CHOOSE_ON, seed) for trial in trials]

    def best_at(keep: float) -> tuple[Choice, Predictions]:
        found = _predictions_by_plan(trials, plans, keep, step)
        scores = {name: outer.judge(predictions) for name, predictions in found.items()}
        best = max(plans, key=lambda plan: scores[plan.name])
        return Choice(best.at(keep), scores), found[best.name]

    whole = pooled([trial.whole for trial in trials])
    shares = usable_shares(outer.train)

    def passing(share: float) -> Choice | None:
        """The best of several tries flatters itself, so it must pass with a margin."""
        choice, predictions = best_at(float(share))
        loss, error = lead_of(whole, predictions, outer.ranked)
        return choice if loss + min(error, max_loss / 2) <= max_loss else None

    # Scores need not rise with size, so the search climbs: in strides, and then over the last stride's rungs.
    for start in range(0, len(shares), _STRIDE):
        *skipped, last = shares[start : start + _STRIDE]
        if found := passing(last):
            return next(filter(None, map(passing, skipped)), found)
    return Choice(plans[-1].at(1.0), {})


def _race(trials: list[Trial], plans: Sequence[Plan], seed: int, step: Callable[[], None]) -> Choice:
    """All run on a small sample, and those that keep up with the best run again on a larger one."""
    keep = plans[0].keep
    assert keep is not None
    n_rows = len(trials[0].train)
    scores: dict[str, float] = {}
    for size in _HEATS:
        # The number of rows that are kept matters more than their share, so a sample keeps nearly as many.
        share = max(keep, min(keep * n_rows / size, _MOST_SHARE_OF_SAMPLE))
        found = _predictions_by_plan([trial.on_sample(size, seed) for trial in trials], plans, share, step)
        scores |= {name: trials[0].judge(predictions) for name, predictions in found.items()}
        best = max(plans, key=lambda plan: scores[plan.name])
        plans = [plan for plan in plans if not _is_beaten(found[plan.name], found[best.name], trials[0].ranked)]
        if len(plans) == 1 or n_rows <= size:
            break
    return Choice(best, scores)


def _is_beaten(own: Predictions, best: Predictions, ranked: int | None) -> bool:
    lead, error = lead_of(best, own, ranked)
    return lead > _BEATEN * error


def _predictions_by_plan(
    trials: list[Trial], plans: Sequence[Plan], keep: float, step: Callable[[], None]
) -> dict[str, Predictions]:
    found = {}
    for plan in plans:
        found[plan.name] = pooled([trial.reduced(plan.at(keep)) for trial in trials])
        step()
    return found


def size_curve(
    trials: list[Trial], plan: Plan, known: list[Outcome] | None, seed: int, threads: int
) -> list[list[float]]:
    """Shares of the rows, each with its score. The `known` outcomes stand in for the shares near their own."""
    train = trials[0].train

    def point(outcomes: list[Outcome]) -> list[float]:
        return [len(outcomes[0].rows) / len(train), trials[0].judge(pooled(outcomes))]

    points = [point(known)] if known else []
    fewest = 2 if train.regression else train.y.nunique() + 1
    shares = [
        share
        for share in _CURVE
        if fewest <= share * len(train) <= _MOST_CURVE_ROWS
        and not any(own / _NEAR < share < own * _NEAR for own, _ in points)
    ]

    def measure(share: float) -> list[float]:
        n_kept = round(share * len(train))
        samples = [trial.on_sample(max(_HEATS[0], _ROWS_PER_CURVE_ROW * n_kept), seed) for trial in trials]
        return point([sample.reduced(plan.at(n_kept / len(sample.train))) for sample in samples])

    # Both are set for the whole process, so no thread may be the one to restore them.
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        points += thread_map(measure, shares[::-1], threads)
    return sorted(points)


def usable_shares(data: Dataset) -> np.ndarray:
    return _SHARES[_SHARES * len(data) >= (2 if data.regression else data.y.nunique())]
