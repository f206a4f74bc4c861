import pytest

import orepan
from orepan.datasets import load_penguins

PARTS = {
    "game": ["formula", "diagram", "responses", "importance"],
    "gmdh": ["formula", "diagram", "responses", "importance"],
    "combi": ["formula", "responses", "importance"],
    "lvq": ["prototypes"],
    "grlvq": ["prototypes", "rules", "importance"],
    "som": ["map"],
    "rbf": ["responses", "importance"],
    "backprop": ["responses", "importance", "learning"],
}


@pytest.fixture
def penguins(cli):
    table = load_penguins().rename(columns={"bill_length_mm": "R&D <b>$5^$", "island": "_</script>"})
    table["species"] = table["species"].cat.rename_categories({"Gentoo": "<img src=x>$\\"})
    orepan.write_table(table, "penguins.csv")
    return "penguins.csv"


@pytest.mark.parametrize("method", PARTS)
def test_mine_predict_and_the_report(cli, penguins, visit, method):
    few = ["--set", "n_models=2"] if method == "game" else []
    assert "Accuracy 9" in cli("mine", penguins, "-m", method, "-o", "out", *few).replace("100.", "9")
    page = visit("out/report.html")
    assert [part for part in PARTS[method] if not page.locator(f"[data-part={part}]").count()] == []
    assert "R&D <b>$5^$" in page.inner_text("main")
    assert not page.locator("b, img").count()
    added = cli.json("predict", "out/model.orepan", penguins)["added"]
    assert list(added) == ["prediction", "confidence", "credibility"][: 2 + (method == "game")]


def test_a_formula_for_numbers_is_shown_and_exported(cli, penguins):
    shown = cli("mine", penguins, "-m", "combi", "-t", "body_mass_g", "-o", "out")
    formula = cli("export", "out/model.orepan")
    assert formula.strip() == orepan.load("out/model.orepan").formula()
    assert formula.splitlines()[-1] in shown
    assert '"upper"' in cli("export", "out/model.orepan", "--to", "sql")


def test_settings_that_are_lists(cli, penguins):
    found = cli.json("mine", penguins, "-m", "backprop", "--set", "hidden_layer_sizes=4, 3", "--set", "n_epochs=3")
    assert found["network"]["layers"][1:] == [4, 3, 3]


@pytest.mark.parametrize("learner", ["lvq", "rbf", "gmdh"])
def test_reduce_for_a_network(cli, penguins, learner):
    cli("reduce", penguins, "--for", learner, "-m", "summarize", "--keep", "20%", "--model", "small.orepan")
    table = orepan.read_table(penguins)
    assert orepan.load("small.orepan").score(table, table["species"]) > 0.9
