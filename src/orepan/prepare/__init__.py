"""Steps that prepare a table, and keep its column names and mixed types."""

from orepan.prepare.balancing import Balance
from orepan.prepare.chain import PreparedClassifier, PreparedRegressor
from orepan.prepare.cleaning import DropDuplicates, DropExtremes, DropIncomplete, Recode
from orepan.prepare.discretizing import Discretize
from orepan.prepare.filling import Fill
from orepan.prepare.one_hot import OneHot
from orepan.prepare.projecting import PCA, Wavelet
from orepan.prepare.sampling import AddNoise, Shuffle, Split
from orepan.prepare.scaling import Scale
from orepan.prepare.searching import SearchColumns
from orepan.prepare.selecting import DropColumns, RankColumns, TreeColumns
from orepan.prepare.tables import aggregate, join, roll_up

__all__ = [
    "PCA",
    "AddNoise",
    "Balance",
    "Discretize",
    "DropColumns",
    "DropDuplicates",
    "DropExtremes",
    "DropIncomplete",
    "Fill",
    "OneHot",
    "PreparedClassifier",
    "PreparedRegressor",
    "RankColumns",
    "Recode",
    "Scale",
    "SearchColumns",
    "Shuffle",
    "Split",
    "TreeColumns",
    "Wavelet",
    "aggregate",
    "join",
    "roll_up",
]
