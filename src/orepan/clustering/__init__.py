"""Clustering of mixed tables with missing cells. Each method can suggest its own size, and assigns new rows."""

from orepan.clustering.fuzzy import FuzzyCMeans
from orepan.clustering.hierarchical import Hierarchical
from orepan.clustering.kmeans import KMeans
from orepan.clustering.qt import QTClustering
from orepan.clustering.som import SOMClustering

__all__ = ["FuzzyCMeans", "Hierarchical", "KMeans", "QTClustering", "SOMClustering"]
