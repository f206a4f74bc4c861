"""A score shared out among the rows, so that two models can be compared row by row."""

import numpy as np

from orepan.evaluation.metrics import losses
from orepan.evaluation.ranking import influence_on_auc, placements
from orepan.evaluation.uncertainty import standard_error
from orepan.evaluation.validation import Predictions


def credit_by_row(predictions: Predictions, ranked: int | None = None) -> np.ndarray:
    """Values whose mean is the accuracy or R squared; or the AUC of the class `ranked`, if it and others have rows."""
    actual = predictions.actual
    if ranked is not None and predictions.probabilities is not None and 0 < (actual == ranked).mean() < 1:
        is_ranked = actual == ranked
        probability = predictions.probabilities[:, ranked].round(12)
        return placements(probability, is_ranked)[is_ranked].mean() + influence_on_auc(probability, is_ranked)
    scale = (actual.var() or 1.0) if predictions.regression else 1.0
    return 1 - losses(predictions) / scale


def lead_of(first: Predictions, second: Predictions, ranked: int | None = None) -> tuple[float, float]:
    """How much higher the first scores on the same rows, in the same order; and the standard error of that."""
    lead = credit_by_row(first, ranked) - credit_by_row(second, ranked)
    return float(lead.mean()), standard_error(lead, first.units)
