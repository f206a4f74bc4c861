"""A package that offers one `Method` gets all that ours do."""

from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from sklearn.dummy import DummyClassifier

import orepan
from orepan.catalog import registry
from orepan.datasets import PENGUINS, load_penguins
from tests.conftest import need

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

GUESS = orepan.Method("guess", "Always the commonest class.", DummyClassifier())
OWN_SECTION = "Hellinger distance"


@pytest.fixture
def hellinger():
    need("hellinger" in registry.methods(), "the example plug-in: pip install -e examples/orepan-hellinger")


def test_its_own_section_is_in_the_text_the_json_and_the_report(cli, hellinger):
    assert "two most unlike classes 1.41 apart" in cli("mine", PENGUINS, "-m", "hellinger", "-o", "out")
    assert OWN_SECTION in Path("out/report.html").read_text("utf-8")
    repeated = cli.json("run", "out/recipe.toml", "-o", "again")
    assert [section["title"] for section in repeated["sections"]] == [OWN_SECTION]
    assert "The answer is Gentoo" in cli("explain", "again/model.orepan", PENGUINS, "--row", 200)


def test_it_is_compared_and_reduced_for(cli, hellinger):
    assert "hellinger" in cli("compare", PENGUINS, "-m", "hellinger,c45", "--repeats", 1)
    assert "hellinger" in cli("reduce", PENGUINS, "--for", "hellinger", "-m", "enn", "--model", "small.orepan")
    assert type(orepan.load("small.orepan")).__name__ == "HellingerTree"


@pytest.mark.parametrize("name", [name for name in registry.methods() if name != "game"])  # That one is slow.
def test_what_mine_can_run_reduce_can_keep_rows_for(name):
    table = load_penguins()
    train = table[::2]
    test = table[1::2]
    assert orepan.mine(train, "species", method=name, test=test).score.value > 0.7
    assert len(orepan.reduce(train, "species", method="random", keep=80, learner=name, test=test).table) == 80


def test_a_plain_estimator_is_a_plug_in_and_a_broken_one_is_left_out(cli, monkeypatch, caplog):
    offered = [
        EntryPoint(name, value, "orepan.methods")
        for name, value in [("bad", "absent:X"), ("guess", f"{__name__}:GUESS")]
    ]
    monkeypatch.setattr(registry, "entry_points", lambda group: offered)
    registry.catalog.cache_clear()
    try:
        summary = cli.json("mine", PENGUINS, "--method", "guess")
    finally:
        registry.catalog.cache_clear()
    assert (summary["score"]["value"], list(summary["files"])) == (summary["score"]["baseline"], ["report", "recipe"])
    assert "Left out the plug-in bad" in caplog.text
