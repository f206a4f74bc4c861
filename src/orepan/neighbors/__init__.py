"""Distances between mixed rows, exact search, and k nearest neighbours."""

from orepan.neighbors.knn import KNNClassifier, KNNRegressor

__all__ = ["KNNClassifier", "KNNRegressor"]
