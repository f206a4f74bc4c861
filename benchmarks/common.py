"""What the benchmarks share: their tables, a timer, and a printer."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import orepan

UNIT = ("-c", "import sklearn.tree, pandas")  # what any program of this field waits for at its start
DATA = Path(os.environ.get("OREPAN_DATA", "../shared"))


def with_peers_at_their_best() -> None:
    """Start again without the variables that hold BLAS to one thread."""
    if limits := [name for name in os.environ if name.startswith("OPENBLAS_")]:
        environment = {name: value for name, value in os.environ.items() if name not in limits}
        os.execve(sys.executable, sys.orig_argv, environment)


def public_table(file: str) -> tuple[pd.DataFrame, pd.Series]:
    table = orepan.read_table(DATA / "data" / file)
    table.attrs.clear()
    return table.iloc[:, :-1], table.iloc[:, -1]


def continuous_table(n_rows: int, n_columns: int = 20) -> tuple[pd.DataFrame, pd.Series]:
    """Normal columns, and two noisy classes that depend on half of them."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n_columns, n_rows)).T
    signal = X[:, : n_columns // 2] @ random.standard_normal(n_columns // 2) + 2 * X[:, 0] * X[:, 1]
    y = pd.Categorical.from_codes((signal + random.standard_normal(n_rows) > 0).astype(int), ["no", "yes"])
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(n_columns)], copy=False), pd.Series(y, name="class")


def mixed_table(n_rows: int) -> pd.DataFrame:
    """Ten measurements, one with gaps; five counts; four columns of categories; and two noisy classes."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.standard_normal((n_rows, 10)).round(4)).add_prefix("x")
    table[[f"n{j}" for j in range(5)]] = random.integers(1_000, size=(n_rows, 5))
    for j in range(4):
        table[f"c{j}"] = pd.Categorical.from_codes(random.integers(4, size=n_rows), ["north", "south", "east", "west"])
    table["class"] = np.where(table.x0 + table.x1 * table.x2 + random.standard_normal(n_rows) > 0, "yes", "no")
    table.loc[::50, "x3"] = np.nan
    return table


def wide_table(n_rows: int, n_columns: int) -> pd.DataFrame:
    """Measurements, of which two decide the class."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.standard_normal((n_rows, n_columns)).round(4)).add_prefix("x")
    is_high = table.x0 + table.x5 + random.normal(scale=0.5, size=n_rows) > 0
    return pd.concat([table, is_high.map({True: "yes", False: "no"}).rename("class")], axis=1)


def coded(X: pd.DataFrame) -> pd.DataFrame:
    """Categories as their codes: the fastest encoding for scikit-learn's trees."""
    return X.apply(lambda values: values.cat.codes.where(values.notna()) if values.dtype == "category" else values)


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def best_seconds(work: Callable[..., object], *arguments: object, repeats: int = 5) -> float:
    """The least time of several runs, after one that warms up."""
    work(*arguments)
    return min(seconds_of(work, *arguments) for _ in range(repeats))


def python(*arguments: object, **variables: str) -> str:
    """What a new Python prints."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | variables).stdout


def unit_seconds() -> float:
    return best_seconds(python, *UNIT, repeats=2)


def peak_of(*arguments: object) -> tuple[float, int]:
    """The seconds that a command of orepan's takes, and the most bytes that it holds. It needs Linux."""
    report = (
        "import atexit, re; atexit.register(lambda: "
        "print(re.findall(r'HWM:\\s*(\\d+)', open('/proc/self/status').read())[0]))"
    )
    start, script = time.perf_counter(), f"{report}; import orepan.cli; orepan.cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, 1024 * int(done.stdout.split()[-1])


def geometric_mean(values: Sequence[float]) -> float:
    return float(np.exp(np.log(values).mean()))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row("---", *["--:"] * (len(names) - 1))
