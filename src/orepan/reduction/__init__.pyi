from .all_knn import AllKNN
from .chain import Chain
from .chang import Chang
from .chen import Chen
from .cnn import CNN
from .curate import Curate
from .distill import Distill
from .drop import DROP1, DROP2, DROP3
from .enn import ENN
from .fcnn import FCNN
from .ib import IB2, IB3
from .icf import ICF
from .kd_cells import KDCells
from .leave_out_neighbors import LeaveOutNeighbors
from .local_sets import LSBo, LSSm
from .merge_all import MergeAll
from .random_sample import RandomSample
from .reduced_classifier import ReducedClassifier
from .rhc import RHC
from .rnn import RNN
from .rsp import RSP1, RSP2, RSP3
from .summarize import Summarize

__all__ = [
    "CNN",
    "DROP1",
    "DROP2",
    "DROP3",
    "ENN",
    "FCNN",
    "IB2",
    "IB3",
    "ICF",
    "RHC",
    "RNN",
    "RSP1",
    "RSP2",
    "RSP3",
    "AllKNN",
    "Chain",
    "Chang",
    "Chen",
    "Curate",
    "Distill",
    "KDCells",
    "LSBo",
    "LSSm",
    "LeaveOutNeighbors",
    "MergeAll",
    "RandomSample",
    "ReducedClassifier",
    "Summarize",
]
