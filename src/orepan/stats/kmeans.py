"""The one place that calls scikit-learn's k-means. Callers set the thread limits."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning

ROUGH_ITERATIONS = 20  # enough for centres that only start or summarise something else
_FULL_ITERATIONS = 300  # scikit-learn's default
_STARTING_ROWS = 5_000
_STARTING_ROWS_PER_CENTRE = 20
_FEWEST_SEED_ROWS = 2_000
_SEED_ROWS_PER_CENTRE = 10


def fit_k_means(
    points: np.ndarray,
    weight: np.ndarray,
    k: int,
    *,
    seed: int | None = None,
    n_init: int = 1,
    max_iter: int = _FULL_ITERATIONS,
    init: np.ndarray | str = "k-means++",
) -> KMeans:
    """The fitted model. It warns if it finds fewer than `k` clusters, unless `allowing_fewer_clusters`."""
    return KMeans(k, init=init, n_init=n_init, max_iter=max_iter, random_state=seed).fit(points, sample_weight=weight)


def quick_start(points: np.ndarray, weight: np.ndarray, k: int, seed: int) -> np.ndarray:
    """k-means++ on the first of shuffled rows. On all of them, it would take most of a rough k-means's time."""
    first = slice(max(_FEWEST_SEED_ROWS, _SEED_ROWS_PER_CENTRE * k))
    # scikit-learn would convert single precision again for each centre.
    _, chosen = kmeans_plusplus(points[first].astype(float), k, sample_weight=weight[first], random_state=seed)
    return points[chosen]


@contextmanager
def allowing_fewer_clusters() -> Iterator[None]:
    """Silence the warning for rows that are equal, or differ only by rounding.

    Warning filters are global, so enter this around a pool of threads, and not in its tasks.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def k_means_centres(points: np.ndarray, weight: np.ndarray, k: int, n_init: int, seed: int | None) -> np.ndarray:
    """The centres of the best of several starts. Of a large table, a sample chooses the start."""
    size = max(_STARTING_ROWS, _STARTING_ROWS_PER_CENTRE * k)
    sample = np.sort(np.random.default_rng(seed).permutation(len(points))[:size])
    with allowing_fewer_clusters():
        model = fit_k_means(points[sample], weight[sample], k, seed=seed, n_init=n_init)
        if len(points) > size:
            model = fit_k_means(points, weight, k, init=model.cluster_centers_)
    return model.cluster_centers_
