"""From a question to a decision, in a browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import orepan
from tests.workbench.browsing import add, fetch, loaded, part, press

pytestmark = pytest.mark.no_cover


def visits(seed):
    """Several rows for each customer, a rare class, a price, and a column that is filled in afterwards."""
    random = np.random.default_rng(seed)
    age = random.integers(18, 80, 200).repeat(3)
    calls = random.poisson(2, 600)
    left = random.random(600) < np.where((calls > 3) | (age > 70), 0.55, 0.04)
    return pd.DataFrame(
        {
            "customer_id": np.char.add("C", np.arange(200).repeat(3).astype(str)),
            "age": age,
            "calls": calls,
            "left": np.where(left, "yes", "no"),
            "closed": np.where(left, "closed", "open"),
            "price": (1000 + 3 * age + 20 * calls + random.normal(size=600)).round(2),
        }
    )


def flagged(page):
    return int(part(page, "outcome").locator("strong").first.inner_text())


def test_from_the_question_to_the_rows_most_at_risk(page, tmp_path, bench):
    visits(0).to_csv(path := tmp_path / "visits.csv", index=False)
    add(page, path)
    with page.expect_navigation():
        for _ in range(2):
            page.locator("[name=target]").press("ArrowUp")
    loaded(page)
    expect(page.locator("[name=target]")).to_be_focused()
    expect(page.locator("[name=target]")).to_have_value("left")
    expect(part(page, "guesses")).to_contain_text("Rows with one 'customer_id' belong together")
    expect(part(page, "guesses")).to_contain_text("Set aside as a leak")
    press(page, "Use closed")
    press(page, "Set closed aside")
    with page.expect_navigation():
        page.get_by_role("button", name="Get the first sheet").dblclick()
    report = page.frame_locator("iframe")
    expect(report.locator("[data-part=first-sheet]")).to_contain_text("left is yes")
    expect(report.locator("main")).not_to_contain_text("--")
    assert [folder.name for folder in bench.folder.glob("runs/*")] == ["0001"]

    press(page, "Side by side", "link")
    expect(page.frame_locator("iframe").locator("[data-part=rivals] > section")).to_have_count(3)
    press(page, "Segments", "link")
    second = part(page, "segments").locator("tr").nth(2)
    n_rows = second.locator("td").nth(1).inner_text()
    press(page, second.get_by_role("link").inner_text(), "link")
    expect(part(page, "rows")).to_contain_text(f"of {n_rows}")

    press(page, "Scorecard", "link")
    before = part(page, "total").inner_text()
    page.get_by_label("calls").fill("7")
    expect(part(page, "total")).not_to_have_text(before, use_inner_text=True)
    earned = [
        float(cell.replace("\N{MINUS SIGN}", "-")) for cell in page.locator(".earned td:last-child").all_inner_texts()
    ]
    expect(part(page, "total")).to_contain_text(f"{abs(sum(earned)):g} so")

    press(page, "Decide", "link")
    at_one_half = flagged(page)
    page.get_by_label("A miss costs").fill("49")
    expect(part(page, "outcome")).to_contain_text("100% of all “yes”", use_inner_text=True)
    assert flagged(page) > at_one_half
    page.locator("#slider").fill("20")
    expect(part(page, "outcome")).not_to_contain_text("100% of all “yes”", use_inner_text=True)
    expect(part(page, "rows")).to_contain_text(f"of {flagged(page)}")
    press(page, "Save it into the model")
    expect(page.get_by_role("heading", level=1)).to_contain_text("flagging yes from 20%")
    model = orepan.load(fetch(page, "model", tmp_path))
    assert 'name="cost" value="49"' in bench.client.get("/runs/2/decide").text
    new = visits(1)
    assert np.array_equal(model.predict(new) == "yes", model.predict_proba(new)[:, 1] >= 0.2)

    with pd.ExcelWriter(book := tmp_path / "new.xlsx") as sheets:
        new[:50].to_excel(sheets, sheet_name="Old", index=False)
        new.to_excel(sheets, sheet_name="New", index=False)
    page.get_by_label("Only the rows most at risk").fill("10%")
    add(page, book)
    page.select_option("[name=table]", "new.xlsx · New")
    press(page, "Score")
    top = pd.read_csv(fetch(page, "Download the predictions", tmp_path))
    assert len(top) == 60
    assert top["probability"].is_monotonic_decreasing


def test_a_price_on_a_card_and_a_reduction(page, tmp_path, bench):
    visits(0).assign(age=lambda table: table["age"].mask(table.index % 50 == 0)).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    add(page, path)
    for step in ("scale", "fill"):
        bench.post("/prepare/steps", step=step)
    bench.post("/model/mine", method="scorecard")
    bench.post("/model/reduce", **{"for": "cart", "keep": "60", "reducer": "randomsample"})
    bench.finished(1)
    page.goto(page.url.replace("data", "runs/1/card"))
    loaded(page)
    page.get_by_label("calls").fill("5")
    page.get_by_label("age").fill("40")
    expect(part(page, "total")).to_contain_text("price = 12")
    expect(part(page, "total")).to_contain_text("90% prediction interval")
    expect(part(page, "no-export")).to_contain_text("step")
    answer = bench.post("/runs/1/try", **{"cell.1": "5"}).text
    assert "it is 5]" in answer
    assert "it is missing, and was filled with" in answer

    bench.finished(2)
    press(page, "Model", "link")
    expect(part(page, "runs")).to_contain_text("t.csv, for price \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} scale")
    press(page, "2. reduce to 60 for cart by randomsample", "link")
    expect(page.frame_locator("iframe").locator(".chart").first).to_be_visible()
    assert len(orepan.read_table(fetch(page, "table", tmp_path))) == 60
