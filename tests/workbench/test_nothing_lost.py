"""Each table has its own settings, each tab its own downloads, and whatever replaces work can be undone."""

import json
import re
import time
from dataclasses import replace
from threading import Event

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from starlette.requests import Request

import orepan
from orepan.workbench import server
from orepan.workbench.guard import Guard
from orepan.workbench.pages import lab
from orepan.workbench.state import State
from orepan.workbench.wording import reworded, sentence
from tests.workbench.browsing import add, choose, fetch, loaded, part, pick, press

pytestmark = pytest.mark.no_cover


def correct(page, **fields):
    page.get_by_text("Correct the reading", exact=True).click()
    for name, text in fields.items():
        page.fill(f"[name={name}]", text)
    press(page, "Read again")


def test_a_join_reads_the_other_table_with_its_own_settings(page, write, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "shops.xlsx") as sheets:
        pd.DataFrame({"shop": list("abcd"), "area": [1, 1, 1, 1], "n": 0}).to_excel(
            sheets, sheet_name="Old", index=False
        )
        pd.DataFrame({"shop": list("abcd"), "area": [-999, 20, 7, 40]}).to_excel(sheets, sheet_name="New", index=False)
    add(page, book)
    press(page, "Prepare", "link")
    press(page, "Apply")
    press(page, "Data", "link")
    pick(page, "file", "shops.xlsx · New")
    expect(page.locator(".current")).to_have_text("shops.xlsx · New")  # The step stayed with the other sheet.
    correct(page, missing="-999")

    rows = "".join(f"{'abcd'[n % 4]};{n % 9 + 1}.241,18;{'xy'[n % 3 > 0]}\n" for n in range(1, 40))
    add(page, write(f"shop;pay;y\n{rows}", "sales.csv"))
    correct(page, missing="7")
    page.get_by_role("checkbox", name="pay").uncheck()
    press(page, "Apply")
    press(page, "Prepare", "link")
    choose(page, "step", "join")
    page.select_option("[name='set.how']", "inner")
    page.locator("[data-upload]").set_input_files(write("shop,z\na,1\n", "third.csv"))
    expect(page.locator("[name='set.file'] option:checked")).to_have_text("third.csv")
    expect(page.locator("[name='set.how']")).to_have_value("inner")
    choose(page, "'set.file'", "shops.xlsx · New")
    expect(page.get_by_label("Key in the other table").first).to_have_value("shop")
    press(page, "Apply")
    expect(part(page, "chain")).not_to_contain_text("files/")

    table = pd.read_csv(fetch(page, "Download", tmp_path, "button"))
    assert table.groupby("shop")["area"].max().fillna(0).tolist() == [0, 20, 7, 40]
    assert table["pay"][0] == 2241.18


def test_each_tab_keeps_its_own_table_tree_and_drawing(page, tmp_path):
    press(page, "penguins")
    press(page, "Prepare", "link")
    (tree := page.context.new_page()).goto(page.url.replace("prepare", "lab"))
    loaded(tree)
    (other := page.context.new_page()).goto(page.url.replace("prepare", "data"))
    loaded(other)
    other.get_by_text("Another table").click()
    press(other, "weather")
    page.get_by_role("button", name="Last").click()
    expect(part(page, "rows")).to_contain_text("to 344 of 344")
    assert len(orepan.read_table(fetch(page, "Download", tmp_path, "button"))) == 344
    assert orepan.load(fetch(tree, "Download the tree", tmp_path)).target_name_ == "species"

    for tab, n_points in ((page, 1), (other, 2)):
        press(tab, "Playground", "link")
        tab.get_by_role("button", name="Clear").click()
        for _ in range(n_points):
            tab.locator("canvas").press("Space")
        tab.wait_for_function("() => !waiting.size && location.search")
    for tab, n_points in ((page, 1), (other, 2)):
        tab.reload()
        assert tab.evaluate("points.length") == n_points
        expect(tab.locator("#shape select option:checked")).to_have_text("your drawing")


def test_a_drawing_outlasts_a_shape_and_a_lost_connection(page, bench):
    press(page, "Playground", "link")
    page.get_by_role("button", name="Clear").click()
    page.wait_for_function("() => !waiting.size")
    page.context.set_offline(True)
    page.locator("canvas").press("Space")
    expect(page.get_by_role("alert")).to_contain_text("latest points are not saved")
    page.context.set_offline(False)
    page.wait_for_function("() => !waiting.size")
    assert len(json.loads((bench.folder / "playground.json").read_text())["points"]) == 1

    page.select_option("#shape select", "chessboard")
    expect(page.locator("#outcome")).to_contain_text("400 points")
    choose(page, "method", "backprop")
    page.wait_for_function("() => result.parts == 'weights' && result.held_out > 0.65 && !waiting.size")
    page.reload()
    expect(page.locator("#shape select")).to_have_value("chessboard")
    page.get_by_text("Earlier drawings: 1").click()
    with page.expect_navigation():
        part(page, "drawings").get_by_role("link").click()
    assert page.evaluate("points.length") == 1
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Undo", exact=True).click()
    assert page.evaluate("points.length") == 1


def test_edits_tables_and_runs_come_back_even_after_a_restart(serving, browser, tmp_path, write):
    rows = "".join(f"{'abc'[n % 3]},{n % 7},{'xy'[n % 7 > 2]}\n" for n in range(90))
    with serving(tmp_path / "project") as bench, browser.new_context() as context:
        (page := context.new_page()).goto(bench.address)
        add(page, write("\0", "broken.csv"))
        press(page, "Remove broken.csv")
        add(page, write(f"cut,n,y\n{rows}", "gems.csv"))
        press(page, "Tree lab", "link")
        expect(part(page, "rows-used")).to_contain_text("of 90 rows")
        expect(page.locator(".candidates .winner-row")).to_contain_text("in use as n <= 2")
        expect(page.locator(".candidates")).to_contain_text("Charge")
        press(page, "Force cut")
        expect(page.locator(".lab")).to_contain_text("cut = a")
        expect(page.locator(".history")).to_contain_text("force cut at the root")
        press(page, "Keep it as a run")
        expect(page.frame_locator("iframe").locator("[data-part=tree]")).to_contain_text("cut = a")
        assert "cut" in fetch(page, "sql", tmp_path).read_text()
        assert "y = x" in bench.post("/runs/1/try", **{"cell.0": "a", "cell.1": "1"}).text
        press(page, "Remove")
        press(page, "Tree lab", "link")
        press(page, "Grow anew")
        expect(page.locator(".lab")).not_to_contain_text("cut = a")

    with serving(tmp_path / "project") as bench, browser.new_context() as context:
        (page := context.new_page()).goto(bench.address)
        loaded(page)
        press(page, "Tree lab", "link")
        press(page, "Undo: grow anew, which dropped 1 edit")
        expect(page.locator(".lab")).to_contain_text("cut = a")
        press(page, "Undo: remove run 1")
        assert "c45 with 1 edit" in bench.client.get("/model").text
        press(page, "Redo")
        press(page, "Removed: 2", "link")
        press(page, "Bring back broken.csv")
        assert "broken.csv" in bench.client.get("/data").text
        bench.post("/data/remove", file=next(bench.folder.glob("files/*/gems.csv")).relative_to(bench.folder))
        bench.post("/removed/empty")
        assert sorted(path.name for path in bench.folder.glob("[fr]*/*/*")) == ["broken.csv"]


def test_wide_tables_are_searched_and_long_work_is_cancelled(page, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 320)).round(2)).add_prefix("c")
    table.assign(y=np.where(table["c319"] > 0, "a", "b")).to_parquet(path := tmp_path / "wide.parquet")
    add(page, path)
    expect(part(page, "rows")).to_contain_text("Columns 1 to 50 of 321")
    for list_of_columns in (part(page, "rows"), page.locator("#cards"), part(page, "roles")):
        list_of_columns.get_by_label("Find a column").press_sequentially("c319")
        expect(list_of_columns.get_by_text("c319", exact=True)).to_be_visible()
        expect(list_of_columns.get_by_text("c0", exact=True)).to_be_hidden()
    pick(page, "target", "")
    expect(page.get_by_role("link", name="Find clusters")).to_be_visible()
    press(page, "Undo: change the question")

    press(page, "Prepare", "link")
    choose(page, "step", "search-columns")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("You cancelled it")
    page.reload()
    expect(page.get_by_text("No steps yet")).to_be_visible()


def test_a_slow_page_shows_its_progress_and_its_work_stops_when_cancelled(page, monkeypatch):
    press(page, "penguins")
    stopped = Event()

    def endless(*question):
        try:
            while True:
                time.sleep(0.01)
        finally:
            stopped.set()

    with monkeypatch.context() as patched:
        patched.setattr(lab, "_seen", endless)
        page.get_by_role("link", name="Tree lab").click()
        expect(part(page, "waiting")).to_contain_text("Growing the tree")
        part(page, "waiting").get_by_role("button", name="Cancel").click()
        expect(part(page, "problem")).to_contain_text("You cancelled it")
        assert stopped.wait(30)
    press(page, "Try again", "link")
    expect(part(page, "node")).to_contain_text("All rows")


def test_no_route_answers_a_stranger(bench):
    routes = [route for screen in server.SCREENS for route in screen.router.routes]
    assert len(routes) > 40
    with httpx.Client(base_url=bench.client.base_url, trust_env=False) as without_token:
        for route in routes:
            (method,) = route.methods
            path = re.sub(r"{\w+}", "1", route.path)
            assert without_token.request(method, path).status_code == 403
            assert bench.client.request(method, path, headers={"Origin": "http://localhost:1"}).status_code == 403


def test_every_change_is_undone_and_redone_in_order():
    states = [State(table="a")]
    for number, table in enumerate("aba"):
        before = replace(states[-1], table=table)
        states.append(before.with_work(steps=[*before.work.steps, str(number)]).after(before, "a step"))
    state = states[-1]
    for earlier in reversed(states[:-1]):
        state = state.undone()
        assert [state.work_of(table) for table in "ab"] == [earlier.work_of(table) for table in "ab"]
    without_run = replace(states[-1], removed=["runs/0001"]).after(states[-1], "remove a run")
    assert replace(without_run, table="b").undone().table == "b"
    assert state.redone().redone().redone().works == states[-1].works


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Name it with --positive.", "Name it with “Positive class”. That is under Decide."),
        ("Try --method c45, cart or id3.", "Try the method c45, cart or id3."),
        ("/home/a b/project/files/0123456789ab/t.csv: it is empty.", "t.csv: it is empty."),
        ("--keep takes a share.", "“Keep” takes a share. That is on the Model page."),
        ("It is SQL, not KMeans.", "It is SQL, not kmeans."),
        ("KNNClassifier has no formula.", "knn has no formula."),
    ],
)
def test_messages_speak_of_the_screens(said, shown):
    assert sentence(said).lower() == shown.lower()


def test_a_report_is_reworded_in_its_text_alone():
    page = "<style>a { color: var(--use) }</style><p title='(--use)'>&lt;b&gt; is set aside (--use).</p>"
    assert reworded(page) == page.replace(" (--use).", ".")


@pytest.mark.parametrize(("port", "status"), [(80, 303), (8000, 403)])
def test_only_port_80_may_be_left_out_of_the_host(port, status):
    scope = {
        "type": "http",
        "method": "GET",
        "path": "/",
        "query_string": b"token=t",
        "headers": [(b"host", b"localhost")],
    }
    assert Guard(None, port, "t")._intercept(Request(scope)).status_code == status
