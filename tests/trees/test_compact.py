"""The compact tree: rare classes, missing values, shrunk leaves, and noise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import orepan
from orepan.errors import IdentifierWarning
from orepan.trees import CARTClassifier, CompactTreeClassifier, CompactTreeRegressor
from orepan.trees.compact import estimators, teacher
from tests.tables import mixed_tables, smokers, split


@pytest.fixture(params=["taught", "cross-validated"])
def either_sizing(request, monkeypatch):
    if request.param != "taught":
        monkeypatch.setattr(estimators, "_MOST_TAUGHT_ROWS", 0)


def test_a_rare_class_gets_its_split_though_no_leaf_has_it_in_the_majority(either_sizing):
    X, y = split(smokers())
    model = CompactTreeClassifier().fit(X, y)
    assert model.to_text().splitlines() == [
        "smoker = yes: no (200 rows, 70% right)",
        "smoker = no: no (800 rows, 98% right)",
    ]
    risk = model.predict_proba(X)[:, 1]
    assert risk[X["smoker"] == "yes"].mean() == pytest.approx(0.3, abs=0.005)


@pytest.mark.parametrize("rate", [0.5, 0.05])
def test_noise_leaves_one_leaf(rate, either_sizing):
    def n_leaves(seed):
        random = np.random.default_rng(seed)
        X = (
            pd.DataFrame(random.normal(size=(400, 6)))
            .add_prefix("x")
            .assign(town=random.integers(30, size=400).astype(str))
        )
        return CompactTreeClassifier().fit(X, random.random(400) < rate).get_n_leaves()

    assert sum(n_leaves(seed) == 1 for seed in range(30)) >= 27


def test_a_teacher_that_knows_nothing_leaves_nothing_to_prune(monkeypatch):
    monkeypatch.setattr(teacher, "_SHARPNESSES", (0.0,))
    random = np.random.default_rng(0)
    assert len(CompactTreeClassifier().trace(random.normal(size=(500, 3)), random.random(500) < 0.5).grown.tree) == 1


@pytest.mark.parametrize("kind", [CompactTreeClassifier, CompactTreeRegressor])
@pytest.mark.parametrize("values", [np.arange(300.0), list("abc") * 100, pd.date_range("2024-01-01", periods=300)])
def test_that_a_cell_is_missing_can_be_the_test(kind, values, tmp_path):
    missing = np.random.default_rng(0).random(300) < 0.3
    X = pd.DataFrame({"income": values}).mask(pd.DataFrame({"income": missing}))
    model = kind().fit(X, missing.astype(float))
    assert [line.split(":")[0] for line in model.to_text().splitlines()] == ["income is known", "income is missing"]
    orepan.save(model, tmp_path / "m.orepan")
    assert np.abs(orepan.load(tmp_path / "m.orepan").predict(X) - missing).max() < 0.02
    assert "with income is known" in model.explain(X[missing][:1])[0].advice


@pytest.mark.parametrize("high", [False, True])
def test_missing_values_join_the_side_that_they_are_like(high):
    x = np.tile(np.arange(100.0), 4)
    missing = np.random.default_rng(0).random(400) < 0.2
    y = np.where(missing, high, x > 49)
    X = pd.DataFrame({"x": np.where(missing, np.nan, x)})
    model = CompactTreeClassifier().fit(X, y)
    assert ("x > 49.5 or missing" if high else "x <= 49.5 or missing") in model.to_text()
    assert (model.predict(X) == y).all()


@settings(max_examples=25)
@given(mixed_tables(most_rows=200, missing=(0.0, 0.4)))
def test_counts_are_real_and_probabilities_are_shrunk_along_the_path(table):
    X, y = table
    model = CompactTreeClassifier().fit(X, y)
    tree = model.tree_
    truth = (y.to_numpy()[:, None] == model._classes).astype(float)
    np.testing.assert_allclose(tree.accumulate(model._encode(X), np.arange(len(y)), truth), tree.summary, atol=0.5)
    expected = {0: tree.summary[0] / len(y)}
    for node in range(1, len(tree)):
        expected[node] = (tree.summary[node] + 2 * expected[tree.parent[node]]) / (tree.nodes.weight[node] + 2)
    np.testing.assert_allclose(tree.answer, list(expected.values()))


def test_the_trace_ends_in_the_tree_that_fit_gives():
    table = orepan.datasets.load_penguins().dropna(subset="species")
    table.loc[::5, "bill_length_mm"] = np.nan
    X, y = table.drop(columns="species"), table["species"]
    assert CompactTreeClassifier().trace(X, y).final.to_text() == CompactTreeClassifier().fit(X, y).to_text()


def test_a_tree_that_tests_an_identifier_warns_of_it():
    X = pd.DataFrame({"customerID": np.arange(1_000, 1_100)})
    with pytest.warns(IdentifierWarning, match="customerID"):
        CARTClassifier().fit(X, np.arange(100) % 3 == 0)


def test_a_few_patients_show_a_real_slope_but_not_their_own_luck():
    def n_leaves(seed, slope):
        random = np.random.default_rng(seed)
        patient = np.repeat(np.arange(20), 40)
        X = pd.DataFrame({"dose": random.normal(size=800), "age": random.normal(size=20)[patient]})
        y = slope * X["dose"] + random.normal(size=20)[patient] + random.normal(size=800)
        return CompactTreeRegressor().fit(X, y, groups=patient).get_n_leaves()

    assert sum(n_leaves(seed, 0) == 1 for seed in range(20)) >= 16
    assert all(n_leaves(seed, 2) > 1 for seed in range(20))
