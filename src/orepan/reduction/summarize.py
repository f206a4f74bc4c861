"""Weighted centroids of each class."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan._threads import one_blas_thread, one_openmp_thread, thread_map
from orepan.neighbors.index import Space
from orepan.neighbors.knn import distinct_rows
from orepan.reduction.base import KEEP, RANDOMISED, TASK, Generator, apportion, own_shares, rows_wanted
from orepan.reduction.rows import ReductionContext, WeightedRows, groups_from, members_of
from orepan.stats.kmeans import ROUGH_ITERATIONS, allowing_fewer_clusters, fit_k_means, quick_start

_MOST_CENTRES = 256  # for one run of k-means, whose time grows with rows times centres
_ROWS_PER_CENTRE = 100  # in the sample that it runs on


@dataclass(eq=False, repr=False)
class Summarize(Generator):
    """Run k-means inside each class, to give exactly `keep` rows. Each has the weight of the rows that it stands for.

    Each class keeps its weighted means, so the result suits any learner that takes weights. A numeric target is
    clustered together with the columns. The target may also be left out.

    Parameters
    ----------
    keep : float or int, default=0.1
        A share of the rows if it is a float, or a count if it is an int.
    real_rows : bool, default=False
        Keep the row nearest to each centroid, in place of the centroid.
    task : {"auto", "classification", "regression"}, default="auto"
        Whether a numeric target holds classes. With "auto", a few different whole numbers are taken as classes.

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

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        group = cluster_classes(rows, space, rows_wanted(self.keep, rows, context), self.random_state)
        if not self.real_rows:
            return rows.merge(group, space)
        central = rows.most_central(group, space)
        return rows.take(np.sort(central), np.bincount(group, rows.weight)[np.argsort(central)])


def cluster_classes(rows: WeightedRows, space: Space, n_groups: int, seed: int | None) -> np.ndarray:
    """Each row's group. Classes share the groups by weight, but get no more than they have distinct rows."""
    classes = rows.by_class()
    class_weights = np.array([rows.weight[members].sum() for members in classes], float)
    n_distinct = np.bincount(rows.label[distinct_rows(rows.points, rows.label)[0]])
    most = n_distinct[n_distinct > 0]
    least = own_shares(n_groups, class_weights, most)
    if most.sum() < n_groups:  # The count must be exact, so duplicates are split after all.
        least = most
        most = np.array([len(members) for members in classes], np.int64)
    quotas = apportion(n_groups, class_weights, least, most)
    return cluster_by_quota(rows, space, quotas, np.random.default_rng(seed))


def cluster_by_quota(rows: WeightedRows, space: Space, quotas: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row's group. There is a quota of groups for each class that has rows."""
    coordinates = _coordinates(rows, space)

    # The seeds are drawn here, so that the result does not depend on the threads.
    runs = []
    for members, k in zip(rows.by_class(), quotas, strict=True):
        for slice_members, slice_k in _slices(coordinates, members, int(k)):
            runs.append((slice_members, slice_k, int(random.integers(2**32))))
    with one_blas_thread(), allowing_fewer_clusters():
        clusters_by_run = thread_map(lambda run: _k_clusters(coordinates, rows.weight, *run), runs, space.threads)
    return groups_from([members for clusters in clusters_by_run for members in clusters])


def _coordinates(rows: WeightedRows, space: Space) -> np.ndarray:
    """What k-means works on: the columns, and a numeric target."""
    coordinates = space.project(rows.points)[0]
    if rows.value is None or not rows.value.std():
        return coordinates
    spread = float(np.sqrt(coordinates.var(axis=0).sum())) or 1.0  # The target counts as much as all columns.
    target = (rows.value - rows.value.mean()) / rows.value.std() * spread
    return np.column_stack([coordinates, target.astype(np.float32)])


def _slices(coordinates: np.ndarray, members: np.ndarray, k: int) -> list[tuple[np.ndarray, int]]:
    """Halve along the widest direction until each slice needs few enough centres. Returns their rows and counts."""
    if k <= _MOST_CENTRES:
        return [(members, k)]
    widest = coordinates[members].var(axis=0).argmax()
    ordered = members[np.argsort(coordinates[members, widest], kind="stable")]
    cut = len(members) * (k // 2) // k
    lower = _slices(coordinates, np.sort(ordered[:cut]), k // 2)
    upper = _slices(coordinates, np.sort(ordered[cut:]), k - k // 2)
    return lower + upper


def _k_clusters(
    coordinates: np.ndarray, weight: np.ndarray, members: np.ndarray, k: int, seed: int
) -> list[np.ndarray]:
    """The rows of exactly `k` clusters."""
    if k in (1, len(members)):
        return np.array_split(members, k)
    sample = np.random.default_rng(seed).permutation(members)[: k * _ROWS_PER_CENTRE]
    with one_openmp_thread():
        start = quick_start(coordinates[sample], weight[sample], k, seed)
        model = fit_k_means(coordinates[sample], weight[sample], k, init=start, max_iter=ROUGH_ITERATIONS)
        labels = model.predict(coordinates[members])
    clusters = [members[indices] for indices in members_of(labels)]
    while len(clusters) < k:  # Equal rows leave clusters empty.
        largest = int(np.argmax([len(cluster) for cluster in clusters]))
        clusters += np.array_split(clusters.pop(largest), 2)
    return clusters
