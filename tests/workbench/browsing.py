"""What a user does in a browser."""

from playwright.sync_api import expect

expect.set_options(timeout=40_000)


def loaded(page):
    """Wait until no work stands in for the page."""
    page.wait_for_selector("main > :not([data-part=waiting])", state="attached")
    page.wait_for_load_state()


def press(page, name, role="button"):
    """And wait for the next page."""
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()
    loaded(page)


def add(page, path):
    with page.expect_navigation():
        page.locator("[data-upload]").first.set_input_files(path)
    loaded(page)


def choose(page, name, value):
    """And wait for its form."""
    page.evaluate(
        "document.addEventListener('htmx:afterSettle', () => (window.settled = true)); window.settled = false"
    )
    page.select_option(f"select[name={name}]", value)
    while not page.evaluate("window.settled"):
        page.wait_for_timeout(20)


def fetch(page, name, folder, role="link"):
    with page.expect_download() as started:
        page.get_by_role(role, name=name, exact=True).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def pick(page, name, value):
    """In a list whose change leads to the next page."""
    with page.expect_navigation():
        page.select_option(f"select[name={name}]", value)
    loaded(page)


def part(page, name):
    return page.locator(f"[data-part={name}]")
