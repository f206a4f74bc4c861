"""All k-NN editing."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.neighbors.knn import N_NEIGHBORS
from orepan.reduction.base import COMMON, Selector
from orepan.reduction.neighborhoods import outvoted
from orepan.reduction.rows import WeightedRows


@dataclass(eq=False, repr=False)
class AllKNN(Selector):
    """Remove the rows that their 1, 2, ... or k nearest neighbours misclassify (Tomek 1976).

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [1.4], [10], [11], [12], [13]], list("aaaabbbbb")
    >>> AllKNN().fit(X, y).sample_indices_.tolist()
    [0, 3, 5, 6, 7, 8]
    """

    n_neighbors: int = 3

    settings = (N_NEIGHBORS, *COMMON)
    edits = True

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        neighbours, _ = space.index(rows.points).nearest(self.n_neighbors)
        wrong_by_k = [outvoted(rows.label, neighbours, k) for k in range(1, self.n_neighbors + 1)]
        return ~np.any(wrong_by_k, axis=0)
