"""Growth

One fit at a usual size and one at ten times that, in the same process. Time should grow a little over tenfold, or less
where a method samples, and up to a hundredfold where it compares all pairs of rows.
Memory is the rise of the process's peak during the larger fit.
"""

import ctypes
import re
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks.common import print_header, print_row, with_peers_at_their_best
from orepan import trees
from orepan.catalog.method import Role
from orepan.catalog.registry import can_be_saved, methods

ROWS, FEWER_ROWS = 4_000, {"hierarchical": 1_000, "qt": 300, "chang": 1_000, "game": 1_000}


def table(n_rows: int, n_columns: int = 8, n_categories: int = 5, n_classes: int = 4) -> tuple[pd.DataFrame, pd.Series]:
    """Overlapping clouds, and a column of categories that leans to the class."""
    random = np.random.default_rng(0)
    centres, label = (
        random.normal(size=(n_classes, n_columns)) * 4 / n_columns**0.5,
        random.integers(n_classes, size=n_rows),
    )
    X = pd.DataFrame(centres[label] + random.normal(size=(n_rows, n_columns))).add_prefix("x")
    X["c"] = pd.Categorical(
        np.where(random.random(n_rows) < 0.3, label, random.integers(n_categories, size=n_rows)) % n_categories
    )
    return X, pd.Series(pd.Categorical(label))


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(model: object, rows: tuple[pd.DataFrame, pd.Series]) -> tuple[float, float]:
    """Seconds and megabytes."""
    ctypes.CDLL(None).malloc_trim(0)  # Memory that was freed would be reused unseen.
    Path("/proc/self/clear_refs").write_text("5")  # It resets the peak.
    before, start = _kilobytes("VmRSS"), time.perf_counter()
    clone(model).fit(*rows)
    return time.perf_counter() - start, (_kilobytes("VmHWM") - before) / 1000


def grown(model: object, small: tuple, large: tuple) -> list[str]:
    clone(model).fit(*table(300))
    (usual, _), (seconds, megabytes) = measure(model, small), measure(model, large)
    return [f"{usual:.2f}", f"{seconds / usual:.1f}x", f"{megabytes:,.0f}"]


def main() -> None:
    with_peers_at_their_best()
    warnings.simplefilter("ignore")
    models = {name: method.classifier for name, method in methods().items() if can_be_saved(method.classifier)}
    models |= {
        name if name != "som" else "som clusters": method.estimator for name, method in methods(Role.CLUSTERER).items()
    }
    models |= {name: method.estimator for name, method in methods(Role.REDUCER).items()}
    print_header("ten times the rows", "usual rows", "seconds", "grow by", "MB")
    for name, model in models.items():
        n = FEWER_ROWS.get(name, ROWS)
        sized = clone(model).set_params(n_clusters=4) if hasattr(model, "n_clusters") else model
        print_row(name, f"{n:,}", *grown(sized, table(n), table(10 * n)))

    print()
    print_header("ten times the", "tree", "seconds", "grow by", "MB")
    for what, small, large in (
        ("columns, from 20", table(10_000, 20), table(10_000, 200)),
        ("categories, from 100", table(10_000, n_categories=100), table(10_000, n_categories=1_000)),
        ("classes, from 10", table(10_000, n_classes=10), table(10_000, n_classes=100)),
    ):
        for tree in (
            trees.CompactTreeClassifier(),
            trees.C45Classifier(),
            trees.CARTClassifier(),
            trees.ID3Classifier(),
        ):
            print_row(what, type(tree).__name__.removesuffix("Classifier"), *grown(tree, small, large))


if __name__ == "__main__":
    main()
