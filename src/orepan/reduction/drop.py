"""The decremental reductions of Wilson and Martinez (2000)."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.neighbors.knn import N_NEIGHBORS
from orepan.reduction.base import COMMON, Selector
from orepan.reduction.kernels.drop import drop
from orepan.reduction.neighborhoods import in_batches, linked_lists, nearest_enemies, noisy
from orepan.reduction.rows import WeightedRows

_ROWS_PER_CALL = 2_000
_SPARES = 20  # neighbours beyond those that vote, which spare a search when one of these is removed
_THINNED = 0.6  # of its rows, when an index is built again


@dataclass(eq=False, repr=False)
class _DROP(Selector):
    n_neighbors: int = 3

    settings = (N_NEIGHBORS, *COMMON)

    @property
    def _n_voters(self) -> int:
        return self.n_neighbors

    def _drop(self, rows: WeightedRows, space: Space, order: np.ndarray, count_removed: bool) -> np.ndarray:
        """The rows that are not in `order` count as removed from the start."""
        kept = np.isin(np.arange(len(rows)), order)
        index = space.index(rows.points, on=kept)
        n_indexed = len(order)
        found, _ = index.nearest(self.n_neighbors + 1 + _SPARES)
        neighbours, spares = map(np.ascontiguousarray, np.hsplit(found, [self.n_neighbors + 1]))
        associates = linked_lists(neighbours.ravel(), len(rows))
        for batch in in_batches(order, _ROWS_PER_CALL):
            if (n_kept := int(kept.sum())) < _THINNED * n_indexed:  # Searches would scan mostly removed rows.
                index = space.index(rows.points, on=kept)
                n_indexed = n_kept
            drop(index.tree, rows.label, batch, neighbours, spares, associates, count_removed, kept)
        return kept


def _from_centre_to_border(rows: WeightedRows, space: Space) -> np.ndarray:
    """Farthest from the nearest enemy first, so that the rows on the border tend to stay."""
    _, to_enemy = nearest_enemies(rows, space)
    return np.argsort(-to_enemy, kind="stable")


class DROP1(_DROP):
    """Remove a row if the kept rows that have it as a neighbour do as well without it (Wilson and Martinez 2000).

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> DROP1(1).fit(X, y).sample_indices_.tolist()
    [2, 3, 6, 7]
    """

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        return self._drop(rows, space, np.arange(len(rows)), count_removed=False)


class DROP2(_DROP):
    """DROP1 in which the removed rows still count as associates (Wilson and Martinez 2000).

    It starts with the rows that are farthest from another class.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> DROP2(1).fit(X, y).sample_indices_.tolist()
    [2, 3, 4, 5]
    """

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        return self._drop(rows, space, _from_centre_to_border(rows, space), count_removed=True)


class DROP3(_DROP):
    """ENN to remove noise, and then DROP2 (Wilson and Martinez 2000).

    The distance to another class is measured among the rows that ENN keeps.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [1.4], [10], [11], [12], [13]], list("aaaabbbbb")
    >>> DROP3().fit(X, y).sample_indices_.tolist()
    [1, 2, 3, 5, 6, 7]
    """

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        clean = np.flatnonzero(~noisy(rows, space, self.n_neighbors))
        order = clean[_from_centre_to_border(rows.take(clean), space)] if len(clean) else clean
        return self._drop(rows, space, order, count_removed=True)
