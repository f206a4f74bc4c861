"""Tree speed

The best of several warm runs, from a frame, on both cores. CART is fully grown, and C4.5 is pruned. scikit-learn gets
category codes, made beforehand. J48's time is Weka 3.6.14's build time in a warm JVM. On adult, 7% of the rows are
blended over several leaves, so prediction is about level with scikit-learn's.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import orepan
from benchmarks.common import (
    best_seconds,
    coded,
    continuous_table,
    geometric_mean,
    print_header,
    print_row,
    public_table,
    with_peers_at_their_best,
)
from orepan.trees import C45Classifier, CARTClassifier

WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
TABLES = ["letter", "satimage", "magic", "adult", "covertype-sample"]


def j48_seconds(X: pd.DataFrame, y: pd.Series) -> float:
    with tempfile.TemporaryDirectory() as folder:
        orepan.write_table(pd.concat([X, y], axis=1), path := Path(folder, "table.arff"))
        command = ["java", "-Xmx4g", "-cp", WEKA, Path(__file__).with_name("TimeJ48.java"), path]
        return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-1])


def measure(X: pd.DataFrame, y: pd.Series) -> list[tuple[float, float]]:
    """Our seconds and the peer's, for CART's fit, C4.5's fit and CART's prediction."""
    codes = coded(X)
    ours, theirs = CARTClassifier(), DecisionTreeClassifier(random_state=0)
    return [
        (best_seconds(ours.fit, X, y), best_seconds(theirs.fit, codes, y.cat.codes, repeats=3)),
        (best_seconds(C45Classifier().fit, X, y), j48_seconds(X, y)),
        (best_seconds(ours.predict, X, repeats=20), best_seconds(theirs.predict, codes, repeats=20)),
    ]


def main() -> None:
    with_peers_at_their_best()
    tables = {name: public_table(f"{name}.parquet") for name in TABLES}
    tables["100,000 x 20 continuous"] = continuous_table(100_000)
    print_header("table", "CART fit, beside scikit-learn", "C4.5 fit, beside J48", "CART predict, beside scikit-learn")
    ratios = []
    for name, (X, y) in tables.items():
        times = measure(X, y)
        ratios.append([peer / own for own, peer in times])
        print_row(name, *(f"{peer / own:.1f}x ({own * 1000:,.1f} ms)" for own, peer in times))
    print_row("geometric mean", *(f"{geometric_mean(column):.1f}x" for column in zip(*ratios, strict=True)))


if __name__ == "__main__":
    main()
