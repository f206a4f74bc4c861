"""Agglomerative clustering."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from orepan._settings import Setting
from orepan.clustering.base import COMMON, N_CLUSTERS, ClusterRows
from orepan.clustering.kernels.linkage import AVERAGE, CENTROID, WARD, link_weighted
from orepan.clustering.pairwise import Pairwise
from orepan.data.sections import DendrogramSection, Section
from orepan.errors import OrepanError
from orepan.neighbors.metrics import METRIC

_NEED_EUCLID = ("ward", "centroid")
_WEIGHED = {"ward": WARD, "average": AVERAGE, "centroid": CENTROID}  # Weights do not change the others.
_SCIPY_NAMES = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}
_LARGEST_FOR_SCIPY = 1e100  # It squares the values as they are.


@dataclass(eq=False, repr=False)
class Hierarchical(Pairwise):
    """Agglomerative clustering, through SciPy: merge the two nearest clusters until one is left, and cut that tree.

    Parameters
    ----------
    n_clusters : int, optional
    linkage : {"ward", "single", "complete", "average", "centroid"}, default="ward"
    distance : float, optional
        Cut the tree at this distance between clusters, in place of `n_clusters`.
    metric : {"heom", "hvdm", "euclidean", "manhattan", "chebyshev"}, default="heom"

    Attributes
    ----------
    linkage_ : ndarray
        SciPy's linkage matrix. Its last column counts rows, not their weights.

    Examples
    --------
    >>> Hierarchical(2).fit([[0], [1], [2], [9], [10]]).labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    n_clusters: int | None = None
    linkage: str = "ward"
    distance: float | None = None
    metric: str = "heom"

    settings = (
        N_CLUSTERS,
        Setting(
            "linkage", "How far two clusters are apart.", choices=("ward", "single", "complete", "average", "centroid")
        ),
        Setting("distance", "Cut at this distance instead.", float, 0, choices=(None,)),
        METRIC,
        *COMMON,
    )

    def _size(self, rows: ClusterRows) -> int | None:
        """None for a cut by distance. The tree is built here, once, for every size that is tried."""
        self._learn_metric(rows)
        if self.distance is not None and self.n_clusters is not None:
            raise OrepanError("Cut by a number of clusters or by a distance, not both.")
        if self.linkage in _NEED_EUCLID and self.metric in ("manhattan", "chebyshev"):
            raise OrepanError(f"The linkage {self.linkage} needs a Euclidean metric. Use average or complete.")
        self.linkage_ = self._link(rows)
        return None if self.distance is not None else self._cluster_count(rows, self.n_clusters)

    def describe(self, X: pd.DataFrame) -> list[Section]:
        if not len(self.linkage_):
            return []
        return [DendrogramSection(self.linkage_.tolist(), self.labels_[self._clustered].tolist())]

    def _link(self, rows: ClusterRows) -> np.ndarray:
        if len(rows) < 2:
            return np.empty((0, 4))
        if self.linkage in _WEIGHED and (rows.weight != 1).any():
            distances = self._distances(rows)
            distances /= self._metric.unit  # Their squares stay in range.
            merges = np.empty((len(rows) - 1, 4))
            link_weighted(distances, rows.weight.copy(), _WEIGHED[self.linkage], merges)
            merges[:, 2] *= self._metric.unit
            return merges
        complete_numbers = not (self.schema_.nominal.any() or np.isnan(rows.points).any())
        if complete_numbers and np.abs(rows.points).max() < _LARGEST_FOR_SCIPY and self._metric.name in _SCIPY_NAMES:
            # SciPy's own rounding then decides the ties.
            return hierarchy.linkage(pdist(rows.points, _SCIPY_NAMES[self._metric.name]), self.linkage)
        return hierarchy.linkage(self._distances(rows), self.linkage)

    def _cluster(self, rows: ClusterRows, size: int | None) -> np.ndarray:
        """For a sample, these are its rows' clusters in the tree of all rows."""
        merges = self.linkage_
        if not len(merges):
            return np.zeros(1, np.int64)
        if size is None:
            return hierarchy.fcluster(merges, self.distance, "distance")
        # By the order of merging: heights can tie, and under centroid linkage even fall.
        merge_number = np.arange(len(merges), dtype=float)
        last_merge = len(merges) - size
        labels = hierarchy.fcluster(merges, last_merge + 0.5, "monocrit", monocrit=merge_number)
        return labels[rows.frame.index]
