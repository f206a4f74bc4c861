import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import orepan
from orepan.screening.order import in_order
from tests.tables import signal_table, visits

DAYS = pd.date_range("2022-01-01", periods=600)


def wandering():
    """The level wanders, so neighbouring days give each other away."""
    table = signal_table(600, regression=True)
    table.insert(0, "day", DAYS)
    return table.assign(y=table["y"] / 4 + np.random.default_rng(3).normal(size=600).cumsum())


@pytest.mark.parametrize("direction", [1, -1])
def test_a_table_in_date_order_is_scored_on_later_rows(cli, direction):
    summary = cli.mine(wandering()[::direction])
    at_random = cli.mine(wandering()[::direction], "--time", "none")
    assert (summary["time"], summary["score"]["source"]) == ("day", "10 later periods by 'day'")
    assert summary["score"]["mean_absolute_error"] > 2 * at_random["score"]["mean_absolute_error"]
    assert (at_random["time"], at_random["other_scores"]) == (None, [])


def test_a_shuffled_table_whose_model_leans_on_a_date_gets_both_scores(cli):
    summary = cli.mine(wandering().sample(frac=1, random_state=0))
    (other,) = summary["other_scores"]
    assert "later periods" in summary["score"]["source"]
    assert other["score"]["source"] == "10-fold cross-validation"
    assert summary["score"]["value"] < 0.5 < 0.8 < other["score"]["value"]
    assert "among the same dates" in cli("mine", "t.csv")


def test_a_date_that_says_nothing_gets_no_second_score(cli):
    summary = cli.mine(signal_table(600).assign(day=np.random.default_rng(0).permutation(DAYS)), "-t", "y")
    assert (summary["time"], summary["other_scores"]) == (None, [])


def test_groups_and_time_together(cli):
    patient, table = visits(100)
    summary = cli.mine(table.assign(patient=patient, day=DAYS), "-t", "y", "-m", "knn")
    assert summary["case"] == "on later rows by 'day' and for new patients"
    assert summary["score"]["value"] < 0.65


@pytest.mark.parametrize(
    ("name", "values", "found"),
    [
        ("sold", DAYS, True),
        ("sold", DAYS[np.arange(600) // 100], True),
        ("sold", DAYS[np.arange(600) % 200], True),
        ("sold", DAYS[np.argsort(np.arange(600) + np.random.default_rng(0).normal(0, 5, 600))], True),
        ("sold", DAYS.where(np.arange(600) % 50 > 0), True),
        ("timestamp", 1.7e9 + 60 * np.arange(600), True),
        ("date", DAYS.strftime("%Y%m%d").astype(float), True),
        ("week", np.arange(600.0) // 10, True),
        ("sold", np.random.default_rng(0).permutation(DAYS), False),
        ("date_of_birth", DAYS, False),
        ("age", np.arange(600.0) // 10, False),
        ("calls_per_day", np.arange(600.0) // 10, False),
        ("year", 1970.0 + np.arange(600) // 50, False),
    ],
)
def test_what_counts_as_date_order(name, values, found):
    assert (in_order(pd.DataFrame({name: values})) is not None) == found


def test_r_squared_on_a_shifted_file_is_the_usual_one(cli):
    later = signal_table(300, seed=1, regression=True).query("x0 > 0.5")
    later.to_csv("later.csv", index=False)
    summary = cli.mine(signal_table(400, regression=True), "--test", "later.csv")
    assert summary["score"]["value"] == pytest.approx(
        r2_score(later["y"], orepan.load("out/model.orepan").predict(later))
    )


def test_compare_in_time_gives_the_usual_r_squared(cli):
    table = wandering()
    table.to_csv("t.csv", index=False)
    found = cli.json("compare", "t.csv", "-m", "cart", "--time", "day", "--folds", 2)["candidates"][0]["score"]
    X = table.drop(columns=["day", "y"])
    usual = [
        orepan.trees.CARTRegressor().fit(X[:end], table["y"][:end]).score(X[end:][:200], table["y"][end:][:200])
        for end in (200, 400)
    ]
    assert found == pytest.approx(np.mean(usual))
