"""The default `mine`: a tree, a scorecard beside it, and a yardstick."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.additive import ScorecardRegressor
from orepan.commands.mine import rivals
from tests.tables import customer_target, customers, smokers


def prices(n_rows, seed=0):
    X, total = customers(n_rows, seed)
    return X.assign(price=customer_target(total, "product", seed).round(2))


def test_a_price_gets_three_scores_a_card_and_intervals(cli):
    found = cli.mine(prices(1_000), default=True)
    tree, card, boost = found["comparison"]["models"]
    assert tree["value"] == found["score"]["value"]
    assert card["value"] > max(tree["value"] + 0.02, boost["value"] - 0.01)
    assert found["comparison"]["use"] == "scorecard"
    assert isinstance(orepan.load("out/scorecard.orepan"), ScorecardRegressor)
    page = Path("out/report.html").read_text()
    assert all(f'data-part="{part}"' in page for part in ("comparison", "card", "effects", "errors", "fit"))

    prices(4_000, seed=1).to_csv("new.csv", index=False)
    for name in ("model", "scorecard"):
        cli("predict", f"out/{name}.orepan", "new.csv", "-o", f"{name}.csv")
        scored = pd.read_csv(f"{name}.csv")
        assert list(scored)[-3:] == ["prediction", "lower", "upper"]
        assert 0.87 < scored["price"].between(scored["lower"], scored["upper"]).mean() < 0.94
    explained = cli("explain", "out/scorecard.orepan", "new.csv")
    assert "90% prediction interval" in explained
    assert "Scorecard for price" in cli("export", "out/scorecard.orepan")

    alone = cli.json("mine", "t.csv", "-o", "out", "-m", "compact")
    assert alone["comparison"] is None
    assert alone["score"] == found["score"]
    assert "from an earlier run" in str(alone["notes"])


def test_where_one_test_says_all_the_tree_is_advised_and_costs_hold_for_the_card():
    result = orepan.mine(smokers(), miss_cost=8)
    assert (result.comparison.measure, result.comparison.use) == ("auc", "tree")
    assert result.scorecard.predict(smokers().assign(smoker="yes")[:1])[0] == "yes"


def test_a_large_table_is_compared_on_fewer_folds_and_a_sample(monkeypatch):
    monkeypatch.setattr(rivals, "_MOST_WORK", 4_000)
    monkeypatch.setattr(rivals, "_MOST_YARDSTICK_WORK", 1)
    monkeypatch.setattr(rivals, "_FEWEST_YARDSTICK_ROWS", 500)
    comparison = orepan.mine(smokers()).comparison
    assert comparison.rows == pytest.approx(200, abs=5)
    assert "a part of those" in comparison.remark
    assert "a sample of 500 rows" in comparison.remark


def test_the_date_that_orders_the_rows_still_gives_its_weekday():
    day = pd.Series(pd.date_range("2023-01-01", periods=400))
    sales = 100 + 50 * (day.dt.day_of_week == 5) + np.random.default_rng(0).normal(size=400)
    result = orepan.mine(pd.DataFrame({"day": day, "sales": sales}), time="day", method="scorecard")
    assert result.score.value > 0.95
    assert "if weekday of day = Sat" in result.to_text()


def test_directions_are_those_of_the_positive_class():
    X, total = customers(1_000)
    table = X.assign(y=customer_target(total, "two"))
    model = orepan.mine(table, method="scorecard", settings={"rising": "income,age"}).model
    young, old = model.predict_proba(X[:1].loc[[0, 0]].assign(age=[50.0, 80.0]))[:, 0]
    assert old > young


def test_a_wide_interval_does_not_excuse_a_tree_that_cannot_follow_a_trend():
    random = np.random.default_rng(0)
    visitors = np.linspace(100, 5_000, 700) * random.uniform(0.8, 1.2, 700)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=700), "visitors": visitors.round()})
    table["sales"] = (3 * visitors + random.normal(0, 300, 700)).round()
    assert orepan.mine(table, time="day").comparison.use == "scorecard"


def test_an_empty_card_scores_as_an_empty_tree():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=list("abc"))
    tree, card, _ = orepan.mine(table.assign(sick=np.resize(["yes", *["no"] * 119], 600))).comparison.models
    assert (tree.value, card.value) == (0.5, 0.5)


def test_the_few_rows_of_early_periods_are_not_taken_for_drift():
    random = np.random.default_rng(0)
    when = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 700 * 24, 400), "h"))
    sales = 4.0 * (when.dt.day_of_week >= 5) + 3 * np.sin(when.dt.hour / 4) + random.normal(size=400)
    result = orepan.mine(pd.DataFrame({"when": when, "sales": sales}), method="compact")
    assert [other["kind"] for other in result.to_dict()["other_scores"]] == ["later_rows"]
