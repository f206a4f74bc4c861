"""The decremental reductions of Wilson and Martinez (2000)."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.neighbors.knn import N_NEIGHBORS
from orepan.reduction.base import COMMON, Selector
from orepan.reduction.kernels.drop import drop
from orepan.reduction.neighborhoods import in_turns, linked, nearest_enemies, noisy
from orepan.reduction.rows import WeightedRows


@dataclass(eq=False, repr=False)
class _DROP(Selector):
    n_neighbors: int = 3

    settings = (N_NEIGHBORS, *COMMON)

    def _drop(self, rows: WeightedRows, space: Space, order: np.ndarray, removed_vote: bool) -> np.ndarray:
        """The rows that are not in `order` count as removed from the start."""
        kept = np.isin(np.arange(len(rows)), order)
        index = space.index(rows.points, on=kept)
        neighbours, _ = index.nearest(self.n_neighbors + 1)
        chain = linked(neighbours.ravel(), len(rows))
        for part in in_turns(order, 2_000):
            drop(index.boxes, rows.label, part, neighbours, chain, removed_vote, kept)
        return kept


def _from_centre_to_border(rows: WeightedRows, space: Space) -> np.ndarray:
    return np.argsort(-nearest_enemies(rows, space)[1], kind="stable")


class DROP1(_DROP):
    """Remove a row if the kept rows that have it as a neighbour do as well without it (Wilson, Martinez 2000)."""

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        return self._drop(rows, space, np.arange(len(rows)), removed_vote=False)


class DROP2(_DROP):
    """DROP1 in which removed rows still count, starting farthest from an enemy (Wilson, Martinez 2000)."""

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        return self._drop(rows, space, _from_centre_to_border(rows, space), removed_vote=True)


class DROP3(_DROP):
    """DROP2 after ENN, with enemies sought among its survivors (Wilson, Martinez 2000)."""

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        clean = np.flatnonzero(~noisy(rows, space, self.n_neighbors))
        order = clean[_from_centre_to_border(rows.take(clean), space)] if len(clean) else clean
        return self._drop(rows, space, order, removed_vote=True)
