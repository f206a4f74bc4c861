import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import orepan
from orepan.screening.order import clocks, in_order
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
        ("model_year", 1970.0 + np.arange(600) // 50, False),
        ("time", np.arange(600.0) % 24, False),
        ("t", np.sort(np.random.default_rng(0).normal(size=600)), False),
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
    X = table.drop(columns="y")
    usual = [
        orepan.trees.CARTRegressor().fit(X[:end], table["y"][:end]).score(X[end:][:200], table["y"][end:][:200])
        for end in (200, 400)
    ]
    assert found == pytest.approx(np.mean(usual))


def in_parts(prefix=""):
    return pd.DataFrame({prefix + "year": DAYS.year, prefix + "month": DAYS.month, prefix + "day": DAYS.day})


@pytest.mark.parametrize(
    "frame",
    [
        in_parts(),
        in_parts("order_"),
        in_parts().assign(month=DAYS.strftime("%b")),
        in_parts().assign(day=DAYS.day_of_week),
        in_parts()[["month", "day"]],
        in_parts()[["day"]],
        in_parts()[["year"]].assign(year=2001 + np.arange(600) // 50),
        pd.DataFrame({"obdobi": DAYS.strftime("%m/%Y")}),
        pd.DataFrame({"obdobi": DAYS.strftime("%G-W%V")}),
        pd.DataFrame({"obdobi": DAYS.to_period("Q").astype(str)}),
        pd.DataFrame({"den": DAYS.strftime("%Y%m%d").astype(float)}),
        pd.DataFrame({"time": np.arange(600) / 4}),
        pd.DataFrame({"t": np.arange(600) / 4}),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_the_clock_rises_with_the_true_date(frame, direction):
    assert in_order(frame[::direction]).time[::direction].is_monotonic_increasing


def test_the_weeks_of_several_shops_are_the_same_weeks():
    frame = pd.DataFrame({"store": np.arange(520) // 52, "week": np.arange(520) % 52 + 1})
    assert in_order(frame).time.equals(frame["week"])


def test_a_cycling_number_in_shuffled_rows_is_no_clock():
    assert clocks(in_parts().sample(frac=1, random_state=0)) == []


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_date_in_parts_is_scored_on_later_rows(cli, shuffled):
    table = pd.concat([in_parts(), wandering().drop(columns="day")], axis=1)
    summary = cli.mine(table.sample(frac=1, random_state=0) if shuffled else table)
    assert "later periods" in summary["score"]["source"]
    assert summary["score"]["value"] < 0.3


@pytest.mark.parametrize(("shuffled", "n_rows"), [(False, 600), (True, 599)])
def test_a_chosen_time_may_have_a_blank(cli, shuffled, n_rows):
    table = wandering().assign(day=DAYS.where(np.arange(600) != 7))
    assert cli.mine(table.sample(frac=1, random_state=0) if shuffled else table, "--time", "day")["rows"] == n_rows


@pytest.mark.parametrize("in_load_order", [False, True])
def test_copies_that_differ_in_a_load_stamp_are_held_out_together(cli, in_load_order):
    random = np.random.default_rng(0)
    table = pd.concat([signal_table(200).assign(y=random.choice(["a", "b"], 200))] * 3)
    summary = cli.mine(table.assign(loaded=DAYS if in_load_order else random.permutation(DAYS)), "-t", "y", "-m", "knn")
    assert summary["score"]["value"] < 0.62
    assert "400 duplicate rows" in str(summary["notes"])


def test_a_series_that_stands_still_keeps_its_date(cli):
    table = wandering().iloc[np.arange(600) // 2 * 2].assign(day=DAYS)
    assert cli.mine(table)["time"] == "day"
