"""Models whose answer is a sum of parts: scorecards, linear models and boosted trees."""

from orepan.additive.boost import BoostClassifier, BoostRegressor
from orepan.additive.linear import LinearClassifier, LinearRegressor
from orepan.additive.scorecard import ScorecardClassifier, ScorecardRegressor

__all__ = [
    "BoostClassifier",
    "BoostRegressor",
    "LinearClassifier",
    "LinearRegressor",
    "ScorecardClassifier",
    "ScorecardRegressor",
]
