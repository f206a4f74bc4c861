"""Iterative case filtering."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.neighbors.knn import N_NEIGHBORS
from orepan.reduction.base import COMMON, Selector
from orepan.reduction.neighborhoods import local_sets, nearest_enemies, noisy
from orepan.reduction.rows import WeightedRows


@dataclass(eq=False, repr=False)
class ICF(Selector):
    """Iterative case filtering (Brighton and Mellish 2002).

    After ENN, it repeatedly removes each row whose reachable set (the rows that could classify it) is larger than its
    coverage (the rows that it could classify).

    Examples
    --------
    >>> X, y = [[x] for x in range(12)], list("aaaaaabbbbbb")
    >>> ICF().fit(X, y).sample_indices_.tolist()
    [4, 5, 7, 8]
    """

    n_neighbors: int = 3

    settings = (N_NEIGHBORS, *COMMON)

    quadratic = True

    @property
    def _n_voters(self) -> int:
        return self.n_neighbors

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        kept = ~noisy(rows, space, self.n_neighbors)
        while kept.any():
            left = rows.take(kept)
            _, to_enemy = nearest_enemies(left, space)
            reachable, coverage = local_sets(left, space, to_enemy)
            surplus = reachable > coverage
            if not surplus.any():
                break
            kept[np.flatnonzero(kept)[surplus]] = False
        return kept
