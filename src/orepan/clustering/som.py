"""Clusters of a Kohonen map's units."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from orepan._settings import N_JOBS
from orepan.clustering.base import N_CLUSTERS, Clusterer, ClusterRows
from orepan.data.sections import Section
from orepan.errors import OrepanError
from orepan.networks import SOM
from orepan.networks.base import COMMON as COMMON_TO_NETWORKS
from orepan.networks.distances import two_nearest
from orepan.stats.kmeans import k_means_centres

_K_MEANS_STARTS = 5


@dataclass(eq=False, repr=False)
class SOMClustering(Clusterer):
    """Train a `SOM`, and group its units by k-means (Vesanto and Alhoniemi 2000).

    A row belongs to the cluster of its best-matching unit.

    Attributes
    ----------
    map_ : SOM
        The fitted map. It works on z-scores.
    unit_labels_ : ndarray
        Each unit's cluster.

    Examples
    --------
    >>> SOMClustering(2, rows=1, columns=4).fit([[0], [1], [2], [9], [10]]).labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    n_clusters: int | None = None
    rows: int | None = None
    columns: int | None = None
    n_epochs: int = 10
    grid: str = "square"

    settings = (N_CLUSTERS, *SOM.settings[:4], *COMMON_TO_NETWORKS, N_JOBS)

    def _size(self, rows: ClusterRows) -> int:
        shared = {name: value for name, value in self.get_params().items() if name in SOM().get_params()}
        self.map_ = SOM(**shared).fit(rows.frame, sample_weight=rows.weight)
        size = self._cluster_count(rows, self.n_clusters)
        if size > len(self.map_.grid_):
            raise OrepanError(
                f"The map has only {len(self.map_.grid_)} units. Set more rows, or ask for fewer clusters."
            )
        return size

    def _cluster(self, rows: ClusterRows, size: int) -> np.ndarray:
        units = self.map_._weights
        hits = self.map_.hits_.ravel()
        used = hits > 0  # Units that win no row do not shape the clusters, and join the nearest.
        k = min(size, int(used.sum()))
        centres = k_means_centres(units[used], hits[used], k, _K_MEANS_STARTS, self.random_state)
        self.unit_labels_ = two_nearest(units, centres)[0][:, 0]
        return self.unit_labels_[self.map_.winners(rows.frame)]

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        super()._finish(rows, labels, order)
        # Renumbered as the rows are.
        self.unit_labels_ = (self.unit_labels_[:, None] == order).argmax(axis=1)

    def _assign(self, columns: np.ndarray) -> np.ndarray:
        nearest, _ = two_nearest(self.map_._dense.expand(columns), self.map_._weights)
        return self.unit_labels_[nearest[:, 0]]

    def describe(self, X: pd.DataFrame) -> list[Section]:
        clusters = list(map(str, range(self.n_clusters_)))
        answers = list(map(str, self.unit_labels_))
        return [replace(self.map_.map_section(), classes=clusters, answers=answers, of_clusters=True)]

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"map": self.map_, "label": self.unit_labels_}

    def from_state(self, stored: dict[str, Any]) -> Self:
        super().from_state(stored)
        self.map_ = stored["map"]
        self.unit_labels_ = np.array(stored["label"], np.int64)
        if self.map_.schema_ != self.schema_ or self.unit_labels_.shape != (len(self.map_.grid_),):
            raise ValueError("the map does not fit the clusters")
        return self
