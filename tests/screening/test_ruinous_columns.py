"""Many categories, wild values and equal rows must not ruin a model or its score."""

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.clustering import KMeans
from orepan.data.wild import tamed, wild_cells
from orepan.neighbors import KNNClassifier
from orepan.prepare import Discretize, Scale
from orepan.trees import CARTClassifier, CARTRegressor, CompactTreeClassifier, ForestClassifier
from tests.tables import signal_table, split
from tests.test_nothing_leaked import text_of_files

RANDOM = np.random.default_rng(0)


def with_codes(table, n_codes, seed=0):
    return table.assign(
        postcode=[f"p{code}" for code in np.random.default_rng(seed).integers(n_codes, size=len(table))]
    )


@pytest.mark.parametrize("n_codes", [30, 300])
@pytest.mark.parametrize(
    "model",
    [
        CARTClassifier(),
        CompactTreeClassifier(),
        ForestClassifier(30),
        KNNClassifier(),
        KNNClassifier(metric="hvdm"),
        CARTRegressor(ccp_alpha="1se"),
    ],
    ids=repr,
)
def test_a_noise_column_of_many_categories_costs_little(model, n_codes):
    regression = isinstance(model, CARTRegressor)
    X, y = split(signal_table(1_000, 1, regression))
    fresh, answers = split(signal_table(4_000, 2, regression))
    clean = model.fit(X, y).score(fresh, answers)
    assert model.fit(with_codes(X, n_codes), y).score(with_codes(fresh, n_codes, 1), answers) > clean - 0.025


@pytest.mark.parametrize("model", [CompactTreeClassifier(), ForestClassifier(30), KNNClassifier(5)], ids=repr)
def test_a_real_column_of_many_categories_is_used(model):
    X = with_codes(signal_table(3_000).drop(columns="y"), 80)
    y = X["postcode"].str[1:].astype(int) % 2 ^ (RANDOM.random(3_000) < 0.1)
    assert model.fit(X[:1_500], y[:1_500]).score(X[1_500:], y[1_500:]) > 0.85


@pytest.mark.parametrize("method", ["forest", "cart", "knn"])
def test_importance_comes_from_held_out_rows(cli, method):
    importance = cli.mine(with_codes(signal_table(600), 150), "-t", "y", "-m", method)["importance"]
    assert {own["column"] for own in importance[:2]} == {"x0", "x1"}
    assert sum(own["share"] for own in importance[:2]) > 0.85


@pytest.mark.parametrize("method", ["knn", "lvq", "rbf"])
def test_wild_cells_are_named_and_flatten_no_scale(cli, method):
    table = signal_table(600)
    clean = cli.mine(table, "-m", method)["score"]["value"]
    table.loc[10, "x0"] = table.loc[20, "x1"] = 999_999
    summary = cli.mine(table, "-m", method)
    assert summary["score"]["value"] > clean - 0.03
    assert all(place in str(summary["notes"]) for place in ("data row 11 (line 12)", "data row 21 (line 22)"))


def test_wild_cells_flatten_no_step_and_no_clustering():
    x = pd.DataFrame({"x": np.append(RANDOM.normal(size=200) + 8 * (np.arange(200) % 2), -9999)})
    assert Scale().fit_transform(x)["x"][:200].agg(["min", "max"]).tolist() == [0, 1]
    assert Discretize("width", bins=2).fit_transform(x)["x"].value_counts().min() > 90
    assert np.bincount(KMeans(2).fit(x).labels_).min() > 90


def test_wild_targets_are_named_and_the_score_is_given_both_ways(cli):
    table = signal_table(900, regression=True)
    table.loc[[4, 500, 700], "y"] = [4e5, 9e5, 2e6]
    summary = cli.mine(table)
    assert "data row 5 (line 6), data row 501 (line 502), data row 701 (line 702)" in str(summary["notes"])
    assert orepan.load("out/model.orepan").score(*split(signal_table(2_000, 1, regression=True))) > 0.7
    (every,) = summary["other_scores"]
    assert (every["score"]["rows"], every["score"]["value"] < 0.01) == (900, True)
    assert cli.mine(table, "--use", "y")["rows"] == 900


@pytest.mark.parametrize(
    "values",
    [RANDOM.lognormal(sigma=1.5, size=3_000), RANDOM.exponential(size=60), np.append(np.zeros(500), [3, 40, 900])],
)
def test_a_long_tail_is_not_wild(values):
    assert not wild_cells(values).any()


def test_the_quick_look_misses_no_wild_column():
    points = RANDOM.normal(size=(500, 40))
    points[RANDOM.random(points.shape) < 0.1] = np.nan
    points[:20:2, ::2] = RANDOM.uniform(15, 60, 20)
    expected = np.column_stack([wild_cells(values) for values in points.T])
    assert 0 < expected.any(axis=0).sum() < 20
    assert ((np.abs(tamed(points, np.zeros(40, bool)) - points) > 0) == expected).all()


def test_thousands_of_equal_rows_do_not_spoil_the_score(cli):
    table = signal_table(1_500).assign(y=lambda table: np.where(table["x0"] > 1, "found", "none"))
    table.loc[:600, ["x0", "x1", "x2", "x3", "y"]] = [0, 0, 0, 0, "found"]
    assert cli.mine(table, "-m", "cart")["score"]["value"] > 0.98


@pytest.mark.parametrize(("n_rows", "n_wild", "code"), [(600, 15, 50_000), (600, 90, -9_999), (40, 1, 7_000)])
def test_a_repeated_code_or_a_slip_in_a_small_table_is_a_wild_target(cli, n_rows, n_wild, code):
    table = signal_table(n_rows, regression=True)
    table.loc[: n_wild - 1, "y"] = code
    summary = cli.mine(table)
    assert summary["rows"] == n_rows - n_wild
    assert "data row 1 (line 2)" in str(summary["notes"])


def test_many_large_targets_that_differ_are_named_and_kept(cli):
    table = signal_table(600, regression=True)
    table.loc[:17, "y"] = np.linspace(500, 900, 18)
    summary = cli.mine(table)
    assert summary["rows"] == 600
    assert "Kept 18 rows" in str(summary["notes"])


def test_a_remark_in_the_target_is_no_class_and_a_stray_cell_is_no_category(cli):
    table = signal_table(300)
    table.insert(0, "colour", np.where(table["y"] == "yes", "red", "blue"))
    table.loc[::7, "colour"] = "green"
    table.loc[3, "colour"] = "QZ Smith"
    table.loc[4, "y"] = "ask QZ about this one"
    table.loc[5, "y"] = "maybe"
    summary = cli.mine(table, "-m", "c45")
    assert [own["name"] for own in summary["score"]["classes"]] == ["maybe", "no", "yes"]
    assert "QZ" not in text_of_files("out")
