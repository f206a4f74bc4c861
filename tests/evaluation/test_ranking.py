import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from orepan.data.decision import Decision
from orepan.evaluation.ranking import gain_curve, ranking_of
from orepan.evaluation.validation import Predictions


def held_out(seed, n_units=400, rows_each=1):
    random = np.random.default_rng(seed)
    units = np.repeat(np.arange(n_units), rows_each)
    risk = expit(random.normal(-2, 1, n_units)).round(2)
    actual = (random.random(n_units) < risk).astype(int)[units]
    probabilities = np.column_stack([1 - risk, risk])[units]
    return Predictions(pd.Index(["no", "yes"]), actual, 0 * actual, probabilities, 0 * actual, units, units)


def test_the_figures_have_their_usual_definitions():
    decision = Decision("yes", {"yes": 4})
    predictions = held_out(0).decided(decision.weights(["no", "yes"]))
    risk = predictions.probabilities[:, 1]
    ranking = ranking_of(predictions, decision)
    assert ranking.auc == pytest.approx(roc_auc_score(predictions.actual, risk))
    assert ranking.cutoff.probability == 0.2
    for own in ranking.cutoffs:
        flagged = risk >= own.probability
        missed = (predictions.actual & ~flagged).sum()
        false_alarms = (flagged & (predictions.actual == 0)).sum()
        assert own.recall == pytest.approx(recall_score(predictions.actual, flagged))
        assert own.precision == pytest.approx(precision_score(predictions.actual, flagged))
        assert own.cost == pytest.approx((4 * missed + false_alarms) / 4)
    assert sum(own.rows * own.observed for own in ranking.calibration) == pytest.approx(predictions.actual.sum())


def test_tied_rows_share_their_gain():
    gains = gain_curve(np.array([0.9, 0.5, 0.5, 0.1]), np.array([1, 0, 1, 0]), np.array([0.25, 0.5, 0.75]))
    assert gains.tolist() == [0.5, 0.75, 1.0]


@pytest.mark.parametrize("rows_each", [1, 5])
def test_the_interval_of_the_auc_covers_the_truth(rows_each):
    truth = ranking_of(held_out(0, 200_000), Decision("yes")).auc
    intervals = [ranking_of(held_out(seed, 300, rows_each), Decision("yes")).auc_interval for seed in range(200)]
    assert 0.9 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.99
