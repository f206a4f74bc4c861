"""The workbench

From a request to its whole answer, over the loopback interface.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from functools import partial

import httpx
import numpy as np

from benchmarks.common import DATA, print_header, print_row

PAGES = ("/data", "/data/rows?page=3000", "/prepare", "/model", "/runs/1", "/lab", "/playground")
PLAYED = [
    ("", "knn"),
    ("", "compact"),
    ("", "lvq"),
    ("", "game"),
    ("cnn", "knn"),
    ("drop3", "knn"),
    ("summarize", "knn"),
    ("distill", "knn"),
]


def milliseconds(ask: partial[httpx.Response], times: int) -> list[str]:
    """The first, and then the median and the longest."""
    taken = []
    for _ in range(times + 1):
        start = time.perf_counter()
        ask().raise_for_status()
        taken.append(1000 * (time.perf_counter() - start))
    return [f"{value:,.0f}" for value in (taken[0], np.median(taken[1:]), max(taken[1:]))]


def measure(client: httpx.Client) -> None:
    points = json.dumps(client.get("/playground/shape?name=whirl&points=1000&noise=0.05").json())
    time.sleep(5)
    print_header("playground, 1,000 points", "first, ms", "median", "longest")
    for reducer, method in PLAYED:
        form = {"points": points, "reducer": reducer, "method": method}
        print_row(
            " > ".join(filter(None, (reducer, method))),
            *milliseconds(partial(client.post, "/playground/update", data=form), 5),
        )

    client.post("/files?name=covertype.parquet", content=(DATA / "data" / "covertype-sample.parquet").read_bytes())
    client.post(
        "/model/mine",
        data={"method": "game", "revision": re.findall(r'"revision": (\d+)', client.get("/playground").text)[0]},
    )
    time.sleep(5)
    print()
    print_header("covertype-sample, while GAME runs", "first, ms", "median", "longest")
    for page in PAGES:
        print_row(f"`{page}`", *milliseconds(partial(client.get, page), 10))
    if "Cancel" not in client.get("/runs/1").text:
        raise RuntimeError("GAME ended before the pages were measured.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "orepan", "serve", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[-1]
                with httpx.Client(base_url=address.split("?")[0], trust_env=False, timeout=120) as client:
                    client.get(address)
                    measure(client)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
