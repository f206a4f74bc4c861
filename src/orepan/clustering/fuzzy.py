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
from orepan.clustering.kmeans import k_means
from orepan.data.model import (
    CONFIDENCE_DIGITS,
)
from orepan.errors import OrepanError
from orepan.io.frames import as_frame
from orepan.networks.distances import two_nearest

_APART = 0.02  # of the rows' spread
_STARTS = 4
_STARTING_ROWS = 1_000
_ROWS_PER_TASK = 25_000
_CRISPER = (1.5, 1.25, 1.1, 1.05, 1.02)  # in many columns, centres merge unless m is low
_MOST_MEMBERSHIPS = 100  # columns in the table of clusters


@dataclass(eq=False, repr=False)
class FuzzyCMeans(AroundCentres):
    """Clusters to which each row belongs in part, by the power -2 / (m - 1) of its distance (Bezdek 1981).

    Parameters
    ----------
    n_clusters : int, optional
    m : float, default=2
        Near 1 the clusters are crisp. In many columns a large `m` draws the centres together.
    max_iter : int, default=300
    tol : float, default=1e-6
        Stop when no centre moves by more than this share of the rows' spread.
    init : table of centres, optional
        By default, those of k-means.

    Attributes
    ----------
    memberships_ : rows x clusters
    collapsed_ : whether centres have merged
    objective_ : the sum of each membership to the power m, times its squared distance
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
        return super()._size(rows) if self.init is None else len(self.init)

    def _start(self, rows: ClusterRows, size: int) -> np.ndarray:
        if self.init is None:
            sample = rows.sample(max(_STARTING_ROWS, 50 * size), self.random_state)
            return k_means(sample.places, sample.weight, size, _STARTS, self.random_state)
        if self.n_clusters not in (None, size):
            raise OrepanError(f"init has {size} centres, and n_clusters is {self.n_clusters}.")
        return self._dense.encode(as_frame(self.init))

    def _try(self, rows: ClusterRows, size: int) -> np.ndarray:
        return two_nearest(rows.places, self._start(rows, size))[0][:, 0]

    def _cluster(self, rows: ClusterRows, size: int) -> np.ndarray:
        centres = np.ascontiguousarray(self._start(rows, size))
        columns = np.ascontiguousarray(rows.places.T)
        enough = self.tol * np.sqrt(columns.var(axis=1).sum())

        def sums_of(part: slice) -> tuple[float, np.ndarray]:
            sums = np.zeros((size, len(columns) + 1))
            stop = min(part.stop, len(rows))
            return fuzzy_pass(columns, rows.weight, part.start, stop, centres, float(self.m), sums), sums

        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            objectives, parts = zip(*in_chunks(sums_of, len(rows), n_threads(self.n_jobs), _ROWS_PER_TASK), strict=True)
            sums = np.sum(parts, axis=0)
            before = centres
            self.objective_ = float(sum(objectives))
            centres = np.divide(sums[:, :-1], sums[:, -1:], before.copy(), where=sums[:, -1:] > 0)
            if np.linalg.norm(centres - before, axis=1).max() <= enough:
                break
        self._places = centres
        apart = pdist(centres) if size > 1 else np.array([np.inf])
        self.collapsed_ = bool(apart.min() < _APART * np.sqrt(columns.var(axis=1).sum()))
        if self.collapsed_:
            warnings.warn(f"With m={self.m:g}, centres have merged. Try a lower m.", FewerClusters, stacklevel=3)
        return two_nearest(rows.places, centres)[0][:, 0]

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        """A centre that is nearest to no row still has members in part, and comes last."""
        self._places = self._places[[*order, *np.setdiff1d(np.arange(len(self._places)), order)]]
        self._centres, self.memberships_ = self._dense.decode(self._places), self._memberships(rows.places)

    def _memberships(self, places: np.ndarray) -> np.ndarray:
        squares = cdist(places, self._places, "sqeuclidean") + 1e-300
        pulls = (squares.min(axis=1, keepdims=True) / squares) ** (1 / (self.m - 1))
        return pulls / pulls.sum(axis=1, keepdims=True)

    def memberships(self, X: Any) -> np.ndarray:
        """Rows x clusters: how much each new row belongs to each."""
        columns = self._encode(X)
        return self._memberships(self._dense.expand(columns))

    def fit_adapting(self, X: Any, sample_weight: Any, fixed: Collection[str]) -> list[str]:
        with warnings.catch_warnings(record=True) as caught:
            self.fit(X, sample_weight=sample_weight)
            for m in () if "m" in fixed else _CRISPER:
                if self.collapsed_:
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
