from .c45 import C45Classifier
from .cart import CARTClassifier, CARTRegressor
from .compact import CompactTreeClassifier, CompactTreeRegressor
from .forest import ForestClassifier, ForestRegressor
from .id3 import ID3Classifier
from .inspection.editing import TreeEditor
from .rule_list import RuleListClassifier
from .tdidt import TDIDTClassifier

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
