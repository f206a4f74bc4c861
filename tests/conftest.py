import json
import os
import shutil
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from numba.core import event
from typer.testing import CliRunner

from orepan.cli import app
from tests.schemas import check_result

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("OREPAN_DATA") or Path(__file__).parents[2] / "shared").absolute()


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    need((DATA / "reference").is_dir(), "the public tables: set OREPAN_DATA")
    return DATA


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return tmp_path / name

    return write


class Commands:
    """Runs `orepan`, and checks the exit code."""

    def _run(self, arguments, code):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def __call__(self, *arguments):
        return self._run(arguments, 0).stdout

    def json(self, *arguments):
        """The result, once it is known to fit its command's schema."""
        result = json.loads(self(*arguments, "--json"), parse_constant=pytest.fail)
        check_result(result)
        return result

    def mine(self, table, *options, default=False):
        """The summary of a frame, which is written to t.csv. The results go to the folder `out`.

        It fits only the tree, unless asked for the `default` of three models.
        """
        if not (default or {"-m", "--method"} & set(options)):
            options = (*options, "-m", "compact")
        table.to_csv("t.csv", index=False)
        return self.json("mine", "t.csv", "-o", "out", *options)

    def refuses(self, *arguments):
        """The message, once it is known to be short and to leave the folder as it was."""
        before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
        message = self._run(arguments, 2).stderr
        assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before
        assert len(message.splitlines()) <= 2
        return message


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Commands()


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(path, "Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a page, which must log no error and ask for nothing but itself."""
    page, faults, requests, opened = browser.new_page(viewport={"width": 1200, "height": 800}), [], [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def visit(path):
        opened.append(Path(path).absolute().as_uri())
        page.goto(opened[-1])
        return page

    yield visit
    page.close()
    assert (faults, requests) == ([], opened)


class Untraced(event.Listener):
    """Numba's compiler is Python too, and takes far longer while coverage traces it."""

    paused = threading.local()

    def on_start(self, started):
        self.paused.__dict__.setdefault("tracers", []).append(sys.gettrace())
        sys.settrace(None)

    def on_end(self, ended):
        sys.settrace(self.paused.tracers.pop())


event.register("numba:compile", Untraced())
