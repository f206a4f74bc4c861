import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orepan.evaluation import splitters
from tests.tables import dataset, signal_table, split


@given(st.integers(0, 1000), st.integers(3, 40), st.booleans())
def test_groups_stay_together_and_time_runs_forward(seed, n_groups, regression):
    group, day = np.random.default_rng(seed).integers([n_groups, 30], size=(200, 2)).T
    X, y = split(signal_table(200, seed, regression))
    grouped = dataset(X, y, groups=group)
    timed = dataset(X, y, time=day)
    both = dataset(X, y, groups=group, time=day)
    for data in (grouped, timed, both):
        found = [splitters.default_splitter(data, seed), splitters.one_part(data, 4, seed)]
        if data is grouped:
            found += [splitters.stratified_folds(data, 5, seed, 2), splitters.hold_out(data, 0.25, seed, 3)]
        for train, test in (rows for splitter in found for rows in splitter.split()):
            assert len(train) and len(test)
            assert data is timed or not set(group[train]) & set(group[test])
            assert data is grouped or day[train].max() < day[test].min()


def test_every_row_is_tested_once_and_a_rare_class_is_spread():
    data = dataset(np.arange(200.0), np.arange(200) % 20 == 0)
    tests = [test for _, test in splitters.stratified_folds(data, 10, 0).split()]
    assert sorted(np.concatenate(tests)) == list(range(200))
    assert [data.target[test].sum() for test in tests] == [1] * 10


def test_equal_rows_of_a_coarse_table_are_separate_cases():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (500, 3)).astype(float))
    assert len(set(dataset(X, X[0] > 0).units)) == 500


@pytest.mark.parametrize("regression", [False, True])
def test_a_very_common_row_is_spread_but_duplicates_stay_together(regression):
    table = signal_table(600, regression=regression)
    data = dataset(*split(table.iloc[[*range(600), *[0] * 400, *range(1, 50)]].reset_index(drop=True)))
    fold = splitters.stratified_folds(data, 10, 0).fold[0]
    assert np.bincount(fold).max() < 1.15 * len(data) / 10
    assert (fold[1:50] == fold[1000:]).all()


def test_the_copies_of_an_oversampled_class_stay_together():
    table = signal_table(400).assign(y=np.arange(400) < 12)
    data = dataset(*split(table.iloc[[*range(400), *np.repeat(range(12), 30)]].reset_index(drop=True)))
    assert len(set(data.units)) == 400
