from pathlib import Path

import pytest

import orepan
from orepan.catalog import registry
from orepan.datasets import PENGUINS, load_weather, make_chessboard
from tests.conftest import need


@pytest.mark.parametrize(
    "method", ["id3", "rules", "forest", "c45 --set missing=branch", "hellinger --set least_saving=2"]
)
def test_every_command_takes_every_method(cli, method, visit):
    need(method.split()[0] in registry.methods(), "the example plug-in: pip install -e examples/orepan-hellinger")
    assert cli.json("mine", PENGUINS, "-o", ".", "--method", *method.split())["score"]["value"] > 0.93
    assert visit("report.html").locator("[data-part=overfitting] svg").count() == (method not in ("rules", "forest"))
    assert cli.json("predict", "model.orepan", PENGUINS)["rows"] == 344
    assert "The answer is Gentoo" in cli("explain", "model.orepan", PENGUINS, "--row", 200)
    cli("export", "model.orepan", "-o", "scorer.py")
    assert "def predict(row)" in Path("scorer.py").read_text()
    assert (
        cli.json("reduce", PENGUINS, "--method", "enn", "--for", method.split()[0])["scores"]["reduced"]["value"] > 0.9
    )
    assert method.split()[0] in cli("methods")
    if method not in ("rules", "forest"):
        assert "1. Test " in cli("trace", PENGUINS, "--method", *method.split())


def test_the_trace_page_works_by_keyboard(cli, visit):
    orepan.write_table(load_weather().rename(columns={"windy": "</script><b>"}), "w.arff")
    text = cli("trace", "w.arff", "--method", "c45", "-o", "t.html")
    assert "outlook 0.694 0.247 1.577 0.156" in " ".join(text.split())
    page = visit("t.html")
    step, nodes = page.locator("[data-part=step]:visible"), page.locator(".outline li:visible")
    assert (step.locator("h2").inner_text(), nodes.count()) == ("Test outlook", 4)
    assert "</script><b>" in step.inner_text()
    page.keyboard.press("ArrowRight")
    assert (step.locator("h2").inner_text(), nodes.count()) == ("Test humidity", 6)
    page.keyboard.press("End")
    assert "estimated errors as a leaf" in step.inner_text()
    page.keyboard.press("Home")
    page.keyboard.press("p")
    page.locator("[data-part=step]:visible", has_text="Step 3 of").wait_for()
    page.get_by_role("button", name="Pause").press("Enter")
    page.get_by_role("button", name="Back").press("Enter")
    assert "Step 2 of" in step.inner_text()


def test_the_last_step_shows_the_pruned_tree(cli, visit, shared):
    summary = cli.json("trace", shared / "data/heart-statlog.arff", "--method", "c45", "-o", "t.html")
    assert "raise" in {step["action"] for step in summary["steps"]}
    page = visit("t.html")
    page.keyboard.press("End")
    assert page.locator(".outline li:visible").count() == len(summary["tree"]["nodes"])


def test_a_large_trace_stays_small(cli, visit):
    orepan.write_table(make_chessboard(20_000, noise=0.2), "t.csv")
    assert "more steps" in cli("trace", "t.csv", "--method", "cart", "-o", "out")
    assert Path("out/trace.html").stat().st_size < 2_000_000
    assert "leaves out" in visit("out/trace.html").inner_text("header")


def test_edit(cli):
    summary = cli.json(
        "edit", PENGUINS, "--at", "0:island = Dream,Torgersen", "--at", "2:year <= 2008", "--at", "1:cut", "-o", "m"
    )
    assert summary["lines"][0].startswith("[1] island in {Dream, Torgersen}: Adelie")
    assert (summary["score"]["rows"], summary["score"]["value"]) == (86, summary["history"][-1]["score"])
    assert "year <= 2008" in cli("export", "m")


def test_refusals(cli):
    cli("mine", PENGUINS, "-o", ".")
    assert "from 1 to 344" in cli.refuses("explain", "model.orepan", PENGUINS, "--row", 0)
    assert "does not grow one tree" in cli.refuses("trace", PENGUINS, "--method", "forest")
    assert "An edit is like" in cli.refuses("edit", PENGUINS, "--at", "root")
    assert "Did you mean 'postgres'" in cli.refuses("export", "model.orepan", "--to", "sql", "--dialect", "postgre")
    assert "never overwritten" in cli.refuses("export", "model.orepan", "--to", "sql", "-o", "model.orepan")


@pytest.mark.parametrize(
    "test", ["town = Paris, TX", 'town not in {"Paris, TX", Brno}', "town != Paris, TX", "age > 30"]
)
def test_edits_are_written_as_the_tree_prints_them(cli, write, test):
    table = write("town;age;y\n" + "Paris, TX;20;a\nBrno;40;b\nCheb;35;b\n" * 8)
    assert cli.json("edit", table, "--at", "0:cut", "--at", f"0:{test}")["score"]["value"] == 1
