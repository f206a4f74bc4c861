"""k-means."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan.clustering.base import COMMON, N_CLUSTERS, AroundCentres, ClusterRows
from orepan.networks.distances import two_nearest
from orepan.stats.kmeans import k_means_centres


@dataclass(eq=False, repr=False)
class KMeans(AroundCentres):
    """scikit-learn's k-means, on a mixed table with missing cells. It keeps the best of `n_init` starts.

    Examples
    --------
    >>> KMeans(2).fit([[1, "red"], [3, "red"], [2, "red"], [20, "blue"]]).cluster_centers_
    array([[2.0, 'red'],
           [20.0, 'blue']], dtype=object)
    """

    n_clusters: int | None = None
    n_init: int = 10

    settings = (N_CLUSTERS, Setting("n_init", "How many starts to try.", int, 1, 1_000), *COMMON)

    def _size(self, rows: ClusterRows) -> int:
        return self._cluster_count(rows, self.n_clusters)

    def _cluster(self, rows: ClusterRows, size: int) -> np.ndarray:
        self._centroids = k_means_centres(rows.coordinates, rows.weight, size, self.n_init, self.random_state)
        return two_nearest(rows.coordinates, self._centroids)[0][:, 0]
