"""Reduced nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.base import RANDOMISED, Selector
from orepan.reduction.cnn import condense
from orepan.reduction.kernels.rnn import remove_redundant
from orepan.reduction.neighborhoods import in_batches, linked_lists
from orepan.reduction.rows import WeightedRows

_ROWS_PER_CALL = 1_000


@dataclass(eq=False, repr=False)
class RNN(Selector):
    """Reduced nearest neighbour (Gates 1972).

    After CNN, and in its order, it drops each kept row whose removal causes no new error.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> len(RNN().fit(X, y).sample_indices_)
    2
    """

    random_state: int | None = 0

    settings = RANDOMISED

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        order = np.random.default_rng(self.random_state).permutation(len(rows))
        kept, _ = condense(rows, space, order, 1)
        index = space.index(rows.points, on=kept)
        nearest_kept, _ = index.nearest_one(rows.points)
        links = linked_lists(nearest_kept, len(rows))
        candidates = order[kept[order]]
        for batch in in_batches(candidates, _ROWS_PER_CALL):
            remove_redundant(index.tree, rows.label, batch, links, kept)
        return kept
