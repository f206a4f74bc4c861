"""Every feature through every interface

Seconds, and in brackets the ratio of the peer's time to ours: above 1, orepan is faster. The tables are generated:
*small* is 1,000 rows of 19 mixed columns, *tall* is 50,000 such rows, and *wide* is 100 rows of 2,500 numbers.

An estimator gets a frame, and its peer is scikit-learn's nearest one, on category codes and with no missing cells. The
other interfaces start from a CSV file, so their peer also has `pandas.read_csv`; a command's has the import of
`sklearn.tree` and pandas too. Peers draw no report and check nothing, so they are a floor. `explain`, `export` and
`trace` have no peer, and their floor is reading the file. The workbench is timed from the click to the finished run.

| feature | its peer |
| --- | --- |
| `mine` | a decision tree; beyond the estimator, also logistic regression and boosting, each on five folds |
| `predict` | the tree's prediction, and `to_csv` |
| `prepare`: fill and scale | `SimpleImputer` and `StandardScaler`, and `to_csv` |
| `cluster`: k-means of five | `KMeans` with ten starts |
| `reduce` to 50 rows by `Summarize` | `KMeans`; beyond the estimator, also 1-NN's score with and without it |
| `compare` of CART and k-NN on five folds | `cross_val_score` of each |
| `profile` | `describe` and `corr` |
"""

import re
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import httpx
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import orepan
from benchmarks.common import (
    mixed_table,
    print_header,
    print_row,
    python,
    seconds_of,
    unit_seconds,
    wide_table,
    with_peers_at_their_best,
)
from benchmarks.workbench import revision, serving

KEPT = 50
Work = Callable[[], object]


@dataclass(frozen=True)
class Feature:
    command: str
    recipe: dict[str, Any]  # for `orepan.run`
    arguments: list[object]
    peer: Work = lambda: None  # of the whole job, but for reading the file
    estimators: tuple[Work, Work] | None = None  # ours, and its peer
    click: tuple[str, dict[str, Any]] | None = None  # the workbench's address and form
    output: str | None = "out"


def features(file: Path, stored: str, folder: Path) -> list[Feature]:
    """The workbench knows the `file` as `stored`."""
    X = orepan.read_table(file)
    y = X.pop("class")
    codes = X.apply(lambda values: values.cat.codes if values.dtype == "category" else values).fillna(0)
    ours = orepan.trees.CompactTreeClassifier().fit(X, y)
    orepan.save(ours, model := folder / "model.orepan")
    tree = DecisionTreeClassifier().fit(codes, y)
    nearest = KNeighborsClassifier(1)
    filling = make_pipeline(SimpleImputer(), StandardScaler())

    def scores(*learners: Any) -> None:
        for learner in learners:
            cross_val_score(learner, codes, y, n_jobs=1)

    def reduce() -> None:
        centres = KMeans(KEPT).fit(codes).cluster_centers_
        for rows, labels in ((codes[len(y) // 4 :], y[len(y) // 4 :]), (centres, y[:KEPT])):
            nearest.fit(rows, labels).predict(codes[: len(y) // 4])

    def written(table: Any) -> None:
        pd.DataFrame(table).to_csv(folder / "peer.csv")

    return [
        Feature(
            "mine",
            {"file": file},
            [file],
            lambda: scores(DecisionTreeClassifier(), LogisticRegression(), HistGradientBoostingClassifier()),
            (lambda: ours.fit(X, y), lambda: tree.fit(codes, y)),
            ("/model/mine", {"method": "compact"}),
        ),
        Feature(
            "predict",
            {"model": model, "file": file},
            [model, file],
            lambda: written(X.assign(prediction=tree.predict(codes))),
            (lambda: ours.predict(X), lambda: tree.predict(codes)),
            ("/runs/1/score", {"table": stored}),
            "out.csv",
        ),
        Feature(
            "prepare",
            {"file": file, "steps": ["fill", "scale"]},
            [file, "--step", "fill", "--step", "scale"],
            lambda: written(filling.fit_transform(codes)),
            (
                lambda: orepan.prepare.Scale().fit_transform(orepan.prepare.Fill().fit_transform(X)),
                lambda: filling.fit_transform(codes),
            ),
            output="out.csv",
        ),
        Feature(
            "cluster",
            {"file": file, "clusters": 5},
            [file, "-k", 5],
            lambda: KMeans(5, n_init=10).fit(codes),
            (lambda: orepan.clustering.KMeans(5).fit(X), lambda: KMeans(5, n_init=10).fit(codes)),
            ("/model/cluster", {"method": "kmeans", "set.n_clusters": "5"}),
            "out.csv",
        ),
        Feature(
            "reduce",
            {"file": file, "method": "summarize", "keep": str(KEPT)},
            [file, "--method", "summarize", "--keep", KEPT],
            reduce,
            (lambda: orepan.reduction.Summarize(KEPT).fit_resample(X, y), lambda: KMeans(KEPT).fit(codes)),
            ("/model/reduce", {"reducer": "summarize", "keep": KEPT}),
            "out.csv",
        ),
        Feature(
            "compare",
            {"files": [file], "methods": ["cart", "knn"], "folds": 5, "repeats": 1},
            [file, "-m", "cart,knn", "--folds", 5, "--repeats", 1],
            lambda: scores(DecisionTreeClassifier(), nearest),
        ),
        Feature("profile", {"file": file}, [file], lambda: (X.describe(), codes.corr())),
        Feature("trace", {"file": file}, [file]),
        Feature("explain", {"model": model, "file": file, "row": 1}, [model, file, "--row", 1], output=None),
        Feature("export", {"model": model, "to": "sql"}, [model, "--to", "sql"], output=None),
    ]


def warm_seconds(work: Work) -> float:
    """A quick job is run again, as its first run also loads code."""
    first = seconds_of(work)
    return min(first, seconds_of(work)) if first < 3 else first


def run_in_workbench(client: httpx.Client, address: str, form: dict[str, Any]) -> None:
    page = client.post(address, data=form | {"revision": revision(client)}, follow_redirects=True)
    while task := re.search(r'hx-get="(/tasks/\w+)"', page.text):  # The table is still being checked.
        page = client.get(task[1], follow_redirects=True)
    run = page.raise_for_status().headers.get("HX-Redirect", page.url.path)
    while "HX-Refresh" not in client.get(f"{run}/progress").raise_for_status().headers:
        time.sleep(0.02)
    if f"{run}/retry" in client.get(run).text:
        raise RuntimeError(f"The run of {address} failed.")


def cell(own: float, peer: float) -> str:
    return f"{own:.3f} ({peer / own:.2f})" if own < 1 else f"{own:.1f} ({peer / own:.2f})"


def measure(feature: Feature, folder: Path, client: httpx.Client, reading: float, unit: float) -> list[str]:
    def new_output() -> Path | None:
        """`compare` would take up the results that it finds in a folder."""
        return Path(tempfile.mkdtemp(dir=folder), feature.output) if feature.output else None

    peer = reading + warm_seconds(feature.peer)
    written = ["-o", new_output()] if feature.output else []
    return [
        cell(*map(warm_seconds, feature.estimators)) if feature.estimators else "",
        cell(warm_seconds(lambda: orepan.run(feature.command, feature.recipe, new_output())), peer),
        cell(seconds_of(python, "-m", "orepan", feature.command, *feature.arguments, *written), unit + peer),
        cell(seconds_of(run_in_workbench, client, *feature.click), peer) if feature.click else "",
    ]


def main() -> None:
    with_peers_at_their_best()
    warnings.simplefilter("ignore")
    python("-m", "orepan", "warm")
    unit = unit_seconds()
    tables = {"small": mixed_table(1_000), "tall": mixed_table(50_000), "wide": wide_table(100, 2_500)}
    for name, table in tables.items():
        print_header(name, "estimator", "function", "command", "workbench")
        with tempfile.TemporaryDirectory() as scratch, serving() as client:
            folder = Path(scratch)
            table.to_csv(file := folder / "table.csv", index=False)
            client.post(f"/files?name={file.name}", content=file.read_bytes())
            stored = f"files/{sha256(file.read_bytes()).hexdigest()[:12]}/{file.name}"
            reading = warm_seconds(lambda file=file: pd.read_csv(file))
            for feature in features(file, stored, folder):
                print_row(f"`{feature.command}`", *measure(feature, folder, client, reading, unit))
        print()


if __name__ == "__main__":
    main()
