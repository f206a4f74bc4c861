"""Scores of held-out predictions, each with its interval and its baseline."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import confusion_matrix, mean_absolute_error, r2_score, root_mean_squared_error

from orepan.evaluation.uncertainty import accuracy_interval, r_squared_interval
from orepan.evaluation.validation import Predictions
from orepan.io.values import label


@dataclass(frozen=True)
class Score:
    """`value` and `baseline` are in the `measure`: accuracy or R squared."""

    measure: str
    value: float
    interval: tuple[float, float] | None  # None where the rows are too few to say
    baseline: float
    baseline_answer: str | float
    rows: int
    source: str


@dataclass(frozen=True)
class ClassResult:
    name: str
    rows: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class ClassificationScore(Score):
    balanced_accuracy: float
    auc: float | None
    classes: list[ClassResult]
    confusion: list[list[int]]


@dataclass(frozen=True)
class RegressionScore(Score):
    mean_absolute_error: float
    baseline_absolute_error: float
    root_mean_squared_error: float


def score(predictions: Predictions, source: str = "") -> Score:
    """`source` says where the rows come from."""
    return _score_numbers(predictions, source) if predictions.regression else _score_classes(predictions, source)


def losses(predictions: Predictions) -> np.ndarray:
    """For each row: 1 for a wrong class, or the squared error."""
    if predictions.regression:
        return (predictions.actual - predictions.predicted) ** 2
    return (predictions.actual != predictions.predicted).astype(float)


def r_squared(actual: np.ndarray, predicted: np.ndarray, period: np.ndarray | None = None) -> float:
    """The usual R squared. For rows in time it is the mean over the periods.

    Pooled, a trend would count as variance that the model explains, though no later period will show that much.
    """
    varied = [] if period is None else [rows for own in np.unique(period) if np.ptp(actual[rows := period == own])]
    if varied:
        return float(np.mean([r_squared(actual[rows], predicted[rows]) for rows in varied]))
    unit = float(np.abs(actual).max()) or 1.0  # Squares of very small numbers would be 0.
    return float(r2_score(actual / unit, predicted / unit)) if len(actual) > 1 else 0.0


def mean_auc(probabilities: np.ndarray, actual: np.ndarray) -> float | None:
    """The mean AUC of each class that is present against the rest, by Mann and Whitney's ranks.

    scikit-learn's refuses rows that lack a class.
    """
    present, sizes = np.unique(actual, return_counts=True)
    if len(present) < 2:
        return None
    ranks = rankdata(probabilities[:, present].round(12), axis=0)
    rank_sums = (ranks * (actual[:, None] == present)).sum(axis=0)
    return float(np.mean((rank_sums - sizes * (sizes + 1) / 2) / (sizes * (len(actual) - sizes))))


def _score_classes(predictions: Predictions, source: str) -> ClassificationScore:
    actual = predictions.actual
    predicted = predictions.predicted
    # At least two labels, as scikit-learn warns of a single one.
    every = confusion_matrix(actual, predicted, labels=np.arange(len(predictions.classes) + 1))
    shown = np.flatnonzero(every.any(axis=0) | every.any(axis=1))
    confusion = every[np.ix_(shown, shown)]
    right = confusion.diagonal()
    rows = confusion.sum(axis=1)
    answers = confusion.sum(axis=0)
    return ClassificationScore(
        measure="accuracy",
        value=float(right.sum() / len(actual)),
        interval=accuracy_interval(predictions),
        baseline=float(np.mean(actual == predictions.baseline)),
        baseline_answer=label(predictions.classes[predictions.baseline[-1]]),
        rows=len(actual),
        source=source,
        balanced_accuracy=float(np.mean(right[rows > 0] / rows[rows > 0])),
        auc=None if predictions.probabilities is None else mean_auc(predictions.probabilities, actual),
        classes=[
            ClassResult(
                name=label(predictions.classes[place]),
                rows=int(rows[k]),
                recall=float(right[k] / rows[k]) if rows[k] else None,
                precision=float(right[k] / answers[k]) if answers[k] else None,
            )
            for k, place in enumerate(shown)
        ],
        confusion=confusion.tolist(),
    )


def _score_numbers(predictions: Predictions, source: str) -> RegressionScore:
    actual = predictions.actual
    predicted = predictions.predicted
    value = r_squared(actual, predicted, predictions.period)
    return RegressionScore(
        measure="r_squared",
        value=value,
        interval=r_squared_interval(predictions, value),
        baseline=round(r_squared(actual, predictions.baseline, predictions.period), 12) + 0.0,
        baseline_answer=float(predictions.baseline[-1]),
        rows=len(actual),
        source=source,
        mean_absolute_error=float(mean_absolute_error(actual, predicted)),
        baseline_absolute_error=float(mean_absolute_error(actual, predictions.baseline)),
        root_mean_squared_error=float(root_mean_squared_error(actual, predicted)),
    )
