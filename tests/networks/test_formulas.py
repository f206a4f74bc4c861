"""GAME and GMDH."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from orepan import OrepanError
from orepan.datasets import load_penguins
from orepan.networks import GAMEClassifier, GAMERegressor, GMDHClassifier, GMDHRegressor
from orepan.networks.units import KINDS
from orepan.reduction import Summarize

REGRESSORS = [GAMERegressor(), GAMERegressor(1), GMDHRegressor(), GMDHRegressor("combi")]
CLASSIFIERS = [GAMEClassifier(2), GMDHClassifier(), GMDHClassifier("combi")]


def evaluate(formula, columns):
    exec(formula, variables := {name: np.asarray(values) for name, values in columns.items()})
    return variables


def uniform(n, width, seed=0, low=-2, high=2):
    return pd.DataFrame(np.random.default_rng(seed).uniform(low, high, (n, width)), columns=list("abcdefgh"[:width]))


def noise(n, size):
    return np.random.default_rng(9).normal(0, size, n)


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
def test_the_formula_gives_the_prediction(model):
    X = load_penguins().dropna(subset="body_mass_g")
    y = X.pop("body_mass_g")
    X.loc[::9, "flipper_length_mm"] = np.nan
    model = clone(model).fit(X, y)
    far = X.assign(flipper_length_mm=30 * X["flipper_length_mm"])
    for rows in (X, far):
        np.testing.assert_allclose(evaluate(model.formula(), rows)["body_mass_g"], model.predict(rows), rtol=1e-9)
    assert evaluate(model.formula(), X.iloc[1])["body_mass_g"] == pytest.approx(model.predict(X)[1])
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_the_formula_gives_the_class(model):
    X = load_penguins().dropna()
    y = X.pop("species")
    sex = X.pop("sex")
    found = evaluate((model := clone(model).fit(X, y)).formula(), X)
    np.testing.assert_allclose(np.array([found[f"score_{c}"] for c in model.classes_]).T, model.decision_function(X))
    found = evaluate(model.fit(X, sex).formula(), X)
    assert "The answer is 'male' if score_male > 0" in model.formula()
    assert np.array_equal(np.where(found["score_male"] > 0, "male", "female"), model.predict(X))


HOSTILE = "x'); import os\n#"


# A formula needs only the first of two categories, so the hostile one must take both positions.
@pytest.mark.parametrize("other", ["", "z"])
def test_any_names_dates_and_sizes_stay_inert_and_exact(other):
    X = uniform(200, 4)
    y = (X.a + X.b**2 + X.c + (X.d > 0)).rename("class")
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta((100 * X.c).round(), "D")
    table = pd.DataFrame(
        {"R&D <5\n": X.a * 1e200, "exp": 1e9 + X.b, "u1": days, "2 in": np.where(X.d > 0, HOSTILE, other)}
    )
    model = GMDHRegressor("combi").fit(table, y)
    columns = dict(zip(["R_D_5", "exp_2", "u1_2", "x2_in"], (table[name] for name in table), strict=True))
    found = evaluate(model.formula(), columns | {"u1_2": (days - pd.Timestamp(0)).dt.total_seconds()})
    np.testing.assert_allclose(found["class_2"], model.predict(table), atol=1e-9)
    assert "os" not in found
    assert HOSTILE not in model.formula()  # Its line break is escaped, so it cannot leave its string.
    assert repr(min(HOSTILE, other)) in model.formula()
    assert model.score(table, y) > 0.999


@pytest.mark.parametrize(("low", "high"), [(-2, 2), (1, 5)])
@pytest.mark.parametrize("seed", range(5))
def test_combi_recovers_a_sparse_polynomial(seed, low, high):
    X = uniform(600, 6, seed, low, high)
    model = GMDHRegressor("combi").fit(X, 3 + 2 * X.a - 1.5 * X.b * X.c + 0.5 * X.d**3 + noise(600, 0.5))
    expected = {(): 3, (1,): 2, (2, 3): -1.5, (4, 4, 4): 0.5}
    assert model.networks_[0].units[0].outer == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("model", [GAMEClassifier(), GMDHClassifier(), GMDHClassifier("combi")], ids=repr)
def test_columns_that_matter_only_together_are_found(model):
    X = uniform(800, 6)
    y = X.a * X.b > 0
    assert clone(model).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.92


@pytest.fixture(scope="module")
def game():
    X = uniform(500, 6)
    return GAMERegressor().fit(X, np.sin(2 * X.a) + X.b * X.c + noise(500, 0.2))


def test_game_ranks_noise_last(game):
    assert game.feature_importances_[:3].min() > 5 * game.feature_importances_[3:].max()


def test_the_models_disagree_away_from_the_data_but_stay_sensible(game):
    inside = uniform(300, 6, seed=1)
    outside = uniform(300, 6, seed=1) * 4
    assert game.spread(outside).mean() > 3 * game.spread(inside).mean()
    assert game.credibility(outside).mean() < 0.9 < game.credibility(inside).mean()
    assert np.abs(game.predict(outside * 1e300)).max() < 8


def test_unit_types_compete_and_links_cross_layers(game):
    units = [unit for network in game.networks_ for unit in network.units]
    assert len({unit.kind for unit in units}) >= 5
    assert any(min(unit.inputs) <= 6 < max(unit.inputs) for unit in units)


@pytest.mark.parametrize("kind", KINDS[2:])
def test_each_bend_fits_its_own_shape(kind):
    X = uniform(200, 1)
    y = {
        "sigmoid": np.tanh(2 * X.a),
        "exponential": np.exp(X.a),
        "sine": np.sin(1.5 * X.a + 1),
        "gaussian": np.exp(-(X.a**2)),
    }
    y = y.get(kind, 1 / (1 + 3 * X.a**2))
    assert GAMERegressor(1, units=(kind,), max_layers=1).fit(X, y).score(X, y) > 0.99


def test_niching_keeps_more_varied_units():
    X = uniform(400, 8)
    on, off = (GAMERegressor(niching=on).fit(X, X.a * X.b + X.c + np.sin(X.d)).variety_ for on in (True, False))
    assert on > 1.2 * off


@pytest.mark.parametrize(
    "settings", [{"rows_per_unit": None}, {"rows_per_unit": 50}, {"reducer": Summarize(60)}], ids=str
)
def test_the_rows_that_units_are_fitted_on(settings):
    X = uniform(900, 3)
    y = X.a * X.b + X.c
    assert GAMERegressor(2, **settings).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.98
    assert GAMEClassifier(2, **settings).fit(X[:600], y[:600] > 0).score(X[600:], y[600:] > 0) > 0.9


def test_a_rare_class_is_found_in_a_large_table():
    X = uniform(40_000, 2)
    y = (X.a - 1) ** 2 + X.b**2 < 0.02
    assert GAMEClassifier(1).fit(X, y).predict(X[y]).mean() > 0.8


def test_threads_do_not_change_the_model():
    X = uniform(200, 3)
    one, two = (GAMEClassifier(n_jobs=n).fit(X, np.digitize(X.a * X.b, [-0.5, 0.5])).formula() for n in (1, 2))
    assert one == two


def test_one_model_has_no_spread():
    with pytest.raises(OrepanError, match="n_models"):
        GAMERegressor(1).fit(X := uniform(20, 1), X.a).spread(X)


def test_the_formula_takes_truth_values_and_tick_boxes_as_they_are():
    X = pd.DataFrame({"member": [True, False] * 20, "vip": ["x", "x", "(blank)", "(blank)"] * 10})
    model = GMDHRegressor("combi").fit(X, 5.0 * X.member + 100 * (X.vip == "x"))
    given = X.assign(vip=X.vip.replace("(blank)", None))
    np.testing.assert_allclose(evaluate(model.formula(), given)["y"], model.predict(given), atol=1e-9)
