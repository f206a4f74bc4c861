from orepan.datasets import PENGUINS


def test_the_tree_folds_zooms_and_pans(cli, visit):
    cli("mine", PENGUINS, "-o", ".")
    page = visit("report.html")
    parts = [part.get_attribute("data-part") for part in page.locator("[data-part]").all()]
    assert [part for part in parts if part in ("findings", "tree", "rules", "confusion", "importance", "reading")] == [
        "findings", "tree", "rules", "confusion", "importance", "reading",
    ]  # fmt: skip
    leaves, root = page.locator(".leaf:visible"), page.locator("[data-node='0'] > details > summary")
    assert leaves.count() == page.locator("[data-part=rules] tbody tr").count() > 2
    root.press("Enter")
    assert leaves.count() == 0
    root.click()
    before = root.bounding_box()
    for _ in range(4):
        page.get_by_label("Zoom in").click()
    assert root.bounding_box()["width"] > 2 * before["width"]

    view = page.locator(".view")
    view.hover()
    box, left = view.bounding_box(), view.evaluate("view => view.scrollLeft")
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 - 100, box["y"] + box["height"] / 2, steps=5)
    page.mouse.up()
    assert view.evaluate("view => view.scrollLeft") > left + 50


def test_text_stays_text(cli, visit, write):
    rows = "O'Neil,</script><img src=x onerror=alert(1)>\n{{ 7 * 7 }},=1+1\n" * 9
    cli("mine", write("R&D <5,<b>y\n" + rows, "<i>.csv"), "-o", ".")
    page = visit("report.html")
    text = page.inner_text("main")
    assert all(part in text for part in ("R&D <5 = O'Neil", "</script><img src=x", "{{ 7 * 7 }}", "<b>y", "<i>.csv"))
    assert page.locator("img, b").count() == 0


def test_a_large_tree_gives_a_small_page(cli, visit, shared, tmp_path):
    cli("mine", shared / "data/letter.parquet", "--method", "cart", "-o", ".")
    assert (tmp_path / "report.html").stat().st_size < 2_000_000
    assert 3 <= visit("report.html").locator(".card:visible").count() < 40
