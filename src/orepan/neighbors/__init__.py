"""Distances between mixed rows, exact search, and the nearest-neighbour classifier."""

from orepan.neighbors.knn import KNNClassifier

__all__ = ["KNNClassifier"]
