"""The compact tree: `estimators` says how it is made, and the other files are its steps."""

from orepan.trees.compact.estimators import CompactTreeClassifier, CompactTreeRegressor

__all__ = ["CompactTreeClassifier", "CompactTreeRegressor"]
