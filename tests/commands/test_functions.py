"""The commands as Python functions."""

import html
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import orepan
from orepan.datasets import PENGUINS, load_penguins

CALLS = {
    "mine": {},
    "reduce": {"method": "enn"},
    "profile": {},
    "cluster": {"clusters": 3},
    "compare": {"methods": ["c45", "cart"], "repeats": 1},
}


def call(command, data, **options):
    return getattr(orepan, command)(data, "species", **CALLS[command], **options)


@pytest.mark.parametrize("command", CALLS)
def test_it_writes_nothing_and_draws_its_report_in_a_notebook(command, cli):
    table = load_penguins()
    result = call(command, table)
    assert list(Path().iterdir()) == []
    assert html.escape(result.to_html()) in result._repr_html_()
    assert repr(result) == result.to_text() != ""
    pd.testing.assert_frame_equal(table, load_penguins())


@pytest.mark.parametrize("command", CALLS)
def test_it_writes_where_it_is_told(command, cli):
    result = call(command, PENGUINS, output="out/small.csv" if command == "reduce" else "out")
    assert {"report", "recipe"} <= result.files.keys()
    assert all(path.is_file() and path.parent == Path("out") for path in result.files.values())


@pytest.mark.parametrize("read", [Path, pd.read_csv, orepan.read_table, pl.read_csv])
def test_a_frame_gives_the_commands_tree_and_score(read, cli):
    printed = cli.json("mine", PENGUINS, "--target", "sex")
    found = orepan.mine(read(PENGUINS), "sex").to_dict()
    assert (found["tree"], found["score"]) == (printed["tree"], printed["score"])


def test_a_frame_is_guarded_against_patients_and_leaks():
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 6)
    ill = random.random(100)[patient] < 0.5
    table = pd.DataFrame({"patient": patient, "age": random.normal(size=100)[patient], "treated": ill, "ill": ill})
    result = orepan.mine(table, "ill")
    assert (result.case, result.overview.guards.leaks) == ("for new patients", ["treated"])
    assert result.score.value < 0.65


@pytest.mark.parametrize("as_index", [False, True])
def test_dates_as_text_or_as_the_index_put_the_rows_in_time(as_index):
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=200)
    table = pd.DataFrame({"x": random.normal(size=200), "sales": random.normal(size=200).cumsum()})
    table = table.set_index(days) if as_index else table.assign(day=days.strftime("%d.%m.%Y"))
    assert orepan.mine(table, "sales").overview.guards.time == ("index" if as_index else "day")


def test_the_model_predicts_on_the_frame_that_it_was_mined_from():
    random = np.random.default_rng(0)
    price = random.integers(1, 900, 300)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(300, size=300), "D")
    table = pd.DataFrame({"price": [f"${value}.50" for value in price], "joined": days.strftime("%d.%m.%Y")})
    table["member"] = random.random(300) < 0.5
    table["buys"] = (price < 600) & (days < "2024-08-01") & table["member"]
    result = orepan.mine(table, "buys")
    assert set(result.used) == {"price", "joined", "member"}
    assert (result.model.predict(table) == table["buys"]).mean() > 0.98
    table.loc[7, "price"] = "ask"
    with pytest.raises(orepan.OrepanError, match="'price' held numbers"):
        result.model.predict(table)


@pytest.mark.parametrize(
    ("data", "options", "said"),
    [
        (PENGUINS, {"metod": "c45"}, "'method'"),
        (PENGUINS, {"target": "specis"}, "'species'"),
        (pd.DataFrame(), {}, "no rows"),
        ([1, 2], {}, "frame"),
    ],
)
def test_a_refusal_names_the_cause(data, options, said):
    with pytest.raises(orepan.OrepanError, match=said):
        orepan.mine(data, **options)
