import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from orepan.evaluation.folds import make_folds
from orepan.evaluation.leaks import likely_leaks
from orepan.evaluation.scores import score


def test_class_scores_equal_scikit_learns():
    y, guess = np.random.default_rng(0).choice(list("abc"), (2, 200), p=[0.2, 0.5, 0.3])
    result = score(series := pd.Series(y, dtype="category"), guess, series)
    assert result["confusion"] == metrics.confusion_matrix(y, guess).tolist()
    assert result["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, guess))
    assert [c["precision"] for c in result["classes"]] == pytest.approx(metrics.precision_score(y, guess, average=None))
    assert (result["baseline"], result["baseline_answer"]) == ((y == "b").mean(), "b")


def test_the_interval_of_r_squared_covers_the_truth():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        signal, noise = random.normal(size=(2, 300))
        result = score(y := pd.Series(signal + noise), signal, y)
        assert result["value"] == pytest.approx(metrics.r2_score(y, signal))
        covered += result["interval"][0] <= 0.5 <= result["interval"][1]
    assert 0.92 <= covered / 400 <= 0.98


def test_equal_rows_of_a_coarse_table_are_separate_cases():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (500, 3)).astype(float))
    assert make_folds(X, pd.Series(X[0] > 0, dtype="category", name="y"), 0).n_independent == 500


def test_leaks():
    random = np.random.default_rng(0)
    amount = pd.Series(random.lognormal(size=200), name="y")
    X = pd.DataFrame({"useful": amount * random.lognormal(size=200, sigma=0.5), "cents": 100 * amount})
    assert likely_leaks(X, amount, 0) == ["cents"]
    y = pd.Series(amount > 1, dtype="category")
    assert likely_leaks(X[["useful"]].assign(copy=y.astype(str)), y, 0) == ["copy"]
