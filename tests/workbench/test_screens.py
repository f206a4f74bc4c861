"""Each screen, in a browser."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import orepan
from orepan.datasets import PENGUINS, load_penguins
from tests.workbench.browsing import add, choose, fetch, pick, press

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def hostile(tmp_path):
    table = load_penguins().rename(columns={"bill_length_mm": f'R&D "5", {HOSTILE}'})
    table["species"] = table["species"].cat.rename_categories({"Gentoo": HOSTILE})
    table["island"] = table["island"].cat.rename_categories({"Dream": "=1+1</td></script>"})
    orepan.write_table(table, path := tmp_path / "<b>birds.xlsx")
    return path


def test_screens_without_a_table_say_so(page):
    for screen in ("Prepare", "Model", "Tree lab"):
        press(page, screen, "link")
        expect(page.get_by_role("heading")).to_have_text("No table yet")


def test_data(page, shared, write):
    add(page, shared / "inputs/semicolon-cp1250.csv")
    expect(page.locator("[data-part=notes]")).to_contain_text("Plzeň")
    add(page, shared / "data/glass.arff")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("[data-part=rows]")).to_contain_text("Rows 16 to 30 of 214")

    add(page, write("day,n,kind\n" + "".join(f"0{k % 9 + 1}/02/2024,{k % 4},{'ab'[k % 2]}\n" for k in range(20))))
    expect(page.locator("[data-part=problem]")).to_contain_text("the day or the month first")
    page.select_option("[name=date_order]", "dmy")
    press(page, "Read again")
    expect(page.locator("[data-part=rows]")).to_contain_text("2024-02-03")

    page.get_by_label("Type of kind").select_option("numeric")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("should hold numbers")
    page.get_by_label("Type of kind").select_option("nominal")
    page.get_by_label("Type of n", exact=True).select_option("nominal")
    page.get_by_role("checkbox", name="day").uncheck()
    press(page, "Apply")
    pick(page, "target", "n")
    expect(page.locator("[data-part=columns]")).to_contain_text("nominal, target")
    expect(page.locator("[data-part=columns]")).to_contain_text("you asked for that")


def test_prepare(page, hostile, tmp_path):
    add(page, hostile)
    press(page, "Prepare", "link")
    press(page, "Apply")
    expect(page.locator("[data-part=chain]")).to_contain_text("Filled 19 cells")
    choose(page, "step", "discretize")
    page.get_by_role("checkbox", name="R&D").check()
    page.fill("[name='set.bins']", "one")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("must be a whole number")
    page.fill("[name='set.bins']", "3")
    press(page, "Apply")
    expect(page.locator("[data-part=difference] article")).to_have_count(2)
    choose(page, "step", "drop3")
    press(page, "Apply")
    expect(page.locator("[data-part=rows]")).to_contain_text("orepan_weight")
    press(page, "Take off")
    page.select_option("[name=format]", "parquet")
    table = orepan.read_table(fetch(page, "Download", tmp_path, "button"))
    assert (len(table), table.iloc[:, 1].nunique(), table.isna().sum().sum()) == (344, 3, 0)
    assert not page.locator("main img, main b").count()
    press(page, "Use it as a new table")
    expect(page.get_by_role("heading", level=1)).to_contain_text("prepared.parquet")


def test_model(page, hostile, tmp_path, bench):
    add(page, hostile)
    bench.post("/prepare/steps", step="balance")
    press(page, "Model", "link")
    choose(page, "method", "c45")
    page.fill("[name='set.confidence']", "0.1")
    press(page, "Run")
    report = page.frame_locator("iframe")
    expect(report.locator("[data-part=steps]")).to_contain_text("balance")
    expect(report.locator("[data-part=score]")).to_contain_text("on 344 rows")

    page.get_by_text("Try a row").click()
    page.get_by_label("flipper_length_mm").fill("225")
    page.get_by_label("island").select_option("Biscoe")
    expect(page.locator("#answer")).to_contain_text(f"species = {HOSTILE}")
    expect(page.locator("#answer pre")).to_contain_text("flipper_length_mm >")
    assert not page.locator("main img").count()

    (away := tmp_path / "away").mkdir()
    model, sql, script = (fetch(page, name, away) for name in ("model", "sql", "code to repeat it"))
    assert "SELECT" in sql.read_text()
    subprocess.run([sys.executable, script], cwd=away, check=True, capture_output=True)
    fetch(page, "_b_birds.xlsx", away)
    subprocess.run([sys.executable, "-m", "orepan", "run", fetch(page, "recipe", away)], cwd=away, check=True)
    assert [path.read_bytes() for path in away.glob("orepan-out/*/model.orepan")] == [model.read_bytes()] * 2

    add(page, hostile)
    expect(page.locator("[data-part=result]")).to_contain_text("344 rows scored")
    assert "prediction" in orepan.read_table(fetch(page, "Download the predictions", away))


def test_cluster_compare_and_side_by_side(page):
    press(page, "penguins")
    for task, heading in (("Cluster", "clusters in penguins.csv"), ("Compare", "5 candidates")):
        press(page, "Model", "link")
        press(page, task, "link")
        if task == "Compare":
            page.select_option("[name=repeats]", "1")
        press(page, "Run")
        expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text(heading)
    press(page, "All runs", "link")
    for number in (1, 2):
        page.get_by_label(f"Tick run {number}").check()
    press(page, "Show the ticked side by side")
    expect(page.locator("iframe")).to_have_count(2)


def test_cancel_stops_a_long_run_at_once(page, shared):
    add(page, shared / "data/covertype-sample.parquet")
    press(page, "Model", "link")
    choose(page, "method", "game")
    press(page, "Run")
    expect(page.locator("#progress")).to_contain_text("Fitting")
    press(page, "Cancel")
    expect(page.locator("[data-part=problem]")).to_have_text("You cancelled it.")


def test_tree_lab(page, hostile, tmp_path):
    add(page, hostile)
    press(page, "Tree lab", "link")
    score = page.locator("[data-part=standing] strong")
    learned = score.inner_text()
    press(page, "Cut to a leaf")
    assert float(score.inner_text()[:-1]) < 50
    press(page, "Regrow")
    expect(score).to_have_text(learned)
    press(page, "Force island")
    page.locator(".lab .card", has_text="island = Biscoe").first.click()
    expect(page.locator("[data-part=node] h2").first).to_contain_text("island = Biscoe")
    expect(page.locator("[data-part=node] .cells td:nth-child(3)")).to_have_text(["Biscoe"] * 8)
    page.get_by_label("Your own test").fill("body_mass_g <= 4300")
    press(page, "Force this test")
    assert "body_mass_g <= 4300" in orepan.load(fetch(page, "Download the tree", tmp_path)).to_text()
    press(page, "Take off the last edit")
    expect(page.locator(".lab")).not_to_contain_text("4300")
    assert not page.locator("main img").count()

    press(page, "Watch it grow", "link")
    replay = page.frame_locator("iframe")
    replay.get_by_role("button", name="Last").click()
    expect(replay.locator("[data-part=step]:visible")).to_contain_text("pruning")


def test_playground(page):
    press(page, "Playground", "link")
    outcome, picture = page.locator("#outcome"), "document.querySelector('canvas').toDataURL()"
    expect(outcome).to_contain_text("400 points. The classifier gets 100.0% of them right")
    expect(outcome).not_to_contain_text("100.0% of those")
    before = page.evaluate(picture)
    page.locator("[data-name='method.n_neighbors']").press("End")
    expect(outcome).not_to_contain_text("gets 100.0% of them")
    assert page.evaluate(picture) != before
    choose(page, "reducer", "summarize")
    expect(outcome).to_contain_text("40 of 400 points kept")
    page.locator("[data-name='reducer.keep']").press("ArrowRight")
    expect(outcome).to_contain_text("60 of 400 points kept")

    choose(page, "reducer", "")
    page.get_by_role("button", name="Clear").click()
    expect(outcome).to_contain_text("two classes or more")
    page.locator("canvas").click(position={"x": 100, "y": 100})
    page.locator(".brushes .c2").click()
    page.locator("canvas").press("Space")
    expect(outcome).to_contain_text("2 points")
    page.wait_for_function("() => !waiting.size")
    page.reload()
    expect(outcome).to_contain_text("2 points")


def test_a_stale_tab_changes_nothing(page):
    add(page, Path(PENGUINS))
    press(page, "Prepare", "link")
    (other := page.context.new_page()).goto(page.url)
    press(page, "Apply")
    other.get_by_role("button", name="Apply").click()
    expect(other.get_by_role("alert")).to_contain_text("another tab")
    other.reload()
    expect(other.locator("[data-part=chain] li")).to_have_count(1)
