from .fuzzy import FuzzyCMeans
from .hierarchical import Hierarchical
from .kmeans import KMeans
from .qt import QTClustering
from .som import SOMClustering

__all__ = ["FuzzyCMeans", "Hierarchical", "KMeans", "QTClustering", "SOMClustering"]
