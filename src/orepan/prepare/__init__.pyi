from .balancing import Balance
from .chain import PreparedClassifier, PreparedRegressor
from .cleaning import DropDuplicates, DropExtremes, DropIncomplete, Recode
from .discretizing import Discretize
from .filling import Fill
from .one_hot import OneHot
from .projecting import PCA, Wavelet
from .sampling import AddNoise, Shuffle, Split
from .scaling import Scale
from .searching import SearchColumns
from .selecting import DropColumns, RankColumns, TreeColumns
from .tables import aggregate, join, roll_up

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
