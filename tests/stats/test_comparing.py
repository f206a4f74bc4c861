import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orepan.evaluation.splitters import stratified_folds
from orepan.stats.comparing import Friedman, corrected_margin, corrected_t_test
from tests.tables import dataset


def nearest_mean(x, y, train, test):
    low, high = (x[train & (y == k)].mean() for k in (0, 1))
    return np.abs(x[test] - high) < np.abs(x[test] - low)


def nearest_row(x, y, train, test):
    return y[train][np.abs(x[test][:, None] - x[train]).argmin(axis=1)]


def false_alarms(learner, n_tables, better_by=0.0):
    """Two methods see one column each, and unless one is `better_by` something the columns are equally telling."""
    random = np.random.default_rng(0)
    y = np.arange(100) % 2
    found = []
    design = stratified_folds(dataset(pd.DataFrame({"x": np.arange(100.0)}), y), 10, 0, 10)
    masks = [[np.isin(np.arange(100), rows) for rows in split] for split in design.split()]
    for _ in range(n_tables):
        columns = random.normal(size=(2, 100)) + np.array([[1], [1 + better_by]]) * y
        a, b = np.array([[(learner(x, y, *mask) == y[mask[1]]).mean() for mask in masks] for x in columns])
        found.append([corrected_t_test(a - b, design.overlap) < 0.05, stats.ttest_rel(a, b).pvalue < 0.05])
    return np.mean(found, axis=0)


@pytest.mark.parametrize("learner", [nearest_mean, nearest_row])
def test_equally_good_methods_are_seldom_called_different(learner):
    corrected, plain = false_alarms(learner, 400)
    assert corrected <= 0.07
    assert plain > 0.3


def test_a_real_difference_is_found():
    assert false_alarms(nearest_mean, 30, better_by=2)[0] > 0.9


def test_the_corrected_test_by_hand():
    differences = np.array([0.02, 0.04, 0.0, 0.06])  # mean 0.03, variance 0.002 / 3
    error = np.sqrt((1 / 4 + 1 / 3) * 0.002 / 3)
    assert corrected_t_test(differences, 1 / 3, caution=1) == pytest.approx(2 * stats.t.sf(0.03 / error, 3))
    assert corrected_margin(differences, 1 / 3) == pytest.approx(3.182446 * error)
    assert corrected_t_test(np.zeros(4), 1 / 3) == 1


def test_friedman_is_scipys_and_the_critical_difference_is_demsars():
    scores = np.random.default_rng(0).integers(5, size=(14, 4)) + np.arange(4) / 2
    found = Friedman.of(scores)
    assert (found.chi2, found.p_value) == pytest.approx(stats.friedmanchisquare(*scores.T))
    assert found.critical_difference == pytest.approx(1.25, abs=0.005)
    widest = np.ptp(found.ranks) / np.sqrt(4 * 5 / (6 * 14))
    assert found.pairs.min() == pytest.approx(6 * 2 * stats.norm.sf(widest))
