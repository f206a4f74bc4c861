"""What a reduction costs: in score, in the rows of each class, and in the columns' means and variances."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from orepan._json import inline
from orepan.commands.reduce.trials import Outcome, Trial, pooled
from orepan.data.dataset import Dataset
from orepan.evaluation.credit import lead_of
from orepan.evaluation.metrics import Score, score
from orepan.io.values import label
from orepan.stats.drift import Drift, drift
from orepan.stats.intervals import SIGNIFICANCE, z_score

_MOST_DRIFT_TESTS = 2_000

Curve = list[list[float]]  # shares of the rows, each with its score


@dataclass(frozen=True, kw_only=True)
class TimedScore:
    score: Score = inline()
    judged: float  # see `Measures.judged_by`
    training_rows: int
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True)
class Scores:
    """Of the learner, when it is trained on all rows, on the reduced ones, and on as many random ones."""

    all: TimedScore
    reduced: TimedScore
    random: TimedScore


@dataclass(frozen=True)
class Loss:
    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class KeptOfClass:
    name: str
    rows: int
    kept: int


class ColumnDrift(Drift):
    column: str


@dataclass(frozen=True)
class ClassDrift:
    class_: str
    columns: list[ColumnDrift]
    means_moved: int
    variances_moved: int
    mean: ColumnDrift  # the column whose mean moved most
    variance: ColumnDrift  # the one whose variance moved most clearly


@dataclass(frozen=True)
class Measures:
    judged_by: str  # "auc" with a rare class, and otherwise the measure of the scores
    scores: Scores
    loss: Loss
    loss_without_weights: float  # if the learner is not given those of the reduced rows
    share_without_weights: float  # the largest factor by which a class's share is then off
    curve: dict[str, Curve]  # by method
    drift: list[ClassDrift]


def measures_of(
    trials: list[Trial], reduced: list[Outcome], sampled: list[Outcome], curve: dict[str, Curve]
) -> Measures:
    """There is an outcome of each kind for each trial."""
    whole = [trial.whole for trial in trials]
    first = trials[0]
    loss, error = lead_of(pooled(whole), pooled(reduced), first.ranked)
    margin = z_score() * error
    scores = Scores(_timed(whole, first), _timed(reduced, first), _timed(sampled, first))
    unweighted = [trial.outcome(_with_equal_weights(own.rows)) for trial, own in zip(trials, reduced, strict=True)]
    return Measures(
        judged_by=scores.all.score.measure if first.ranked is None else "auc",
        scores=scores,
        loss=Loss(loss, (loss - margin, loss + margin)),
        loss_without_weights=scores.all.judged - first.judge(pooled(unweighted)),
        share_without_weights=_distortion(reduced[0].rows),
        curve=curve,
        drift=_drift(first.test, reduced[0].rows),
    )


def _with_equal_weights(rows: Dataset) -> Dataset:
    return replace(rows, weight=np.ones(len(rows)))


def _distortion(rows: Dataset) -> float:
    if rows.regression:
        return 1.0
    assert rows.weight is not None
    _, label, sizes = np.unique(rows.target, return_inverse=True, return_counts=True)
    factors = sizes * rows.weight.mean() / np.bincount(label, rows.weight)
    return float(np.maximum(factors, 1 / factors).max())


def _timed(outcomes: list[Outcome], trial: Trial) -> TimedScore:
    # The first fit may wait for kernels to load, so the least time is the truest.
    return TimedScore(
        score=score(pooled(outcomes)),
        judged=trial.judge(pooled(outcomes)),
        training_rows=round(np.mean([len(outcome.rows) for outcome in outcomes])),
        fit_seconds=min(outcome.fit_seconds for outcome in outcomes),
        predict_seconds=min(outcome.predict_seconds for outcome in outcomes),
    )


def kept_by_class(class_rows: pd.Series | None, reduced: Dataset) -> list[KeptOfClass]:
    if class_rows is None:
        return []
    kept = reduced.y.value_counts()
    return [KeptOfClass(label(name), int(n), int(kept.get(name, 0))) for name, n in class_rows.items() if n]


def _drift(held_out: Dataset, reduced: Dataset) -> list[ClassDrift]:
    """Each class of the reduced rows against the held-out ones, column by column, with Bonferroni's correction."""
    assert reduced.weight is not None
    classes = {"all rows": None} if reduced.regression else {label(name): name for name in sorted(reduced.y.unique())}
    numeric = [name for name, dtype in reduced.X.dtypes.items() if dtype.kind == "f"]
    numeric = numeric[: max(1, _MOST_DRIFT_TESTS // len(classes))]
    before = held_out.X[numeric].to_numpy(float)
    after = reduced.X[numeric].to_numpy(float)

    tests: dict[str, list[ColumnDrift]] = {}
    for text, name in classes.items():
        old = slice(None) if name is None else (held_out.y == name).to_numpy()
        new = slice(None) if name is None else (reduced.y == name).to_numpy()
        for j, column in enumerate(numeric):
            if test := drift(before[old, j], after[new, j], reduced.weight[new]):
                tests.setdefault(text, []).append(ColumnDrift(column=column, **test))
    level = SIGNIFICANCE / max(1, sum(map(len, tests.values())))
    return [
        ClassDrift(
            class_=text,
            columns=columns,
            means_moved=sum(test["welch_p"] < level for test in columns),
            variances_moved=sum(test["f_p"] < level for test in columns),
            mean=max(columns, key=lambda test: abs(test["shift"])),
            variance=min(columns, key=lambda test: test["f_p"]),
        )
        for text, columns in tests.items()
    ]
