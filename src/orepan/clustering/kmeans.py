"""k-means."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

from orepan._settings import Setting
from orepan.clustering.base import COMMON, N_CLUSTERS, AroundCentres, ClusterRows
from orepan.networks.distances import two_nearest

_STARTING_ROWS = 5_000


def k_means(places: np.ndarray, weight: np.ndarray, k: int, n_init: int, seed: int | None) -> np.ndarray:
    """The centres of the best of several starts. Of a large table, a sample chooses the start."""
    size = max(_STARTING_ROWS, 20 * k)
    sample = np.sort(np.random.default_rng(seed).permutation(len(places))[:size])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Rows may differ by no more than rounding.
        model = cluster.KMeans(k, n_init=n_init, random_state=seed).fit(places[sample], sample_weight=weight[sample])
        if len(places) > size:
            model = cluster.KMeans(k, init=model.cluster_centers_, n_init=1).fit(places, sample_weight=weight)
    return model.cluster_centers_


@dataclass(eq=False, repr=False)
class KMeans(AroundCentres):
    """scikit-learn's k-means, on a mixed table with missing cells. It is the best of `n_init` starts.

    >>> KMeans(2).fit([[1, "red"], [3, "red"], [2, "red"], [20, "blue"]]).cluster_centers_
    array([[2.0, 'red'],
           [20.0, 'blue']], dtype=object)
    """

    n_clusters: int | None = None
    n_init: int = 10

    settings = (N_CLUSTERS, Setting("n_init", "How many starts to try.", int, 1, 1_000), *COMMON)

    def _cluster(self, rows: ClusterRows, size: int) -> np.ndarray:
        self._places = k_means(rows.places, rows.weight, size, self.n_init, self.random_state)
        return two_nearest(rows.places, self._places)[0][:, 0]
