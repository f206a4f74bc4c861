"""What every regressor promises: sensible answers, dates as inputs, and intervals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_regressor

import orepan
from orepan import OrepanError, additive, networks, trees
from orepan.data.date_parts import DatePart
from orepan.data.limits import Limits
from orepan.neighbors import KNNRegressor
from tests.kinds import MODEL_KINDS
from tests.tables import signal_table, split, tied_tables

REGRESSORS = [kind() for kind in MODEL_KINDS.values() if is_regressor(kind())] + [networks.GMDHRegressor("combi")]


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
def test_a_price_is_never_negative(model):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(0, 1, (300, 3))).add_prefix("x")
    price = np.exp(4 * X["x0"] + X["x1"] + 0.1 * random.normal(size=300))
    model = clone(model).fit(X, price)
    assert model.score(X, price) > 0.6
    assert model.predict(pd.DataFrame(random.uniform(-3, 3, (500, 3))).add_prefix("x")).min() >= 0


@pytest.mark.parametrize(
    ("values", "limits"),
    [
        ([3, 8, 20], (0, np.inf)),
        ([-3, -8], (-np.inf, 0)),
        ([-3, 8], (-np.inf, np.inf)),
        ([0.1, 0.7], (0, 1)),
        ([*range(1, 100), *[100] * 9], (0, 100)),
    ],
)
def test_limits(values, limits):
    assert Limits.of(np.array(values, float), np.ones(len(values))) == Limits(*limits)


@given(st.datetimes(pd.Timestamp("1700-01-01"), pd.Timestamp("2200-01-01")))
def test_parts_of_a_date(moment):
    moment = pd.Timestamp(moment).floor("s")
    parts = [DatePart.named(part, "d") for part in ("year", "month", "weekday", "hour")]
    shown = [part.show(part.of(np.array([moment.timestamp()]))[0]) for part in parts]
    assert shown == [str(moment.year), f"{moment:%b}", f"{moment:%a}", str(moment.hour)]


@pytest.mark.parametrize(
    "model",
    [trees.CompactTreeRegressor(), trees.ForestRegressor(10), additive.ScorecardRegressor(), additive.LinearRegressor(),
     additive.BoostRegressor(40), networks.GMDHRegressor(), networks.BackpropRegressor()],
    ids=repr,
)  # fmt: skip
def test_weekdays_and_months_carry_over_to_later_dates(model, tmp_path):
    X = pd.DataFrame({"day": pd.date_range("2019-01-01", periods=1_460)})
    y = 100 + 50 * (X["day"].dt.day_of_week >= 5) + 30 * (X["day"].dt.month == 12)
    orepan.save(clone(model).fit(X[:1_095], y[:1_095]), tmp_path / "m")
    model = orepan.load(tmp_path / "m")
    assert model.score(X[1_095:], y[1_095:]) > 0.8
    assert model.columns_used() == model.columns_needed().names == ["day"]
    assert model.feature_importances_ == pytest.approx([1])


def test_a_formula_works_out_the_parts_of_its_date():
    X = pd.DataFrame({"at": pd.date_range("1969-01-01", periods=900, freq="29h")})
    parts = X["at"].dt
    model = networks.GMDHRegressor("combi").fit(
        X, parts.hour + 9 * (parts.day_of_week == 6) + 7 * (parts.month == 2) + parts.year
    )
    X.loc[3, "at"] = pd.NaT
    variables = {"at": (X["at"] - pd.Timestamp(0)).dt.total_seconds().to_numpy()}
    model._gaps[:] = model._dense.category < 0
    exec(model.formula(), variables)
    np.testing.assert_allclose(variables["at_2"], model.predict(X), rtol=1e-9)


@settings(max_examples=30)
@given(tied_tables(missing=(0.0,)), st.integers(1, 6))
def test_k_nn_is_the_mean_of_all_rows_as_near_as_the_kth(table, k):
    X, _ = table
    y = np.random.default_rng(0).normal(size=len(X))
    model = KNNRegressor(k).fit(X, y)
    distances, rows = model.kneighbors(X, len(X))
    voters = distances <= distances[:, [min(k, len(X)) - 1]]
    np.testing.assert_allclose(model.predict(X), (y[rows] * voters).sum(axis=1) / voters.sum(axis=1), atol=1e-12)


def test_the_forests_out_of_bag_score_is_that_of_new_rows():
    X, y = split(signal_table(2_000, regression=True))
    one, two = (trees.ForestRegressor(40, n_jobs=n_jobs).fit(X[:1_000], y[:1_000]) for n_jobs in (1, 2))
    assert one.oob_score_ == two.oob_score_ == pytest.approx(one.score(X[1_000:], y[1_000:]), abs=0.03)


def uneven_noise(n_rows, seed):
    """The noise grows with the answer, and is four times as large for one sensor."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"x": random.uniform(1, 10, n_rows), "sensor": random.choice(["good", "poor"], n_rows)})
    return X, 10 * X["x"] + X["x"] * np.where(X["sensor"] == "poor", 2, 0.5) * (random.exponential(size=n_rows) - 1)


@pytest.mark.parametrize("model", [additive.LinearRegressor(), trees.CARTRegressor()], ids=repr)
def test_intervals_cover_nine_in_ten_and_are_wider_where_the_errors_are(model, tmp_path):
    X, y = uneven_noise(3_000, 0)
    orepan.save(orepan.fit_intervals(clone(model).fit(X, y), X, y), tmp_path / "m")
    fresh, truth = uneven_noise(20_000, 1)
    lower, upper = orepan.load(tmp_path / "m").predict_interval(fresh)
    covered = (lower <= truth) & (truth <= upper)
    assert 0.88 < covered.mean() < 0.92
    assert covered.groupby([pd.qcut(fresh["x"], 3), fresh["sensor"]]).mean().min() > 0.8
    width = pd.Series(upper - lower).groupby(fresh["sensor"]).mean()
    assert width["poor"] > 2 * width["good"]


def test_intervals_on_a_few_rows_and_after_a_new_fit():
    X, y = split(signal_table(12, regression=True))
    model = orepan.fit_intervals(additive.LinearRegressor().fit(X, y), X, y)
    lower, upper = model.predict_interval(X)
    assert (upper - lower > 1).all()
    with pytest.raises(OrepanError, match="fit_intervals"):
        model.fit(X, y).predict_interval(X)
