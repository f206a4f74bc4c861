"""Shrink a table to the few rows that carry the same knowledge."""

from orepan.reduction.all_knn import AllKNN
from orepan.reduction.chain import Chain
from orepan.reduction.chang import Chang
from orepan.reduction.chen import Chen
from orepan.reduction.cnn import CNN
from orepan.reduction.curate import Curate
from orepan.reduction.distill import Distill
from orepan.reduction.drop import DROP1, DROP2, DROP3
from orepan.reduction.enn import ENN
from orepan.reduction.fcnn import FCNN
from orepan.reduction.ib import IB2, IB3
from orepan.reduction.icf import ICF
from orepan.reduction.kd_cells import KDCells
from orepan.reduction.leave_out_neighbors import LeaveOutNeighbors
from orepan.reduction.local_sets import LSBo, LSSm
from orepan.reduction.merge_all import MergeAll
from orepan.reduction.random_sample import RandomSample
from orepan.reduction.reduced_classifier import ReducedClassifier
from orepan.reduction.rhc import RHC
from orepan.reduction.rnn import RNN
from orepan.reduction.rsp import RSP1, RSP2, RSP3
from orepan.reduction.summarize import Summarize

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
