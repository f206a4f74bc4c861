import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from orepan import OrepanError
from orepan.additive import LinearClassifier, LinearRegressor, ScorecardClassifier, ScorecardRegressor
from orepan.additive.search import driver
from tests.naive import cards
from tests.tables import customer_target, customers, split, visits


def fitted(kind, linear=False, n_rows=2_000, **settings):
    X, total = customers(n_rows)
    classifier, regressor = (LinearClassifier, LinearRegressor) if linear else (ScorecardClassifier, ScorecardRegressor)
    model = (classifier if kind in ("two", "three") else regressor)(**settings)
    return model.fit(X, customer_target(total, kind))


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("kind", ["sum", "product", "two", "three"])
def test_the_printed_card_adds_up_to_the_answer(kind, linear):
    model = fitted(kind, linear)
    rows, _ = customers(60, seed=1)
    rows["income"] *= np.resize([1, 1, 100, -1], 60)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.15)
    by_hand = [cards.answer(model.to_text(), row) for row in rows.to_dict("records")]
    if kind in ("sum", "product"):
        np.testing.assert_allclose(by_hand, model.predict(rows), rtol=1e-9, atol=1e-9)
    else:
        expected = pd.DataFrame(model.predict_proba(rows), columns=model.classes_)
        pd.testing.assert_frame_equal(pd.DataFrame(by_hand), expected[list(by_hand[0])], rtol=1e-9)


def test_a_planted_card_is_recovered():
    X, total = customers(4_000)
    text = ScorecardRegressor().fit(X, 10 * total).to_text()
    lines = {" ".join(line.split()) for line in text.splitlines()}
    assert "(6 lines)" in text or "(7 lines)" in text
    assert {
        "-12 if debt is missing",
        "+11 if weekday of joined in {Sat, Sun}",
        "+20 if age <= 30 and plan = team",
    } <= lines
    assert "if age > 67" in text
    assert "up to 50000" in text
    fresh, truth = customers(500, seed=1)
    np.testing.assert_allclose(ScorecardRegressor().fit(X, 10 * total).predict(fresh), 10 * truth, atol=0.2)


def test_planted_log_odds_are_recovered():
    X, total = customers(8_000)
    model = ScorecardClassifier().fit(X, np.random.default_rng(1).random(len(X)) < expit(total - 3))
    fresh, truth = customers(2_000, seed=1)
    assert np.abs(model.predict_proba(fresh)[:, 1] - expit(truth - 3)).mean() < 0.02
    assert "noise" not in model.columns_used()


def test_effects_that_multiply_get_a_logarithm():
    assert "points double y" in fitted("product").to_text()
    X, total = customers(2_000)
    assert "The total is y" in ScorecardRegressor().fit(X, 20 + customer_target(total, "sum")).to_text()


@pytest.mark.parametrize(
    ("model", "draw"),
    [
        (ScorecardClassifier(), lambda random: random.random(1_000) < 0.5),
        (ScorecardClassifier(), lambda random: random.random(1_000) < 0.05),
        (ScorecardClassifier(), lambda random: random.integers(5, size=1_000)),
        (ScorecardRegressor(), lambda random: random.lognormal(size=1_000)),
    ],
)
def test_noise_gets_no_line(model, draw):
    sizes = [
        model.fit(customers(1_000, seed)[0], draw(np.random.default_rng(100 + seed))).n_terms_ for seed in range(20)
    ]
    assert sizes.count(0) >= 18


def test_many_faint_effects_are_kept():
    random = np.random.default_rng(0)
    X = random.normal(size=(6_000, 20))
    y = random.random(6_000) < expit(0.2 * X.sum(axis=1))
    model = ScorecardClassifier().fit(X[:1_000], y[:1_000])
    assert model.n_terms_ >= 15
    assert roc_auc_score(y[1_000:], model.predict_proba(X[1_000:])[:, 1]) > 0.68


def test_a_patient_with_many_rows_is_one_piece_of_evidence():
    patient, table = visits(n_patients=60, n_visits=30)
    assert ScorecardClassifier().fit(*split(table)).n_terms_ > 5
    assert ScorecardClassifier().fit(*split(table), groups=patient).n_terms_ == 0


@pytest.mark.parametrize("most", [1, 3])
def test_max_terms(most):
    assert fitted("product", max_terms=most).n_terms_ == fitted("three", max_terms=most).n_terms_ == most


@pytest.mark.parametrize(("setting", "way"), [("rising", 1), ("falling", -1)])
@pytest.mark.parametrize("classifies", [False, True])
def test_an_effect_may_only_rise_or_fall(setting, way, classifies):
    X, total = customers(3_000)
    wave = total + 2 * np.sin(X["age"] / 6) * (1 + (X["plan"] == "pro")) + way * X["age"] / 30
    model = (ScorecardClassifier if classifies else ScorecardRegressor)(**{setting: ["AGE"]})
    model.fit(X, wave > wave.quantile(0.3) if classifies else wave)
    rows = X[:40].merge(pd.DataFrame({"at": np.arange(10.0, 100)}), how="cross")
    rows["age"] = rows["at"]
    answers = model.predict_proba(rows)[:, 1] if classifies else model.predict(rows)
    steps = way * np.diff(answers.reshape(40, -1))
    assert steps.min() >= -1e-12
    assert steps.max() > 0


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("sum", {"rising": "plan"}, "no order"),
        ("sum", {"rising": "agee"}, "'age'"),
        ("sum", {"rising": "age", "falling": "age"}, "both"),
        ("three", {"rising": "age"}, "two classes"),
    ],
)
def test_an_impossible_direction_is_refused(kind, settings, message):
    with pytest.raises(OrepanError, match=message):
        fitted(kind, n_rows=50, **settings)


@pytest.mark.parametrize("scale", [1e-300, 1.0, 1e300])
@pytest.mark.parametrize("kind", [ScorecardClassifier, ScorecardRegressor, LinearClassifier, LinearRegressor])
def test_awkward_columns_give_finite_points(kind, scale):
    x = np.random.default_rng(0).normal(size=300)
    X = pd.DataFrame({"x": x * scale, "twin": x * scale, "same": 7.0, "empty": np.nan, "wild": np.append(x[1:], 1e308)})
    model = kind().fit(X, (x > 0).astype(int))
    assert model.score(X, x > 0) > 0.6
    assert np.abs(model.card_.sums(model._encode(X))).max() < 2_000
    far = X[:2].assign(x=[-1.7e308, 1.7e308], twin=np.nan, wild=-1e308)
    assert np.isfinite(model.card_.answers(model._encode(far))).all()


def test_a_weight_is_a_count_of_rows():
    X, total = customers(400)
    y = customer_target(total, "sum")
    counts = np.random.default_rng(0).integers(1, 4, 400)
    repeated = ScorecardRegressor().fit(X.loc[X.index.repeat(counts)], y.repeat(counts))
    np.testing.assert_allclose(ScorecardRegressor().fit(X, y, counts).predict(X), repeated.predict(X), atol=1.5)


def test_a_sample_keeps_probabilities_true_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(driver, "_SEARCHED_ROWS", 5_000)
    monkeypatch.setattr(driver, "_CELLS_WORTH_THREADS", 0)
    X, total = customers(20_000)
    y = np.random.default_rng(0).random(len(X)) < expit(total - 6)
    one, two = (ScorecardClassifier(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert one.to_text() == two.to_text()
    assert one.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.05)


def test_explain_lists_the_lines_that_a_row_earned():
    model = fitted("two")
    row = customers(1)[0].assign(age=80.0, debt=np.nan, plan="gold")
    (explanation,) = model.explain(row)
    *earned, total = explanation.path
    assert sum(float(line.answer) for line in earned) == pytest.approx(float(total.answer), abs=1e-3)
    assert 1 / (1 + 2 ** (-float(total.answer) / 20)) == pytest.approx(explanation.shares["gone"], abs=1e-5)
    assert {"if age > 67", "if debt is missing"} <= {line.condition for line in earned}
    assert model.reasons(row, positive=0)[0].startswith("age = 80 (+")


def test_the_commonest_category_can_be_a_reason():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"contract": random.choice(["monthly", "yearly"], 2_000, p=[0.7, 0.3]), "age": random.random(2_000)}
    )
    left = random.random(2_000) < np.where(X["contract"] == "monthly", 0.6, 0.05)
    model = ScorecardClassifier().fit(X, left)
    monthly, yearly = model.reasons(pd.DataFrame({"contract": ["monthly", "yearly"], "age": 0.5}), positive=1)
    assert monthly.startswith("contract = monthly (+")
    assert "contract" not in yearly


def test_the_card_speaks_for_the_positive_class_and_gives_its_cutoff():
    model = fitted("two", class_weight={"gone": 4})
    assert "for y = gone" in model.to_text()
    assert "predicts gone from -40 points up" in " ".join(model.to_text().split())
    assert "for y = stays" in fitted("two", positive="stays").to_text()


@pytest.mark.parametrize("way", ["whole weights", "uneven weights", "repeated rows"])
def test_a_measured_row_is_one_observation_however_much_it_weighs(way):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(500, 5)), columns=list("abcde"))
    y = X["a"] + random.normal(size=500)
    weight = np.full(500, 5) if way == "whole weights" else random.lognormal(size=500)
    if way == "repeated rows":
        X, y, weight = pd.concat([X] * 5), pd.concat([y] * 5), None
    assert ScorecardRegressor().fit(X, y, sample_weight=weight).columns_used() == ["a"]


def test_a_table_of_counts_has_the_evidence_of_all_that_it_counts():
    X = pd.DataFrame({"arm": ["drug", "drug", "placebo", "placebo"]})
    model = ScorecardClassifier().fit(X, ["well", "ill"] * 2, sample_weight=[700, 300, 400, 600])
    np.testing.assert_allclose(model.predict_proba(X)[::2, 1], [0.7, 0.4], atol=0.02)


def test_a_four_byte_number_is_on_the_same_side_as_its_spelling():
    X = pd.DataFrame({"a": np.tile(np.arange(10) / 10, 30)})
    y = (X["a"] > 0.35) * 10.0
    model = ScorecardRegressor().fit(X.astype(np.float32), y)
    np.testing.assert_allclose(model.predict(X), y, atol=0.1)
    np.testing.assert_allclose(model.predict(X.astype(np.float32)), y, atol=0.1)


@pytest.mark.parametrize("crossing", [0.05, 0.5])
def test_the_change_that_alters_an_answer_is_past_the_crossing(crossing):
    x = np.linspace(-3, 3, 600)
    y = x + 0.3 * np.random.default_rng(0).logistic(size=600) > crossing
    model = LinearClassifier().fit(pd.DataFrame({"x": x}), y)
    (change,) = model.explain(pd.DataFrame({"x": [-1.0]}))[0].changes
    bound = float(change.condition.removeprefix("x > "))
    assert model.predict(pd.DataFrame({"x": [bound + 0.01]}))[0]
    assert bound < crossing + 0.5


def test_rising_takes_an_array_of_names():
    X, total = customers(300)
    names = X.select_dtypes("number").columns[:2]
    by_list = ScorecardClassifier(rising=list(names)).fit(X, total > 0)
    assert ScorecardClassifier(rising=names.to_numpy()).fit(X, total > 0).to_text() == by_list.to_text()
