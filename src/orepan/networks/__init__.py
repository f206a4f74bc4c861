"""Networks that take raw tables and show what they have learned: as a formula, prototypes or a map."""

from orepan.networks.backprop import BackpropClassifier, BackpropRegressor
from orepan.networks.game import GAMEClassifier, GAMERegressor
from orepan.networks.gmdh import GMDHClassifier, GMDHRegressor
from orepan.networks.lvq import LVQClassifier
from orepan.networks.rbf import RBFClassifier, RBFRegressor
from orepan.networks.som import SOM, SOMClassifier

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
