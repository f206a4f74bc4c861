"""Small tables with known answers."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import orepan
from orepan.datasets import load_weather
from orepan.stats import wilson_interval
from orepan.trees import C45Classifier, CARTClassifier, CARTRegressor, CompactTreeClassifier
from tests.tables import mixed_tables, split


def column(*values):
    return pd.DataFrame({"x": values})


def test_weather():
    model = C45Classifier().fit(*split(load_weather()))
    day = pd.DataFrame([{"outlook": "rainy", "temperature": "hot", "humidity": "high", "windy": "false"}])
    assert model.predict(day) == ["yes"]
    assert model.tree_.impurity(entropy=True)[0] / 14 == pytest.approx(0.940, abs=5e-4)
    assert model.tree_.saved(model.tree_.impurity(entropy=True))[0] / 14 == pytest.approx(0.247, abs=5e-4)


def test_wilson_interval():
    assert wilson_interval(750, 1000, 0.8) == pytest.approx((0.732, 0.767), abs=5e-4)


def test_large_neighbouring_values_stay_apart_after_saving(tmp_path):
    X = column(20250130, 20250131, 20250132, 20250133)
    orepan.save(CARTClassifier().fit(X, list("aaab")), tmp_path / "model")
    assert list(orepan.load(tmp_path / "model").predict(X)) == list("aaab")


@pytest.mark.parametrize(
    ("model", "rule", "at_3"), [(CARTClassifier(), "x <= 3", "a"), (C45Classifier(), "x <= 2", "b")]
)
def test_prediction_and_printed_rule_agree_in_the_gap(model, rule, at_3):
    model.fit(column(1, 2, 4, 5), list("aabb"))
    assert str(model.rules()[0]).startswith(f"if {rule} then y = a")
    assert model.predict(column(3)) == [at_3]


@pytest.mark.parametrize(("low", "high", "shown"), [(0.002, 0.004, "0.003"), (2e-05, 3e-05, "2.5e-05")])
def test_small_thresholds_are_printed_in_full(low, high, shown):
    assert f"x <= {shown}:" in CARTClassifier().fit(column(low, high), list("ab")).to_text()


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_printed_threshold_separates_any_two_values(values):
    for model in (CARTClassifier(), C45Classifier(min_samples_leaf=1, prune=False)):
        printed = re.match(r"x <= (\S+):", model.fit(column(*values), list("ab")).to_text())
        assert values[0] <= float(printed[1]) < values[1]


@given(mixed_tables(missing=(0.0,)), st.sampled_from([CARTClassifier(), C45Classifier(), CompactTreeClassifier()]))
def test_each_row_meets_one_rule_which_gives_its_prediction(table, model):
    X, y = table
    columns = dict(zip(X, model.fit(X, y).schema_.encode(X), strict=True))
    predicted = model.predict(X)
    met = np.zeros(len(y), int)
    for rule in model.rules():
        holds = np.all([np.ones(len(y), bool), *(c.holds(columns[c.column.name]) for c in rule.conditions)], axis=0)
        assert len({c.column.name for c in rule.conditions}) == len(rule.conditions)
        assert holds.sum() == rule.rows
        assert (predicted[holds] == rule.prediction).all()
        met += holds
    assert (met == 1).all()


@given(mixed_tables(), st.sampled_from([2.0**-60, 2.0**70]), st.sampled_from([CARTClassifier(), C45Classifier()]))
def test_units_do_not_matter(table, factor, model):
    X, y = table
    scaled = X.apply(lambda values: values * factor if values.dtype.kind == "f" else values)
    assert np.array_equal(model.fit(X, y).tree_.summary, model.fit(scaled, y).tree_.summary)


@given(mixed_tables(missing=(0.0,)), st.sampled_from([CARTClassifier(), C45Classifier()]))
def test_a_weight_is_a_count_of_rows(table, model):
    X, y = table
    times = np.random.default_rng(0).integers(1, 4, len(y))
    rows = np.repeat(np.arange(len(y)), times)
    repeated = model.fit(X.iloc[rows], y.iloc[rows]).to_text()
    assert model.fit(X, y, times).to_text() == repeated
    assert model.fit(X.assign(orepan_weight=times), y).to_text() == repeated


@pytest.mark.parametrize("model", [CARTClassifier(), C45Classifier()])
def test_an_unseen_category_counts_as_missing(model):
    model.fit(column("red", "red", "red", "blue", "blue"), list("aaabb"))
    assert model.predict_proba(column("green", None)).tolist() == [[0.6, 0.4]] * 2


def test_a_missing_value_blends_the_branches():
    model = CARTClassifier().fit(column(*[0] * 6, *[1] * 4), list("aaaabbbbbb"))
    assert model.predict(column(np.nan)) == ["b"]
    assert model.predict_proba(column(np.nan))[0, 1] == pytest.approx(0.6)


def test_forty_categories_need_one_split():
    codes = np.repeat(np.arange(40), 5)
    X = column(*(f"k{code}" for code in codes))
    assert CARTClassifier().fit(X, codes % 2).get_n_leaves() == 2
    assert CompactTreeClassifier().fit(X, codes % 2).get_n_leaves() == 2
    assert CARTClassifier(nominal_split="one").fit(X, codes % 2).get_n_leaves() == 21


def test_ties_follow_the_declared_order_but_classes_are_sorted():
    model = C45Classifier().fit(column(1, 1), pd.Categorical(["a", "z"], ["z", "unused", "a"]))
    assert (list(model.classes_), model.predict(column(1))) == (["a", "z"], ["z"])


def test_dates_print_as_dates():
    X = column(*pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-05", "2024-01-06"]))
    assert "x <= 2024-01-03:" in CARTClassifier().fit(X, list("aabb")).to_text()


def test_there_is_no_depth_limit(tmp_path):
    X = np.arange(3000.0)[:, None]
    y = np.arange(3000) % 2
    orepan.save(CARTClassifier().fit(X, y), tmp_path / "model")
    model = orepan.load(tmp_path / "model")
    assert (model.get_depth(), len(model.rules()), model.score(X, y)) == (2999, 3000, 1.0)


def test_the_pruning_path_is_that_of_scikit_learn():
    X, y = load_diabetes(return_X_y=True)
    ours = CARTRegressor(max_depth=4).cost_complexity_pruning_path(X, y)
    theirs = DecisionTreeRegressor(max_depth=4).cost_complexity_pruning_path(X, y)
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas)
    np.testing.assert_allclose(ours.impurities, theirs.impurities)


def noisy_step(n, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((n, 4))
    return X, np.where((X[:, 0] > 0.5) != (random.random(n) < 0.2), "high", "low").astype(object)


@pytest.mark.parametrize("model", [CompactTreeClassifier(), CARTClassifier(ccp_alpha="1se")])
def test_cross_validation_prunes_the_noise_away(model):
    assert model.fit(*noisy_step(2000)).get_n_leaves() == 2


@pytest.mark.parametrize("seed", range(4))
def test_the_compact_tree_keeps_a_rare_class(seed):
    X, y = noisy_step(4000, seed)
    y[X[:, 1] > 0.996] = "rare"
    assert CompactTreeClassifier().fit(X, y).predict([[0.2, 0.999, 0.5, 0.5]]) == ["rare"]


def test_the_compact_tree_is_not_fooled_by_many_categories():
    X, y = noisy_step(1000)
    X = pd.DataFrame({"x": X[:, 0], "town": np.random.default_rng(1).integers(0, 400, 1000).astype(str)})
    assert CompactTreeClassifier().fit(X, y).feature_importances_.tolist() == [1, 0]


@given(mixed_tables(most_rows=150), st.integers(1, 6))
def test_compact_trees_respect_the_cap_and_merge_equal_siblings(table, cap):
    tree = CompactTreeClassifier(max_leaves=cap).fit(*table).tree_
    assert tree.n_leaves <= cap
    for node in np.flatnonzero(~tree.is_leaf):
        left, right = tree.children(node)
        assert not (tree.is_leaf[left] and tree.is_leaf[right] and tree.label[left] == tree.label[right])


def test_a_bad_setting_is_named():
    with pytest.raises(orepan.OrepanError, match="confidence must be a number from"):
        C45Classifier(confidence=2).fit(column(1, 2), list("ab"))


def test_true_and_false_are_one_and_zero():
    model = CARTClassifier().fit(column(True, True, False, False, False), list("aabbb"))
    assert list(model.predict(column(1, 0))) == ["a", "b"]


def test_a_missing_class_in_a_list_is_refused():
    with pytest.raises(orepan.OrepanError, match="NaN"):
        CARTClassifier().fit(column(1, 2, 3), ["a", np.nan, "b"])


def test_many_missing_cells_do_not_multiply_the_rows_without_end():
    random = np.random.default_rng(0)
    X = np.where(random.random((4000, 6)) < 0.6, np.nan, random.normal(size=(4000, 6)))
    model = CARTRegressor().fit(X, np.nansum(X, axis=1))
    assert model.get_n_leaves() < 1000
    assert model.score(X, np.nansum(X, axis=1)) > 0.3


def test_copied_rows_do_not_make_the_compact_tree_grow():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 4))
    y = X[:, 0] + random.normal(size=400) > 0
    assert CompactTreeClassifier().fit(X.repeat(2, axis=0), y.repeat(2)).get_n_leaves() < 8


def test_rows_that_recur_by_nature_are_still_learned():
    random = np.random.default_rng(0)
    product = random.integers(100, size=2_000)
    answer = random.integers(2, size=100)
    X = pd.DataFrame({"product": product.astype(str), "brand": (product // 2).astype(str), "price": product * 1.5})
    assert CompactTreeClassifier().fit(X, answer[product]).score(X, answer[product]) == 1
