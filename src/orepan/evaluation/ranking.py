"""How well held-out probabilities put the rows of one class first, and what each cut-off would do."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score

from orepan.data.decision import RARE_BELOW, Decision
from orepan.evaluation.metrics import mean_auc
from orepan.evaluation.uncertainty import auc_interval
from orepan.evaluation.validation import Predictions
from orepan.io.values import label

FIRST_LOOK = 0.1  # of the rows

_TOPS = np.arange(101) / 100
_CALIBRATION_BINS = 10
_MISS_COSTS = (1, 1.5, 2, 3, 4, 6, 8, 12, 19, 32, 49, 99)  # Each stands for the cut-off 1 / (1 + cost).


@dataclass(frozen=True)
class CalibrationBin:
    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Cutoff:
    """What happens if the rows from this probability on are flagged. `cost` is in false alarms for each 100 rows."""

    probability: float | None  # None among several classes, where the others' probabilities matter too
    flagged: float
    recall: float
    precision: float | None
    cost: float


@dataclass(frozen=True)
class Ranking:
    """`gains[k]` is the share of the positive rows that are in the top k percent."""

    positive: str
    rate: float
    is_rare: bool
    auc: float
    auc_interval: tuple[float, float]
    average_precision: float
    gains: list[float]
    calibration: list[CalibrationBin]
    miss_cost: float  # in false alarms
    cutoff: Cutoff  # the model's own
    cutoffs: list[Cutoff]  # the choices, falling

    @property
    def first_gain(self) -> float:
        return self.gains[round(100 * FIRST_LOOK)]


def ranking_of(predictions: Predictions, decision: Decision) -> Ranking | None:
    """None without probabilities, a positive class, or rows both of it and of others."""
    positive = decision.place_of_positive(predictions.classes)
    if positive is None or predictions.probabilities is None:
        return None
    actual = predictions.actual == positive
    probability = predictions.probabilities[:, positive].round(12)
    auc = mean_auc(np.column_stack([-probability, probability]), actual.astype(np.int64))
    if auc is None:
        return None
    weights = decision.weights(predictions.classes)
    miss_cost = 1.0 if weights is None else float(f"{weights[positive] / np.delete(weights, positive).mean():.8g}")
    own = 1 / (1 + miss_cost) if len(predictions.classes) == 2 else None

    at = partial(cutoff_of, actual=actual, miss_cost=miss_cost)
    chosen = at(own, predictions.predicted == positive)
    choices = sorted({1 / (1 + cost) for cost in (*_MISS_COSTS, miss_cost)}, reverse=True)
    return Ranking(
        positive=label(predictions.classes[positive]),
        rate=float(actual.mean()),
        is_rare=bool(actual.mean() < RARE_BELOW),
        auc=auc,
        auc_interval=auc_interval(auc, influence_on_auc(probability, actual), actual, predictions),
        average_precision=float(average_precision_score(actual, probability)),
        gains=gain_curve(probability, actual, _TOPS).tolist(),
        calibration=_calibration(probability, actual),
        miss_cost=miss_cost,
        cutoff=chosen,
        cutoffs=[chosen if cutoff == own else at(cutoff, probability >= cutoff) for cutoff in choices],
    )


def cutoff_of(probability: float | None, flagged: np.ndarray, actual: np.ndarray, miss_cost: float) -> Cutoff:
    hits = float((flagged & actual).sum())
    cost = (miss_cost * (actual.sum() - hits) + flagged.sum() - hits) / len(actual)
    precision = hits / flagged.sum() if flagged.any() else None
    return Cutoff(probability, float(flagged.mean()), hits / actual.sum(), precision, 100 * float(cost))


def gain_curve(probability: np.ndarray, actual: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """The share of the positive rows within each top share of all. Tied rows count as if drawn at random."""
    _, level = np.unique(-probability, return_inverse=True)
    rows = np.cumulative_sum(np.bincount(level), include_initial=True)
    hits = np.cumulative_sum(np.bincount(level, actual), include_initial=True)
    return np.interp(tops, rows / rows[-1], hits / hits[-1])


def influence_on_auc(probability: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """How far each row pulls the AUC, times the number of rows."""
    placed = placements(probability, actual)
    return (placed - placed[actual].mean()) / np.where(actual, actual.mean(), 1 - actual.mean())


def placements(probability: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """For each row, the share of the other class's rows that it is on the right side of (DeLong and others 1988)."""
    others_below = rankdata(probability)
    others_below[actual] -= rankdata(probability[actual])
    others_below[~actual] -= rankdata(probability[~actual])
    return np.where(actual, others_below / (~actual).sum(), 1 - others_below / actual.sum())


def _calibration(probability: np.ndarray, actual: np.ndarray) -> list[CalibrationBin]:
    """Bins of about as many rows. Equal probabilities share one."""
    place = (rankdata(probability) - 1) * _CALIBRATION_BINS // len(probability)
    bins = pd.DataFrame({"predicted": probability, "observed": actual}).groupby(place)
    return [
        CalibrationBin(len(rows), float(rows["predicted"].mean()), float(rows["observed"].mean())) for _, rows in bins
    ]
