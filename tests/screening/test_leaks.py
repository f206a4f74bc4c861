import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.data.roles import CONSTANT, EMPTY, Choices
from orepan.io.options import ReadOptions
from orepan.io.reading import load_table
from orepan.screening.leaks import find_leaks
from orepan.screening.problem import pose
from tests.tables import dataset, signal_table, split

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

CLASSES = signal_table(400)
NUMBERS = signal_table(400, regression=True).assign(y=lambda table: np.exp(table["y"] / 2).round(3) * 100)
LEFT = CLASSES["y"] == "yes"
DATES = pd.Series(pd.date_range("2024-01-01", periods=400)).sample(frac=1, random_state=0, ignore_index=True)


@pytest.mark.parametrize(
    ("table", "leak"),
    [
        (CLASSES, CLASSES["y"]),
        (CLASSES, LEFT.astype(int)),
        (CLASSES, (LEFT ^ (CLASSES.index < 2)).map({True: "gone", False: "here"})),
        (CLASSES, DATES.where(LEFT)),
        (CLASSES, DATES.where(LEFT & (CLASSES.index % 5 > 0))),
        (CLASSES, CLASSES["x2"].mask(LEFT)),
        (CLASSES, CLASSES["y"].where(CLASSES.index % 5 < 2)),
        (CLASSES, DATES.where(LEFT & (CLASSES.index % 5 < 2))),
        (NUMBERS, NUMBERS["y"].where(NUMBERS.index % 5 < 2)),
        (CLASSES, pd.Series("x", CLASSES.index).where(LEFT)),
        (NUMBERS, NUMBERS["y"] * 1.21),
        (NUMBERS, np.log(NUMBERS["y"]).round(3)),
        (NUMBERS, pd.qcut(NUMBERS["y"], 3, ["low", "middle", "high"])),
    ],
)
def test_a_column_that_restates_the_target_is_set_aside(cli, table, leak):
    table = table.assign(told=leak)
    summary = cli.mine(table, "-t", "y")
    assert summary["leaks"] == ["told"]
    assert "told" not in orepan.load("out/model.orepan").schema_.names
    assert summary["findings"][0]["text"].startswith("Leak: 'told' is set aside")
    kept = cli.mine(table, "-t", "y", "--use", "told")
    assert "told" in orepan.load("out/model.orepan").schema_.names
    assert (kept["leaks"], kept["other_scores"][0]["score"]["rows"]) == (["told"], 400)


def test_the_only_column_stays(cli):
    summary = cli.mine(CLASSES.assign(told=LEFT)[["told", "y"]])
    assert (summary["leaks"], summary["score"]["value"], summary["other_scores"]) == (["told"], 1, [])


@pytest.mark.parametrize(
    ("target", "named"),
    [
        (CLASSES["x2"] > 0.3, ["x2"]),
        (CLASSES["x2"] - CLASSES["x3"] > 0, ["x2", "x3"]),
        (CLASSES["x2"] + CLASSES["x3"], ["x2", "x3"]),
        (CLASSES["x2"] ** 2 + CLASSES["x0"] / 100, ["x2"]),
    ],
)
def test_a_nearly_perfect_finding_is_named_and_scored_both_ways(cli, target, named):
    summary = cli.mine(CLASSES.assign(y=target))
    (without,) = summary["other_scores"]
    assert (summary["leaks"], summary["used"][-len(named) :]) == (named, named)
    assert without["score"]["value"] < 0.65 < 0.85 < summary["score"]["value"]
    assert all(f"'{name}'" in summary["findings"][0]["text"] for name in named)


def test_a_product_of_two_columns():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (200, 3)), columns=["price", "other", "pieces"])
    (suspect,) = find_leaks(dataset(X, X["price"] * X["pieces"]), 0).suspects
    assert suspect.formula == "'price' * 'pieces'"


@pytest.mark.parametrize("table", [CLASSES, NUMBERS])
def test_good_columns_and_scattered_blanks_are_no_leaks(table):
    X, y = split(table)
    strong = (table["y"] == "yes" if table is CLASSES else np.log(y)) + np.random.default_rng(0).normal(0, 0.3, 400)
    found = find_leaks(dataset(X.assign(strong=strong, gappy=X["x3"].where(X["x0"] > 0)), y), 0)
    assert (found.restating, found.suspects) == ({}, [])


def test_nothing_is_guessed_on_the_textbook_and_everyday_tables(shared):
    paths = [path for pattern in ("*.arff", "*.txt", "**/*.parquet") for path in (shared / "data").glob(pattern)]
    assert len(paths) > 40
    for path in paths:
        problem = pose(load_table(path, ReadOptions()), Choices())
        assert set(problem.set_aside.values()) <= {CONSTANT, EMPTY}, path
        assert (problem.data.groups, problem.data.time, problem.wild, problem.leaks) == (None, None, None, []), path


@pytest.mark.parametrize(
    ("table", "leak"),
    [
        (CLASSES, (LEFT ^ (CLASSES.index % 20 == 0)).map({True: "yes", False: "no"})),
        (CLASSES, (LEFT ^ (CLASSES.index % 50 == 0)).map({True: "gone", False: "here"})),
        (CLASSES, CLASSES["x2"].where(LEFT & (CLASSES.index % 5 < 2))),
        (NUMBERS, NUMBERS["y"].where(NUMBERS.index % 10 > 0, 0)),
    ],
)
def test_an_imperfect_leak_is_named_and_scored_both_ways(cli, table, leak):
    summary = cli.mine(table.assign(told=leak), "-t", "y")
    assert summary["leaks"] == ["told"]
    assert summary["other_scores"][0]["case"] == "without 'told'"
