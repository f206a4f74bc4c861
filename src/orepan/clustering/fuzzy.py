"""Fuzzy c-means."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist

from orepan._settings import Setting
from orepan._threads import in_chunks, n_threads
from orepan.clustering.base import COMMON, N_CLUSTERS, AroundCentres, ClusterRows, FewerClusters
from orepan.clustering.kernels.fuzzy import fuzzy_pass
from orepan.data.model import CONFIDENCE_DIGITS
from orepan.errors import OrepanError
from orepan.io.frames import as_frame
from orepan.networks.distances import two_nearest
from orepan.stats.kmeans import k_means_centres

_LEAST_SEPARATION = 0.02  # of the rows' spread
_STARTS = 4
_STARTING_ROWS = 1_000
_STARTING_ROWS_PER_CENTRE = 50
_ROWS_PER_TASK = 25_000
_CRISPER = (1.5, 1.25, 1.1, 1.05, 1.02)  # in many columns, centres merge unless m is low
_MOST_MEMBERSHIPS = 100  # columns in the table of clusters


@dataclass(eq=False, repr=False)
class FuzzyCMeans(AroundCentres):
    """Fuzzy c-means (Bezdek 1981): each row belongs to every cluster in part.

    A row's membership of a cluster is in proportion to its distance from the centre, to the power -2 / (m - 1).

    Parameters
    ----------
    n_clusters : int, optional
    m : float, default=2
        The fuzzifier. Near 1, the clusters are crisp. On a table of many columns, a large `m` draws the centres
        together.
    max_iter : int, default=300
    tol : float, default=1e-6
        Stop when no centre moves by more than this share of the rows' spread.
    init : table, optional
        The initial centres. By default they come from k-means.

    Attributes
    ----------
    memberships_ : ndarray
        Rows x clusters: each training row's memberships, which add up to 1.
    collapsed_ : bool
        Whether two centres have merged. A smaller `m` keeps them apart.
    objective_ : float
        The sum of each membership to the power `m`, times its squared distance.
    n_iter_ : int
        The number of iterations that were run.

    Examples
    --------
    >>> FuzzyCMeans(2).fit([[0], [1], [2], [9], [10]]).memberships([[1], [10]]).round(1).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """

    n_clusters: int | None = None
    m: float = 2.0
    max_iter: int = 300
    tol: float = 1e-6
    init: Any = None

    settings = (
        N_CLUSTERS,
        Setting("m", "The fuzziness: near 1 is crisp.", float, 1.0001, 50),
        Setting("max_iter", "The most passes.", int, 1),
        Setting("tol", "Stop when centres move less than this share of the spread.", float, 0),
        *COMMON,
    )

    def _size(self, rows: ClusterRows) -> int:
        return self._cluster_count(rows, self.n_clusters) if self.init is None else len(self.init)

    def _start(self, rows: ClusterRows, size: int) -> np.ndarray:
        if self.init is None:
            sample = rows.sample(max(_STARTING_ROWS, _STARTING_ROWS_PER_CENTRE * size), self.random_state)
            return k_means_centres(sample.coordinates, sample.weight, size, _STARTS, self.random_state)
        if self.n_clusters not in (None, size):
            raise OrepanError(f"init has {size} centres, and n_clusters is {self.n_clusters}.")
        return self._dense.encode(as_frame(self.init))

    def _cluster_roughly(self, rows: ClusterRows, size: int) -> np.ndarray:
        return two_nearest(rows.coordinates, self._start(rows, size))[0][:, 0]

    def _cluster(self, rows: ClusterRows, size: int) -> np.ndarray:
        centres = np.ascontiguousarray(self._start(rows, size))
        columns = np.ascontiguousarray(rows.coordinates.T)
        spread = np.sqrt(columns.var(axis=1).sum())

        def sums_of(chunk: slice) -> tuple[float, np.ndarray]:
            sums = np.zeros((size, len(columns) + 1))
            stop = min(chunk.stop, len(rows))
            objective = fuzzy_pass(columns, rows.weight, chunk.start, stop, centres, float(self.m), sums)
            return objective, sums

        # Each pass takes the memberships from the centres, and moves each centre to the mean that they weigh.
        for iteration in range(1, self.max_iter + 1):
            self.n_iter_ = iteration
            results = in_chunks(sums_of, len(rows), n_threads(self.n_jobs), _ROWS_PER_TASK)
            objectives, chunk_sums = zip(*results, strict=True)
            self.objective_ = float(sum(objectives))
            sums = np.sum(chunk_sums, axis=0)
            total_pull = sums[:, -1:]
            before = centres
            # Near m = 1 a centre may have no pull at all, and then stays.
            centres = np.divide(sums[:, :-1], total_pull, out=before.copy(), where=total_pull > 0)
            if np.linalg.norm(centres - before, axis=1).max() <= self.tol * spread:
                break
        self._centroids = centres
        self.collapsed_ = bool(size > 1 and pdist(centres).min() < _LEAST_SEPARATION * spread)
        if self.collapsed_:
            warnings.warn(f"With m={self.m:g}, centres have merged. Try a lower m.", FewerClusters, stacklevel=3)
        return two_nearest(rows.coordinates, centres)[0][:, 0]

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        """A centre that is nearest to no row still has members in part, and comes last."""
        without_rows = np.setdiff1d(np.arange(len(self._centroids)), order)
        self._centroids = self._centroids[[*order, *without_rows]]
        self._centres = self._dense.decode(self._centroids)
        self.memberships_ = self._memberships(rows.coordinates)

    def _memberships(self, coordinates: np.ndarray) -> np.ndarray:
        squares = cdist(coordinates, self._centroids, "sqeuclidean") + 1e-300
        # Ratios to the nearest centre cannot overflow, however near m is to 1.
        pulls = (squares.min(axis=1, keepdims=True) / squares) ** (1 / (self.m - 1))
        return pulls / pulls.sum(axis=1, keepdims=True)

    def memberships(self, X: Any) -> np.ndarray:
        """Rows x clusters: how much each new row belongs to each."""
        columns = self._encode(X)
        return self._memberships(self._dense.expand(columns))

    def fit_adapting(self, X: Any, sample_weight: Any, fixed: Collection[str]) -> list[str]:
        with warnings.catch_warnings(record=True) as caught:
            self.fit(X, sample_weight=sample_weight)
            for m in _CRISPER:
                if "m" in fixed or not self.collapsed_:
                    break
                caught.clear()
                self.set_params(m=m).fit(X, sample_weight=sample_weight)
        for warning in caught:  # Only those of the last fit still hold.
            warnings.warn(warning.message, stacklevel=2)
        lowered = "m" not in fixed and self.m in _CRISPER
        return [f"With the usual fuzziness, centres merged, so m is {self.m} (--set m=)."] if lowered else []

    def cluster_columns(self, X: Any) -> dict[str, np.ndarray]:
        columns = super().cluster_columns(X)
        if self.n_clusters_ <= _MOST_MEMBERSHIPS:
            shares = self.memberships(X).round(CONFIDENCE_DIGITS)
            columns |= {f"membership_{k}": shares[:, k] for k in range(self.n_clusters_)}
        return columns

    def answers(self, X: Any) -> dict[str, np.ndarray]:
        return super().answers(X) | {"confidence": self.memberships(X).max(axis=1).round(CONFIDENCE_DIGITS)}
