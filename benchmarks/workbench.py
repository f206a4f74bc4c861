"""The workbench

From a request to its whole answer, over the loopback interface, in milliseconds. A page that is not ready within 120 ms
answers with its progress and a Cancel button, and *ready* is when its content came. Pages are visited
a second apart. The playground shows its progress after as long. Its times are for two fits, of which one is for
the score on unseen points.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import httpx
import numpy as np

from benchmarks.common import DATA, print_header, print_row
from orepan.workbench.forms import learner_offers

RUN_PAGES = ("/runs/1", "/runs/1/decide", "/runs/1/segments", "/runs/1/card")
PAGES = ("/data", "/data/rows?page=3000", "/prepare", "/model", "/lab", "/playground")
REDUCERS = ("cnn", "drop3", "summarize", "distill")
AS_BROWSER = {"Sec-Fetch-Dest": "document"}


def timed(ask: Callable[[], httpx.Response]) -> float:
    start = time.perf_counter()
    ask().raise_for_status()
    return 1000 * (time.perf_counter() - start)


def median_and_longest(ask: Callable[[], httpx.Response], times: int) -> list[str]:
    taken = [timed(ask) for _ in range(times)]
    return [f"{np.median(taken):,.0f}", f"{max(taken):,.0f}"]


def visit(client: httpx.Client, page: str) -> None:
    get = partial(client.get, page, headers=AS_BROWSER)
    start = time.perf_counter()
    text = get().text
    answered = time.perf_counter()
    if task := re.search(r'hx-get="(/tasks/\w+)"', text):
        client.get(task[1])
        get()
    first = [f"{1000 * (moment - start):,.0f}" for moment in (answered, time.perf_counter())]
    print_row(f"`{page}`", *first, *median_and_longest(get, 10))


def revision(client: httpx.Client) -> str:
    return re.findall(r'"revision": (\d+)', client.get("/playground").text)[0]


def start(client: httpx.Client, method: str) -> None:
    client.post("/model/mine", data={"method": method, "revision": revision(client)})


def measure_pages(client: httpx.Client) -> None:
    client.post("/files?name=covertype.parquet", content=(DATA / "data" / "covertype-sample.parquet").read_bytes())
    print_header("covertype-sample", "first answer", "first ready", "later, median", "longest")
    for page in PAGES:
        visit(client, page)
        time.sleep(1)
    start(client, "compact")
    while "HX-Refresh" not in client.get("/runs/1/progress").headers:
        time.sleep(0.5)
    start(client, "game")  # The rest is measured while it runs.
    time.sleep(5)
    for page in RUN_PAGES:
        visit(client, page)
    cutoffs = iter(range(5, 95))

    def move() -> httpx.Response:
        return client.get(f"/runs/1/outcome?cutoff={next(cutoffs)}")

    print_row("moving the cut-off", *[f"{timed(move):,.0f}"] * 2, *median_and_longest(move, 40))
    if "Cancel" not in client.get("/runs/2").text:
        raise RuntimeError("GAME ended before the pages were measured.")
    client.post("/runs/2/cancel")


def measure_playground(client: httpx.Client) -> None:
    points = json.dumps(client.get("/playground/shape?name=whirl&points=400&noise=0.05").json())
    print_header("playground, 400 points", "first", "later, median", "longest")
    played = [("", method) for method in learner_offers(regression=False)] + [(name, "knn") for name in REDUCERS]
    for reducer, method in played:
        fit = partial(client.post, "/playground/update", data={"points": points, "reducer": reducer, "method": method})
        print_row(" > ".join(filter(None, (reducer, method))), f"{timed(fit):,.0f}", *median_and_longest(fit, 3))


@contextmanager
def serving() -> Iterator[httpx.Client]:
    """A client of a new workbench, on an empty project."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "orepan", "serve", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[-1]
                with httpx.Client(base_url=address.split("?")[0], trust_env=False, timeout=120) as client:
                    client.get(address)
                    time.sleep(5)  # as long as it takes to choose a file
                    yield client
            finally:
                server.terminate()


def main() -> None:
    with serving() as client:
        measure_pages(client)
        print()
        measure_playground(client)


if __name__ == "__main__":
    main()
