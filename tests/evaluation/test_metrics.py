from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_predict, cross_val_score

from orepan.evaluation.metrics import mean_auc, score
from orepan.evaluation.splitters import later_periods, stratified_folds
from orepan.evaluation.validation import Predictions, cross_validate
from orepan.stats import wilson_interval
from orepan.trees import CARTClassifier, CARTRegressor
from tests.tables import dataset, signal_table, split


def predictions(actual, predicted, classes=""):
    rows = np.arange(len(actual))
    return Predictions(pd.Index(list(classes)), actual, predicted, None, np.zeros_like(actual), rows, rows)


def test_class_scores_equal_scikit_learns():
    y, guess = np.random.default_rng(0).choice(3, (2, 200), p=[0.5, 0.2, 0.3])
    result = score(predictions(y, guess, "abc"))
    assert result.confusion == metrics.confusion_matrix(y, guess).tolist()
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, guess))
    assert [c.precision for c in result.classes] == pytest.approx(metrics.precision_score(y, guess, average=None))
    assert (result.baseline, result.baseline_answer) == ((y == 0).mean(), "a")
    assert result.interval == pytest.approx(wilson_interval((y == guess).sum(), 200))


def test_auc_is_scikit_learns():
    random = np.random.default_rng(0)
    shares, actual = random.multinomial(4, [1 / 3] * 3, 50) / 4, random.integers(3, size=50)
    assert mean_auc(shares, actual) == pytest.approx(metrics.roc_auc_score(actual, shares, multi_class="ovr"))


def test_the_interval_of_r_squared_covers_the_truth():
    random = np.random.default_rng(0)
    covered = 0
    for _ in range(400):
        signal, noise = random.normal(size=(2, 300))
        result = score(predictions(signal + noise, signal))
        assert result.value == pytest.approx(metrics.r2_score(signal + noise, signal))
        covered += result.interval[0] <= 0.5 <= result.interval[1]
    assert 0.92 <= covered / 400 <= 0.98


def test_rows_that_go_together_count_as_one_in_the_interval():
    right = np.repeat(np.arange(40) % 4 > 0, 10).astype(int)
    singly = predictions(np.ones(400, int), right, "ab")
    together = score(replace(singly, units=np.arange(400) // 10)).interval
    assert together == pytest.approx(wilson_interval(30, 40), abs=0.015)
    assert np.ptp(together) > 3 * np.ptp(score(singly).interval)


@pytest.mark.parametrize("y", [[1.0, 2.0, 4.0], [1.0, 2.0, 3.0], [1.0, 1.0, 2.0], [1.0, 2.0]])
def test_a_constant_model_on_a_few_rows_has_a_wide_interval_or_none(y):
    data = dataset({"x": np.arange(len(y))}, y)
    interval = score(cross_validate(DummyRegressor(), data, stratified_folds(data, 10, 0))).interval
    assert interval is None or np.ptp(interval) > 2


def test_cross_validation_predicts_as_scikit_learns_does():
    data = dataset(*split(signal_table(200)))
    folds = stratified_folds(data, 5, 0)
    ours = cross_validate(CARTClassifier(max_depth=3), data, folds)
    theirs = cross_val_predict(CARTClassifier(max_depth=3), data.X, data.target, cv=folds, method="predict_proba")
    np.testing.assert_allclose(ours.probabilities, theirs[ours.rows])


def test_in_time_r_squared_is_the_mean_over_the_periods():
    X, y = split(signal_table(300, regression=True))
    data = dataset(X, y + np.arange(300) / 30, time=np.arange(300))
    periods = later_periods(data, 6, 5, 0)
    result = score(cross_validate(CARTRegressor(), data, periods))
    assert result.value == pytest.approx(cross_val_score(CARTRegressor(), X, data.y, cv=periods).mean())
    assert result.baseline == pytest.approx(cross_val_score(DummyRegressor(), X, data.y, cv=periods).mean())
