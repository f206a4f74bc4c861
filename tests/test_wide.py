"""A wide table's columns are read and screened together, which must give what one by one does."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.data import measurements
from orepan.data.dataset import Dataset
from orepan.io.formats import delimited
from orepan.io.source import MANY_COLUMNS
from orepan.screening import leaks
from orepan.screening.wide import strongest_columns
from orepan.trees import C45Classifier, CARTClassifier, CompactTreeClassifier
from orepan.trees.inspection import replay

N_ROWS = 80
WIDTH = MANY_COLUMNS + 10
NEVER = 10**9


def noise(n_rows=N_ROWS, n_columns=WIDTH):
    return pd.DataFrame(np.random.default_rng(0).standard_normal((n_rows, n_columns)).round(4)).add_prefix("g")


AWKWARD = {
    "counts": ["0", "12", "-3"],
    "gaps": ["1.5", "NA", "", "2.25"],
    "whole": ["1.0", "2.0"],
    "thousands": ["1.234", "5.678"],
    "versions": ["1.1", "1.10", "2.3"],
    "codes": ["007", "012"],
    "long": ["1234567890123456789", "1"],
    "shares": ["5%", "7.5%"],
    "bounds": ["<5", *map(str, range(6, 30))],
    "nothing": ["NA", ""],
    "words": ["north", "NA"],
    "days": ["45000", "45010"],
    "powers": ["1e3", "2.5E-4"],
    "dates": ["2024-01-31", "2024-02-01"],
}


@pytest.mark.parametrize(("separator", "mark", "stranger"), [(",", ".", "1"), (";", ",", "1"), ("\t", ".", "1,5")])
def test_reading(write, monkeypatch, separator, mark, stranger):
    table = noise().astype(str).assign(**{name: np.resize(cells, N_ROWS) for name, cells in AWKWARD.items()})
    table = table.map(lambda cell: cell.replace(".", mark)).assign(stranger=stranger)
    path = write(table.to_csv(index=False, sep=separator))
    together = orepan.read_table(path)
    monkeypatch.setattr(delimited, "MANY_COLUMNS", NEVER)
    one_by_one = orepan.read_table(path)
    pd.testing.assert_frame_equal(together, one_by_one, check_exact=True)
    assert list(together.attrs["notes"]) == list(one_by_one.attrs["notes"])


@pytest.mark.parametrize(
    ("separator", "other", "amounts", "first"),
    [
        (";", ["3.1", "intro", "annex", "notes"], ["1.234", "12.500", "950"], 1234),
        (";", ["1.1", "1.10", "1.2"], ["1.234", "12.500", "950"], 1234),
        (";", ["1.5", "2.25"], ["1.234", "12.500", "950"], 1.234),
        ("\t", ["1,2", "red", "blue", "green"], ["1,234", "12,500", "950"], 1234),
        ("\t", ["red", "blue"], ["1.234", "12.500", "950"], 1.234),
    ],
)
def test_only_a_column_of_numbers_proves_the_decimal_mark(write, separator, other, amounts, first):
    table = (noise() * 10).astype(int).assign(other=np.resize(other, N_ROWS), amount=np.resize(amounts, N_ROWS))
    assert orepan.read_table(write(table.to_csv(index=False, sep=separator)))["amount"][0] == first


@pytest.mark.parametrize("regression", [False, True])
def test_leaks(monkeypatch, regression):
    random = np.random.default_rng(1)
    X = noise(200).mask(random.random((200, WIDTH)) < 0.1)
    y = random.lognormal(size=200) if regression else random.integers(2, size=200).astype(float)
    slips = random.random(200) < 0.04
    X["rescaled"] = 3 * y + 1
    X["noisy"] = np.where(slips, random.permutation(y), y)
    X["banded"] = (y > np.quantile(y, 0.9 if regression else 0.2)) * 7.0
    X["blank"] = X["g0"].fillna(0).where(y > np.median(y) - 0.1)
    X["ordered"] = y + 1e-3 * random.random(200)
    data = Dataset(X, pd.Series(y if regression else pd.Categorical(y), name="y"), regression)
    together = leaks.find_leaks(data, 0)
    monkeypatch.setattr(leaks, "MANY_COLUMNS", NEVER)
    assert together == leaks.find_leaks(data, 0)
    assert len(together.restating) + len(together.suspects) >= 4


def test_roles_and_counts(cli, monkeypatch):
    table = noise().assign(time=np.arange(N_ROWS) / 3, constant=0.5, empty=np.nan, sample_id=np.arange(N_ROWS) + 0.5)
    table["y"] = np.where(table["g1"] > 0, "a", "b")
    table.loc[::7, "g2"] = np.nan
    together = cli.mine(table, "-m", "cart")
    monkeypatch.setattr(measurements, "MANY_COLUMNS", NEVER)
    one_by_one = cli.mine(table, "-m", "cart")
    for result in (together, one_by_one):
        del result["seconds"], result["read_and_fit_seconds"]
    assert together == one_by_one


def test_the_tree_finds_two_columns_among_thousands():
    X = noise(150, 2_500)
    y = X["g3"] + X["g2000"] > 0
    importances = CompactTreeClassifier().fit(X, y).feature_importances_
    assert set(np.argsort(importances)[-2:]) == {3, 2000}
    assert CompactTreeClassifier().fit(X, np.arange(150) % 2).get_n_leaves() == 1


@pytest.mark.parametrize("learner", [C45Classifier(), CARTClassifier(max_depth=2), CompactTreeClassifier()], ids=repr)
def test_a_trace_lists_the_best_tests_without_describing_all(monkeypatch, learner):
    X = noise(200, 60)
    y = X["g3"] + X["g50"] > 0

    def root():
        step = learner.trace(X, y).steps[0]
        return [candidate for candidate in step.candidates if candidate.gain_ratio], step.more_candidates, step.reason

    of_the_best = root()
    monkeypatch.setattr(replay, "_MOST_DESCRIBED", NEVER)
    assert of_the_best == root()
    assert of_the_best[0][0].column in ("g3", "g50")


def test_the_strongest_columns():
    X = noise().assign(town=np.resize(["a", "b", "c"], N_ROWS))
    data = Dataset(X, np.exp(X["g7"] - X["g9"]).rename("y"), regression=True)
    assert X.columns[strongest_columns(data, 3)].tolist() == ["g7", "g9", "town"]
    answers = (noise().iloc[:, ::-1] > 0).replace({True: "yes", False: "no"}).set_axis(X.columns[:-1] + "?", axis=1)
    data = Dataset(answers.join(X), data.y, regression=True)
    assert {"g7", "g9"} < set(data.X.columns[strongest_columns(data, 5)])


def test_groups_among_hundreds_of_noisy_columns():
    X = noise(90, 1_000)
    assert orepan.cluster(X).silhouette < 0.25
    X.iloc[:30, -100:] += 2
    X.iloc[30:60, -200:-100] += 2
    result = orepan.cluster(X)
    assert [own.rows for own in result.clusters] == [30, 30, 30]
    assert result.silhouette > 0.25
    assert "<td>g999</td>" in result.to_html()


def test_a_profile_shows_the_best_column(cli):
    table = noise(n_columns=400)
    table.assign(y=np.where(table["g399"] > 0, "a", "b")).to_csv("t.csv", index=False)
    assert "g399 " in cli("profile", "t.csv", "--target", "y", "-o", "out")
    assert "<h3>g399</h3>" in Path("out/report.html").read_text("utf-8")
