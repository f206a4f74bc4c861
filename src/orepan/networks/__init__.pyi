from .backprop import BackpropClassifier, BackpropRegressor
from .game import GAMEClassifier, GAMERegressor
from .gmdh import GMDHClassifier, GMDHRegressor
from .lvq import LVQClassifier
from .rbf import RBFClassifier, RBFRegressor
from .som import SOM, SOMClassifier

__all__ = [
    "SOM",
    "BackpropClassifier",
    "BackpropRegressor",
    "GAMEClassifier",
    "GAMERegressor",
    "GMDHClassifier",
    "GMDHRegressor",
    "LVQClassifier",
    "RBFClassifier",
    "RBFRegressor",
    "SOMClassifier",
]
