from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy

from orepan._arrays import Floats
from orepan._jit import kernel
from orepan.trees import C45Classifier, CARTClassifier, CARTRegressor, CompactTreeClassifier
from orepan.trees.engine import growing, ranking
from orepan.trees.engine.kernels.impurity import xlogx_in_place
from orepan.trees.pruning.cost_complexity import PruningPath
from tests.naive import trees as naive
from tests.tables import mixed_tables

# So that small tables take the sorted path as well as the counted one.
counted_limits = st.sampled_from([2, 128])


def fit(model, X, y, counted, weight=None):
    with patch.object(ranking, "MOST_COUNTED_VALUES", counted):
        return model.fit(X, y, weight)


def assert_best_splits(model, X, y, weight, criterion):
    tree = model.tree_
    columns = model.schema_.encode(X)
    for node, rows in naive.rows_at_nodes(tree, columns, list(enumerate(weight))):
        assert tree.nodes.weight[node] == pytest.approx(naive.weight(rows))
        gains = [
            naive.gain(y, split, criterion)
            for values, column in zip(columns, model.schema_.columns, strict=True)
            for split in naive.binary_splits(values, rows, column.nominal)
            if min(map(naive.weight, split)) >= 1 - 1e-6
        ]
        if not tree.is_leaf[node]:
            chosen = naive.group(columns[tree.nodes.column[node]], rows, naive.branch_function(tree, node), 2)
            assert naive.gain(y, chosen, criterion) == pytest.approx(max(gains), abs=1e-7)
        elif criterion == "squares" or tree.errors[node] >= 0.5:
            assert max(gains, default=0) < 1e-7


@given(mixed_tables(most_classes=2), st.sampled_from(["gini", "entropy"]), counted_limits, st.booleans())
def test_cart_takes_the_best_split_at_every_node(table, criterion, counted, weighted):
    X, y = table
    weight = 1 + np.random.default_rng(0).random(len(y)) * 3 if weighted else np.ones(len(y))
    assert_best_splits(fit(CARTClassifier(criterion=criterion), X, y, counted, weight), X, list(y), weight, criterion)


@given(mixed_tables(most_classes=12), counted_limits)
def test_cart_takes_the_best_threshold_among_many_classes(table, counted):
    X = table[0].select_dtypes("number").assign(k=1.0)
    y = table[1]
    assert_best_splits(fit(CARTClassifier(), X, y, counted), X, list(y), np.ones(len(y)), "gini")


@given(mixed_tables(most_rows=40, regression=True), counted_limits)
def test_the_regressor_takes_the_best_split_at_every_node(table, counted):
    X, y = table
    assert_best_splits(fit(CARTRegressor(), X, y, counted), X, list(y), np.ones(len(y)), "squares")


@given(mixed_tables(most_rows=120), st.sampled_from([0.1, 0.25, 0.5]), st.integers(1, 3), st.booleans(), counted_limits)
def test_c45_equals_the_naive_one(table, confidence, least, raising, counted):
    X, y = table
    model = fit(C45Classifier(confidence, least, subtree_raising=raising), X, y, counted)
    sizes = [len(column.categories) for column in model.schema_.columns]
    oracle = naive.C45(model.schema_.encode(X), sizes, list(y), confidence, least, raising)
    rows = [(i, 1.0) for i in range(len(y))]
    assert naive.shape(model.tree_) == oracle.prune(oracle.grow(rows), rows).shape()


@given(mixed_tables(missing=(0.3,)), st.sampled_from([CARTClassifier(), C45Classifier(prune=False)]))
def test_routing_equals_the_naive_one(table, model):
    X, y = table
    tree = model.fit(X, y).tree_
    columns = model.schema_.encode(X)
    np.testing.assert_allclose(tree.answers(columns), [naive.answer(tree, row) for row in columns.T], atol=1e-12)
    passed = tree.accumulate(columns, np.arange(len(y)), np.ones((len(y), 1)))
    np.testing.assert_allclose(passed[:, 0], tree.nodes.weight, atol=1e-9)


@pytest.mark.parametrize("n_categories", [62, 63, 64, 65, 300])
def test_routing_through_wide_subsets(n_categories):
    random = np.random.default_rng(n_categories)
    codes = np.tile(np.arange(n_categories), 3)
    X = pd.DataFrame({"c": pd.Categorical(codes)})
    y = random.integers(0, 3, n_categories)[codes]
    assert (CARTClassifier().fit(X, y).predict(X) == y).all()


@given(mixed_tables(), st.floats(0, 0.2))
def test_the_pruning_path_holds_the_cheapest_subtree(table, alpha):
    tree = CARTClassifier().fit(*table).tree_
    cost = tree.impurity(entropy=False)
    cost_per_leaf = alpha * len(table[1])
    pruned = PruningPath.of(tree, cost).at(alpha)
    reached = pruned.impurity(entropy=False)[pruned.is_leaf].sum() + cost_per_leaf * pruned.n_leaves
    assert reached == pytest.approx(naive.least_cost(tree, cost, cost_per_leaf))


@given(mixed_tables(), counted_limits)
def test_a_subset_of_ranked_rows_grows_the_tree_of_those_rows(table, counted):
    X, y = table
    model = CARTClassifier()
    chosen = np.arange(len(y)) % 3 > 0
    with patch.object(ranking, "MOST_COUNTED_VALUES", counted):
        training, _ = model._prepare(X.select_dtypes("number").assign(k=1.0), y, None)
    tree = model._grow(training, training.subset(chosen), 1)
    alone = model.fit(X.select_dtypes("number").assign(k=1.0)[chosen], y[chosen]).tree_
    assert naive.shape(tree) == naive.shape(alone)


@pytest.mark.parametrize("learner", [CARTClassifier, C45Classifier, CompactTreeClassifier])
def test_threads_and_pieces_change_nothing(learner, monkeypatch):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(30_000, 3))).add_prefix("x").assign(c=random.choice(list("abcde"), 30_000))
    y = (X["x0"] + (X["c"] < "c") + random.normal(size=len(X))).round().clip(-1, 1)
    X = X.mask(random.random(X.shape) < 0.05)
    alone = learner(n_jobs=1).fit(X, y)
    monkeypatch.setattr(growing, "_CELLS_PER_PIECE", 20_000)
    shared = learner(n_jobs=3).fit(X, y)
    assert all(map(np.array_equal, alone.tree_.nodes, shared.tree_.nodes))
    assert np.array_equal(alone.predict_proba(X), shared.predict_proba(X))


def test_the_vectorised_logarithm():
    def run(values: Floats):
        xlogx_in_place(values)

    x = np.concatenate([[0, 1, 2, 2**0.5], np.arange(3, 999), 10 ** np.random.default_rng(0).uniform(-30, 15, 9_999)])
    computed = x.copy()
    kernel(run)(computed)
    np.testing.assert_allclose(computed, xlogy(x, x) / np.log(2), rtol=1e-14, atol=1e-290)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_scan_carries_its_sums_from_block_to_block(criterion):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(700, 2)).round(2)).mask(random.random((700, 2)) < 0.1)
    y = (X[0] + random.normal(size=700) > 1) + 1 * (X[1] > 1)
    weight = 1 + random.random(700)
    model = CARTClassifier(criterion=criterion, max_depth=1).fit(X, y, weight)
    rows = list(enumerate(weight))
    gains = {
        (j, naive.weight(split[0])): naive.gain(list(y), split, criterion)
        for j in X
        for split in naive.binary_splits(X[j].to_numpy(), rows, False)
    }
    column, on_left = max(gains, key=gains.get)
    known = weight[X[column].notna()].sum() / weight.sum()
    assert (model.tree_.nodes.column[0], model.tree_.nodes.weight[1] * known) == (column, pytest.approx(on_left))
