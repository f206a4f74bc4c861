"""Neighbour search

The 3 nearest others of every row, building included, in milliseconds. The peers get min-max scaled arrays and both
cores, and orepan gets the frame.
"""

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


def main() -> None:
    with_peers_at_their_best()
    print_header("table", "orepan, ms", *PEERS, "ratio to the fastest")
    ratios = []
    for name in TABLES:
        X, y = public_table(f"{name}.parquet")
        own = best_seconds(lambda X, y: KNNClassifier(3).fit(X, y).kneighbors(), X, y)
        peers = [best_seconds(peer, np.ascontiguousarray(minmax_scale(X)), repeats=2) for peer in PEERS.values()]
        ratios.append(min(peers) / own)
        print_row(name, *(f"{1000 * seconds:,.0f}" for seconds in [own, *peers]), f"{ratios[-1]:.1f}x")
    print_row("geometric mean", *[""] * (len(PEERS) + 1), f"{geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main()
