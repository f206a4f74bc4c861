"""Cards, boosted trees, formulas and large forests, with their dates and intervals."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier

import orepan
from orepan import OrepanError, additive, export, networks, trees
from orepan.export import sql
from tests.export.conftest import run_pmml
from tests.export.test_agreement import NAMES, VALUES, assert_agrees, hard_rows
from tests.tables import customer_target, customers, mixed_tables

SMALL = [
    additive.ScorecardClassifier(), additive.ScorecardRegressor(), additive.LinearClassifier(),
    additive.LinearRegressor(), additive.BoostClassifier(3), additive.BoostRegressor(3), trees.ForestRegressor(3),
    networks.GMDHClassifier(max_layers=3), networks.GAMERegressor(n_models=2, max_layers=3, n_generations=2),
]  # fmt: skip


@pytest.mark.parametrize("model", SMALL, ids=lambda model: type(model).__name__)
@settings(max_examples=5)
@given(data=st.data(), unit=st.sampled_from([1.0, 1e-9, 1e20]))
def test_exports_agree_with_predict(scorer, model, data, unit):
    X, y = data.draw(mixed_tables(most_rows=25, missing=(0.0, 0.2), regression=not is_classifier(model)))
    X = X.apply(lambda c: c.cat.rename_categories(VALUES) if c.dtype == "category" else c * unit)
    X = X.set_axis(NAMES[: X.shape[1]], axis=1)
    model = clone(model).fit(X, y, np.full(len(y), 20))  # Such weights earn a card its lines.
    assert_agrees(scorer, model, hard_rows(model, X))


def new_customers(scorer):
    plans = ["basic", "pro" if scorer is run_pmml else "PRO ", "gold", "team"]
    rows = customers(40, seed=1)[0].assign(plan=np.resize(plans, 40))
    return without_refused(scorer, rows.mask(np.random.default_rng(0).random(rows.shape) < 0.2))


def without_refused(scorer, X):
    return X.drop(columns="joined") if scorer is run_pmml else X


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (additive.ScorecardRegressor(), "product"),
        (additive.ScorecardClassifier(class_weight={"gone": 5}), "two"),
        (additive.LinearClassifier(), "three"),
        (networks.GAMEClassifier(n_models=1, max_layers=3, n_generations=2), "three"),
        (trees.CompactTreeRegressor(max_leaves=30), "sum"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_dates_gaps_and_unseen_categories(scorer, model, kind):
    X, total = customers(1_000)
    total = total + (X["joined"].dt.hour > 17) + (X["joined"].dt.month == 3) + (X["joined"].dt.year == 1969)
    model = clone(model).fit(without_refused(scorer, X), customer_target(total.to_numpy(), kind))
    assert_agrees(scorer, model, new_customers(scorer))


@pytest.mark.parametrize(
    ("model", "kind"),
    [(trees.ForestClassifier(4), "three"), (additive.BoostClassifier(5), "three"), (trees.CARTRegressor(), "sum"),
     (trees.C45Classifier(missing="branch"), "two")],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_large_trees_are_walked(scorer, model, kind, monkeypatch):
    monkeypatch.setattr(sql, "_MOST_LEAVES", 1)
    X, total = customers(150)
    model = clone(model).fit(without_refused(scorer, X), customer_target(total, kind))
    assert "RECURSIVE" in export.to_sql(model)
    rows = new_customers(scorer)
    assert_agrees(scorer, model, pd.concat([rows, rows[:3]], ignore_index=True))


def test_intervals_are_exported(scorer):
    X, total = customers(1_500)
    X = without_refused(scorer, X)
    y = 20 + 10 * total + np.random.default_rng(0).normal(size=len(X)) * (1 + total) * np.where(X["noise"] > 0, 3, 1)
    model = orepan.fit_intervals(additive.ScorecardRegressor(3).fit(X, y), X, y)
    assert "noise" in model.intervals_.spread.columns_used()
    rows = new_customers(scorer)
    np.testing.assert_allclose(scorer(model, rows)[1], np.column_stack(model.predict_interval(rows)), rtol=1e-9)


@pytest.mark.parametrize("model", [additive.ScorecardClassifier(), trees.CompactTreeClassifier(8)], ids=repr)
def test_sql_can_be_reviewed(model):
    X, total = customers(2_000)
    model = clone(model).fit(X, customer_target(total, "two"))
    text = export.to_sql(model)
    assert text.count("in__age > 67") >= 1
    assert text.count('t."plan"') == 1
    assert max(map(len, text.splitlines())) < 220
    if isinstance(model, additive.ScorecardClassifier):
        assert "if weekday of joined in {Sat, Sun}" in text


def test_a_remark_cannot_end_its_line():
    X = pd.DataFrame({"x": np.resize(["a\n; DROP TABLE data --", "b\r1/0"], 40)})
    model = additive.LinearRegressor().fit(X, pd.Series(np.resize([1.0, 2.0], 40), name="y\nraise"))
    exec(export.to_python(model), {})
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("data", database, index=False)
        np.testing.assert_allclose(pd.read_sql(export.to_sql(model), database)["prediction"], model.predict(X))


def test_a_forest_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sql.walking, "MOST_NODES", 2_000)
    X, total = customers(600)
    with pytest.raises(OrepanError, match="export to python"):
        export.to_sql(trees.ForestRegressor(10).fit(X, total))
