import re
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import httpx
import pytest

from orepan.workbench.server import opened


@dataclass
class Workbench:
    address: str  # with the token
    folder: Path
    client: httpx.Client

    def post(self, path, **form):
        """As a page would that was just loaded."""
        revision = re.search(r'"revision": (\d+)', self.client.get("/playground").text)[1]
        return self.client.post(path, data={"revision": revision} | form)

    def upload(self, name, text):
        return self.client.post("/files", params={"name": name}, content=text)

    def finished(self, number):
        for _ in range(2_400):
            if "HX-Refresh" in self.client.get(f"/runs/{number}/progress").headers:
                return self.client.get(f"/runs/{number}").text
            time.sleep(0.05)
        pytest.fail("the run did not end")


def connect(address, folder):
    client = httpx.Client(base_url=address.split("?")[0], follow_redirects=True, trust_env=False, timeout=120)
    client.get(address)
    return Workbench(address, folder, client)


@pytest.fixture
def serving():
    @contextmanager
    def serving(folder):
        with opened(folder, 0) as (server, listener, address):
            (thread := Thread(target=server.run, args=([listener],))).start()
            bench = connect(address, folder)
            try:
                yield bench
            finally:
                bench.client.close()
                server.should_exit = True
                thread.join()

    return serving


@pytest.fixture
def connecting():
    return connect


@pytest.fixture
def bench(serving, tmp_path):
    with serving(tmp_path / "project") as started:
        yield started


@pytest.fixture
def page(bench, browser):
    """A browser's page, which must log no error and ask no other host."""
    context, faults, requests = browser.new_context(viewport={"width": 1280, "height": 720}), [], []
    context.set_default_timeout(60_000)
    context.on("console", lambda message: faults.append(message.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("request", lambda request: requests.append(request.url))
    (page := context.new_page()).goto(bench.address)
    yield page
    context.close()
    # The browser itself reports a request that a test has cut off.
    assert [fault for fault in faults if "ERR_INTERNET_DISCONNECTED" not in fault] == []
    assert [url for url in requests if not url.startswith(str(bench.client.base_url))] == []
