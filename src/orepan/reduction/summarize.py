"""Weighted centroids of each class."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from orepan._settings import Setting
from orepan._threads import one_blas_thread, one_openmp_thread, thread_map
from orepan.neighbors.index import Space
from orepan.neighbors.knn import distinct_rows
from orepan.reduction.base import KEEP, RANDOMISED, TASK, Generator, apportion, rows_wanted
from orepan.reduction.rows import Job, WeightedRows, groups_from, members_of

_MOST_CENTRES = 256  # for one run of k-means, whose time grows with rows times centres
_ROWS_PER_CENTRE = 100  # in the sample that it runs on
_ROUNDS = 20


@dataclass(eq=False, repr=False)
class Summarize(Generator):
    """k-means inside each class, to exactly `keep` rows, each weighted by the rows that it stands for.

    The weighted means of each class stay as they were, so it suits any learner that takes weights.
    A numeric target is clustered together with the columns. There may also be none.

    Parameters
    ----------
    keep : float or int, default=0.1
        A share of the rows, or a count.
    real_rows : bool, default=False
        Keep the row nearest to each centroid instead.
    task : {"auto", "classification", "regression"}, default="auto"
        Whether a target of numbers holds classes. By default it does if they are whole and few.

    Examples
    --------
    >>> reducer = Summarize(2)
    >>> reducer.fit_resample([[0], [1], [2], [10]], list("aaab"))[0].ravel(), reducer.sample_weight_
    (array([ 1., 10.]), array([3., 1.]))
    """

    keep: float = 0.1
    real_rows: bool = False
    task: str = "auto"
    random_state: int | None = 0

    settings = (KEEP, Setting("real_rows", "Keep the row nearest to each centroid.", bool), TASK, *RANDOMISED)

    def _generate(self, rows: WeightedRows, space: Space, job: Job) -> WeightedRows:
        group = cluster_classes(rows, space, rows_wanted(self.keep, rows, job), self.random_state)
        if not self.real_rows:
            return rows.merge(group, space)
        central = rows.most_central(group, space)
        return rows.take(np.sort(central), np.bincount(group, rows.weight)[np.argsort(central)])


def cluster_classes(rows: WeightedRows, space: Space, n_groups: int, seed: int | None) -> np.ndarray:
    """Each row's group. Classes share the groups by weight, but get no more than they have distinct rows."""
    classes = rows.by_class()
    random = np.random.default_rng(seed)
    weights, sizes = np.array([(rows.weight[members].sum(), len(members)) for members in classes]).T
    distinct = np.bincount(rows.label[distinct_rows(rows.points, rows.label)[0]])
    least = np.ones(len(classes), np.int64)
    most = distinct[distinct > 0]
    if most.sum() < n_groups:
        least = most
        most = sizes.astype(np.int64)
    places = _coordinates(rows, space)
    parts = [
        (*part, int(random.integers(2**32)))
        for members, k in zip(classes, apportion(n_groups, weights, least, most), strict=True)
        for part in _slices(places, members, int(k))
    ]
    with one_blas_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Equal rows leave clusters empty; they are filled.
        clusters = thread_map(lambda part: _k_means(places, rows.weight, *part), parts, space.threads)
    return groups_from([members for found in clusters for members in found])


def _coordinates(rows: WeightedRows, space: Space) -> np.ndarray:
    places = space.shadows(rows.points)[0]
    if rows.value is None or not rows.value.std():
        return places
    spread = float(np.sqrt(places.var(axis=0).sum())) or 1.0  # The target counts as much as all columns.
    return np.column_stack([places, ((rows.value - rows.value.mean()) / rows.value.std() * spread).astype(np.float32)])


def _slices(places: np.ndarray, members: np.ndarray, k: int) -> list[tuple[np.ndarray, int]]:
    """Halve along the widest direction until each part needs few enough centres."""
    if k <= _MOST_CENTRES:
        return [(members, k)]
    order = np.argsort(places[members, places[members].var(axis=0).argmax()], kind="stable")
    cut = len(members) * (k // 2) // k
    return _slices(places, np.sort(members[order[:cut]]), k // 2) + _slices(
        places, np.sort(members[order[cut:]]), k - k // 2
    )


def _k_means(places: np.ndarray, weight: np.ndarray, members: np.ndarray, k: int, seed: int) -> list[np.ndarray]:
    if k in (1, len(members)):
        return np.array_split(members, k)
    sample = np.random.default_rng(seed).permutation(members)[: k * _ROWS_PER_CENTRE]
    with one_openmp_thread():
        model = KMeans(k, n_init=1, max_iter=_ROUNDS, random_state=seed).fit(
            places[sample], sample_weight=weight[sample]
        )
        clusters = [members[part] for part in members_of(model.predict(places[members]))]
    while len(clusters) < k:
        clusters += np.array_split(clusters.pop(int(np.argmax(list(map(len, clusters))))), 2)
    return clusters
