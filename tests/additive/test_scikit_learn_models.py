"""Linear and boosted models give what scikit-learn's give."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from orepan.additive import BoostClassifier, BoostRegressor, LinearClassifier, LinearRegressor, boost
from tests.tables import customer_target, customers, mixed_tables, signal_table, split


def test_linear_models_on_z_scores():
    X, y = split(signal_table(300, regression=True))
    X = X * [1, 1e6, 1e-6, 1] + [0, 0, 0, 2_000]
    ridge = make_pipeline(StandardScaler(), Ridge(30)).fit(X, y)
    np.testing.assert_allclose(LinearRegressor(30).fit(X, y).predict(X), ridge.predict(X), atol=0.005)
    classes = np.digitize(y, [-1, 1])
    logistic = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(X, classes)
    np.testing.assert_allclose(
        LinearClassifier().fit(X, classes).predict_proba(X), logistic.predict_proba(X), atol=0.005
    )


def assert_same_as_booster(model, X, y):
    kept = []
    original = boost._Boost._boosted
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boost._Boost, "_boosted", lambda *given: kept.append(original(*given)) or kept[-1])
        model.fit(X, y)
    ((booster, inputs),) = kept
    rows = pd.concat([X, X.mask(np.random.default_rng(0).random(X.shape) < 0.3)])
    points = inputs.points(model._encode(rows))
    if isinstance(model, BoostClassifier):
        np.testing.assert_allclose(model.predict_proba(rows), booster.predict_proba(points), atol=1e-12)
    else:
        expected = model.link_.limits.clip(y.mean() + y.std(ddof=0) * booster.predict(points))
        np.testing.assert_allclose(model.predict(rows), expected, atol=1e-9)
    return booster


@settings(max_examples=25)
@given(data=st.data(), model=st.sampled_from([BoostClassifier(4), BoostRegressor(4)]))
def test_our_trees_are_the_boosters(data, model):
    assert_same_as_booster(model, *data.draw(mixed_tables(80, regression=isinstance(model, BoostRegressor))))


def test_weights_on_many_distinct_values_fit_as_well():
    X, y = split(signal_table(2_000, regression=True))
    X.iloc[::20, 0] = np.nan
    plain, weighted = (BoostRegressor(30).fit(X, y, weight).score(X, y) for weight in (None, np.full(2_000, 1.001)))
    assert weighted == pytest.approx(plain, abs=0.01)


def test_many_categories_a_telling_gap_and_early_stopping(monkeypatch):
    monkeypatch.setattr(boost, "_VALIDATED_FROM", 100)
    X, total = customers(1_500)
    X["shop"] = np.random.default_rng(0).zipf(1.1, 1_500).clip(0, 10_000).astype(str)
    X["plan"] = X["plan"].mask(total > 3)
    X["once"] = np.where(X.index == 0, 1.0, np.nan)
    assert X["shop"].nunique() > 255
    booster = assert_same_as_booster(BoostClassifier(learning_rate=0.5), X, customer_target(total, "two"))
    assert booster.n_iter_ < booster.max_iter
