"""Neighbour search

Times are in milliseconds. The peers get min-max scaled arrays and both cores, and orepan gets the frame.

The first two tables time `fit` on three quarters of the rows and `predict` on the rest, with the vote included. The
tables of 40 to 64 columns are generated. The last table times the search for the 3 nearest others of every row,
building included. Its wide tables have 20,000 rows: distorted pictures of scikit-learn's digits, and independent noise,
which is the worst case, as no row can be ruled out early.
"""

from functools import partial
from typing import Any

import faiss
import numpy as np
import pandas as pd
from scipy.ndimage import affine_transform
from scipy.spatial import cKDTree
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import MinMaxScaler, minmax_scale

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


def word_shares(random: np.random.Generator, label: np.ndarray) -> np.ndarray:
    """As in spambase: mostly zeros, with long tails."""
    rate = random.beta(1, 4, (2, 57))[label]
    return ((random.random(rate.shape) < rate) * random.lognormal(-1, 1.1, rate.shape)).round(2)


def waves(random: np.random.Generator, label: np.ndarray) -> np.ndarray:
    """Breiman's waveforms: mixes of two out of three triangles in 21 noisy columns, and 19 columns of noise alone."""
    triangles = np.maximum(6 - np.abs(np.arange(40) - np.array([[6], [14], [10]])), 0)
    share = random.random((len(label), 1))
    mixes = share * triangles[label] + (1 - share) * triangles[(label + 1) % 3]
    return (mixes + random.normal(size=mixes.shape)).round(2)


def sequences(random: np.random.Generator, label: np.ndarray) -> np.ndarray:
    """As in splice: 60 codes from 0 to 3, of which only the middle six depend on the class."""
    codes = random.integers(4, size=(len(label), 60))
    motifs = random.integers(4, size=(3, 6))[label]
    codes[:, 27:33] = np.where(random.random(motifs.shape) < 0.8, motifs, codes[:, 27:33])
    return codes


def wider_tables() -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    random = np.random.default_rng(0)
    label = random.integers(3, size=5_000)
    cells = {
        "word shares": word_shares(random, label[:4_600] % 2),
        "pictures": digit_pictures(5_000, 8).astype(int),
        "waves": waves(random, label),
        "sequences": sequences(random, label[:3_200]),
    }
    return {
        f"{name}, {len(X):,} x {X.shape[1]}": (pd.DataFrame(X).add_prefix("x"), pd.Series(label[: len(X)]))
        for name, X in cells.items()
    }


def faiss_flat(train: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    index = faiss.IndexFlatL2(train.shape[1])
    index.add(train.astype(np.float32))
    return index.search(queries.astype(np.float32), k)[1]


def ckdtree(train: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    return cKDTree(train).query(queries, k, workers=-1)[1].reshape(-1, k)


def by_vote(search: Any, train: np.ndarray, label: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    n_classes = label.max() + 1
    cells = np.arange(len(queries))[:, None] * n_classes + label[search(train, queries, k)]
    return np.bincount(cells.ravel(), minlength=len(queries) * n_classes).reshape(-1, n_classes).argmax(axis=1)


def by_scikit_learn(algorithm: str, train: np.ndarray, label: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    return KNeighborsClassifier(k, algorithm=algorithm, n_jobs=-1).fit(train, label).predict(queries)


CLASSIFIERS = {
    "scikit-learn k-d tree": partial(by_scikit_learn, "kd_tree"),
    "scikit-learn brute": partial(by_scikit_learn, "brute"),
    "cKDTree": partial(by_vote, ckdtree),
    "FAISS flat": partial(by_vote, faiss_flat),
}
SEARCHES = {
    "scikit-learn k-d tree": lambda X: (
        NearestNeighbors(n_neighbors=3, algorithm="kd_tree", n_jobs=-1).fit(X).kneighbors()
    ),
    "scikit-learn brute": lambda X: NearestNeighbors(n_neighbors=3, algorithm="brute", n_jobs=-1).fit(X).kneighbors(),
    "cKDTree": lambda X: ckdtree(X, X, 4),
    "FAISS flat": lambda X: faiss_flat(X, X, 4),
}


def print_times(name: str, own: float, peers: dict[str, float]) -> float:
    """Prints a row, and returns the ratio to the fastest peer."""
    ratio = min(peers.values()) / own
    times = [f"{1000 * peers[peer]:,.0f}" if peer in peers else "" for peer in SEARCHES]
    print_row(name, f"{1000 * own:,.1f}", *times, f"{ratio:.1f}x")
    return ratio


def print_mean(ratios: list[float]) -> None:
    print_row("geometric mean", *[""] * (len(SEARCHES) + 1), f"{geometric_mean(ratios):.1f}x")


def classify(name: str, X: pd.DataFrame, y: pd.Series, k: int) -> float:
    train, test, answers, _ = train_test_split(X, y, test_size=0.25, random_state=0)
    own = best_seconds(lambda: KNNClassifier(k).fit(train, answers).predict(test), repeats=15)
    scaler = MinMaxScaler().fit(train)
    rows, queries = (np.ascontiguousarray(scaler.transform(part)) for part in (train, test))
    label = pd.factorize(answers)[0]
    peers = {peer: best_seconds(work, rows, label, queries, k, repeats=3) for peer, work in CLASSIFIERS.items()}
    return print_times(name, own, peers)


def search(name: str, X: Any, y: Any) -> float:
    """The peers' trees would take minutes on a wide table."""
    own = best_seconds(lambda: KNNClassifier(3).fit(X, y).kneighbors(), repeats=3 if X.shape[1] > 50 else 7)
    scaled = np.ascontiguousarray(minmax_scale(X))
    peers = {
        peer: best_seconds(work, scaled, repeats=2)
        for peer, work in SEARCHES.items()
        if X.shape[1] <= 50 or "tree" not in peer.lower()
    }
    return print_times(name, own, peers)


def classifying(k: int) -> None:
    print_header(f"fit and predict, k = {k}", "orepan, ms", *CLASSIFIERS, "ratio to the fastest")
    print_mean([classify(name, *public_table(f"{name}.parquet"), k) for name in TABLES])
    for name, table in wider_tables().items():
        classify(name, *table, k)
    print()


def searching() -> None:
    print_header("the 3 nearest others", "orepan, ms", *SEARCHES, "ratio to the fastest")
    print_mean([search(name, *public_table(f"{name}.parquet")) for name in TABLES])
    y = np.arange(WIDE_ROWS) % 2
    for side in (10, 28):
        search(f"pictures, {side**2} columns", digit_pictures(WIDE_ROWS, side), y)
    search("noise, 100 columns", np.random.default_rng(0).normal(size=(WIDE_ROWS, 100)), y)


def main() -> None:
    with_peers_at_their_best()
    for k in (1, 5):
        classifying(k)
    searching()


if __name__ == "__main__":
    main()
