"""What only a large table sets off, on small ones with lower limits."""

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.commands.reduce import trials
from orepan.datasets import make_chessboard
from orepan.errors import OrepanError
from orepan.reduction import CNN, DROP1, DROP2, DROP3, ENN, IB2, ICF, Chain, Distill, MergeAll, base, cnn, drop


@pytest.fixture
def tied():
    random = np.random.default_rng(0)
    X = random.integers(12, size=(900, 3))
    return X, X[:, 0] + random.integers(5, size=900) > 7


@pytest.fixture
def distilled(monkeypatch):
    """The number of rows in each run of Distill."""
    sizes = []
    generate = Distill._generate
    monkeypatch.setattr(
        Distill, "_generate", lambda own, rows, *more: sizes.append(len(rows)) or generate(own, rows, *more)
    )
    return sizes


@pytest.mark.parametrize("reducer", [CNN(), CNN(3), IB2(), DROP1(), DROP2(), DROP3()], ids=repr)
def test_new_indexes_and_spare_neighbours_change_no_row(reducer, tied, monkeypatch):
    usual = reducer.fit(*tied).sample_indices_.tolist()
    for module, name, value in [
        (cnn, "_MOST_SCANNED", 2),
        (cnn, "_ROWS_PER_CALL", 50),
        (drop, "_ROWS_PER_CALL", 50),
        (drop, "_SPARES", 1),
    ]:
        monkeypatch.setattr(module, name, value)
    assert reducer.fit(*tied).sample_indices_.tolist() == usual


@pytest.mark.parametrize("reducer", [Chain([ENN(), ICF()]), MergeAll()], ids=["chain", "union"])
def test_a_method_that_cannot_finish_is_refused_before_any_step(reducer, tied, monkeypatch):
    monkeypatch.setattr(base, "MOST_QUADRATIC_ROWS", 800)
    monkeypatch.setattr(base.Selector, "_reduce", lambda *_: pytest.fail("a step ran"))
    with pytest.raises(OrepanError, match="too long on 900 rows"):
        reducer.fit(*tied)


def test_a_condenser_before_it_lifts_the_limit(tied, monkeypatch):
    monkeypatch.setattr(base, "MOST_QUADRATIC_ROWS", 800)
    assert len(Chain([CNN(), ICF()]).fit(*tied).sample_indices_) < 800


def test_the_command_refuses_by_the_whole_table_before_it_measures_a_part(monkeypatch):
    monkeypatch.setattr(base, "MOST_QUADRATIC_ROWS", 800)
    monkeypatch.setattr(base.Selector, "_reduce", lambda *_: pytest.fail("a step ran"))
    with pytest.raises(OrepanError, match="too long on 900 rows"):
        orepan.reduce(make_chessboard(900), method="icf")


def test_a_clear_winner_on_a_sample_needs_no_second_heat(distilled, monkeypatch):
    monkeypatch.setattr(trials, "_HEATS", (1_500, 2_500))
    monkeypatch.setattr(trials, "_CURVE", ())
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((6_000, 8)), columns=list("abcdefgh"))
    table["class"] = np.where(table["a"] > 0.5, "high", "low")
    result = orepan.reduce(table, keep=120)
    assert (result.method.name, len(result.tried)) == ("distill", 4)
    assert distilled == pytest.approx([1_500, 4_500, 6_000], abs=2)


def test_a_table_that_holds_out_few_rows_is_distilled_once(distilled, monkeypatch):
    monkeypatch.setattr(trials, "_MOST_HELD_OUT", 100)
    monkeypatch.setattr(trials, "_CURVE", ())
    table = make_chessboard(4_000)
    small = orepan.reduce(table, keep=50, method="distill").table
    assert (distilled, len(small)) == ([3_900], 50)
    weights = small.groupby("class")["orepan_weight"].sum()
    assert weights.to_dict() == pytest.approx(table["class"].value_counts().to_dict())
