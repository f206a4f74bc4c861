"""Decision trees on one compiled engine."""

from orepan.trees.c45 import C45Classifier
from orepan.trees.cart import CARTClassifier, CARTRegressor
from orepan.trees.compact import CompactTreeClassifier, CompactTreeRegressor
from orepan.trees.forest import ForestClassifier, ForestRegressor
from orepan.trees.id3 import ID3Classifier
from orepan.trees.inspection.editing import TreeEditor
from orepan.trees.rule_list import RuleListClassifier
from orepan.trees.tdidt import TDIDTClassifier

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CompactTreeClassifier",
    "CompactTreeRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "ID3Classifier",
    "RuleListClassifier",
    "TDIDTClassifier",
    "TreeEditor",
]
