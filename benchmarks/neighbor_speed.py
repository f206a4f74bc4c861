"""Neighbour search

The 3 nearest others of every row, building included, in milliseconds. The peers get min-max scaled arrays and both
cores, and orepan gets the frame. The wide tables have 20,000 rows: distorted pictures of scikit-learn's digits, and
independent noise, which is the worst case, as no row can be ruled out early.
"""

from typing import Any

import faiss
import numpy as np
from scipy.ndimage import affine_transform
from scipy.spatial import cKDTree
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale

from benchmarks.common import (
    best_seconds,
    geometric_mean,
    print_header,
    print_row,
    public_table,
    with_peers_at_their_best,
)
from orepan.neighbors import KNNClassifier

TABLES = ["letter", "satimage", "magic", "shuttle"]
WIDE_ROWS = 20_000


def digit_pictures(n_rows: int, side: int) -> np.ndarray:
    """scikit-learn's 8 x 8 digits, enlarged, and each turned, stretched and moved a little."""
    random, digits, middle = np.random.default_rng(0), load_digits().images, np.full(2, (side - 1) / 2)
    pictures = []
    for digit in digits[random.integers(len(digits), size=n_rows)]:
        turn = (np.eye(2) + random.normal(0, 0.12, (2, 2))) * 10 / side
        offset = 3.5 - turn @ middle + random.normal(0, 0.4, 2)
        pictures.append(affine_transform(digit, turn, offset, (side, side), order=1).round().ravel())
    return np.array(pictures)


def faiss_flat(scaled: np.ndarray) -> None:
    index = faiss.IndexFlatL2(scaled.shape[1])
    index.add(points := scaled.astype(np.float32))
    index.search(points, 4)


PEERS = {
    "scikit-learn k-d tree": lambda X: (
        NearestNeighbors(n_neighbors=3, algorithm="kd_tree", n_jobs=-1).fit(X).kneighbors()
    ),
    "scikit-learn brute": lambda X: NearestNeighbors(n_neighbors=3, algorithm="brute", n_jobs=-1).fit(X).kneighbors(),
    "cKDTree": lambda X: cKDTree(X).query(X, 4, workers=-1),
    "FAISS flat": faiss_flat,
}


def ratio(name: str, X: Any, y: Any) -> float:
    """Prints a row. The peers' trees would take minutes on a wide table."""
    own = best_seconds(lambda: KNNClassifier(3).fit(X, y).kneighbors(), repeats=3 if X.shape[1] > 50 else 7)
    scaled = np.ascontiguousarray(minmax_scale(X))
    peers = {
        peer: best_seconds(search, scaled, repeats=2)
        for peer, search in PEERS.items()
        if X.shape[1] <= 50 or "tree" not in peer.lower()
    }
    times = [f"{1000 * peers[peer]:,.0f}" if peer in peers else "" for peer in PEERS]
    print_row(name, f"{1000 * own:,.0f}", *times, f"{min(peers.values()) / own:.1f}x")
    return min(peers.values()) / own


def main() -> None:
    with_peers_at_their_best()
    print_header("table", "orepan, ms", *PEERS, "ratio to the fastest")
    ratios = [ratio(name, *public_table(f"{name}.parquet")) for name in TABLES]
    print_row("geometric mean", *[""] * (len(PEERS) + 1), f"{geometric_mean(ratios):.1f}x")
    y = np.arange(WIDE_ROWS) % 2
    for side in (10, 28):
        ratio(f"pictures, {side**2} columns", digit_pictures(WIDE_ROWS, side), y)
    ratio("noise, 100 columns", np.random.default_rng(0).normal(size=(WIDE_ROWS, 100)), y)


if __name__ == "__main__":
    main()
