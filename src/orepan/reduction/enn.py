"""Edited nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan.neighbors.index import Space
from orepan.neighbors.knn import N_NEIGHBORS
from orepan.reduction.base import COMMON, Selector
from orepan.reduction.neighborhoods import noisy
from orepan.reduction.rows import WeightedRows


@dataclass(eq=False, repr=False)
class ENN(Selector):
    """Edited nearest neighbours: remove the rows that their neighbours misclassify (Wilson 1972).

    With `repeat`, the editing is repeated until it removes no more rows.

    Examples
    --------
    >>> ENN(1).fit([[0], [0], [10], [11], [20], [21]], list("abaabb")).sample_indices_
    array([2, 3, 4, 5])
    """

    n_neighbors: int = 3
    repeat: bool = False

    settings = (N_NEIGHBORS, Setting("repeat", "Edit again until nothing changes.", bool), *COMMON)
    edits = True

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        kept = np.ones(len(rows), bool)
        while kept.any():
            wrong = noisy(rows.take(kept), space, self.n_neighbors)
            kept[np.flatnonzero(kept)[wrong]] = False
            if not (self.repeat and wrong.any()):
                break
        return kept
