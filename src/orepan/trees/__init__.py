"""Decision trees on one compiled engine."""

from orepan.trees.c45 import C45Classifier
from orepan.trees.cart import CARTClassifier, CARTRegressor
from orepan.trees.compact import CompactTreeClassifier

__all__ = ["C45Classifier", "CARTClassifier", "CARTRegressor", "CompactTreeClassifier"]
