from .knn import KNNClassifier, KNNRegressor

__all__ = ["KNNClassifier", "KNNRegressor"]
