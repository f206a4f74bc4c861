from .boost import BoostClassifier, BoostRegressor
from .linear import LinearClassifier, LinearRegressor
from .scorecard import ScorecardClassifier, ScorecardRegressor

__all__ = [
    "BoostClassifier",
    "BoostRegressor",
    "LinearClassifier",
    "LinearRegressor",
    "ScorecardClassifier",
    "ScorecardRegressor",
]
