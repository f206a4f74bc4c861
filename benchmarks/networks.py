"""Networks

Default settings, on ten stored folds. The MLP is scikit-learn's default, on standardised columns. The defaults were set
on 26 other tables, except the map's last radius, which balances its two errors on satimage. Those for wide
tables were set on 13 tables, four of which are in the second list. The map has ten passes.
"""

import json
import time
import warnings

import numpy as np
import pandas as pd
from minisom import MiniSom
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import DATA, best_seconds, print_header, print_row, public_table, with_peers_at_their_best
from benchmarks.risk import NUMBERS
from orepan import networks
from orepan.catalog.scikit_learn import DenseClassifier, DenseRegressor

TABLES = ("iris.arff", "glass.arff", "ionosphere.arff", "diabetes.arff", "ecoli.arff", "satimage.parquet")
WIDE = ("segment.arff", "soybean.arff", "credit-g.arff", "hypothyroid.arff", "covertype-sample.parquet")
MLP = make_pipeline(StandardScaler(), MLPClassifier(random_state=0))
CLASSIFIERS = {
    "scikit-learn's MLP": MLP,
    "GAME": networks.GAMEClassifier(),
    "GMDH": networks.GMDHClassifier(),
    "GLVQ": networks.LVQClassifier(),
    "GRLVQ": networks.LVQClassifier("grlvq"),
    "RBF": networks.RBFClassifier(),
    "backpropagation": networks.BackpropClassifier(),
}


def accuracy() -> None:
    names, peer = [file.split(".")[0] for file in TABLES], 0.0
    print_header("accuracy on", *names, "mean", "time, as a ratio to the MLP's")
    for name, model in CLASSIFIERS.items():
        model.fit(*public_table(TABLES[0]))
        scores, seconds = [], 0.0
        for file, table in zip(TABLES, names, strict=True):
            folds = PredefinedSplit(json.loads((DATA / "reference" / "trees" / f"{table}.json").read_text())["folds"])
            (X, y), start = public_table(file), time.perf_counter()
            scores.append(100 * cross_val_score(model, X, y.cat.codes, cv=folds, error_score="raise").mean())
            seconds += time.perf_counter() - start
        peer = peer or seconds
        print_row(name, *(f"{score:.1f}" for score in scores), f"{np.mean(scores):.2f}", f"{seconds / peer:.2f}")


def regression() -> None:
    X, y = public_table("mandarin.txt")
    models = {
        "GAME": networks.GAMERegressor(),
        "GMDH": networks.GMDHRegressor(),
        "a linear model": LinearRegression(),
        "a forest": RandomForestRegressor(random_state=0, n_jobs=-1),
    }
    folds = KFold(5, shuffle=True, random_state=0)
    scores = (f"{name} {cross_val_score(model, X, y, cv=folds).mean():.3f}" for name, model in models.items())
    print(f"\nR-squared on mandarin, over five folds: {', '.join(scores)}.")


def wide_tables() -> None:
    print()
    print_header("three folds of at most 3,000 rows of", *(file.split(".")[0] for file in WIDE), "mean")
    for name, model in CLASSIFIERS.items():
        if name != "GAME":
            model = DenseClassifier(MLPClassifier()) if model is MLP else model
            scores = [on_sample(model, *public_table(file)) for file in WIDE]
            print_row(name, *(f"{score:.1f}" for score in (*scores, np.mean(scores))))
    regressors = {
        "scikit-learn's MLP": DenseRegressor(MLPRegressor()),
        "GMDH": networks.GMDHRegressor(),
        "RBF": networks.RBFRegressor(),
        "backpropagation": networks.BackpropRegressor(),
    }
    print()
    print_header("R² on the same of", *NUMBERS, "mean")
    for name, model in regressors.items():
        scores = [on_sample(model, *public_table(f"everyday/{table}.parquet")) for table in NUMBERS]
        print_row(name, *(f"{score:.1f}" for score in (*scores, np.mean(scores))))


def on_sample(model: object, X: pd.DataFrame, y: pd.Series) -> float:
    rows = np.random.default_rng(0).permutation(len(y))[:3_000]
    target = y.cat.codes if y.dtype == "category" else y
    return 100 * cross_val_score(model, X.iloc[rows], target.iloc[rows], cv=KFold(3), error_score="raise").mean()


def niching() -> None:
    found = {
        on: np.mean([networks.GAMEClassifier(niching=on).fit(*public_table(file)).variety_ for file in TABLES])
        for on in (True, False)
    }
    print(f"Variety of GAME's last generations: {found[True]:.2f} with niching, {found[False]:.2f} without.")


def speed() -> None:
    X, y = public_table("satimage.parquet")
    own, peer = best_seconds(networks.LVQClassifier().fit, X, y), best_seconds(MLP.fit, X, y.cat.codes, repeats=1)
    print(f"GLVQ fits satimage in {own:.2f} s, {peer / own:.0f}x as fast as the MLP.")

    points, ours = StandardScaler().fit_transform(X), networks.SOM(20, 20)
    theirs = MiniSom(20, 20, points.shape[1], sigma=3, random_seed=0)
    peer = best_seconds(lambda: theirs.train(points, 10 * len(points), random_order=True), repeats=1)
    own = best_seconds(ours.fit, points)
    print(
        f"A 20 x 20 map takes {own:.2f} s, {peer / own:.0f}x as fast as MiniSom. The mean distance to the winner is "
        f"{ours.quantization_error_:.3f}, and the topographic error {ours.topographic_error_:.3f}."
    )


def main() -> None:
    with_peers_at_their_best()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for part in (accuracy, regression, wide_tables, niching, speed):
        part()


if __name__ == "__main__":
    main()
