"""Clustering and profile

scikit-fuzzy starts at random, and stops at its documented error of 0.005. The table for `profile` has 15 numeric and
5 nominal columns.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from scipy.cluster.hierarchy import linkage
from skfuzzy import cmeans
from sklearn.datasets import make_blobs

import orepan
from benchmarks.common import best_seconds, mixed_table, print_header, print_row, with_peers_at_their_best
from orepan.clustering import FuzzyCMeans, QTClustering


def fuzzy() -> None:
    print_header("fuzzy c-means, 10 clusters", "seconds", "scikit-fuzzy takes", "objective, as a ratio to theirs")
    for n_rows in (10_000, 100_000):
        X, ours = make_blobs(n_rows, 8, centers=10, cluster_std=2, random_state=0)[0], FuzzyCMeans(10, scale=False)
        theirs = partial(cmeans, X.T, 10, 2, error=0.005, maxiter=300, seed=0)
        own, peer = best_seconds(ours.fit, X), best_seconds(theirs, repeats=1)
        print_row(f"{n_rows:,} x 8", f"{own:.2f}", f"{peer / own:.1f}x", f"{ours.objective_ / theirs()[4][-1]:.3f}")


def qt() -> None:
    print()
    print_header("QT on 10,000 x 8", "clusters", "seconds", "ratio to SciPy's complete linkage")
    apart, overlapping = (make_blobs(10_000, 8, centers=30, cluster_std=std, random_state=0)[0] for std in (1, 4))
    cases = {
        "30 blobs, each whole": (apart, 12),
        "30 blobs, a little too wide": (apart, 8),
        "30 overlapping clouds": (overlapping, 25),
        "one cloud, of which a cluster takes half": (make_blobs(10_000, 8, centers=1, random_state=0)[0], 5),
    }
    for name, (X, diameter) in cases.items():
        ours = QTClustering(diameter, scale=False)
        own, peer = best_seconds(ours.fit, X, repeats=1), best_seconds(linkage, X, "complete", repeats=1)
        print_row(name, ours.n_clusters_, f"{own:.1f}", f"{own / peer:.1f}")


def profiling() -> None:
    print()
    print_header("profile of 1,000,000 x 20", "seconds", "ratio to pandas.read_csv")
    with tempfile.TemporaryDirectory() as folder:
        mixed_table(1_000_000).to_csv(path := Path(folder) / "large.csv", index=False)
        own = best_seconds(orepan.run, "profile", {"file": path}, folder, repeats=3)
        print_row("in a running Python", f"{own:.1f}", f"{own / best_seconds(pd.read_csv, path, repeats=3):.1f}")
        run = partial(subprocess.run, check=True, capture_output=True)
        own = best_seconds(run, [sys.executable, "-m", "orepan", "profile", path, "-o", folder], repeats=3)
        peer = best_seconds(run, [sys.executable, "-c", f"import pandas; pandas.read_csv({str(path)!r})"], repeats=3)
        print_row("as commands, with their imports", f"{own:.1f}", f"{own / peer:.1f}")


def main() -> None:
    with_peers_at_their_best()
    for part in (fuzzy, qt, profiling):
        part()


if __name__ == "__main__":
    main()
